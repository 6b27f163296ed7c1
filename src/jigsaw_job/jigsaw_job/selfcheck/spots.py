"""Where the checks find pieces and bare table. With separate areas, those are their middles."""

from jigsaw_core.images import decode_image
from jigsaw_job.selfcheck.bench import Bench
from jigsaw_job.selfcheck.results import Failed
from jigsaw_motion.scan import outward_search
from jigsaw_vision.cameras.quality import MIN_CONTRAST, measure_quality

STEP = 1.3  # piece sizes between photos
# The middle parts of a photo in which a piece is sought, and which must be bare, as shares of each side.
PIECE_SHARE, BARE_SHARE = 0.4, 0.6


def find_pieces(bench: Bench) -> complex:
    found = _search(bench, PIECE_SHARE, covered=True) if bench.machine.shares_table else None
    return bench.machine.staging.centre if found is None else found


def find_bare_table(bench: Bench) -> complex:
    if not bench.machine.shares_table:
        return bench.machine.building_area.centre
    if (found := _search(bench, BARE_SHARE, covered=False)) is None:
        raise Failed("no part of the table looks bare and plain; take some pieces off")
    return found


def _search(bench: Bench, share: float, covered: bool) -> complex | None:
    """This needs no calibration, as it looks only at the middle of each photo."""
    machine, offset = bench.machine, complex(*bench.machine.camera_offset)
    area = machine.staging.grown(-machine.piece_size / 2)
    for spot in outward_search(area.centre, STEP * machine.piece_size, abs(area.size) / 2, area):
        if machine.travel.contains(spot - offset):
            bench.head.travel(spot - offset, machine.heights.photo)
            image = decode_image(bench.capture(), "the camera's photo")
            rows, cols = (round(side * (1 - share) / 2) for side in image.shape[:2])
            if (measure_quality(image[rows:-rows, cols:-cols]).contrast > MIN_CONTRAST) == covered:
                return spot
    return None
