"""The seam model for cut pieces: how badly the shapes and prints of two sides disagree."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, partial

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points
from jigsaw_core.pieces import Piece
from jigsaw_solver.matching.colour import colour_costs, read_strips, sketch_strips
from jigsaw_solver.matching.correction import correct_exposure, correct_shapes, photo_terms
from jigsaw_solver.matching.curves import Curves, trace_curves
from jigsaw_solver.matching.fitting import Fit, fit_seams, refit_loosely
from jigsaw_solver.matching.model import IMPOSSIBLE
from jigsaw_solver.matching.shortlist import shortlist
from jigsaw_solver.matching.sketches import SAMPLE, Sketch, joint_rows, joint_table
from jigsaw_solver.sides import piece_of, side_after

# Each cue's weight before a puzzle has taught better, and the mismatch below which it says nothing more.
SHAPE_CUES = {
    "outline": (1.2, 2e-7),
    "outline at any scale, shear and gap": (1.1, 2e-7),
    "corners": (0.5, 4e-6),
    "bend at junctions": (0.45, 1e-4),
    "step at junctions": (0.45, 4e-6),
}
COLOUR_CUES = {
    "tint": (0.55, 0.05),
    "tint at the rim": (1.0, 0.05),
    "deep colour": (0.7, 0.05),
    "carried step": (0.85, 0.05),
    "busyness": (-1.4, 0.05),
    "contrast": (-0.85, 0.05),
    "pattern": (1.0, 0.01),
    "pattern of tints": (1.2, 0.01),
    "fine pattern": (1.9, 0.05),
    "slant": (1.2, 0.05),
}
MISFLAGGED = -4.0  # the log of the chance that a side is wrongly called straight, or wrongly not
WORTH_CORRECTING = 0.9  # the share of the true seams' mismatch that may be left
SKETCH_STRIDE = 5
GAP_ROUNDS = 2
GAP_SIDES = 4000
GAP_PARTNERS = 4
GAP_SHARE = 0.08  # of the pairs tried, the best are taken to be true
SQUARES_SHARE = 0.8  # of straight sides
BOW_RATIO = 8.0  # to the bow of the straightest sides, from which a side is not straight
LEAST_BOW = 0.004  # the median distance from its own line, in piece sizes
CORNER_REACH = 12  # points of a side that give its heading at a corner


class ShapedModel:
    noise_share = 0.1

    def __init__(self, pieces: Sequence[Piece], upright: bool) -> None:
        self._pieces, self._faceless = pieces, np.array([piece.face is None for piece in pieces])
        self.twins = np.zeros(len(pieces), bool)
        size = float(np.median([piece.size for piece in pieces]))
        sides = np.concatenate([piece.sides for piece in pieces])
        called = np.ravel([piece.straight for piece in pieces])
        # A count that suits a whole puzzle is better proof than the bow of a rough outline.
        seen = called if _is_whole_border(called) else _look_straight(sides / size, called)
        self.hides_border = bool(called.mean() > SQUARES_SHARE)
        self.straight, self._maybe_straight = called & seen & (not self.hides_border), called | seen
        gap = _estimate_gap(sides[:GAP_SIDES], np.flatnonzero(~self.straight[:GAP_SIDES]), size)
        curves = trace_curves(sides, size, gap)
        self._use(curves, read_strips(pieces, curves))
        self.tops = (
            4 * np.arange(len(pieces)) + curves.axes.real.reshape(-1, 4).argmax(axis=1) if upright else None
        )
        table = SHAPE_CUES if self._strips is None else SHAPE_CUES | COLOUR_CUES
        self.usual_weights, self.resolutions = np.array(list(table.values())).T

    def shortlist(self, sides: Indices, count: int) -> Indices:
        """List partners by shape, and by shape and print together, since either may be spoilt."""
        sides, found = sides[~self.straight[sides]], []
        for used, listed in {1: count // 3 + 1, len(self._sketches): count}.items():
            table = partial(self._table, self._sketches[:used])
            found.append(shortlist(table, *joint_rows(self._sketches[:used]), sides, listed))
        return np.concatenate(found)

    def measure(self, seams: Indices) -> Floats:
        fit = fit_seams(self.curves, seams)
        colours = [] if self._strips is None else colour_costs(self._strips, seams, fit.matched)
        if colours and (unseen := self._faceless[piece_of(seams)].any(axis=1)).any():
            colours = list(np.where(unseen, self._fair_colours[:, None], colours))
        return np.column_stack(self._shape_costs(seams, fit) + colours)

    @cached_property
    def _fair_colours(self) -> Floats:
        """The costs of an unseen print: a close rival's, which neither help nor harm."""
        assert self._strips is not None
        seams = self.shortlist(np.arange(len(self.straight)), 2)[-SAMPLE:]
        return np.median(colour_costs(self._strips, seams, fit_seams(self.curves, seams).matched), axis=1)

    def log_prior(self, seams: Indices) -> Floats:
        """Return what the border says: it is never inside the puzzle, and it runs on past a seam."""
        flanks = np.stack([side_after(seams, -1), side_after(seams, 1)[:, ::-1]])  # (2, seams, ends)
        runs_on = self.straight[flanks].all(axis=0).sum(axis=1)
        stopped = self.straight[flanks] & ~self._maybe_straight[flanks[::-1]]
        # One side that is wrongly flagged stops the border at both of its ends.
        breaks = stopped.sum(axis=(0, 2)) / 2 + self.straight[seams].sum(axis=1)
        rarity = -np.log(max(self.straight.mean(), 0.01)) / 2
        return np.where(self._cannot_meet(*seams.T), IMPOSSIBLE, MISFLAGGED * breaks + rarity * runs_on)

    def adapted(self, seams: Indices) -> "ShapedModel":
        if not len(seams):
            return self
        terms, corrected = photo_terms(self._pieces, seams), copy(self)
        strips = None if self._strips is None else correct_exposure(self._strips, seams, terms)
        corrected._use(correct_shapes(self.curves, seams, terms), strips)
        sample = seams[:: len(seams) // SAMPLE + 1]
        before, after = (np.median(model.measure(sample), axis=0) for model in (self, corrected))
        return corrected if (after < WORTH_CORRECTING * before).any() else self

    def _use(self, curves: Curves, strips: Floats | None) -> None:
        self.curves, self._strips, self._flanks = curves, strips, _flanks(curves)
        colours = () if strips is None else sketch_strips(strips)
        self._sketches = [_shape_sketch(curves), *(Sketch.of(each, each[:, ::-1]) for each in colours)]

    def _table(self, sketches: Sequence[Sketch], first: Indices, second: Indices) -> Floats:
        costs = joint_table(sketches, first, second)
        if self.tops is not None:
            np.putmask(costs, self._cannot_meet(first[:, None], second), np.inf)
        return costs

    def _cannot_meet(self, first: Indices, second: Indices) -> Flags:
        one, other = piece_of(first), piece_of(second)
        if self.tops is None:
            return one == other
        return (one == other) | ((first - self.tops[one] - second + self.tops[other]) % 4 != 2)

    def _shape_costs(self, seams: Indices, fit: Fit) -> list[Floats]:
        first, second = seams.T
        ends = self.curves.points[:, :: self.curves.points.shape[1] - 1]
        corners = ends[second, ::-1] * fit.spin + fit.shift - ends[first]
        # A die cuts on through each junction, so the sides that flank a seam continue each other.
        (starts, headings), own = self._flanks, self._flanks[1][first].conj()
        bends = np.angle(headings[second, ::-1] * fit.spin * -own)
        steps = ((starts[second, ::-1] * fit.spin + fit.shift - starts[first]) * own).imag
        return [
            _squared_mean(errors) for errors in (fit.across, refit_loosely(fit)[1], corners, bends, steps)
        ]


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


def _flanks(curves: Curves) -> tuple[Points, Points]:
    """Return where the neighbouring sides leave each side's two ends, and on what headings, in its frame."""
    sides = np.arange(len(curves.points))
    before, after = side_after(sides, -1), side_after(sides, 1)
    reach = np.array([3, CORNER_REACH])
    ends = (
        curves.on_pieces(before, curves.points[before][:, -1 - reach]),
        curves.on_pieces(after, curves.points[after][:, reach]),
    )
    near, far = (np.stack(ends, axis=1) - curves.centres[:, None, None]).transpose(2, 0, 1) / curves.axes[
        :, None
    ]
    return near - (far - near) / 3, np.exp(1j * np.angle(far - near))


def _shape_sketch(curves: Curves) -> Sketch:
    wanted, offered = curves.points[:, ::SKETCH_STRIDE], -curves.points[:, ::-SKETCH_STRIDE]
    return Sketch.of(np.hstack([wanted.real, wanted.imag]), np.hstack([offered.real, offered.imag]))


def _estimate_gap(sides: Points, inner: Indices, size: float) -> float:
    """Return the gap, in piece sizes, at which the best-fitting pairs of inner sides stand."""
    gap = 0.0
    for _ in range(GAP_ROUNDS):
        curves = trace_curves(sides, size, gap)
        nearest = np.argsort(_shape_sketch(curves).table(inner[:SAMPLE], inner), axis=1)[:, :GAP_PARTNERS]
        seams = np.column_stack([np.repeat(inner[:SAMPLE], nearest.shape[1]), inner[nearest.ravel()]])
        seams = seams[piece_of(seams[:, 0]) != piece_of(seams[:, 1])]
        if len(seams):
            extra, across = refit_loosely(fit_seams(curves, seams))
            best = np.argsort(_squared_mean(across))[: 1 + int(GAP_SHARE * len(seams))]
            gap += float(np.median(extra[best]))
    return gap
