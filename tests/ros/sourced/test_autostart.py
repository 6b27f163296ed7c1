import json

import pytest
from jigsaw_msgs.msg import JobStatus

from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_core.errors import EXIT_PARTIAL, InputError
from support.launches import WATCHABLE, WATCHABLE_PIECES, JobWatch, launched, mock_verdict


def test_a_full_job_is_assembled_and_the_launch_exits_cleanly(tmp_path):
    with launched(tmp_path, grid="2x3") as launch:
        assert launch.exit_status() == 0
        assert launch.processes() == []
    (out,) = (tmp_path / "out").iterdir()
    verdict = mock_verdict(out)
    assert (verdict["pieces"], verdict["seated"], verdict["drags"]) == (6, 6, 0)
    assert len(json.loads((out / "solution.json").read_text())["assemblies"][0]["pieces"]) == 6
    assert "ERROR" not in launch.output and "Traceback" not in launch.output


def test_two_robots_keep_to_their_namespaces(tmp_path):
    left, right = tmp_path / "left", tmp_path / "right"
    with JigsawClient("left") as client, launched(left, namespace="left", out="job", **WATCHABLE) as first:
        watch = JobWatch(client, left / "job")
        watch.wait_for_phase(JobStatus.SCANNING)
        client.pause()
        with launched(right, namespace="right", out="job", grid="2x2", seed=1) as second:
            assert second.exit_status() == 0
        watch.wait_for_phase(JobStatus.PAUSED)
        topics = dict(client.node.get_topic_names_and_types())
        client.resume()
        assert first.exit_status() == 0
    assert mock_verdict(left / "job")["seated"] == WATCHABLE_PIECES
    assert mock_verdict(right / "job")["seated"] == 4
    shared = {topic for topic in topics if not topic.startswith(("/left/", "/right/"))}
    assert shared == {"/diagnostics", "/parameter_events", "/rosout"}


def test_ctrl_c_sets_the_piece_down_and_leaves_a_job_that_resumes(tmp_path, client):
    out = tmp_path / "job"
    with launched(tmp_path, out=out, **WATCHABLE) as launch:
        JobWatch(client, out).wait_until_placing()
        launch.press_ctrl_c()
        assert launch.exit_status() == EXIT_PARTIAL
        assert launch.processes() == []
    stopped = mock_verdict(out)
    assert 0 < stopped["seated"] < WATCHABLE_PIECES and not stopped["on_cup"]
    with launched(tmp_path, out=out, resume="true") as launch:
        assert launch.exit_status() == 0
    assert mock_verdict(out)["seated"] == WATCHABLE_PIECES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"machine": "reference"}, "add use_mock_hardware:=false"),
        ({"use_mock_hardware": "false"}, "needs machine:=FILE"),
        ({"speed": "fast"}, "speed must be a number"),
    ],
)
def test_bad_arguments_are_named_and_start_nothing(tmp_path, arguments, message):
    with launched(tmp_path, **arguments) as launch:
        assert launch.exit_status() == InputError.exit_status
    assert message in launch.output and "process started" not in launch.output
