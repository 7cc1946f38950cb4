"""Where torch trains."""

import torch

from halocline.errors import InputError


def choose(device: str) -> str:
    """From auto, cuda or cpu, to cuda or cpu."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("The device is cuda, but torch finds no GPU. Choose auto or cpu.")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
