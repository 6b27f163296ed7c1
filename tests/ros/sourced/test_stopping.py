"""Every way to stop a launch, against a GRBL emulator whose moves take real time."""

import os
import pty
import signal

import pytest
from jigsaw_msgs.msg import StopState
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from jigsaw_core.errors import EXIT_PARTIAL, Cancelled, Fault
from jigsaw_core.ros.peer import Peer
from support.emulated import assert_stands_still, emulated_job, once_carrying
from support.launches import launched, listen
from support.waiting import PATIENCE, in_background, wait_for


@pytest.fixture
def rig(tmp_path):
    with emulated_job("grbl", tmp_path, grid=(2, 2), speed=40) as rig:
        yield rig


def launched_on(rig, folder, **arguments):
    return launched(folder, use_mock_hardware="false", machine=rig.machine_file, out="job", **arguments)


@pytest.mark.parametrize(
    ("target", "number"),
    [
        ("group", signal.SIGINT),
        ("launch", signal.SIGINT),
        ("group", signal.SIGTERM),
        ("launch", signal.SIGTERM),
    ],
)
def test_a_signal_holds_the_move_keeps_the_piece_and_ends_every_node(rig, target, number, tmp_path):
    keyboard, terminal = pty.openpty()
    with launched_on(rig, tmp_path, terminal=terminal) as launch:
        once_carrying(rig, lambda: getattr(launch, f"signal_{target}")(number), until_held=True)
        assert launch.exit_status() == (EXIT_PARTIAL if number == signal.SIGINT else -number)
        wait_for(lambda: not launch.processes())
        assert "Traceback" not in launch.output
    os.close(keyboard)
    os.close(terminal)
    assert_stands_still(rig)
    assert rig.verdict().on_cup


def test_a_job_is_cancelled_deactivated_and_reset_and_each_time_waits_for_a_person(rig, client, tmp_path):
    gantry, board = Peer(client.node, "gantry"), rig.emulation.boards[0]
    change_state = gantry.service(ChangeState, "change_state")
    ways = [
        (lambda: in_background(client.cancel), None),
        (lambda: change_state.send(transition=Transition(label="deactivate")), Fault.NODE_LOST),
        (board.reset, Fault.CONTROLLER_RESET),
    ]
    stops = listen(client.node, StopState, "head/stop_state")
    with launched_on(rig, tmp_path, autostart="false"):
        gantry.connect()
        for number, (way, code) in enumerate(ways):
            once_carrying(rig, way, until_held=True)
            error = in_background(client.run_job, resume=number > 0).exception(PATIENCE)
            assert error.code is code if code else isinstance(error, Cancelled)
            assert_stands_still(rig)
            assert stops[-1].stopped
        assert client.run_job(resume=True).complete
    assert (rig.verdict().seated, rig.verdict().drags) == (4, 0)
