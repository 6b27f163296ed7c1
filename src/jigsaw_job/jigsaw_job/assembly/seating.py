"""Bringing the held piece home in its seat, by touch if the cup can feel, and by camera if not."""

import math

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_job.assembly.holding import HoldCheck
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.site import Site
from jigsaw_job.assembly.tugging import Tugger
from jigsaw_job.station import Station
from jigsaw_motion.hand import Approach, Touch
from jigsaw_motion.search import Seating, SeatModel, SeatSearch
from jigsaw_motion.tracking import Carry

# Strokes, and the σ in mm of the piece's own error if not the usual one. A photo follows each that fails.
SEARCHES = ((32, None), (110, 0.3))
# Heights above the seated pieces nearby, in thicknesses.
LEVEL, ON_TOP = 0.05, 0.75
THICK_PIECE, STEADY = 0.15, 0.03  # a piece that stays this near to level, this steadily, is only thick
STEADY_STROKES = 6


def seating_at(height: float, level: float) -> Seating:
    return (
        Seating.SEATED
        if height < level + LEVEL
        else Seating.PARTLY
        if height < level + ON_TOP
        else Seating.HIGH
    )


class Seater:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recovery: Recovery) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery
        self.model, self._tugger = SeatModel(), Tugger(station, ledger, site)
        self._hold = HoldCheck(station, ledger, site, recovery)

    def seat(self, piece: int) -> tuple[Touch, float]:
        """Return ONE_PIECE if the piece is seated and released, with the height last felt."""
        station, site = self._station, self._site
        carry = site.carry(piece)
        if station.machine.strips and piece == site.order[0]:
            if not self._hold.is_held(piece):
                return Touch.NOTHING, math.nan
            site.tracker.allow_nudge(carry.place)
            height = station.hand.press(carry.place, carry.turn, Approach.INTO_STRIPS)
        elif not site.seated_neighbours(piece):
            height = self._press(carry, site.tracker.aim(carry).mean, Approach.TRAVEL)
        elif not station.machine.has_seat_sensor:
            if station.dwells.are_sensed:  # the piece may fall at any point of its way
                self._press(carry, site.tracker.aim(carry).mean, Approach.TRAVEL)
            return self._tugger.seat(piece) if self._hold.is_held(piece) else Touch.NOTHING, math.nan
        else:
            for strokes, own_error in SEARCHES:
                touch, height = self._search(piece, carry, strokes, own_error)
                if touch is not Touch.STACK or station.controls.skipping:
                    break
                site.tracker.allow_nudge(carry.place, 0.5, 0.001)
                self._recovery.survey(carry.place)
            if touch is Touch.ONE_PIECE:
                station.dwells.let_go()
            return touch, height
        if Touch.of(height) is Touch.ONE_PIECE:
            station.dwells.let_go()
        return Touch.of(height) if station.machine.has_seat_sensor else self._tugger.look_at(piece), height

    def _search(self, piece: int, carry: Carry, strokes: int, own_error: float | None) -> tuple[Touch, float]:
        site, heights = self._site, []
        search = SeatSearch(self.model, site.tracker.aim(carry), site.reach, own_error)
        level = site.level(piece) or 1.0
        for stroke in range(strokes):
            if stroke:
                height = self._press(carry, place := search.next_place(), Approach.SLIDE)
            else:
                place, height = self._touch_down(piece, carry, search, level)
            heights.append(height)
            if Touch.of(height) is Touch.NOTHING:
                return Touch.NOTHING, height
            search.record(place, seating := seating_at(height, level))
            if seating is Seating.SEATED:
                site.tracker.learn_from_seating(carry, search.conclude())
                return Touch.ONE_PIECE, height
            latest = heights[-STEADY_STROKES:]
            if (
                len(latest) == STEADY_STROKES
                and max(latest) < level + THICK_PIECE
                and np.ptp(latest) < STEADY
            ):
                site.tracker.allow_nudge(carry.place)  # it has dragged the puzzle about
                return Touch.ONE_PIECE, height
            if self._station.controls.skipping or height > level + 1 + ON_TOP:
                break
        return Touch.STACK, height

    def _touch_down(self, piece: int, carry: Carry, search: SeatSearch, level: float) -> tuple[Floats, float]:
        """Return the place and the height felt, once it is safe to slide. That is 0 if the cup is empty."""
        dwells, place = self._station.dwells, search.next_place()
        height = self._press(carry, place, Approach.TRAVEL)
        if dwells.are_sensed:
            return place, height if self._hold.is_held(piece) else 0.0
        if seating_at(height, level) is Seating.PARTLY:
            self._station.rig.clock.sleep(dwells.seal)  # if it fell, it lies where the cup seals on it again
        elif seating_at(height, level) is Seating.HIGH:
            if not self._hold.is_held(piece):
                return place, 0.0
            search.record(place, Seating.HIGH)
            height = self._press(carry, place := search.lift_off(), Approach.TRAVEL)
        return place, height

    def _press(self, carry: Carry, place: Floats, approach: Approach) -> float:
        return self._station.hand.press(*carry.shifted(place), approach)
