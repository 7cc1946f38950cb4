"""The echo model: samples in, a mass out. It carries its own settings, so a user's needs no others."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from halocline.arrays import Floats
from halocline.classify.model import BUNDLED, CPU, FORMAT, METADATA_KEY, open_session
from halocline.errors import InputError
from halocline.events import Mass
from halocline.picture import LABELS, Label
from halocline.sonar.echo_images import REVISION, images
from halocline.sonar.matched_filter import Ping, Settings, clip

TRUST = 0.9
"""The most that one echo is believed: the sea holds more kinds of thing than a model has classes."""


def description(
    settings: Settings, ping: Ping | None, names: Sequence[str], classes: Sequence[str], labels: Mapping[str, Label]
) -> dict[str, Any]:
    """What an echo model carries in its metadata. It reads the images `names`, and gives each class's probability."""
    kept = ping and {
        "rate_hz": ping.rate_hz,
        "float32": base64.b64encode(ping.samples.astype("<f4").tobytes()).decode(),
    }
    features = {"revision": REVISION, "settings": asdict(settings), "ping": kept, "images": list(names)}
    return {"format": FORMAT, "source": "echo", "classes": list(classes), "labels": dict(labels), "features": features}


class EchoModel:
    """`labels` says what the classes are, where the model does not know. It runs on the CPU: echoes come one by one."""

    def __init__(self, path: Path | str | None = None, labels: Mapping[str, Label] | None = None) -> None:
        path = Path(path or BUNDLED / "echo.onnx")
        if not path.is_file():
            raise InputError(
                f"The echo model {path} does not exist. Correct the path, or leave it out for the bundled model."
            )
        self._session = open_session(path, CPU)
        try:
            found = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
            features = found["features"]
            settings = features["settings"]
            if (found["format"], found["source"], features["revision"]) != (FORMAT, "echo", REVISION):
                raise ValueError
            self.settings = Settings(**settings | {"band_hz": tuple(settings["band_hz"])})
            ping = features["ping"]
            self._ping = ping and Ping(np.frombuffer(base64.b64decode(ping["float32"]), "<f4"), ping["rate_hz"])
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} is not an echo model of this version. Make it with `halocline-models train echo`."
            ) from None
        self.classes: list[str] = found["classes"]
        self._images: list[str] = features["images"]
        self._sums = _sums(path, self.classes, found["labels"] | dict(labels or {}))

    def probabilities(self, samples: Floats, rate_hz: float, ping: Floats | None) -> Floats:
        """One for each of `classes`. Raises InputError for an echo that this model cannot read.

        With no ping, the one that the model was trained with is assumed. A model trained without one needs none.
        """
        ping = self._ping and (self._ping.at(rate_hz) if ping is None else ping)
        inputs = images(clip(samples, rate_hz, ping, self.settings).signal, self._images, self.settings)
        found: Floats = self._session.run(None, {self._session.get_inputs()[0].name: inputs[None]})[0][0]
        return found

    def mass(self, samples: Floats, rate_hz: float, ping: Floats | None) -> Mass:
        return self.mass_of(self.probabilities(samples, rate_hz, ping))

    def mass_of(self, probabilities: Floats) -> Mass:
        """Only the margin of one side over the other is committed, so an echo that could be either says nothing."""
        surface, underwater, _ = (probabilities @ self._sums).tolist()
        margin = TRUST * (surface - underwater)
        return max(margin, 0.0), max(-margin, 0.0), 1 - abs(margin)


def _sums(path: Path, classes: Sequence[str], labels: Mapping[str, Label]) -> Floats:
    """Shape (classes, 3): which label each class counts for."""
    if unknown := sorted(labels.keys() - set(classes)):
        raise InputError(f"The echo model {path} has no class {unknown[0]!r}. Its classes are {', '.join(classes)}.")
    if missing := [name for name in classes if name not in labels]:
        raise InputError(
            f"The echo model {path} cannot be served until each class is given as surface, underwater or uncertain. "
            f"Add this to the config, and correct it:\n\n{labels_table(missing)}"
        )
    return np.array([[labels[name] == label for label in LABELS] for name in classes], float)


def labels_table(classes: Sequence[str]) -> str:
    """The config's table for these classes, to be corrected."""
    return "\n".join(
        ["[models.echo_classes]", *(f'{json.dumps(name, ensure_ascii=False)} = "uncertain"' for name in classes)]
    )
