"""A user's own seam cost, in place of the built-in cues."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import SeamCost
from jigsaw_solver.matching.model import IMPOSSIBLE, SeamModel
from jigsaw_solver.matching.shortlist import shortlist
from jigsaw_solver.sides import sides_of

MAX_PIECES = 2000  # every pair of sides is held in memory


class UserModel:
    """The `usual` model still says which sides are border, and which cannot meet."""

    noise_share, usual_weights = 0.0, np.array([5.0])

    def __init__(self, usual: SeamModel, pieces: Sequence[Piece], cost: SeamCost) -> None:
        if len(pieces) > MAX_PIECES:
            raise InputError(f"a seam cost of your own takes at most {MAX_PIECES} pieces")
        self.usual, self.straight, self.twins, self.tops = usual, usual.straight, usual.twins, usual.tops
        self.hides_border = usual.hides_border
        sides = sides_of(np.array([piece.id for piece in pieces]))
        if callable(cost):
            named = [(piece, side) for piece in pieces for side in range(4)]
            table = np.array([np.array([cost(*one, *other) for other in named], "f") for one in named])
        elif np.ndim(cost) != 2 or min(np.shape(cost)) <= sides.max():
            raise InputError("the table of seam costs needs a row and a column for each side of each piece")
        else:
            table = np.asarray(cost, np.float32)[np.ix_(sides, sides)]
        if not (table >= 0).all():
            raise InputError("a seam cost must be 0 or more, or infinite for sides that cannot meet")
        table, sides = (table + table.T) / 2, np.arange(len(sides))
        barred = [usual.log_prior(np.column_stack([sides * 0 + side, sides])) <= IMPOSSIBLE for side in sides]
        self._table = np.where(barred, np.inf, table)
        self._worst = table.max(initial=1e-9, where=np.isfinite(table))
        self.resolutions = np.array([1e-6 * self._worst])

    def shortlist(self, sides: Indices, count: int) -> Indices:
        return shortlist(
            lambda one, other: self._table[one][:, other], self._table, self._table, sides, count
        )

    def measure(self, seams: Indices) -> Floats:
        return np.minimum(self._table[*seams.T], self._worst)[:, None]

    def log_prior(self, seams: Indices) -> Floats:
        return np.where(np.isinf(self._table[*seams.T]), IMPOSSIBLE, self.usual.log_prior(seams))

    def adapted(self, seams: Indices) -> "UserModel":
        return self
