import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_core.geometry import signed_area
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.scenes.cuts import random_cut
from jigsaw_sim.scenes.render import render_photo

seeded = settings(max_examples=25, deadline=None, derandomize=True)


@seeded
@given(st.integers(0, 10**6))
def test_a_cut_has_pieces_of_unit_area_that_do_not_overlap(seed):
    cut = random_cut(seed)
    assert np.median([signed_area(outline) for outline in cut]) == pytest.approx(1)
    assert (coverage(cut * 30 + 160 + 160j, 320, 320) > 1.5).mean() < 0.001


@seeded
@given(st.integers(0, 2**40), st.floats(8, 120))
def test_a_scene_depends_on_its_seed_alone(seed, side):
    first, again, other = (render_photo(each, 96, side).image for each in (seed, seed, seed + 1))
    assert first.shape == (96, 96, 3)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_training_resumes_exactly_and_an_export_loads_back(tmp_path):
    torch = pytest.importorskip("torch")
    script = """
import sys, torch, edges, train
from pathlib import Path
from network import UNet

def run(name, crash_at=None):
    def loss(output, truth):
        calls.append(0)
        if len(calls) == crash_at:
            raise InterruptedError
        return true_loss(output, truth)

    calls, edges.loss = [], loss
    torch.manual_seed(0)
    train.train(edges, UNet(7, 4, (4, 8), 1, 1), Path(sys.argv[1], name), 4, 0, fine=False)

true_loss, train._SAVE_EVERY, train._POOL, edges.BATCH = edges.loss, 2, 2, 2
run("whole")
try:
    run("resumed", crash_at=4)
except InterruptedError:
    run("resumed", crash_at=3)

trained, loaded = (UNet(7, 4, (4, 8), 1, 1).eval() for _ in range(2))
trained.load_state_dict(torch.load(Path(sys.argv[1], "whole"))[1][0])
train.export(trained, Path(sys.argv[1], "net.onnx"))
train.load_exported(loaded, Path(sys.argv[1], "net.onnx"))
band = torch.randn(1, 7, 16, 16)
assert torch.allclose(trained(band), loaded(band), atol=1e-4)
"""
    subprocess.run(
        [sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2] / "training", check=True
    )
    whole, resumed = (torch.load(tmp_path / name)[1][0] for name in ("whole", "resumed"))
    assert all(torch.allclose(whole[key], resumed[key]) for key in whole)
