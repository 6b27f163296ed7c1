"""What can be measured about a pair of sides: how badly their shapes and prints disagree."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points
from jigsaw_core.pieces import Piece
from jigsaw_solver.grid.indices import side_after
from jigsaw_solver.matching.colour import colour_costs, read_strips, sketch_strips
from jigsaw_solver.matching.curves import Curves, trace_curves
from jigsaw_solver.matching.fitting import Fit, fit_seams, refit_loosely
from jigsaw_solver.matching.shortlist import SAMPLE, Sketch, shortlist

# Each cue's weight before a puzzle has taught better, and the mismatch below which it says nothing more.
SHAPE_CUES = {
    "outline": (1.2, 2e-7),
    "outline at any scale and gap": (1.2, 2e-7),
    "corners": (0.7, 4e-6),
    "junctions": (0.4, 1e-4),
}
COLOUR_CUES = {
    "tint": (0.8, 0.05),
    "tint at the rim": (0.3, 0.05),
    "broad lightness": (0.2, 0.01),
    "broad tint": (0.2, 0.01),
    "extended lightness": (0.4, 0.05),
    "extended gradient": (0.5, 0.01),
    "pattern": (0.8, 0.01),
    "fine pattern": (0.5, 0.05),
}
BATCH = 1024  # seams at a time, which keeps the arrays in the processor's cache
SKETCH_STRIDE = 5
GAP_ROUNDS = 2
GAP_SIDES = 4000
GAP_PARTNERS = 4
GAP_SHARE = 0.08  # of the pairs tried, the best are taken to be true
SQUARES_SHARE = 0.8  # of straight sides
BOW_RATIO = 8.0  # to the bow of the straightest sides, from which a side is not straight
LEAST_BOW = 0.004  # the median distance from its own line, in piece sizes
CORNER_REACH = 12  # points of a side that give its heading at a corner


class Cues:
    """The sides of a set of shaped pieces, ready to be compared."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        size = float(np.median([piece.size for piece in pieces]))
        sides = np.concatenate([piece.sides for piece in pieces])
        called = np.ravel([piece.straight for piece in pieces])
        # A count that suits a whole puzzle is better proof than the bow of a rough outline.
        seen = called if _is_whole_border(called) else _look_straight(sides / size, called)
        self.are_squares = bool(called.mean() > SQUARES_SHARE)  # then any side may lie inside the puzzle
        self.straight, self.maybe_straight = called & seen & (not self.are_squares), called | seen
        gap = _estimate_gap(sides[:GAP_SIDES], np.flatnonzero(~self.straight[:GAP_SIDES]), size)
        self.curves = trace_curves(sides, size, gap)
        self._strips = read_strips(pieces, self.curves)
        self._flanks = _flanks(self.curves)
        self.sketches = [_shape_sketch(self.curves)]
        table = dict(SHAPE_CUES)
        if self._strips is not None:
            self.sketches += [
                Sketch(sketch.reshape(len(sides), -1), sketch[:, ::-1].reshape(len(sides), -1))
                for sketch in sketch_strips(self._strips)
            ]
            table |= COLOUR_CUES
        self.usual_weights, self.resolutions = np.array(list(table.values())).T

    def measure(self, seams: Indices) -> Floats:
        """Return (seams, cues) mismatches, each a mean square."""
        mismatches = np.empty((len(seams), len(self.resolutions)), np.float32)
        for at in range(0, len(seams), BATCH):
            batch = seams[at : at + BATCH]
            fit = fit_seams(self.curves, batch)
            columns = self._shape_costs(batch, fit)
            if self._strips is not None:
                columns += colour_costs(self._strips, batch, fit.matched)
            mismatches[at : at + BATCH] = np.column_stack(columns)
        return mismatches

    def _shape_costs(self, seams: Indices, fit: Fit) -> list[Floats]:
        first, second = seams.T
        ends = self.curves.points[:, :: self.curves.points.shape[1] - 1]
        corners = ends[second, ::-1] * fit.spin + fit.shift - ends[first]
        # A die cuts on through each junction, so the sides that flank a seam continue each other.
        bends = np.angle(self._flanks[second, ::-1] * fit.spin * -self._flanks[first].conj())
        return [_squared_mean(errors) for errors in (fit.across, refit_loosely(fit)[1], corners, bends)]


def _squared_mean(errors: Floats) -> Floats:
    """Square after averaging, so that a bite or a speck counts in proportion to its length only."""
    return np.abs(errors).mean(axis=1) ** 2


def _is_whole_border(straight: Flags) -> bool:
    """Say whether the straight sides go exactly round a rectangle with a cell for each piece."""
    half, odd = divmod(int(straight.sum()), 2)
    return not odd and any(4 * rows * (half - rows) == len(straight) for rows in range(1, half))


def _look_straight(sides: Points, called_straight: Flags) -> Flags:
    """Give a second opinion, by this puzzle's own border: some inner seams have no tab, but they do bow."""
    if not called_straight.any():
        return called_straight
    centred = sides[:, ::SKETCH_STRIDE] - sides.mean(axis=1, keepdims=True)
    heights = (centred * np.exp(-0.5j * np.angle((centred**2).sum(axis=1, keepdims=True)))).imag
    bows = np.median(np.abs(heights), axis=1)
    return bows < max(BOW_RATIO * np.quantile(bows[called_straight], 0.25), LEAST_BOW)


def _flanks(curves: Curves) -> Points:
    """Return the (sides, 2) headings on which the neighbouring sides leave each side's ends, in its frame."""
    sides = np.arange(len(curves.points))
    before, after = side_after(sides, -1), side_after(sides, 1)
    leaving_start = (curves.points[:, CORNER_REACH] - curves.points[:, 2]) * curves.axes
    leaving_end = (curves.points[:, -1 - CORNER_REACH] - curves.points[:, -3]) * curves.axes
    return np.column_stack([leaving_end[before], leaving_start[after]]) / curves.axes[:, None]


def _shape_sketch(curves: Curves) -> Sketch:
    wanted, offered = curves.points[:, ::SKETCH_STRIDE], -curves.points[:, ::-SKETCH_STRIDE]
    return Sketch(np.hstack([wanted.real, wanted.imag]), np.hstack([offered.real, offered.imag]))


def _estimate_gap(sides: Points, inner: Indices, size: float) -> float:
    """Return the gap, in piece sizes, at which the best-fitting pairs of inner sides stand."""
    gap = 0.0
    for _ in range(GAP_ROUNDS):
        curves = trace_curves(sides, size, gap)
        seams = shortlist([_shape_sketch(curves)], inner[:SAMPLE], inner, GAP_PARTNERS)
        if len(seams):
            extra, across = refit_loosely(fit_seams(curves, seams))
            best = np.argsort(_squared_mean(across))[: 1 + int(GAP_SHARE * len(seams))]
            gap += float(np.median(extra[best]))
    return gap
