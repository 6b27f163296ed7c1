"""A small U-Net (Ronneberger et al., 2015) of layers that OpenCV 4.6 can run."""

from itertools import pairwise

from torch import Tensor, nn


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class UNet(nn.Module):
    """Each width is one halving. Nothing is computed at full size, which would cost most and add least."""

    def __init__(self, inputs: int, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(_conv(before, width, 4 if before == inputs else 3, 2), _conv(width, width))
            for before, width in pairwise((inputs, *widths))
        )
        self.middle = nn.Sequential(_conv(widths[-1], widths[-1]), _conv(widths[-1], widths[-1]))
        steps = list(pairwise(widths[::-1]))
        self.up = nn.ModuleList(nn.Sequential(_conv(a, b, 1), nn.Upsample(scale_factor=2)) for a, b in steps)
        self.merge = nn.ModuleList(_conv(width, width) for _, width in steps)
        self.head = nn.ConvTranspose2d(widths[0], outputs, 4, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            x = down(x)
            skips.append(x)
        x = x + self.middle(skips.pop())
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(up(x) + skips.pop())
        return self.head(x)
