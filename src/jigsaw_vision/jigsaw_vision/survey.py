"""What one photo shows, in its own pixels. The photo itself is not kept."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points
from jigsaw_core.images import as_bgr, decode_image
from jigsaw_core.pieces import Image
from jigsaw_vision.faces import Cutting, cut_out
from jigsaw_vision.markers import find_markers
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.scenes import Scene, Silhouette, backdrop_scenes, silhouettes
from jigsaw_vision.shapes import Shape, find_shapes

_CUT_OUT_MARGIN = 8  # pixels added around a cut-out, whose piece reaches its file's border


@dataclass(frozen=True, eq=False)
class Survey:
    name: str
    position: complex | None
    extent: complex  # width + 1j * height
    pieces: tuple[Shape, ...]
    cuttings: tuple[Cutting | None, ...]  # one for each piece
    others: tuple[Shape, ...]
    markers: tuple[Points, ...] = ()  # the four corners of each square marker
    cut_out: bool = False  # the file is one piece on a transparent ground

    @property
    def centre(self) -> complex:
        return (self.extent - (1 + 1j)) / 2


def survey_photo(photo: Photo) -> Survey:
    image = decode_image(photo.data, photo.name)
    shapes, cut_out_file = _opaque_shapes(image[..., 3]) if image.shape[2:] == (4,) else ([], False)
    pyramid = Pyramid(_simplest(image))
    scenes = [] if shapes else silhouettes(pyramid)
    if not scenes:
        pyramid = Pyramid(as_bgr(image))
    shapes = shapes or _first_with_pieces(scenes or backdrop_scenes(pyramid))
    pieces = tuple(shape for shape in shapes if shape.corners)
    others = tuple(shape for shape in shapes if not shape.corners)
    return Survey(
        photo.name,
        photo.position,
        complex(image.shape[1], image.shape[0]),
        pieces,
        tuple(None if scenes else cut_out(pyramid, piece.outline) for piece in pieces),
        others,
        () if scenes else find_markers(pyramid, [shape.outline for shape in others if not shape.cut_off]),
        cut_out_file,
    )


def _simplest(image: Image) -> Image:
    """Return one channel of a picture that has no colour."""
    if image.ndim == 2:
        return image
    probes = image[::23, ::23, :3]
    return cv2.extractChannel(image, 0) if (probes == probes[..., :1]).all() else image


def _first_with_pieces(scenes: Iterable[Scene]) -> list[Shape]:
    likeliest = None
    for scene in scenes:
        shapes = find_shapes(scene)
        if any(shape.corners for shape in shapes):
            return shapes
        likeliest = shapes if likeliest is None else likeliest
    return likeliest or []


def _opaque_shapes(alpha: Image) -> tuple[list[Shape], bool]:
    """Return what a transparency channel outlines, if any of it is a piece, and whether it is one cut-out."""
    padded = np.pad(alpha, _CUT_OUT_MARGIN)
    shapes = find_shapes(Silhouette(Pyramid(padded), bright=True))
    if len(shapes) == 1 and shapes[0].corners:
        return [Shape(shapes[0].outline - _CUT_OUT_MARGIN * (1 + 1j), shapes[0].corners)], True
    return _first_with_pieces([Silhouette(Pyramid(alpha.copy()), bright=True)]) if any(
        shape.corners for shape in shapes
    ) else [], False
