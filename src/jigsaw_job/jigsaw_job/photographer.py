"""Taking photos that can be trusted, and keeping each one."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.devices import Photo
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.geometry import Floats
from jigsaw_core.images import suffix_for
from jigsaw_core.storage import write_atomically
from jigsaw_job.events import Notice, Watcher
from jigsaw_job.rig import Rig, TwoStepCamera
from jigsaw_vision.table.view import TableView, Viewer

MAX_TAKES = 5
SAME_SHARPNESS = 0.02
CHECKS_FOLDER = "checks"

PhotoRequest = tuple[complex, Path]  # the point to have in the middle, and the file without its suffix


class Photographer:
    def __init__(self, rig: Rig, folder: Path, watch: Watcher, in_focus: bool) -> None:
        self.viewer = Viewer(rig.calibration, rig.machine.piece_size)
        self._machine, self._camera = rig.machine, rig.camera
        self._hand, self._watch = rig.hand, watch
        self._in_focus = in_focus  # as some photo has shown
        self._rejected: dict[complex, Floats] = {}  # the sharpness of the last bad photo from each position
        self._checks = folder / CHECKS_FOLDER
        self._checks.mkdir(exist_ok=True)
        self._count = len(list(self._checks.iterdir()))

    def stand_for(self, spot: complex) -> complex:
        """Return the gantry position that brings `spot` nearest to the middle of the photo."""
        return self._machine.travel.clamp(spot - self.viewer.field.centre)

    def with_cup_range(self, area: Area) -> Area:
        """Add to an area the table that the cup passes over while the area is photographed."""
        return Area.enclosing(area, Area.between(self.stand_for(area.low), self.stand_for(area.high)))

    def look(self, spot: complex) -> TableView:
        (view,) = self.look_at_each([spot])
        return view

    def look_at_each(self, spots: Sequence[complex]) -> Iterator[TableView]:
        shots = [(spot, self._checks / f"{number:05d}") for number, spot in enumerate(spots, self._count + 1)]
        self._count += len(shots)
        return (view for _, view in self.take(shots, lambda photo: None))

    def take(
        self, shots: Sequence[PhotoRequest], study: Callable[[Photo], object]
    ) -> Iterator[tuple[PhotoRequest, TableView]]:
        """Check, store and study each photo while the gantry moves on, and go back for any that is bad."""
        to_take, takes = deque(shots), Counter[PhotoRequest]()
        processing: deque[tuple[PhotoRequest, Future[TableView]]] = deque()
        with ThreadPoolExecutor(1) as worker:
            while to_take or processing:
                try:
                    if to_take and len(processing) < 2:
                        shot = to_take.popleft()
                        photo = self._expose(*shot, following=to_take[0][0] if to_take else None)
                        processing.append((shot, worker.submit(self._process, photo, study)))
                    else:
                        shot, view = processing.popleft()
                        yield shot, view.result()
                except MachineFault as fault:
                    takes[shot] += 1
                    if fault.code is not Fault.CAMERA or takes[shot] == MAX_TAKES:
                        raise
                    self._watch(Notice(f"{fault}; taking the photo again"))
                    to_take.insert(0 if takes[shot] < 3 else len(to_take), shot)

    def _expose(self, spot: complex, stem: Path, following: complex | None) -> Photo:
        """Move on towards the `following` spot while the photo is fetched, if the camera allows that."""
        self._hand.travel(self.stand_for(spot), self._machine.heights.photo)
        gantry = self._hand.position[0]
        if following is not None and isinstance(self._camera, TwoStepCamera):
            fetch = self._camera.expose()
            self._hand.travel(self.stand_for(following), self._machine.heights.photo)
            data = fetch()
        else:
            data = self._camera.capture()
        return Photo(str(stem.with_suffix(suffix_for(data))), data, gantry)

    def _is_shaken(self, view: TableView) -> bool:
        """No two shakes are alike, so soft edges that a focused camera gives twice are the subject's."""
        if not view.is_blurred():
            self._in_focus |= bool(np.isfinite(view.sharpness).any())
            return False
        earlier, self._rejected[view.gantry] = self._rejected.get(view.gantry), view.sharpness
        repeated = (
            earlier is not None
            and np.nanmax(np.abs(view.sharpness - np.nan_to_num(earlier, nan=1))) < SAME_SHARPNESS
        )
        return not (self._in_focus and repeated)

    def _process(self, photo: Photo, study: Callable[[Photo], object]) -> TableView:
        try:
            view = self.viewer.view(photo)
        except InputError as error:
            raise MachineFault(Fault.CAMERA, str(error)) from error
        if self._is_shaken(view):
            raise MachineFault(Fault.CAMERA, "the photo is blurred: the camera shook, or is out of focus")
        write_atomically(Path(photo.name), photo.data)
        study(photo)
        return view
