"""Whether photos show pieces where they are expected, to within a millimetre or so."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Floats, Points, Pose, contains
from jigsaw_core.pieces import Piece
from jigsaw_vision.table.coverage import differs
from jigsaw_vision.table.faces import body_points, face_colours, in_same_light
from jigsaw_vision.table.seams import CLEAR_SEAM, seam_clarity, seam_strength
from jigsaw_vision.table.view import TableView

MAX_WRONG_COLOUR = 0.4  # share of a piece's body
SAME_PRINT = 0.8  # correlation
# In piece sizes. Fine print matches only where the piece truly lies, which is never quite as expected.
PRINT_SHIFTS = np.append(0, np.outer([0.012, 0.025], np.exp(2j * np.pi * np.arange(8) / 8)))
PLAIN = 8.0  # σ in grey levels, below which a face has no print to know it by
HIDDEN_SEAM = 0.55  # of the usual clarity
SEAM_MARGIN = 1.0  # mm from the edge of a photo
MAX_COVERED_SPOTS = 3
ARCS, ARC_POINTS = 8, 12  # of an outline, as a photo is compared with it

PosedPieces = Sequence[tuple[Piece, Pose]]


def outline_arcs(expected: PosedPieces) -> Points:
    """Return (pieces, ARCS, ARC_POINTS) points along the outlines of pieces in their poses."""
    count = ARCS * ARC_POINTS
    outlines = [pose.apply(p.outline[np.arange(count) * len(p.outline) // count]) for p, pose in expected]
    return np.reshape(outlines, (-1, ARCS, ARC_POINTS))


class Sightings:
    """Adds up over photos, so that a piece may be cut by their edges."""

    def __init__(self, backdrop: Floats) -> None:
        self._backdrop = backdrop
        self._seams: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        self._wrong_colour: dict[int, list[bool]] = defaultdict(list)
        self._same_print: set[int] = set()

    def add(self, view: TableView, expected: PosedPieces) -> None:
        if not expected:
            return
        for (piece, pose), strength in zip(
            expected, seam_strength(view, outline_arcs(expected)), strict=True
        ):
            self._seams[piece.id] += strength.sum(axis=0)
            points = body_points(piece)
            if not (shown := view.shows(pose.apply(points), 0.0)).any():
                continue
            shifted = pose.apply(points)[shown] + piece.size * PRINT_SHIFTS[:, None]
            seen = (nearby := view.read(view.image, shifted).astype(np.float32))[0]
            if (face := face_colours(piece, points)) is None:
                self._wrong_colour[piece.id] += (~differs(seen, self._backdrop)).tolist()
                continue
            self._wrong_colour[piece.id] += differs(*in_same_light(face[shown], seen)).tolist()
            if shown.mean() > 0.5 and any(_is_same_print(face[shown], each) for each in nearby):
                self._same_print.add(piece.id)

    def shows_in_place(self, piece: int) -> bool:
        """A hole has the right outline but no face, and a misplaced plain piece the reverse."""
        outlined = bool(seam_clarity(self._seams[piece]) > CLEAR_SEAM)
        return piece in self._same_print or (self.shows_face(piece) and outlined)

    def shows_face(self, piece: int) -> bool:
        wrong = self._wrong_colour[piece]
        return piece in self._same_print or sum(wrong) < MAX_WRONG_COLOUR * len(wrong)


def covered_spots(view: TableView, seated: PosedPieces, pitch: float) -> list[complex]:
    """Return points on the puzzle near seams that look hidden, as they are under a piece that fell there."""
    arcs = outline_arcs(seated).reshape(-1, ARC_POINTS)
    arcs = arcs[view.shows(arcs, SEAM_MARGIN).all(axis=1)]
    if not len(arcs):
        return []
    clarity = seam_clarity(seam_strength(view, arcs))
    hidden = np.concatenate(
        [
            arcs[clarity < HIDDEN_SEAM * np.median(clarity)].mean(axis=1),
            *(_unlike(view, *each) for each in seated),
        ]
    )
    # A fallen piece hides several neighbouring stretches, and lies in the middle of them.
    spots: list[complex] = []
    while len(hidden) and len(spots) < MAX_COVERED_SPOTS:
        together = np.abs(hidden[:, None] - hidden) < 0.7 * pitch
        group = together[together.sum(axis=1).argmax()]
        spots.append(complex(hidden[group].mean()))
        hidden = hidden[~group]
    return spots


def _unlike(view: TableView, piece: Piece, pose: Pose) -> Points:
    """Return a few of the points on a piece at which the photo shows something other than its face."""
    points = (piece.grip + 0.8 * (piece.outline[:: len(piece.outline) // 16] - piece.grip))[None]
    points = points[:, view.shows(pose.apply(points[0]), 0.0) & contains(piece.outline, points[0])]
    if piece.face is None or not points.size:
        return np.empty(0, complex)
    face, seen = face_colours(piece, points), view.read(view.image, pose.apply(points)).astype(np.float32)
    assert face is not None
    return pose.apply(points[differs(*in_same_light(face, seen))])


def _is_same_print(face: Floats, seen: Floats) -> bool:
    face, seen = face - face.mean(axis=0), seen - seen.mean(axis=0)
    return bool(
        min(face.std(), seen.std()) > PLAIN and np.mean(face * seen) > SAME_PRINT * face.std() * seen.std()
    )
