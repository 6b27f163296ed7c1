"""The reference robot's way of working, on our mock: its scan, its order and its ring search.

It gets our outlines, layout and calibration, which are better than its own. In place of its strips and its
hand-measured spacing it gets the best origin, turn and spacing that exist, fitted to the mock's hidden truth.
A piece that will not seat is put back; left in place, as the reference does, it would spoil its neighbours.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from jigsaw_bringup.mock.table import Mock
from jigsaw_core.batch import REFERENCE_COUNTS_PER_MM
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.geometry import Points, fit_pose, wrap_angle
from jigsaw_core.machine import Strips
from jigsaw_core.solution import Solution
from jigsaw_motion.hand import Approach, Hand, Touch
from jigsaw_motion.plan import plan_assembly

ORIGIN = Strips((78285 / REFERENCE_COUNTS_PER_MM, 308000 / REFERENCE_COUNTS_PER_MM))
TRAVEL_HEIGHT = 10.35
RING_RADII = [counts / REFERENCE_COUNTS_PER_MM for counts in range(50, 401, 25)]
RING = (-1j, -1 - 1j, -1, -1 + 1j, 1j, 1 + 1j, 1, 1 - 1j)


def run_reference(mock: Mock, solution: Solution, photo_positions: Iterable[complex]) -> None:
    """Time the photos without rendering them, then assemble `solution` from the reference's origin."""
    heights, speeds = (
        replace(mock.machine.heights, travel=TRAVEL_HEIGHT),
        replace(mock.machine.speeds, vent_dwell=0),
    )
    machine = replace(mock.machine, heights=heights, speeds=speeds)
    hand = Hand(machine, load_calibration(machine), mock.devices)
    hand.head.home()
    for position in photo_positions:
        hand.head.travel(position, machine.heights.photo)
        mock.devices.clock.sleep(machine.mock.photo_seconds)

    plan = plan_assembly(solution, replace(machine, strips=ORIGIN))
    placements = solution.assemblies[0].placements
    first = next(placed for placed in placements if placed.piece.id == plan.order[0])
    order = sorted(
        placements, key=lambda p: (abs(p.row - first.row) + abs(p.col - first.col), abs(p.col - first.col))
    )
    targets = np.array([placed.pose.then(plan.frames[0]).apply(placed.piece.grip) for placed in order])
    surface = mock.table.surface
    true_pieces = [int(abs(surface.centres - placed.piece.grip).argmin()) for placed in order]
    true_grips = np.array(
        [surface.pose(true).inverse().apply(p.piece.grip) for true, p in zip(true_pieces, order, strict=True)]
    )
    frame_angle = plan.frames[0].angle
    for number, placed in enumerate(order):
        if number == 1:
            true_targets = surface.pose(true_pieces[0]).apply(true_grips)
            frame_angle += fit_pose(targets, true_targets).angle
            targets = _nearest_spacing(targets, true_targets)
        target, turn = complex(targets[number]), wrap_angle(placed.pose.angle + frame_angle)
        hand.head.travel(hand.head.xy, angle=0.0)  # it turns first, and travels afterwards
        hand.pick(placed.piece.grip)
        hand.head.travel(hand.head.xy, angle=turn)
        tries = [(0j, Approach.TRAVEL), *((offset, Approach.HOP) for offset in _rings())]
        touches = (hand.place(target + offset, turn, approach) for offset, approach in tries)
        if all(touch is Touch.STACK for touch in touches):
            hand.press(placed.piece.grip)
            hand.set_vacuum(False)
    hand.head.lift()


def _nearest_spacing(planned: Points, true: Points) -> Points:
    """Return the plan with the origin and the steps between rows and columns that suit the truth best."""
    basis = np.stack([np.ones(len(planned)), planned.real, planned.imag], axis=1)
    return basis @ np.linalg.lstsq(basis, true, rcond=None)[0]


def _rings() -> Iterator[complex]:
    return (radius * point for radius in RING_RADII for point in RING)
