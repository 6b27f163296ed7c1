import cv2
import numpy as np

from jigsaw_core.geometry import as_pairs
from jigsaw_sim.puzzles.cutter import cut_puzzle
from support.scenes import Look, find_in, photograph


def size_spread(findings):
    return np.std(np.log([piece.size for piece in findings.pieces]))


def tilted(image, lean):
    """View a picture from a camera whose tilt has the tangent `lean`."""
    height, width = image.shape[:2]
    centring = np.array([[1, 0, width / 2], [0, 1, height / 2], [0, 0, 1]])
    upright = np.array([[1, 0, 0], [0, np.hypot(1, lean), 0], [0, lean / (0.8 * max(width, height)), 1]])
    view = centring @ np.diag([1.15, 1.15, 1]) @ upright @ np.linalg.inv(centring)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, view, (width, height), flags=flags, borderValue=Look().backdrop)


def draw_marker(image, corner, rng):
    cells = np.pad(np.pad(rng.integers(2, size=(4, 4)), 1), 1, constant_values=1)
    left, top = as_pairs(corner).astype(int)
    image[top : top + 80, left : left + 80] = np.kron(cells * 220 + 15, np.ones((10, 10)))[..., None]


def test_markers_rectify_a_photo_of_too_few_pieces_to_do_it():
    image, _ = photograph(cut_puzzle(2, 3, 1, "ribbon"))
    image = cv2.copyMakeBorder(image, 120, 120, 120, 120, cv2.BORDER_REPLICATE)
    flat, skewed = size_spread(find_in(image)), size_spread(find_in(tilted(image, 0.35)))
    height, width = image.shape[:2]
    rng = np.random.default_rng(0)
    for x in (70, width - 150):
        for y in (60, height - 140):
            draw_marker(image, complex(x, y), rng)
    findings = find_in(tilted(image, 0.35))
    assert len(findings.pieces) == 6
    assert not findings.rejects
    assert size_spread(findings) < flat + 0.005 < skewed - 0.02


def test_many_pieces_rectify_their_own_photo_and_leave_an_upright_one_alone():
    image, _ = photograph(cut_puzzle(5, 5, 1, "ribbon"), Look(side=60))
    upright, findings = find_in(image), find_in(tilted(image, 0.35))
    assert all(np.allclose(piece.corners, piece.photo_corners.conj()) for piece in upright.pieces)
    assert len(findings.pieces) == 25
    assert size_spread(findings) < size_spread(upright) + 0.01


def test_photos_at_clearly_different_scales_are_brought_to_one():
    images = [photograph(cut_puzzle(2, 3, side, "ribbon"), Look(side=side), side)[0] for side in (60, 90)]
    findings = find_in(*images)
    assert len(findings.pieces) == 12
    assert size_spread(findings) < 0.04
