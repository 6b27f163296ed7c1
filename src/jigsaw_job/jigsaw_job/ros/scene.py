"""A job's events as rviz markers. Each message is whole, and has a handful of markers at any piece count."""

from collections.abc import Iterable

from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from jigsaw_core.geometry import Points
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Piece
from jigsaw_core.ros.latched import LazyPublisher
from jigsaw_core.ros.messages import CUP_FRAME, MM, TABLE_FRAME, to_point
from jigsaw_job.events import Event, PieceChanged, PiecesFound, PieceState, Planned
from jigsaw_job.ros.shapes import MarkerOutline

Rgb = tuple[float, float, float]

STATE_COLOURS: dict[PieceState, Rgb] = {
    PieceState.LOOSE: (0.35, 0.6, 0.95),
    PieceState.HELD: (1.0, 0.85, 0.1),
    PieceState.SEATED: (0.3, 0.8, 0.4),
    PieceState.LOST: (0.9, 0.2, 0.2),
    PieceState.SET_ASIDE: (1.0, 0.5, 0.1),
}
WHITE = (1.0, 1.0, 1.0)
LINE_WIDTH = 0.7  # mm
ABOVE_BRIDGE = 100.0  # mm over the highest z, where the gantry cannot hide the caption
TEXT_HEIGHT = 0.09  # of the staging area's depth


class RvizScene:
    """The job's thread changes it while the executor's draws it, so each drawing starts from a copy."""

    def __init__(self, node: Node, machine: Machine, tf_prefix: str = "") -> None:
        self._machine, self._tf_prefix = machine, tf_prefix
        self._pieces_view = LazyPublisher(node, MarkerArray, "~/markers/pieces", self._draw_pieces)
        self._layout_view = LazyPublisher(node, MarkerArray, "~/markers/layout", self._draw_layout)
        self._head_view = LazyPublisher(node, MarkerArray, "~/markers/head", self._draw_head)
        self._caption = ""
        self.clear()

    def clear(self) -> None:
        self._pieces: tuple[Piece, ...] = ()
        self._shown: dict[int, tuple[PieceState, MarkerOutline]] = {}
        self._targets: list[MarkerOutline] = []
        for view in (self._pieces_view, self._layout_view, self._head_view):
            view.changed()

    def set_caption(self, caption: str) -> None:
        self._caption = caption
        self._head_view.changed()

    def add_sightings(self, outlines: Iterable[Points]) -> None:
        """Show what a photo found, until the scan's result replaces it."""
        if not self._pieces:
            for outline in outlines:
                self._shown[len(self._shown)] = PieceState.LOOSE, MarkerOutline(outline)
            self._pieces_view.changed()

    def show(self, event: Event) -> None:
        match event:
            case PiecesFound(findings):
                self._pieces = findings.pieces
                self._shown = {
                    piece.id: (PieceState.LOOSE, MarkerOutline(piece.outline)) for piece in self._pieces
                }
                self._pieces_view.changed()
            case Planned(_, targets):
                self._targets = [
                    MarkerOutline(pose.apply(self._pieces[id].outline)) for id, pose in targets.items()
                ]
                self._layout_view.changed()
            case PieceChanged(piece, state, pose):
                self._shown[piece] = state, MarkerOutline(pose.apply(self._pieces[piece].outline))
                self._pieces_view.changed()
                self._head_view.changed()

    def _draw_pieces(self) -> MarkerArray:
        on_table = [state for state in PieceState if state not in (PieceState.HELD, PieceState.OFF_TABLE)]
        return MarkerArray(
            markers=[self._filled(state, TABLE_FRAME, self._machine.piece_thickness) for state in on_table]
        )

    def _draw_layout(self) -> MarkerArray:
        lines = [point for shape in self._targets for point in shape.lines]
        marker = self._marker("layout", Marker.LINE_LIST, WHITE, lines)
        marker.pose.position.z = (self._machine.piece_thickness + LINE_WIDTH) * MM
        marker.scale = Vector3(x=LINE_WIDTH * MM)
        return MarkerArray(markers=[marker])

    def _draw_head(self) -> MarkerArray:
        staging = self._machine.staging
        height = TEXT_HEIGHT * staging.size.imag
        caption = self._marker("status", Marker.TEXT_VIEW_FACING, WHITE, [])
        caption.action, caption.text = Marker.ADD, self._caption
        caption.scale = Vector3(x=height * MM / 3, z=height * MM)  # rviz takes x as the width of a space
        caption.pose.position = to_point(staging.centre, self._machine.travel.z[1] + ABOVE_BRIDGE + height)
        return MarkerArray(markers=[caption, self._filled(PieceState.HELD, CUP_FRAME, 0.0)])

    def _filled(self, state: PieceState, frame: str, z: float) -> Marker:
        shapes = [shape for shown, shape in list(self._shown.values()) if shown == state]
        triangles = [point for shape in shapes for point in shape.triangles]
        marker = self._marker(state.value, Marker.TRIANGLE_LIST, STATE_COLOURS[state], triangles)
        marker.header.frame_id, marker.frame_locked = self._tf_prefix + frame, frame != TABLE_FRAME
        marker.pose.position.z = z * MM
        return marker

    def _marker(self, name: str, kind: int, colour: Rgb, points: list[Point]) -> Marker:
        return Marker(
            header=Header(frame_id=self._tf_prefix + TABLE_FRAME),
            ns=name,
            type=kind,
            action=Marker.ADD if points else Marker.DELETE,
            scale=Vector3(x=1.0, y=1.0, z=1.0),
            color=ColorRGBA(**dict(zip("rgba", (*colour, 1.0), strict=True))),
            points=points,
        )
