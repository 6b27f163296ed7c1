"""Taking one photo of the target, from a known side of the backlash."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jigsaw_core.calibration import Lens
from jigsaw_core.calibration_target import BOARD
from jigsaw_core.devices import Camera
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.images import decode_image, suffix_for
from jigsaw_core.machine import Heights
from jigsaw_motion.head import Head
from jigsaw_vision.calibrate.camera import Shot
from jigsaw_vision.calibrate.corners import find_corners

RUN_UP = 2.0  # mm before every stop, in a known direction; more than any usable backlash
FORWARD = 1 + 1j
_TRIES = 3


@dataclass
class Lookout:
    """Keeps every photo in `folder`, and refuses one that does not suit a known `lens`."""

    head: Head
    camera: Camera
    heights: Heights
    folder: Path
    lens: Lens | None
    size: tuple[int, int] = (0, 0)  # of the last photo
    photos: int = 0

    def look(self, xy: complex, approach: complex = FORWARD, drop: float = 0.0) -> Shot | None:
        """Return None if the place is out of reach, or the whole target is not seen from it."""
        run_up, z = xy - RUN_UP * approach, self.heights.photo - drop
        if not (self.head.reaches(xy) and self.head.reaches(run_up)):
            return None
        self.head.travel(run_up, max(z, self.heights.travel))
        self.head.travel(xy, z)
        data = self._capture()
        self.photos += 1
        path = self.folder / f"{self.photos:03}{suffix_for(data)}"
        path.write_bytes(data)
        image = decode_image(data, str(path))
        self.size = image.shape[1], image.shape[0]
        if self.lens:
            self.lens.check_size(*self.size, path)
        corners = find_corners(image, BOARD)
        return None if corners is None else Shot(corners, xy, approach, drop)

    def see(self, xy: complex, approach: complex = FORWARD, drop: float = 0.0) -> Shot:
        """Look where the target must be, and again if the photo is poor."""
        return self.first_seen(self.look(xy, approach, drop) for _ in range(_TRIES))

    def first_seen(self, looks: Iterable[Shot | None]) -> Shot:
        if (shot := next(filter(None, looks), None)) is None:
            raise InputError(
                f"the target has gone from view, or out of focus; see photo {self.photos} in {self.folder}"
            )
        return shot

    def _capture(self) -> bytes:
        for _ in range(_TRIES - 1):
            try:
                return self.camera.capture()
            except MachineFault as fault:
                if fault.code is not Fault.CAMERA:
                    raise
        return self.camera.capture()
