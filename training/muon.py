"""The Muon optimiser (Jordan et al., 2024). PyTorch's own takes no convolutions, and needs fast bfloat16."""

from collections.abc import Iterable

import torch

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    """Steps along the orthogonal matrix nearest to each kernel's momentum."""

    def __init__(self, kernels: Iterable[torch.Tensor], lr: float, decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            x = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.05), 0.95).flatten(1)
            x /= x.norm() + 1e-12
            a, b, c = _NEWTON_SCHULZ
            gram, factor = x @ x.T, torch.eye(len(x))
            for _ in range(4):  # on the Gram matrix, which is far smaller than the kernel
                term = a * torch.eye(len(x)) + b * gram + c * gram @ gram
                gram, factor = term @ gram @ term, term @ factor
            x = factor @ x
            kernel.mul_(1 - group["lr"] * group["decay"]).sub_(x.view(kernel.shape), alpha=group["lr"])
