"""Surface, underwater or uncertain: a belief for each sonar contact, from hydrophones and AIS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from halocline.client import Client
    from halocline.evidence.combine import fuse
    from halocline.runtime.replay import replay

__all__ = ["Client", "fuse", "replay"]

_HOMES = {"Client": "client", "fuse": "evidence.combine", "replay": "runtime.replay"}


def __getattr__(name: str) -> Any:
    """Loads a public name on first use, so that `import halocline` stays light."""
    if name not in _HOMES:
        raise AttributeError(f"module 'halocline' has no attribute {name!r}")
    return getattr(import_module(f"halocline.{_HOMES[name]}"), name)
