"""Picking each piece, seating it, and deciding what to do when that fails."""

from collections import Counter

from jigsaw_core.geometry import Floats, wrap_angle
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.searching import Searcher
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.station import Station
from jigsaw_motion.guard import MAX_HOP
from jigsaw_motion.hand import Touch
from jigsaw_motion.search import SeatSearch

MAX_PICKS = 6  # of one piece
MAX_SEARCHES = 3  # for one piece's seat, each after a fresh pick
TRIES = (5, 12)  # before and after a look at the puzzle
MAX_FAILURES_IN_A_ROW = 4

DOUBTFUL_DRIFT = 0.06  # mm of uncertainty that is worth a photo
PIECES_PER_SURVEY = 30  # once the puzzle is large


class Assembler:
    def __init__(
        self, station: Station, ledger: Ledger, site: Site, recovery: Recovery, searcher: Searcher
    ) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery
        self._searcher = searcher
        self._hand, self._controls = station.hand, station.controls
        self._picks, self._searches = Counter[int](), Counter[int]()
        self._failures_in_a_row = 0
        self._next_survey = 0  # the number of seated pieces from which one is allowed

    @property
    def gave_up(self) -> bool:
        return self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW

    def has_work(self) -> bool:
        return self._next_piece() is not None

    def run(self) -> None:
        """Place every loose piece that can be reached from those that are seated."""
        while (piece := self._next_piece()) is not None:
            seated = self._ledger.count(PieceState.SEATED)
            self._station.report(Phase.ASSEMBLING, seated, len(self._site.order), self._cycle_seconds())
            if self._controls.take_skip():
                self._set_aside(piece, "the operator skipped it")
            elif not self._station.rig.reaches(self._ledger.grip(piece)):
                self._set_aside(piece, "it lies out of the cup's reach")
            elif self._searches[piece] >= MAX_SEARCHES:
                self._failures_in_a_row += 1
                self._set_aside(piece, f"it would not seat after {MAX_SEARCHES} searches")
            elif self._picks[piece] >= MAX_PICKS:
                self._failures_in_a_row += 1
                self._set_aside(piece, f"it did not reach its place in {MAX_PICKS} picks")
            else:
                self._survey_if_in_doubt(piece, seated)
                self._place(piece)

    def _next_piece(self) -> int | None:
        if self.gave_up:
            return None
        is_first = self._ledger.count(PieceState.SEATED) == 0
        loose = (piece for piece in self._site.order if self._ledger[piece].state is PieceState.LOOSE)
        return next((piece for piece in loose if is_first or self._site.seated_neighbours(piece)), None)

    def _cycle_seconds(self) -> float:
        machine = self._station.machine
        carry = machine.speeds.move_seconds(self._site.footprint.centre - machine.staging.centre)
        lift = machine.speeds.move_seconds(0j, machine.heights.travel - machine.heights.press)
        return 2 * carry + 4 * lift + machine.speeds.vacuum_dwell

    def _set_aside(self, piece: int, reason: str) -> None:
        self._station.notice(f"piece {piece} is set aside: {reason}")
        self._ledger.set_aside(piece, reason)

    def _survey_if_in_doubt(self, piece: int, seated: int) -> None:
        doubt = self._site.tracker.drift(self._site.grips[piece]).spread
        if seated and doubt > DOUBTFUL_DRIFT * (1 if seated >= self._next_survey else 2):
            self._recovery.survey(self._site.grips[piece])
            self._next_survey = seated + min(seated, PIECES_PER_SURVEY)

    def _place(self, piece: int) -> None:
        self._picks[piece] += 1
        source = self._ledger.grip(piece)
        touch = self._hand.pick(source)
        if touch is Touch.STACK:
            self._station.notice(f"something is on top of piece {piece}, or on the cup; moving it away")
            self._recovery.empty_cup()
            self._recovery.tidy(source)
            # A piece that lies squarely on another hardly shows in a photo.
            if self._hand.press(source) is Touch.STACK:
                self._recovery.lift_away(source)
            return
        if touch is Touch.ONE_PIECE:
            self._ledger.mark_held(piece)
            touch = self._seat(piece)
        if touch is Touch.ONE_PIECE:
            self._ledger.mark_seated(piece, self._site.target(piece))
            self._failures_in_a_row = 0
            return
        self._ledger.mark_lost(piece)
        if touch is Touch.NOTHING:
            self._hand.set_vacuum(False)
            self._station.notice(f"piece {piece} is not on the cup; looking for it")
        else:
            self._take_back(piece)
        self._searcher.find(piece)

    def _take_back(self, piece: int) -> None:
        self._recovery.empty_cup()
        if not self._controls.skipping:
            self._searches[piece] += 1
            self._station.notice(f"piece {piece} would not seat; checking its place, and picking it afresh")
            self._recovery.tidy(self._site.grips[piece])

    def _seat(self, piece: int) -> Touch:
        """Search for the held piece's seat, and let go of it there if it is found."""
        grip = self._site.grips[piece]
        turn = wrap_angle(self._site.planned[piece].angle - self._ledger[piece].pose.angle)
        if self._station.machine.strips and piece == self._site.order[0]:
            self._site.tracker.allow_nudge(grip)
            return self._hand.place(grip, turn, into_strips=True)
        failed: list[Floats] = []
        for tries in TRIES:
            if failed:
                self._recovery.survey(self._site.grips[piece])
            search = self._start_search(piece, turn, failed)
            for number in range(tries):
                x, y, angle = offset = search.next_try()
                near = number > 0 and abs(offset - failed[-1]).max() < MAX_HOP / 2
                touch = self._hand.place(grip + complex(x, y), turn + float(angle), hop=near)
                search.record(offset, touch is Touch.ONE_PIECE)
                if touch is Touch.ONE_PIECE:
                    self._site.tracker.learn_from_seating(grip, turn, search.learnt_aim())
                if touch is not Touch.STACK or self._controls.skipping:
                    return touch
                failed.append(offset)
        return Touch.STACK

    def _start_search(self, piece: int, turn: float, failed: list[Floats]) -> SeatSearch:
        placed, grip = self._site.placements[piece], self._site.grips[piece]
        corners = self._site.planned[piece].apply(placed.lying_sides[:, 0]) - grip
        sides = self._site.seated_neighbours(piece)
        ends = sorted({(side + step) % 4 for side in sides or range(4) for step in (0, 1)})
        search = SeatSearch(self._site.tracker.aim(grip, turn), corners[ends], len(sides))
        for offset in failed:
            search.record(offset, seated=False)
        return search
