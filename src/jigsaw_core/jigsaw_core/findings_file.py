"""`Findings` as bytes: a numpy archive of outlines and faces, with the rest as JSON inside it."""

import io
import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import as_pairs
from jigsaw_core.pieces import Face, Findings, Piece, Reject, SkippedPhoto
from jigsaw_core.storage import check_format, damaged

FORMAT = 1


def encode_findings(findings: Findings) -> bytes:
    pieces, rejects = findings.pieces, findings.rejects
    faces = [piece.face for piece in pieces if piece.face]
    index = {
        "format": FORMAT,
        "units": findings.units,
        "on_table": findings.on_table,
        "pieces": [_describe(piece) for piece in pieces],
        "rejects": [
            {
                "photo": each.photo,
                "reason": each.reason,
                "points": [len(each.photo_outline), len(each.outline)],
            }
            for each in rejects
        ],
        "skipped": [asdict(each) for each in findings.skipped],
    }
    archive = io.BytesIO()
    np.savez(
        archive,
        index=np.frombuffer(json.dumps(index).encode(), np.uint8),
        photo_corners=np.array([piece.photo_corners for piece in pieces], complex),
        grips=np.array([piece.grip for piece in pieces], complex),
        sides=_join([piece.sides for piece in pieces], complex),
        faces=_join([face.image for face in faces], np.uint8),
        rejects=_join([part for each in rejects for part in (each.photo_outline, each.outline)], complex),
    )
    return archive.getvalue()


def decode_findings(data: bytes, name: str = "the pieces") -> Findings:
    try:
        return _read(np.load(io.BytesIO(data)), name)
    except (EOFError, IndexError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise damaged(name) from error


def _describe(piece: Piece) -> dict[str, Any]:
    face = piece.face and {
        "shape": piece.face.image.shape,
        "frame": as_pairs([piece.face.origin, piece.face.step]).tolist(),
    }
    return {
        "id": int(piece.id),
        "photo": piece.photo,
        "side_points": piece.sides.shape[1],
        "straight": [bool(side) for side in piece.straight],
        "face": face,
    }


def _read(archive: Any, name: str) -> Findings:
    index = json.loads(archive["index"].tobytes())
    check_format(index["format"], FORMAT, name)
    entries = index["pieces"]
    sides = _split(archive["sides"], [(4, entry["side_points"]) for entry in entries])
    images = _split(archive["faces"], [entry["face"]["shape"] for entry in entries if entry["face"]])
    pieces = tuple(
        Piece(
            entry["id"],
            entry["photo"],
            corners,
            next(sides),
            tuple(entry["straight"]),
            complex(grip),
            entry["face"] and Face(next(images), *(complex(*pair) for pair in entry["face"]["frame"])),
        )
        for entry, corners, grip in zip(entries, archive["photo_corners"], archive["grips"], strict=True)
    )
    outlines = _split(archive["rejects"], [(count,) for each in index["rejects"] for count in each["points"]])
    rejects = tuple(
        Reject(each["photo"], next(outlines), next(outlines), each["reason"]) for each in index["rejects"]
    )
    skipped = tuple(SkippedPhoto(**each) for each in index["skipped"])
    return Findings(pieces, index["units"], index["on_table"], rejects, skipped)


def _join(arrays: Sequence[NDArray], dtype: type) -> NDArray:
    return np.concatenate([np.empty(0, dtype), *(array.ravel() for array in arrays)])


def _split(flat: NDArray, shapes: Sequence[Sequence[int]]) -> Iterator[NDArray]:
    start = 0
    for shape in shapes:
        end = start + math.prod(shape)
        yield flat[start:end].reshape(shape)
        start = end
