"""Where each found piece truly belongs, from a truth file or from the picture that tiles were cut from."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.json_fields import file_path, points, read_json, whole_number
from jigsaw_core.pieces import Findings, Image, Piece
from jigsaw_core.storage import check_format

FORMAT = 1

_SAME_PIECE = 0.25  # of a piece's diagonal, between its centres as found and as listed
_CHUNK_TILES = 256
_BLOCK = 7  # pixels a side; JPEG keeps the mean colour of such a block
_SAME_PRINT = 12.0  # grey levels, RMS over those blocks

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
    document = read_json(path)
    try:
        check_format(document.get("format", FORMAT), FORMAT, str(path))
        truth = _truth_from_entries(document["pieces"], findings)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    except (AttributeError, IndexError, KeyError, TypeError) as error:
        raise InputError(f'{path} needs a "pieces" list, each with its "row", "col" and "views"') from error
    if not any(truth.places):
        raise InputError(f"{path} lists none of the solution's pieces; is it the truth of other photos?")
    return truth


def truth_from_picture(picture: Image, findings: Findings) -> Truth:
    """Find each tile in the picture. Identical tiles are right in any of their cells."""
    tiles = [piece.face.image for piece in findings.pieces if piece.face and piece.is_tile]
    if len({tuple(sorted(tile.shape[:2])) for tile in tiles}) != 1 or not tiles[0].size:
        raise InputError("a picture is the truth only for tiles of one size; other pieces need a truth.json")
    for originals in _cuts_like(picture, tiles):
        places = _locate(tiles, originals) if originals else [frozenset()] * len(tiles)
        strangers = [piece for piece, found in zip(findings.pieces, places, strict=True) if not found]
        if len(strangers) <= np.clip(len(tiles) - len(originals), 0, len(originals)):  # so they are decoys
            return Truth(frozenset(originals), places, bool(strangers))
    raise InputError(
        f"{len(strangers)} of {len(tiles)} tiles, such as {Path(strangers[0].photo).name}, are not in the"
        " picture; give the one that they were cut from or, if they were eroded or altered, their truth.json"
    )


def _truth_from_entries(entries: list[dict[str, Any]], findings: Findings) -> Truth:
    views, cells = defaultdict(list), set()
    for entry in entries:
        if (decoy := entry.get("decoy")) not in (None, False, True):
            raise ValueError(f'"decoy" is true or false, not {decoy!r}')
        if decoy:
            continue
        cells.add(cell := complex(whole_number(entry, "col"), -whole_number(entry, "row")))
        for view in entry["views"]:
            corners = points(view, "corners", (4,)) if "corners" in view else np.full(4, np.nan, complex)
            centre = points(view, "centre") if "centre" in view and "corners" not in view else corners.mean()
            views[file_path(view, "photo").name].append((cell, centre, corners))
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


def _cuts_like(picture: Image, tiles: list[Image]) -> list[dict[complex, Image]]:
    """Cut the picture into tiles of this size, either way round; the cut with most exact matches is first."""
    known, cuts = {_key(tile) for tile in tiles}, []
    for height, width in dict.fromkeys([tiles[0].shape[:2], tiles[0].shape[1::-1]]):
        grid = np.ndindex(picture.shape[0] // height, picture.shape[1] // width)
        cuts.append(
            {complex(col, -row): picture[row * height :, col * width :][:height, :width] for row, col in grid}
        )
    return sorted(cuts, key=lambda cut: -sum(_key(tile) in known for tile in cut.values()))


def _locate(tiles: list[Image], originals: dict[complex, Image]) -> list[frozenset[Place]]:
    """Return each tile's places. One that compression has changed takes those of the nearest original."""
    places, turned = defaultdict(set), {}
    for (cell, original), top_side in product(originals.items(), range(4)):
        places[key := _key(image := np.rot90(original, -top_side))].add((cell, top_side))
        turned[key] = image
    keys, known = list(map(_key, tiles)), list(turned)
    if altered := [index for index, key in enumerate(keys) if key not in places]:
        squares = ((pixels := np.array([_inner(each).ravel() for each in turned.values()])) ** 2).sum(axis=1)
        for chunk in np.array_split(altered, len(altered) // _CHUNK_TILES + 1):
            inners = [_inner(tiles[index]) for index in chunk]
            nearest = (squares - 2 * np.array([each.ravel() for each in inners]) @ pixels.T).argmin(axis=1)
            for index, inner, match in zip(chunk, inners, nearest, strict=True):
                if _is_noise(pixels[match].reshape(inner.shape) - inner):
                    keys[index] = known[match]
    frozen = {key: frozenset(places[key]) for key in set(keys)}
    return [frozen[key] for key in keys]


def _inner(tile: Image) -> Floats:
    kept = slice(rim := min(tile.shape[:2]) // 8, -rim or None)  # some tests of erosion paint the rim out
    return tile[kept, kept].astype(np.float32)


def _is_noise(difference: Floats) -> bool:
    blocks = [max(length // _BLOCK, 1) for length in difference.shape[1::-1]]
    return (cv2.resize(difference, blocks, interpolation=cv2.INTER_AREA) ** 2).mean() <= _SAME_PRINT**2


def _key(tile: Image) -> bytes:
    return bytes([tile.shape[0] > tile.shape[1]]) + tile.tobytes()
