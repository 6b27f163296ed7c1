"""Where on the table each puzzle is built, and in what order."""

import cmath
import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.area import Area, diagonal
from jigsaw_core.contacts import find_contacts
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import (
    Floats,
    Points,
    Pose,
    as_pairs,
    as_points,
    resample_closed,
    signed_area,
    wrap_angle,
)
from jigsaw_core.machine import Machine, Speeds
from jigsaw_core.solution import Assembly, Placement, Solution

CLEARANCE = 5.0  # mm around the puzzle, for its frame to drift in
SITES_PER_AXIS = 7
SAMPLED_PIECES = 60  # enough to compare the travel to two sites
SMOOTH_RIM = 0.85  # of a whole puzzle's convex hull runs along its pieces; a part's rests on tabs
SWEEP_SECONDS = 0.05  # that fetching a piece may take longer, if it lies one piece nearer to the first

Location = tuple[Pose, Area]  # an assembly's frame, and the table that it then covers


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
    frames: tuple[Pose, ...]  # from each built assembly's frame to the table, in the solution's order
    order: tuple[int, ...]  # of piece ids

    def assemblies(self, solution: Solution) -> list[tuple[Assembly, Pose]]:
        planned = set(self.order)
        built = (each for each in solution.assemblies if each.placements[0].piece.id in planned)
        return list(zip(built, self.frames, strict=True))

    def area(self, solution: Solution) -> Area:
        """Return the part of the table that the puzzles need."""
        placed = [(p, frame) for each, frame in self.assemblies(solution) for p in each.placements]
        return Area.around(np.concatenate([frame.apply(p.layout_outline) for p, frame in placed])).grown(
            CLEARANCE
        )


def list_moves(solution: Solution) -> list[Move]:
    """List every assembly's moves by diagonals from its top left, for no machine in particular."""
    return [
        Move(p.piece.id, number, p.row, p.col, p.piece.grip, _grip(p, Pose()), wrap_angle(p.pose.angle))
        for number, assembly in enumerate(solution.assemblies)
        for p in sorted(assembly.placements, key=lambda p: (p.row + p.col, p.col))
    ]


def plan_assembly(solution: Solution, machine: Machine) -> Plan:
    """Plan the largest assembly and every other puzzle that fits, clear of all else, for least travel."""
    findings, largest = solution.findings, solution.assemblies[0]
    loose = np.concatenate([p.outline[::4] for p in findings.pieces] + [r.outline for r in findings.rejects])
    loose = loose[machine.assembly.grown(2 * CLEARANCE).encloses(loose)]
    puzzles = [largest, *filter(is_own_puzzle, solution.assemblies[1:])]
    choices = [_free_sites(each, solution.gap, machine, loose, each is largest) for each in puzzles]
    if not choices[0] and machine.shares_table:
        choices = [_emptiest_corner(largest, machine, loose)]
    if not choices[0]:
        size = _levelled(largest)[1].size
        raise InputError(
            f"the assembly area has no clear {size.real:.0f}×{size.imag:.0f} mm for the puzzle"
            + (" with a corner piece against the strips" if machine.strips else "")
            + ("; enlarge it" if machine.shares_table else "; enlarge it, clear it, or leave `assembly` out")
        )

    def with_the_others(first: Location) -> dict[int, Location]:
        taken = {0: first}
        for number, sites in enumerate(choices[1:], 1):
            apart = (site for site in sites if all(_are_apart(site[1], other) for _, other in taken.values()))
            if site := next(apart, None):
                taken[number] = site
        return taken

    chosen = max(map(with_the_others, choices[0]), key=len)
    orders = (_order(puzzles[number], frame, machine, not number) for number, (frame, _) in chosen.items())
    return Plan(tuple(frame for frame, _ in chosen.values()), sum(orders, ()))


def is_own_puzzle(assembly: Assembly) -> bool:
    """Say whether an assembly has a border on every side, so that it is no part of another."""
    if assembly.has_grid:
        return bool(np.any([placed.straight for placed in assembly.placements], axis=0).all())
    points = np.concatenate([placed.layout_outline for placed in assembly.placements])
    hull = as_points(cv2.convexHull(as_pairs(points).astype(np.float32)))[:, 0]
    probes = resample_closed(hull, 200)
    near = points[np.abs(points - points.mean()) > np.abs(probes - points.mean()).min() / 2]
    distances, _ = KDTree(as_pairs(near)).query(as_pairs(probes))
    return bool(np.mean(distances < 0.04 * _pitch(assembly)) > SMOOTH_RIM)


def _pitch(assembly: Assembly) -> float:
    return float(np.median([abs(signed_area(placed.piece.outline)) for placed in assembly.placements])) ** 0.5


def _free_sites(
    assembly: Assembly, gap: float, machine: Machine, loose: Points, is_first: bool
) -> list[Location]:
    """List where an assembly may go, from the least travel to the most."""
    level, extent = _levelled(assembly)
    if machine.strips and is_first:
        poses = _against_strips(assembly, level, extent, gap, machine)
    else:
        poses = _in_the_open(extent, machine)
    sites = ((level.then(pose), _footprint(extent, pose)) for pose in poses)
    free = (site for site in sites if _is_free(site[1], machine.assembly, loose))
    return sorted(free, key=lambda site: _carrying_seconds(assembly, site[0], machine.speeds))


def _emptiest_corner(assembly: Assembly, machine: Machine, loose: Points) -> list[Location]:
    """Return a site that loose pieces must first leave. In a corner, it leaves them the most useful room."""
    level, extent = _levelled(assembly)
    sites = ((level.then(pose), _footprint(extent, pose)) for pose in _in_the_open(extent, machine, 2))
    fitting = (site for site in sites if _is_free(site[1], machine.assembly, loose[:0]))
    return sorted(fitting, key=lambda site: site[1].encloses(loose).sum())[:1]


def _grip(placed: Placement, frame: Pose) -> complex:
    return frame.apply(placed.pose.apply(placed.piece.grip))


def _levelled(assembly: Assembly) -> tuple[Pose, Area]:
    """Return the small turn that lays an assembly's tightest box along the axes, and that box."""
    points = np.concatenate([placed.layout_outline for placed in assembly.placements])
    degrees = cv2.minAreaRect(as_pairs(points).astype(np.float32))[2]
    level = Pose(0j, -math.radians(math.remainder(degrees, 90)))
    return level, Area.around(level.apply(points))


def _quarter_turns() -> list[Pose]:
    return [Pose(0j, wrap_angle(quarter * cmath.pi / 2)) for quarter in range(4)]


def _footprint(extent: Area, frame: Pose) -> Area:
    return Area.around(frame.apply(np.array([extent.low, extent.high])))


def _in_the_open(extent: Area, machine: Machine, per_axis: int = SITES_PER_AXIS) -> Iterator[Pose]:
    room = machine.building_area.grown(-CLEARANCE)
    for turn in _quarter_turns():
        turned = _footprint(extent, turn)
        first, last = room.low - turned.low, room.high - turned.high
        shifts = np.linspace(first, last, per_axis)
        yield from (Pose(complex(x, y), turn.angle) for x, y in product(shifts.real, shifts.imag))


def _against_strips(
    assembly: Assembly, level: Pose, extent: Area, gap: float, machine: Machine
) -> Iterator[Pose]:
    """Put each corner of the box that a piece fills against the strips."""
    assert machine.strips
    inwards = diagonal(machine.assembly.centre - machine.strips.point)
    points = level.apply(np.concatenate([placed.layout_outline for placed in assembly.placements]))
    for corner in extent.corners:
        own = complex(points[np.abs(points - corner).argmin()])
        if abs(own - corner) < 0.1 * _pitch(assembly):
            body = diagonal(extent.centre - corner)
            turn = max(_quarter_turns(), key=lambda turn: (turn.apply(body) / inwards).real)
            yield Pose(machine.strips.point + inwards * gap / 2 - turn.apply(own), turn.angle)


def _are_apart(first: Area, second: Area) -> bool:
    gaps = np.abs(as_pairs(first.centre - second.centre)) - as_pairs(first.size + second.size) / 2
    return bool(gaps.max() > 2 * CLEARANCE)


def _is_free(footprint: Area, assembly_area: Area, loose: Points) -> bool:
    room = assembly_area.grown(CLEARANCE / 2)
    fits = room.contains(footprint.low) and room.contains(footprint.high)
    return fits and not footprint.grown(CLEARANCE).encloses(loose).any()


def _carrying_seconds(assembly: Assembly, frame: Pose, speeds: Speeds) -> float:
    sample = assembly.placements[:: 1 + len(assembly.placements) // SAMPLED_PIECES]
    return sum(speeds.move_seconds(_grip(placed, frame) - placed.piece.grip) for placed in sample)


def _order(assembly: Assembly, frame: Pose, machine: Machine, is_first: bool) -> tuple[int, ...]:
    """Sweep from one piece, so that each other is open on its far side. Within that, travel the least."""
    placements = assembly.placements
    contacts = find_contacts([frame.apply(placed.layout_outline) for placed in placements])
    centres = contacts.points.mean(axis=1)
    box = Area.around(contacts.points)
    picks = [placed.piece.grip for placed in placements]
    depths = _depths(centres, np.array(picks), machine, is_first) / _pitch(assembly)
    ranks = _growth_ranks(contacts.neighbours, depths.tolist())
    waits_for = {
        own: {other for other in contacts.neighbours[own] if ranks[other] < rank}
        for own, rank in ranks.items()
    }
    front, order, head = {own for own, earlier in waits_for.items() if not earlier}, [], box.centre

    def cost(own: int, middle: complex) -> float:
        # Each piece is fetched from somewhere on the front, so what counts is how much nearer it is now.
        seconds = machine.speeds.move_seconds
        return seconds(picks[own] - head) - seconds(picks[own] - middle) + SWEEP_SECONDS * depths[own]

    while front:
        waiting = sorted(front)
        front.remove(own := min(waiting, key=partial(cost, middle=complex(centres[waiting].mean()))))
        order.append(placements[own].piece.id)
        head = centres[own]
        for other in contacts.neighbours[own]:
            if own in waits_for[other]:
                waits_for[other].remove(own)
                front |= set() if waits_for[other] else {other}
    return tuple(order)


def _depths(centres: Points, picks: Points, machine: Machine, is_first: bool) -> Floats:
    """Return how far each piece is from where the puzzle starts, along x and y together."""
    box = Area.around(centres)
    if machine.strips and is_first:
        outwards = machine.strips.point - box.centre
    elif Area.around(picks).encloses(centres).all():
        # With loose pieces all round, a front that faces every way always has one of them near.
        apart = centres - centres[np.abs(centres - box.centre).argmin()]
        return np.abs(apart.real) + np.abs(apart.imag)
    else:  # far from the loose pieces, so that few are carried over the puzzle
        outwards = box.centre - machine.staging.centre
    return -(centres * diagonal(outwards).conjugate()).real


def _growth_ranks(neighbours: list[list[int]], depths: list[float]) -> dict[int, int]:
    """Number the pieces by depth, but each after one of its neighbours. Any that touch none come last."""
    ranks: dict[int, int] = {}
    queue = [(True, depth, own) for own, depth in enumerate(depths)]
    heapq.heapify(queue)
    while queue:
        if (own := heapq.heappop(queue)[2]) not in ranks:
            ranks[own] = len(ranks)
            for other in neighbours[own]:
                heapq.heappush(queue, (False, depths[other], other))
    return ranks
