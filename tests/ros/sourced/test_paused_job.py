"""What can be seen of, and asked of, one job that is paused while it places pieces.

The tests share one launch, and the last three run in this order.
"""

import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PointStamped
from jigsaw_msgs.msg import Findings, JobStatus
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String
from tf2_ros import Buffer, TransformListener
from transforms3d.quaternions import quat2mat
from visualization_msgs.msg import Marker, MarkerArray

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import load_machine
from jigsaw_core.ros.findings_messages import from_findings
from jigsaw_core.solution_file import load_solution
from jigsaw_sim.mock.table import MockTable
from support.launches import (
    WATCHABLE,
    WATCHABLE_PIECES,
    JobWatch,
    Launch,
    area_mm2,
    diagnoses,
    launched,
    listen,
    mock_machine_file,
    mock_verdict,
)
from support.waiting import PATIENCE, in_background, wait_for

MACHINE = load_machine(SHIPPED_MACHINES["mock"])
# Backlash and repeatability are hidden from tf, and the runout is known only as well as it is calibrated.
CUP_TOLERANCE = 0.13
SCAN_TOPICS = {"image/compressed": CompressedImage, "position": PointStamped}


@dataclass
class PausedJob:
    out: Path
    operator: JigsawClient
    result: object
    launch: Launch
    recorded_scan: dict

    def table(self):
        return MockTable.open(load_machine(self.out / "mock" / "machine.yaml"), self.out / "mock")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paused")
    out = folder / "job"
    # tf follows the gantry's own axes, which are square only on the ideal table.
    machine = mock_machine_file(folder, table="ideal")
    with (
        launched(folder, autostart="false", machine=machine, **WATCHABLE) as launch,
        JigsawClient() as operator,
    ):
        scan = {
            name: listen(operator.node, kind, f"job/scan/{name}", 100) for name, kind in SCAN_TOPICS.items()
        }
        watch = JobWatch(operator, out)
        result = in_background(operator.run_job, out)
        watch.wait_until_placing()
        operator.pause()
        watch.wait_for_phase(JobStatus.PAUSED)
        yield PausedJob(out, operator, result, launch, scan)


def lookup(client, parent, child):
    """Return a transform that is newer than this call, as millimetres and a rotation matrix."""
    buffer, start = Buffer(), client.node.get_clock().now()
    TransformListener(buffer, client.node)
    wait_for(lambda: buffer.can_transform(parent, child, Time()))
    wait_for(lambda: Time.from_msg(buffer.lookup_transform(parent, child, Time()).header.stamp) > start)
    transform = buffer.lookup_transform(parent, child, Time()).transform
    shift, turn = transform.translation, transform.rotation
    return np.array([shift.x, shift.y, shift.z]) * 1000, quat2mat([turn.w, turn.x, turn.y, turn.z])


def test_a_late_subscriber_sees_everything(job, client):
    pieces, layout, head = (
        listen(client.node, MarkerArray, f"job/markers/{name}") for name in ("pieces", "layout", "head")
    )
    status = listen(client.node, JobStatus, "job/status")
    detections = listen(client.node, Image, "piece_finder/detections")
    description = listen(client.node, String, "robot_description")
    wait_for(lambda: all((pieces, layout, head, status, detections, description)))
    seated = job.table().verdict().seated
    assert (status[-1].phase, status[-1].done, status[-1].total) == (
        JobStatus.PAUSED,
        seated,
        WATCHABLE_PIECES,
    )
    assert status[-1].simulated and head[-1].markers[0].text.startswith(f"paused {seated}/{WATCHABLE_PIECES}")
    areas = {marker.ns: area_mm2(marker) for marker in pieces[-1].markers if marker.action == Marker.ADD}
    assert set(areas) == {"loose", "seated"}
    seated_share = job.table().verdict().seated / WATCHABLE_PIECES
    assert areas["seated"] / sum(areas.values()) == pytest.approx(seated_share, abs=0.04)
    assert len(layout[-1].markers[0].points) > 8 * WATCHABLE_PIECES
    assert detections[-1].width == 800
    assert f'upper="{MACHINE.travel.z[1] / 1000}"' in description[-1].data


def test_tf_agrees_with_the_true_cup(job, client):
    table = job.table()
    position, rotation = lookup(client, "table", "cup")
    assert abs(complex(*position[:2]) - table.cup_position()) < CUP_TOLERANCE
    assert position[2] == pytest.approx(table.position()[1])
    assert complex(*rotation[:2, 0]) == pytest.approx(np.exp(1j * table.angle()), abs=1e-6)
    assert lookup(client, "table", "spindle")[0] == pytest.approx(lookup(client, "table", "gantry")[0])


def test_the_optical_frame_and_camera_info_project_as_the_calibration_does(job, client):
    (info,) = wait_for(listen(client.node, CameraInfo, "camera/camera_info").copy)
    (image,) = wait_for(listen(client.node, CompressedImage, "camera/image/compressed").copy)
    assert info.header == image.header
    gantry, _ = lookup(client, "table", "gantry")
    camera, rotation = lookup(client, "table", info.header.frame_id)
    ray = rotation @ np.linalg.solve(info.k.reshape(3, 3), [info.k[2] + 100, info.k[5] + 50, 1])
    faces_z = gantry[2] - MACHINE.heights.photo + MACHINE.piece_thickness
    seen = camera + ray * (faces_z - camera[2]) / ray[2]
    pixel = np.array([complex(info.k[2] + 100, info.k[5] + 50)])
    assert abs(complex(*seen[:2]) - load_calibration(MACHINE).to_table(pixel, complex(*gantry[:2]))[0]) < 0.1


def test_every_device_is_diagnosed(job, client):
    reports = listen(client.node, DiagnosticArray, "/diagnostics", 20)

    def devices():
        return [each for name in ("/camera", "/gantry", "/gripper") for each in diagnoses(reports, name)[-1:]]

    wait_for(lambda: len(devices()) == 3)
    assert {(status.level, status.hardware_id) for status in devices()} == {(DiagnosticStatus.OK, "mock")}


def test_a_second_job_is_refused(job, client, tmp_path):
    with pytest.raises(MachineFault) as refusal:
        client.run_job(tmp_path / "second")
    assert refusal.value.code is Fault.BUSY and not (tmp_path / "second").exists()


def test_it_stands_still_while_paused_and_finishes_once_resumed(job, client):
    position = job.table().position()
    heartbeats = listen(client.node, DiagnosticArray, "/diagnostics", 20)
    wait_for(lambda: len(diagnoses(heartbeats, "/job")) >= 2)
    assert job.table().position() == position and not job.result.done()
    job.operator.resume()
    result = job.result.result(PATIENCE)
    assert result.simulated and result.summary.startswith("Simulated")
    assert result.complete and result.seated == mock_verdict(job.out)["seated"] == WATCHABLE_PIECES


def test_its_recorded_scan_replays_into_the_piece_finder(job, client):
    found = listen(client.node, Findings, "piece_finder/findings")
    for name, kind in SCAN_TOPICS.items():
        player = client.node.create_publisher(kind, f"piece_finder/{name}", 100)
        wait_for(player.get_subscription_count)
        for message in job.recorded_scan[name]:
            player.publish(message)
    wait_for(lambda: found and len(found[-1].pieces) == WATCHABLE_PIECES)
    replayed, original = from_findings(found[-1]), load_solution(job.out).findings
    assert [piece.grip for piece in replayed.pieces] == pytest.approx(
        [piece.grip for piece in original.pieces], abs=1e-3
    )


def test_the_idle_robot_then_ends_at_ctrl_c(job):
    job.launch.signal_group(signal.SIGINT)
    assert job.launch.exit_status() == 0
    assert "escalating" not in job.launch.output and "Traceback" not in job.launch.output
