"""Examples and loss for the mask network: top faces, contacts, joined and covered pieces, and piece size."""

from functools import partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from jigsaw_core import raster
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.scenes.render import render_photo
from jigsaw_sim.scenes.textures import log_uniform, noise
from jigsaw_vision.model.inputs import CLOSER, SIDE, with_backdrop_contrast

NETWORK = {"inputs": 8, "stem": 24, "widths": (16, 32, 64, 80), "outer_kernel": 1, "outputs": 5}
BATCH, STEPS = 8, 30_000
_SCENE, _CROP = 192, 112
_HIDDEN = 0.02  # the share of a piece under another from which it counts as covered
_entropy = partial(binary_cross_entropy_with_logits, reduction="none")


def make_example(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a photo's (8, h, w) input and (5, h, w) truth, as in a first look, a second look or a glance."""
    rng = np.random.default_rng([seed, 1])
    scales = (0.78, 1.25), (0.85 * CLOSER, 1.15 * CLOSER), (0.25, 3.2)
    side = SIDE * log_uniform(rng, *scales[rng.choice(3, p=(0.5, 0.33, 0.17))])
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
    truth = np.array([face.clip(0, 1), contact, np.array(joined)[index], covered[index], size])
    earlier = None
    if rng.random() < (0.85 if size[0, 0] > -0.4 else 0.2):  # as from a rough look, with its mistakes
        seen = (rng.random(len(areas)) > rng.uniform(-0.1, 0.3))[index] * face
        seen = np.maximum(seen, photo.clutter * np.float32(min(1, rng.uniform(-0.8, 1.6))))
        if rng.random() < 0.2:  # it took a stretch of table for a built section, or the reverse
            stretch = (noise(_SCENE, _SCENE * rng.uniform(0.4, 1), rng, 2)[..., 0] * 2).clip(0, 1)
            seen += (rng.uniform(-0.5, 1) - seen) * stretch
        seen = cv2.GaussianBlur(seen, (0, 0), log_uniform(rng, 0.7, 7))
        earlier = (
            (seen + rng.uniform(0, 0.3) * noise(_SCENE, side, rng)[..., 0]).clip(0, 1).astype(np.float32)
        )
    tensor = with_backdrop_contrast(recoloured(photo.image, rng), earlier)
    return tensor, truth.astype(np.float32)


def draw_sample(example: tuple[np.ndarray, np.ndarray], rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    top, left = rng.integers(_SCENE - _CROP + 1, size=2)
    turns, flip = rng.integers(4), rng.choice([-1, 1])
    crops = (each[:, top : top + _CROP, left : left + _CROP] for each in example)
    image, truth = (np.rot90(each, turns, (1, 2))[:, ::flip] for each in crops)
    order = rng.permutation(3) if rng.random() < 0.4 else np.arange(3)
    return image[[*order, *order + 3, 6, 7]], truth


def recoloured(image: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.4:
        image = image[..., rng.permutation(3) if rng.random() < 0.85 else [rng.integers(3)] * 3]
    return cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.75, 1.4)).astype(np.uint8))


def loss(output: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Return the losses of faces, contacts, joined and covered pieces, and size."""
    faces, contacts, states, sizes = output.split([1, 1, 2, 1], dim=1)
    face, contact, state, size = truth.split([1, 1, 2, 1], dim=1)
    nearby = torch.from_numpy(np.array([cv2.blur(each, (5, 5)) for each in face[:, 0].numpy()]))[:, None]
    at_scale = torch.where((size[..., :1, :1] - 0.3).abs() < 0.8, 1, 0.3)
    terms = (
        _entropy(faces, face) * ((1 + 5 * nearby * (1 - nearby)) * at_scale),
        _entropy(contacts, contact) * ((1.5 + 2 * contact) * at_scale),
        _entropy(states, state) * (face * at_scale * 0.6),
        smooth_l1_loss(sizes, size, reduction="none", beta=0.2) * (face * 0.3),
    )
    return torch.stack([term.mean() for term in terms])
