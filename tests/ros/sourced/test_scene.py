import pytest
from visualization_msgs.msg import Marker, MarkerArray

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_core.geometry import Pose, signed_area
from jigsaw_core.machine import load_machine
from jigsaw_job.events import PieceChanged, PiecesFound, PieceState
from jigsaw_job.ros.scene import RvizScene
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from support.launches import area_mm2, listen
from support.waiting import wait_for

MAX_POINTS_A_PIECE = 150


@pytest.fixture
def scene(client):
    return RvizScene(client.node, load_machine(SHIPPED_MACHINES["mock"]))


def wait_for_marker(client, topic, name):
    arrays = listen(client.node, MarkerArray, f"~/markers/{topic}")
    return wait_for(
        lambda: [
            each
            for array in arrays
            for each in array.markers
            if each.ns == name and each.action == Marker.ADD
        ]
    )[0]


def test_pieces_appear_as_they_are_photographed_in_one_light_marker(client, scene):
    pieces = simulate_findings(cut_puzzle(10, 10))[0].pieces
    scene.add_sightings([piece.outline for piece in pieces])
    marker = wait_for_marker(client, "pieces", "loose")
    assert area_mm2(marker) == pytest.approx(
        sum(abs(signed_area(piece.outline)) for piece in pieces), rel=0.04
    )
    assert len(marker.points) < MAX_POINTS_A_PIECE * len(pieces)


def test_a_held_piece_rides_on_the_cup(client, scene):
    findings, _ = simulate_findings(cut_puzzle(2, 2))
    scene.show(PiecesFound(findings))
    scene.show(PieceChanged(3, PieceState.HELD, Pose(-findings.pieces[3].grip)))
    marker = wait_for_marker(client, "head", "held")
    assert (marker.header.frame_id, marker.frame_locked) == ("cup", True)
    assert max(abs(complex(point.x, point.y)) for point in marker.points) < 0.03
