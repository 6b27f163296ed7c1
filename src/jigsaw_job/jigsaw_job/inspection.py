"""Looking before touching: the table must be as the journal says, or nothing on it is moved."""

from collections.abc import Callable
from functools import partial

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.devices import Photo
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, signed_area
from jigsaw_core.pieces import Findings
from jigsaw_core.storage import read_bytes
from jigsaw_job.assembly.building import Build
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.records import FoundBare
from jigsaw_job.scanning import PHOTO_SECONDS, Scan
from jigsaw_job.station import Station
from jigsaw_motion.probing import FIRM_LIFT, descend_until_touch
from jigsaw_motion.scan import serpentine
from jigsaw_vision.table.coverage import Coverage
from jigsaw_vision.table.sightings import Sightings
from jigsaw_vision.table.view import TableView

OVERLAP = 0.1  # of a piece's size, between photos; also the rim of the area that is left out
SAMPLE_PHOTOS = 3  # of the loose pieces
HIDDEN_BY_A_PIECE = 2  # how many others a fallen piece can make unrecognisable
LARGEST_TANGLE = 2.0  # piece sizes squared, or about seven pieces
PROBE_STEP = 1.0  # mm


def require_bare_table(station: Station) -> None:
    coverage = _survey_assembly_area(station)
    backdrop = coverage.commonest_colour()
    if len(covered := coverage.covered(backdrop)):
        raise _not_bare("the assembly area is not bare", covered)
    require_table_height(station, station.machine.building_area.centre)
    station.journal.append(FoundBare(backdrop))


def require_only_loose_pieces(station: Station, scan: Scan) -> None:
    """A shared table has no bare area, so its scan must show nothing as large as a built part."""
    require_same_photos(station, scan)
    (findings, strays), size = scan.survey(), station.machine.piece_size
    for reject in findings.rejects:
        if abs(signed_area(reject.outline)) > LARGEST_TANGLE * size**2:
            raise _not_bare("the table holds more than loose pieces", reject.outline)
    spot = station.parking.choose(station.hand.position[0], scan.taken(findings, strays))
    coverage = Coverage(Area.between(spot, spot).grown(size / 3), size)
    coverage.add(station.photographer.look(spot), Findings((), "mm"))
    require_table_height(station, spot)
    station.journal.append(FoundBare(coverage.commonest_colour()))


def require_same_scan(station: Station, scan: Scan) -> None:
    """Before any piece is placed, the assembly area is still bare and the stored photos are still true."""
    if station.puzzle_area:
        _require_nothing_else(station, _survey_assembly_area(station), [], len(station.state.parked) + 1)
    require_same_photos(station, scan)


def require_same_photos(station: Station, scan: Scan) -> None:
    stored, viewer = list(scan.list_photos()[1].values()), station.photographer.viewer
    for path, gantry in stored[:: max(1, len(stored) // SAMPLE_PHOTOS)]:
        then, now = (Coverage(viewer.area_seen_from(gantry), station.machine.piece_size) for _ in range(2))
        views = (
            viewer.view(Photo(str(path), read_bytes(path), gantry)),
            station.photographer.look(gantry + viewer.field.centre),
        )
        for coverage, view in zip((then, now), views, strict=True):
            coverage.add(view, station.find_in(view))
        if len(changed := now.changed(then)):
            raise _mismatch(f"the loose pieces at {_place(changed)} are not as {path} shows them")


def require_same_build(station: Station, build: Build) -> None:
    """Most pieces must lie where the journal has them. The job itself can find the few that do not."""
    ledger, site, sightings = build.ledger, build.site, Sightings(station.backdrop)

    def compare(view: TableView) -> None:
        sightings.add(view, site.measure(view))

    seated, lying = ledger.having(PieceState.SEATED), ledger.having(PieceState.LOOSE, PieceState.SET_ASIDE)
    if station.state.refill:  # a person has been moving the loose pieces, and the job will scan them afresh
        lying = []
        if not seated:
            return
    coverage, sampled = _survey_assembly_area(station, compare), set()
    for chosen in lying[:: max(1, len(lying) // SAMPLE_PHOTOS)]:
        if chosen not in sampled:
            view = station.photographer.look(ledger.grip(chosen))
            shown = [piece for piece in lying if view.area.contains(ledger.grip(piece))]
            sightings.add(view, [(ledger.pieces[piece], ledger[piece].pose) for piece in shown])
            sampled.update(shown)
    on_the_move = len(ledger.having(PieceState.HELD, PieceState.LOST)) + len(station.state.parked) + 1
    for name, pieces in (("placed", seated), ("loose", sorted(sampled))):
        missing = sum(not sightings.shows_in_place(piece) for piece in pieces)
        if missing > len(pieces) / 2 + HIDDEN_BY_A_PIECE * (on_the_move - 1):
            raise _mismatch(f"{missing} of {len(pieces)} {name} pieces are not where it has them")
    known = [pose.apply(piece.outline) for piece, pose in site.expected(seated)]
    _require_nothing_else(station, coverage, [*known, *map(ledger.outline, lying)], on_the_move)


def _survey_assembly_area(
    station: Station, study: Callable[[TableView], None] = lambda view: None
) -> Coverage:
    assert station.puzzle_area
    size = station.machine.piece_size
    area = station.puzzle_area.grown(-OVERLAP * size)
    coverage, spots = (
        Coverage(area, size),
        serpentine(area, station.photographer.viewer.field, OVERLAP * size),
    )
    station.report(Phase.INSPECTING, 0, len(spots), PHOTO_SECONDS)
    for done, view in enumerate(station.photographer.look_at_each(spots), 1):
        coverage.add(view, station.find_in(view))
        study(view)
        station.report(Phase.INSPECTING, done, len(spots), PHOTO_SECONDS)
    return coverage


def _require_nothing_else(
    station: Station, coverage: Coverage, known: list[Points], on_the_move: int
) -> None:
    """Allow for the pieces that were parked, lost or on the cup. A piece fills half of its size squared."""
    covered = coverage.covered(station.backdrop, known)
    if coverage.area_of(covered) > on_the_move * station.machine.piece_size**2 / 2:
        raise _mismatch(f"it has nothing in the assembly area at {_place(covered)}")


def require_table_height(station: Station, spot: complex) -> None:
    """A table that is not where the machine file says would make every touch read wrong."""
    machine, hand = station.machine, station.hand
    if not machine.has_seat_sensor:
        return
    table = station.rig.calibration.table.at(spot)
    lowest = max(table - machine.piece_thickness / 2 - FIRM_LIFT, machine.travel.z[0])
    hand.travel(spot, machine.heights.travel)
    z, lift = descend_until_touch(
        partial(hand.travel, spot), hand.cup_lift, machine.heights.travel, lowest, PROBE_STEP
    )
    # An earlier job may have left a piece on the cup.
    if lift >= FIRM_LIFT and z + lift - table > machine.piece_thickness / 2:
        raise InputError(
            f"the cup meets the bare table {z + lift - table:.1f} mm too high; take off any piece that is on "
            "the cup, or correct the table's height (table_z_counts or origin) in the machine file"
        )
    if lift < FIRM_LIFT and lowest > machine.travel.z[0]:
        raise InputError(
            f"the cup feels no table down to z = {lowest:.1f} mm; check its sensor, and the table's height "
            "(table_z_counts or origin) in the machine file"
        )


def _not_bare(finding: str, cells: Points) -> InputError:
    return InputError(f"{finding} at {_place(cells)}; resume the job that left a puzzle there, or clear it")


def _mismatch(difference: str) -> InputError:
    return InputError(
        f"the table does not match this job's journal: {difference}; resume the right job, or start a new one"
    )


def _place(cells: Points) -> str:
    spot = cells[np.abs(cells - Area.around(cells).centre).argmin()]
    return f"x = {spot.real:.0f}, y = {spot.imag:.0f}"
