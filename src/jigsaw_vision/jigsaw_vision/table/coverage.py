"""Which parts of the table something covers."""

from collections.abc import Iterable

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.area import Area
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Findings
from jigsaw_vision.table.view import TableView

CELLS_PER_PIECE = 16
SMALLEST_THING = np.ones((3, 3), np.uint8)  # in cells; dust, hairs and pencil lines are thinner
LIGHT_CHANGE, PLAIN_DIFFERENCE = 0.3, 22.0  # as a share of the expected brightness, plus grey levels


def differs(colours: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Say where two sets of colours are further apart than uneven light explains."""
    allowed = PLAIN_DIFFERENCE + LIGHT_CHANGE * expected.max(axis=-1)
    return np.abs(expected - colours.astype(np.float32)).max(axis=-1) > allowed


class Coverage:
    """A coarse map of an area, filled in from photos.

    The piece finder sees pieces of the table's own colour, and colour shows whatever is no piece.
    """

    def __init__(self, area: Area, piece_size: float) -> None:
        self._low, self._cell = area.low, piece_size / CELLS_PER_PIECE
        x, y = (np.arange(*span, self._cell) for span in (area.x, area.y))
        self._points = x + 1j * y[:, None]
        self._colours = np.zeros((*self._points.shape, 3), np.float32)
        self._shown = np.zeros(self._points.shape, bool)
        self._found = np.zeros(self._points.shape, np.uint8)

    def add(self, view: TableView, found: Findings) -> None:
        outlines: list[Points] = [piece.outline for piece in found.pieces]
        for outline in outlines + [reject.outline for reject in found.rejects]:
            raster.fill(self._found, self._in_cells(outline), 1)
        shown = view.shows(self._points, self._cell / 2)
        if shown.any():
            width = max(1, round(self._cell * view.scale))
            self._colours[shown] = view.read(cv2.blur(view.image, (width, width)), self._points[shown][None])[
                0
            ]
            self._shown |= shown

    def commonest_colour(self) -> Floats:
        return np.median(self._colours[self._shown], axis=0)

    def covered(self, backdrop: Floats, known: Iterable[Points] = ()) -> Points:
        """Return the cells that are neither backdrop nor in, or just beside, a `known` outline."""
        explained = np.zeros(self._points.shape, np.uint8)
        for outline in known:
            raster.fill(explained, self._in_cells(outline), 1)
        covered = differs(self._colours, backdrop) | (self._found > 0)
        return self._things(covered & (cv2.dilate(explained, SMALLEST_THING) == 0))

    def changed(self, other: "Coverage") -> Points:
        """Return the cells that differ between two maps of one area."""
        return self._things(
            (differs(self._colours, other._colours) | (self._found != other._found)) & other._shown
        )

    def area_of(self, cells: Points) -> float:
        return len(cells) * self._cell**2

    def _in_cells(self, points: Points) -> Points:
        return (points - self._low) * complex(1 / self._cell)

    def _things(self, mask: np.ndarray) -> Points:
        thick = cv2.morphologyEx((mask & self._shown).astype(np.uint8), cv2.MORPH_OPEN, SMALLEST_THING)
        return self._points[thick > 0]
