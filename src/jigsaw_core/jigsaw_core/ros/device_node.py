"""A lifecycle node that holds one device: configuring opens it, and cleaning up closes it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Generic, TypeVar

from jigsaw_msgs.msg import Error
from rclpy.lifecycle import LifecycleNodeMixin, State, TransitionCallbackReturn

from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.ros.messages import raise_error
from jigsaw_core.ros.robot_node import RobotNode

Device = TypeVar("Device")
Opener = Callable[[], AbstractContextManager[Device]]


class DeviceNode(LifecycleNodeMixin, RobotNode, Generic[Device]):
    def __init__(self, name: str, driver: str, open_device: Opener[Device]) -> None:
        RobotNode.__init__(self, name, hardware_id=driver)
        LifecycleNodeMixin.__init__(self)
        self._open_device = open_device
        self._opened = ExitStack()
        self._device: Device | None = None
        self._active = False
        self._opening_error = Error()

    @property
    def device(self) -> Device:
        self.check()
        assert self._device is not None
        return self._device

    def check(self) -> None:
        raise_error(self._opening_error)
        if not self._active:
            message = f"the {self.get_name()} node is not active; it has restarted, or was never configured"
            raise MachineFault(Fault.NODE_LOST, message)

    def readings(self) -> dict[str, object]:
        return {"open": self._device is not None, "active": self._active}

    def close(self) -> None:
        super().close()
        self._close_device()

    def on_configure(self, state: State) -> TransitionCallbackReturn:
        self._opening_error = self.attempt(self._open)
        return TransitionCallbackReturn.FAILURE if self._device is None else TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        self._active = False
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: State) -> TransitionCallbackReturn:
        # Closing is queued in the worker thread, so that a move under way ends first.
        self._workers.submit(self._close_device).result()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: State) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def _open(self) -> None:
        self._device = self._opened.enter_context(self._open_device())

    def _close_device(self) -> None:
        self._active, self._device = False, None
        self._opened.close()
