"""Pieces that come to the table in batches, as it cannot hold them all."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from jigsaw_core.findings_file import decode_findings, encode_findings
from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.solution_file import PIECES_NAME
from jigsaw_core.storage import read_bytes, write_atomically
from jigsaw_job.events import Refill
from jigsaw_job.records import AskedToRefill
from jigsaw_job.station import Station

SCAN_FOLDER = "scan"
UNMOVED = 1.0  # mm


def scan_folder(station: Station, batch: int) -> Path:
    return station.folder / (SCAN_FOLDER if batch == 1 else f"{SCAN_FOLDER}-{batch}")


def with_earlier_batches(station: Station, latest: Findings) -> list[tuple[Piece, ...]]:
    """Return each batch's pieces. One that was left lying counts in the later batch alone."""
    paths = (scan_folder(station, batch) / PIECES_NAME for batch in range(1, station.state.batch))
    batches = [*(decode_findings(read_bytes(path), str(path)).pieces for path in paths), latest.pieces]
    return [*(_taken_off(*pair) for pair in pairwise(batches)), latest.pieces]


def count_earlier(station: Station) -> int:
    """Return how many pieces were known before the batch that is on the table."""
    return sum(map(len, with_earlier_batches(station, Findings((), "mm"))))


def ask_for_new_pieces(station: Station, latest: Findings, found: int) -> None:
    state = station.state
    write_atomically(scan_folder(station, state.batch) / PIECES_NAME, encode_findings(latest))
    news = f"the {found} pieces so far leave the puzzle unfinished"
    if found < state.expected:
        more = math.ceil((state.expected - found) * state.batch / found)
        news = (
            f"{found} of {state.expected} pieces are scanned; expect {more} more "
            f"batch{'es' * (more > 1)} to scan, and then about {refills_to_build(state.batch + more)} refills"
        )
    ask_to_refill(station, state.batch + 1, (), news)


def refills_to_build(batches: int) -> int:
    """Guess, before the puzzle is solved. A piece can be placed only once a neighbour is."""
    return round(1.7 * (batches - 1))


def ask_to_refill(station: Station, batch: int, reused: tuple[int, ...], news: str) -> None:
    area, others = station.puzzle_area, [number for number in reused if number != batch - 1]
    names = f"batch{'es' * (len(others) > 1)} {', '.join(map(str, others))}"
    away = f"Take the loose pieces off, and keep them as batch {batch - 1}."
    if not reused:
        task = f"{away} Lay out as many new ones as fit, or if there are none leave the table as it is."
    else:
        if batch - 1 not in reused:
            task = f"{away} Lay out {names}."
        else:
            task = f"Add {names} to the loose pieces." if others else "Move the loose pieces."
        task += f" Any that do not fit belong to batch {batch}."
    if area:
        task += f" Keep x = {area.x[0]:.0f} to {area.x[1]:.0f}, y = {area.y[0]:.0f} to {area.y[1]:.0f} clear."
    station.journal.append(AskedToRefill(batch, reused))
    station.ask(f"{news}. {task} Then resume.", Refill(batch, reused, area))


def pooled(batches: Sequence[Sequence[Piece]], latest: Findings) -> Findings:
    pieces = (piece for batch in batches for piece in batch)
    return replace(latest, pieces=tuple(replace(piece, id=number) for number, piece in enumerate(pieces)))


def _taken_off(before: Sequence[Piece], after: Sequence[Piece]) -> tuple[Piece, ...]:
    middles = np.array([piece.outline.mean() for piece in after], complex)

    def lies_there(piece: Piece) -> bool:
        near = np.flatnonzero(np.abs(middles - piece.outline.mean()) < piece.size / 4).tolist()
        apart = (np.abs(piece.outline[:, None] - after[other].outline).min(axis=1) for other in near)
        return any(np.quantile(each, 0.9) < UNMOVED for each in apart)

    return tuple(piece for piece in before if not lies_there(piece))
