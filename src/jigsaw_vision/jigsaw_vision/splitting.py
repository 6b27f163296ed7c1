"""Cutting a clump of touching pieces apart, across the necks between sharp notches."""

import cv2
import numpy as np

from jigsaw_core.geometry import Points
from jigsaw_vision.curves import bounds, fill, perimeter, respace, shifted, smooth, turning
from jigsaw_vision.pyramid import to_level
from jigsaw_vision.regions import Raster, Region, parts_of

# Lengths are fractions of a piece's breadth.
_SPACING = 0.012
_NOTCH_ARM = 0.05
_NOTCH_TURN = np.radians(60)
_NECKS = (0.12, 0.25, 0.45, 0.8)  # the widest that each round cuts
_LEAST_LOBE = 2.2  # a cut must leave this much outline on both sides, or it would only take off a tab
_PIECE_BREADTHS = (0.6, 1.5)
_MAX_NOTCHES = 2000


def split_clump(clump: Region, raster: Raster, size: float) -> list[Region]:
    """Return the clump's parts if any is a piece of about `size` photo pixels, or else nothing."""
    pieces: list[Region] = []
    rest = [clump]
    for widest in _NECKS:
        parts = [part for region in rest for part in _cut(region, raster, size, widest * size)]
        pieces += [part for part in parts if part is not clump and _is_piece(part, size)]
        rest = [part for part in parts if part not in pieces]
    return pieces + rest if pieces else []


def _is_piece(part: Region, size: float) -> bool:
    return _PIECE_BREADTHS[0] < part.breadth / size < _PIECE_BREADTHS[1] and part.corners is not None


def _cut(region: Region, raster: Raster, size: float, widest: float) -> list[Region]:
    necks = _find_necks(region, size, widest) if region.breadth > size else []
    if not necks:
        return [region]
    outer = to_level(region.contour, raster.level)
    low, high = bounds(outer)
    mask = np.zeros((round((high - low).imag) + 1, round((high - low).real) + 1), np.uint8)
    fill(mask, outer - low, 1)
    for hole in region.holes:
        fill(mask, to_level(hole, raster.level) - low, 0)
    for neck in necks:
        start, end = to_level(neck, raster.level) - low
        beyond = 2 * (end - start) / max(abs(end - start), 1e-9)
        ends = [(round(point.real), round(point.imag)) for point in (start - beyond, end + beyond)]
        cv2.line(mask, *ends, 0, lineType=cv2.LINE_4)
    parts = parts_of(mask, size / 2**raster.level, (round(low.real), round(low.imag)))
    return [region] if len(parts) < 2 else [raster.region(*part, touching=True) for part in parts]


def _find_necks(region: Region, size: float, widest: float) -> list[Points]:
    """Pair the notches that face each other across the clump."""
    rims = [region.contour, *(hole[::-1] for hole in region.holes)]
    found = [_find_notches(rim, size) for rim in rims]
    points, aims, along = (np.concatenate(column) for column in zip(*found, strict=True))
    if not 2 <= len(points) <= _MAX_NOTCHES:
        return []
    rim = np.repeat(np.arange(len(rims)), [len(notches[0]) for notches in found])
    spans = points - points[:, None]
    apart = np.abs(along - along[:, None])
    lobes = np.minimum(apart, np.array([perimeter(each) for each in rims])[rim] - apart)
    facing = (spans * aims[:, None].conj()).real > 0.2 * np.abs(spans)
    usable = facing & facing.T & ((rim != rim[:, None]) | (lobes > _LEAST_LOBE * size))
    widths = np.where(usable, np.abs(spans), np.inf)
    nearest = widths.argmin(axis=1)
    return [
        points[[first, second]]
        for first, second in enumerate(nearest)
        if first < second and nearest[second] == first and widths[first, second] <= widest
    ]


def _find_notches(rim: Points, size: float) -> tuple[Points, Points, np.ndarray]:
    """Return each sharp concave point, the direction in which it bites, and its distance along the rim."""
    length = perimeter(rim)
    outline = smooth(respace(rim, max(16, round(length / (_SPACING * size)))), 0.7)
    arm = round(_NOTCH_ARM / _SPACING)
    bend = -turning(outline, arm)
    sharpest = np.max([shifted(bend, steps) for steps in range(-arm, arm + 1)], axis=0)
    at = np.flatnonzero((bend >= sharpest) & (bend > _NOTCH_TURN))
    aims = (2 * outline - shifted(outline, arm) - shifted(outline, -arm))[at]
    return outline[at], aims / np.maximum(np.abs(aims), 1e-9), at * length / len(outline)
