"""A photo redrawn in the table's frame, to compare with what the job believes lies there."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.calibration import Calibration, field_of_view
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Floats, Points, as_pairs
from jigsaw_core.images import as_bgr, decode_image
from jigsaw_core.pieces import Image
from jigsaw_core.raster import sample

PIXELS_PER_PIECE = 270  # enough to show a seam; the piece finder gets the full photo
MAP_STEP = 8  # pixels
MAX_BLUR = 1.9  # σ in those pixels
EDGE_SHARE = 0.1  # of the rows, those with the steepest edges, from which blur is measured
FAINTEST_EDGE = 4.0  # grey levels a pixel; below it there is nothing to judge sharpness by


@dataclass(frozen=True, eq=False)
class TableView:
    """Columns run along +x and rows along +y."""

    photo: Photo
    gantry: complex
    area: Area
    scale: float  # pixels a millimetre
    image: Image

    def to_pixels(self, points: Points) -> Points:
        return (points - self.area.low) * self.scale

    def shows(self, points: Points, margin: float) -> np.ndarray:
        return self.area.grown(-margin).encloses(points)

    def read(self, layer: np.ndarray, points: Points) -> np.ndarray:
        """Read an image of this view's size at (m, n) table points."""
        return sample(layer, self.to_pixels(points))

    @cached_property
    def grey(self) -> Floats:
        return cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY).astype(np.float32)

    @cached_property
    def edges(self) -> Floats:
        """How steep the picture is, flattened so that a bold edge does not outweigh a faint seam."""
        return cv2.GaussianBlur(cv2.sqrt(cv2.magnitude(*_slopes(self.grey))), (0, 0), 0.7)

    @cached_property
    def sharpness(self) -> Floats:
        """In four directions: under 1 if blurred, and NaN with no edge to judge by.

        A sharp edge loses much of its steepness to a known blur, and a blurred one little.
        """
        sharp, soft = map(_steepest_slopes, (self.grey, cv2.GaussianBlur(self.grey, (0, 0), MAX_BLUR)))
        return np.where(soft > FAINTEST_EDGE, sharp / (2**0.5 * soft.clip(FAINTEST_EDGE)), np.nan)

    def is_blurred(self) -> bool:
        return bool((self.sharpness < 1).any())


class Viewer:
    """Turns photos into views. The mapping is the same wherever the gantry stands."""

    def __init__(self, calibration: Calibration, piece_size: float) -> None:
        self.field = field_of_view(calibration)
        self._lens = calibration.lens
        size = self.field.size
        native = (self._lens.width * self._lens.height / (size.real * size.imag)) ** 0.5
        self._scale = min(native, PIXELS_PER_PIECE / piece_size)
        self._shrink = max(1, int(native / self._scale))
        width, height = int(size.real * self._scale), int(size.imag * self._scale)
        # The mapping is smooth, so it is worked out on a coarse grid and interpolated.
        x, y = (np.arange(0, count + MAP_STEP, MAP_STEP) / self._scale for count in (width, height))
        pixels = calibration.to_pixels(self.field.low + x + 1j * y[:, None], 0j)
        coarse = as_pairs((pixels + 0.5 + 0.5j) / self._shrink - 0.5 - 0.5j).astype(np.float32)
        fine = cv2.warpAffine(coarse, np.eye(2, 3) * MAP_STEP, (width, height))
        self._maps = cv2.convertMaps(fine, None, cv2.CV_16SC2)

    def area_seen_from(self, gantry: complex) -> Area:
        return Area.between(self.field.low + gantry, self.field.high + gantry)

    def view(self, photo: Photo) -> TableView:
        assert photo.position is not None
        image = as_bgr(decode_image(photo.data, photo.name))
        self._lens.check_size(image.shape[1], image.shape[0], photo.name)
        image = cv2.resize(
            image, None, fx=1 / self._shrink, fy=1 / self._shrink, interpolation=cv2.INTER_AREA
        )
        redrawn = cv2.remap(image, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return TableView(photo, photo.position, self.area_seen_from(photo.position), self._scale, redrawn)


def _slopes(grey: Floats) -> list[Floats]:
    return [cv2.Sobel(grey, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)]


def _steepest_slopes(grey: Floats) -> Floats:
    """Measure in four directions, since a shake blurs along only one."""
    x, y = (slope[::2, ::2] for slope in _slopes(grey))
    slopes = np.abs([x, y, (x + y) * 0.5**0.5, (x - y) * 0.5**0.5])
    return np.sort(slopes.max(axis=2))[:, -max(1, int(len(x) * EDGE_SHARE)) :].mean(axis=1)
