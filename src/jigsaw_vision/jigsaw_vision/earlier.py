"""Adding photos to an earlier result, whose own photos are not looked at again."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import bounds
from jigsaw_core.pieces import Face, Findings, Piece, SkippedPhoto
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import SOLUTION_NAME, load_solution, photo_names
from jigsaw_vision.faces import Cutting
from jigsaw_vision.finder import find_pieces
from jigsaw_vision.merging.frames import BUILT_SIZE
from jigsaw_vision.merging.repeats import find_repeats
from jigsaw_vision.merging.twins import find_twins
from jigsaw_vision.merging.views import View, views_of
from jigsaw_vision.outlines.corners import Corners
from jigsaw_vision.outlines.curves import breadth, respace
from jigsaw_vision.segmentation.shapes import Shape
from jigsaw_vision.survey import Survey

_SURE = 2.5  # standard errors by which new pieces' sizes must differ, for their photo to be at another scale
_LEAST_SPREAD = 0.02  # of the log sizes of one puzzle's pieces
_SAME_SHAPE = 0.02  # unlikeness


def split_inputs(inputs: Sequence[Path]) -> tuple[Path | None, list[Path]]:
    """Return the earlier result's folder among the inputs, if there is one, and the other inputs."""
    inputs = [given.parent if given.name == SOLUTION_NAME and given.is_file() else given for given in inputs]
    results = [given for given in inputs if (given / SOLUTION_NAME).is_file()]
    if len(results) > 1:
        raise InputError(f"{results[0]} and {results[1]} are both results; give one, and the other's photos")
    return next(iter(results), None), [given for given in inputs if given not in results]


def load_earlier(folder: Path) -> Solution:
    """Read a result, and find its photos from here, even if it was made elsewhere or moved with them."""
    bases = [folder.resolve(), *folder.resolve().parents, Path.cwd()]

    def find_photo(photo: str) -> str:
        path = Path(photo)
        tail = Path(path.parent.name, path.name)
        places = [*(base / path for base in bases), *(base / tail for base in bases[:2])]
        return next((str(place) for place in places if place.is_file()), photo)

    solution = load_solution(folder)
    old = solution.findings
    found = {photo: find_photo(photo) for photo in photo_names(old)}
    pieces = tuple(replace(each, photo=found[each.photo]) for each in old.pieces)
    rejects = tuple(replace(each, photo=found[each.photo]) for each in old.rejects)
    skipped = tuple(
        SkippedPhoto(found[each.photo], each.reason.replace(each.photo, found[each.photo]))
        for each in old.skipped
    )
    findings = replace(old, pieces=pieces, rejects=rejects, skipped=skipped)
    spots = {
        piece: replace(spot, photo=found.get(spot.photo, spot.photo))
        for piece, spot in solution.goes_at.items()
    }
    assemblies = tuple(
        replace(each, placements=tuple(replace(at, piece=pieces[at.piece.id]) for at in each.placements))
        for each in solution.assemblies
    )
    loose = tuple(replace(each, piece=pieces[each.piece.id]) for each in solution.loose)
    return replace(solution, findings=findings, assemblies=assemblies, loose=loose, goes_at=spots)


def add_photos(
    earlier: Solution, paths: Sequence[Path], progress: Progress = no_progress, backs: Sequence[Path] = ()
) -> Findings:
    """Return the earlier pieces under their ids, and then those that only the new photos show.

    A loose piece that is seen again takes its new view.
    """
    old = earlier.findings
    shown = {each.photo for part in (old.pieces, old.rejects) for each in part}
    known = {Path(photo).resolve() for photo in shown}
    fresh = [at for at, path in enumerate(paths) if path.resolve() not in known]
    backs = [backs[at] for at in fresh] if len(backs) == len(paths) else backs
    paths = [paths[at].absolute() for at in fresh]
    if not paths:
        return old
    if old.pieces[0].is_tile:
        raise InputError("tiles cannot be added to a result; solve all of them together")
    new = find_pieces(paths, progress=progress, backs=backs, needs_pieces=False)
    same = recognise(old.pieces, new.pieces)
    scale = _scale(old.pieces, new.pieces, same)
    pieces, loose = list(old.pieces), {each.piece.id for each in earlier.loose}
    for piece in new.pieces:
        if piece.id not in same:
            pieces.append(_scaled_piece(piece, scale, len(pieces)))
        elif (number := same[piece.id]) in loose and piece.four_sided >= pieces[number].four_sided:
            pieces[number] = _scaled_piece(piece, scale, number)
    rejects = tuple(
        replace(
            each,
            outline=scale * each.outline,
            holes=tuple(scale * hole for hole in each.holes),
            face=_scaled_face(each.face, scale),
        )
        for each in new.rejects
    )
    retried = {path.resolve() for path in paths}
    skipped = tuple(each for each in old.skipped if Path(each.photo).resolve() not in retried)
    return Findings(tuple(pieces), old.units, False, old.rejects + rejects, skipped + new.skipped)


def recognise(old: Sequence[Piece], new: Sequence[Piece]) -> dict[int, int]:
    """Return, by its id, the old id of each new piece that is an old one seen again."""
    if not new:
        return {}
    old_views, new_views = _views(old), _views(new)
    same: dict[int, int] = {}
    for pair in find_repeats([*old_views, *new_views]):
        first, second = pair if pair[0] in new_views else pair[::-1]
        if first in new_views and second in old_views and old_views[second] not in same.values():
            same.setdefault(new_views[first], old_views[second])
    return _turned_over([piece for piece in old if piece.face_down], new, same) | same


def _turned_over(face_down: Sequence[Piece], new: Sequence[Piece], known: Collection[int]) -> dict[int, int]:
    """Match pieces that lay face down to new ones by their mirrored shapes, as they show no print."""
    backs = _views([replace(piece, sides=piece.sides[::-1, ::-1].conj(), face=None) for piece in face_down])
    fronts = _views([piece for piece in new if piece.id not in known])
    if not backs or not fronts:
        return {}
    views = [*backs, *fronts]
    twins, same = find_twins(views), {}
    for pair in np.argsort(twins.unlikeness):
        back, front = views[twins.first[pair]], views[twins.second[pair]]
        if back in backs and front in fronts and twins.unlikeness[pair] < _SAME_SHAPE:
            same[fronts.pop(front)] = backs.pop(back)
    return same


def _views(pieces: Sequence[Piece]) -> dict[View, int]:
    """Present pieces as views again, each with its id. Their frame stands in for the photo's pixels."""
    by_photo = defaultdict(list)
    for piece in pieces:
        by_photo[piece.photo].append(piece)
    views: dict[View, int] = {}
    for photo, shown in by_photo.items():
        shapes = [_shape(piece) for piece in shown]
        cuttings = {
            shape: Cutting(piece.face.image, piece.face.origin.conjugate(), piece.face.step.real)
            for shape, piece in zip(shapes, shown, strict=True)
            if piece.face
        }
        extent = sum(bounds(np.concatenate([shape.outline for shape in shapes])))
        survey = Survey(photo, None, extent, shapes, (), cuttings, (), cut_out=False)
        views |= {view: piece.id for view, piece in zip(views_of(survey), shown, strict=True)}
    return views


def _shape(piece: Piece) -> Shape:
    outline = respace(piece.outline.conj())
    lengths = np.abs(np.diff(piece.sides)).sum(axis=1)
    corners = np.rint(len(outline) * (lengths.cumsum() - lengths) / lengths.sum()).astype(np.intp)
    return Shape(outline, "piece", Corners(corners, 0.0, flat=False) if piece.four_sided else None)


def _scale(old: Sequence[Piece], new: Sequence[Piece], same: dict[int, int]) -> float:
    """Return the factor that brings the new pieces to the old ones' scale."""
    if not new:
        return float(np.median([breadth(piece.corners) for piece in old])) / BUILT_SIZE
    if same:
        return float(np.median([_girth(old[same[each]]) / _girth(new[each]) for each in same]))

    def units_a_pixel(pieces: Sequence[Piece]) -> float:
        spreads = np.array([(each.corners, each.photo_corners) for each in pieces]).std(axis=2)
        return float(np.median(spreads[:, 0] / spreads[:, 1]))

    # Photos are mostly taken from one height, and a few pieces' sizes are weak evidence against that.
    alike = units_a_pixel(old) / units_a_pixel(new)
    old_sizes, new_sizes = (np.log([piece.size for piece in each]) for each in (old, new))
    measured = np.median(old_sizes) - np.median(new_sizes)
    error = max(old_sizes.std(), _LEAST_SPREAD) * np.sqrt(1 / len(old) + 1 / len(new))
    return alike if abs(measured - np.log(alike)) < _SURE * error else float(np.exp(measured))


def _girth(piece: Piece) -> float:
    return float(respace(piece.outline).std())


def _scaled_face(face: Face | None, scale: float) -> Face | None:
    return face and replace(face, origin=scale * face.origin, step=scale * face.step)


def _scaled_piece(piece: Piece, scale: float, number: int) -> Piece:
    return replace(
        piece,
        id=number,
        sides=scale * piece.sides,
        grip=scale * piece.grip,
        face=_scaled_face(piece.face, scale),
        corner_candidates=scale * piece.corner_candidates,
    )
