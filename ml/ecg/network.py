"""The ECG backbones. Each turns `[batch, channels, summary + strip]` into `[batch, positions, features]`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ml.ecg import summary, timing
from ml.ecg.recording import INDEPENDENT_LEADS

LEADS = len(INDEPENDENT_LEADS)
Blocks = Sequence[Sequence[int]]
"""Each is a width, a kernel size, a stride and a dilation."""


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    # Two-dimensional with a height of one: only that form has the fast channels-last kernels.
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(
        inputs, outputs, (1, kernel), (1, stride), (0, padding), (1, dilation), bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.first = _convolution(inputs, outputs, kernel, stride, dilation)
        self.second = _convolution(outputs, outputs, 3, 1, dilation)
        unchanged = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if unchanged else _convolution(inputs, outputs, 2 * stride - 1, stride)
        nn.init.zeros_(self.second.get_parameter("1.weight"))  # each block starts as its shortcut

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(self.second(torch.relu_(self.first(features))) + self.shortcut(features))


class Strip(nn.Module):
    """A residual network along the strip. Its positions are spread evenly over the strip's time."""

    inputs = LEADS + timing.CHANNELS

    def __init__(self, stem: int, blocks: Blocks, stride: int = 2) -> None:
        """`stem` and `stride` are those of the first layer."""
        super().__init__()
        self.layers = nn.Sequential(
            _convolution(self.inputs, stem, stride + 5, stride), nn.ReLU(inplace=True)
        )
        self.channels = stem
        for width, *shape in blocks:
            self.layers.append(Block(self.channels, width, *shape))
            self.channels = width

    def view(self, windows: Tensor) -> Tensor:
        return windows[:, :, summary.WIDTH :]

    def forward(self, windows: Tensor) -> Tensor:
        signals = self.view(windows)[:, :, None].contiguous(memory_format=torch.channels_last)
        features: Tensor = self.layers(signals)
        return features[:, :, 0].mT


class Beat(Strip):
    """The same network along one beat, with the summary's panels as its channels."""

    inputs = summary.PANELS * Strip.inputs + LEADS + 4

    def view(self, windows: Tensor) -> Tensor:
        return beat_channels(windows)


def beat_channels(windows: Tensor) -> Tensor:
    """The summary's panels as channels. Waves go in by their square root too, since P and ST are small."""
    panels = torch.unflatten(windows[:, :, : summary.WIDTH], 2, (summary.PANELS, summary.BEAT))
    typical, odd, spread = panels[:, :LEADS].unbind(2)
    i, ii = typical[:, :1], typical[:, 1:2]
    waves = torch.cat([typical, ii - i, i - ii / 2, ii - i / 2, (i + ii) / 2, odd], 1)
    rhythm = panels[:, LEADS:].flatten(1, 2)
    roots = 1.5 * waves * (waves.abs() + 0.05).rsqrt()
    return torch.cat([roots, typical, (spread.abs() + 0.003).log() / 4 + 1, rhythm / 2], 1)


class Patches(nn.Module):
    """Dense layers that merge ever longer patches of the summary. Much cheaper to train than convolutions.

    Each of `merges` is a width, and how many neighbours become one. The last features are the whole beat's.
    """

    def __init__(self, merges: Sequence[Sequence[int]], whole: int) -> None:
        super().__init__()
        self.layers, self.widths = nn.ModuleList(), []
        width, self.positions = Beat.inputs, summary.BEAT
        for merged, neighbours in merges:
            self.layers.append(_dense(width * neighbours, merged))
            self.widths.append(width * neighbours)
            width, self.positions = merged, self.positions // neighbours
        self.whole = _dense(width * self.positions, whole)
        self.channels = width + whole

    def forward(self, windows: Tensor) -> Tensor:
        features = beat_channels(windows).mT
        for layer, width in zip(self.layers, self.widths, strict=True):
            features = layer(features.reshape(-1, width))
        features = torch.unflatten(features, 0, (-1, self.positions))
        whole = self.whole(features.flatten(1))[:, None].expand(-1, self.positions, -1)
        return torch.cat([features, whole], 2)


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(True))


BACKBONES: dict[str, type[Strip | Patches]] = {"strip": Strip, "beat": Beat, "patches": Patches}
