"""Opening the devices that a machine file names."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from jigsaw_bringup.results import write_results
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.device_settings import CameraSettings, UsbSettings
from jigsaw_core.devices import Camera, Devices, WallClock
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Image
from jigsaw_core.stop import StopLatch
from jigsaw_job.guided import solve_guided
from jigsaw_job.rig import Rig
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_motion.hand import Hand
from jigsaw_vision.cameras.adb import AdbCamera
from jigsaw_vision.cameras.folder import FolderCamera
from jigsaw_vision.cameras.usb import UsbCamera
from jigsaw_vision.finder import PieceFinder


@contextmanager
def open_devices(machine: Machine) -> Iterator[Devices]:
    """Open everything, and move nothing. A mock controller gets a fresh table, and that table's camera."""
    if not machine.is_mock:
        stop = StopLatch()
        with open_controller(machine.controller, stop) as controller, open_camera(machine) as camera:
            yield Devices(controller.gantry, controller.gripper, WallClock(), stop, camera)
        return
    # Imported here, so that a real machine never loads the simulator.
    from jigsaw_sim.mock.devices import mock_devices
    from jigsaw_sim.mock.table import MockTable

    yield mock_devices(MockTable.create(machine))


def open_camera(machine: Machine, node: Any = None) -> AbstractContextManager[Camera]:
    """`node` is the ROS node that will own the camera, if there is one."""
    camera = machine.camera
    if camera.driver == "adb" and camera.adb:
        return nullcontext(AdbCamera(camera, camera.adb))
    if camera.driver == "usb" and camera.usb:
        return closing(open_usb_camera(camera, camera.usb, machine.controller.emulated))
    if camera.driver == "folder" and camera.folder:
        return nullcontext(FolderCamera(camera.folder.path))
    if camera.driver == "ros" and camera.ros:
        try:
            from jigsaw_vision.ros.topic_camera import open_topic_camera
        except ImportError as error:
            raise InputError("camera.driver is ros, but ROS 2 is not sourced in this shell") from error
        return open_topic_camera(camera.ros.topic, camera, node)
    raise InputError("a real controller needs a real camera; set camera.driver")


def open_usb_camera(camera: CameraSettings, usb: UsbSettings, emulated: bool) -> UsbCamera:
    if emulated and Path(usb.device).is_socket():
        from jigsaw_sim.emulators.webcam import EmulatedVideo

        return UsbCamera(camera, usb, EmulatedVideo)
    return UsbCamera(camera, usb)


def local_rig(machine: Machine, devices: Devices, box: Image | None = None) -> Rig:
    calibration = load_calibration(machine)
    hand, finder = Hand(machine, calibration, devices), partial(PieceFinder, calibration)
    solve = partial(solve_guided, box=box)
    write = partial(write_results, simulated=machine.is_simulated)
    return Rig(machine, calibration, hand, devices.camera, devices.clock, devices.stop, finder, solve, write)
