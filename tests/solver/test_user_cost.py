import re
from pathlib import Path

import numpy as np
import pytest

from jigsaw_bringup.cli import main
from jigsaw_core.errors import InputError
from jigsaw_core.solution import SolveOptions
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve
from support.tiles import picture_of, write_files


def test_the_documented_example_solves_a_picture(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "research.md").read_text()
    monkeypatch.chdir(tmp_path)
    (picture,) = write_files([picture_of(4, 5, 40, 40)], tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["cut", str(picture), "--tile", "40", "--out", "set"])
    exec(re.search(r"## Your own seam cost.*?```python(.*?)```", page, re.S)[1], {})
    assert float(capsys.readouterr().out.split()[-1]) > 0.9


def test_a_table_decides_between_pieces_that_nothing_else_tells_apart():
    findings, truth = simulate_findings(cut_puzzle(5, 6, 2, "ribbon"), upright=True)
    middles = (2 * truth.cells @ [1, 1j])[:, None] + [-1, 1j, 1, -1j]
    noise = np.random.default_rng(0).uniform(1, 2, (120, 120))
    table = np.where(middles.ravel()[:, None] == middles.ravel(), 0.1, 1) * noise
    assert not solve(findings).complete
    assert truth.is_perfect(solve(findings, SolveOptions(seam_cost=table)))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.ones((9, 9)), "a row and a column"),
        (-np.ones((36, 36)), "0 or more"),
        (np.full((36, 36), np.nan), "0 or more"),
    ],
)
def test_a_bad_table_is_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        solve(simulate_findings(cut_puzzle(3, 3))[0], SolveOptions(seam_cost=table))
