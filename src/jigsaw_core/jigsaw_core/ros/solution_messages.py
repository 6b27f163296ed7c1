"""A `Solution` to and from its message, which names pieces by id and so needs their `Findings` beside it."""

import numpy as np
from jigsaw_msgs import msg

from jigsaw_core.geometry import Pose
from jigsaw_core.pieces import Findings
from jigsaw_core.ros.findings_messages import unit_of
from jigsaw_core.ros.messages import PIXEL, from_curve, from_point, from_ros_length, to_curve, to_point
from jigsaw_core.solution import Assembly, Join, Loose, Placement, Solution, Spot


def to_solution(solution: Solution) -> msg.Solution:
    unit = unit_of(solution.findings)
    return msg.Solution(
        assemblies=[_to_assembly(assembly, unit) for assembly in solution.assemblies],
        loose=[msg.Loose(piece=int(loose.piece.id), reason=loose.reason) for loose in solution.loose],
        doubtful=[_to_join(join) for join in solution.doubtful],
        gap=float(solution.gap) * unit,
        complete=bool(solution.complete),
        notes=list(solution.notes),
        goes_at=[_to_goes_at(piece, spot) for piece, spot in solution.goes_at.items()],
    )


def from_solution(message: msg.Solution, findings: Findings) -> Solution:
    return Solution(
        findings=findings,
        assemblies=tuple(_from_assembly(assembly, findings) for assembly in message.assemblies),
        loose=tuple(Loose(findings.pieces[loose.piece], loose.reason) for loose in message.loose),
        doubtful=tuple(map(_from_join, message.doubtful)),
        gap=from_ros_length(message.gap, unit_of(findings)),
        complete=message.complete,
        notes=tuple(message.notes),
        goes_at={findings.pieces[each.piece].id: _from_goes_at(each) for each in message.goes_at},
    )


def _to_assembly(assembly: Assembly, unit: float) -> msg.Assembly:
    return msg.Assembly(
        rows=int(assembly.rows),
        cols=int(assembly.cols),
        placements=[_to_placement(placed, unit) for placed in assembly.placements],
        joins=[_to_join(join) for join in assembly.joins],
    )


def _from_assembly(message: msg.Assembly, findings: Findings) -> Assembly:
    placements = tuple(_from_placement(placed, findings) for placed in message.placements)
    return Assembly(message.rows, message.cols, placements, tuple(map(_from_join, message.joins)))


def _to_placement(placed: Placement, unit: float) -> msg.Placement:
    return msg.Placement(
        piece=int(placed.piece.id),
        row=int(placed.row),
        col=int(placed.col),
        top_side=int(placed.top_side),
        yaw=float(placed.pose.angle),
        shift=to_point(placed.pose.shift, unit=unit),
    )


def _from_placement(message: msg.Placement, findings: Findings) -> Placement:
    pose = Pose(from_point(message.shift, unit_of(findings)), message.yaw)
    return Placement(findings.pieces[message.piece], message.row, message.col, message.top_side, pose)


def _to_goes_at(piece: int, spot: Spot) -> msg.GoesAt:
    return msg.GoesAt(
        piece=int(piece),
        photo=spot.photo,
        centre=to_point(spot.centre, unit=PIXEL),
        corners=to_curve(np.array(spot.corners), PIXEL),
    )


def _from_goes_at(message: msg.GoesAt) -> Spot:
    return Spot(message.photo, from_point(message.centre, PIXEL), tuple(from_curve(message.corners, PIXEL)))


def _to_join(join: Join) -> msg.Join:
    pieces, sides = list(map(int, join.pieces)), list(map(int, join.sides))
    return msg.Join(pieces=pieces, sides=sides, confidence=float(join.confidence))


def _from_join(message: msg.Join) -> Join:
    return Join(tuple(message.pieces.tolist()), tuple(message.sides.tolist()), message.confidence)
