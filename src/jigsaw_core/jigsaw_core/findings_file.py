"""`Findings` as bytes: a numpy archive of outlines and faces, with the rest as JSON inside it."""

import io
import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Points, as_pairs
from jigsaw_core.pieces import Face, Findings, Piece, Reject, SkippedPhoto
from jigsaw_core.storage import check_format, damaged

FORMAT = 2
# The values of the fields that format 1 lacks.
_FORMAT_1_PIECE = {"four_sided": True, "candidates": 0, "face_down": False}
_FORMAT_1_REJECT = {"kind": "unclear", "face": None}


def encode_findings(findings: Findings) -> bytes:
    write_findings(findings, archive := io.BytesIO())
    return archive.getvalue()


def decode_findings(data: bytes, name: str = "the pieces") -> Findings:
    return read_findings(io.BytesIO(data), name)


def write_findings(findings: Findings, file: BinaryIO) -> None:
    pieces, rejects = findings.pieces, findings.rejects
    faces = [each.face for part in (pieces, rejects) for each in part if each.face]
    index = {
        "format": FORMAT,
        "units": findings.units,
        "on_table": findings.on_table,
        "pieces": [_describe(piece) for piece in pieces],
        "rejects": [
            {
                "photo": each.photo,
                "reason": each.reason,
                "kind": each.kind,
                "points": list(map(len, _curves(each))),
                "face": _describe_face(each.face),
            }
            for each in rejects
        ],
        "skipped": [asdict(each) for each in findings.skipped],
    }
    np.savez(
        file,
        index=np.frombuffer(json.dumps(index).encode(), np.uint8),
        photo_corners=np.array([piece.photo_corners for piece in pieces], complex),
        grips=np.array([piece.grip for piece in pieces], complex),
        sides=_join([piece.sides for piece in pieces], complex),
        candidates=_join([piece.corner_candidates for piece in pieces], complex),
        faces=_join([face.image for face in faces], np.uint8),
        rejects=_join([part for each in rejects for part in _curves(each)], complex),
    )


def read_findings(file: BinaryIO, name: str) -> Findings:
    try:
        return _read(np.load(file), name)
    except (EOFError, IndexError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise damaged(name) from error


def _curves(reject: Reject) -> tuple[Points, ...]:
    return reject.photo_outline, reject.outline, *reject.holes


def _describe_face(face: Face | None) -> dict[str, Any] | None:
    return {"shape": face.image.shape, "frame": as_pairs([face.origin, face.step]).tolist()} if face else None


def _describe(piece: Piece) -> dict[str, Any]:
    return {
        "id": int(piece.id),
        "photo": piece.photo,
        "side_points": piece.sides.shape[1],
        "straight": [bool(side) for side in piece.straight],
        "face": _describe_face(piece.face),
        "four_sided": bool(piece.four_sided),
        "candidates": len(piece.corner_candidates),
        "face_down": bool(piece.face_down),
    }


def _read(archive: Any, name: str) -> Findings:
    index = json.loads(archive["index"].tobytes())
    check_format(index["format"], FORMAT, name)
    entries = [_FORMAT_1_PIECE | entry for entry in index["pieces"]]
    others = [_FORMAT_1_REJECT | entry for entry in index["rejects"]]
    sides = _split(archive["sides"], [(4, entry["side_points"]) for entry in entries])
    candidates = _split(
        archive.get("candidates", np.empty(0, complex)), [(each["candidates"],) for each in entries]
    )
    images = _split(archive["faces"], [entry["face"]["shape"] for entry in entries + others if entry["face"]])
    curves = _split(archive["rejects"], [(count,) for each in others for count in each["points"]])

    def next_face(entry: dict[str, Any]) -> Face | None:
        return entry["face"] and Face(next(images), *(complex(*pair) for pair in entry["face"]["frame"]))

    pieces = tuple(
        Piece(
            entry["id"],
            entry["photo"],
            corners,
            next(sides),
            tuple(entry["straight"]),
            complex(grip),
            next_face(entry),
            entry["four_sided"],
            next(candidates),
            entry["face_down"],
        )
        for entry, corners, grip in zip(entries, archive["photo_corners"], archive["grips"], strict=True)
    )
    rejects = tuple(
        Reject(
            each["photo"],
            next(curves),
            next(curves),
            each["reason"],
            each["kind"],
            tuple(next(curves) for _ in each["points"][2:]),
            next_face(each),
        )
        for each in others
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
