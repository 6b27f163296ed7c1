"""Bringing the ledger back in line with what the camera sees."""

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Points, Pose
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import PieceState
from jigsaw_job.records import Recognised
from jigsaw_job.station import Station
from jigsaw_vision.table.recognition import Recogniser
from jigsaw_vision.table.strays import strays_in_view
from jigsaw_vision.table.view import TableView

UNMOVED = 0.25  # mm; within it, the scan's best view of a piece is better than a new one
WHOLE_IN_VIEW = 0.7  # piece sizes from the edge of a photo
RETRY_OFFSETS = (0, 0.08, -0.04 + 0.07j, -0.04 - 0.07j, -0.15, 0.08 + 0.13j, 0.08 - 0.13j)  # in piece sizes

_LYING = PieceState.LOOSE, PieceState.SET_ASIDE


class Recovery:
    def __init__(self, station: Station, ledger: Ledger, site: Site, clutter: list[complex]) -> None:
        self._station, self._ledger, self._site = station, ledger, site
        self._size = station.machine.piece_size
        self._recogniser = Recogniser(ledger.pieces)
        self._clutter = clutter  # what the scan could not make out
        self._lifted_at = clutter * len(RETRY_OFFSETS)
        self._puzzling: set[complex] = set()  # parking spots whose piece was looked at and not recognised

    def survey(self, spot: complex) -> TableView:
        """Photograph a spot, and correct the puzzle's drift if part of it is in view."""
        view = self._station.photographer.look(spot)
        if self._site.measure(view):
            self._station.notice("the placed pieces have shifted; following them")
        return view

    def look(self, spot: complex) -> TableView:
        """Survey a spot, and recognise the loose pieces in view if they may have moved."""
        view = self.survey(spot)
        if self._strays(view) or self._lying_near(spot):
            finder = self._station.rig.new_finder()
            finder.add(view.photo)
            findings = finder.finish()
            for outline in [p.outline for p in findings.pieces] + [r.outline for r in findings.rejects]:
                self._update(outline, view)
        return view

    def tidy(self, spot: complex) -> TableView:
        """Look at a spot, and lift away whatever lies in view that is not a known piece by itself."""
        view = self.look(spot)
        for stray in self._strays(view):
            cut_off = not view.area.grown(-WHOLE_IN_VIEW * self._size).contains(stray)
            left = self._strays(self.look(stray)) if cut_off else [stray]
            if near := [other for other in left if abs(other - stray) < self._size / 2]:
                self.lift_away(near[0])
        return view

    def lift_away(self, spot: complex) -> None:
        """Move the top piece at a spot to bare table, where it can be recognised."""
        lifts = sum(abs(spot - earlier) < self._size / 4 for earlier in self._lifted_at)
        # If the last try failed, the cup may have been on the piece's edge.
        grip = spot + RETRY_OFFSETS[lifts % len(RETRY_OFFSETS)] * self._size
        rig = self._station.rig
        if lifts < len(RETRY_OFFSETS) and rig.machine.may_touch(grip) and rig.reaches(grip):
            self._lifted_at.append(spot)
            rig.hand.pick(grip)
            self._look_again_near(spot)
            self.empty_cup()

    def empty_cup(self) -> None:
        """Set down whatever is on the cup, and see which piece it is."""
        parking = self._station.parking
        lying = self._ledger.having(*_LYING, PieceState.LOST)
        parking.empty_cup(np.array([*map(self._ledger.grip, lying), *self._clutter]), self._site.footprint)
        for spot in [spot for spot in self._station.state.parked if spot not in self._puzzling]:
            if all(abs(stray - spot) > self._size for stray in self._strays(self.look(spot))):
                self._station.journal.append(Recognised(spot))
            else:
                self._puzzling.add(spot)

    def _look_again_near(self, spot: complex) -> None:
        self._puzzling = {parked for parked in self._puzzling if abs(parked - spot) > self._size}

    def _lying_near(self, spot: complex) -> list[int]:
        return [p for p in self._ledger.having(*_LYING) if abs(self._ledger.grip(p) - spot) < self._size / 4]

    def _update(self, outline: Points, view: TableView) -> None:
        if not view.shows(outline, 0.0).all():
            return
        likely = self._lying_near(complex(outline.mean())) + self._ledger.having(PieceState.LOST)
        match = self._recogniser.recognise(outline, view, likely)
        if match is None or self._is_in_a_seat(*match):
            return
        piece, pose = match
        entry, corners = self._ledger[piece], self._ledger.pieces[piece].corners
        moved = np.abs(pose.apply(corners) - entry.pose.apply(corners)).max() > UNMOVED
        if entry.state is PieceState.SEATED:
            self._station.notice(f"piece {piece} did not stay in its seat; placing it again")
        if moved or entry.state not in _LYING:
            self._ledger.mark_loose(piece, pose)
            self._look_again_near(self._ledger.grip(piece))

    def _is_in_a_seat(self, piece: int, pose: Pose) -> bool:
        """Seams can make a seated piece, or one cut like it, look loose."""
        grip = pose.apply(self._ledger.pieces[piece].grip)
        seated = self._site.seated_in(Area.between(grip, grip))
        return any(abs(self._site.target_grip(other) - grip) < self._site.pitch / 4 for other in seated)

    def _strays(self, view: TableView) -> list[complex]:
        return strays_in_view(view, self._station.backdrop, self._known_outlines(view.area), self._size)

    def _known_outlines(self, area: Area) -> list[Points]:
        ledger, near = self._ledger, area.grown(self._size)
        lying = [
            ledger.outline(piece) for piece in ledger.having(*_LYING) if near.contains(ledger.grip(piece))
        ]
        seated = [self._site.target(p).apply(ledger.pieces[p].outline) for p in self._site.seated_in(area)]
        return lying + seated
