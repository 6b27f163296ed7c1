"""Making sure that the cup still holds its piece, before it slides.

A piece that fell at its seat feels just like a held one, and an empty cup that slid over it would drag it.
"""

from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import PieceState
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch


class HoldCheck:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recovery: Recovery) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery

    def is_held(self, piece: int) -> bool:
        """Use the vacuum sensor, or else touch, or else a photo. The last two take the cup off the seat."""
        if self._station.dwells.are_sensed:
            return bool(self._station.hand.holding())
        return self._is_felt(piece) if self._station.machine.has_seat_sensor else self._seat_is_bare(piece)

    def _is_felt(self, piece: int) -> bool:
        """Press where a piece that lies on the seat cannot reach: on another seat, or where this one lay."""
        ledger, site, size = self._ledger, self._site, self._station.machine.piece_size
        seat, spot, beneath = site.grips[piece], ledger.grip(piece), Touch.NOTHING
        apart = {other: abs(grip - seat) for other, grip in site.grips.items()}
        for other in sorted((other for other in apart if apart[other] > size), key=apart.__getitem__):
            state = ledger[other].state
            if state is not PieceState.LOST and not ledger.lying_near(site.grips[other], size):
                spot = site.target_grip(other)
                beneath = Touch.ONE_PIECE if state is PieceState.SEATED else Touch.NOTHING
                break
        return Touch.of(self._station.hand.press(spot, site.carry(piece).turn)) > beneath

    def _seat_is_bare(self, piece: int) -> bool:
        seat = self._site.target_grip(piece)
        _, strays = self._recovery.look(seat)
        covered = any(abs(stray - seat) < self._site.pitch for stray in strays)
        return self._ledger[piece].state is PieceState.HELD and not covered
