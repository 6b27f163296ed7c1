"""The main loop of a process of nodes: set up discovery, spin, and shut down on a signal."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from jigsaw_core.errors import JigsawError
from jigsaw_core.ros.discovery import own_environment
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.signals import ignore_stop_signals, on_stop_signal

POLL_SECONDS = 0.1
CANCEL_SECONDS = 1.0  # to wait for the job node to confirm a cancel
EVENTS_EXECUTOR_SINCE = (7, 1, 11)  # the first rclpy in which it can await a service's reply


def run_nodes(create: Callable[[], Sequence[RobotNode]]) -> None:
    """Serve until a signal. That stops the machine and cancels the job, on whichever computer they run."""
    os.environ.update(own_environment())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        nodes = create()
    except JigsawError as error:
        rclpy.logging.get_logger("jigsaw").fatal(str(error))
        sys.exit(error.exit_status)
    main_node, interrupted, executor = nodes[0], threading.Event(), _new_executor()
    cancel_job, cancelling = main_node.create_client(Trigger, "job/cancel"), []

    def interrupt() -> None:
        if not interrupted.is_set():  # both the terminal and `ros2 launch` may send a signal
            for node in nodes:
                node.interrupt()
            cancelling.append(cancel_job.call_async(Trigger.Request()))
            interrupted.set()

    ignore_stop_signals()  # for when the process is already closing
    with on_stop_signal(interrupt):
        for node in nodes:
            executor.add_node(node)
            node.get_logger().info("ready")
            node.start()
        while not interrupted.is_set() and not main_node.finished:
            executor.spin_once(POLL_SECONDS)
        deadline = time.monotonic() + CANCEL_SECONDS
        while not all(node.idle for node in nodes) or (
            cancelling
            and not cancelling[0].done()
            and cancel_job.service_is_ready()
            and time.monotonic() < deadline
        ):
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
