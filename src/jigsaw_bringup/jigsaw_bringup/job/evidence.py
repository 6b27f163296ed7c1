"""Whether photos show pieces in their seats."""

from collections import defaultdict

import numpy as np

from jigsaw_bringup.job.recognition import body_points, face_colours
from jigsaw_bringup.job.seams import CLEAR_SEAM, seam_clarity, seam_strength
from jigsaw_bringup.job.site import Site
from jigsaw_bringup.job.strays import differs
from jigsaw_bringup.job.view import TableView
from jigsaw_core.geometry import Floats

MAX_WRONG_COLOUR = 0.4  # share of a piece's body; glare can spoil some


class Evidence:
    """Adds up over photos, so that a piece may be cut by their edges."""

    def __init__(self, site: Site, backdrop: Floats) -> None:
        self._site, self._backdrop = site, backdrop
        self._seams: dict[int, Floats] = defaultdict(lambda: np.zeros((4, 2)))
        self._wrong_colour: dict[int, list[bool]] = defaultdict(list)

    def add(self, view: TableView, pieces: list[int]) -> None:
        if not pieces:
            return
        for number, strength in zip(
            pieces, seam_strength(view, self._site.target_sides(pieces)), strict=True
        ):
            self._seams[number] += strength
            piece = self._site.placements[number].piece
            points = body_points(piece)
            on_table = self._site.target(number).apply(points)
            colours, face = view.sample(view.image, on_table), face_colours(piece, points)
            wrong = ~differs(colours, self._backdrop) if face is None else differs(colours, face)
            self._wrong_colour[number] += wrong[view.shows(on_table, 0.0)].tolist()

    def shows_seated(self, piece: int) -> bool:
        """A hole has the right outline but not the face, and a misplaced piece the face but not the outline."""
        wrong = self._wrong_colour[piece]
        has_face = sum(wrong) < MAX_WRONG_COLOUR * len(wrong)
        return has_face and bool(seam_clarity(self._seams[piece].sum(axis=0)) > CLEAR_SEAM)

    def faintest_sides(self) -> list[tuple[int, int]]:
        """Return (piece, side) for the sides that were in view, those most likely to be covered first."""
        clarity = {
            (piece, side): float(seam_clarity(strength))
            for piece, sides in self._seams.items()
            for side, strength in enumerate(sides)
            if strength[1] > 0
        }
        return sorted(clarity, key=clarity.__getitem__)
