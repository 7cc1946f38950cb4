"""Both networks, run once for all the contacts of all the platforms."""

import ctypes
import io
import platform
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnxruntime

from halocline.arrays import Bools, Floats
from halocline.classify.echo import EchoModel
from halocline.classify.lines import LineModel
from halocline.classify.model import CPU, CUDA, Model, NoCudaError
from halocline.errors import InputError
from halocline.sonar.spectra import Features

SOURCES = ("lofar", "demon")
SHORTEST_S = 3
"""With less sound than this, both sources say that they do not know."""


class Classifier:
    """`device` is auto, cuda or cpu. The rest are models to use in place of the bundled ones."""

    def __init__(
        self,
        device: str = "auto",
        lofar: Path | str | None = None,
        demon: Path | str | None = None,
        echo: EchoModel | None = None,
        lines: Path | None = None,
    ) -> None:
        if device not in ("auto", "cuda", "cpu"):
            raise InputError(f"The device is {device!r}, but must be auto, cuda or cpu.")
        paths = {"lofar": lofar, "demon": demon}
        self._models = {source: Model(source, path, CPU) for source, path in paths.items()}
        self._echo = echo
        self.lines = LineModel(lines)
        self.provider = CPU
        """The ONNX Runtime provider that really runs the models."""
        if device == "cpu":
            return
        try:
            _load_cuda()
            self._models = {source: Model(source, path, CUDA) for source, path in paths.items()}
            self.provider = CUDA
        except NoCudaError as error:
            if device == "cuda":
                raise InputError(f"The device is cuda, but {error}. {_cuda_remedy()} choose auto or cpu.") from error

    @property
    def echo(self) -> EchoModel:
        """The bundled one is loaded at the first echo, for most platforms have no active sonar."""
        self._echo = self._echo or EchoModel()
        return self._echo

    def masses(self, features: Sequence[Features], wanted: Sequence[Bools] | None = None) -> dict[str, Floats]:
        """Each source's masses, shape (tracks, 3), for the tracks of all the `features` in turn.

        `wanted` says which tracks of each to read, if not all. The others' masses are vacuous.
        """
        readable = [each.seconds >= SHORTEST_S for each in features]
        if wanted is not None:
            readable = [each & also for each, also in zip(readable, wanted, strict=True)]
        ready = np.concatenate([np.zeros(0, bool), *readable])
        masses = {source: np.full((len(ready), 3), [0.0, 0.0, 1.0]) for source in SOURCES}
        if not ready.any():
            return masses
        rows = map(np.flatnonzero, readable)
        picked = [each.network_inputs_of(own) for each, own in zip(features, rows, strict=True) if len(own)]
        inputs = dict(zip(SOURCES, map(np.concatenate, zip(*picked, strict=True)), strict=True))
        for source, model in self._models.items():
            masses[source][ready] = model(inputs[source])
        return masses


def _load_cuda() -> None:
    """Looks for the driver first: without one, ONNX Runtime takes long to fail and prints pages as it does."""
    if CUDA not in onnxruntime.get_available_providers():
        raise NoCudaError("this build of ONNX Runtime has no CUDA provider")
    try:
        ctypes.CDLL("nvcuda.dll" if platform.system() == "Windows" else "libcuda.so.1")
    except OSError:
        raise NoCudaError("no NVIDIA driver is installed") from None
    with redirect_stdout(io.StringIO()):  # it prints each library that it misses, where a command's JSON goes
        onnxruntime.preload_dlls()


def _cuda_remedy() -> str:
    """The cuda extra is empty except on x86-64 Linux and Windows."""
    machine = platform.system(), platform.machine()
    if machine in (("Linux", "x86_64"), ("Windows", "AMD64")):
        return "Install a driver and the cuda extra, or"
    if machine == ("Linux", "aarch64"):
        return "On a Jetson, replace onnxruntime with NVIDIA's onnxruntime-gpu for your JetPack, or"
    return "ONNX Runtime has no CUDA for this kind of machine, so"
