"""From an exported model back to a network that can be trained, so that no checkpoint need be shipped."""

from pathlib import Path

import onnx
import torch
from torch import nn

from halocline.errors import InputError
from halocline_models.betl import Network
from halocline_models.passive.networks import compact

PREFIX = "network."
"""The exporter names each weight by its attribute, and the calibrated model holds its network under this one."""


def restore(source: str, path: Path) -> Network:
    """The network in a model file. Export folds each batch normalisation into its convolution, and it stays so.

    Weights are found by name. The exporter makes up the names of what it folds, so a layer's bias is read from the
    node that uses its weight.
    """
    graph = onnx.load(path).graph
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    readers = {name: node for node in graph.node for name in node.input}
    network = compact(source, *(axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim[1:]))
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Sequential) and isinstance(layer[-1], nn.BatchNorm2d):
            del layer[-1]
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            weight = f"{PREFIX}{name}.weight"
            if weight not in stored or stored[weight].shape != layer.weight.shape:
                raise InputError(f"{path} is not a compact network, and only those can be fine-tuned.")
            layer.weight = nn.Parameter(stored[weight])
            layer.bias = nn.Parameter(stored[readers[weight].input[2]])

    offsets = f"{PREFIX}body.place"
    if offsets not in stored:  # small ones are folded into the sum that follows the first convolution
        first = readers[f"{PREFIX}body.first.0.weight"]
        offsets = readers[first.output[0]].input[1]
    network.body.place = nn.Parameter(stored[offsets])
    return network.eval()
