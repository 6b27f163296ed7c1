"""Fetching one photo while the gantry moves on to the next."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from jigsaw_core.device_settings import AdbSettings, CameraSettings
from jigsaw_core.images import decode_image, encode_image
from jigsaw_job.events import ignore
from jigsaw_job.photographer import Photographer
from jigsaw_sim.emulators.phone import ACTIVITY, Phone
from jigsaw_vision.cameras.adb import AdbCamera
from support.jobs import open_job


def test_photos_fetched_on_the_move_take_less_time_and_keep_their_places(tmp_path):
    def photograph_with(camera):
        job.rig.hand.travel(spots[0], job.machine.heights.photo)
        start, photographer = (
            job.rig.clock.now(),
            Photographer(replace(job.rig, camera=camera), tmp_path, ignore, True),
        )
        return [view.gantry for view in photographer.look_at_each(spots)], job.rig.clock.now() - start

    with open_job(tmp_path) as job:
        job.rig.hand.home()
        spots = [job.machine.staging.centre + 100 * step for step in range(3)]
        places, seconds = photograph_with(job.rig.camera)
        plain_places, plain_seconds = photograph_with(SimpleNamespace(capture=job.rig.camera.capture))
    assert places == plain_places and len(set(places)) == 3
    assert seconds < plain_seconds - 0.5


def test_a_phone_lets_the_gantry_go_only_once_its_photo_has_begun(tmp_path, monkeypatch):
    def list_an_empty_file_first(command):
        if command[0] == "head":
            heads.append(command)
        return b"" if command[0] == "head" and len(heads) == 1 else run(command)

    greys, heads = iter((50, 200)), []
    phone = Phone(lambda: encode_image(np.full((16, 16, 3), next(greys), np.uint8), ".jpg"))
    run = phone._run
    monkeypatch.setattr(phone, "_run", list_an_empty_file_first)
    with phone.serving(tmp_path / "adb"):
        settings = AdbSettings(ACTIVITY, app_seconds=0, program=str(tmp_path / "adb"), delete_photos=True)
        camera = AdbCamera(CameraSettings(settle=0, timeout=60), settings)
        first = camera.expose()
        assert len(heads) == 2
        second = camera.expose()  # as after a stop, with the first never waited for
        assert [round(decode_image(fetch(), "photo").mean(), -1) for fetch in (first, second)] == [50, 200]
    assert not phone.photos
