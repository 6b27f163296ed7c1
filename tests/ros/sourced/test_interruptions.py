"""Jobs that are cancelled, skipped or robbed of a node, in a launch that waits for goals."""

import subprocess

import pytest
from jigsaw_msgs.msg import StopState
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from sensor_msgs.msg import JointState

from jigsaw_core.errors import Cancelled, Fault, InputError, MachineFault
from jigsaw_core.ros.peer import Peer
from support.launches import WATCHABLE, WATCHABLE_PIECES, JobWatch, launched, listen, mock_verdict
from support.waiting import PATIENCE, in_background, wait_for


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("launch"), autostart="false", **WATCHABLE) as launch:
        yield launch


@pytest.fixture
def placing(launch, client, tmp_path):
    """The future result of a job that has begun to place pieces."""
    watch = JobWatch(client, tmp_path)
    result = in_background(client.run_job, tmp_path)
    watch.wait_until_placing()
    yield result
    client.cancel()


def assert_resumes(client, out):
    assert client.run_job(out, resume=True).complete
    verdict = mock_verdict(out)
    assert (verdict["seated"], verdict["drags"]) == (WATCHABLE_PIECES, 0)


def ros2(*arguments):
    return subprocess.run(
        ["ros2", *arguments], capture_output=True, text=True, timeout=PATIENCE, check=True
    ).stdout


def test_nothing_is_opened_or_controlled_before_a_job(launch, client):
    for name in ("camera", "gantry", "gripper"):
        device = Peer(client.node, name)
        get_state = device.service(GetState, "get_state")
        device.connect()
        assert get_state().current_state.id == State.PRIMARY_STATE_UNCONFIGURED
    with pytest.raises(InputError, match="no job is running"):
        client.pause()


def test_a_dry_run_is_carried_on_cancelled_and_resumed_from_the_ros2_command(launch, client, tmp_path):
    def interrupt(status):
        if status.phase == status.ASSEMBLING and status.done:
            raise KeyboardInterrupt

    preview = client.run_job(tmp_path, dry_run=True)
    assert "No piece was touched" in preview.summary and mock_verdict(tmp_path)["seated"] == 0
    watch = JobWatch(client, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        client.run_job(tmp_path, resume=True, on_status=interrupt)
    watch.wait_for_phase("stopped")
    verdict = mock_verdict(tmp_path)  # the cup may still be venting on the last piece
    assert (
        0
        < watch.latest.done
        <= verdict["seated"] + verdict["on_cup"]
        < watch.latest.total
        == WATCHABLE_PIECES
    )
    assert "SUCCEEDED" in ros2(
        "action", "send_goal", "/job/run", "jigsaw_msgs/action/RunJob", "{resume: true}"
    )
    assert mock_verdict(tmp_path)["seated"] == WATCHABLE_PIECES


def test_the_cancel_service_ends_a_paused_job(placing, client):
    client.pause()
    client.cancel()
    assert isinstance(placing.exception(PATIENCE), Cancelled)


def test_a_stop_latches_and_is_published_until_the_job_is_resumed(placing, client, tmp_path):
    stops, watch = listen(client.node, StopState, "head/stop_state"), JobWatch(client, tmp_path)
    client.stop()
    watch.wait_for_phase("stopped", done=1)
    wait_for(lambda: stops and stops[-1].stopped and stops[-1].cause.code == Fault.STOPPED)
    states = listen(client.node, JointState, "joint_states", 50)
    wait_for(lambda: len(states) > 20)
    assert len({tuple(state.position) for state in states if "x" in state.name}) == 1
    client.resume()
    wait_for(lambda: not stops[-1].stopped)
    assert placing.result(PATIENCE).complete


def test_a_skipped_piece_is_listed(placing, client, tmp_path):
    client.skip()
    result = placing.result(PATIENCE)
    assert not result.complete and any("skip" in left.reason for left in result.left)
    assert result.seated == mock_verdict(tmp_path)["seated"] == WATCHABLE_PIECES - len(result.left)


def test_a_killed_device_node_fails_the_job_by_name_and_it_resumes(placing, launch, client, tmp_path):
    launch.kill("mock_hardware")
    fault = placing.exception(PATIENCE)
    assert isinstance(fault, MachineFault) and fault.code is Fault.NODE_LOST
    assert_resumes(client, tmp_path)


def test_a_killed_node_that_the_job_is_not_calling_fails_it_too(placing, launch, client):
    client.pause()
    launch.kill("solver")
    with pytest.raises(MachineFault, match="the solver node has gone"):
        placing.result(PATIENCE)


def test_no_move_starts_once_the_job_node_is_killed_and_the_job_resumes(placing, launch, client, tmp_path):
    states = listen(client.node, JointState, "joint_states", 50)
    launch.kill("job")
    # The client learns of the death seconds later, when the move under way has long ended.
    assert placing.exception(PATIENCE).code is Fault.NODE_LOST
    positions = wait_for(lambda: [tuple(state.position) for state in states if "x" in state.name])
    assert len(set(positions[len(positions) // 2 :])) == 1
    assert not (tmp_path / "job.json").exists()
    assert client.run_job(resume=True).out == str(tmp_path)
    assert mock_verdict(tmp_path)["seated"] == WATCHABLE_PIECES
