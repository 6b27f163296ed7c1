"""From the files that a user names to `Findings`, whatever kind of puzzle they hold."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jigsaw_core.batch import BATCH_NAME, read_batch
from jigsaw_core.errors import InputError
from jigsaw_core.images import list_images
from jigsaw_core.pieces import Findings, SkippedPhoto
from jigsaw_core.progress import Progress, no_progress
from jigsaw_vision.earlier import add_photos, load_earlier, split_inputs
from jigsaw_vision.finder import find_pieces
from jigsaw_vision.tiles.reading import find_tiles, split_picture


def read_inputs(
    inputs: Sequence[Path],
    tile: tuple[int, int] | None = None,
    progress: Progress = no_progress,
    backs: Path | None = None,
) -> Findings:
    """Find the pieces in images and folders of them. `tile` splits one picture by that width and height.

    The folder `backs` has, in the same order by name, each photo's pieces turned over in place.
    One input may be an earlier result's folder, which the others add to.
    """
    earlier, inputs = split_inputs(inputs)
    if earlier:
        return add_photos(
            load_earlier(earlier), list_images(inputs), progress, list_images([backs] if backs else [])
        )
    inputs = [given.parent if given.name == BATCH_NAME and given.is_file() else given for given in inputs]
    paths = list_images(inputs)
    if backs is not None:
        if tile is not None:
            raise InputError("--backs is for shaped pieces, and cannot be used with --tile")
        return find_pieces(paths, progress=progress, backs=list_images([backs]))
    if tile is not None:
        if len(paths) != 1:
            raise InputError(f"--tile splits one picture, but {len(paths)} were given")
        return split_picture(paths[0], tile)
    folders = {path.parent.absolute() for path in paths}
    batches = [folder / BATCH_NAME for folder in folders if (folder / BATCH_NAME).exists()]
    if not batches:
        return find_tiles(paths, progress) or find_pieces(paths, progress=progress)
    if len(folders) > 1:
        raise InputError(
            f"the scan in {batches[0].parent} cannot be mixed with other folders; solve it alone"
        )
    return _read_scan(paths, batches[0], any(given.is_dir() for given in inputs), progress)


def _read_scan(paths: Sequence[Path], batch: Path, whole_folder: bool, progress: Progress) -> Findings:
    positions = read_batch(batch)
    by_name = {path.name: path for path in paths}
    listed = [by_name[name] for name in positions if name in by_name]
    if not listed:
        raise InputError(f"{batch} lists none of the photos beside it")
    absent = [paths[0].with_name(name) for name in positions if whole_folder and name not in by_name]
    unlisted = [path for path in paths if path.name not in positions]
    findings = find_pieces(listed, positions, progress=progress)
    skipped = (
        *(SkippedPhoto(str(path), f"{path} is in {BATCH_NAME} but absent") for path in absent),
        *(SkippedPhoto(str(path), f"{path} has no position in {BATCH_NAME}") for path in unlisted),
    )
    return replace(findings, skipped=skipped + findings.skipped)
