"""`Findings` to and from their message."""

import numpy as np
from cv_bridge import CvBridge
from jigsaw_msgs import msg

from jigsaw_core.errors import InputError
from jigsaw_core.pieces import Face, Findings, Piece, Reject, SkippedPhoto
from jigsaw_core.ros.messages import MM, PIXEL, from_curve, from_point, to_curve, to_point

_BRIDGE = CvBridge()


def unit_of(findings: Findings) -> float:
    return PIXEL if findings.units == "px" else MM


def to_findings(findings: Findings) -> msg.Findings:
    unit = unit_of(findings)
    return msg.Findings(
        in_pixels=findings.units == "px",
        on_table=bool(findings.on_table),
        pieces=[_to_piece(piece, unit) for piece in findings.pieces],
        rejects=[_to_reject(reject, unit) for reject in findings.rejects],
        skipped=[msg.SkippedPhoto(photo=each.photo, reason=each.reason) for each in findings.skipped],
    )


def from_findings(message: msg.Findings) -> Findings:
    _check_pieces(message.pieces)
    unit = PIXEL if message.in_pixels else MM
    return Findings(
        pieces=tuple(_from_piece(piece, unit) for piece in message.pieces),
        units="px" if message.in_pixels else "mm",
        on_table=message.on_table,
        rejects=tuple(_from_reject(reject, unit) for reject in message.rejects),
        skipped=tuple(SkippedPhoto(each.photo, each.reason) for each in message.skipped),
    )


def _check_pieces(pieces: list[msg.Piece]) -> None:
    if any(piece.id != index for index, piece in enumerate(pieces)):
        raise InputError("each piece's id must be its index")
    lengths = {len(side.x) for piece in pieces for side in piece.sides}
    if len(lengths) > 1 or lengths & {0, 1}:
        raise InputError("all sides must have the same number of points, and at least two")


def _to_piece(piece: Piece, unit: float) -> msg.Piece:
    return msg.Piece(
        id=int(piece.id),
        photo=piece.photo,
        photo_corners=to_curve(piece.photo_corners, PIXEL),
        sides=[to_curve(side, unit) for side in piece.sides],
        straight=[bool(straight) for straight in piece.straight],
        grip=to_point(piece.grip, unit=unit),
        face=[] if piece.face is None else [_to_face(piece.face, unit)],
        four_sided=bool(piece.four_sided),
        corner_candidates=to_curve(piece.corner_candidates, unit),
        face_down=bool(piece.face_down),
    )


def _from_piece(message: msg.Piece, unit: float) -> Piece:
    return Piece(
        id=message.id,
        photo=message.photo,
        photo_corners=from_curve(message.photo_corners, PIXEL),
        sides=np.array([from_curve(side, unit) for side in message.sides]),
        straight=tuple(message.straight),
        grip=from_point(message.grip, unit),
        face=_from_face(message.face[0], unit) if message.face else None,
        four_sided=message.four_sided,
        corner_candidates=from_curve(message.corner_candidates, unit),
        face_down=message.face_down,
    )


def _to_face(face: Face, unit: float) -> msg.Face:
    return msg.Face(
        image=_BRIDGE.cv2_to_imgmsg(face.image, "bgr8"),
        origin=to_point(face.origin, unit=unit),
        step=to_point(face.step, unit=unit),
    )


def _from_face(message: msg.Face, unit: float) -> Face:
    image = _BRIDGE.imgmsg_to_cv2(message.image, "bgr8")
    return Face(image, from_point(message.origin, unit), from_point(message.step, unit))


def _to_reject(reject: Reject, unit: float) -> msg.Reject:
    return msg.Reject(
        photo=reject.photo,
        photo_outline=to_curve(reject.photo_outline, PIXEL),
        outline=to_curve(reject.outline, unit),
        reason=reject.reason,
        kind=reject.kind,
        holes=[to_curve(hole, unit) for hole in reject.holes],
        face=[] if reject.face is None else [_to_face(reject.face, unit)],
    )


def _from_reject(message: msg.Reject, unit: float) -> Reject:
    outlines = from_curve(message.photo_outline, PIXEL), from_curve(message.outline, unit)
    holes = tuple(from_curve(hole, unit) for hole in message.holes)
    face = _from_face(message.face[0], unit) if message.face else None
    return Reject(message.photo, *outlines, message.reason, message.kind, holes, face)
