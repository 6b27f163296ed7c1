"""Examples and loss for the mask network: top faces, contacts, joined and covered pieces, and piece size."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, smooth_l1_loss

from jigsaw_core import raster
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.scenes.render import render_photo
from jigsaw_sim.scenes.textures import log_uniform, noise
from jigsaw_vision.model.inputs import SIDE, with_backdrop_contrast

INPUTS, WIDTHS, OUTPUTS, BATCH, STEPS = 7, (16, 32, 56, 80), 5, 10, 18_000
_SCENE, _CROP = 192, 96
_HIDDEN = 0.02  # the share of a piece under another from which it counts as covered


def make_example(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a photo's (h, w, 7) input and (h, w, 5) truth. Some have pieces of far other sizes."""
    rng = np.random.default_rng([seed, 1])
    side = SIDE * (log_uniform(rng, 0.75, 1.33) if rng.random() < 0.78 else log_uniform(rng, 0.22, 3))
    photo = render_photo(seed, _SCENE, side)
    face, labels = np.zeros((_SCENE, _SCENE), np.float32), np.zeros((_SCENE, _SCENE), np.float32)
    joined, areas = [False], [0]
    for on_top in (False, True):
        if layer := [group for group in photo.groups if group.on_top == on_top]:
            face += coverage(np.concatenate([group.outlines for group in layer]), _SCENE, _SCENE)
        for group in layer:
            for outline in group.outlines:
                raster.fill(labels, outline, len(joined))
                areas.append(np.count_nonzero(labels == len(joined)))
                joined.append(len(group.outlines) > 1)
    index = labels.astype(np.intp)
    covered = np.bincount(index.ravel(), minlength=len(areas)) < np.array(areas) * (1 - _HIDDEN)
    covered &= ~np.array(joined)
    near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5) if side > SIDE * 0.6 else (3, 3))
    contact = cv2.dilate(labels, near) > cv2.erode(np.where(labels > 0, labels, np.float32(1e6)), near)
    size = np.full_like(face, np.log2(side / SIDE))
    truth = np.dstack([face.clip(0, 1), contact, np.array(joined)[index], covered[index], size])
    earlier = None
    if rng.random() < (0.8 if abs(size[0, 0]) < 0.5 else 0.2):  # as from a rough look that missed some pieces
        seen = (rng.random(len(areas)) > rng.uniform(-0.1, 0.3))[index] * face
        seen = cv2.GaussianBlur(seen, (0, 0), rng.uniform(1, 5))
        earlier = (
            (seen + rng.uniform(0, 0.4) * noise(_SCENE, side, rng)[..., 0]).clip(0, 1).astype(np.float32)
        )
    tensor = with_backdrop_contrast(recoloured(photo.image, rng), earlier)
    return tensor.transpose(1, 2, 0), truth.astype(np.float32)


def draw_sample(example: tuple[np.ndarray, np.ndarray], rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    top, left = rng.integers(_SCENE - _CROP + 1, size=2)
    turns, flip = rng.integers(4), rng.choice([-1, 1])
    image, truth = (np.rot90(each[top : top + _CROP, left : left + _CROP], turns)[::flip] for each in example)
    order = rng.permutation(3) if rng.random() < 0.4 else np.arange(3)
    return image.transpose(2, 0, 1)[[*order, *order + 3, 6]], truth.transpose(2, 0, 1)


def recoloured(image: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.4:
        image = image[..., rng.permutation(3) if rng.random() < 0.85 else [rng.integers(3)] * 3]
    return cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.75, 1.4)).astype(np.uint8))


def loss(output: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Return one loss for each output."""
    face, size = truth[:, :1], truth[:, 4:]
    entropy = binary_cross_entropy_with_logits(output[:, :4], truth[:, :4], reduction="none")
    nearby = avg_pool2d(face, 5, 1, 2, count_include_pad=False)
    at_scale = torch.where(size.abs() < 0.6, 1, 0.3)
    terms = (
        entropy[:, :1] * (1 + 6 * nearby * (1 - nearby)) * at_scale,
        entropy[:, 1:2] * (1.5 + 2 * truth[:, 1:2]) * at_scale,
        entropy[:, 2:3] * face * at_scale * 0.2,
        entropy[:, 3:4] * face * at_scale * 0.2,
        smooth_l1_loss(output[:, 4:], size, reduction="none", beta=0.2) * face * 0.4,
    )
    return torch.stack([term.mean() for term in terms])
