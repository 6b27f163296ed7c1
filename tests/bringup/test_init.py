import json
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_bringup.cli import main
from jigsaw_bringup.mock.emulation import open_emulation
from jigsaw_core.area import Area
from jigsaw_core.device_settings import ControllerSettings
from jigsaw_core.devices import WallClock
from jigsaw_core.errors import InputError
from jigsaw_core.machine import load_machine
from jigsaw_core.settings_text import commented_yaml
from jigsaw_core.stop import StopLatch
from jigsaw_job.setup import board, sample
from jigsaw_motion.drivers import discovery
from support.emulated import PATIENT, quick_machine

KLIPPER = quick_machine("klipper")


@pytest.fixture(autouse=True)
def impatient(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(board, "SWITCH_SECONDS", 0.0)
    monkeypatch.setattr(WallClock, "sleep", lambda self, seconds: None)


@contextmanager
def emulated(name, firmware="grblhal", **settings):
    machine = quick_machine(name, **settings)
    mock = replace(machine.mock, table="ideal", pixels_per_mm=4)
    travel = replace(machine.travel, x=(0, 300), y=(0, 180))
    areas = {"staging": Area((5, 170), (5, 175)), "assembly": Area((175, 295), (5, 175))}
    machine = replace(machine, travel=travel, mock=mock, camera_offset=(8, 30), **areas)
    Path("emulators").mkdir()
    with open_emulation(machine, Path("emulators"), firmware) as rig:
        yield rig


def jigsaw(command, answers=""):
    return CliRunner().invoke(main, command, input=answers, catch_exceptions=False)


def init(answers):
    return jigsaw("init --emulator emulators", answers)


def test_three_axes_go_from_no_file_to_a_solved_puzzle():
    with emulated("grbl", "grbl") as rig:
        assert not Path("emulators/calibration.yaml").exists()
        result = init("y\n\n")
        assert result.exit_code == 0 and "runs Grbl" in result.output, result.output
        for command in ("calibrate machine", "check"):
            result = jigsaw(f"{command} --machine robot.yaml")
            assert result.exit_code == 0, result.output
        result = jigsaw("run --machine robot.yaml --out job")
        assert result.exit_code == 0 and "4 pieces is solved" in result.output, result.output
        assert rig.table.verdict().drags == rig.table.verdict().limit_breaches == 0
    found = load_machine(Path("robot.yaml"))
    assert found.controller.grbl.origin == pytest.approx((-901, -601, -81), abs=0.25)
    assert (found.travel.size, found.speeds.z_speed) == (300 + 180j, 40)
    assert found.piece_thickness == pytest.approx(1.9, abs=0.06)
    assert found.shares_table and json.loads(Path("job/job.json").read_text())["seated"] == 0
    solution = json.loads(Path("job/solution.json").read_text())
    assert solution["complete"] and len(solution["assemblies"][0]["pieces"]) == 4


def test_a_reversed_cup_with_only_a_vacuum_switch_is_measured_by_camera():
    wiring = {"turn_units_per_degree": -1, "seat_switch": "none", "vacuum_switch": "not sealed"}
    with emulated("klipper", **wiring) as rig:
        result = init("1\ny\n\n")
        assert result.exit_code == 0, result.output
        true = rig.machine
        assert rig.table.verdict().drags == rig.table.verdict().on_cup == 0
    found = load_machine(Path("robot.yaml"))
    assert wiring.items() <= vars(found.controller.klipper).items()
    assert found.controller.klipper.origin[2] + found.piece_thickness == pytest.approx(3 + 1.9, abs=0.2)
    assert abs(complex(*found.camera_offset) - complex(*true.camera_offset)) == pytest.approx(2, abs=1)
    assert found.camera.usb.focus == pytest.approx(true.camera.usb.focus, abs=5)
    assert 0.7 < found.camera.usb.exposure / true.camera.usb.exposure < 1.4
    assert 38 <= found.piece_size <= 50
    settings = [line for line in Path("robot.yaml").read_text().splitlines() if line]
    assert all("# " in line for line in settings)


def test_a_piece_that_grazes_the_frame_is_measured_from_another_place(monkeypatch):
    head, glimpses = Mock(), iter([True])

    def find_outline(photo, middle):
        """At 5 px a millimetre. As the finder does, it takes a grazing piece for whole only now and then."""
        shift = 5 * (head.travel.call_args.args[0] - (200 + 200j)).conjugate()
        outline = 320 + 81j - shift + 80 * np.exp(np.linspace(0, 2j * np.pi, 64, endpoint=False))
        return outline if outline.imag.min() > 3 or next(glimpses, False) else None

    monkeypatch.setattr(sample, "find_outline", find_outline)
    monkeypatch.setattr(sample, "Head", lambda *_: head)
    monkeypatch.setattr(sample, "measure_quality", lambda _: SimpleNamespace(contrast=0))
    for name in ("tune_exposure", "decode_image"):
        monkeypatch.setattr(sample, name, Mock())
    piece = sample.Sample(KLIPPER, Mock(), Mock(settings=SimpleNamespace(size=(640, 480))), 200 + 200j)
    piece.find()
    assert piece.view == pytest.approx(480 / 5)


@pytest.mark.parametrize("answers", ["1\nn\n", "1\n\n", "1\n", ""])
def test_nothing_moves_or_is_written_without_a_yes(answers):
    with emulated("marlin") as rig:
        assert init(answers).exit_code == 3
        assert b" G" not in rig.boards[0].port.transcript and b"M106" not in rig.boards[0].port.transcript
    assert not Path("robot.yaml").exists()


def test_a_cup_that_cannot_reach_the_table_is_named(monkeypatch):
    with emulated("marlin") as rig:
        monkeypatch.setattr(type(rig.table), "surface_height", lambda self: -20.0)
        result = init("1\ny\n")
        assert rig.table.verdict().limit_breaches == 0
    assert result.exit_code == 2 and "lower the cup on the head" in result.output


def test_a_file_is_never_overwritten_and_a_missing_emulator_is_named():
    assert "start `jigsaw emulate`" in init("").output
    Path("robot.yaml").write_text("mine")
    assert init("").exit_code == 2 and Path("robot.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "firmware"), [("grbl", "grblhal"), ("grbl", "fluidnc"), ("marlin", "grbl"), ("klipper", "grbl")]
)
def test_the_firmware_is_told_from_its_answer(name, firmware):
    with emulated(name, firmware) as rig:
        settings = ControllerSettings(boot_seconds=0.1, reply_timeout=PATIENT)
        assert discovery.identify(rig.boards[0].port.path, settings, StopLatch()) == (name, 115200)


def test_a_foreign_firmware_is_named():
    with emulated("marlin") as rig:
        rig.boards[0]._report = lambda command: ["FIRMWARE_NAME: RepRapFirmware for Duet"]
        with pytest.raises(InputError, match="runs 'RepRapFirmware"):
            discovery.identify(rig.boards[0].port.path, ControllerSettings(boot_seconds=0.1), StopLatch())


def test_ports_are_listed_by_lasting_names_and_without_boards_that_must_not_be_opened(tmp_path, monkeypatch):
    def port(name, vid, pid=1, manufacturer=""):
        (tmp_path / name).touch()
        return SimpleNamespace(
            device=str(tmp_path / name), vid=vid, pid=pid, manufacturer=manufacturer, description=name
        )

    ports = [port("ttyS0", None), port("ttyUSB0", 1), port("ttyACM0", 2, 1, "Klipper")]
    monkeypatch.setattr(discovery.list_ports, "comports", lambda: [*ports, port("ttyACM1", 0x2890, 0x8022)])
    monkeypatch.setattr(discovery, "KLIPPER_TERMINALS", (str(tmp_path / "ttyS0"), str(tmp_path / "absent")))
    monkeypatch.setattr(discovery, "STABLE_NAMES", tmp_path / "by-id")
    (tmp_path / "by-id").mkdir()
    (tmp_path / "by-id" / "mine").symlink_to(tmp_path / "ttyUSB0")
    assert [each.path.name for each in discovery.find_ports()] == ["ttyS0", "mine"]


@given(
    port=st.text(min_size=1), origin=st.tuples(*[st.integers(-(10**6), 10**6).map(lambda n: n / 1000)] * 3)
)
def test_the_written_file_reads_back_whatever_its_port_is_called(tmp_path_factory, port, origin):
    machine = replace(
        KLIPPER,
        controller=replace(
            KLIPPER.controller, klipper=replace(KLIPPER.controller.klipper, port=port, origin=origin)
        ),
    )
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    path.write_text(commented_yaml(machine), encoding="utf-8")
    assert load_machine(path) == machine
