"""Whether photos show pieces in their seats."""

from collections import defaultdict

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_job.assembly.site import Site
from jigsaw_vision.table.faces import body_points, face_colours
from jigsaw_vision.table.seams import CLEAR_SEAM, seam_clarity, seam_strength
from jigsaw_vision.table.strays import differs
from jigsaw_vision.table.view import TableView

MAX_WRONG_COLOUR = 0.4  # share of a piece's body; glare can spoil some
HIDDEN_SEAM = 0.55  # of the usual clarity
SEAM_MARGIN = 1.0  # mm from the edge of a photo
MAX_COVERED_SPOTS = 3


class Evidence:
    """Adds up over photos, so that a piece may be cut by their edges."""

    def __init__(self, site: Site, backdrop: Floats) -> None:
        self._site, self._backdrop = site, backdrop
        self._seams: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        self._wrong_colour: dict[int, list[bool]] = defaultdict(list)

    def add(self, view: TableView, pieces: list[int]) -> None:
        if not pieces:
            return
        for number, strength in zip(
            pieces, seam_strength(view, self._site.target_sides(pieces)), strict=True
        ):
            self._seams[number] += strength.sum(axis=0)
            piece = self._site.placements[number].piece
            points = body_points(piece)
            on_table = self._site.target(number).apply(points)
            colours, face = view.read(view.image, on_table), face_colours(piece, points)
            wrong = ~differs(colours, self._backdrop) if face is None else differs(colours, face)
            self._wrong_colour[number] += wrong[view.shows(on_table, 0.0)].tolist()

    def shows_seated(self, piece: int) -> bool:
        """A hole has the right outline but no face, and a misplaced piece the face but not the outline."""
        return self.shows_face(piece) and bool(seam_clarity(self._seams[piece]) > CLEAR_SEAM)

    def shows_face(self, piece: int) -> bool:
        wrong = self._wrong_colour[piece]
        return sum(wrong) < MAX_WRONG_COLOUR * len(wrong)


def covered_spots(view: TableView, site: Site) -> list[complex]:
    """Return points on the puzzle near seams that look hidden, as they are under a piece that fell there."""
    pieces = site.seated_in(view.area)
    if not pieces:
        return []
    sides = site.target_sides(pieces)
    halves = sides.reshape(-1, sides.shape[-1] // 2)
    halves = halves[view.shows(halves, SEAM_MARGIN).all(axis=1)]
    if not len(halves):
        return []
    clarity = seam_clarity(seam_strength(view, halves))
    hidden = halves[clarity < HIDDEN_SEAM * np.median(clarity)].mean(axis=1)
    # A fallen piece hides several neighbouring stretches, and lies in the middle of them.
    spots: list[complex] = []
    while len(hidden) and len(spots) < MAX_COVERED_SPOTS:
        together = np.abs(hidden[:, None] - hidden) < site.pitch
        group = together[together.sum(axis=1).argmax()]
        spots.append(complex(hidden[group].mean()))
        hidden = hidden[~group]
    return spots
