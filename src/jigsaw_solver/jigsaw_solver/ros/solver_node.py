"""The `solver` node: shaped pieces, tiles and decoys, and a picture's difficulty for people."""

import numpy as np
from cv_bridge import CvBridge
from jigsaw_msgs.action import EstimateDifficulty, Solve
from rclpy.action.server import ServerGoalHandle

from jigsaw_core.errors import InputError
from jigsaw_core.images import decode_image
from jigsaw_core.ros.findings_messages import from_findings
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.ros.solution_messages import to_solution
from jigsaw_core.solution import SolveOptions
from jigsaw_solver.difficulty.estimate import estimate_difficulty
from jigsaw_solver.solve import solve


class SolverNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("solver")
        self.serve_action(Solve, "~/solve", self._solve)
        self.serve_action(EstimateDifficulty, "~/estimate_difficulty", self._estimate_difficulty)

    def _solve(self, goal: ServerGoalHandle, result: Solve.Result) -> None:
        request = goal.request
        options = SolveOptions(_grid(request), request.upright, request.baseline)
        solution = solve(from_findings(request.findings), options, self.progress_of(goal, Solve))
        result.solution = to_solution(solution)

    def _estimate_difficulty(self, goal: ServerGoalHandle, result: EstimateDifficulty.Result) -> None:
        request = goal.request
        picture = decode_image(request.picture.data.tobytes(), "the picture")
        progress = self.progress_of(goal, EstimateDifficulty)
        found = estimate_difficulty(picture, _grid(request), request.nuclei, request.seed, progress)
        result.attempts = float(found.attempts)
        result.exponent, result.exponent_spread = float(found.exponent), float(found.exponent_spread)
        result.start_map, result.order_map = (
            CvBridge().cv2_to_imgmsg(cells.astype(np.float32), "32FC1")
            for cells in (found.stages[0], found.order)
        )


def _grid(request: Solve.Goal | EstimateDifficulty.Goal) -> tuple[int, int] | None:
    if bool(request.rows) != bool(request.cols):
        raise InputError("give both rows and cols, or neither")
    return (request.rows, request.cols) if request.rows else None


def main() -> None:
    run_nodes(lambda: [SolverNode()])
