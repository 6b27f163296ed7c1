"""A small U-Net (Ronneberger et al., 2015) of layers that OpenCV 4.6 can run."""

from itertools import pairwise

from torch import Tensor, nn


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class UNet(nn.Module):
    """Each width is one halving. Nothing is computed at full size, which would cost most and add least.

    So each output comes as four channels at half size, one for each pixel of a 2 by 2 block.
    """

    def __init__(
        self, inputs: int, stem: int, widths: tuple[int, ...], outer_kernel: int, outputs: int
    ) -> None:
        super().__init__()
        self.inputs = inputs
        self.down = nn.ModuleList(
            [nn.Sequential(_conv(inputs, stem, 4, 2), _conv(stem, widths[0], outer_kernel))]
            + [nn.Sequential(_conv(a, b, stride=2), _conv(b, b)) for a, b in pairwise(widths)]
        )
        self.middle = nn.Sequential(_conv(widths[-1], widths[-1]), _conv(widths[-1], widths[-1]))
        self.up = nn.ModuleList(
            nn.Sequential(_conv(a, b, 1), nn.Upsample(scale_factor=2)) for a, b in pairwise(widths[::-1])
        )
        self.merge = nn.ModuleList(_conv(width, width) for width in widths[-2::-1])
        self.head = nn.Conv2d(widths[0], 4 * outputs, outer_kernel, padding=outer_kernel // 2)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            x = down(x)
            skips.append(x)
        x = x + self.middle(skips.pop())
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(up(x) + skips.pop())
        return self.head(x)
