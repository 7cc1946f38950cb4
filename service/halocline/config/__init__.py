"""A mission's config: `schema` has its keys, `sources` its paths and addresses, and `file` reads it.

`memory` makes one from a dict, which may hold sound (`clips`) and logs (`contents`).
"""

from halocline.config.file import ConfigSource, config_file, load, name_of
from halocline.config.schema import (
    DEVIATION_TERMS,
    MAX_CHANNELS,
    MAX_MACHINES,
    MAX_SAMPLES_HZ,
    PACKET_BYTES,
    RATES_HZ,
    SENSITIVITIES_DB,
    AlarmSettings,
    Config,
    LinkSettings,
    Log,
    Offset,
    OutputSettings,
    PlatformConfig,
    Sector,
    ServiceSettings,
    Table,
    TlsSettings,
    normal_key,
)
from halocline.config.sources import scheme, target

load_config = load  # as `halocline` offers it

__all__ = [
    "DEVIATION_TERMS",
    "MAX_CHANNELS",
    "MAX_MACHINES",
    "MAX_SAMPLES_HZ",
    "PACKET_BYTES",
    "RATES_HZ",
    "SENSITIVITIES_DB",
    "AlarmSettings",
    "Config",
    "ConfigSource",
    "LinkSettings",
    "Log",
    "Offset",
    "OutputSettings",
    "PlatformConfig",
    "Sector",
    "ServiceSettings",
    "Table",
    "TlsSettings",
    "config_file",
    "load",
    "load_config",
    "name_of",
    "normal_key",
    "scheme",
    "target",
]
