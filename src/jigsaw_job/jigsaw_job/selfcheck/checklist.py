"""The checks in order. One that fails skips only those that depend on it."""

from collections.abc import Callable, Iterator
from functools import cached_property

from jigsaw_core.calibration import Calibration
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.devices import Photo
from jigsaw_core.errors import JigsawError
from jigsaw_core.images import decode_image
from jigsaw_core.pieces import Image, Piece
from jigsaw_job.selfcheck.bench import Bench
from jigsaw_job.selfcheck.cup import check_encoder, check_vacuum
from jigsaw_job.selfcheck.photos import check_focus, check_lighting
from jigsaw_job.selfcheck.results import Failed, Result, Skipped
from jigsaw_vision.cameras.quality import measure_quality
from jigsaw_vision.finder import PieceFinder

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
        checks: list[tuple[str, Callable[[], str], set[str]]] = [
            ("ports", self._check_ports, set()),
            ("firmware", self._check_firmware, {"ports"}),
            ("homing", self._check_homing, {"firmware"}),
            ("encoder", lambda: check_encoder(self._bench), {"homing"}),
            ("camera", self._check_camera, set()),
            ("focus", self._check_focus, {"camera", "homing"}),
            ("lighting", self._check_lighting, {"camera", "homing"}),
            ("calibration", self._check_calibration, set()),
            ("vacuum", self._check_vacuum, {"encoder", "calibration"}),
        ]
        for name, check, needs in checks:
            yield self._judge(name, check, needs)

    def _judge(self, name: str, check: Callable[[], str], needs: set[str]) -> Result:
        try:
            self._require(needs)
            detail = check()
        except Skipped as reason:
            return Result(name, "skip", str(reason))
        except (Failed, JigsawError) as problem:
            return Result(name, "FAIL", str(problem))
        self._passed.add(name)
        return Result(name, "ok", detail)

    def _require(self, needs: set[str]) -> None:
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
        if head.z < photo_height:
            raise Failed(f"homing ends at z = {head.z:.2f} mm; lower travel.z and heights.photo to that")
        return f"ends at x {head.xy.real:.1f}, y {head.xy.imag:.1f}, z {head.z:.1f} mm"

    def _check_camera(self) -> str:
        height, width = self._images[0].shape[:2]
        return f"{width}×{height} pixels"

    def _check_focus(self) -> str:
        return check_focus(measure_quality(self._images[0]), self._images[0].shape[1])

    def _check_lighting(self) -> str:
        return check_lighting(*map(measure_quality, self._images))

    def _check_calibration(self) -> str:
        """Confirm that it still describes the camera: pieces must not seem to move when the gantry does."""
        calibration = self._calibration
        self._require({"camera", "homing"})
        height, width = self._images[0].shape[:2]
        calibration.lens.check_size(width, height, PHOTO_NAME)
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
        piece = min(self._pieces, key=lambda each: abs(each.grip - self._machine.staging.centre))
        return check_vacuum(self._bench, piece.grip - self._calibration.cup_offset(0.0))

    @cached_property
    def _calibration(self) -> Calibration:
        return load_calibration(self._machine)

    @cached_property
    def _images(self) -> list[Image]:
        if "homing" in self._passed:
            self._look_at_staging(0j)
        return [decode_image(self._bench.capture(), PHOTO_NAME) for _ in range(2)]

    def _find_pieces(self, calibration: Calibration, shift: complex) -> tuple[Piece, ...]:
        self._look_at_staging(shift)
        finder = PieceFinder(calibration)
        finder.add(Photo(PHOTO_NAME, self._bench.capture(), self._bench.head.xy))
        return finder.finish().pieces

    def _look_at_staging(self, shift: complex) -> None:
        machine = self._machine
        above = machine.staging.centre - complex(*machine.camera_offset) + shift
        self._bench.head.travel(machine.travel.clamp(above), machine.heights.photo)


def _middle(piece: Piece) -> complex:
    return complex(piece.outline.mean())
