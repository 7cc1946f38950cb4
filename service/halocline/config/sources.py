"""The paths and addresses in a config. A path is relative to the config's folder."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationInfo

LOG_SCHEMES = ("tcp", "udp", "serial")
SOUND_SCHEMES = ("tcp", "udp", "stdin", "soundcard", "watch")
PCM_SCHEMES = ("tcp", "udp", "stdin", "soundcard")


def scheme(source: str) -> str | None:
    """The kind of a live source, such as `tcp`. None for a path; a drive letter is no scheme."""
    found = re.match(r"([A-Za-z][\w+-]+)://|(stdin|soundcard|watch):", source, re.IGNORECASE)
    return (found[1] or found[2]).lower() if found else None


def target(source: str) -> str:
    """What follows the scheme of a live source."""
    return source.partition(":")[2].removeprefix("//")


def resolve(path: str | Path, info: ValidationInfo) -> Path:
    if re.search(r"[\0-\x1f]", str(path)):
        raise ValueError("holds a control character. Write paths with forward slashes, or in single quotes.")
    folder = (info.context or {}).get("folder", Path())
    return Path(folder, Path(str(path).replace("\\", "/")).expanduser())


def _refuse_login(address: str) -> None:
    """Addresses appear in logs and in the API."""
    if re.match(r"[\w+-]+://[^/]*@", address):
        raise ValueError("holds a user name or a password before an @, which is never sent. Remove it")


def locate(source: str, info: ValidationInfo, schemes: tuple[str, ...]) -> str:
    """Checks a live source, or makes a path relative to the config file."""
    _refuse_login(source)
    source = "stdin:" if source == "-" else source
    kind = scheme(source)
    if not source:
        raise ValueError("is empty; give a path or a live source")
    if kind is None:
        return str(resolve(source, info))
    if kind not in schemes:
        raise ValueError(f'"{source}" is not a path, nor one of {", ".join(name + ":" for name in schemes)}')
    if kind == "watch":
        return f"watch:{resolve(target(source), info)}"
    if kind in ("tcp", "udp") and not urlsplit(source).port:
        raise ValueError(f'"{source}" needs a port, as in "{kind}://192.168.1.20:10110"')
    if kind == "serial" and not re.fullmatch(r"[^?]+(\?baud=[1-9]\d{2,6})?", target(source)):
        raise ValueError(f'"{source}" should read like "serial:///dev/ttyUSB0?baud=38400" or "serial://COM3"')
    return kind + source[len(kind) :]


def outlet(address: str, schemes: tuple[str, ...]) -> str:
    _refuse_login(address)
    parts = urlsplit(address)
    if parts.scheme not in schemes or not parts.hostname or not parts.port:
        raise ValueError(f'"{address}" should read {", ".join(name + "://HOST:PORT" for name in schemes)}')
    return address
