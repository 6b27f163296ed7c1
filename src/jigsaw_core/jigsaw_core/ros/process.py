"""The life of a process of nodes, from its discovery range to Ctrl-C."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version

import rclpy
from jigsaw_msgs.srv import Command
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from jigsaw_core.errors import JigsawError
from jigsaw_core.ros.robot_node import RobotNode

DISCOVERY_VARIABLE = "JIGSAW_DISCOVERY"
POLL_SECONDS = 0.2
EVENTS_EXECUTOR_SINCE = (7, 1, 11)  # the first rclpy in which it can await a service's reply


def discovery_range() -> str:
    """Sourcing ROS sets its own variable to SUBNET, so that one cannot show what the user chose."""
    return "SUBNET" if os.environ.get(DISCOVERY_VARIABLE, "").lower() == "subnet" else "LOCALHOST"


def run_nodes(create: Callable[[], Sequence[RobotNode]]) -> None:
    """Serve until SIGINT, and then until any job has stopped: it needs them all to set its piece down."""
    interrupted = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = discovery_range()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        nodes = create()
    except JigsawError as error:
        rclpy.logging.get_logger("jigsaw").fatal(str(error))
        sys.exit(error.exit_status)
    main_node = nodes[0]
    cancel_job = main_node.create_client(Command, "job/cancel")
    executor = _new_executor()
    for node in nodes:
        executor.add_node(node)
        node.get_logger().info("ready")
        node.start()
    while not interrupted.is_set() and not main_node.finished:
        executor.spin_once(POLL_SECONDS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # both the terminal and `ros2 launch` may send one
    stopped = cancel_job.call_async(Command.Request())
    while cancel_job.service_is_ready() and not stopped.done():
        executor.spin_once(POLL_SECONDS)
    for node in nodes:
        node.close()
    rclpy.shutdown()
    sys.exit(main_node.exit_status)


def _new_executor() -> Executor:
    """The default executor lists every entity anew for each callback, which quadruples the cost of a move."""
    if tuple(map(int, version("rclpy").split("."))) < EVENTS_EXECUTOR_SINCE:
        return SingleThreadedExecutor()
    from rclpy.experimental import EventsExecutor

    return EventsExecutor()
