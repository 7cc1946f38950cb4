"""The LiT-INN auto-encoder (Section 2.1). It learns to rebuild single images, and is then used to fuse two."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from halocline_models.betl import cosine
from halocline_models.echo.resnet import ResNet

SSIM_WINDOW = 11
SSIM_SD = 1.5
SSIM_C1 = 0.01**2
SSIM_C2 = 0.03**2


@dataclass(frozen=True)
class AutoEncoderSize:
    """The defaults train in seconds on one core."""

    width: int = 8
    heads: int = 2
    blocks: int = 1
    """Restormer blocks, in the shared encoder and again in the decoder."""
    couplings: int = 1
    steps: int = 120
    batch: int = 4
    patch: int = 32
    """It is trained on squares of so many pixels."""
    rate: float = 0.01


def _depthwise(channels: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, 3, padding=1, groups=channels)


class _ChannelNorm(nn.LayerNorm):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class _Transposed(nn.Module):
    """Restormer's MDTA: attention between channels, so that its cost grows only with the pixels."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Conv2d(width, 3 * width, 1), _depthwise(3 * width))
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.out = nn.Conv2d(width, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        query, key, value = self.project(maps).flatten(2).unflatten(1, (3, len(self.temperature), -1)).unbind(1)
        similarity = functional.normalize(query, dim=-1) @ functional.normalize(key, dim=-1).mT
        mixed: Tensor = self.out(((similarity * self.temperature).softmax(-1) @ value).reshape(maps.shape))
        return mixed


class _Gated(nn.Module):
    """Restormer's GDFN."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Conv2d(width, 4 * width, 1), _depthwise(4 * width))
        self.out = nn.Conv2d(2 * width, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        gate, value = self.project(maps).chunk(2, 1)
        gated: Tensor = self.out(functional.gelu(gate) * value)
        return gated


class _LongShort(nn.Module):
    """The Lite Transformer's attention: half the channels attend to the whole image, and half are convolved."""

    CELL = 8
    """The long branch attends between cells of this many pixels a side."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Conv2d(width // 2, 3 * width // 2, 1)
        self.short = nn.Sequential(_depthwise(width // 2), nn.Conv2d(width // 2, width // 2, 1))
        self.out = nn.Conv2d(width, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        long, short = maps.chunk(2, 1)
        cells = functional.avg_pool2d(long, self.CELL)
        query, key, value = self.project(cells).flatten(2).unflatten(1, (3, self.heads, -1)).unbind(1)
        attention = (query.mT @ key / query.shape[2] ** 0.5).softmax(-1)
        long = functional.interpolate((value @ attention.mT).reshape(cells.shape), scale_factor=float(self.CELL))
        mixed: Tensor = self.out(torch.cat([long, self.short(short)], 1))
        return mixed


class _Transformer(nn.Module):
    def __init__(self, width: int, attention: nn.Module, feed: nn.Module) -> None:
        super().__init__()
        self.attend, self.feed = (nn.Sequential(_ChannelNorm(width), part) for part in (attention, feed))

    def forward(self, maps: Tensor) -> Tensor:
        maps = maps + self.attend(maps)
        fed: Tensor = maps + self.feed(maps)
        return fed


def _restormer(size: AutoEncoderSize) -> list[nn.Module]:
    return [
        _Transformer(size.width, _Transposed(size.width, size.heads), _Gated(size.width)) for _ in range(size.blocks)
    ]


def _lite_transformer(size: AutoEncoderSize) -> nn.Module:
    flat = nn.Sequential(nn.Conv2d(size.width, size.width, 1), nn.GELU(), nn.Conv2d(size.width, size.width, 1))
    return _Transformer(size.width, _LongShort(size.width, size.heads), flat)


class Coupling(nn.Module):
    """An affine coupling layer. It can be undone, so the detail branch loses nothing."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shift, self.affine = (
            nn.Sequential(nn.Conv2d(width // 2, width, 1), _depthwise(width), nn.ReLU6(), nn.Conv2d(width, out, 1))
            for out in (width // 2, width)
        )

    def forward(self, maps: Tensor) -> Tensor:
        first, second = maps.chunk(2, 1)
        second = second + self.shift(first)
        scale, offset = self.affine(second).chunk(2, 1)
        return torch.cat([first * scale.tanh().exp() + offset, second], 1)

    def inverse(self, maps: Tensor) -> Tensor:
        first, second = maps.chunk(2, 1)
        scale, offset = self.affine(second).chunk(2, 1)
        first = (first - offset) / scale.tanh().exp()
        return torch.cat([first, second - self.shift(first)], 1)


class LitInn(nn.Module):
    def __init__(self, size: AutoEncoderSize) -> None:
        super().__init__()
        self.shared = nn.Sequential(nn.Conv2d(1, size.width, 3, padding=1), *_restormer(size))
        self.overall = _lite_transformer(size)
        self.detail = nn.Sequential(*(Coupling(size.width) for _ in range(size.couplings)))
        self.decoder = nn.Sequential(
            nn.Conv2d(2 * size.width, size.width, 1), *_restormer(size), nn.Conv2d(size.width, 1, 3, padding=1)
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        """Makes one image of the channels given: it rebuilds one, and fuses several.

        The paper gives no rule for merging. Here the global features are averaged, and each detail feature comes from
        the image in which it departs furthest from that image's mean, so that a highlight in either survives.
        """
        shared = self.shared(images.flatten(0, 1)[:, None])
        overall, detail = (branch(shared).unflatten(0, (-1, images.shape[1])) for branch in (self.overall, self.detail))
        means = detail.mean((3, 4), keepdim=True)
        first, *others = (detail - means).unbind(1)
        for other in others:
            first = torch.where(other.abs() > first.abs(), other, first)
        merged = torch.cat([overall.mean(1), first + means.mean(1)], 1)
        image: Tensor = self.decoder(merged.contiguous(memory_format=torch.channels_last))
        return image


def fit(images: Tensor, size: AutoEncoderSize, backbone: ResNet, seed: int) -> LitInn:
    """Trains on single images, shape (count, rows, columns), on the device of the perceptual loss's network."""
    torch.manual_seed(seed)
    device = backbone.eval().requires_grad_(False).mean.device
    coder = LitInn(size).to(device)
    optimiser = torch.optim.AdamW(coder.parameters(), size.rate, fused=True)
    schedule = cosine(optimiser, size.steps)
    height, width = (min(size.patch, side) for side in images.shape[1:])
    patches = images.unfold(1, height, 1).unfold(2, width, 1)
    for _ in range(size.steps):
        batch = patches[tuple(torch.randint(count, (size.batch,)) for count in patches.shape[:3])]
        batch = batch[:, None].to(device).float()
        rebuilt = coder(batch)
        # Eq. 2
        loss = 1 - ssim(batch, rebuilt) + gradient_loss(batch, rebuilt) + perceptual_loss(backbone, batch, rebuilt)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(coder.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return coder.eval()


def ssim(image: Tensor, rebuilt: Tensor) -> Tensor:
    """Eqs. 3 to 6, with C3 = C2 / 2, in Gaussian windows."""
    offsets = torch.arange(SSIM_WINDOW, device=image.device) - SSIM_WINDOW // 2
    taps = (-0.5 * (offsets / SSIM_SD) ** 2).softmax(0)
    moments = torch.stack([image, rebuilt, image**2, rebuilt**2, image * rebuilt])
    moments = moments.unfold(-1, SSIM_WINDOW, 1) @ taps
    moments = moments.unfold(-2, SSIM_WINDOW, 1) @ taps
    mean_x, mean_y, mean_xx, mean_yy, mean_xy = moments
    # SSIM = (2 μx μy + C1) / (μx² + μy² + C1) · (2 σxy + C2) / (σx² + σy² + C2)
    covariance = mean_xy - mean_x * mean_y
    variances = mean_xx - mean_x**2 + mean_yy - mean_y**2
    luminance = (2 * mean_x * mean_y + SSIM_C1) / (mean_x**2 + mean_y**2 + SSIM_C1)
    structure = (2 * covariance + SSIM_C2) / (variances + SSIM_C2)
    return torch.mean(luminance * structure)


def gradient_loss(image: Tensor, rebuilt: Tensor) -> Tensor:
    """Eqs. 7 to 10. The Laplacian is linear, so it is taken of the difference."""
    laplacian = image.new_tensor([[[[0, 1, 0], [1, -4, 1], [0, 1, 0]]]])
    return functional.conv2d(image - rebuilt, laplacian).square().mean()


def perceptual_loss(backbone: ResNet, image: Tensor, rebuilt: Tensor) -> Tensor:
    """Eq. 11, over the stem and first stage of the ImageNet network, each scaled by the power of its features."""
    pairs = zip(backbone.stages(image, 1), backbone.stages(rebuilt, 1), strict=True)
    return torch.stack([functional.mse_loss(got, wanted) / wanted.square().mean() for wanted, got in pairs]).sum()
