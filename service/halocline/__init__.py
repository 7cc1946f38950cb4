"""Surface, underwater or uncertain: a belief for each sonar contact, from hydrophones and AIS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from halocline.api.background import serve as serve
    from halocline.api.background import serve_replay as serve_replay
    from halocline.calibration.run import calibrate as calibrate
    from halocline.client import Client as Client
    from halocline.cluster.replay import replay_on_cluster as replay_on_cluster
    from halocline.config import load_config as load_config
    from halocline.errors import InputError as InputError
    from halocline.evidence.combine import fuse as fuse
    from halocline.offline.classification import classify_audio as classify_audio
    from halocline.offline.classification import classify_files as classify_files
    from halocline.offline.feeding import feed as feed
    from halocline.offline.learning import learn as learn
    from halocline.offline.library_listing import known_craft as known_craft
    from halocline.offline.picture_files import write as write
    from halocline.offline.simulation import simulate as simulate
    from halocline.offline.sources import check as check
    from halocline.offline.sources import read_ais as read_ais
    from halocline.offline.sources import read_nav as read_nav
    from halocline.offline.tables import summary as summary
    from halocline.offline.tables import table as table
    from halocline.onboard.listening import forward as forward
    from halocline.onboard.listening import listen as listen
    from halocline.report.write import write_report as write_report
    from halocline.runtime.parallel_replay import replay as replay

_HOMES = {
    "Client": "client",
    "InputError": "errors",
    "calibrate": "calibration.run",
    "check": "offline.sources",
    "classify_audio": "offline.classification",
    "classify_files": "offline.classification",
    "feed": "offline.feeding",
    "forward": "onboard.listening",
    "fuse": "evidence.combine",
    "known_craft": "offline.library_listing",
    "learn": "offline.learning",
    "listen": "onboard.listening",
    "load_config": "config",
    "read_ais": "offline.sources",
    "read_nav": "offline.sources",
    "replay": "runtime.parallel_replay",
    "replay_on_cluster": "cluster.replay",
    "serve": "api.background",
    "serve_replay": "api.background",
    "simulate": "offline.simulation",
    "summary": "offline.tables",
    "table": "offline.tables",
    "write": "offline.picture_files",
    "write_report": "report.write",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Loads a public name on first use, so that `import halocline` stays light."""
    if name not in _HOMES:
        raise AttributeError(f"module 'halocline' has no attribute {name!r}")
    return getattr(import_module(f"halocline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """For completion in a notebook."""
    return [*globals(), *_HOMES]
