"""A small printed puzzle's photos, and its box."""

import cv2
import numpy as np

from jigsaw_core.geometry import Pose
from jigsaw_sim.drawing.look import BACKDROP
from jigsaw_sim.drawing.paint import blank, draw_face


def photograph(puzzle, pieces, path, scale=3.5, seed=0):
    """Lay the pieces out in rows, turned at random, with `scale` pixels a millimetre."""
    pitch, cols = 2.3 * puzzle.radii.max() * scale, int(np.ceil(np.sqrt(len(pieces))))
    image = blank(int(pitch * (cols + 0.4)), int(pitch * (-(-len(pieces) // cols) + 0.4)), BACKDROP)
    angles = np.random.default_rng(seed).uniform(-np.pi, np.pi, len(pieces))
    for at, piece in enumerate(pieces):
        pose = Pose(-puzzle.centres[piece]).then(Pose(0j, angles[at]))
        spot = pitch * complex(at % cols + 0.7, at // cols + 0.7)
        draw_face(
            image, puzzle, piece, lambda z, pose=pose, spot=spot: scale * pose.apply(z).conjugate() + spot
        )
    cv2.imwrite(str(path), image)
    return path


def tilted_lid(picture):
    """Return a photo of the picture from 30° aside and a little turned, and the homography to it."""
    height, width = picture.shape[:2]
    turn, camera = cv2.Rodrigues(np.array([0.5, 0.15, 0.25]))[0], [[900, 0, 550], [0, 900, 400], [0, 0, 1]]
    centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, width]])
    view = camera @ np.column_stack([turn[:, 0], turn[:, 1], [0, 0, 1.3]]) @ centred
    photo = cv2.warpPerspective(picture, view, (1100, 800), borderValue=(70, 100, 140))
    return (photo * np.linspace(0.7, 1, 1100)[:, None] * [0.85, 1, 1]).astype(np.uint8), view
