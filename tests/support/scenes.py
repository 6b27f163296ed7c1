"""Made-up photos of scattered pieces, with the true outline of every top face."""

from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.devices import Photo
from jigsaw_core.geometry import apply_homography, as_pairs
from jigsaw_core.images import encode_image
from jigsaw_sim.drawing.paint import blank, coverage, draw_face, fill, solid
from jigsaw_vision.finder import PieceFinder

PITCH = 24.0  # of the cutter's pieces


@dataclass(frozen=True)
class Look:
    backdrop: tuple = (40, 38, 36)
    side: float = 90  # pixels from corner to corner; the lengths below are fractions of it
    spacing: float = 2.2
    shadow: complex = 0j
    shadow_depth: float = 0.5
    shadow_blur: float = 0.02
    wall: float = 0.0  # its width at the photo's corner
    rim: float = 0.0  # how much the bevel brightens towards the light and darkens away from it
    hairs: int = 0
    gradient: float = 0.0
    grain: float = 0.0
    blur: float = 0.7  # pixels
    noise: float = 2.0
    tilt: float = 0.0  # how much larger the photo's bottom is than its middle


def scatter(puzzle, look, seed=0):
    """Return the photo's size and, for each piece, the function from the puzzle's frame to pixels."""
    rng = np.random.default_rng(seed)
    cols = int(np.ceil(len(puzzle) ** 0.5))
    cell = look.spacing * look.side
    width, height = int((cols + 0.6) * cell), int((-(-len(puzzle) // cols) + 0.6) * cell)
    middle = complex(width, height) / 2
    lean = np.array([[1, 0, 0], [0, 1, 0], [0, -2 * look.tilt / height, 1]])

    def placed(piece):
        spot = complex(piece % cols + 0.8, piece // cols + 0.8) * cell - middle
        spot += complex(*rng.uniform(-0.1, 0.1, 2)) * look.side
        spin = np.exp(2j * np.pi * rng.random()) * look.side / PITCH
        return lambda points: (
            middle + apply_homography(lean, spot + spin * np.conj(points - puzzle.centres[piece]))
        )

    return (width, height), [placed(piece) for piece in range(len(puzzle))]


def draw(puzzle, look, size, projections, seed=0):
    """Return the image, and the pieces' (n, 4, m) sides in pixels."""
    rng = np.random.default_rng(seed)
    width, height = size
    sides = np.array([project(own) for project, own in zip(projections, puzzle.sides, strict=True)])
    outlines = sides[..., :-1].reshape(len(sides), -1)
    middle = complex(width, height) / 2
    feet = outlines - (outlines - middle) / abs(middle) * look.wall * look.side
    light = blank(width, height, (255, 255, 255))
    for foot in feet if look.shadow else ():
        for share in (0, 0.5, 1):
            fill(
                light,
                foot + share * look.shadow * look.side,
                solid((int(255 * (1 - look.shadow_depth)),) * 3),
            )
    light = cv2.GaussianBlur(light, (0, 0), look.shadow_blur * look.side).astype(np.float32) / 255
    grain = cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), 1.2)[..., None]
    canvas = cv2.convertScaleAbs((np.float32(look.backdrop) + look.grain * grain / grain.std()) * light)
    for piece, project in enumerate(projections):
        for share in (0, 0.5) if look.wall else ():
            fill(canvas, feet[piece] + share * (outlines[piece] - feet[piece]), solid((85, 100, 112)))
        draw_face(canvas, puzzle, piece, project)
        _bevel(canvas, outlines[piece], look)
    for _ in range(look.hairs):
        steps = (rng.normal(size=2) + rng.normal(size=(5, 2)) / 2) * 0.05 * look.side
        hair = (rng.uniform(0, size) + steps.cumsum(axis=0)).astype(np.int32)
        cv2.polylines(canvas, [hair], False, (150, 150, 150), 1, cv2.LINE_AA)
    falloff = 1 - look.gradient * np.linspace(0, 1, width, dtype=np.float32)[:, None] ** 2
    image = cv2.GaussianBlur(canvas, (0, 0), look.blur) * falloff
    return (image + look.noise * rng.standard_normal(image.shape, np.float32)).clip(0, 255).astype(
        np.uint8
    ), sides


def _bevel(canvas, outline, look):
    if look.rim:
        for offset, colour in ((-1, 255), (1, 0)):
            inner = outline - offset * 0.012 * look.side * np.exp(1j * np.angle(look.shadow))
            left, top = as_pairs(outline).min(axis=0).astype(int)
            right, bottom = as_pairs(outline).max(axis=0).astype(int) + 2
            own, moved = (
                coverage(each - complex(left, top), right - left, bottom - top) for each in (outline, inner)
            )
            window = canvas[top:bottom, left:right]
            window[:] = window + look.rim * (own - moved).clip(0)[..., None] * (colour - window.astype(float))


def photograph(puzzle, look=Look(), seed=0):
    return draw(puzzle, look, *scatter(puzzle, look, seed), seed)


def find_in(*images, suffix=".jpg"):
    finder = PieceFinder()
    for number, image in enumerate(images):
        finder.add(Photo(f"{number}{suffix}", encode_image(image, suffix)))
    return finder.finish()


def photo_sides(piece):
    """Return a found piece's sides in its photo's pixels."""
    source, target = (
        as_pairs(points).astype(np.float32) for points in (piece.corners - piece.grip, piece.photo_corners)
    )
    return apply_homography(cv2.getPerspectiveTransform(source, target), piece.sides - piece.grip)


def distances(points, outline):
    """Return how far outside a closed outline each point is."""
    polygon = as_pairs(outline).astype(np.float32)
    return -np.array([cv2.pointPolygonTest(polygon, pair.tolist(), True) for pair in as_pairs(points)])


def errors(findings, sides):
    """Return each true piece's RMS outline error and worst corner error in pixels; infinite if missed."""
    found = np.array([piece.photo_corners for piece in findings.pieces]).reshape(-1, 4)
    rows = []
    for true in sides:
        corners = true[:, 0]
        apart = np.abs(found.mean(axis=1) - corners.mean())
        if not len(found) or apart.min() > abs(corners[2] - corners[0]) / 3:
            rows.append((np.inf, np.inf))
            continue
        piece = findings.pieces[apart.argmin()]
        off = distances(photo_sides(piece).ravel()[::3], true.ravel())
        rows.append(
            (np.sqrt((off**2).mean()), np.abs(piece.photo_corners[:, None] - corners).min(axis=0).max())
        )
    return np.array(rows).T


def moved(project, shift):
    return lambda points: project(points) + shift
