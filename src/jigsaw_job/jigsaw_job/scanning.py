"""Photographing the staging area until every piece has been seen whole and alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.batch import BATCH_NAME, encode_batch
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points, signed_area
from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.storage import read_bytes, write_atomically
from jigsaw_job.batches import scan_folder
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.parking import GRIPS_A_LIFT, retry_offset
from jigsaw_job.records import AskedToTurnOver, CloserPhotoWanted, Lifted, ScanPhoto, ScanWidened
from jigsaw_job.rig import Finder
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch
from jigsaw_motion.scan import serpentine, serpentine_around
from jigsaw_vision.table.overlaps import disagreements
from jigsaw_vision.table.strays import loose_pieces, strays_in, without_edge_artefacts

MAX_ROUNDS = 10
MAX_LIFTS = 3  # at one spot
SMALLEST_STRAY = 0.03  # of the square of piece_size
EDGE_MARGIN = 3.0  # mm of bare table that a photo needs beyond a piece
BUILT_POINTS = 24  # each way, that stand for a puzzle under way
PHOTO_SECONDS = 3.5  # a first guess, with the move


class Scan:
    """The journal says which photos exist, and which of them a moved piece has put out of date."""

    def __init__(self, station: Station, may_touch: bool = True) -> None:
        self._station, self._journal, self.may_touch = station, station.journal, may_touch
        self._machine, self._photographer = station.machine, station.photographer
        self._finder: Finder | None = None
        self._studied: dict[int, tuple[str, complex]] = {}  # the file and position of each photo, by number
        self._outlines: dict[str, list[Points]] = {}  # that each of those files shows
        self._found: Findings | None = None
        self._homed_in_batch: int | None = None  # if a lifted piece may then have been on the cup

    def note_homing(self) -> None:
        """A piece that was on the cup at a stop rides home, and may fall anywhere on the way."""
        kinds = [type(each) for each in self._journal.state.scan if isinstance(each, Lifted | ScanWidened)]
        if kinds[-1:] == [Lifted]:
            self._homed_in_batch = self._journal.state.batch

    def widen(self) -> bool:
        """If a stop may have lost a piece, have the next run cover wherever the head has been, and say so."""
        home = self._station.home
        if self._homed_in_batch != self._journal.state.batch or home is None or not self.may_touch:
            return False
        self._station.notice("a piece may have fallen when the job stopped; scanning the whole table again")
        self._journal.append(ScanWidened(home))
        self._homed_in_batch, self._finder, self._found = None, None, None
        return True

    def run(self, doubted: Sequence[Piece] = ()) -> tuple[Findings, list[complex]]:
        """Return the pieces, and where other things lie. `doubted` pieces are moved and seen afresh."""
        findings, strays = self.survey()
        if self.may_touch and any(isinstance(record, Lifted) for record in self._journal.state.scan):
            self._station.parking.empty_cup(self.taken(findings, strays))
        self._lift_once_at([piece.grip for piece in doubted], findings, strays)
        for _ in range(MAX_ROUNDS):
            findings, strays = self.survey()
            unseen = [stray for stray in strays if not self._count_near(CloserPhotoWanted, stray)]
            tangled = [
                stray
                for stray in strays
                if self.may_touch and stray not in unseen and self._count_near(Lifted, stray) < MAX_LIFTS
            ]
            if not (unseen or tangled):
                return findings, strays
            for stray in unseen:
                self._journal.append(CloserPhotoWanted(stray))
            self._lift_once_at(tangled, findings, strays)
        return self.survey()

    def overlaps(self) -> tuple[tuple[complex, ...], ...]:
        photos = [(gantry, self._outlines[file]) for file, gantry in self._studied.values()]
        return tuple(disagreements(photos, self._photographer.viewer.field))

    def seen_from(self, piece: Piece) -> complex:
        return dict(self._studied.values())[Path(piece.photo).name]

    def taken(self, findings: Findings, strays: list[complex]) -> Points:
        """Return points that a parked piece must keep away from."""
        taken = np.array([*(piece.grip for piece in findings.pieces), *strays], complex)
        if built := self._built_area():
            x, y = (np.linspace(*span, BUILT_POINTS) for span in (built.x, built.y))
            return np.append(taken, x + 1j * y[:, None])
        return taken

    @property
    def _folder(self) -> Path:
        return scan_folder(self._station, self._journal.state.batch)

    def _built_area(self) -> Area | None:
        begun = any(each.state is PieceState.SEATED for each in self._journal.state.pieces.values())
        return self._station.puzzle_area if begun else None

    def _lift_once_at(self, spots: list[complex], findings: Findings, strays: list[complex]) -> None:
        """One lift may free or shift all that lies near, so nothing there is touched before another look."""
        lifted: list[complex] = []
        for spot in spots:
            if all(abs(spot - earlier) > self._machine.piece_size for earlier in lifted):
                lifted.append(spot)
                self._move_away(spot, findings, strays)

    def _move_away(self, spot: complex, findings: Findings, strays: list[complex]) -> None:
        """Lift a piece out of what lies at a spot, such as two that touch, and set it down by itself."""
        station, size = self._station, self._machine.piece_size
        station.obey()
        station.notice(f"no piece is clear at x = {spot.real:.0f}, y = {spot.imag:.0f}; moving what is there")
        near = Area.between(spot, spot).grown(size)
        others = (piece.outline for piece in findings.pieces if size / 4 < abs(piece.grip - spot) < 3 * size)
        pieces = tuple(piece for piece in findings.pieces if abs(piece.grip - spot) < 3 * size)
        grips = strays_in(near, replace(findings, pieces=pieces), others, size)
        grip = min(grips, key=lambda grip: abs(grip - spot), default=None)
        if grip is None or abs(grip - spot) > size or not station.rig.reaches(grip):
            self._journal.append(Lifted(spot, (spot,)))
            return
        # The piece may fall anywhere on its way, so that whole stretch is photographed again.
        taken = self.taken(findings, strays)
        end = station.parking.choose(grip, taken)
        way = np.linspace(grip, end, math.ceil(abs(end - grip) / size) + 1)
        tried, parked = self._count_near(Lifted, spot) % MAX_LIFTS * GRIPS_A_LIFT, len(station.state.parked)
        points = (grip + size * retry_offset(tried + tries) for tries in range(GRIPS_A_LIFT))
        self._journal.append(Lifted(spot, (spot, *way.tolist())))
        for point in filter(station.rig.reaches, points):
            if station.hand.pick(point) is not Touch.NOTHING:
                station.parking.empty_cup(taken)
            if len(station.state.parked) > parked:
                return

    def _count_near(self, kind: type[Lifted] | type[CloserPhotoWanted], spot: complex) -> int:
        near = self._machine.piece_size / 2
        return sum(isinstance(each, kind) and abs(each.at - spot) < near for each in self._journal.state.scan)

    def survey(self) -> tuple[Findings, list[complex]]:
        spots, stored = self.list_photos()
        if not (self._found and len(spots) == len(stored) == len(self._studied)):
            self._found = None  # until the photos are complete, as a fault may come first
            self._found = self._find_pieces(spots, stored)
        findings = loose_pieces(self._found, self._machine.piece_size, self._built_area())
        smallest = SMALLEST_STRAY * self._machine.piece_size**2
        strays = (
            complex(r.outline.mean()) for r in findings.rejects if abs(signed_area(r.outline)) > smallest
        )
        return findings, [stray for stray in strays if self._machine.may_touch(stray)]

    def _find_pieces(self, spots: list[complex], stored: dict[int, tuple[Path, complex]]) -> Findings:
        """Take the photos that are missing, and start afresh if the finder has seen one that is stale."""
        if self._finder is None or not self._studied.keys() <= stored.keys():
            self._finder, self._studied = self._station.rig.new_finder(), {}
        for number in sorted(stored.keys() - self._studied.keys()):
            path, gantry = stored[number]
            self._study(Photo(str(path), read_bytes(path), gantry))
            self._studied[number] = path.name, gantry
        self._folder.mkdir(exist_ok=True)
        shots = {(spot, self._folder / f"{n:05d}"): n for n, spot in enumerate(spots) if n not in stored}
        self._station.report(Phase.SCANNING, len(stored), len(spots), PHOTO_SECONDS)
        for shot, view in self._photographer.take(list(shots), self._study):
            file, gantry = self._studied[shots[shot]] = Path(view.photo.name).name, view.gantry
            self._journal.append(ScanPhoto(shots[shot], file, gantry))
            self._station.report(Phase.SCANNING, len(self._studied), len(spots), PHOTO_SECONDS)
        positions = dict(self._studied[number] for number in sorted(self._studied))
        write_atomically(self._folder / BATCH_NAME, encode_batch(positions))
        frames = [self._photographer.viewer.area_seen_from(gantry) for gantry in positions.values()]
        return without_edge_artefacts(self._finder.finish(), frames, self._machine.piece_size)

    def _study(self, photo: Photo) -> None:
        assert self._finder
        self._outlines[Path(photo.name).name] = [seen.outline for seen in self._finder.add(photo)]

    def list_photos(self) -> tuple[list[complex], dict[int, tuple[Path, complex]]]:
        """Return the middle of each photo that is wanted, and the file and position of those up to date."""
        viewer, size = self._photographer.viewer, self._machine.piece_size
        area = self._machine.staging.grown(EDGE_MARGIN)
        bare = self._built_area() if self._machine.shares_table else self._machine.assembly
        spots = (
            serpentine_around(area, bare, viewer.field, size)
            if bare
            else serpentine(area, viewer.field, size)
        )
        stored = {}
        for record in self._journal.state.scan:
            if isinstance(record, ScanPhoto):
                stored[record.number] = self._folder / record.file, record.gantry
                continue
            if isinstance(record, CloserPhotoWanted):
                spots.append(record.at)
                continue
            if isinstance(record, ScanWidened):
                home = Area.between(record.home, record.home).grown(size)  # it may hang by its edge
                seen = self._photographer.with_cup_range(Area.enclosing(area, self._machine.building_area))
                whole = Area.enclosing(seen, home)
                spots, stored = serpentine(whole, viewer.field, size), {}
                continue
            if isinstance(record, AskedToTurnOver):
                changed = record.spots
            else:
                changed = record.way if isinstance(record, Lifted) else (record.at,)
            well_covered = self._machine.staging.grown(-size)
            for point in changed:
                if not well_covered.contains(point) and abs(np.array(spots) - point).min() > size / 2:
                    spots.append(point)
            stored = {
                number: (path, gantry)
                for number, (path, gantry) in stored.items()
                if not viewer.area_seen_from(gantry).grown(size / 2).encloses(np.array(changed)).any()
            }
        return spots, stored
