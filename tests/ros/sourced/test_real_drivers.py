"""`use_mock_hardware:=false`, with emulated boards and a stand-in phone behind the real drivers."""

from contextlib import ExitStack

from diagnostic_msgs.msg import DiagnosticArray

from jigsaw_bringup.ros.client import JigsawClient
from support.emulated import emulated_job
from support.launches import launched, listen, wait_for
from support.networks import computers


def test_a_grbl_machine_assembles_24_pieces(tmp_path):
    with (
        emulated_job("grbl", tmp_path) as rig,
        launched(tmp_path, use_mock_hardware="false", machine=rig.machine_file) as launch,
    ):
        assert launch.exit_status() == 0
        assert rig.verdict().seated == 24


def test_the_reference_robot_assembles_24_pieces_from_four_computers(tmp_path):
    with emulated_job("reference", tmp_path) as rig, computers(4) as hosts, ExitStack() as stack:
        common = {"use_mock_hardware": "false", "machine": rig.machine_file, "discovery": "subnet"}
        launches = [
            stack.enter_context(launched(tmp_path / role, on=host, role=role, **common))
            for role, host in zip(("job", "camera", "motion", "vision"), hosts, strict=True)
        ]
        assert launches[0].exit_status() == 0
        assert rig.verdict().seated == 24


def test_another_computer_sees_only_a_robot_that_was_opened_to_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")  # as sourcing ROS leaves it
    with (
        computers(1) as (host,),
        launched(tmp_path / "closed", on=host, role="motion", namespace="closed") as closed,
        JigsawClient() as outsider,
    ):
        reports = listen(outsider.node, DiagnosticArray, "/diagnostics", 20)
        wait_for(lambda: "ready" in closed.output)
        with launched(tmp_path / "open", on=host, role="motion", namespace="open", discovery="subnet"):
            wait_for(lambda: sum(report.status[0].name == "/open/gantry" for report in reports) >= 2)
            assert "/closed" not in {
                namespace for _, namespace in outsider.node.get_node_names_and_namespaces()
            }
