"""The two trained networks, run by OpenCV. `docs/model.md` describes them."""

import math
import threading
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image
from jigsaw_vision.model.inputs import SIDE, STRIDE, with_backdrop_contrast

_TILE, _TILE_MARGIN = 640, 3 * STRIDE  # pixels; tiles bound the memory that a large picture takes


class _Networks(threading.local):
    """An OpenCV network keeps its last input, so each thread needs its own."""

    def __init__(self) -> None:
        self._loaded: dict[str, cv2.dnn.Net] = {}

    def run(self, name: str, tensor: Floats) -> Floats:
        if name not in self._loaded:
            self._loaded[name] = cv2.dnn.readNetFromONNX(str(Path(__file__).with_name(f"{name}.onnx")))
        self._loaded[name].setInput(np.ascontiguousarray(tensor[None]))
        blocks = self._loaded[name].forward()[0]  # four channels make each 2 by 2 block of an output
        output = np.empty((len(blocks) // 4, *tensor.shape[1:]), np.float32)
        for at in range(4):
            output[:, at // 2 :: 2, at % 2 :: 2] = blocks[at::4]
        return output


_NETWORKS = _Networks()


@dataclass(frozen=True, eq=False)
class Maps:
    """What the mask network says of each pixel. All but `side` are probabilities."""

    face: Floats  # it shows a piece's top face
    contact: Floats  # two pieces meet here
    joined: Floats  # its piece is joined to another
    covered: Floats  # its piece lies partly under another
    side: Floats  # the root of a usual piece's area, in pixels

    @cached_property
    def interior(self) -> Floats:
        """The probability of a face away from any contact."""
        return self.face * (1 - self.contact)

    def within(self, window: tuple[slice, slice]) -> "Maps":
        return Maps(*(getattr(self, field.name)[window] for field in fields(self)))


def predict_maps(image: Image, earlier: Floats | None) -> Maps:
    """Run the mask network on a BGR picture. An `earlier` face map, of any size, reveals the backdrop."""
    height, width = image.shape[:2]

    def padded(picture: NDArray) -> NDArray:
        return cv2.copyMakeBorder(picture, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE)

    face = None if earlier is None else padded(cv2.resize(earlier, (width, height)))
    tensor = with_backdrop_contrast(padded(image), face)
    output = np.empty((5, height, width), np.float32)
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            y, x = min(top, _TILE_MARGIN), min(left, _TILE_MARGIN)
            tile = tensor[:, top - y : top + _TILE + _TILE_MARGIN, left - x : left + _TILE + _TILE_MARGIN]
            part = output[:, top : top + _TILE, left : left + _TILE]
            part[:] = _NETWORKS.run("masks", tile)[:, y : y + part.shape[1], x : x + part.shape[2]]
    face, contact, joined, covered = (1 / (1 + cv2.exp(-logits)) for logits in output[:4])
    return Maps(face, contact, joined, covered, SIDE * cv2.exp(output[4] * math.log(2)))


def predict_edge(band: Floats) -> Floats:
    """Return the probability that the edge is at each place across a closed band, as (across, along)."""
    wrapped = np.concatenate([band[..., -STRIDE // 2 :], band, band[..., : STRIDE // 2]], axis=-1)
    logits = _NETWORKS.run("edges", wrapped)[0, :, STRIDE // 2 : -STRIDE // 2]
    odds = cv2.exp(logits - logits.max(axis=0))
    return odds / odds.sum(axis=0)
