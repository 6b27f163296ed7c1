"""Train one of the piece finder's two networks from scratch, on rendered scenes, and export it as ONNX.

Usage: train.py masks|edges CHECKPOINT [--steps N] [--onnx FILE]. An existing checkpoint is resumed.
"""

import argparse
import functools
import time
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np
import torch

import edges
import masks
from jigsaw_vision.model.inputs import STRIDE
from muon import Muon
from network import UNet

_POOL = 300  # each step renders one scene, and draws its batch from this many of the latest
_RATES = (0.012, 0.003)  # Muon's and Adam's
_WARM_UP, _COOL_DOWN = 100, 0.6  # steps, and the share of all steps
_FROZEN = 0.15  # the last share of steps uses fixed batch statistics, as finding does
_SAVE_EVERY = 250


def train(task: ModuleType, network: UNet, checkpoint: Path, steps: int, seed: int) -> None:
    kernels = [each for each in network.parameters() if each.ndim == 4][1:-1]
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    optimisers = Muon(kernels, _RATES[0], decay=0.02), torch.optim.Adam(others, _RATES[1])
    parts, done = (network, *optimisers), 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    example, losses = functools.lru_cache(2 * _POOL)(task.make_example), []
    for step in range(done, steps):
        network.train(step < (1 - _FROZEN) * steps)
        rng = np.random.default_rng([seed, step])
        scenes = (seed << 32) + step + rng.integers(_POOL, size=task.BATCH)
        samples = [task.draw_sample(example(int(scene)), rng) for scene in scenes]
        images, truths = (torch.from_numpy(np.stack(each)) for each in zip(*samples, strict=True))
        terms = task.loss(network(images.contiguous(memory_format=torch.channels_last)).contiguous(), truths)
        network.zero_grad()
        terms.sum().backward()
        for optimiser, rate in zip(optimisers, _RATES, strict=True):
            share = min((step + 1) / _WARM_UP, 1, (1 - step / steps) / _COOL_DOWN)
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        losses.append(terms.detach().numpy())
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
            torch.save((step + 1, [part.state_dict() for part in parts]), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(
                f"step {step + 1}, {time.process_time():.0f} CPU s: {np.mean(losses, 0).round(4)}", flush=True
            )
            losses.clear()


def export(network: UNet, path: Path) -> None:
    free = {0: "batch", 2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, network.down[0][0][0].in_channels, STRIDE, STRIDE),),
        path,
        input_names=["image"],
        output_names=["maps"],
        dynamic_axes={"image": free, "maps": free},
        opset_version=11,
        dynamo=False,  # the newer exporter writes no opset that OpenCV 4.6 reads
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=("masks", "edges"))
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--steps", type=int, help="as for the shipped weights by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--onnx", type=Path, help="where to write the trained network")
    arguments = parser.parse_args()
    task = {"masks": masks, "edges": edges}[arguments.network]
    cv2.setNumThreads(1)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    torch.backends.mkldnn.enabled = False  # slower than plain matrix products for layers this narrow
    torch.manual_seed(arguments.seed)
    network = UNet(task.INPUTS, task.WIDTHS, task.OUTPUTS).to(memory_format=torch.channels_last)
    train(task, network, arguments.checkpoint, arguments.steps or task.STEPS, arguments.seed)
    if arguments.onnx:
        export(network, arguments.onnx)


if __name__ == "__main__":
    main()
