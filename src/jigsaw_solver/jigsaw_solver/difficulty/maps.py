"""Pictures of where people start and what they leave to the last."""

import math

import cv2
import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.images import as_bgr
from jigsaw_core.pieces import Image
from jigsaw_solver.difficulty.estimate import Difficulty

_PANEL_PIXELS = 600_000
_CAPTION_HEIGHT = 40
_DIMMEST = 0.12  # of a piece's brightness
_LEVEL_CHANCE = 0.2  # of every piece in every fifth, if no piece were preferred
_LIKELY = 0.26  # the paper's cut-off for drawing a piece in a stage
_OUTLINE = (0, 215, 255)


def draw_maps(picture: Image, difficulty: Difficulty) -> dict[str, Image]:
    """Return the maps by name: `start`, `last`, `order` and `stages`."""
    scale = math.sqrt(_PANEL_PIXELS / math.prod(picture.shape[:2]))
    size = [math.ceil(length * scale) for length in picture.shape[1::-1]]
    panel, stages = cv2.resize(as_bgr(picture), size, interpolation=cv2.INTER_AREA), difficulty.stages
    fifths = [
        _captioned(_spotlit(panel, chances), f"{100 * done // len(stages)}% done")
        for done, chances in enumerate(stages, 1)
    ]
    return {
        "start": _captioned(_spotlit(panel, stages[0]), "Where people start: the first fifth"),
        "last": _captioned(_spotlit(panel, stages[-1]), "What comes last: the last fifth"),
        "order": _captioned(_tinted(panel, difficulty.order), "Mean order: yellow first, purple last"),
        "stages": cv2.resize(np.hstack(fifths), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    }


def _spotlit(panel: Image, chances: Floats) -> Image:
    """Light each piece by its chance, and outline the likely ones."""
    light = _DIMMEST + (1 - _DIMMEST) * chances / max(chances.max(), 2 * _LEVEL_CHANCE)
    lit = (panel * _spread(light, panel)[..., None]).astype(np.uint8)
    likely = _spread(chances > _LIKELY, panel).astype(np.uint8)
    lit[likely > cv2.erode(likely, np.ones((5, 5), np.uint8))] = _OUTLINE
    return lit


def _tinted(panel: Image, order: Floats) -> Image:
    heat = cv2.applyColorMap((255 * (1 - _spread(order, panel))).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    return cv2.addWeighted(heat, 0.7, as_bgr(cv2.cvtColor(panel, cv2.COLOR_BGR2GRAY)), 0.3, 0)


def _spread(values: np.ndarray, panel: Image) -> Floats:
    return cv2.resize(values.astype(np.float32), panel.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def _captioned(panel: Image, caption: str) -> Image:
    framed = cv2.copyMakeBorder(panel, _CAPTION_HEIGHT, 4, 4, 4, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    cv2.putText(framed, caption, (8, _CAPTION_HEIGHT - 12), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2, cv2.LINE_AA)
    return framed
