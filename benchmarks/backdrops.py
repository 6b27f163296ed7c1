"""Real pieces pasted on patterned backdrops, and under a hard shadow, glare or tilt.

The backdrops are drawn here, by other means than the training scenes', or are tiled from a real photo.
Usage: backdrops.py [CONDITION...]
"""

import sys
from collections.abc import Callable

import cv2
import numpy as np

from jigsaw_core.devices import Photo
from jigsaw_core.geometry import apply_homography, contains, signed_area
from jigsaw_core.images import encode_image
from jigsaw_core.pieces import Piece
from jigsaw_sim.drawing.paint import coverage, fill, printer
from jigsaw_vision.finder import PieceFinder
from jigsaw_vision.inputs import read_inputs
from measure import SHARED, print_table

SOURCES = ("paper-49", "blue-card-54", "cartoon-100", "fronts-208", "flatbed-48")
ROWS, COLS, SIDE, CELL = 6, 8, 110, 230
HEIGHT, WIDTH = (ROWS + 1) * CELL, (COLS + 1) * CELL
Y, X = np.indices((HEIGHT, WIDTH), np.float32)
SAME_AREA = 0.85  # intersection over union, for a piece to count as found


def mixed(first: tuple, second: tuple, share: np.ndarray) -> np.ndarray:
    return np.float32(first) + (np.float32(second) - first) * cv2.blur(np.float32(share), (2, 2))[..., None]


def wood() -> np.ndarray:
    rings = np.hypot(X / 14 - 40, Y % 400 + 9 * np.sin(X / 170) + 3 * np.sin(X / 47 + Y / 90)) / 17 % 1
    return mixed((95, 150, 200), (45, 85, 135), np.maximum(rings**3, Y % 400 < 3))


def carpet() -> np.ndarray:
    patch = cv2.imread(str(SHARED / "data/carpet-12/scan/fuzzy_bg.jpg"))[:160]
    return np.pad(patch, ((0, HEIGHT - len(patch)), (0, WIDTH - patch.shape[1]), (0, 0)), "reflect")


def plain() -> np.ndarray:
    return mixed((150, 175, 120), (130, 150, 105), X / WIDTH)


BACKDROPS: dict[str, Callable[[], np.ndarray]] = {
    "wood": wood,
    "gingham": lambda: mixed((240, 240, 245), (60, 50, 200), (X // 30 % 2 + Y // 30 % 2) / 2),
    "dots": lambda: mixed(
        (120, 60, 30), (235, 235, 235), np.hypot((X + Y // 50 * 25) % 50 - 25, Y % 50 - 25) < 9
    ),
    "carpet": carpet,
    "shadow": plain,
    "glare": plain,
    "tilt": plain,
}


def photograph(pieces: list[Piece], condition: str, rng: np.random.Generator) -> tuple[np.ndarray, list]:
    """Return a photo of pieces, each with a faint shadow, and their outlines."""
    outlines = []
    for number, piece in enumerate(pieces):
        spin = SIDE / abs(signed_area(piece.outline)) ** 0.5 * np.exp(2j * np.pi * rng.random())
        spot = complex(number % COLS + 1, number // COLS + 1) * CELL
        outlines.append(spot + spin * (piece.outline - piece.outline.mean()).conj())
    shade = cv2.GaussianBlur(coverage(np.array(outlines) + 2 + 2j, WIDTH, HEIGHT), (0, 0), 2)
    image = np.uint8(BACKDROPS[condition]() * (1 - 0.3 * shade[..., None]))
    for piece, outline in zip(pieces, outlines, strict=True):
        fill(image, outline, printer(piece.face, piece.outline, outline))
    if condition == "shadow":
        image = np.uint8(image * np.where((X + 0.4 * Y) % 1000 > 500, 0.6, 1)[..., None])
    elif condition == "glare":
        veil = 0.7 * np.exp(-((X - 0.4 * WIDTH) ** 2 + (Y - 0.5 * HEIGHT) ** 2) / (2 * 300**2))
        image = np.uint8(image + (255 - image) * veil[..., None])
    elif condition == "tilt":
        focal, angle = 0.8 * WIDTH, np.radians(25)
        lens = np.array([[focal, 0, WIDTH / 2], [0, focal, HEIGHT / 2], [0, 0, 1]])
        pose = np.array([[1, 0, 0], [0, np.cos(angle), 0], [0, np.sin(angle), 1.2]])
        view = lens @ pose @ np.linalg.inv(lens)
        image = cv2.warpPerspective(image, view, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        outlines = [apply_homography(view, outline) for outline in outlines]
    return image, outlines


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    corner = first.mean() - CELL * (1 + 1j)
    masks = [coverage(outline - corner, 2 * CELL, 2 * CELL) for outline in (first, second)]
    return np.minimum(*masks).sum() / np.maximum(*masks).sum()


def measure_condition(condition: str, boxes: list[tuple[Piece, ...]]) -> dict[str, object]:
    rng = np.random.default_rng(0)
    total = found = silent = spurious = 0
    for box in boxes:
        image, outlines = photograph(list(box[: ROWS * COLS]), condition, rng)
        finder = PieceFinder()
        finder.add(Photo("photo", encode_image(image, ".jpg")))
        findings = finder.finish()
        seen = [piece.to_photo(piece.outline) for piece in findings.pieces]
        named = seen + [reject.photo_outline for reject in findings.rejects]
        for outline in outlines:
            near = [each for each in seen if abs(each.mean() - outline.mean()) < SIDE / 2]
            found += any(agreement(outline, each) > SAME_AREA for each in near)
            silent += not any(
                contains(outline, each[::8]).any() or contains(each, outline[0]) for each in named
            )
        total += len(outlines)
        spurious += sum(min(abs(each.mean() - true.mean()) for true in outlines) > SIDE / 2 for each in seen)
    return {
        "condition": condition,
        "pieces": total,
        "found %": 100 * found / total,
        "lost silently": silent,
        "spurious": spurious,
    }


if __name__ == "__main__":
    boxes = [read_inputs([SHARED / "data" / name / "scan"]).pieces for name in SOURCES]
    print_table(measure_condition(condition, boxes) for condition in sys.argv[1:] or BACKDROPS)
