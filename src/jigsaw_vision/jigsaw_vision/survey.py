"""What one photo shows, in its own pixels. The photo itself is not kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points, contains
from jigsaw_core.images import as_bgr, decode_image
from jigsaw_core.pieces import Image
from jigsaw_vision.faces import Cutting, cut_out
from jigsaw_vision.markers import find_markers
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.attempts import best_shapes, shapes_on_backdrop
from jigsaw_vision.segmentation.scenes import Silhouette, silhouettes
from jigsaw_vision.segmentation.shapes import Shape

_PROBE_STEP = 23  # pixels
_CUT_OUT_MARGIN = 8  # pixels added around a cut-out, whose piece reaches its file's border


@dataclass(frozen=True, eq=False)
class Survey:
    name: str
    position: complex | None
    extent: complex  # width + 1j * height
    pieces: Sequence[Shape]
    cuttings: Sequence[Cutting | None]  # one for each piece
    others: Sequence[Shape]
    markers: Sequence[Points]  # the four corners of each square marker
    cut_out: bool  # the file is one piece on a transparent ground

    @property
    def centre(self) -> complex:
        return (self.extent - (1 + 1j)) / 2


def survey_photo(photo: Photo, calibration: Calibration | None = None) -> Survey:
    image = decode_image(photo.data, photo.name)
    height, width = image.shape[:2]
    if calibration:
        calibration.lens.check_size(width, height, photo.name)
    shapes, pyramid, is_cut_out = _read_shapes(image)
    # A scan's frames overlap, so there a piece that grazes the border is left for another photo.
    pieces = [shape for shape in shapes if shape.corners and (photo.position is None or not shape.cut_off)]
    taken = set(pieces)
    others = [shape for shape in shapes if shape not in taken]
    cuttings = [cut_out(pyramid, piece.outline) if pyramid else None for piece in pieces]
    markers = find_markers(pyramid, [each.outline for each in others if not each.cut_off]) if pyramid else ()
    others = [shape for shape in others if not any(contains(quad, shape.outline.mean()) for quad in markers)]
    extent = complex(width, height)
    return Survey(photo.name, photo.position, extent, pieces, cuttings, others, markers, is_cut_out)


def _read_shapes(image: Image) -> tuple[list[Shape], Pyramid | None, bool]:
    """Return the shapes, the picture unless it is only a silhouette, and whether it is one cut-out."""
    shapes, is_cut_out = _opaque_shapes(image[..., 3]) if image.shape[2:] == (4,) else ([], False)
    if not shapes and (scenes := silhouettes(_simplest(image))):
        return best_shapes(scenes), None, False
    pyramid = Pyramid(as_bgr(image))
    return shapes or shapes_on_backdrop(pyramid), pyramid, is_cut_out


def _simplest(image: Image) -> Image:
    """Return one channel of a picture that has no colour."""
    if image.ndim == 2:
        return image
    probes = image[::_PROBE_STEP, ::_PROBE_STEP, :3]
    return cv2.extractChannel(image, 0) if (probes == probes[..., :1]).all() else image


def _opaque_shapes(alpha: Image) -> tuple[list[Shape], bool]:
    """Return what a transparency channel outlines, if any of it is a piece, and whether it is one cut-out."""
    alone = best_shapes([Silhouette(Pyramid(np.pad(alpha, _CUT_OUT_MARGIN)), bright=True)])
    if len(alone) == 1 and alone[0].corners:
        return [replace(alone[0], outline=alone[0].outline - _CUT_OUT_MARGIN * (1 + 1j))], True
    shapes = best_shapes([Silhouette(Pyramid(alpha.copy()), bright=True)])
    return shapes if any(shape.corners for shape in shapes) else [], False
