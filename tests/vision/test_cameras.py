import io
import json
import threading
from collections import deque
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from jigsaw_core.device_settings import AdbSettings, CameraSettings, UsbSettings
from jigsaw_core.errors import Fault
from jigsaw_core.images import decode_image, encode_image, read_image
from jigsaw_sim.emulators.phone import ACTIVITY, Phone
from jigsaw_vision.cameras.adb import AdbCamera
from jigsaw_vision.cameras.folder import FolderCamera
from jigsaw_vision.cameras.usb import UsbCamera
from support.emulated import IMPATIENT, PATIENT, raises_fault

ORIENTATION, GPS = 0x0112, 0x8825


def level(data):
    return round(decode_image(data, "photo").mean() / 10) * 10


class Studio:
    """A phone whose photos show `scene` as a grey level, tagged as phones tag them."""

    def __init__(self, folder):
        self.scene = 50
        self.phone = Phone(self.photograph)
        self.settings = AdbSettings(ACTIVITY, (5, 5), app_seconds=0, program=str(folder / "stand-in adb"))

    def photograph(self):
        exif, file = PIL.Image.Exif(), io.BytesIO()
        exif[ORIENTATION], exif[GPS] = 6, {1: "N", 2: (51.0, 30.0, 0.0)}
        noise = np.random.default_rng(0).integers(-20, 21, (120, 160))
        PIL.Image.fromarray((self.scene + noise).astype(np.uint8)).save(file, "JPEG", exif=exif)
        return file.getvalue() + b"a maker's trailer"

    def camera(self, timeout=PATIENT, **settings):
        return AdbCamera(CameraSettings(settle=0, timeout=timeout), replace(self.settings, **settings))


@pytest.fixture
def studio(tmp_path):
    studio = Studio(tmp_path)
    with studio.phone.serving(tmp_path / "stand-in adb"):
        yield studio


@pytest.mark.parametrize("delete", [True, False])
def test_the_phone_loses_no_photo_that_the_robot_did_not_take(studio, delete):
    own = {"20990101_000000.jpg": b"holiday", "a b; rm *.JPG": b"odd name", "clip.mp4": b"video"}
    studio.phone.photos |= own
    assert level(studio.camera(delete_photos=delete).capture()) == 50
    assert own.items() <= studio.phone.photos.items()
    assert len(studio.phone.photos) == len(own) + (not delete)


def test_a_slow_half_written_photo_is_waited_for_and_loses_its_location_and_turn(studio):
    studio.phone.saves_after = studio.phone.partial_reads = 1
    data = studio.camera(shutter=None, serial="R58M").capture()
    assert decode_image(data, "photo").shape == (120, 160)
    assert not PIL.Image.open(io.BytesIO(data)).getexif()


def test_an_overdue_photo_never_passes_for_the_next(studio):
    camera = studio.camera(2 * IMPATIENT)
    studio.phone.saves_after = 10**6
    with raises_fault(Fault.CAMERA, "saved no whole JPEG"):
        camera.capture()
    studio.phone.saves_after, studio.scene = 1, 200
    assert level(camera.capture()) == 200


def test_when_another_photo_appears_too_none_is_used_or_deleted(tmp_path):
    def photograph():
        phone.photos["synced.jpg"] = studio.photograph()
        return studio.photograph()

    studio, phone = Studio(tmp_path), Phone(photograph)
    with phone.serving(tmp_path / "stand-in adb"), raises_fault(Fault.CAMERA, "2 photos at once"):
        studio.camera(delete_photos=True).capture()
    assert len(phone.photos) == 2


def test_a_locked_or_absent_phone_and_a_missing_or_hung_adb_are_named(studio, tmp_path):
    studio.phone.locked = True
    with raises_fault(Fault.CAMERA, "unlock it"):
        studio.camera().capture()
    studio.phone.connected = False
    with raises_fault(Fault.CAMERA, "no devices.*USB debugging"):
        studio.camera().capture()
    with raises_fault(Fault.CAMERA, "install Android's adb"):
        studio.camera(program=str(tmp_path / "absent")).capture()
    (tmp_path / "hung").write_text("#!/bin/sh\nexec sleep 60\n")
    (tmp_path / "hung").chmod(0o755)
    with raises_fault(Fault.CAMERA, "did not finish `dumpsys"):
        studio.camera(0.1, program=str(tmp_path / "hung")).capture()


class Webcam:
    """Stands in for cv2.VideoCapture. As a real one does, it holds frames from before they are asked for."""

    def __init__(self):
        self.controls = {cv2.CAP_PROP_AUTO_EXPOSURE: 3, cv2.CAP_PROP_AUTOFOCUS: 1}
        self.fixed = {}
        self.plugged_in = True
        self.streaming = threading.Event()
        self.streaming.set()
        self.scene, self.frames = 0, deque()

    def show(self, scene):
        self.frames = deque([self.scene] * (self.get(cv2.CAP_PROP_BUFFERSIZE) + 1))
        self.scene = scene

    def isOpened(self):
        return self.plugged_in

    def set(self, control, value):
        self.controls[control] = value

    def get(self, control):
        return (self.controls | self.fixed).get(control, -1)

    def grab(self):
        return self.read()[0]

    def read(self):
        self.streaming.wait()
        return self.plugged_in, np.full(
            (48, 64, 3), self.frames.popleft() if self.frames else self.scene, np.uint8
        )

    def release(self):
        pass


@pytest.fixture
def webcam(monkeypatch):
    webcam = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: webcam)
    yield webcam
    webcam.streaming.set()


def usb_camera(timeout=PATIENT):
    return UsbCamera(CameraSettings(settle=0, timeout=timeout), UsbSettings("stand-in", (64, 48), 120, 30))


@pytest.mark.parametrize("buffers", [2, 8])
def test_a_usb_camera_is_locked_and_gives_no_frame_from_before_the_call(webcam, buffers):
    webcam.fixed[cv2.CAP_PROP_BUFFERSIZE] = buffers
    camera = usb_camera()
    locks = [cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_AUTOFOCUS, cv2.CAP_PROP_FOCUS]
    assert list(map(webcam.get, locks)) == [1, 120, 0, 30]
    for scene in (100, 200):
        webcam.show(scene)
        assert level(camera.capture()) == scene


@pytest.mark.parametrize(
    ("control", "value", "problem"),
    [
        (cv2.CAP_PROP_AUTO_EXPOSURE, 3, "will not lock its exposure"),
        (cv2.CAP_PROP_AUTOFOCUS, 1, "will not lock its focus"),
        (cv2.CAP_PROP_EXPOSURE, 312, "exposure at 312 when set to 120"),
        (cv2.CAP_PROP_FOCUS, 0, "focus at 0 when set to 30"),
        (cv2.CAP_PROP_FRAME_WIDTH, 32, "nearest size is 32×48"),
    ],
)
def test_a_usb_camera_that_refuses_a_setting_is_named(webcam, control, value, problem):
    webcam.fixed[control] = value
    with raises_fault(Fault.CAMERA, problem):
        usb_camera()


def test_a_usb_camera_that_forgets_a_setting_is_set_again(webcam):
    camera = usb_camera()
    webcam.controls[cv2.CAP_PROP_EXPOSURE] = 312
    camera.capture()
    assert webcam.get(cv2.CAP_PROP_EXPOSURE) == 120


def test_a_usb_camera_recovers_from_being_unplugged_or_hung(webcam):
    camera = usb_camera(IMPATIENT)
    webcam.plugged_in = False
    with raises_fault(Fault.CAMERA, "stopped sending"):
        camera.capture()
    with raises_fault(Fault.CAMERA, "cannot be opened"):
        camera.capture()
    webcam.plugged_in = True
    webcam.streaming.clear()
    with raises_fault(Fault.CAMERA, "sent no frame in 1 s"):
        camera.capture()
    webcam.streaming.set()
    assert level(camera.capture()) == 0


def test_recorded_photos_come_in_batch_order_or_name_order_and_then_run_out(tmp_path):
    two, ten = (encode_image(np.full((8, 8), number, np.uint8), ".jpg") for number in (2, 10))
    (tmp_path / "2.jpg").write_bytes(two)
    (tmp_path / "10.jpg").write_bytes(ten)
    assert FolderCamera(tmp_path).capture() == two
    photos = [{"file_name": name, "position": [0, 0, 0]} for name in ("10.jpg", "2.jpg")]
    (tmp_path / "batch.json").write_text(json.dumps({"photos": photos}))
    camera = FolderCamera(tmp_path)
    assert [camera.capture(), camera.capture()] == [ten, two]
    with raises_fault(Fault.CAMERA, "all 2 recorded photos"):
        camera.capture()


def test_a_recorded_photo_keeps_its_pixels_and_loses_its_location(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (51.0, 30.0, 0.0)}
    PIL.Image.linear_gradient("L").resize((40, 20)).save(tmp_path / "a.jpg", exif=exif)
    played = FolderCamera(tmp_path).capture()
    assert not PIL.Image.open(io.BytesIO(played)).getexif()
    assert (decode_image(played, "played") == read_image(tmp_path / "a.jpg")).all()
