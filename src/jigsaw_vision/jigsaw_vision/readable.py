"""Reading many image files, where one bad file must not stop the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from jigsaw_core.errors import InputError
from jigsaw_core.images import read_image
from jigsaw_core.pieces import Image, SkippedPhoto
from jigsaw_core.progress import Progress


def readable_images(
    paths: Sequence[Path], skipped: list[SkippedPhoto], phase: str, progress: Progress
) -> Iterator[tuple[Path, Image]]:
    """Yield each image that can be read, and add the others to `skipped` as they are met."""
    for done, path in enumerate(paths):
        progress(phase, done, len(paths))
        try:
            image = read_image(path)
        except InputError as error:
            skipped.append(SkippedPhoto(str(path), str(error)))
        else:
            yield path, image
