import json
import signal
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_bringup.hardware import local_rig, open_devices
from jigsaw_bringup.mock.emulation import MACHINE_NAME, open_emulation, with_operator
from jigsaw_core.area import Area
from jigsaw_core.calibration_file import load_calibration, save_calibration
from jigsaw_core.device_settings import CameraSettings, ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.images import decode_image, encode_image, read_image
from jigsaw_core.machine import load_machine
from jigsaw_core.settings import parse_settings
from jigsaw_job.controls import MACHINE_STOPS, Controls
from jigsaw_job.events import Refill
from jigsaw_job.runner import run_job
from jigsaw_sim.calibration.careful import careful_calibration
from support.emulated import emulated_job, quick_machine

CHECKS = ["ports", "firmware", "homing", "travel", "camera", "encoder", "focus", "lighting"]
CHECKS += ["calibration", "vacuum", "table", "placing"]


def jigsaw(command, rig, *arguments, **options):
    arguments = [command, "--machine", rig.machine_file, *arguments]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def check(rig):
    result = jigsaw("check", rig)
    lines = {line.split()[1]: line for line in result.output.splitlines()[1:]}
    assert list(lines) == CHECKS
    return result.exit_code, lines


@pytest.fixture
def rig(tmp_path):
    with emulated_job("grbl", tmp_path, grid=(2, 2)) as rig:
        yield rig


@pytest.mark.parametrize("name", ["reference", "grbl"])
def test_run_assembles_24_pieces_through_the_real_drivers(tmp_path, name):
    with emulated_job(name, tmp_path) as rig:
        result = jigsaw("run", rig, "--out", tmp_path / "job")
        verdict = rig.verdict()
    assert result.exit_code == 0, result.output
    assert "Simulated: 24 of 24" in result.output
    assert json.loads((tmp_path / "job" / "job.json").read_text())["simulated"]
    assert (verdict.pieces, verdict.seated, verdict.drags, verdict.limit_breaches) == (24, 24, 0, 0)


def test_run_waits_for_a_person_after_a_cable_is_pulled_with_a_piece_on_the_cup(tmp_path):
    with emulated_job("reference", tmp_path, grid=(2, 2)) as rig:
        board = rig.emulation.boards[0]

        def pull_cable_once_carrying():
            if rig.emulation.table.sealed():
                board.port.unplug()
            else:
                board.midway = pull_cable_once_carrying

        board.midway = pull_cable_once_carrying
        result = jigsaw("run", rig, "--out", tmp_path / "job")
        assert result.exit_code == 4 and "was disconnected" in result.output
        board.port.plug_in()
        result = jigsaw("run", rig, "--out", tmp_path / "job", "--resume")
        assert (result.exit_code, rig.verdict().seated, rig.verdict().drags) == (0, 4, 0)


@pytest.mark.parametrize("command", [["check"], ["manual", "home"], ["run", "--out", "job"]])
def test_a_command_leaves_room_for_the_blind_lift_after_power_up(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    with emulated_job("reference", tmp_path, grid=(2, 2)) as rig:
        assert jigsaw(command[0], rig, *command[1:]).exit_code == 0
        rig.emulation.boards[0].restart()
        assert jigsaw("manual", rig, "home").exit_code == 0
        assert rig.verdict().limit_breaches == 0


@pytest.mark.parametrize("name", ["reference", "grbl"])
def test_check_passes_a_sound_machine_and_harms_nothing(tmp_path, name):
    with emulated_job(name, tmp_path, grid=(2, 2)) as rig:
        before = rig.emulation.table.surface.centres.copy()
        status, lines = check(rig)
        assert status == 0, lines
        assert np.abs(rig.emulation.table.surface.centres - before).max() < 0.5
        assert rig.verdict().drags == rig.verdict().limit_breaches == rig.verdict().on_cup == 0


def test_check_passes_the_mock():
    result = CliRunner().invoke(main, ["check", "--machine", "mock"])
    assert result.exit_code == 0, result.output


def test_check_waits_for_a_slow_cup_to_vent_without_a_seat_sensor(tmp_path):
    with emulated_job("marlin", tmp_path, grid=(2, 2), seat_switch="none") as rig:
        table, move, venting = rig.emulation.table, rig.emulation.table.move, []
        set_vacuum, switched = table.set_vacuum, {}

        def note_switch(on):
            switched.update(on=on, at=table.clock.now())
            set_vacuum(on)

        def note_move(xy, z):
            if switched and not switched.pop("on") and table.position()[1] < 1:
                venting.append(table.clock.now() - switched["at"])
            switched.clear()
            move(xy, z)

        table.set_vacuum, table.move = note_switch, note_move
        assert "ok    placing" in jigsaw("check", rig).output
    assert len(venting) == 2 and min(venting) >= rig.emulation.machine.speeds.vent_dwell


def test_check_goes_on_to_the_camera_when_a_port_is_missing(rig):
    rig.emulation.boards[0].port.unplug()
    status, lines = check(rig)
    assert status == 4
    assert [lines[name][:4] for name in ("ports", "homing", "camera")] == ["FAIL", "skip", "ok  "]


def release_motors(rig, monkeypatch):
    rig.emulation.boards[0].settings["1"] = "25"


def kill_pump(rig, monkeypatch):
    monkeypatch.setattr(rig.emulation.table, "set_vacuum", lambda on: None)


def block_vent(rig, monkeypatch):
    switch = rig.emulation.table.set_vacuum
    monkeypatch.setattr(rig.emulation.table, "set_vacuum", lambda on: on and switch(True))


def cut_sensor_wire(rig, monkeypatch):
    monkeypatch.setattr(rig.emulation.table, "surface_height", lambda: -100.0)


def raise_table(rig, monkeypatch):
    monkeypatch.setattr(rig.emulation.table, "surface_height", lambda: 4.0)


def knock_camera(rig, monkeypatch):
    machine = rig.emulation.machine
    calibration, turn = (
        load_calibration(machine),
        np.vstack([cv2.getRotationMatrix2D((0, 0), 1, 1), [0, 0, 1]]),
    )
    save_calibration(
        replace(calibration, homography=turn @ calibration.homography), machine, machine.calibration
    )


def home_downward(rig, monkeypatch):
    rig.emulation.boards[0].settings["23"] = "7"


def limit_turning(rig, monkeypatch):
    rig.emulation.boards[0].settings["133"] = "200.000"


def guard_turning_switch(rig, monkeypatch):
    rig.emulation.boards[0].settings["21"] = "1"


def shorten_travel(rig, monkeypatch):
    rig.emulation.boards[0]._low[0] = -300.0


def reverse_turn(rig, monkeypatch):
    turn = rig.emulation.table.start_turn
    monkeypatch.setattr(rig.emulation.table, "start_turn", lambda angle: turn(-angle))


def shift_calibration(rig, monkeypatch):
    machine = rig.emulation.machine
    calibration, shift = load_calibration(machine), np.array([[1, 0, 2.0], [0, 1, 0], [0, 0, 1]])
    save_calibration(
        replace(calibration, homography=shift @ calibration.homography), machine, machine.calibration
    )


def blur_along_x(rig, monkeypatch):
    camera, photograph = rig.emulation.camera, rig.emulation.table.photograph
    soft = lambda: cv2.GaussianBlur(decode_image(photograph(), "photo"), (0, 0), 2.0, sigmaY=0.1)  # noqa: E731
    camera.photograph = lambda: encode_image(soft(), ".jpg")


def clutter_assembly_area(rig, monkeypatch):
    surface, corner = rig.emulation.table.surface, rig.emulation.machine.assembly.low + 30 + 30j
    surface.lay(0, surface.landing(0, surface.pose(0).then(Pose(corner - surface.centres[0]))))


def lose_calibration(rig, monkeypatch):
    rig.emulation.machine.calibration.unlink()


def shrink_photos(rig, monkeypatch):
    camera, photograph = rig.emulation.camera, rig.emulation.table.photograph
    camera.photograph = lambda: encode_image(decode_image(photograph(), "photo")[::2, ::2], ".jpg")


@pytest.mark.parametrize(
    ("spoil", "name", "fix"),
    [
        (release_motors, "firmware", "$1=255"),
        (home_downward, "firmware", "$23"),
        (limit_turning, "firmware", "$133=0"),
        (guard_turning_switch, "firmware", "$21=5"),
        (shorten_travel, "travel", "soft limits"),
        (reverse_turn, "placing", "wrong way"),
        (shift_calibration, "placing", "jigsaw calibrate machine"),
        (blur_along_x, "focus", "too soft for a job"),
        (clutter_assembly_area, "table", "not bare"),
        (kill_pump, "vacuum", "check the pump"),
        (block_vent, "vacuum", "valve that vents"),
        (cut_sensor_wire, "encoder", "check its sensor"),
        (raise_table, "encoder", "landed at z = 4.00"),
        (knock_camera, "calibration", "fix the camera firmly"),
        (lose_calibration, "calibration", "jigsaw calibrate machine"),
        (shrink_photos, "calibration", "×"),
    ],
)
def test_check_names_the_fix(rig, monkeypatch, spoil, name, fix):
    spoil(rig, monkeypatch)
    status, lines = check(rig)
    assert status == 4
    assert [each for each, line in lines.items() if line.startswith("FAIL")] == [name]
    assert fix in lines[name]


def test_manual_steps_run_in_order(rig, tmp_path):
    photo = tmp_path / "my view.jpg"
    steps = "home goto 300 200 jog z -70 jog x -12.5 turn -90 vacuum on where photo"
    result = jigsaw("manual", rig, *steps.split(), photo)
    assert result.exit_code == 0, result.output
    assert "x 287.50  y 200.00  z 10.00  angle -90.0°  cup lift 0.00 mm" in result.output
    assert rig.emulation.table.position() == (287.5 + 200j, 10.0)
    assert read_image(photo).ndim == 3


def test_manual_reads_steps_from_its_input_and_stops_at_a_fault(rig):
    result = jigsaw("manual", rig, input="home\n\njog y -5  # a little\njog z 50\njog y -5\n")
    assert result.exit_code == 4
    assert "outside the travel" in result.output
    assert rig.emulation.table.position() == (900 + 595j, 80.0)


@pytest.mark.parametrize(
    ("steps", "status", "message"),
    [
        ("jog x 5", 4, "must be homed"),
        ("home jog w 5", 2, "'w' is not one of"),
        ("home jgo x 5", 2, "jgo"),
        ("home goto 5", 2, "Missing argument"),
    ],
)
def test_manual_moves_nothing_on_bad_steps(rig, steps, status, message):
    result = jigsaw("manual", rig, *steps.split())
    assert (result.exit_code, rig.emulation.table.position()[0]) == (status, 0)
    assert message in result.output


def test_manual_never_overwrites_a_photo(rig, tmp_path):
    (tmp_path / "old.jpg").write_text("mine")
    assert jigsaw("manual", rig, "photo", tmp_path / "old.jpg").exit_code == 2
    assert (tmp_path / "old.jpg").read_text() == "mine"


def test_emulate_serves_another_process_and_gives_its_verdict(tmp_path):
    command = [sys.executable, "-m", "jigsaw_bringup", "emulate", "--machine", "reference", "--grid", "2x2"]
    with subprocess.Popen([*command, "--out", tmp_path], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "Emulating" in server.stdout.readline()
            arguments = [
                "manual",
                "--machine",
                f"{tmp_path}/machine.yaml",
                "home",
                "photo",
                f"{tmp_path}/a.jpg",
            ]
            assert CliRunner().invoke(main, arguments).exit_code == 0
        finally:
            server.send_signal(signal.SIGTERM)
        assert "0 of 4 pieces seated" in server.stdout.read()
    assert json.loads((tmp_path / "mock.json").read_text())["photos"] == 1


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (ControllerSettings, {"driver": "grbl"}, "controller.grbl is missing"),
        (ControllerSettings, {"driver": "grbl", "grbl": {"origin": [0, 0, 0]}}, "grbl.port is missing"),
        (ControllerSettings, {"clearcore": {"gantry_port": "a", "gripper_port": "a"}}, "different ports"),
        (CameraSettings, {"driver": "adb"}, "camera.adb is missing"),
    ],
)
def test_no_port_or_camera_is_ever_assumed(kind, values, message):
    with pytest.raises(InputError, match=message):
        parse_settings(kind, values)


def test_a_mock_controller_takes_no_real_camera():
    with pytest.raises(InputError, match="must be mock too"):
        replace(quick_machine("grbl"), controller=ControllerSettings())


def test_the_emulator_keeps_the_areas_and_does_the_refills_of_a_small_shared_table(tmp_path):
    machine, bed = quick_machine("marlin"), Area((20, 175), (20, 145))
    mock = replace(machine.mock, grid=(3, 3), table="ideal", pixels_per_mm=4, printed=True)
    machine = replace(machine, staging=bed, assembly=bed, camera_offset=(0, 10), mock=mock)
    with open_emulation(machine, tmp_path, "grblhal") as emulation:
        twin, events = emulation.machine, []
        assert load_machine(tmp_path / MACHINE_NAME).staging == bed
        save_calibration(careful_calibration(twin), twin, twin.calibration)
        (tmp_path / "job").mkdir()
        with open_devices(twin) as devices:
            controls = Controls(devices.stop, MACHINE_STOPS)
            watch = with_operator(twin, controls, events.append)
            outcome = run_job(
                local_rig(twin, devices), tmp_path / "job", controls=controls, watch=watch, pieces=9
            )
        assert outcome.complete and emulation.table.verdict().seated == 9
    assert any(isinstance(event, Refill) for event in events)
