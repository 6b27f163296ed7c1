"""Whether photos show pieces where they are expected."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Floats, Points, Pose
from jigsaw_core.pieces import Piece
from jigsaw_vision.table.faces import body_points, face_colours
from jigsaw_vision.table.seams import CLEAR_SEAM, seam_clarity, seam_strength
from jigsaw_vision.table.strays import differs
from jigsaw_vision.table.view import TableView

MAX_WRONG_COLOUR = 0.4  # share of a piece's body; glare can spoil some
HIDDEN_SEAM = 0.55  # of the usual clarity
SEAM_MARGIN = 1.0  # mm from the edge of a photo
MAX_COVERED_SPOTS = 3
SIDE_STRIDE = 4  # a photo is compared with every fourth point of a side


def sparse_sides(expected: Sequence[tuple[Piece, Pose]]) -> Points:
    """Return (pieces, 4, n) points along the sides of pieces in their poses."""
    return np.array([pose.apply(piece.sides[:, 2::SIDE_STRIDE]) for piece, pose in expected])


class Evidence:
    """Adds up over photos, so that a piece may be cut by their edges."""

    def __init__(self, backdrop: Floats) -> None:
        self._backdrop = backdrop
        self._seams: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        self._wrong_colour: dict[int, list[bool]] = defaultdict(list)

    def add(self, view: TableView, expected: Sequence[tuple[Piece, Pose]]) -> None:
        if not expected:
            return
        for (piece, pose), strength in zip(
            expected, seam_strength(view, sparse_sides(expected)), strict=True
        ):
            self._seams[piece.id] += strength.sum(axis=0)
            points = body_points(piece)
            on_table = pose.apply(points)
            colours, face = view.read(view.image, on_table), face_colours(piece, points)
            wrong = ~differs(colours, self._backdrop) if face is None else differs(colours, face)
            self._wrong_colour[piece.id] += wrong[view.shows(on_table, 0.0)].tolist()

    def shows_in_place(self, piece: int) -> bool:
        """A hole has the right outline but no face, and a misplaced piece the face but not the outline."""
        return self.shows_face(piece) and bool(seam_clarity(self._seams[piece]) > CLEAR_SEAM)

    def shows_face(self, piece: int) -> bool:
        wrong = self._wrong_colour[piece]
        return sum(wrong) < MAX_WRONG_COLOUR * len(wrong)


def covered_spots(view: TableView, seated: Sequence[tuple[Piece, Pose]]) -> list[complex]:
    """Return points on the puzzle near seams that look hidden, as they are under a piece that fell there."""
    if not seated:
        return []
    sides, pitch = sparse_sides(seated), seated[0][0].size
    halves = sides.reshape(-1, sides.shape[-1] // 2)
    halves = halves[view.shows(halves, SEAM_MARGIN).all(axis=1)]
    if not len(halves):
        return []
    clarity = seam_clarity(seam_strength(view, halves))
    hidden = halves[clarity < HIDDEN_SEAM * np.median(clarity)].mean(axis=1)
    # A fallen piece hides several neighbouring stretches, and lies in the middle of them.
    spots: list[complex] = []
    while len(hidden) and len(spots) < MAX_COVERED_SPOTS:
        together = np.abs(hidden[:, None] - hidden) < pitch
        group = together[together.sum(axis=1).argmax()]
        spots.append(complex(hidden[group].mean()))
        hidden = hidden[~group]
    return spots
