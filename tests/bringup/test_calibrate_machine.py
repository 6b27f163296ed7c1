from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_bringup.calibration_install import install_calibration
from jigsaw_bringup.cli import main
from jigsaw_core.area import Area
from jigsaw_core.calibration_file import load_calibration, save_lens
from jigsaw_core.calibration_target import BOARD, Target
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.images import decode_image
from jigsaw_core.machine import Travel, save_machine
from jigsaw_core.mock_settings import FaultRates, MockErrors
from jigsaw_core.progress import no_progress
from jigsaw_job.calibration.probing import map_table
from jigsaw_job.calibration.procedure import calibrate_machine
from jigsaw_motion.head import Head
from jigsaw_motion.probing import highest_pick
from jigsaw_sim.calibration.accuracy import placement_errors
from jigsaw_sim.calibration.target import target_table
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.hidden import hidden_machine, random_machine
from jigsaw_sim.mock.table import MockTable
from jigsaw_vision.calibrate.corners import find_corners
from jigsaw_vision.calibrate.diagnosis import why_unseen
from support.mock_rig import mock_machine


def small_machine(**settings):
    machine = mock_machine(**{"pixels_per_mm": 4, "errors": MockErrors()} | settings)
    return replace(machine, staging=Area((100, 400), (300, 600)), assembly=Area((100, 400), (50, 290)))


def true_error(machine, calibration):
    return np.percentile(placement_errors(machine, calibration, 200), 95)


def test_a_random_machine_is_calibrated_despite_lost_photos_and_missed_picks(tmp_path):
    machine = random_machine(small_machine(faults=FaultRates(lost_photo=0.03, missed_pick=0.05)), 3)
    table = target_table(machine)
    report = calibrate_machine(machine, mock_devices(table), tmp_path)
    verdict, true = table.verdict(), hidden_machine(machine).geometry
    assert set(verdict.faults) == {"lost_photo", "missed_pick"}
    assert (verdict.drags, verdict.limit_breaches) == (0, 0)
    assert report.passed and report.seconds < 600
    assert len(list((tmp_path / "photos").iterdir())) == verdict.photos

    saved = load_calibration(replace(machine, calibration=tmp_path / "calibration.yaml"))
    assert true_error(machine, saved) < 0.065
    assert saved.camera_height == pytest.approx(true.camera_height, abs=0.5)
    assert abs(saved.backlash - true.backlash) < 0.03
    spots = np.linspace(120 + 70j, 380 + 580j, 30)
    assert np.abs(saved.table.under(spots) - true.table.under(spots)).max() < 0.1


def test_the_command_uses_a_known_lens_and_keeps_the_calibration_that_it_replaces(tmp_path):
    machine = replace(small_machine(), calibration=tmp_path / "mine.yaml")
    lens = hidden_machine(machine).geometry.lens
    save_machine(machine, tmp_path / "machine.yaml")
    save_lens(lens, tmp_path / "lens.yaml")
    machine.calibration.write_text("earlier")
    options = (
        "--machine",
        tmp_path / "machine.yaml",
        "--lens",
        tmp_path / "lens.yaml",
        "--out",
        tmp_path / "out",
    )
    result = CliRunner().invoke(main, ["calibrate", "machine", *map(str, options)])
    assert result.exit_code == 0, result.output
    assert "0.13 mm budget" in result.output and "Simulated" in result.output
    assert (tmp_path / "out" / "previous-calibration.yaml").read_text() == "earlier"
    assert load_calibration(machine).lens.matrix[0, 0] == pytest.approx(lens.matrix[0, 0])
    assert true_error(machine, load_calibration(machine)) < 0.065


def test_a_sloppy_machine_fails_and_nothing_is_saved(tmp_path):
    machine = replace(small_machine(errors=MockErrors(slip=0.2)), calibration=tmp_path / "mine.yaml")
    report = calibrate_machine(machine, mock_devices(target_table(machine)), tmp_path)
    with pytest.raises(InputError, match=r"not saved: pick and release.*clean the cup"):
        install_calibration(machine, report, tmp_path)
    assert not list(tmp_path.glob("*.yaml"))
    assert "FAILED" in (tmp_path / "report.txt").read_text()


def test_a_missing_or_oversized_target_and_a_foreign_lens_are_named(tmp_path):
    machine = small_machine(pixels_per_mm=3)
    foreign = hidden_machine(small_machine()).geometry.lens
    for table, lens, message in (
        (MockTable.create(machine), None, "lay it under the camera"),
        (target_table(machine, Target(8.5)), None, "too large"),
        (target_table(machine), foreign, "calibration is for 620×464"),
    ):
        with pytest.raises(InputError, match=message):
            calibrate_machine(machine, mock_devices(table), tmp_path / message, lens=lens)


def test_a_narrow_near_view_at_the_edge_of_a_small_rough_bed_is_calibrated(tmp_path):
    """The target swings off the frame as it turns, and would outgrow it from 15 mm lower."""
    errors = MockErrors(offset=7)
    machine = replace(
        small_machine(table="rough", field=(84.0, 63.0), lens_height=80, pixels_per_mm=6, errors=errors),
        travel=Travel((0, 300), (0, 180), (-3, 161.5)),
        staging=Area((5, 170), (5, 175)),
        assembly=Area((175, 295), (5, 175)),
        camera_offset=(0.0, 62.0),
    )
    table = target_table(machine, Target(4.2))
    report = calibrate_machine(machine, mock_devices(table), tmp_path)
    assert report.passed and table.verdict().drags == table.verdict().limit_breaches == 0
    assert report.calibration.camera_height == pytest.approx(80, abs=0.5)
    assert float(report.measured["Axes"].split("°")[0]) == pytest.approx(0.2, abs=0.06)


def cut_off(photo, middle):
    return cv2.warpAffine(photo, np.array([[1, 0, 50 - middle.real], [0, 1, 0]]), photo.shape[1::-1])


def hide(photo, middle):
    return cv2.circle(photo.copy(), (int(middle.real) + 70, int(middle.imag)), 30, (255, 255, 255), -1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (cut_off, "runs off the frame"),
        (hide, "hidden, by glare"),
        (lambda photo, _: cv2.GaussianBlur(photo, (0, 0), 9), "out of focus"),
        (lambda photo, _: cv2.resize(photo[142:322, 260:500], photo.shape[1::-1]), "too large"),
        (lambda photo, _: photo // 255, "black"),
        (lambda photo, _: cv2.add(photo, np.full_like(photo, 240)), "burnt out"),
        (lambda photo, _: np.full_like(photo, 90), "not in view"),
    ],
)
def test_a_photo_without_the_whole_target_is_put_down_to_its_true_cause(spoil, cause):
    table = target_table(machine := small_machine())
    table.move(complex(table.surface.centres[0]) - complex(*machine.camera_offset), machine.heights.photo)
    photo = decode_image(table.photograph(), "photo")
    spoilt = spoil(photo, find_corners(photo, BOARD).mean())
    assert find_corners(spoilt, BOARD) is None and cause in why_unseen(spoilt)


@given(st.floats(0.3, 4.0), st.integers(0, 12))
def test_a_surface_is_found_by_picking_despite_a_miss_and_without_crushing_the_cup(surface, missed):
    tries = []

    def lifts_from(z):
        tries.append(z)
        return z <= surface and len(tries) != missed

    assert highest_pick(lifts_from, 0.3, 4.0) == pytest.approx(surface, abs=0.04)
    assert surface - min(tries) <= 3.7 / 2 + 1e-9


def test_a_piece_left_on_the_table_is_not_mapped_as_a_hill():
    machine = small_machine(grid=(1, 1))
    devices = mock_devices(MockTable.create(machine, poses=[Pose(210 + 180j)]))
    head = Head(machine, devices)
    head.home()
    with pytest.raises(InputError, match="x = 220, y = 170"):
        map_table(machine, head, devices.gripper, 250 + 450j, 50, no_progress)


def test_no_file_is_overwritten(tmp_path):
    command = ["calibrate", "target", "--out", str(tmp_path / "target.SVG")]
    assert [CliRunner().invoke(main, command).exit_code for _ in range(2)] == [0, 2]
