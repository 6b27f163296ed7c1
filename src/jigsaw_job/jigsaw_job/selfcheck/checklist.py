"""The checks in order. One that fails skips only those that depend on it."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.calibration import Calibration, field_of_view
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.device_settings import PrinterSettings
from jigsaw_core.devices import Photo
from jigsaw_core.errors import Cancelled, InputError, JigsawError
from jigsaw_core.images import decode_image
from jigsaw_core.pieces import Image, Piece
from jigsaw_job.controls import Controls
from jigsaw_job.events import ignore
from jigsaw_job.inspection import require_bare_table, require_table_height
from jigsaw_job.journal import Journal
from jigsaw_job.selfcheck.bench import Bench
from jigsaw_job.selfcheck.cup import check_encoder, check_vacuum
from jigsaw_job.selfcheck.photos import FOCUS_ADVICE, check_focus, check_lighting
from jigsaw_job.selfcheck.placing import check_placing
from jigsaw_job.selfcheck.results import Failed, Result, Skipped
from jigsaw_job.selfcheck.spots import find_bare_table, find_pieces
from jigsaw_job.station import Station
from jigsaw_motion.scan import serpentine
from jigsaw_vision.cameras.quality import measure_quality
from jigsaw_vision.finder import PieceFinder
from jigsaw_vision.table.view import Viewer

VIEW_SHIFT = 10 + 10j  # mm each way from the middle, for two views of the same pieces
MAX_DISAGREEMENT = 0.2  # mm between them; a camera knocked by 0.4° or moved 1% nearer exceeds it
PHOTO_NAME = "the camera's photo"
NO_PIECE = "needs a piece in the middle of the staging area"


class Checklist:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._machine = bench.machine
        self._passed: set[str] = set()
        self._pieces: tuple[Piece, ...] = ()

    def run(self) -> Iterator[Result]:
        finds_bare = {"camera"} if self._machine.shares_table else set()
        checks: list[tuple[str, Callable[[], str], set[str]]] = [
            ("ports", self._check_ports, set()),
            ("firmware", self._check_firmware, {"ports"}),
            ("homing", self._check_homing, {"firmware"}),
            ("travel", self._check_travel, {"homing"}),
            ("camera", self._check_camera, set()),
            ("encoder", lambda: check_encoder(self._bench, self._bare), {"homing"} | finds_bare),
            ("focus", self._check_focus, {"camera", "homing"}),
            ("lighting", self._check_lighting, {"camera", "homing"}),
            ("calibration", self._check_calibration, set()),
            ("vacuum", self._check_vacuum, {"encoder", "calibration"}),
            ("table", self._check_table, {"focus", "encoder", "calibration", "vacuum"}),
            ("placing", lambda: check_placing(self._station, self._piece, self._bare), {"table"}),
        ]
        controller = self._machine.controller
        # With no seat sensor, only the camera can tell whether a piece was carried.
        absent = {"encoder", "vacuum"} if not self._machine.has_seat_sensor else set()
        absent |= {"vacuum", "placing"} if not controller.can_turn else set()
        for name, check, needs in checks:
            if name not in absent:
                yield self._judge(name, check, needs - absent)
        self._bench.park()

    def _judge(self, name: str, check: Callable[[], str], needs: set[str]) -> Result:
        try:
            self._require(needs)
            detail = check()
        except Skipped as reason:
            return Result(name, "skip", str(reason))
        except Cancelled:
            raise
        except (Failed, JigsawError) as problem:
            return Result(name, "FAIL", str(problem))
        self._passed.add(name)
        return Result(name, "ok", detail)

    def _require(self, needs: set[str]) -> None:
        if self._bench.stop.cause and needs - {"camera"}:
            raise Skipped("the machine has stopped")
        if missing := needs - self._passed:
            raise Skipped(f"needs {' and '.join(sorted(missing))}")

    def _check_ports(self) -> str:
        if self._machine.is_mock:
            return "the mock has none"
        return ", ".join(line.port for line in self._bench.controller.lines)

    def _check_firmware(self) -> str:
        return "simulated" if self._machine.is_mock else self._bench.controller.check_firmware()

    def _check_homing(self) -> str:
        head, photo_height = self._bench.head, self._machine.heights.photo
        head.home()
        self._bench.devices.gripper.set_vacuum(False)  # the reference robot starts with it on
        if head.z < photo_height and not isinstance(self._machine.controller.gcode, PrinterSettings):
            raise Failed(f"homing ends at z = {head.z:.2f} mm; lower travel.z and heights.photo to that")
        return f"ends at x {head.xy.real:.1f}, y {head.xy.imag:.1f}, z {head.z:.1f} mm"

    def _check_travel(self) -> str:
        """Meet the board's own limits now, and not with a piece on the cup."""
        machine, head = self._machine, self._bench.head
        used = Area.enclosing(machine.staging, machine.assembly)
        to_photograph = complex(*machine.camera_offset)
        used = Area.around(np.array([used.low, used.high]) - np.array([[0], [to_photograph]]))
        half_turn = math.pi if machine.controller.can_turn else 0.0
        for corner, angle in ((used.low, -half_turn), (used.high, half_turn)):
            head.travel(machine.travel.clamp(corner), angle=angle)
        head.travel(head.xy, angle=0.0)
        return "reaches the far corners of both areas" + ", and half a turn each way" * bool(half_turn)

    def _check_camera(self) -> str:
        height, width = self._images[0].shape[:2]
        return f"{width}×{height} pixels"

    def _check_focus(self) -> str:
        found = check_focus(measure_quality(self._images[0]), self._images[0].shape[1])
        with suppress(InputError):  # the check of the calibration names its faults
            viewer = Viewer(self._calibration, self._machine.piece_size)
            if viewer.view(Photo(PHOTO_NAME, self._photos[0], self._bench.head.xy)).is_blurred():
                raise Failed(f"edges are too soft for a job to see seams; {FOCUS_ADVICE}")
        return found

    def _check_lighting(self) -> str:
        return check_lighting(*map(measure_quality, self._images))

    def _check_calibration(self) -> str:
        """Confirm that it still describes the camera: pieces must not seem to move when the gantry does."""
        calibration = self._calibration
        self._require({"camera", "homing"})
        height, width = self._images[0].shape[:2]
        calibration.lens.check_size(width, height, PHOTO_NAME)
        serpentine(
            self._machine.staging, field_of_view(calibration), self._machine.piece_size
        )  # it may refuse
        self._look_at_staging(-2 * VIEW_SHIFT)  # so that backlash is the same in both views
        first, second = (self._find_pieces(calibration, shift) for shift in (-VIEW_SHIFT, VIEW_SHIFT))
        gaps = sorted(min(abs(_middle(a) - _middle(b)) for b in second) for a in first if second)
        same_piece = [gap for gap in gaps if gap < self._machine.piece_size / 3]
        if not same_piece:
            raise Skipped(NO_PIECE)
        gap = same_piece[len(same_piece) // 2]
        found = f"two views of the pieces agree to {gap:.2f} mm (limit {MAX_DISAGREEMENT})"
        if gap > MAX_DISAGREEMENT:
            raise Failed(f"{found}; fix the camera firmly, and run `jigsaw calibrate machine` again")
        self._pieces = second
        return found

    def _check_vacuum(self) -> str:
        return check_vacuum(self._bench, self._piece.grip - self._calibration.cup_offset(0.0), self._bare)

    def _check_table(self) -> str:
        if self._machine.shares_table:
            require_table_height(self._station, self._bare)
            return "it has a bare part" + ", as high as calibrated" * self._machine.has_seat_sensor
        require_bare_table(self._station)
        return "the assembly area is bare, and as high as calibrated"

    @property
    def _piece(self) -> Piece:
        return min(self._pieces, key=lambda each: abs(each.grip - self._among_pieces))

    @cached_property
    def _among_pieces(self) -> complex:
        return find_pieces(self._bench)

    @cached_property
    def _bare(self) -> complex:
        return find_bare_table(self._bench)

    @cached_property
    def _station(self) -> Station:
        """The last checks use the job's own code, from its own homing on."""
        bench = self._bench
        folder = Path(bench.opened.enter_context(TemporaryDirectory()))
        rig = bench.make_rig(self._machine, bench.devices)
        rig.hand.home()
        return Station(rig, folder, Journal(folder, resume=False), Controls(bench.stop), ignore)

    @cached_property
    def _calibration(self) -> Calibration:
        return load_calibration(self._machine)

    @cached_property
    def _photos(self) -> list[bytes]:
        if self._bench.homed:
            self._look_at_staging(0j)
        return [self._bench.capture() for _ in range(2)]

    @cached_property
    def _images(self) -> list[Image]:
        return [decode_image(photo, PHOTO_NAME) for photo in self._photos]

    def _find_pieces(self, calibration: Calibration, shift: complex) -> tuple[Piece, ...]:
        self._look_at_staging(shift)
        finder = PieceFinder(calibration)
        finder.add(Photo(PHOTO_NAME, self._bench.capture(), self._bench.head.xy))
        return finder.finish().pieces

    def _look_at_staging(self, shift: complex) -> None:
        machine = self._machine
        above = self._among_pieces - complex(*machine.camera_offset) + shift
        self._bench.head.travel(machine.travel.clamp(above), machine.heights.photo)


def _middle(piece: Piece) -> complex:
    return complex(piece.outline.mean())
