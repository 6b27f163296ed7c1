"""The final check: a piece counts as seated only once a photo shows it so."""

import numpy as np

from jigsaw_core.area import Area
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.records import SeenSeated
from jigsaw_job.scanning import PHOTO_SECONDS
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import serpentine
from jigsaw_vision.table.evidence import Evidence

OVERLAP = 3.0  # mm, as seams cannot be judged at a photo's very edge
MAX_REPAIRS = 10  # a round; more than that is no accident, and is left to the operator


class Checker:
    def __init__(self, station: Station, ledger: Ledger, site: Site, recovery: Recovery) -> None:
        self._station, self._ledger, self._site, self._recovery = station, ledger, site, recovery

    def unseen(self) -> list[int]:
        return sorted(set(self._ledger.having(PieceState.SEATED)) - self._station.state.seen)

    def photograph(self) -> None:
        """Look at every seated piece that no photo has confirmed yet."""
        self._recovery.empty_cup()
        frames = self._cover(self.unseen())
        last_frame = {piece: number for number, (_, pieces) in enumerate(frames) for piece in pieces}
        evidence = Evidence(self._station.backdrop)
        for number, (spot, pieces) in enumerate(frames):
            self._station.report(Phase.CHECKING, number, len(frames), PHOTO_SECONDS)
            evidence.add(self._recovery.survey(spot), self._site.expected(pieces))
            judged = [piece for piece in pieces if last_frame[piece] == number]
            if seated := list(filter(evidence.shows_in_place, judged)):
                self._station.journal.append(SeenSeated(tuple(seated)))

    def repair(self) -> None:
        """Feel the seats that look wrong: note a piece that is missing, and lift off one that is askew."""
        for piece in self.unseen()[:MAX_REPAIRS]:
            self._station.obey()
            self._station.notice(f"the photos do not show piece {piece} in its seat; checking it by touch")
            grip = self._site.target_grip(piece)
            evidence = Evidence(self._station.backdrop)
            evidence.add(self._recovery.tidy(grip), self._site.expected([piece]))
            if self._ledger[piece].state is PieceState.SEATED:
                touch = self._station.hand.press(grip)
                if touch is Touch.STACK:
                    self._recovery.lift_away(grip)
                elif touch is Touch.NOTHING or not evidence.shows_face(piece):
                    self._ledger.mark_lost(piece)

    def _cover(self, pieces: list[int]) -> list[tuple[complex, list[int]]]:
        """Return the middle of each photo to take, and the pieces that it shows all or part of."""
        if not pieces:
            return []
        field, sides = self._station.photographer.viewer.field, self._site.target_sides(pieces)
        frames = []
        for spot in serpentine(Area.around(sides).grown(OVERLAP / 2), field, OVERLAP):
            shown = field.encloses(sides - spot + field.centre).any(axis=(1, 2))
            if shown.any():
                frames.append((spot, np.compress(shown, pieces).tolist()))
        return frames
