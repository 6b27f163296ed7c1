"""Photographing the staging area until every piece has been seen whole and alone."""

import math
from pathlib import Path

import numpy as np

from jigsaw_bringup.job.events import Phase
from jigsaw_bringup.job.station import Station
from jigsaw_bringup.job.strays import strays_within
from jigsaw_core.batch import BATCH_NAME, encode_batch
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Findings
from jigsaw_core.storage import read_bytes, write_atomically
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import serpentine

SCAN_FOLDER = "scan"
MAX_ROUNDS = 10
MAX_LIFTS = 3  # at one spot
EDGE_MARGIN = 3.0  # mm of bare table that a photo needs beyond a piece
PHOTO_SECONDS = 3.5  # a first guess, with the move


class Scan:
    """The journal says which photos exist, and which of them a moved piece has put out of date."""

    def __init__(self, station: Station) -> None:
        self._station, self._journal = station, station.journal
        self._machine, self._photographer = station.machine, station.photographer
        self._folder = station.folder / SCAN_FOLDER
        self._folder.mkdir(exist_ok=True)
        self._finder = station.rig.new_finder()
        self._studied: dict[int, tuple[str, complex]] = {}  # the file and position of each photo, by number

    def run(self) -> tuple[Findings, list[complex]]:
        """Return the pieces, and where things lie that could not be made out."""
        findings, strays = self._survey()
        cup_in_doubt = bool(self._journal.read("lifted"))
        for _ in range(MAX_ROUNDS):
            taken = np.array([*(piece.grip for piece in findings.pieces), *strays], complex)
            if cup_in_doubt:
                self._station.parking.empty_cup(taken)
            looked_at = [stray for stray in strays if self._count_near("closer", stray)]
            acted = [self._separate(stray, taken) for stray in looked_at]
            for stray in strays:
                if not self._count_near("closer", stray):
                    self._journal.append("closer", at=stray)
                    acted.append(True)
            if not (any(acted) or cup_in_doubt):
                break
            findings, strays = self._survey()
            cup_in_doubt = False
        return findings, strays

    def _separate(self, stray: complex, taken: Points) -> bool:
        """Lift a piece out of what even a photo from straight above could not make out."""
        self._station.obey()
        if self._count_near("lifted", stray) >= MAX_LIFTS:
            return False
        self._station.notice(f"pieces touch at x = {stray.real:.0f}, y = {stray.imag:.0f}; moving one away")
        # The piece may fall anywhere on its way, so that whole stretch is photographed again.
        way = self._station.parking.choose(stray, taken) - stray
        steps = math.ceil(abs(way) / self._machine.piece_size)
        self._journal.append(
            "lifted", at=stray, way=[stray + way * step / steps for step in range(steps + 1)]
        )
        if self._station.hand.pick(stray) is not Touch.NOTHING:
            self._station.parking.empty_cup(taken)
        return True

    def _count_near(self, kind: str, spot: complex) -> int:
        near = self._machine.piece_size / 2
        return sum(abs(complex(*record["at"]) - spot) < near for record in self._journal.read(kind))

    def _survey(self) -> tuple[Findings, list[complex]]:
        spots, stored = self._replay()
        if not self._studied.keys() <= stored.keys():
            self._finder, self._studied = self._station.rig.new_finder(), {}
        for number in sorted(stored.keys() - self._studied.keys()):
            path, gantry = stored[number]
            self._finder.add(Photo(str(path), read_bytes(path), gantry))
            self._studied[number] = path.name, gantry
        shots = {(spot, self._folder / f"{n:05d}"): n for n, spot in enumerate(spots) if n not in stored}
        self._station.report(Phase.SCANNING, len(stored), len(spots), PHOTO_SECONDS)
        for shot, view in self._photographer.take(list(shots), self._finder.add):
            file, gantry = self._studied[shots[shot]] = Path(view.photo.name).name, view.gantry
            self._journal.append("photo", number=shots[shot], file=file, gantry=gantry)
            self._station.report(Phase.SCANNING, len(self._studied), len(spots), PHOTO_SECONDS)
        write_atomically(
            self._folder / BATCH_NAME, encode_batch(dict(self._studied[n] for n in sorted(self._studied)))
        )
        findings = self._finder.finish()
        size, staging = self._machine.piece_size, self._machine.staging
        strays = (spot for reject in findings.rejects for spot in strays_within(reject.outline, size))
        return findings, [spot for spot in strays if staging.contains(spot)]

    def _replay(self) -> tuple[list[complex], dict[int, tuple[Path, complex]]]:
        """Return the middle of each photo that is wanted, and the file and position of those up to date."""
        viewer, size = self._photographer.viewer, self._machine.piece_size
        spots = serpentine(self._machine.staging.grown(EDGE_MARGIN), viewer.field, size)
        stored = {}
        for record in self._journal.read("photo", "closer", "lifted", "parked"):
            if record["kind"] == "photo":
                stored[record["number"]] = self._folder / record["file"], complex(*record["gantry"])
                continue
            changed = [complex(*point) for point in record.get("way", [record["at"]])]
            if record["kind"] == "closer":
                spots += changed
                continue
            for point in changed:
                if not self._machine.staging.grown(-size).contains(point) and all(
                    abs(point - spot) > size / 2 for spot in spots
                ):
                    spots.append(point)
            stored = {
                number: (path, gantry)
                for number, (path, gantry) in stored.items()
                if not viewer.area_seen_from(gantry).grown(size / 2).encloses(np.array(changed)).any()
            }
        return spots, stored
