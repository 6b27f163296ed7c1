from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.calibration import HeightMap
from jigsaw_core.calibration_file import load_calibration, load_lens, save_calibration, save_lens
from jigsaw_core.errors import InputError
from jigsaw_core.mock_settings import MockErrors
from jigsaw_sim.calibration.accuracy import placement_errors
from jigsaw_sim.mock.hidden import hidden_machine
from support.mock_rig import mock_machine

WIDE = mock_machine(lens_height=130, errors=MockErrors(distortion=-0.1, tilt_degrees=1))
TRUE = replace(hidden_machine(WIDE).geometry, table=HeightMap(0j, 500, np.array([[0, 0.2], [-0.1, 0.3]])))
PIXELS = np.array([0j, 900 + 10j, 400 + 690j])


@pytest.fixture
def machine(tmp_path):
    machine = replace(WIDE, calibration=tmp_path / "calibration.yaml")
    save_calibration(TRUE, machine, machine.calibration)
    return machine


@given(st.floats(0, 929), st.floats(0, 695))
def test_to_pixels_undoes_to_table(x, y):
    pixel = np.array([complex(x, y)])
    assert abs(TRUE.to_pixels(TRUE.to_table(pixel, 400 + 200j), 400 + 200j) - pixel)[0] < 0.005


def test_the_height_map_interpolates_and_holds_its_edges():
    assert [TRUE.table.at(xy) for xy in (250 + 250j, -9 + 900j, 500 + 0j)] == pytest.approx([0.1, -0.1, 0.2])


def test_a_calibration_survives_saving_and_retyping(machine):
    path = machine.calibration
    path.write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b": 930", b': "930"')
    )
    loaded = load_calibration(machine)
    assert loaded.to_table(PIXELS, 300j) == pytest.approx(TRUE.to_table(PIXELS, 300j))
    assert (loaded.backlash, loaded.cup_offset(1)) == (TRUE.backlash, TRUE.cup_offset(1))


def test_thicker_pieces_need_no_new_calibration(machine):
    points = load_calibration(replace(machine, piece_thickness=2.9)).to_table(PIXELS, -900j)
    assert TRUE.project(points + 900j, 1.0) == pytest.approx(PIXELS, abs=0.01)


def test_a_lens_file_is_standard_ros_camera_info(tmp_path, machine):
    save_lens(TRUE.lens, tmp_path / "lens.yaml")
    info = yaml.safe_load((tmp_path / "lens.yaml").read_text())
    assert (info["image_width"], info["distortion_model"], info["camera_name"]) == (
        930,
        "plumb_bob",
        "camera",
    )
    names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
    assert [(info[name]["rows"], info[name]["cols"], len(info[name]["data"])) for name in names] == [
        (3, 3, 9),
        (1, 5, 5),
        (3, 3, 9),
        (3, 4, 12),
    ]
    for path in (tmp_path / "lens.yaml", machine.calibration):
        assert np.array_equal(load_lens(path).matrix, TRUE.lens.matrix)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "upgrade"),
        ("machine:", "other:", "only a lens"),
        ("photo_z: 161.5", "photo_z: 150", "heights.photo"),
        ("backlash:", "backlsh:", "did you mean machine.backlash"),
        ("plumb_bob", "pincushion", "choose from plumb_bob"),
        ("plumb_bob", "equidistant", "must hold 4 numbers"),
        ("data: [0.0, 0.2, ", "data: [", "table_heights.data must hold 4"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(machine, old, new, message):
    machine.calibration.write_text(machine.calibration.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_calibration(machine)


def test_a_missing_calibration_and_another_image_size_name_the_fix(machine):
    with pytest.raises(InputError, match="calibrate again"):
        TRUE.lens.check_size(640, 480, "a.jpg")
    machine.calibration.unlink()
    with pytest.raises(InputError, match="jigsaw calibrate machine"):
        load_calibration(machine)


def test_the_shipped_mock_calibration_is_good_but_not_the_truth():
    machine = mock_machine()
    assert 0.01 < np.percentile(placement_errors(machine, load_calibration(machine), 200), 95) < 0.065
    assert placement_errors(machine, hidden_machine(machine).geometry, 50).max() < 0.001


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("rational_polynomial", [0.3, -0.2, 1e-3, -2e-3, 0.1, 0.5, -0.1, 0.2]),
        ("equidistant", [-0.1, 0.02, 0.01, 0]),
    ],
)
def test_each_of_ros_distortion_models_is_opencvs(model, distortion, tmp_path):
    matrix = np.array([[900.0, 0, 640], [0, 910, 480], [0, 0, 1]])
    save_lens(
        replace(TRUE.lens, matrix=matrix, distortion=np.array(distortion), model=model), tmp_path / "a.yaml"
    )
    lens = load_lens(tmp_path / "a.yaml")
    ideal = np.array([640 + 480j, 100 + 50j, 1200 + 700j])
    rays = np.column_stack([ideal.real, ideal.imag, np.ones(3)]) @ np.linalg.inv(matrix).T
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixels = project(rays[None], np.zeros(3), np.zeros(3), matrix, lens.distortion)[0].reshape(-1, 2) @ [
        1,
        1j,
    ]
    assert lens.distort(ideal) == pytest.approx(pixels, abs=1e-6)
    assert lens.undistort(pixels) == pytest.approx(ideal, abs=0.01)
