"""Asking for the batches that the puzzle needs next, and recognising their pieces as they now lie."""

from functools import partial

from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.site import Site
from jigsaw_job.batches import ask_to_refill
from jigsaw_job.events import PieceState
from jigsaw_job.records import Refilled
from jigsaw_job.scanning import Scan
from jigsaw_job.station import Station
from jigsaw_job.supply import Supply, by_batch, table_capacity
from jigsaw_vision.table.faces import face_colours
from jigsaw_vision.table.recognition import Recogniser

MAX_IDLE_REQUESTS = 4  # with no piece seated in between
MAX_REQUESTS_TO_CLEAR = 2  # after which the job moves the pieces itself


class Refiller:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recogniser: Recogniser) -> None:
        self._station, self._ledger, self._site, self._recogniser = station, ledger, site, recogniser
        assert station.state.solved and station.puzzle_area
        self._area = station.puzzle_area
        self._capacity = table_capacity(ledger.pieces, station.state.solved.batch_sizes, self._area)

    def pieces_are_in_the_way(self) -> bool:
        station, ledger = self._station, self._ledger
        if not station.machine.shares_table or station.state.idle_requests >= MAX_REQUESTS_TO_CLEAR:
            return False
        unbegun = not ledger.having(PieceState.SEATED, PieceState.LOST) and not station.state.parked
        return unbegun and any(self._area.contains(ledger.grip(p)) for p in ledger.having(PieceState.LOOSE))

    def has_overlooked(self) -> bool:
        """Say whether the clutter may be pieces of this batch, with enough bare table to move them to."""
        has_room = self._ledger.count(PieceState.LOOSE) <= self._capacity / 2
        return bool(self._station.state.clutter and has_room and self._ledger.overlooked())

    def wanted(self) -> tuple[int, ...]:
        """Return the batches to lay out next, if any would help."""
        ledger, state = self._ledger, self._station.state
        if state.idle_requests >= MAX_IDLE_REQUESTS:
            return ()
        waiting = [p for p in ledger.having(PieceState.LOOSE, PieceState.OFF_TABLE) if not ledger[p].reason]
        supply = Supply(self._site.neighbours, self._site.starts(), self._capacity)
        return supply.choose(set(ledger.having(PieceState.SEATED)), by_batch(state.batch_of, waiting))

    def ask(self) -> None:
        station, seated = self._station, self._ledger.count(PieceState.SEATED)
        news = f"{seated} of {len(self._site.order)} pieces are placed"
        ask_to_refill(station, station.state.batch + 1, self.wanted() or (station.state.batch,), news)

    def take_stock(self, scan: Scan) -> None:
        station, ledger, state = self._station, self._ledger, self._station.state
        assert state.refill
        for piece in ledger.having(PieceState.LOOSE, PieceState.SET_ASIDE):
            ledger.mark_off_table(piece, ledger[piece].reason)
        findings, clutter = scan.run()
        asked = [p for p in ledger.having(PieceState.OFF_TABLE) if state.batch_of[p] in state.refill.reused]
        elsewhere, found = set(ledger.having(PieceState.SEATED)), {}
        unknown = list(findings.pieces)
        for _ in range(2):  # a badly scanned piece is shortlisted only once few others are left
            waiting, unknown = unknown, []
            for seen in waiting:
                colours = partial(face_colours, seen)
                if match := self._recogniser.recognise(seen.outline, colours, asked, elsewhere):
                    elsewhere.add(match[0])
                    found[match[0]] = match[1], scan.seen_from(seen)
                else:
                    unknown.append(seen)
        clutter += [seen.grip for seen in unknown]
        if found.keys().isdisjoint(asked) and state.idle_requests < MAX_IDLE_REQUESTS:
            ask_to_refill(station, state.batch, state.refill.reused, "none of the pieces asked for is there")
            return
        for piece, (pose, gantry) in found.items():
            reason = ledger[piece].reason
            ledger.mark_loose(piece, pose, gantry)
            if reason:
                ledger.set_aside(piece, reason)
        station.journal.append(Refilled(tuple(found), tuple(clutter)))
