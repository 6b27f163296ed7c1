"""Train one of the piece finder's two networks from scratch, on rendered scenes, and export it as ONNX.

Usage: train.py masks|edges CHECKPOINT [--steps N] [--onnx FILE] [--fine-tune FILE].
An existing checkpoint is resumed.
"""

import argparse
import functools
import time
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch.nn.functional import pixel_shuffle

import edges
import masks
from jigsaw_vision.model.inputs import STRIDE
from muon import Muon
from network import UNet

_POOL = 400  # each batch is drawn from this many of the latest scenes
_STEPS_PER_SCENE = 2
_RATES = (0.012, 0.003)  # Muon's and Adam's
_WARM_UP, _COOL_DOWN = 100, 0.6  # steps, and the share of all steps
_FROZEN = 0.15  # the last share of steps uses fixed batch statistics, as finding does
_FINE_RATE = 0.25  # fine-tuning starts at this share of the rates
_KERNEL_NORM = 2.5  # about where Muon's steps and the weight decay balance
_SAVE_EVERY = 250


def train(task: ModuleType, network: UNet, checkpoint: Path, steps: int, seed: int, fine: bool) -> None:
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
        network.train(not fine and step < (1 - _FROZEN) * steps)
        rng = np.random.default_rng([seed, step])
        scenes = (seed << 32) + step // _STEPS_PER_SCENE + rng.integers(_POOL, size=task.BATCH)
        samples = [task.draw_sample(example(int(scene)), rng) for scene in scenes]
        images, truths = (torch.from_numpy(np.stack(each)) for each in zip(*samples, strict=True))
        output = network(images.contiguous(memory_format=torch.channels_last))
        terms = task.loss(pixel_shuffle(output.contiguous(), 2), truths)
        network.zero_grad()
        terms.sum().backward()
        for optimiser, rate in zip(optimisers, _RATES, strict=True):
            cooling = (1 - step / steps) * (_FINE_RATE if fine else 1 / _COOL_DOWN)
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / _WARM_UP, 1) * min(cooling, 1)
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
        (torch.zeros(1, network.inputs, STRIDE, STRIDE),),
        path,
        input_names=["image"],
        output_names=["maps"],
        dynamic_axes={"image": free, "maps": free},
        opset_version=11,
        dynamo=False,  # the newer exporter writes no opset that OpenCV 4.6 reads
    )


@torch.no_grad()
def load_exported(network: UNet, path: Path) -> None:
    """Give a new network the weights of an ONNX file, in which each convolution includes its batch norm."""
    graph = onnx.load(path).graph
    tensors = {each.name: torch.tensor(to_array(each)) for each in graph.initializer}
    for node in (node for node in graph.node if node.op_type == "Conv"):
        name, (kernel, bias) = node.name.split("/")[-2], (tensors[each] for each in node.input[1:])
        if name == "head":
            network.head.load_state_dict({"weight": kernel, "bias": bias})
            continue
        convolution, norm, _ = network.get_submodule(name.removesuffix(".0"))
        norm.weight.copy_(kernel.flatten(1).norm(dim=1) / _KERNEL_NORM)
        norm.bias.copy_(bias)
        convolution.weight.copy_(kernel / norm.weight[:, None, None, None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=("masks", "edges"))
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--steps", type=int, help="as for the shipped weights by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--onnx", type=Path, help="where to write the trained network")
    parser.add_argument("--fine-tune", type=Path, help="an ONNX file to start from, at lower learning rates")
    arguments = parser.parse_args()
    task = {"masks": masks, "edges": edges}[arguments.network]
    cv2.setNumThreads(1)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    torch.backends.mkldnn.enabled = False  # slower than plain matrix products for layers this narrow
    torch.manual_seed(arguments.seed)
    network = UNet(**task.NETWORK).to(memory_format=torch.channels_last)
    if arguments.fine_tune:
        load_exported(network, arguments.fine_tune)
    steps = arguments.steps or task.STEPS
    train(task, network, arguments.checkpoint, steps, arguments.seed, fine=bool(arguments.fine_tune))
    if arguments.onnx:
        export(network, arguments.onnx)


if __name__ == "__main__":
    main()
