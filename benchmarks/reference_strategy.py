"""The reference robot's way of working, on our mock: its scan, its order and its ring search.

It gets our outlines, layout and calibration, which are better than its own, and its registration strips. In
place of its hand-measured origin and spacing it gets the best that exist, fitted to the mock's hidden truth.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from jigsaw_bringup.job.mock import Mock
from jigsaw_core.batch import REFERENCE_COUNTS_PER_MM
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.geometry import Points, wrap_angle
from jigsaw_core.machine import Strips
from jigsaw_core.solution import Solution
from jigsaw_motion.hand import Hand, Touch
from jigsaw_motion.plan import plan_assembly

STRIPS = Strips((78285 / REFERENCE_COUNTS_PER_MM, 308000 / REFERENCE_COUNTS_PER_MM))
RING_RADII = [counts / REFERENCE_COUNTS_PER_MM for counts in range(50, 401, 25)]
RING = (-1j, -1 - 1j, -1, -1 + 1j, 1j, 1 + 1j, 1, 1 - 1j)


def run_reference(mock: Mock, solution: Solution, photo_positions: Iterable[complex]) -> None:
    """Time the photos without rendering them, then assemble `solution` against the machine's strips."""
    machine = mock.machine
    hand = Hand(machine, load_calibration(machine), mock.devices)
    hand.head.home()
    for position in photo_positions:
        hand.head.travel(position, machine.heights.photo)
        mock.devices.clock.sleep(machine.mock.photo_seconds)

    plan = plan_assembly(solution, machine)
    placements = solution.assemblies[0].placements
    first = next(placed for placed in placements if placed.piece.id == plan.order[0])
    order = sorted(
        placements, key=lambda p: (abs(p.row - first.row) + abs(p.col - first.col), abs(p.col - first.col))
    )
    targets = np.array([placed.pose.then(plan.frame).apply(placed.piece.grip) for placed in order])
    surface = mock.table.surface
    true_pieces = [int(abs(surface.centres - placed.piece.grip).argmin()) for placed in order]
    true_grips = np.array(
        [surface.pose(true).inverse().apply(p.piece.grip) for true, p in zip(true_pieces, order, strict=True)]
    )
    for number, placed in enumerate(order):
        if number == 1:
            targets = _nearest_spacing(targets, surface.pose(true_pieces[0]).apply(true_grips))
        target, turn = complex(targets[number]), wrap_angle(placed.pose.angle + plan.frame.angle)
        hand.head.travel(hand.head.xy, angle=0.0)  # it turns first, and travels afterwards
        hand.pick(placed.piece.grip)
        hand.head.travel(hand.head.xy, angle=turn)
        if placed is first:
            hand.push_into_strips(target, turn)
        elif hand.press(target, turn) is Touch.STACK:
            any(hand.press(target + offset, turn, hop=True) is not Touch.STACK for offset in _rings())
        hand.release()
    hand.head.lift()


def _nearest_spacing(planned: Points, true: Points) -> Points:
    """Return the plan with the origin and the steps between rows and columns that suit the truth best."""
    basis = np.stack([np.ones(len(planned)), planned.real, planned.imag], axis=1)
    return basis @ np.linalg.lstsq(basis, true, rcond=None)[0]


def _rings() -> Iterator[complex]:
    return (radius * point for radius in RING_RADII for point in RING)
