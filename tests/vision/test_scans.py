"""Several photos of one table: each piece once, and in millimetres if the positions allow."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_core.area import Area
from jigsaw_core.devices import Photo
from jigsaw_core.errors import InputError
from jigsaw_core.images import encode_image
from jigsaw_core.machine import load_machine
from jigsaw_sim.calibration.careful import careful_calibration
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_vision.finder import PieceFinder
from support.scenes import PITCH, Look, distances, draw, find_in, photograph, scatter

LOOK = Look(side=48)
PIXELS_PER_MM = LOOK.side / PITCH
TABLE, SIDES = photograph(cut_puzzle(4, 4, 1), LOOK)
WHOLE = len(TABLE)
FRAME = 370


def frames(lefts, tops, width=FRAME, height=FRAME):
    """Yield windows on the table, and the millimetre position of the middle of each."""
    for top in tops:
        for left in lefts:
            middle = complex(left + (width - 1) / 2, -top - (height - 1) / 2)
            yield TABLE[top : top + height, left : left + width], middle / PIXELS_PER_MM


def scan(windows, turns=0):
    finder = PieceFinder()
    for number, (image, position) in enumerate(windows):
        finder.add(Photo(str(number), encode_image(np.rot90(image, turns), ".png"), position))
    return finder.finish()


def assert_on_table(findings):
    assert (len(findings.pieces), findings.units, findings.on_table, findings.rejects) == (16, "mm", True, ())
    true = SIDES[:, :, 0].mean(axis=1).conj() / PIXELS_PER_MM
    found = np.array([piece.corners.mean() for piece in findings.pieces])
    assert np.abs(found[:, None] - true).min(axis=0).max() < 0.3


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_scan_calibrates_itself_however_the_camera_is_turned(turns):
    stops = (0, WHOLE - FRAME)
    assert_on_table(scan(frames(stops, stops), turns))


def test_a_single_row_of_photos_is_enough():
    assert_on_table(scan(frames((0, WHOLE - FRAME), (0,), height=WHOLE)))


@pytest.mark.parametrize("count", [1, 2])
def test_photos_that_share_no_piece_stay_in_pixels(count):
    findings = scan(frames(range(0, WHOLE - 1, WHOLE // count), (0,), WHOLE // count, WHOLE))
    assert (len(findings.pieces), findings.units, findings.on_table) == (16, "px", False)


def test_positions_that_are_all_the_same_give_no_duplicates():
    findings = scan((image, 0j) for image, _ in frames((0, WHOLE - FRAME), (0,), height=WHOLE))
    assert (len(findings.pieces), findings.on_table) == (16, False)


def test_the_same_photo_twice_counts_once_even_if_saved_again_smaller_and_turned():
    smaller = np.rot90(cv2.resize(TABLE, None, fx=0.85, fy=0.85, interpolation=cv2.INTER_AREA))
    assert len(find_in(TABLE, TABLE, smaller).pieces) == 16


def test_overlapping_photos_with_no_positions_count_each_piece_once():
    findings = find_in(TABLE[:, :FRAME], np.rot90(TABLE[:, -FRAME:]))
    assert (len(findings.pieces), findings.rejects) == (16, ())


def test_identical_pieces_in_different_photos_are_all_kept():
    puzzle = cut_puzzle(3, 3, 1)
    clones = replace(puzzle, cells=puzzle.cells[:6], sides=puzzle.sides[[4] * 6])
    images = [draw(clones, LOOK, *scatter(clones, LOOK, seed))[0] for seed in range(3)]
    assert len(find_in(*images).pieces) == 18


@pytest.fixture(scope="module")
def machine():
    machine = load_machine(MOCK_MACHINE)
    low = machine.staging.low
    staging = Area((low.real, low.real + 170), (low.imag, low.imag + 100))
    return replace(machine, staging=staging, mock=replace(machine.mock, grid=(2, 3), table="ideal"))


def test_a_calibrated_scan_is_true_to_a_fraction_of_the_snap_tolerance(machine):
    table, calibration = MockTable.create(machine), careful_calibration(machine)
    finder, kinds = PieceFinder(calibration), set()
    for step in (-40, 0, 40):
        target = machine.staging.centre - calibration.camera_centre + step
        table.move(target - 5 - 5j, machine.heights.photo)
        table.move(target, machine.heights.photo)
        blobs = finder.add(Photo(str(step), table.photograph(), target - calibration.backlash / 2))
        kinds |= {blob.kind for blob in blobs}
    findings = finder.finish()
    assert (len(findings.pieces), findings.rejects, kinds) == (6, (), {"piece", "cut off"})
    true = [table.surface.pose(piece).apply(table.puzzle.outlines[piece]) for piece in range(6)]
    for piece in findings.pieces:
        outline = min(true, key=lambda each: abs(each.mean() - piece.outline.mean()))
        assert np.abs(distances(piece.outline - piece.grip, outline - piece.grip)).mean() < 0.06


def test_a_photo_of_another_size_than_the_calibration_is_refused(machine):
    with pytest.raises(InputError, match=r"small\.png"):
        PieceFinder(careful_calibration(machine)).add(Photo("small.png", encode_image(TABLE, ".png"), 0j))
