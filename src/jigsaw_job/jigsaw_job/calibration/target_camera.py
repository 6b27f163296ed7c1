"""Taking one photo of the target, from a known side of the backlash."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from jigsaw_core.area import Area
from jigsaw_core.calibration import Lens
from jigsaw_core.calibration_target import BOARD
from jigsaw_core.devices import Camera
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.images import decode_image, read_image, suffix_for
from jigsaw_core.machine import Machine
from jigsaw_motion.head import Head
from jigsaw_vision.calibrate.camera import Shot
from jigsaw_vision.calibrate.corners import find_corners
from jigsaw_vision.calibrate.diagnosis import target_likeness, why_unseen

RUN_UP = 2.0  # mm before every stop, in a known direction; more than any usable backlash
FORWARD = 1 + 1j
_TRIES = 3


@dataclass
class TargetCamera:
    """Keeps every photo in `folder`, and refuses one that does not suit a known `lens`."""

    head: Head
    camera: Camera
    machine: Machine
    folder: Path
    lens: Lens | None
    size: tuple[int, int] = (0, 0)  # of the last photo
    photos: int = 0
    misses: dict[Path, float] = field(default_factory=dict)  # the `target_likeness` of photos that failed

    @property
    def reach(self) -> Area:
        """Where the gantry can stop after a run-up from any side."""
        return self.machine.travel.grown(-RUN_UP)

    def look(self, xy: complex, approach: complex = FORWARD, drop: float = 0.0) -> Shot | None:
        """Photograph from as near to `xy` as the gantry goes. Return None unless the whole target shows."""
        xy, heights = self.reach.clamp(xy), self.machine.heights
        run_up = self.machine.travel.clamp(xy - RUN_UP * approach)
        self.head.travel(run_up, max(heights.photo - drop, heights.travel))
        self.head.travel(xy, heights.photo - drop)
        data = self._capture()
        self.photos += 1
        path = self.folder / f"{self.photos:03}{suffix_for(data)}"
        path.write_bytes(data)
        image = decode_image(data, str(path))
        self.size = image.shape[1], image.shape[0]
        if self.lens:
            self.lens.check_size(*self.size, path)
        if (corners := find_corners(image, BOARD)) is None:
            self.misses[path] = target_likeness(image)
            return None
        return Shot(corners, xy, approach, drop)

    def see(self, xy: complex, approach: complex = FORWARD, drop: float = 0.0) -> Shot:
        """Look where the target must be, and again if the photo is poor."""
        return self.first_seen(self.look(xy, approach, drop) for _ in range(_TRIES))

    def first_seen(self, looks: Iterable[Shot | None]) -> Shot:
        self.misses.clear()
        if (shot := next(filter(None, looks), None)) is None:
            raise self.failure()
        return shot

    def failure(self) -> InputError:
        """Explain the misses from the photo that shows the most of the target."""
        path = max(self.misses, key=self.misses.__getitem__)
        return InputError(f"{why_unseen(read_image(path))} (see {path})")

    def _capture(self) -> bytes:
        for _ in range(_TRIES - 1):
            try:
                return self.camera.capture()
            except MachineFault as fault:
                if fault.code is not Fault.CAMERA:
                    raise
        return self.camera.capture()
