"""How snugly each piece sits, from the darkness of the seams round it.

A seam is too narrow to resolve, but the light that it swallows grows with its width. A piece that is out of
its seat opens the seams on one side, closes those on the other, and casts a shadow. So each piece's seams are
fitted with a shift, a turn and an even widening, by weighted least squares.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Floats, Points, rigid_slopes
from jigsaw_vision.table.view import TableView

STEPS = np.arange(-5.0, 6.0)  # across a seam, in a view's pixels
DARKNESS = np.array([1.5, 1.5, -0.5, -1, -1, -1, -1, -1, -0.5, 1.5, 1.5])
GRAIN = 6.0  # grey levels of that sum, on a plain face
NARROWEST = 0.1  # mm; outlines that overlap still show a seam
FEWEST_POINTS = 12
ALIKE = 2.0  # neighbouring points share their errors, so this many count as one

SNUG = 0.55  # RMS change in the width of a piece's seams, as a share of the usual width
DOUBT = 2.0  # standard deviations


class Gaps:
    """Adds up over photos, so that a piece may be cut by their edges."""

    def __init__(self) -> None:
        # For each point: the model's four terms, the change in width, and its weight.
        self._points: dict[int, Floats] = defaultdict(lambda: np.empty((0, 6)))

    def add(
        self, view: TableView, pieces: Sequence[int], points: Points, normals: Points, widths: Floats
    ) -> None:
        """Measure at (pieces, n) points on outlines. A width is NaN where there is no seam."""
        shown = np.isfinite(widths) & view.shows(points, (STEPS[-1] + 2) / view.scale)
        if shown.sum() < FEWEST_POINTS:
            return
        middles, across = (points + normals * widths / 2)[shown], normals[shown]
        profiles = view.read(view.grey, middles[:, None] + across[:, None] * STEPS / view.scale)
        darkness, beside = profiles @ DARKNESS, profiles[:, [0, 1, -2, -1]]
        widths = np.maximum(widths[shown], NARROWEST)
        widths = (1 + widths / np.median(widths)) / 2  # half of what the outlines say is their own error
        noise = np.hypot(GRAIN, 4 * beside.std(axis=1))
        usual = _usual_darkness(darkness / widths, beside.mean(axis=1), noise)
        arms = (points - points.mean(axis=1, keepdims=True))[shown]
        terms = rigid_slopes(arms / np.abs(arms).mean(), across)
        rows = np.column_stack([terms, np.ones(len(terms)), darkness / usual - widths, usual / noise])
        owners = np.nonzero(shown)[0]
        for number, piece in enumerate(pieces):
            self._points[piece] = np.vstack([self._points[piece], rows[owners == number]])

    def is_snug(self, piece: int) -> bool:
        change, error = self.misfit(piece)
        return change + DOUBT * error < SNUG

    def misfit(self, piece: int) -> tuple[float, float]:
        """Return the RMS change in the width of a piece's seams, and its standard error."""
        rows = self._points[piece]
        if len(rows) < FEWEST_POINTS:
            return 0.0, np.inf
        model, changes, weights = rows[:, :4], rows[:, 4], rows[:, 5]
        weighted = model * weights[:, None]
        inverse = np.linalg.inv(weighted.T @ weighted + 1e-3 * np.eye(4))
        fitted = model @ inverse @ weighted.T @ (changes * weights)
        variance = ALIKE * float(np.mean(((changes - fitted) * weights) ** 2))
        leverage = float(np.mean(np.einsum("ij,jk,ik->i", model, inverse, model))) / 4
        return float(np.sqrt(np.mean(fitted**2))), (variance * leverage) ** 0.5


def _usual_darkness(darkness: Floats, brightness: Floats, noise: Floats) -> Floats:
    """Fit darkness as a line in the face's brightness, with outliers weighed down."""
    model = np.column_stack([brightness, np.ones(len(brightness))])
    usual = np.full(len(darkness), np.median(darkness / brightness.clip(1))) * brightness
    for _ in range(4):
        weights = 1 / np.hypot(noise, darkness - usual)
        usual = model @ np.linalg.lstsq(model * weights[:, None], darkness * weights, rcond=1e-4)[0]
    return usual.clip(0.1)
