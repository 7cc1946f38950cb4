"""From an exported model back to a network that can be trained, so that no checkpoint need be shipped."""

from pathlib import Path

import onnx
import torch
from torch import nn

from halocline.errors import InputError
from halocline_models.betl import Network
from halocline_models.passive.networks import compact


def restore(source: str, path: Path) -> Network:
    """Export folds each batch normalisation into its convolution. It stays so, which suits small batches.

    Weights are found by their place in the graph, as their names are the exporter's to choose.
    """
    graph = onnx.load(path).graph
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}

    def weights(*kinds: str) -> list[list[nn.Parameter]]:
        nodes = (node for node in graph.node if node.op_type in kinds)
        return [[nn.Parameter(stored[name].float()) for name in node.input if name in stored] for node in nodes]

    network = compact(source, *(axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim[1:]))
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    found = weights("Conv", "Gemm")
    if [[layer.weight.shape] for layer in layers] != [[weight.shape for weight in each[:1]] for each in found]:
        raise InputError(f"{path} is not a compact network, and only those can be fine-tuned.")
    for layer, (weight, bias) in zip(layers, found, strict=True):
        layer.weight, layer.bias = weight, bias
    for stage in list(network.modules()):
        if isinstance(stage, nn.Sequential) and isinstance(stage[-1], nn.BatchNorm2d):
            del stage[-1]
    network.body.place = weights("Resize", "Add")[0][0]  # the exporter folds only a small one into its Add
    return network.eval()
