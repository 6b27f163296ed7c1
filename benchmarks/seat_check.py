"""The job's camera check, on real photos of built puzzles.

python benchmarks/seat_check.py

The scanned pieces are found in each photo by their print, which stands in for a calibrated camera. No public
photo shows a riding piece, so each piece is also cut out and pasted back a little off its seat.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.area import Area
from jigsaw_core.contacts import FREE, find_contacts
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Floats, Points, Pose, as_pairs, contains
from jigsaw_core.offset import motion_about
from jigsaw_core.pieces import Face, Image, Piece
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import load_solution
from jigsaw_job.assembly.snugness import snug_pieces
from jigsaw_vision.table.gaps import Gaps
from jigsaw_vision.table.seams import register
from jigsaw_vision.table.sightings import PosedPieces, Sightings, outline_arcs
from jigsaw_vision.table.view import TableView
from measure import SHARED, measure_jigsaw, print_table

SETS = {"blue-card-54": "assembled.jpg", "kitchen-10": "box.jpg", "wood-20": "box.jpg"}
PITCH, SEAM, SCALE = 24.0, 0.25, 6.0  # mm, mm and pixels a mm, as on the mock
OFFSETS = (0.3, 0.6, 1.0)  # mm
FEWEST_MATCHES, ENOUGH_FOR_PERSPECTIVE = 6, 40


def in_millimetres(piece: Piece, scale: float) -> Piece:
    assert piece.face
    face = Face(piece.face.image, piece.face.origin * scale, piece.face.step * scale)
    return replace(piece, sides=piece.sides * scale, grip=piece.grip * scale, face=face)


def groups_of(solution: Solution) -> Iterator[PosedPieces]:
    """Yield each assembly, and each loose piece by itself."""
    scale = PITCH / float(np.median([piece.size for piece in solution.findings.pieces]))
    for assembly in solution.assemblies:
        yield [
            (in_millimetres(each.piece, scale), Pose(each.pose.shift * scale, each.pose.angle))
            for each in assembly.placements
        ]
    yield from ([(in_millimetres(loose.piece, scale), Pose())] for loose in solution.loose)


def features(image: Image) -> tuple[Points, Floats]:
    keypoints, descriptors = cv2.SIFT_create(contrastThreshold=0.02).detectAndCompute(image, None)
    return np.array([complex(*each.pt) for each in keypoints]), descriptors


def view_of(group: PosedPieces, photo: Image, in_photo: tuple[Points, Floats]) -> TableView | None:
    """Redraw the photo in a group's frame, if its print is found there."""
    area = Area.around(outline_arcs(group)).grown(PITCH / 4)
    sources, targets = [], []
    for piece, pose in group:
        assert piece.face
        pixels, descriptors = features(piece.face.image)
        own = piece.face.origin + pixels.conj() * piece.face.step
        for best, second in cv2.BFMatcher().knnMatch(descriptors, in_photo[1], 2) if len(own) else ():
            if best.distance < 0.8 * second.distance and contains(piece.outline, own[best.queryIdx]):
                sources.append((pose.apply(own[best.queryIdx]) - area.low) * SCALE)
                targets.append(in_photo[0][best.trainIdx])
    if len(sources) < FEWEST_MATCHES:
        return None
    matrix, inliers = cv2.estimateAffine2D(as_pairs(sources), as_pairs(targets), ransacReprojThreshold=3)
    if inliers.sum() < FEWEST_MATCHES:
        return None
    matrix = np.vstack([matrix, (0, 0, 1)])
    if inliers.sum() > ENOUGH_FOR_PERSPECTIVE:
        matrix, _ = cv2.findHomography(as_pairs(sources), as_pairs(targets), cv2.RANSAC, 3)
    size = as_pairs(area.size * SCALE).astype(int).tolist()
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    image = cv2.warpPerspective(photo, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return TableView(Photo("built", b"", 0j), 0j, area, SCALE, image)


def registered(view: TableView, group: PosedPieces) -> PosedPieces:
    if not (fit := register(view, np.concatenate(outline_arcs(group)))):
        return group
    return [(piece, pose.then(motion_about(fit[0], fit[1].mean))) for piece, pose in group]


def judge(photos: Sequence[tuple[TableView, PosedPieces]]) -> tuple[Sightings, set[int]]:
    """Do as the job's check does. Return what the photos show, and the pieces that they confirm alone."""
    sightings, gaps = Sightings(np.zeros(3)), Gaps()
    for view, group in photos:
        sightings.add(view, group)
        gaps.add(view, [piece.id for piece, _ in group], *seams_of(group))
    shown = [piece.id for _, group in photos for piece, _ in group]
    return sightings, set(filter(sightings.shows_face, snug_pieces(gaps, shown)))


def seams_of(group: PosedPieces) -> tuple[Points, Points, Floats]:
    """Every side that is not straight has a neighbour in these photos."""
    contacts = find_contacts([pose.apply(piece.outline) for piece, pose in group])
    widths = np.where(contacts.across != FREE, contacts.widths, np.nan)
    for row, (piece, pose) in enumerate(group):
        sides = np.abs(contacts.points[row, :, None] - pose.apply(piece.outline)).argmin(axis=1)
        inner = ~np.array(piece.straight)[4 * sides // len(piece.outline)]
        widths[row, inner & np.isnan(widths[row])] = SEAM
    return contacts.points, contacts.normals, widths


def with_piece_moved(view: TableView, outline: Points, offset: complex) -> TableView:
    """Paste a piece `offset` from its seat, and give the gap that opens the colour of its seams."""
    seam = view.read(view.image, outline[None])[0]
    image, masks = view.image.copy(), np.zeros((2, *view.image.shape[:2]), np.uint8)
    raster.fill(image, view.to_pixels(outline), np.percentile(seam, 10, axis=0).tolist(), smooth=True)
    for mask, colour in zip(masks, (255, 0), strict=True):
        mask[:] = 255 - colour
        raster.fill(mask, view.to_pixels(outline + offset), colour, smooth=True)
    shift = np.column_stack([np.eye(2), as_pairs(offset * view.scale)])
    moved = cv2.warpAffine(view.image, shift, image.shape[1::-1], flags=cv2.INTER_CUBIC)
    return replace(view, image=cv2.blendLinear(moved, image, *masks.astype(np.float32)))


def check_set(name: str, scratch: Path) -> dict[str, object]:
    measure_jigsaw("solve", SHARED / "data" / name / "scan", "--out", scratch / name)
    solution, photo = load_solution(scratch / name), cv2.imread(str(SHARED / "data" / name / SETS[name]))
    in_photo, dice = features(photo), np.random.default_rng(0)
    views = ((view_of(group, photo, in_photo), group) for group in groups_of(solution))
    photos = [(view, registered(view, group)) for view, group in views if view]
    (sightings, confirmed), counts = judge(photos), Counter[str]()
    for number, (view, group) in enumerate(photos):
        for piece, pose in group:
            counts["located"] += 1
            counts["face seen"] += sightings.shows_face(piece.id)
            counts["in place, to be felt"] += sightings.shows_in_place(piece.id)
            counts["confirmed"] += piece.id in confirmed
            for size in OFFSETS:
                offset = size * np.exp(2j * np.pi * dice.random())
                edited = with_piece_moved(view, pose.apply(piece.outline), offset), group
                _, passed = judge([*photos[:number], edited, *photos[number + 1 :]])
                counts[f"confirmed at {size} mm"] += piece.id in passed
    return {"set": name, "pieces": len(solution.findings.pieces), **counts}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_table(check_set(name, Path(temporary)) for name in SETS)
