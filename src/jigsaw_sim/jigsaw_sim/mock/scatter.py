"""Laying pieces out as a person would: turned at random, close together and not touching."""

import math
from collections.abc import Sequence

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Indices, Points, Pose
from jigsaw_sim.mock.surface import Surface
from jigsaw_sim.puzzles.puzzle import Puzzle

_CLEARANCES = (12, 9, 7, 5, 4, 3, 2)  # mm; the widest that fits is used
_COMFORTABLE_CLEARANCE = 5
_PACKING = 0.8  # the area that a piece takes, over the square of its diameter and clearance
_WIDEST_HEAP = 1.3  # times the width that it needs
_HOPE = 1.1  # times the room that there is; pieces that seem to need more are not tried
_RIM = 3.0  # mm
_TOUCH_STEPS = 40
_TOUCHING = 0.3  # mm between the nearest points of two outlines, which are about that far apart


def staging_side(puzzle: Puzzle) -> float:
    """Return the side of a square that holds the scattered pieces comfortably."""
    return math.sqrt(_area_needed(puzzle.radii, _COMFORTABLE_CLEARANCE)) + 1.5 * float(puzzle.radii.max())


def scatter(puzzle: Puzzle, area: Area, rng: np.random.Generator, bare: Area | None = None) -> list[Pose]:
    """Return a pose for each piece: round the `bare` area if that lies inside, or else in a heap."""
    poses = scatter_some(puzzle, np.arange(len(puzzle)), area, rng, bare)
    if len(poses) < len(puzzle):
        side = staging_side(puzzle)
        raise InputError(
            f"{len(puzzle)} pieces do not fit in the staging area; they need {side:.0f} mm each way"
        )
    return [poses[piece] for piece in range(len(puzzle))]


def fits_around(puzzle: Puzzle, area: Area, bare: Area) -> bool:
    """Say whether all the pieces can lie comfortably in an area, round its `bare` part."""
    outlines = (puzzle.outlines - puzzle.centres[:, None]) * np.exp(1j * np.arange(len(puzzle)))[:, None]
    return len(_pack_around(outlines, area, bare, _COMFORTABLE_CLEARANCE)) == len(puzzle)


def scatter_some(
    puzzle: Puzzle, pieces: Indices, area: Area, rng: np.random.Generator, bare: Area | None
) -> dict[int, Pose]:
    """Lay out as many of the pieces as fit."""
    order = rng.permutation(pieces)
    angles = rng.uniform(-np.pi, np.pi, len(puzzle))
    outlines = (puzzle.outlines - puzzle.centres[:, None])[order] * np.exp(1j * angles[order, None])
    side, room = staging_side(puzzle), area.size
    box = complex(min(room.real, _WIDEST_HEAP * max(side, side**2 / room.imag)), room.imag)
    hole = bare if bare and area.contains(bare.centre) else None
    hopeful = [
        c for c in _CLEARANCES if hole or _area_needed(puzzle.radii[pieces], c) <= _HOPE * box.real * box.imag
    ]
    for clearance in hopeful or _CLEARANCES[-1:]:
        shifts = _pack_around(outlines, area, hole, clearance) if hole else pack(outlines, box, clearance)
        if len(shifts) == len(pieces):
            break
    centres = np.array(shifts, complex)
    if shifts and not hole:
        centres += area.centre - Area.around(outlines[: len(shifts)] + centres[:, None]).centre
    return {
        piece: Pose(-complex(puzzle.centres[piece])).then(Pose(centre, float(angles[piece])))
        for piece, centre in zip(order.tolist(), centres.tolist(), strict=False)
    }


def _pack_around(outlines: Points, area: Area, bare: Area, clearance: int) -> list[complex]:
    """Fill the four bands round the bare area in turn."""
    room, hole = area.grown(-_RIM), bare.grown(clearance)
    inner = hole.y[0] + clearance / 2, hole.y[1] - clearance / 2
    bands = (
        Area(room.x, (room.y[0], hole.y[0] - clearance / 2)),
        Area(room.x, (hole.y[1] + clearance / 2, room.y[1])),
        Area((room.x[0], hole.x[0]), inner),
        Area((hole.x[1], room.x[1]), inner),
    )
    shifts: list[complex] = []
    for band in (band for band in bands if band.size.real > 0):
        shifts += [band.low + shift for shift in pack(outlines[len(shifts) :], band.size, clearance)]
    return shifts


def pack(outlines: Sequence[Points] | Points, size: complex, clearance: int) -> list[complex]:
    """Drop outlines in turn into the lowest gap of a box at 0. Return the shifts of the first that fit."""
    skyline = np.zeros(int(size.real), np.float32)
    spread = np.arange(-clearance, clearance + 1)
    cushion = np.sqrt((clearance + 0.5) ** 2 - spread**2)
    shifts: list[complex] = []
    for outline in outlines:
        corner = complex(outline.real.min(), outline.imag.min())
        bottom, top = _profiles(outline - corner)
        if len(bottom) > len(skyline):
            break
        rests = (np.lib.stride_tricks.sliding_window_view(skyline, len(bottom)) - bottom).max(axis=1)
        x = int(rests.argmin())
        if rests[x] + top.max() > size.imag:
            break
        columns = (x + np.arange(len(top))[:, None] + spread).clip(0, len(skyline) - 1)
        np.maximum.at(skyline, columns, (rests[x] + top[:, None] + cushion).astype(np.float32))
        shifts.append(complex(x, rests[x]) - corner)
    return shifts


def slide_into_contact(surface: Surface, piece: int) -> None:
    """Push a piece towards the nearest other, until it touches one."""
    distances = np.abs(surface.centres - surface.centres[piece])
    distances[piece] = np.inf
    heading = complex(surface.centres[distances.argmin()] - surface.centres[piece])
    others = [other for other in surface.near(surface.centres[piece], abs(heading)) if other != piece]
    if not others:
        return
    edges = np.concatenate([surface.outline(other) for other in others]).astype(np.complex64)
    for _ in range(_TOUCH_STEPS):
        room = float(np.abs(surface.outline(piece).astype(np.complex64)[:, None] - edges).min())
        surface.push(piece, Pose(heading / abs(heading) * (room - _TOUCHING / 2)))
        if room < _TOUCHING:
            return


def _area_needed(radii: Floats, clearance: float) -> float:
    return float(_PACKING * ((2 * radii + clearance) ** 2).sum())


def _profiles(outline: Points) -> tuple[Floats, Floats]:
    """Return the lowest and highest y in each millimetre of x."""
    columns = outline.real.astype(np.intp)
    bottom, top = np.full((2, columns.max() + 1), [[np.inf], [-np.inf]], np.float32)
    np.minimum.at(bottom, columns, outline.imag.astype(np.float32))
    np.maximum.at(top, columns, outline.imag.astype(np.float32))
    return bottom, top
