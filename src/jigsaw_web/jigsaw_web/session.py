"""A puzzle that is worked on in a browser. Every change is on disk before it is answered."""

import json
import logging
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from jigsaw_core.devices import Photo
from jigsaw_core.errors import InputError, NoPiecesFound, explain
from jigsaw_core.images import as_bgr, decode_image, encode_image, read_image
from jigsaw_core.pieces import Image
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import BOX_NAME, SOLUTION_NAME
from jigsaw_core.storage import write_atomically
from jigsaw_job.guided import solve_guided
from jigsaw_job.journal import JOURNAL_NAME
from jigsaw_vision.earlier import add_photos, load_earlier, recognise
from jigsaw_vision.finder import PieceFinder, find_pieces
from jigsaw_web.document import Document, describe, describe_nothing
from jigsaw_web.drawing import draw_solution
from jigsaw_web.notes import Notes, load_notes, save_notes
from jigsaw_web.uploads import PHOTOS_FOLDER, store_photo

NEW_BOX_NAME = "new-box.jpg"  # until a solve has used it
_MAX_TITLES = 5000


class Session:
    """Any thread may call it. `work` solves in the background whenever there is something new."""

    def __init__(self, folder: Path, write_results: Callable[[Solution, Path], None]) -> None:
        self.folder, self._write_results = folder.resolve(), write_results
        self._lock, self._storing, self._wanted = threading.Lock(), threading.Lock(), threading.Event()
        self._notes = load_notes(folder)
        self._solution = load_earlier(folder) if (folder / SOLUTION_NAME).exists() else None
        save_notes(self._notes, folder)  # which marks the folder as one to carry on with
        self._revision, self._problem = 0, ""
        self._progress: tuple[str, int, int] | None = None
        self._publish(_described(self._solution, self.is_job))
        if self._notes.waiting or self._notes.unsolved:
            self._wanted.set()

    @property
    def is_job(self) -> bool:
        """A job's journal refers to its solution, which therefore must not change."""
        return (self.folder / JOURNAL_NAME).exists()

    def state(self) -> dict[str, Any]:
        with self._lock:
            progress = self._progress or (("Waiting", 0, 1) if self._wanted.is_set() else None)
            notes = asdict(self._notes)
            return {
                "revision": self._revision,
                "progress": progress,
                "problem": self._problem,
                "notes": notes,
            }

    def set_laid(self, piece: int, laid: bool) -> None:
        self._check_pieces(piece)
        with self._lock:
            others = tuple(each for each in self._notes.laid if each != piece)
            self._change(laid=(*others, piece) if laid else others)

    def set_turn(self, title: str, quarters: int) -> None:
        with self._lock:
            turns = dict(list(self._notes.turns.items())[-_MAX_TITLES:])
            self._change(turns=turns | {title: quarters % 4})

    def set_verdict(self, first: int, second: int, fits: bool | None) -> None:
        self._check_open()
        self._check_pieces(first, second)
        pair = min(first, second), max(first, second)
        with self._lock:
            confirmed, rejected = (
                tuple(each for each in pairs if each != pair) + (pair,) * (fits is verdict)
                for pairs, verdict in ((self._notes.confirmed, True), (self._notes.rejected, False))
            )
            self._change(confirmed=confirmed, rejected=rejected, unsolved=True)
            self._wanted.set()

    def add_photo(self, data: bytes, name: str) -> None:
        self._check_open()
        with self._storing:
            stored = store_photo(data, name, self.folder / PHOTOS_FOLDER)
        with self._lock:
            self._change(waiting=(*self._notes.waiting, stored))
            self._wanted.set()

    def set_box(self, data: bytes, name: str) -> None:
        self._check_open()
        picture = encode_image(as_bgr(decode_image(data, name)), ".jpg", quality=97)
        with self._lock:
            write_atomically(self.folder / NEW_BOX_NAME, picture)
            self._change(unsolved=True)
            self._wanted.set()

    def identify(self, data: bytes, name: str) -> int:
        """Return the id of the largest known piece in a photo, which is not kept."""
        finder = PieceFinder()
        finder.add(Photo(name, data))
        seen, solution = finder.finish().pieces, self._solution
        if not seen:
            raise InputError("no piece was found in that photo; lay it on a plain surface, and try again")
        same = recognise(solution.findings.pieces, seen) if solution else {}
        if not same:
            raise InputError("that piece was not recognised; add its photo to have it placed")
        return same[max(same, key=lambda each: seen[each].size)]

    def work(self) -> None:
        """Run for ever. It may be killed at any point, and the next session takes up what was waiting."""
        while self._wanted.wait():
            with self._lock:
                self._wanted.clear()
                notes, self._progress, self._problem = self._notes, ("Starting", 0, 1), ""
            try:
                self._solve(notes)
            except Exception as error:
                if not (known := explain(error)):
                    logging.getLogger(__name__).exception("solving failed")
                self._problem = str(known or "solving failed; the terminal has the details")
            self._progress = None

    def _solve(self, notes: Notes) -> None:
        def progress(phase: str, done: int, total: int) -> None:
            self._progress = phase, done, total

        earlier, new_box = self._solution, self.folder / NEW_BOX_NAME
        paths = [self.folder / PHOTOS_FOLDER / name for name in notes.waiting]
        if not earlier and not paths:
            return
        try:
            findings = (
                add_photos(earlier, paths, progress) if earlier else find_pieces(paths, progress=progress)
            )
        except NoPiecesFound:
            raise  # they go on waiting, as they may show a built part
        except Exception:
            with self._lock:  # or one bad photo would hold up all that follow
                self._change(waiting=self._notes.waiting[len(paths) :])
            raise
        box_data = new_box.read_bytes() if new_box.exists() else None
        solution = solve_guided(
            findings,
            notes.options,
            progress,
            box=decode_image(box_data, "the box") if box_data else None,
            earlier=earlier,
            confirmed=notes.kept_joins(earlier),
            rejected=notes.rejected,
        )
        progress("Drawing", 0, 1)
        document = _described(solution, by_robot=False)
        with self._lock:
            self._solution = solution
            self._publish(document)
        progress("Saving", 0, 1)
        self._write_results(solution, self.folder)
        with self._lock:
            if box_data and new_box.read_bytes() == box_data:
                new_box.unlink()
            self._change(waiting=self._notes.waiting[len(paths) :], unsolved=self._wanted.is_set())

    def _publish(self, document: Document) -> None:
        self._revision += 1
        self.document = json.dumps(document | {"fixed": self.is_job}, separators=(",", ":")).encode()

    def _change(self, **changes: Any) -> None:
        notes = replace(self._notes, **changes)
        save_notes(notes, self.folder)
        self._notes = notes

    def _check_open(self) -> None:
        if self.is_job:
            raise InputError(
                "this is a robot's job, which cannot be changed; give its folder to jigsaw solve"
            )

    def _check_pieces(self, *pieces: int) -> None:
        count = len(self._solution.findings.pieces) if self._solution else 0
        if len(set(pieces)) < len(pieces) or not all(0 <= piece < count for piece in pieces):
            raise InputError("there is no such piece, or pair of pieces")


def stored_box(folder: Path) -> Image | None:
    """Return the box's picture that was last added to a served folder."""
    paths = (folder / name for name in (NEW_BOX_NAME, BOX_NAME))
    return next((as_bgr(read_image(path)) for path in paths if path.exists()), None)


def _described(solution: Solution | None, by_robot: bool) -> Document:
    return describe(solution, draw_solution(solution), by_robot) if solution else describe_nothing()
