"""Finding lost pieces: missed, dropped, or in hand when the job was interrupted."""

from collections.abc import Iterable

from jigsaw_core.area import Area
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import PieceState
from jigsaw_job.records import Searched
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import along_move, serpentine
from jigsaw_vision.table.evidence import Evidence, covered_spots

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
        if seated := set(self._ledger.having(PieceState.SEATED)):
            latest = self._site.grips[next(piece for piece in reversed(self._site.order) if piece in seated)]
            self._site.tracker.allow_nudge(latest)
            self._recovery.survey(latest)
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
        box = Area.enclosing(machine.staging, self._site.footprint.grown(2 * machine.piece_size))
        self._search(serpentine(box, self._field, self._overlap), lost)
        if (home := self._home) is not None:
            # A held piece rides along to the home position, over the assembly area, and to its parking spot.
            self._search(serpentine(machine.assembly, self._field, self._overlap), lost)
            for end in (machine.staging.clamp(home), machine.assembly.clamp(home)):
                self._search(along_move(home, end, self._field, self._overlap), lost)
            for piece in lost:
                self._search(along_move(self._ledger.grip(piece), home, self._field, self._overlap), lost)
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
                view = self._recovery.tidy(spot)
                for covered in covered_spots(view, self._site.expected(self._site.seated_in(view.area))):
                    if not all_found() and self._station.hand.press(covered) is Touch.STACK:
                        self._recovery.lift_away(covered)
                self._station.journal.append(Searched(spot))

    def _check_seat(self, piece: int) -> None:
        if piece not in self._site.planned or self._ledger[piece].state is not PieceState.LOST:
            return
        grip = self._site.target_grip(piece)
        touch = self._station.hand.press(grip)
        if touch is Touch.STACK:
            self._recovery.lift_away(grip)
        elif touch is Touch.ONE_PIECE:
            evidence = Evidence(self._station.backdrop)
            evidence.add(self._recovery.survey(grip), self._site.expected([piece]))
            if evidence.shows_in_place(piece):
                self._ledger.mark_seated(piece, self._site.target(piece))
