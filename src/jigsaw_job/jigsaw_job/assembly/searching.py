"""Finding lost pieces: missed, dropped, or in hand when the job was interrupted."""

from collections.abc import Callable, Iterable

from jigsaw_core.area import Area
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.seating import seating_at
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import PieceState
from jigsaw_job.records import Searched
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import along_move, serpentine
from jigsaw_motion.search import Seating
from jigsaw_vision.table.sightings import Sightings, covered_spots
from jigsaw_vision.table.view import TableView

SEARCH_OVERLAP = 0.25  # of a piece's size; a glimpse is enough to call for a closer look


class Searcher:
    """The journal lists the spots searched, so that a long search outlasts the faults that interrupt it."""

    def __init__(self, station: Station, ledger: Ledger, site: Site, recovery: Recovery) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery
        self._field = station.photographer.viewer.field
        self._overlap = SEARCH_OVERLAP * station.machine.piece_size
        self._home: complex | None = None  # once an interruption has sent the head there

    def after_interruption(self) -> None:
        """Account for the piece in hand, which may be on the cup, in its seat, or anywhere on its way."""
        self._home = self._station.home
        for piece in self._ledger.having(PieceState.HELD):
            self._ledger.mark_lost(piece)
        self._recovery.empty_cup()
        self._site.tracker.allow_homing()
        if seated := set(self._ledger.having(PieceState.SEATED)):
            self._recovery.survey(
                self._site.grips[next(p for p in reversed(self._site.order) if p in seated)]
            )
        for piece in self._ledger.having(PieceState.LOST):
            self._check_seat(piece)
            self.find(piece)

    def find(self, piece: int) -> None:
        """Search where a lost piece lay, and along its way."""
        start = self._ledger.grip(piece)
        way = along_move(start, self._site.grips.get(piece, start), self._field, self._overlap)
        self._search(way, [piece])

    def find_all(self) -> None:
        """As a last resort, search wherever the head has been. Set aside what is still lost."""
        for piece in self._ledger.having(PieceState.LOST):
            self.find(piece)
        machine, lost = self._station.machine, self._ledger.having(PieceState.LOST)
        if not lost:
            return
        self._station.notice("searching the whole table for what is still lost")
        box = Area.enclosing(
            machine.staging, *(each.grown(2 * machine.piece_size) for each in self._site.footprints)
        )
        self._search(serpentine(box, self._field, self._overlap), lost)
        if (home := self._home) is not None:
            # A held piece rides along to the home position, over the assembly area, and to its parking spot.
            self._search(serpentine(machine.assembly, self._field, self._overlap), lost)
            for end in (machine.staging.clamp(home), machine.assembly.clamp(home)):
                self._search(along_move(home, end, self._field, self._overlap), lost)
            for piece in lost:
                self._search(along_move(self._ledger.grip(piece), home, self._field, self._overlap), lost)
            around = self._station.photographer.with_cup_range(box)
            self._search(serpentine(around, self._field, self._overlap), lost)
        for piece in self._ledger.having(PieceState.LOST):
            self._ledger.set_aside(piece, "it was lost, and the camera did not find it")

    def _search(self, spots: Iterable[complex], pieces: list[int]) -> None:
        def all_found() -> bool:
            return all(self._ledger[piece].state is not PieceState.LOST for piece in pieces)

        state = self._station.state
        searched = state.searched[max(state.searched_before[piece] for piece in pieces) :]
        for spot in spots:
            if all_found():
                return
            if all(abs(spot - earlier) > self._overlap for earlier in searched):
                self._station.obey()
                self._feel_on_the_puzzle(self._recovery.tidy(spot), all_found)
                self._station.journal.append(Searched(spot))

    def _feel_on_the_puzzle(self, view: TableView, all_found: Callable[[], bool]) -> None:
        if self._station.machine.has_seat_sensor and not all_found():
            seated = self._site.expected(self._site.seated_in(view.area), view)
            for spot in covered_spots(view, seated, self._site.pitch):
                if not all_found() and Touch.of(self._station.hand.press(spot)) is Touch.STACK:
                    self._recovery.lift_away(spot)

    def _check_seat(self, piece: int) -> None:
        """The piece may have been seated just before the interruption. The final check judges it closely."""
        site = self._site
        if piece not in site.planned or self._ledger[piece].state is not PieceState.LOST:
            return
        grip, height = site.target_grip(piece), None
        if self._station.machine.has_seat_sensor:
            height = self._station.hand.press(grip)
            if Touch.of(height) is Touch.NOTHING:
                return
            if seating_at(height, site.level(piece) or 1.0) is not Seating.SEATED:
                self._recovery.lift_away(grip)
                return
        sightings, view = Sightings(self._station.backdrop), self._recovery.survey(grip)
        sightings.add(view, site.expected([piece], view))
        if sightings.shows_in_place(piece):
            self._ledger.mark_seated(piece, site.target(piece), height)
