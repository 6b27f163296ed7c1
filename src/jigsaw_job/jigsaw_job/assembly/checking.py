"""The check: a piece counts as seated only if a photo shows it or, in doubt, touch or a tug does."""

from collections import Counter
from dataclasses import replace

import numpy as np

from jigsaw_core.area import Area
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.seating import seating_at
from jigsaw_job.assembly.site import Site
from jigsaw_job.assembly.snugness import snug_pieces
from jigsaw_job.assembly.tugging import Tugger
from jigsaw_job.events import Phase, PieceState, number_of
from jigsaw_job.records import SeenSeated
from jigsaw_job.scanning import PHOTO_SECONDS
from jigsaw_job.station import Station
from jigsaw_motion.grips import flanks
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import serpentine
from jigsaw_motion.search import Seating
from jigsaw_vision.table.coverage import differs
from jigsaw_vision.table.faces import body_points, face_colours
from jigsaw_vision.table.gaps import Gaps
from jigsaw_vision.table.sightings import MAX_WRONG_COLOUR, Sightings, outline_arcs

OVERLAP = 3.0  # mm, as seams cannot be judged at a photo's very edge
MAX_REPAIRS = 3  # of one piece


class Checker:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recovery: Recovery) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery
        self._tugger, self._repairs = Tugger(station, ledger, site), Counter[int]()

    def check_all(self) -> bool:
        """Confirm or take out each placed piece that is not yet confirmed. Say whether any was taken out."""
        self._recovery.review_parked()
        before = self._repairs.total()
        unseen = sorted(set(self._ledger.having(PieceState.SEATED)) - self._station.state.seen)
        sightings, unlike_table, gaps = self._photograph(unseen)
        even = snug_pieces(gaps, self._ledger.having(PieceState.SEATED))
        # With allowance for glare, bare table can pass for a face, and the rim of a hole for even seams.
        even -= {piece for piece in unseen if not unlike_table.shows_face(piece) and self._stands_out(piece)}
        if snug := [piece for piece in unseen if piece in even and sightings.shows_face(piece)]:
            self._station.journal.append(SeenSeated(tuple(snug)))
        doubtful = [piece for piece in unseen if piece not in snug]
        level = []
        while doubtful:
            head = self._station.hand.position[0]
            doubtful.remove(piece := min(doubtful, key=lambda piece: abs(self._site.grips[piece] - head)))
            self._station.obey()
            if self.feel(piece, not unlike_table.shows_face(piece)) and sightings.shows_face(piece):
                level.append(piece)
        while sure := [piece for piece in level if self._is_in_place(piece, sightings)]:
            self._station.journal.append(SeenSeated(tuple(sure)))
        return self._repairs.total() > before

    def feel(self, piece: int, looks_bare: bool = False) -> bool:
        """Say whether a placed piece is seated. Take it out if it rides, or note that it is gone."""
        if self._ledger[piece].state is not PieceState.SEATED:
            return False
        if self._station.machine.has_seat_sensor:
            height = self._station.hand.press(self._site.target_grip(piece))
            touch, seating = (
                Touch.of(height),
                seating_at(height, self._ledger[piece].height or self._site.level(piece) or 1.0),
            )
            if looks_bare and seating is Seating.SEATED and (spot := self._empty_flank(piece)) is not None:
                self._site.grip_at(piece, spot)  # no tab lies there, so the piece has no hole there
                touch = Touch.NOTHING
        else:
            touch = self._tugger.test(piece)
            seating = Seating.SEATED if touch is Touch.ONE_PIECE else Seating.PARTLY
        if touch is Touch.NOTHING:
            self._repairs[piece] += 1
            self._station.notice(f"piece {number_of(piece)} is not in its seat; looking for it")
            self._ledger.mark_lost(piece)
            return False
        if seating is not Seating.SEATED:
            self._take_out(piece, surely_its_own=seating is Seating.PARTLY)
        return seating is Seating.SEATED

    def _stands_out(self, piece: int) -> bool:
        """Say whether the scan showed a face that is unlike the table."""
        scanned = self._ledger.pieces[piece]
        face = face_colours(scanned, body_points(scanned))
        return face is None or bool(differs(face, self._station.backdrop).mean() > 1 - MAX_WRONG_COLOUR)

    def _empty_flank(self, piece: int) -> complex | None:
        """The scan may have missed a hole and its tab, and the cup then feels that tab in an empty seat."""
        seat, spots = self._site.target(piece), flanks(self._ledger.pieces[piece]).tolist()
        empty = (at for at in spots if Touch.of(self._station.hand.press(seat.apply(at))) is Touch.NOTHING)
        return next(empty, None)

    def _is_in_place(self, piece: int, sightings: Sightings) -> bool:
        """Where print hides a level piece's seams, it is enough that confirmed neighbours hem it in."""
        seen = self._station.state.seen
        if piece in seen or self._ledger[piece].state is not PieceState.SEATED:
            return False
        return sightings.shows_in_place(piece) or len(seen.intersection(self._site.neighbours[piece])) >= 2

    def _photograph(self, pieces: list[int]) -> tuple[Sightings, Sightings, Gaps]:
        """Compare each seat with its piece's face, and then with the bare table, and measure its seams."""
        station, site = self._station, self._site
        sightings, unlike_table = Sightings(station.backdrop), Sightings(station.backdrop)
        gaps, spots = Gaps(), self._cover(pieces)
        station.report(Phase.CHECKING, 0, len(spots) or 1, PHOTO_SECONDS)
        for done, view in enumerate(station.photographer.look_at_each(spots), 1):
            if shown := site.measure(view):
                sightings.add(view, shown)
                unlike_table.add(view, [(replace(piece, face=None), pose) for piece, pose in shown])
                gaps.add(view, [piece.id for piece, _ in shown], *site.seams(shown))
            station.report(Phase.CHECKING, done, len(spots), PHOTO_SECONDS)
        return sightings, unlike_table, gaps

    def _take_out(self, piece: int, surely_its_own: bool) -> None:
        """Lift what lies at a piece's seat, which may be another piece that fell there."""
        if self._repairs[piece] < MAX_REPAIRS:
            self._repairs[piece] += 1
            self._station.notice(
                f"piece {number_of(piece)} does not lie flat in its seat; lifting what is there"
            )
            if surely_its_own:
                self._ledger.mark_lost(piece)
            self._recovery.lift_away(self._site.target_grip(piece))
            if self._station.machine.has_seat_sensor and self._ledger[piece].state is PieceState.LOOSE:
                self._station.dwells.release_failed()  # it was felt flat before the cup let go

    def _cover(self, pieces: list[int]) -> list[complex]:
        """Return the middles of few photos that between them show all of the pieces."""
        field, spots = self._station.photographer.viewer.field, []
        for number in sorted({self._site.puzzle_of[piece] for piece in pieces}):
            own = [piece for piece in pieces if self._site.puzzle_of[piece] == number]
            points = outline_arcs(self._site.expected(own)).ravel()
            frames = serpentine(Area.around(points).grown(OVERLAP / 2), field, OVERLAP)
            spots += [spot for spot in frames if np.any(field.encloses(points - spot + field.centre))]
        return spots
