"""Seating with no seat sensor, where the camera decides.

The piece is slid, pressed down, over every likely seat, and then tugged a little way. If it dropped in, it
has taken its neighbours along, which a photo shows however faint the seams are.
"""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.area import diagonal
from jigsaw_core.geometry import Floats
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.site import Site
from jigsaw_job.assembly.snugness import snug_pieces
from jigsaw_job.station import Station
from jigsaw_motion.hand import Approach, Touch
from jigsaw_motion.search import blind_path, slide_to
from jigsaw_motion.tracking import Carry
from jigsaw_vision.table.gaps import Gaps
from jigsaw_vision.table.sightings import Sightings

TUG = 1.6  # mm; several times what a failed try or an error in the aim does
# Strokes, the σ in mm of the piece's own error if not the usual one, and a turn, in mm at its seams.
PATHS = ((18, None, 0.0), (45, 0.2, 0.0), (45, 0.2, 0.3), (45, 0.2, -0.3))


class Tugger:
    def __init__(self, station: Station, ledger: Ledger, site: Site) -> None:
        self._station, self._ledger, self._site = station, ledger, site

    def seat(self, piece: int) -> Touch:
        """Seat the held piece and let go of it. With STACK it would not seat, and is held again."""
        site, carry = self._site, self._site.carry(piece)
        at = site.tracker.aim(carry).mean
        self._press(carry, at, Approach.TRAVEL)
        for strokes, own_error, twist in PATHS:
            aim = site.tracker.aim(carry).mean + np.array([0, 0, twist / site.reach])
            turn, at = aim[2] - at[2], np.append(at[:2], aim[2])
            self._press(carry, at, Approach.SLIDE)  # a piece that was tugged alone is clear of its seat
            path = [aim + each for each in blind_path(round(site.reach), strokes, own_error)]
            at = self._tug(carry, at, path)
            touch = self._judge(piece, at - aim, abs(turn))
            if touch is Touch.ONE_PIECE:
                site.tracker.learn_from_drag(carry, at)
            if touch is not Touch.STACK:
                return touch
            self._grip(carry, at)
            if self._station.controls.skipping:
                break
        return Touch.STACK

    def test(self, piece: int) -> Touch:
        """Tug a placed piece. STACK means that it moved alone."""
        if not self._site.seated_neighbours(piece):
            return self.look_at(piece)
        grip = self._site.grips[piece]
        carry, start = Carry(grip, grip, grip, 0.0), self._site.tracker.drift(grip).mean
        self._grip(carry, start)
        return self._judge(piece, self._tug(carry, start, [start]) - start, 0.0)

    def look_at(self, piece: int) -> Touch:
        """Say whether a piece with no neighbour is in its place."""
        view = self._station.photographer.look(self._site.grips[piece])
        sightings = Sightings(self._station.backdrop)
        sightings.add(view, self._site.expected([piece], view))
        return Touch.ONE_PIECE if sightings.shows_in_place(piece) else Touch.NOTHING

    def _tug(self, carry: Carry, at: Floats, path: Sequence[Floats]) -> Floats:
        """Follow the path, pull the puzzle back towards its planned place, and let go. Return where."""
        machine, drift = self._station.machine, complex(*self._site.tracker.drift(carry.place).mean[:2])
        inwards = diagonal(machine.assembly.centre - machine.strips.point) if machine.strips else 1
        heading = -drift if abs(drift) > TUG / 2 else inwards
        pull = TUG * heading / abs(heading)
        for end in (*path, path[-1] + (pull.real, pull.imag, 0)):
            for place in slide_to(at, end):
                self._press(carry, place, Approach.SLIDE)
            at = end
        self._station.dwells.let_go()
        return at

    def _judge(self, piece: int, pull: Floats, turned: float) -> Touch:
        site, grip = self._site, self._site.grips[piece]
        before = site.tracker.drift(grip).mean[:2]
        site.tracker.allow_nudge(grip, TUG, turned)
        view = self._station.photographer.look(grip)
        site.measure(view, without=piece)
        moved = site.tracker.drift(grip).mean[:2] - before
        if np.hypot(*(moved - pull[:2])) < TUG / 3:
            return Touch.ONE_PIECE
        # A heavy puzzle may stay put while the cup slips, and the piece then sits snugly where it was.
        shown = sorted({piece, *site.seated_in(view.area)})
        sightings, gaps = Sightings(self._station.backdrop), Gaps()
        sightings.add(view, site.expected([piece], view))
        gaps.add(view, shown, *site.seams(site.expected(shown, view)))
        if not sightings.shows_face(piece):
            return Touch.NOTHING
        is_snug = piece in snug_pieces(gaps, shown) and sightings.shows_in_place(piece)
        return Touch.ONE_PIECE if is_snug else Touch.STACK

    def _grip(self, carry: Carry, place: Floats) -> None:
        self._press(carry, place, Approach.TRAVEL)
        self._station.dwells.take_hold()

    def _press(self, carry: Carry, place: Floats, approach: Approach) -> None:
        self._station.hand.press(*carry.shifted(place), approach)
