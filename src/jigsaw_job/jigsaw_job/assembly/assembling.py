"""Picking each piece, seating it, and deciding what to do when that fails."""

import math
from collections import Counter, defaultdict

import numpy as np

from jigsaw_job.assembly.checking import Checker
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.searching import Searcher
from jigsaw_job.assembly.seating import Seater
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import Phase, PieceState, number_of
from jigsaw_job.planning import cycle_seconds
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch

MAX_PICKS = 8  # of one piece
MAX_SEARCHES = 3  # for one piece's seat, each after a fresh pick
MAX_FAILURES_IN_A_ROW = 4
MISSES_AT_ONE_GRIP = 2

DOUBTFUL_AIM = 0.3  # σ in mm that is worth a photo


class Assembler:
    def __init__(
        self,
        station: Station,
        ledger: Ledger,
        site: Site,
        recovery: Recovery,
        searcher: Searcher,
        checker: Checker,
    ) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery
        self._searcher, self._checker = searcher, checker
        self.seater = Seater(station, ledger, site, recovery)
        self._hand, self._controls = station.hand, station.controls
        self._picks, self._searches = Counter[int](), Counter[int]()
        self._missed_grips = defaultdict[int, list[complex]](list)
        self._failures_in_a_row = 0
        self._misaligned: list[int] | None = None  # seated pieces that are still to be taken up
        carry = sum(abs(site.grips[piece] - ledger.grip(piece)) for piece in site.order) / len(site.order)
        self._cycle_seconds = cycle_seconds(station.machine, carry, carry)

    @property
    def gave_up(self) -> bool:
        return self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW

    def has_work(self) -> bool:
        return bool(self._misaligned) or self._next_piece() is not None

    def plan_rebuilding(self) -> bool:
        """Say whether a part lies out of line, so that the pieces between it and the rest would not seat.

        It is then taken up and built again from the larger part, once in a run.
        """
        ledger, site, seen = self._ledger, self._site, self._station.state.seen
        seated = set(ledger.having(PieceState.SEATED))
        failed = {piece for piece in ledger.having(PieceState.SET_ASIDE) if self._searches[piece]}
        cut_off = seated.intersection(site.main_parts(seated | failed)) - site.main_parts(seen)
        if self._misaligned is not None or not failed or seen.isdisjoint(cut_off):
            return False
        self._station.notice(f"{len(cut_off)} pieces lie out of line with the rest; placing them again")
        self._misaligned = [piece for piece in site.order if piece in cut_off]
        for piece in failed:
            ledger.mark_loose(piece, ledger[piece].pose, ledger.seen_from(piece))
        self._picks, self._searches, self._failures_in_a_row = Counter(), Counter(), 0
        return True

    def run(self) -> None:
        """Place every loose piece that can be reached from those that are seated."""
        while self._misaligned:
            self._station.obey()
            if self._ledger[taken := self._misaligned.pop()].state is PieceState.SEATED:
                self._ledger.mark_lost(taken)
                self._recovery.lift_away(self._site.target_grip(taken))
        while (piece := self._next_piece()) is not None:
            seated = self._ledger.count(PieceState.SEATED)
            self._station.report(Phase.ASSEMBLING, seated, len(self._site.order), self._cycle_seconds)
            if self._controls.take_skip():
                self._set_aside(piece, "the operator skipped it")
            elif not self._can_reach(piece):
                self._set_aside(piece, "it lies out of the cup's reach")
            elif self._searches[piece] >= MAX_SEARCHES:
                self._failures_in_a_row += 1
                self._set_aside(piece, f"it would not seat after {MAX_SEARCHES} searches")
            elif self._picks[piece] >= MAX_PICKS:
                self._failures_in_a_row += 1
                self._set_aside(piece, f"it did not reach its place in {MAX_PICKS} picks")
            else:
                self._look_if_in_doubt(piece)
                self._recovery.clear_seat(piece)
                self._place(piece)

    def _next_piece(self) -> int | None:
        if self.gave_up:
            return None
        site = self._site
        starts = site.starts()
        loose = (piece for piece in site.order if self._ledger[piece].state is PieceState.LOOSE)
        return next((piece for piece in loose if piece in starts or site.seated_neighbours(piece)), None)

    def _can_reach(self, piece: int) -> bool:
        """A piece that fell at the end of the travel, as at home, may have only a part within reach."""
        reaches = self._station.rig.reaches
        if not reaches(self._ledger.grip(piece)):
            self._site.regrip(piece, np.array(self._missed_grips[piece], complex))
        return reaches(self._ledger.grip(piece))

    def _set_aside(self, piece: int, reason: str) -> None:
        self._station.notice(f"piece {number_of(piece)} is set aside: {reason}")
        self._ledger.set_aside(piece, reason)

    def _look_if_in_doubt(self, piece: int) -> None:
        site, grip = self._site, self._site.grips[piece]
        feels = self._station.machine.has_seat_sensor
        if feels and site.seated_neighbours(piece) and site.tracker.drift(grip).spread > DOUBTFUL_AIM:
            self._recovery.survey(grip)

    def _place(self, piece: int) -> None:
        self._picks[piece] += 1
        source, dwells = self._ledger.grip(piece), self._station.dwells
        touch = dwells.pick(source)
        if touch is Touch.STACK:
            self._station.notice(
                f"something is on top of piece {number_of(piece)}, or on the cup; moving it away"
            )
            self._recovery.empty_cup()
            self._recovery.tidy(source)
            # A piece that lies squarely on another hardly shows in a photo.
            if Touch.of(self._hand.press(source)) is Touch.STACK:
                self._recovery.lift_away(source)
            return
        if touch is Touch.ONE_PIECE:
            self._ledger.mark_held(piece)
            touch, height = self.seater.seat(piece)
            if touch is Touch.ONE_PIECE:
                self._note_seated(piece, height)
                return
        self._ledger.mark_lost(piece)
        if touch is Touch.NOTHING:
            self._note_missed(piece)
        else:
            self._take_back(piece)
        self._searcher.find(piece)

    def _note_seated(self, piece: int, height: float) -> None:
        felt = not math.isnan(height)
        self._ledger.mark_seated(piece, self._site.target(piece), height if felt else None)
        self._failures_in_a_row = 0
        if felt:  # a cup that feels nothing learns of a failed pick too late to risk one
            self._station.dwells.piece_arrived()

    def _note_missed(self, piece: int) -> None:
        """Blame the sealing time first, and then the grip: the piece may have a hole that no photo showed."""
        dwells, missed = self._station.dwells, self._missed_grips[piece]
        self._hand.set_vacuum(False)
        self._station.notice(
            f"piece {number_of(piece)} is not on the cup after {dwells.seal:.2f} s; looking for it"
        )
        missed.append(self._ledger.pieces[piece].grip)
        if len(missed) <= MISSES_AT_ONE_GRIP:
            dwells.pick_failed()
        else:
            self._site.regrip(piece, np.array(missed))

    def _take_back(self, piece: int) -> None:
        """The fault may be the piece's, or that of something in its way, such as a neighbour that rides."""
        self._recovery.empty_cup()
        if self._controls.skipping:
            return
        self._searches[piece] += 1
        self._station.notice(
            f"piece {number_of(piece)} would not seat; checking its place, and picking it afresh"
        )
        self._recovery.tidy(self._site.grips[piece])
        if self._searches[piece] > 1:
            for neighbour in self._site.seated_neighbours(piece):
                self._checker.feel(neighbour)
