"""Where the gantry stands to photograph the table."""

import math

import numpy as np

from jigsaw_core.area import Area, diagonal
from jigsaw_core.errors import InputError


def serpentine(area: Area, view: Area, overlap: float) -> list[complex]:
    """Return the middles of the fewest photos that show whole anything in `area` up to `overlap` across."""
    if overlap >= min(view.size.real, view.size.imag):
        raise InputError(
            f"the camera sees {view.size.real:.0f}×{view.size.imag:.0f} mm, too little for pieces of"
            f" {overlap:g} mm; mount it higher or correct piece_size"
        )
    columns = _stops(area.x, view.size.real, overlap)
    rows = _stops(area.y, view.size.imag, overlap)
    return [complex(x, y) for row, y in enumerate(rows) for x in columns[:: -1 if row % 2 else 1]]


def serpentine_around(area: Area, bare: Area, view: Area, overlap: float) -> list[complex]:
    """Leave out the photos that are the best view only of things whose middle would be in the `bare` area."""
    half = (view.size - overlap * (1 + 1j)) / 2
    empty = bare.grown(overlap / 4)
    spots = serpentine(area, view, overlap)
    return [spot for spot in spots if not (empty.contains(spot - half) and empty.contains(spot + half))]


def outward_search(middle: complex, step: float, reach: float, travel: Area) -> list[complex]:
    """Return the points of a grid that are within `reach` of its middle and within travel, nearest first."""
    line = step * np.arange(-(reach // step), reach // step + 1)
    offsets = sorted(np.add.outer(line, 1j * line).ravel().tolist(), key=abs)
    return list(dict.fromkeys(travel.clamp(middle + each) for each in offsets if abs(each) <= reach))


def along_move(start: complex, end: complex, view: Area, overlap: float) -> list[complex]:
    """Return the middles of photos that follow a move from its start, by either way that a gantry goes.

    Axes with a drive each run diagonally until the one with less to do arrives. Others keep to a line.
    """
    across = end - start
    knee = start + min(abs(across.real), abs(across.imag)) * diagonal(across)
    reach = (view.size - overlap * (1 + 1j)) / 2
    in_view = Area.between(-reach, reach)
    spots = [start]
    for first, last in ((start, knee), (knee, end), (start, end)):
        points = np.linspace(first, last, int(abs(last - first) / overlap) + 2)
        for spot in spots:
            points = points[~in_view.grown(-overlap).encloses(points - spot)]
        while len(points):
            spots.append(complex(points[in_view.encloses(points - points[0])][-1]))
            points = points[~in_view.encloses(points - spots[-1])]
    return spots


def _stops(span: tuple[float, float], width: float, overlap: float) -> list[float]:
    low, high = span
    if high - low <= width:
        return [(low + high) / 2]
    count = math.ceil((high - low - overlap) / (width - overlap))
    return np.linspace(low + width / 2, high - width / 2, count).tolist()
