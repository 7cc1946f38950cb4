"""ResNet-18, -34, -50 and -101, with the parameter names that timm and torchvision use, and their ImageNet weights."""

import re
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from halocline.errors import InputError

WEIGHTS = "model.safetensors"
MEAN, SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""ImageNet's, for red, green and blue."""

Weights = dict[str, Tensor]


def weights(name: str) -> Weights:
    """From a folder that holds model.safetensors, from such a file, or from the model hub."""
    path = Path(name)
    if not path.exists():
        try:
            path = Path(hf_hub_download(name, WEIGHTS))
        except Exception as error:  # the hub's client and its transport share no narrower base
            raise InputError(
                f"{name} is no folder, and could not be fetched from the model hub ({str(error).splitlines()[0]}). "
                f"With no internet, give --backbone a folder that holds its {WEIGHTS}."
            ) from error
    path = path / WEIGHTS if path.is_dir() else path
    try:
        found = {key: value for key, value in load_file(path).items() if not key.startswith("fc.")}
        ResNet(found)
    except (OSError, SafetensorError, RuntimeError, KeyError) as error:
        raise InputError(f"{path} does not hold a ResNet in timm's layout: {str(error)[:200]}") from error
    return found


class _Block(nn.Module):
    def __init__(self, before: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.width = 4 * width if bottleneck else width
        shapes = (
            [(before, width, 1, 1), (width, width, 3, stride), (width, self.width, 1, 1)]
            if bottleneck
            else [(before, width, 3, stride), (width, width, 3, 1)]
        )
        self.depth = len(shapes)
        for number, shape in enumerate(shapes, 1):
            self.add_module(f"conv{number}", nn.Conv2d(*shape, padding=shape[2] // 2, bias=False))
            self.add_module(f"bn{number}", nn.BatchNorm2d(shape[1]))
        self.downsample = nn.Sequential()
        if before != self.width:
            self.downsample.extend([nn.Conv2d(before, self.width, 1, stride, bias=False), nn.BatchNorm2d(self.width)])

    def forward(self, maps: Tensor) -> Tensor:
        shortcut: Tensor = self.downsample(maps)
        for number in range(1, self.depth + 1):
            maps = self.get_submodule(f"bn{number}")(self.get_submodule(f"conv{number}")(maps))
            maps = (maps + shortcut if number == self.depth else maps).relu()
        return maps


class ResNet(nn.Module):
    """Turns images of one or three channels into `width` features. Its depth is that of the weights."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.mean, self.sd = (nn.Buffer(torch.tensor(each)[:, None, None], persistent=False) for each in (MEAN, SD))
        self.width = 64
        with torch.device("meta"):  # nothing is drawn at random only to be replaced
            self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
            self.bn1 = nn.BatchNorm2d(64)
            for stage in range(1, 5):
                layer = nn.Sequential()
                for index in range(
                    sum(bool(re.fullmatch(rf"layer{stage}\.\d+\.conv1\.weight", key)) for key in weights)
                ):
                    stride = 2 if stage > 1 and not index else 1
                    block = _Block(self.width, 32 << stage, stride, "layer1.0.conv3.weight" in weights)
                    layer.append(block)
                    self.width = block.width
                self.add_module(f"layer{stage}", layer)
        self.load_state_dict({key: value.clone() for key, value in weights.items()}, assign=True)
        self.to(torch.float32, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def stages(self, images: Tensor, count: int = 4) -> list[Tensor]:
        """The maps of the stem, and of the first `count` stages."""
        colour = ((images - self.mean) / self.sd).contiguous(memory_format=torch.channels_last)
        found = [self.bn1(self.conv1(colour)).relu()]
        maps = nn.functional.max_pool2d(found[0], 3, 2, 1)
        for stage in range(1, count + 1):
            maps = self.get_submodule(f"layer{stage}")(maps)
            found.append(maps)
        return found

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, torch.bfloat16, enabled=self.training and _has_bfloat16(images)):
            return self.stages(images)[-1].float().mean((2, 3))


def _has_bfloat16(images: Tensor) -> bool:
    """Where the hardware has it, it trains faster. Elsewhere it is emulated, and far slower."""
    return torch.cuda.is_bf16_supported(False) if images.is_cuda else torch.cpu._is_avx512_bf16_supported()
