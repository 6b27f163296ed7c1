"""Bringing the ledger back in line with what the camera sees."""

from functools import partial

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Points, Pose
from jigsaw_core.pieces import Findings
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import PieceState, number_of
from jigsaw_job.parking import GRIPS_A_LIFT, retry_offset
from jigsaw_job.records import Disturbed, Recognised
from jigsaw_job.station import Station
from jigsaw_vision.table.recognition import Recogniser
from jigsaw_vision.table.strays import strays_in
from jigsaw_vision.table.view import TableView

UNMOVED = 0.35  # mm; within it, the scan's best view of a piece is better than a new one
CLEAR_OF_SEAT = 2.0  # mm
WHOLE_IN_VIEW = 0.7  # piece sizes from the edge of a photo

_LYING = PieceState.LOOSE, PieceState.SET_ASIDE


class Recovery:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recogniser: Recogniser) -> None:
        self._station, self._ledger, self._site = station, ledger, site
        self._size = station.machine.piece_size
        self._recogniser = recogniser
        self.start_afresh()

    def start_afresh(self) -> None:
        """Forget what was tried on the loose pieces. What their scan could not make out is left alone."""
        self._lifted_at = list(self._station.state.clutter) * GRIPS_A_LIFT
        self._unrecognised: set[complex] = set()  # parking spots whose piece was looked at and not recognised

    def survey(self, spot: complex) -> TableView:
        """Photograph a spot, and correct the puzzle's drift if part of it is in view."""
        view = self._station.photographer.look(spot)
        self._site.measure(view)
        return view

    def look(self, spot: complex) -> tuple[TableView, list[complex]]:
        """Survey a spot and recognise the loose pieces in view. Return a grip on whatever else is there."""
        view = self.survey(spot)
        found = self._station.find_in(view)
        if (
            self._strays(view, found)
            or self._ledger.lying_near(spot, self._size / 4)
            or self._ledger.count(PieceState.LOST)
        ):
            for outline in [p.outline for p in found.pieces] + [r.outline for r in found.rejects]:
                self._update(outline, view)
        return view, self._strays(view, found)

    def tidy(self, spot: complex) -> TableView:
        """Look at a spot, and lift away whatever lies in view that is not a known piece by itself."""
        view, strays = self.look(spot)
        for stray in strays:
            cut_off = not view.area.grown(-WHOLE_IN_VIEW * self._size).contains(stray)
            left = self.look(stray)[1] if cut_off else [stray]
            if near := [other for other in left if abs(other - stray) < self._size / 2]:
                self.lift_away(near[0])
        return view

    def lift_away(self, spot: complex) -> None:
        """Move the top piece at a spot to bare table, where it can be recognised."""
        lifts = sum(abs(spot - earlier) < self._size / 4 for earlier in self._lifted_at)
        grip = spot + retry_offset(lifts) * self._size
        rig = self._station.rig
        if lifts < GRIPS_A_LIFT and rig.machine.may_touch(grip) and rig.reaches(grip):
            self._lifted_at.append(spot)
            near = Area.between(grip, grip)
            if disturbed := self._station.state.seen.intersection(self._site.seated_in(near)):
                self._station.journal.append(Disturbed(tuple(sorted(disturbed))))
            rig.hand.pick(grip)
            self._look_again_near(spot)
            self.empty_cup()

    def empty_cup(self) -> None:
        """Set down whatever is on the cup, and see which piece it is."""
        parking = self._station.parking
        lying = self._ledger.having(*_LYING, PieceState.LOST)
        unbuilt = [
            self._site.grips[piece]
            for piece in self._site.order
            if self._ledger[piece].state is PieceState.LOOSE
        ]
        in_seats = self._ledger.having(PieceState.SEATED, PieceState.LOST)
        seats = [self._site.grips[piece] for piece in in_seats if piece in self._site.grips] + unbuilt[:1]
        parking.empty_cup(
            np.array([*map(self._ledger.grip, lying), *self._station.state.clutter, *seats]),
            self._site.footprints,
        )
        for spot in [spot for spot in self._station.state.parked if spot not in self._unrecognised]:
            if all(abs(stray - spot) > self._size for stray in self.look(spot)[1]):
                self._station.journal.append(Recognised(spot))
            else:
                self._unrecognised.add(spot)

    def review_parked(self) -> None:
        """Empty the cup, and look again wherever something was set down and not recognised."""
        self._unrecognised.clear()
        self.empty_cup()

    def review_clutter(self) -> None:
        """Look again at what the scan could not make out, and move it if it is still not recognised."""
        self._lifted_at = []
        for spot in self._station.state.clutter:
            self._station.obey()
            self.tidy(spot)
            if all(abs(stray - spot) > self._size / 2 for stray in self.look(spot)[1]):
                self._station.journal.append(Recognised(spot))
        self.start_afresh()

    def clear_seat(self, piece: int) -> None:
        """Move away any other loose piece that lies where this one goes."""
        ledger, seat = self._ledger, self._site.target(piece).apply(self._ledger.pieces[piece].outline[::4])
        for other in ledger.lying_near(self._site.target_grip(piece), self._size):
            if other != piece and np.abs(ledger.outline(other)[::4, None] - seat).min() < CLEAR_OF_SEAT:
                self.lift_away(ledger.grip(other))

    def _look_again_near(self, spot: complex) -> None:
        self._unrecognised = {parked for parked in self._unrecognised if abs(parked - spot) > self._size}

    def _update(self, outline: Points, view: TableView) -> None:
        if not view.shows(outline, 0.0).all():
            return
        likely = self._ledger.lying_near(complex(outline.mean()), self._size / 4)
        likely += self._ledger.having(PieceState.LOST) + self._ledger.overlooked()
        match = self._recogniser.recognise(outline, partial(view.read, view.image), likely)
        if match is None or self._is_in_a_seat(*match):
            return
        piece, pose = match
        entry, own = self._ledger[piece], self._ledger.pieces[piece].outline
        moved = np.abs(pose.apply(own) - entry.pose.apply(own)).max() > UNMOVED
        if entry.state is PieceState.SEATED:
            self._station.notice(f"piece {number_of(piece)} did not stay in its seat; placing it again")
        if moved or entry.state not in _LYING:
            self._ledger.mark_loose(piece, pose, view.gantry)
            self._look_again_near(self._ledger.grip(piece))

    def _is_in_a_seat(self, piece: int, pose: Pose) -> bool:
        """Seams can make a seated piece, or one cut like it, look loose."""
        grip = pose.apply(self._ledger.pieces[piece].grip)
        seated = self._site.seated_in(Area.between(grip, grip))
        return any(abs(self._site.target_grip(other) - grip) < self._site.pitch / 4 for other in seated)

    def _strays(self, view: TableView, found: Findings) -> list[complex]:
        return strays_in(view.area, found, self._known_outlines(view.area), self._size)

    def _known_outlines(self, area: Area) -> list[Points]:
        ledger, near = self._ledger, area.grown(self._size)
        lying = [
            ledger.outline(piece) for piece in ledger.having(*_LYING) if near.contains(ledger.grip(piece))
        ]
        seated = [self._site.target(p).apply(ledger.pieces[p].outline) for p in self._site.seated_in(area)]
        return lying + seated
