"""A node for library code, whether or not the program around it uses rclpy itself."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions


@contextmanager
def private_node(
    name: str, namespace: str = "", parameters: Sequence[Parameter] = ()
) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = Node(
        f"{name}_{secrets.token_hex(4)}",
        namespace=namespace,
        context=context,
        parameter_overrides=list(parameters),
    )
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, executor
    finally:
        executor.shutdown()
        for waitable in list(node.waitables):
            if isinstance(waitable, ActionClient):  # destroy_node misses these, and they keep the node alive
                waitable.destroy()
        node.destroy_node()
        context.shutdown()
