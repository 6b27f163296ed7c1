"""A camera that plays back recorded photos."""

from pathlib import Path

from jigsaw_core.batch import BATCH_NAME, read_batch
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.images import list_images, without_exif
from jigsaw_core.storage import read_bytes


class FolderCamera:
    def __init__(self, folder: Path) -> None:
        batch = folder / BATCH_NAME
        paths = [folder / name for name in read_batch(batch)] if batch.exists() else list_images([folder])
        self._folder = folder
        self._count = len(paths)
        self._remaining = iter(paths)

    def capture(self) -> bytes:
        path = next(self._remaining, None)
        if path is None:
            raise MachineFault(Fault.CAMERA, f"all {self._count} recorded photos in {self._folder} are used")
        return without_exif(read_bytes(path), str(path))
