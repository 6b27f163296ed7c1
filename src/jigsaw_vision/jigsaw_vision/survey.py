"""What one photo shows, in its own pixels. The photo itself is not kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points, contains
from jigsaw_core.images import as_bgr, decode_image
from jigsaw_core.pieces import Image
from jigsaw_vision.faces import Cutting, cut_out
from jigsaw_vision.markers import find_markers
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.photos import shapes_in_photo
from jigsaw_vision.segmentation.shapes import Shape
from jigsaw_vision.segmentation.silhouettes import as_silhouette, shapes_in_silhouette

_CUT_OUT_MARGIN = 16  # pixels added around a cut-out, whose piece reaches its file's border


@dataclass(frozen=True, eq=False)
class Survey:
    name: str
    position: complex | None
    extent: complex  # width + 1j * height
    pieces: Sequence[Shape]
    others: Sequence[Shape]
    cuttings: dict[Shape, Cutting]  # of pieces and sections, unless the photo is a silhouette
    markers: Sequence[Points]  # the four corners of each square marker
    cut_out: bool  # the file is one piece on a transparent ground

    @property
    def centre(self) -> complex:
        return (self.extent - (1 + 1j)) / 2

    @property
    def cells(self) -> list[Points]:
        """The four corners of pieces that are built in."""
        return [cell for shape in self.others for cell in shape.cells]


def survey_photo(photo: Photo, calibration: Calibration | None = None) -> Survey:
    image = decode_image(photo.data, photo.name)
    height, width = image.shape[:2]
    if calibration:
        calibration.lens.check_size(width, height, photo.name)
    in_scan = photo.position is not None
    shapes, pyramid, is_cut_out = _read_shapes(image, in_scan)
    markers = find_markers(pyramid) if pyramid and not in_scan and not is_cut_out else ()
    shapes = [each for each in shapes if not any(contains(quad, each.outline.mean()) for quad in markers)]
    if in_scan:  # its frames overlap, so a piece that grazes the border is left for another photo
        shapes = [replace(each, kind="cut off") if each.at_border else each for each in shapes]
    pieces = [shape for shape in shapes if shape.kind == "piece"]
    others = [shape for shape in shapes if shape.kind != "piece"]
    printed = (shape for shape in shapes if shape.kind in ("piece", "section", "unclear"))
    cuttings = {shape: cut_out(pyramid, shape.outline, shape.side) for shape in printed} if pyramid else {}
    return Survey(
        photo.name, photo.position, complex(width, height), pieces, others, cuttings, markers, is_cut_out
    )


def _read_shapes(image: Image, in_scan: bool) -> tuple[list[Shape], Pyramid | None, bool]:
    """Return the shapes, the picture unless it is only a silhouette, and whether it is one cut-out."""
    shapes, is_cut_out = _opaque_shapes(image[..., 3]) if image.shape[2:] == (4,) else ([], False)
    if not shapes and (silhouette := as_silhouette(image)):
        return shapes_in_silhouette(silhouette), None, False
    pyramid = Pyramid(as_bgr(image))
    return shapes or shapes_in_photo(pyramid, close_up=in_scan), pyramid, is_cut_out


def _opaque_shapes(alpha: Image) -> tuple[list[Shape], bool]:
    """Return what a transparency channel outlines, if any of it is a piece, and whether it is one cut-out."""
    alone = shapes_in_silhouette(Pyramid(np.pad(alpha, _CUT_OUT_MARGIN)))
    if len(alone) == 1:  # a rectangle is a photo with a clear margin
        shape = replace(alone[0], outline=alone[0].outline - _CUT_OUT_MARGIN * (1 + 1j))
        return ([shape], True) if shape.kind == "piece" and shape.has_tabs else ([], False)
    shapes = shapes_in_silhouette(Pyramid(alpha.copy()))
    return shapes if any(shape.kind == "piece" for shape in shapes) else [], False
