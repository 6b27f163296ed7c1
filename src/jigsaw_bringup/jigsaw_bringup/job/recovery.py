"""Bringing the ledger back in line with the table, by looking and by touch."""

import numpy as np

from jigsaw_bringup.job.events import PieceState
from jigsaw_bringup.job.evidence import Evidence
from jigsaw_bringup.job.ledger import Ledger
from jigsaw_bringup.job.recognition import Recogniser
from jigsaw_bringup.job.site import Site
from jigsaw_bringup.job.station import Station
from jigsaw_bringup.job.strays import strays_in_view
from jigsaw_bringup.job.view import TableView
from jigsaw_core.geometry import Points
from jigsaw_core.machine import Area
from jigsaw_core.pieces import Piece
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import serpentine

UNMOVED = 0.25  # mm; within it, the scan's best view of a piece is better than a new one
MAX_LIFTS = 3  # at one spot
MAX_PROBED_SIDES = 12


class Recovery:
    def __init__(self, station: Station, ledger: Ledger, site: Site, clutter: list[complex]) -> None:
        self._station, self._ledger, self._site = station, ledger, site
        self._hand, self._size = station.hand, station.machine.piece_size
        self._recogniser = Recogniser(ledger.pieces)
        self._clutter = clutter  # what the scan could not make out
        self._lifted_at = clutter * MAX_LIFTS

    def after_interruption(self) -> None:
        """Account for the piece in hand, which may be on the cup, in its seat, or anywhere on its way."""
        for piece in self._ledger.having(PieceState.HELD):
            self._ledger.set(piece, PieceState.LOST)
        self.empty_cup()
        if seated := self._ledger.having(PieceState.SEATED):
            latest = max(seated, key=self._site.order.index)
            self._site.tracker.allow_nudge(self._site.grips[latest])
            self.look(self._site.grips[latest])
        for piece in self._ledger.having(PieceState.LOST):
            if not self._found_in_seat(piece):
                self.find(piece)

    def empty_cup(self) -> None:
        """Set down whatever is on the cup, and see which piece it is."""
        parking = self._station.parking
        lying = self._ledger.having(PieceState.LOOSE, PieceState.SET_ASIDE, PieceState.LOST)
        parking.empty_cup(np.array([*map(self._ledger.grip, lying), *self._clutter]), self._site.footprint)
        for spot in list(parking.spots):
            if all(abs(stray - spot) > self._size for stray in self._strays(self.look(spot))):
                parking.recognise(spot)

    def look(self, spot: complex) -> TableView:
        """Photograph a spot, and update the puzzle's drift and every loose piece in view."""
        view = self._station.photographer.look(spot)
        if self._site.measure(view):
            self._station.notice("the placed pieces have shifted; following them")
        if self._strays(view) or self._lying_near(spot):
            finder = self._station.rig.new_finder()
            finder.add(view.photo)
            for seen in finder.finish().pieces:
                self._update(seen)
        return view

    def tidy(self, spot: complex) -> TableView:
        """Look at a spot, and lift away whatever lies in view that is not a known piece by itself."""
        view = self.look(spot)
        for stray in self._strays(view):
            if abs(stray - spot) > self._size / 2 and not view.shows(np.array(stray), self._size / 2):
                # Cut off by the photo's edge, so perhaps just a loose piece.
                if not any(abs(other - stray) < self._size for other in self._strays(self.look(stray))):
                    continue
            self.lift_away(stray)
        return view

    def lift_away(self, spot: complex) -> None:
        if sum(abs(spot - earlier) < self._size / 4 for earlier in self._lifted_at) < MAX_LIFTS:
            self._lifted_at.append(spot)
            self._hand.pick(spot)
            self.empty_cup()

    def find(self, piece: int) -> None:
        """Search where a lost piece lay, along its way and on top of the puzzle; else set it aside."""
        start, end = self._ledger.grip(piece), self._site.grips.get(piece, self._ledger.grip(piece))
        evidence = Evidence(self._site, self._station.backdrop())
        for spot in (start, *self._along(start, end)):
            if self._ledger[piece].state is not PieceState.LOST:
                return
            self._station.obey()
            view = self.tidy(spot)
            evidence.add(view, self._site.seated_in(view.area))
        for seated, side in evidence.faintest_sides()[:MAX_PROBED_SIDES]:
            points = self._site.target_sides([seated])[0, side]
            for spot in (complex(points[[0, -1]].mean()), self._site.target_grip(seated)):
                if self._ledger[piece].state is PieceState.LOST and self._hand.press(spot) is Touch.STACK:
                    self.lift_away(spot)
        if self._ledger[piece].state is PieceState.LOST:
            self._ledger.set(
                piece, PieceState.SET_ASIDE, reason="it was lost, and the camera did not find it"
            )

    def _found_in_seat(self, piece: int) -> bool:
        if piece not in self._site.planned:
            return False
        grip = self._site.target_grip(piece)
        touch = self._hand.press(grip)
        if touch is Touch.STACK:
            self.lift_away(grip)
        elif touch is Touch.ONE_PIECE:
            evidence = Evidence(self._site, self._station.backdrop())
            evidence.add(self._station.photographer.look(grip), [piece])
            if evidence.shows_seated(piece):
                self._ledger.set(piece, PieceState.SEATED, self._site.target(piece))
        return self._ledger[piece].state is not PieceState.LOST

    def _along(self, start: complex, end: complex) -> list[complex]:
        """Return photos that cover wherever the head may have passed, those on the straight line first."""
        machine = self._station.machine
        box = Area.around(np.array([start, end])).grown(self._size)
        spots = serpentine(box, self._station.photographer.viewer.field, self._size / 4)
        return sorted(
            (machine.travel.clamp(spot) for spot in spots),
            key=lambda spot: abs(spot - start) + abs(spot - end),
        )

    def _lying_near(self, spot: complex) -> bool:
        lying = self._ledger.having(PieceState.LOOSE, PieceState.LOST)
        return any(abs(self._ledger.grip(piece) - spot) < self._size / 2 for piece in lying)

    def _update(self, seen: Piece) -> None:
        here = Area.around(np.array([seen.grip]))
        if any(
            abs(self._site.target_grip(p) - seen.grip) < seen.size / 4 for p in self._site.seated_in(here)
        ):
            return
        unseated = self._ledger.having(PieceState.LOOSE, PieceState.SET_ASIDE)
        likely = [piece for piece in unseated if abs(self._ledger.grip(piece) - seen.grip) < seen.size / 2]
        match = self._recogniser.recognise(seen, likely or self._ledger.having(PieceState.LOST))
        if match is None:
            return
        piece, pose = match
        entry, corners = self._ledger[piece], self._ledger.pieces[piece].corners
        moved = np.abs(pose.apply(corners) - entry.pose.apply(corners)).max() > UNMOVED
        if entry.state is PieceState.SEATED:
            self._station.notice(f"piece {piece} did not stay in its seat; placing it again")
        if moved or entry.state is PieceState.LOST:
            self._ledger.set(piece, PieceState.LOOSE, pose)

    def _strays(self, view: TableView) -> list[complex]:
        machine = self._station.machine
        strays = strays_in_view(view, self._station.backdrop(), self._known_outlines(view.area), self._size)
        worked = Area.around(
            np.array([a for area in (machine.staging, machine.assembly) for a in (area.low, area.high)])
        )
        return [spot for spot in strays if worked.contains(spot)]

    def _known_outlines(self, area: Area) -> list[Points]:
        ledger, near = self._ledger, area.grown(self._size)
        lying = [
            p for p in ledger.having(PieceState.LOOSE, PieceState.SET_ASIDE) if near.contains(ledger.grip(p))
        ]
        seated = self._site.seated_in(area)
        return [
            *map(ledger.outline, lying),
            *(self._site.target(p).apply(ledger.pieces[p].outline) for p in seated),
        ]
