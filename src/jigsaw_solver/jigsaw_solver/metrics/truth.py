"""Where each found piece truly belongs, from a truth file or from the picture that tiles were cut from."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import as_points
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.pieces import Findings, Image, Piece
from jigsaw_core.storage import check_format, read_bytes

FORMAT = 1

_SAME_PIECE = 0.25  # of a piece's diagonal, between its centres as found and as listed
_CHUNK_TILES = 256

Place = tuple[complex, int]  # a cell, col − i·row, and the side that faces up there


@dataclass(frozen=True)
class Truth:
    cells: frozenset[complex]
    places: list[frozenset[Place]]  # by piece: none for a decoy, and several where they cannot be told apart
    has_decoys: bool = False


def read_truth(path: Path, findings: Findings) -> Truth:
    """Read a `truth.json` or, for tiles, the original picture."""
    if path.suffix.lower() != ".json":
        return truth_from_picture(as_bgr(read_image(path)), findings)
    try:
        document = json.loads(read_bytes(path))
        check_format(document.get("format", FORMAT), FORMAT, str(path))
        truth = _truth_from_entries(document["pieces"], findings)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f'{path} needs a "pieces" list, each with its "row", "col" and "views"') from error
    if not any(truth.places):
        raise InputError(f"{path} lists none of the solution's pieces; is it the truth of other photos?")
    return truth


def truth_from_picture(picture: Image, findings: Findings) -> Truth:
    """Find each tile in the picture. Identical tiles are right in any of their cells."""
    images = [piece.face.image for piece in findings.pieces if piece.face and piece.is_tile]
    if not images:
        raise InputError("a picture is the truth only for tiles; shaped pieces need a truth.json")
    originals = _cut_like(picture, images)
    places: dict[bytes, set[Place]] = defaultdict(set)
    for cell, original in originals.items():
        for top_side in range(4):
            places[_key(np.rot90(original, -top_side))].add((cell, top_side))
    keys = [_key(image) for image in images]
    nearest = _nearest_keys([key for key in keys if key not in places], list(places))
    frozen = {key: frozenset(found) for key, found in places.items()}
    return Truth(frozenset(originals), [frozen[nearest.get(key, key)] for key in keys])


def _truth_from_entries(entries: list[dict[str, Any]], findings: Findings) -> Truth:
    views, cells = defaultdict(list), set()
    for entry in entries:
        if not entry.get("decoy"):
            cells.add(cell := complex(int(entry["col"]), -int(entry["row"])))
            for view in entry["views"]:
                corners = as_points(view["corners"]) if "corners" in view else np.full(4, np.nan, complex)
                centre = (
                    complex(*view["centre"]) if "centre" in view and "corners" not in view else corners.mean()
                )
                views[Path(view["photo"]).name].append((cell, centre, corners))
    listed = {name: tuple(map(np.array, zip(*found, strict=True))) for name, found in views.items()}
    places = [
        _identify(piece, *listed[name]) if (name := Path(piece.photo).name) in listed else frozenset()
        for piece in findings.pieces
    ]
    return Truth(frozenset(cells), places, any(entry.get("decoy") for entry in entries))


def _identify(piece: Piece, cells: np.ndarray, centres: np.ndarray, corners: np.ndarray) -> frozenset[Place]:
    """Pick the piece among the views of its photo. A view with no place is the photo's only piece."""
    found = piece.photo_corners
    distances = np.nan_to_num(np.abs(centres - found.mean()))
    view = distances.argmin()
    if distances[view] > _SAME_PIECE * abs(found[2] - found[0]):
        return frozenset()
    tops = range(4) if np.isnan(corners[view, 0]) else [int(np.abs(found - corners[view, 0]).argmin())]
    return frozenset((complex(cells[view]), top_side) for top_side in tops)


def _cut_like(picture: Image, tiles: list[Image]) -> dict[complex, Image]:
    """Cut the picture into tiles of this size; oblong ones lie the way in which more are found unchanged."""
    known, cuts = {_key(tile) for tile in tiles}, []
    for height, width in dict.fromkeys([tiles[0].shape[:2], tiles[0].shape[1::-1]]):
        grid = np.ndindex(picture.shape[0] // height, picture.shape[1] // width)
        cuts.append(
            {complex(col, -row): picture[row * height :, col * width :][:height, :width] for row, col in grid}
        )
    best = max(cuts, key=lambda cut: (sum(_key(tile) in known for tile in cut.values()), len(cut)))
    if not best:
        raise InputError("the picture is smaller than one tile")
    return best


def _key(tile: Image) -> bytes:
    return bytes([tile.shape[0] > tile.shape[1]]) + tile.tobytes()


def _nearest_keys(altered: list[bytes], originals: list[bytes]) -> dict[bytes, bytes]:
    """Match tiles that compression has changed with the originals nearest in their pixels."""
    if not altered:
        return {}
    pixels, known = (
        np.array([np.frombuffer(key, np.uint8) for key in keys], np.float32) for keys in (altered, originals)
    )
    chunks = np.array_split(pixels, len(pixels) // _CHUNK_TILES + 1)
    squares = (known**2).sum(axis=1)
    nearest = np.concatenate([(squares - 2 * chunk @ known.T).argmin(axis=1) for chunk in chunks])
    return {key: originals[index] for key, index in zip(altered, nearest, strict=True)}
