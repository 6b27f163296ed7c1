#!/usr/bin/env python3
"""A solver node of a lab's own. It fills one whole puzzle row by row, with the best fit each time."""

from contextlib import suppress

import numpy as np
import rclpy
from geometry_msgs.msg import Point
from jigsaw_msgs.action import Solve
from jigsaw_msgs.msg import Assembly, Placement, Solution
from rclpy.action import ActionServer


def fit(sides, mates):
    """Return the misfit, turn and shift that lay sides along their mates, at an even gap."""
    points, targets, headings = sides.ravel(), mates.ravel(), np.angle(np.gradient(mates, axis=1)).ravel()
    turn = np.exp(1j * np.angle(np.vdot(points - points.mean(), targets - targets.mean())))
    shift = targets.mean() - turn * points.mean()
    for _ in range(5):
        nearest = np.abs((moved := turn * points + shift)[:, None] - targets).argmin(axis=1)
        normal = 1j * np.exp(1j * headings[nearest])
        apart = ((targets[nearest] - moved) / normal).real
        slopes = np.column_stack([normal.real, normal.imag, (1j * moved / normal).real, np.ones(len(moved))])
        x, y, angle, _ = np.linalg.lstsq(slopes, apart, rcond=1e-6)[0]
        turn, shift = turn * np.exp(1j * angle), shift * np.exp(1j * angle) + complex(x, y)
    return apart.std(), turn, shift


def solve(goal):
    left, laid, placements, row, col = {p.id: p for p in goal.request.findings.pieces}, {}, [], 0, 0
    while left:
        mates = {side: laid.get(cell) for side, cell in ((0, (row - 1, col)), (3, (row, col - 1)))}
        mates = {side: sides[(side + 2) % 4][::-1] for side, sides in mates.items() if sides is not None}
        tries = []
        for piece in left.values():
            for top in range(4):
                straight = np.roll(piece.straight, -top)
                sides = np.roll([np.array(s.x) + 1j * np.array(s.y) for s in piece.sides], -top, axis=0)
                if (straight[0], straight[3]) == (row == 0, col == 0):
                    targets = mates or {0: np.linspace(0j, abs(sides[0, -1] - sides[0, 0]), sides.shape[1])}
                    motion = fit(sides[list(targets)], np.array(list(targets.values())))
                    tries.append((*motion, piece.id, top, sides, straight[1]))
        _, turn, shift, chosen, top, sides, ends_row = min(tries, key=lambda each: each[0])
        laid[row, col] = turn * sides + shift
        pose = {"yaw": float(np.angle(turn)), "shift": Point(x=float(shift.real), y=float(shift.imag))}
        placements.append(Placement(piece=left.pop(chosen).id, row=row, col=col, top_side=top, **pose))
        row, col = (row + 1, 0) if ends_row else (row, col + 1)
    assembly = Assembly(rows=row, cols=len(placements) // row, placements=placements)
    goal.succeed()
    return Solve.Result(solution=Solution(assemblies=[assembly], complete=True))


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("solver")
    ActionServer(node, Solve, "~/solve", solve)
    with suppress(KeyboardInterrupt):
        rclpy.spin(node)
