"""Laying a puzzle out for the mock table, with a machine whose areas suit it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.machine import Machine
from jigsaw_core.solution_file import load_solution
from jigsaw_sim.mock.heap import boxed_pieces
from jigsaw_sim.mock.scatter import fits_around, staging_side
from jigsaw_sim.puzzles.puzzle import Puzzle
from jigsaw_sim.puzzles.rehearsal import rehearsal_puzzle, scanned_poses

MARGIN = 10.0  # mm between the pieces and the edge of their area
PARKING_ROOM = 1  # piece sizes round the puzzle
STAGING_SHARES = np.linspace(0.7, 1.2, 11).tolist()  # of the area that pieces of that radius usually need


@dataclass(frozen=True)
class MockPuzzle:
    """What is not given here comes from the machine file's `mock` section."""

    grid: tuple[int, int] | None = None
    seed: int | None = None
    picture: Path | None = None
    pieces_from: Path | None = None  # a solved scan, whose pieces replace the cut ones
    as_scanned: bool = False  # lay those as they lay, and not round the assembly area


def lay_out(machine: Machine, puzzle: MockPuzzle) -> tuple[Machine, Puzzle, list[Pose] | None]:
    given = {
        name: value for name in ("grid", "seed", "picture") if (value := getattr(puzzle, name)) is not None
    }
    machine = replace(machine, mock=replace(machine.mock, **given))
    solution = load_solution(puzzle.pieces_from) if puzzle.pieces_from else None
    pieces = rehearsal_puzzle(solution, machine.mock) if solution else boxed_pieces(machine.mock)
    machine = replace(machine, piece_size=max(machine.piece_size, 2 * float(np.median(pieces.radii))))
    if solution and puzzle.as_scanned:
        poses = scanned_poses(solution, pieces, machine.staging)
        lying = Area.around(
            np.array([pose.apply(sides) for pose, sides in zip(poses, pieces.sides, strict=True)])
        )
        staging = Area.between(*map(machine.staging.clamp, (lying.grown(1).low, lying.grown(1).high)))
        return replace(machine, staging=staging), pieces, poses
    if machine.shares_table or not machine.mock.fit_areas:
        _require_room(machine, Area.around(pieces.sides).size)
        return machine, pieces, None
    needed = staging_side(pieces) ** 2
    if machine.staging.contains(machine.assembly.centre) or (solution and not machine.strips):
        built = Area.around(pieces.sides).grown(MARGIN)
        layouts = [_around(machine, share * needed, built) for share in STAGING_SHARES]
        fitting = (each for each in layouts if fits_around(pieces, each.staging, each.assembly))
        return next(fitting, layouts[-1]), pieces, None
    machine = _enlarged(machine, needed, Area.around(pieces.sides).grown(MARGIN))
    staging, assembly = _nearest_part(machine.staging, needed, machine.assembly.centre), machine.assembly
    if not machine.strips:  # a job photographs all of the assembly area
        size = Area.around(pieces.sides).grown(MARGIN + PARKING_ROOM * machine.piece_size).size
        assembly = _nearest_part(assembly, max(size.real, size.imag) ** 2, staging.centre)
    return replace(machine, staging=staging, assembly=assembly), pieces, None


def _require_room(machine: Machine, puzzle: complex) -> None:
    room = machine.building_area.size
    if any(np.sort([puzzle.real, puzzle.imag]) + MARGIN / 2 > np.sort([room.real, room.imag])):
        raise InputError(
            f"that puzzle of {puzzle.real:.0f}×{puzzle.imag:.0f} mm does not fit this machine's "
            f"{room.real:.0f}×{room.imag:.0f} mm"
            + "; leave `assembly` out of its file, and give `staging` the whole table"
            * (not machine.shares_table)
        )


def _around(machine: Machine, staging_area: float, puzzle: Area) -> Machine:
    """Put the loose pieces all round an assembly area that just holds the puzzle."""
    whole = Area.enclosing(machine.staging, machine.assembly)
    half = puzzle.size / 2
    if (half.real - half.imag) * (whole.size.real - whole.size.imag) < 0 and not whole.contains(
        whole.centre + half
    ):
        half = complex(half.imag, half.real)
    band = 2 * machine.piece_size  # the least that holds a row of pieces and a spot to park one
    least = Area.between(-half, half).grown(band).size
    area = max(staging_area + 4 * half.real * half.imag, least.real * least.imag)
    scale = max(
        1,
        least.real / whole.size.real,
        least.imag / whole.size.imag,
        (area / whole.size.real / whole.size.imag) ** 0.5,
    )
    machine = _scaled(machine, scale)
    whole = Area.enclosing(machine.staging, machine.assembly)
    width = min(max(area**0.5, least.real, area / whole.size.imag), area / least.imag, whole.size.real)
    reach = complex(width, area / width) / 2
    staging = Area.between(whole.clamp(whole.centre - reach), whole.clamp(whole.centre + reach))
    return replace(machine, staging=staging, assembly=Area.between(whole.centre - half, whole.centre + half))


def _enlarged(machine: Machine, staging_area: float, puzzle: Area) -> Machine:
    """Scale the whole table up, if that is what it takes to hold the loose pieces and the puzzle."""
    staging = machine.staging.size
    needed, room = (np.sort([size.real, size.imag]) for size in (puzzle.size, machine.assembly.size))
    return _scaled(
        machine, float(max(1, *(needed / room), (staging_area / (staging.real * staging.imag)) ** 0.5))
    )


def _scaled(machine: Machine, scale: float) -> Machine:
    def scaled(pair: tuple[float, float]) -> tuple[float, float]:
        return pair[0] * scale, pair[1] * scale

    areas = {name: getattr(machine, name) for name in ("travel", "staging", "assembly")}
    areas = {name: replace(area, x=scaled(area.x), y=scaled(area.y)) for name, area in areas.items()}
    strips = machine.strips and replace(machine.strips, corner=scaled(machine.strips.corner))
    return replace(machine, strips=strips, **areas)


def _nearest_part(whole: Area, area: float, near: complex) -> Area:
    """Return the squarest part of `whole` that has this area, as near to a point as it can be."""
    height = min(whole.size.imag, max(area**0.5, area / whole.size.real))
    half = complex(min(whole.size.real, area / height), height) / 2
    centre = Area.between(whole.low + half, whole.high - half).clamp(near)
    return Area.between(whole.clamp(centre - half), whole.clamp(centre + half))
