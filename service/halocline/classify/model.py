"""One ONNX model: what it must say of itself, and a session that runs it on the device asked for."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from halocline.arrays import Floats
from halocline.errors import InputError
from halocline.picture import LABELS
from halocline.sonar.spectra import SETTINGS

FORMAT = 1
METADATA_KEY = "halocline"
BUNDLED = Path(__file__).parent / "weights"

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}
"""TF32 would shift masses by 1e-3, so that a replay on another machine differed."""
CUDA_BATCHES = (4, 16, 64)
"""A new input shape costs up to a second on a GPU, so batches are padded to these, which are run at start."""
LARGEST_BATCH = CUDA_BATCHES[-1]


def feature_channels(source: str) -> list[str]:
    """The names of the channels that the service computes for `source` (lofar or demon), in its order."""
    axis: Any = SETTINGS[source]
    return list(axis["planes"])


def description(source: str, channels: Sequence[str] | None = None, cells: int | None = None) -> dict[str, Any]:
    """What a model for `source` carries in its metadata.

    It reads `channels` in that order, and the lowest `cells` of the axis. By default it reads all of both.
    """
    axis: Any = SETTINGS[source]
    axis = axis | {"planes": list(feature_channels(source) if channels is None else channels)}
    axis["cells"] = min(cells or axis["cells"], axis["cells"])
    features = {"revision": SETTINGS["revision"], "memory_s": SETTINGS["memory_s"], "axis": axis}
    return {"format": FORMAT, "source": source, "classes": list(LABELS), "features": features}


def located(source: str, path: Path | str | None) -> Path:
    """The model that was named, or else the bundled one."""
    path = Path(path or BUNDLED / f"{source}.onnx")
    if not path.is_file():
        raise InputError(
            f"The {source} model {path} does not exist. Correct the path, or leave it out for the bundled model."
        )
    return path


class NoCudaError(InputError):
    """The GPU was asked for, and cannot run the model."""


class Model:
    def __init__(self, source: str, path: Path | str | None, provider: str) -> None:
        path = located(source, path)
        self._session = open_session(path, provider)
        self.channels = _channels_read(path, source, self._session)
        """The names of the feature channels that it reads, in its own order."""
        self._picked = [feature_channels(source).index(name) for name in self.channels]
        self._input = self._session.get_inputs()[0].name
        self._cells = self._session.get_inputs()[0].shape[-1]
        self._bound = _warm_up(self._session) if provider == CUDA else []

    def __call__(self, features: Floats) -> Floats:
        """Masses, shape (tracks, 3), from all the channels that the service computes: (tracks, channels, bins)."""
        batches = (features[at : at + LARGEST_BATCH] for at in range(0, len(features), LARGEST_BATCH))
        return np.concatenate([self._run(batch[..., : self._cells].take(self._picked, axis=1)) for batch in batches])

    def _run(self, inputs: Floats) -> Floats:
        if self._bound:
            return next(batch for batch in self._bound if batch.size >= len(inputs))(inputs)
        masses: Floats = self._session.run(None, {self._input: inputs})[0]
        return masses


class BoundBatch:
    """Buffers for one batch size that stay on a device ("cuda" or "cpu"), so that a run allocates nothing there."""

    def __init__(self, session: onnxruntime.InferenceSession, size: int, device: str) -> None:
        (given,) = session.get_inputs()
        self.size = size
        self._session = session
        self._padded = np.zeros((size, *given.shape[1:]), np.float32)
        self._inputs = onnxruntime.OrtValue.ortvalue_from_shape_and_type(self._padded.shape, np.float32, device)
        self._masses = onnxruntime.OrtValue.ortvalue_from_shape_and_type((size, len(LABELS)), np.float32, device)
        self._binding = session.io_binding()
        self._binding.bind_ortvalue_input(given.name, self._inputs)
        self._binding.bind_ortvalue_output(session.get_outputs()[0].name, self._masses)
        self(self._padded)

    def __call__(self, inputs: Floats) -> Floats:
        self._padded[: len(inputs)] = inputs
        self._inputs.update_inplace(self._padded)
        self._session.run_with_iobinding(self._binding)
        return np.array(self._masses.numpy()[: len(inputs)])


def _warm_up(session: onnxruntime.InferenceSession) -> list[BoundBatch]:
    try:
        batches = [BoundBatch(session, size, "cuda") for size in CUDA_BATCHES]
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise NoCudaError(f"the GPU failed to run the model ({error})") from error
    if session.get_providers()[0] != CUDA:
        raise NoCudaError("ONNX Runtime could not load CUDA and cuDNN")
    return batches


def open_session(path: Path, provider: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the networks are too small to share out
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    providers = [(CUDA, CUDA_OPTIONS)] if provider == CUDA else [CPU]
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, providers, enable_fallback=False)
    except Exception as error:  # as above
        if provider == CUDA:
            raise NoCudaError(f"ONNX Runtime could not open the GPU ({error})") from error
        raise InputError(f"{path} is not an ONNX model that can be run: {error}") from error


def _channels_read(path: Path, source: str, session: onnxruntime.InferenceSession) -> list[str]:
    """The feature channels that a model names. Raises InputError unless the service can give it those."""
    remedy = "Make it with this version's `halocline-models train passive`."
    try:
        found = dict(json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY]))
        # An echo model has no axis, and is refused below for its source.
        channels = [str(name) for name in found["features"].get("axis", {}).get("planes", ())]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{path} does not say what features it reads, so it is not a Halocline model. {remedy}"
        ) from None
    shape = session.get_inputs()[0].shape
    for key, expected in description(source, channels, shape[-1] if isinstance(shape[-1], int) else None).items():
        if found.get(key) != expected:
            raise InputError(
                f"{path} cannot be the {source} model: it has {key} {found.get(key)!r}, not {expected!r}. {remedy}"
            )
    for name in channels:
        if name not in feature_channels(source):
            raise InputError(
                f"{path} reads the {source} feature {name!r}, which this Halocline does not compute. "
                "Install the version that made the model, or a newer one."
            )
    if shape[1:2] != [len(channels)]:
        raise InputError(f"{path} names {len(channels)} features, but its input has the shape {shape}. {remedy}")
    return channels
