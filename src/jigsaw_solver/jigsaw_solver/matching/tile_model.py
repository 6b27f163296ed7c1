"""The seam model for plain tiles: how unlikely each side is under the other's prediction."""

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.matching.model import IMPOSSIBLE
from jigsaw_solver.matching.shortlist import chunks, shortlist
from jigsaw_solver.matching.tile_edges import Edges
from jigsaw_solver.matching.tile_prediction import (
    CHANNEL,
    DIAGONAL,
    OTHER_CHANNEL,
    USUAL_PREDICTOR,
    Predictor,
    as_rows,
    decorrelate,
    fit_predictor,
    products,
    slope,
)

# Each cue's weight before a puzzle has taught better.
CUES = {
    "mean surprise": 3.0,
    "typical surprise": 2.0,
    "mean luma error": 0.2,
    "typical luma error": 0.2,
    "luma detail error": 0.6,
    "mean chroma error": 0.4,
    "texture": 0.8,
    "local texture": 0.5,
    "pattern": 0.5,
}
_PARTS = 5  # of a side, for its local texture
_LEAST_MISFIT = 0.05  # keeps an exact match's likelihood finite
_NOISE = 0.4  # grey levels²
_EXAMPLES = 1000  # seams
_WORTH_REFITTING = (
    0.5  # the least change in the log of the noise or gain, or in the share of a step that goes on
)
_PRIOR_SEAMS = 20  # against which the share of unturned neighbours is learnt


class TileModel:
    noise_share = 0.0  # a smooth tile's seams are rightly far closer than a busy one's
    hides_border = True
    usual_weights = np.array(list(CUES.values()))
    resolutions = np.full(len(CUES), 1e-3)

    def __init__(
        self, edges: Edges, upright: bool, predictor: Predictor = USUAL_PREDICTOR, unturned: float = 0.5
    ) -> None:
        """`unturned` is the share of neighbours that were given the same way up."""
        self.edges, self._predictor, self._unturned = edges, predictor, unturned
        self.straight, self.twins = np.zeros(len(edges.strips), bool), edges.twins
        self.tops = np.arange(0, len(edges.strips), 4) if upright else None
        parts = [self._describe(as_rows(strips)) for strips in chunks(edges.strips)]
        self._mean, self._pixels, self._precision, self._spread, self._texture, self._energy = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self._quadratics: tuple[Floats, Floats] | None = None

    def shortlist(self, sides: Indices, count: int) -> Indices:
        wanted, offered = (each.reshape(len(each), -1) for each in (self._mean, self._pixels))
        return shortlist(self._table, wanted, offered, sides, count)

    def measure(self, seams: Indices) -> Floats:
        errors, (first, second) = self._log_errors(seams) + self._log_errors(seams[:, ::-1]), seams.T
        texture = np.abs(self._texture[first] - self._texture[second]).mean(axis=1)
        steps = ((self._energy[first] - self._energy[second, :, ::-1]) ** 2).sum(axis=1)
        own, other = slope(self._mean[first, 0]), slope(self._pixels[second, 0])
        pattern = (((own - other) ** 2).mean(axis=1) + _NOISE) / ((own**2 + other**2).mean(axis=1) + _NOISE)
        local = np.log(steps + _NOISE / 4).mean(axis=1)
        return np.exp(np.column_stack([errors / 2, texture, local, np.log(pattern)]))

    def log_prior(self, seams: Indices) -> Floats:
        turned = np.log(4 * np.where(_are_unturned(seams), self._unturned, (1 - self._unturned) / 3))
        # Once one seam of a group has shown its turn, the others say nothing new of it.
        return np.where(self.edges.cannot_meet(*seams.T), IMPOSSIBLE, turned / 2 * (self.tops is None))

    def adapted(self, seams: Indices) -> "TileModel":
        fitted = fit_predictor(self.edges.strips, seams[:: len(seams) // _EXAMPLES + 1])
        self._unturned = (_are_unturned(seams).sum() + _PRIOR_SEAMS / 2) / (len(seams) + _PRIOR_SEAMS)
        ratios = np.append(fitted.noise / self._predictor.noise, fitted.gains / self._predictor.gains)
        drift = abs(fitted.coefficients - self._predictor.coefficients)[0, 0]
        if max(np.log(ratios).max(), drift) < _WORTH_REFITTING:
            return self
        return TileModel(self.edges, self.tops is not None, fitted, self._unturned)

    def _describe(self, rows: Floats) -> tuple[Floats, ...]:
        mean, precision, spread = self._predictor.predict(rows)
        precision[~DIAGONAL] *= 2
        detail = np.concatenate([slope(rows[0]), rows[0, :1] - rows[1, :1]])
        texture = np.log((detail**2).mean(axis=2) + _NOISE / 4).T
        by_side = (each.swapaxes(0, 1) for each in (mean, decorrelate(rows[0])[..., ::-1], precision))
        along, across = slope(rows[:3, 0]) ** 2, np.diff(rows[:4, 0], axis=0) ** 2
        energy = np.dstack([along.mean(axis=0), across.mean(axis=0)])
        energy = cv2.resize(energy, (_PARTS, len(energy)), interpolation=cv2.INTER_AREA).swapaxes(1, 2)
        return *by_side, spread.astype(np.float32), texture, np.log(energy + _NOISE) / 2

    def _log_errors(self, seams: Indices) -> Floats:
        first, second = seams.T
        errors = self._pixels[second] - self._mean[first]
        surprise = np.einsum(
            "sip,sip,sip->sp", self._precision[first], errors[:, CHANNEL], errors[:, OTHER_CHANNEL]
        )
        luma, chroma = errors[:, 0] ** 2 + _NOISE, np.einsum("scp,scp->s", errors[:, 1:], errors[:, 1:])
        along = np.full(luma.shape[1], 1 / luma.shape[1], np.float32)
        return np.column_stack(
            [
                np.log(np.abs(surprise @ along) + _LEAST_MISFIT) + self._spread[first],
                np.log(np.abs(surprise) + 3) @ along + self._spread[first] / 2,
                np.log(luma @ along),
                np.log(luma) @ along,
                np.log(slope(errors[:, 0]) ** 2 + _NOISE) @ along,
                np.log(chroma * along[0] + _NOISE / 4),
            ]
        )

    def _table(self, first: Indices, second: Indices) -> Floats:
        """Tabulate the first cue. It is linear in a side's pixels and their products, so a matrix product."""
        if self._quadratics is None:
            parts = map(self._as_quadratics, chunks(np.arange(len(self._mean))))
            expected, shown = map(np.concatenate, zip(*parts, strict=True))
            self._quadratics = expected, shown
        expected, shown = self._quadratics
        costs = np.abs((expected[first] @ shown[second].T) * (shown[first] @ expected[second].T))
        np.putmask(costs, self.edges.cannot_meet(first[:, None], second), np.inf)
        return costs

    def _as_quadratics(self, sides: Indices) -> tuple[Floats, Floats]:
        mean, pixels, precision = (
            each[sides].swapaxes(0, 1) for each in (self._mean, self._pixels, self._precision)
        )
        pull = np.zeros_like(mean)
        for entry, one, other in zip(precision, CHANNEL, OTHER_CHANNEL, strict=True):
            pull[one] += entry * mean[other]
            pull[other] += entry * mean[one]
        constant = (pull * mean).sum(axis=0, keepdims=True) / 2 + _LEAST_MISFIT
        expected = np.concatenate([precision, -pull, constant]) * np.exp(self._spread[sides, None])
        shown = np.concatenate([products(pixels), pixels, np.ones_like(constant)])
        return expected.swapaxes(0, 1).reshape(len(sides), -1), shown.swapaxes(0, 1).reshape(len(sides), -1)


def _are_unturned(seams: Indices) -> np.ndarray:
    return (seams[:, 0] - seams[:, 1]) % 4 == 2
