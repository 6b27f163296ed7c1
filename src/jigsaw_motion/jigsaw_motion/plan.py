"""Where on the table the puzzle is built, and in what order."""

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from jigsaw_core.area import Area, diagonal
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, Pose, wrap_angle
from jigsaw_core.machine import Machine, Speeds
from jigsaw_core.solution import Assembly, Cell, Placement, Solution, neighbours

CLEARANCE = 5.0  # mm around the puzzle, for its frame to drift in
SITES_PER_AXIS = 7
SAMPLED_PIECES = 60  # enough to compare the travel to two sites


@dataclass(frozen=True)
class Move:
    piece: int
    assembly: int
    row: int
    col: int
    pick: complex  # the grip point where the piece lies
    place: complex  # the same point in its assembly's frame
    turn: float  # anticlockwise


@dataclass(frozen=True)
class Plan:
    frame: Pose  # from the assembly's frame to the table
    order: tuple[int, ...]  # of piece ids


def list_moves(solution: Solution) -> list[Move]:
    """List every assembly's moves by diagonals from its top left, for no machine in particular."""
    return [
        Move(p.piece.id, number, p.row, p.col, p.piece.grip, _grip(p, Pose()), wrap_angle(p.pose.angle))
        for number, assembly in enumerate(solution.assemblies)
        for p in sorted(assembly.placements, key=lambda p: (p.row + p.col, p.col))
    ]


def plan_assembly(solution: Solution, machine: Machine) -> Plan:
    """Plan the largest assembly: clear of everything loose, and with the least travel."""
    assembly, findings = solution.assemblies[0], solution.findings
    layout = np.concatenate([placed.layout_sides.ravel() for placed in assembly.placements])
    loose = np.concatenate([p.outline[::4] for p in findings.pieces] + [r.outline for r in findings.rejects])
    loose = loose[machine.assembly.grown(2 * CLEARANCE).encloses(loose)]
    level = _levelling_turn(assembly)
    extent = Area.around(level.apply(layout))
    if machine.strips:
        sites = _against_strips(assembly, level, solution.gap, machine)
    else:
        sites = _in_the_open(extent, machine)
    frames = [
        level.then(site) for site in sites if _is_free(_footprint(extent, site), machine.assembly, loose)
    ]
    if not frames:
        raise InputError(
            f"the assembly area has no clear {extent.size.real:.0f}×{extent.size.imag:.0f} mm for the puzzle"
            + (" with a corner piece against the strips" if machine.strips else "")
            + "; enlarge it or clear it"
        )
    frame = min(frames, key=lambda frame: _carrying_seconds(assembly, frame, machine.speeds))
    return Plan(frame, _order(assembly, frame, machine))


def _grip(placed: Placement, frame: Pose) -> complex:
    return frame.apply(placed.pose.apply(placed.piece.grip))


def _levelling_turn(assembly: Assembly) -> Pose:
    """Return the small turn that lays the puzzle's straight borders along the axes."""
    borders = [
        side for p in assembly.placements for side in p.pose.apply(p.piece.sides[list(p.piece.straight)])
    ]
    tilts = [cmath.phase((side[-1] - side[0]) ** 4) / 4 for side in borders]
    return Pose(0j, -float(np.median(tilts or [0])))


def _quarter_turns() -> list[Pose]:
    return [Pose(0j, wrap_angle(quarter * cmath.pi / 2)) for quarter in range(4)]


def _footprint(extent: Area, frame: Pose) -> Area:
    return Area.around(frame.apply(np.array([extent.low, extent.high])))


def _in_the_open(extent: Area, machine: Machine) -> Iterator[Pose]:
    room = machine.assembly.grown(-CLEARANCE)
    for turn in _quarter_turns():
        turned = _footprint(extent, turn)
        first, last = room.low - turned.low, room.high - turned.high
        shifts = np.linspace(first, last, SITES_PER_AXIS)
        yield from (Pose(complex(x, y), turn.angle) for x, y in product(shifts.real, shifts.imag))


def _against_strips(assembly: Assembly, level: Pose, gap: float, machine: Machine) -> Iterator[Pose]:
    assert machine.strips
    inwards = diagonal(machine.assembly.centre - machine.strips.point)
    for placed in assembly.placements:
        straight = placed.straight
        for corner in level.apply(placed.layout_sides[straight & np.roll(straight, 1), 0]):
            body = _grip(placed, level) - corner
            turn = max(_quarter_turns(), key=lambda turn: (turn.apply(body) / inwards).real)
            yield Pose(machine.strips.point + inwards * gap / 2 - turn.apply(complex(corner)), turn.angle)


def _is_free(footprint: Area, assembly_area: Area, loose: Points) -> bool:
    room = assembly_area.grown(CLEARANCE / 2)
    fits = room.contains(footprint.low) and room.contains(footprint.high)
    return fits and not footprint.grown(CLEARANCE).encloses(loose).any()


def _carrying_seconds(assembly: Assembly, frame: Pose, speeds: Speeds) -> float:
    sample = assembly.placements[:: 1 + len(assembly.placements) // SAMPLED_PIECES]
    return sum(speeds.move_seconds(_grip(placed, frame) - placed.piece.grip) for placed in sample)


def _order(assembly: Assembly, frame: Pose, machine: Machine) -> tuple[int, ...]:
    """Grow by diagonals from one corner, so that each piece meets two neighbours at most."""
    waiting = assembly.by_cell
    first = _first_piece(assembly.placements, frame, machine)
    depth = {(row, col): abs(row - first.row) + abs(col - first.col) for row, col in waiting}
    middle = complex(np.mean([_grip(placed, frame) for placed in assembly.placements]))
    front = {(first.row, first.col)}
    order, head = [], middle

    def detour(cell: Cell) -> float:
        # Every piece must be fetched some time, so what counts is how much nearer than usual it is now.
        pick = waiting[cell].piece.grip
        return machine.speeds.move_seconds(pick - head) - machine.speeds.move_seconds(pick - middle)

    while front:
        cell = min(front, key=lambda cell: (depth[cell], detour(cell), cell))
        placed = waiting.pop(cell)
        front = (front - {cell}) | (waiting.keys() & neighbours(*cell))
        order.append(placed.piece.id)
        head = _grip(placed, frame)
    return tuple(order)


def _first_piece(placements: Sequence[Placement], frame: Pose, machine: Machine) -> Placement:
    """Start at the strips, or else far from the loose pieces, so that few are carried over the puzzle."""
    if strips := machine.strips:
        return min(placements, key=lambda placed: abs(_grip(placed, frame) - strips.point))
    return max(placements, key=lambda placed: abs(_grip(placed, frame) - machine.staging.centre))
