"""From torch to an ONNX file that is known to give the same answers."""

import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from halocline.atomic import atomic_write
from halocline.classify.model import CPU, METADATA_KEY, open_session

TOLERANCE = 1e-4


def write_onnx(module: nn.Module, sample: Tensor, metadata: Mapping[str, object], path: Path) -> None:
    """Writes `module` for any batch size, once the service's own runtime agrees with torch on `sample`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(), (sample,), dynamic_shapes=({0: torch.export.Dim("batch")},), verbose=False
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")  # the exporter notes the path of each source file here
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(metadata)})
    with torch.no_grad():
        expected = module(sample).numpy()
    with atomic_write(path) as draft:
        draft.write_bytes(model.SerializeToString())
        exported = open_session(draft, CPU).run(None, {graph.input[0].name: sample.numpy()})[0]
        error = abs(exported - expected).max()
        if not error <= TOLERANCE:
            raise RuntimeError(f"{path} was not written: the exported model differs from torch by {error:.2g}.")
