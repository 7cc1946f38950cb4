"""The line network: for each of a contact's lines, whether a ship, a vehicle or neither makes it."""

import json
from pathlib import Path

from halocline.arrays import Floats
from halocline.classify.model import CPU, FORMAT, METADATA_KEY, located, open_session
from halocline.errors import InputError
from halocline.narrowband.features import FEATURES
from halocline.picture import LABELS

DESCRIPTION = {"format": FORMAT, "source": "lines", "classes": list(LABELS), "features": {"lines": list(FEATURES)}}


class LineModel:
    """It is so small that it always runs on the CPU."""

    def __init__(self, path: Path | None = None) -> None:
        path = located("lines", path)
        self._session = open_session(path, CPU)
        if self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY) != json.dumps(DESCRIPTION):
            raise InputError(
                f"{path} is not a line model. Make one with this version's `halocline-models train passive`."
            )

    def __call__(self, inputs: Floats) -> Floats:
        """From one contact's `network_input` to probabilities, shape (lines, 3)."""
        probabilities: Floats = self._session.run(None, {self._session.get_inputs()[0].name: inputs[None]})[0][0]
        return probabilities[inputs[:, FEATURES.index("present")] > 0]
