"""The shipped networks, and the refinement that one of them does."""

from pathlib import Path

import numpy as np
import pytest

from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.scenes.render import render_photo
from jigsaw_vision.model import networks
from jigsaw_vision.model.inputs import SIDE, with_backdrop_contrast
from jigsaw_vision.outlines.curves import respace, smooth
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.refinement import refine
from jigsaw_vision.segmentation.thresholds import CERTAIN, SURE
from support.scenes import Look, distances, photograph

PRINTED = cut_puzzle(2, 3, 2, picture=paint_picture(450, 300, 2))


def test_the_weights_are_small():
    sizes = [path.stat().st_size for path in Path(networks.__file__).parent.glob("*.onnx")]
    assert len(sizes) == 2
    assert sum(sizes) < 5e6


def test_faces_are_marked_in_scenes_that_training_never_drew():
    overlaps = []
    for photo in (render_photo(seed, 192, SIDE) for seed in range(20)):
        if photo.groups:
            true = coverage(np.concatenate([group.outlines for group in photo.groups]), 192, 192) > 0.5
            face = (
                networks.predict_maps(photo.image, networks.predict_maps(photo.image, None).face).face > 0.5
            )
            overlaps.append((face & true).sum() / (face | true).sum())
    assert np.median(overlaps) > 0.78  # most scenes are cluttered, patterned or piled


def test_tiles_leave_no_seam_in_the_maps(monkeypatch):
    image = photograph(PRINTED, Look(side=SIDE))[0]
    whole = networks.predict_maps(image, None).face
    monkeypatch.setattr(networks, "_TILE", 96)
    assert ((networks.predict_maps(image, None).face > 0.5) != (whole > 0.5)).mean() < 0.002


def test_an_earlier_mask_tells_the_backdrop_from_a_piece_that_fills_the_picture():
    face = np.pad(np.ones((80, 80), np.float32), 8)
    image = np.repeat(np.uint8(40 + 160 * face)[..., None], 3, axis=2)
    for earlier, sign in ((face, 1), (None, -1)):
        surprise = with_backdrop_contrast(image, earlier)[6]
        assert sign * (surprise[48, 48] - surprise[2, 2]) > 1


@pytest.mark.parametrize(
    "look",
    [Look(side=150), Look(side=150, wall=0.04), Look((225, 230, 235), 150, shadow=0.04 + 0.03j)],
    ids=["plain", "walls", "shadow"],
)
def test_a_rough_outline_moves_onto_the_top_face(look):
    image, sides = photograph(PRINTED, look)
    for true in sides.reshape(len(sides), -1):
        rough = smooth(respace(true), 4) + 4 + 2j
        outline, _ = refine(Pyramid(image), rough, look.side)
        assert (
            np.median(np.abs(distances(outline, true))) < 0.5 < 2 < np.median(np.abs(distances(rough, true)))
        )


def test_an_outline_on_bare_table_is_not_clear():
    image, sides = photograph(PRINTED, Look(side=150))
    outline = respace(sides[0].ravel())
    on_piece, on_table = (refine(Pyramid(each), outline, 150)[1] for each in (image, image * 0 + 40))
    assert on_table.mean() < SURE < CERTAIN < on_piece.mean()
