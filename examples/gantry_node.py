#!/usr/bin/env python3
"""A gantry node of a lab's own. In place of hardware it works the built-in gantry, so it runs on the mock."""

from contextlib import suppress

import rclpy
from action_msgs.msg import GoalStatus
from jigsaw_msgs.action import Home, Move
from jigsaw_msgs.srv import GetPosition
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger


class Gantry(Node):
    def __init__(self):
        super().__init__("gantry")
        self.group = group = ReentrantCallbackGroup()  # so that a cancel is heard during a move
        self.halt = self.create_client(Trigger, "head/stop", callback_group=group)
        self.position = self.create_client(GetPosition, "builtin_gantry/get_position", callback_group=group)
        self.position.wait_for_service()
        self.offer(Home, "home")
        self.offer(Move, "move")
        self.create_service(GetPosition, "~/get_position", self.get_position, callback_group=group)

    def offer(self, kind, name):
        hardware = ActionClient(self, kind, f"builtin_gantry/{name}", callback_group=self.group)
        hardware.wait_for_server()

        async def execute(goal):
            motion = await hardware.send_goal_async(goal.request)
            ended = await motion.get_result_async()
            if ended.status == GoalStatus.STATUS_SUCCEEDED:
                goal.succeed()
            elif goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return ended.result

        ActionServer(self, kind, f"~/{name}", execute, cancel_callback=self.cancel, callback_group=self.group)

    def cancel(self, goal):
        self.halt.call_async(Trigger.Request())
        return CancelResponse.ACCEPT

    async def get_position(self, request, response):
        return await self.position.call_async(request)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt):
        rclpy.spin(Gantry())
