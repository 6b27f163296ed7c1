"""The final check: a piece counts as seated only once a photo shows it so."""

import numpy as np

from jigsaw_bringup.job.events import Phase, PieceState
from jigsaw_bringup.job.evidence import Evidence
from jigsaw_bringup.job.ledger import Ledger
from jigsaw_bringup.job.recovery import Recovery
from jigsaw_bringup.job.scanning import PHOTO_SECONDS
from jigsaw_bringup.job.site import Site
from jigsaw_bringup.job.station import Station
from jigsaw_core.machine import Area
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import serpentine

OVERLAP = 3.0  # mm, as seams cannot be judged at a photo's very edge
MAX_REPAIRS = 10  # a round; more than that is no accident, and is left to the operator


class Checker:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recovery: Recovery) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery
        self._seen: dict[int, object] = {}  # each piece's ledger entry when a photo showed it seated

    def seen(self) -> list[int]:
        return [piece for piece, entry in self._seen.items() if self._ledger[piece] is entry]

    def unseen(self) -> list[int]:
        return sorted(set(self._ledger.having(PieceState.SEATED)) - set(self.seen()))

    def photograph(self) -> None:
        """Look at every seated piece that no photo has confirmed yet."""
        self._recovery.empty_cup()
        pieces = self.unseen()
        spots = self._cover(pieces) if pieces else []
        evidence = Evidence(self._site, self._station.backdrop())
        for done, spot in enumerate(spots):
            self._station.report(Phase.CHECKING, done, len(spots), PHOTO_SECONDS)
            view = self._station.photographer.look(spot)
            self._site.measure(view)
            evidence.add(view, self._site.seated_in(view.area))
        self._seen |= {piece: self._ledger[piece] for piece in pieces if evidence.shows_seated(piece)}

    def repair(self) -> None:
        """Feel the seats that look wrong: find a piece that is missing, and lift off one that is askew."""
        for piece in self.unseen()[:MAX_REPAIRS]:
            self._station.obey()
            self._station.notice(f"the photos do not show piece {piece} in its seat; checking it by touch")
            grip = self._site.target_grip(piece)
            self._recovery.tidy(grip)
            if self._ledger[piece].state is not PieceState.SEATED:
                continue
            touch = self._station.hand.press(grip)
            if touch is Touch.STACK:
                self._recovery.lift_away(grip)
            elif touch is Touch.NOTHING:
                self._ledger.set(piece, PieceState.LOST)
                self._recovery.find(piece)

    def _cover(self, pieces: list[int]) -> list[complex]:
        field = self._station.photographer.viewer.field
        points = self._site.target_sides(pieces).ravel()
        spots = np.array(serpentine(Area.around(points).grown(OVERLAP / 2), field, OVERLAP))
        frames = (Area.between(spot - field.size / 2, spot + field.size / 2) for spot in spots.tolist())
        return [frame.centre for frame in frames if frame.encloses(points).any()]
