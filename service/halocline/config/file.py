"""Reads a config file, and explains what is wrong with it."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from halocline.config.memory import from_mapping
from halocline.config.schema import Config
from halocline.errors import InputError

MAX_BYTES = 1 << 20  # a fleet of a thousand platforms fits; a log or a recording given by mistake does not
SECRET_KEYS = ("webhook", "password")  # an error never shows their values, since it may go into a log


ConfigSource = str | PathLike[str] | Mapping[str, Any] | Config
"""A config's file or folder, a dict with the file's keys, or one that is loaded already."""


def config_file(path: str | PathLike[str]) -> Path:
    """A mission's folder stands for the `mission.toml` in it."""
    return Path(path, "mission.toml") if Path(path).is_dir() else Path(path)


def name_of(source: ConfigSource) -> str:
    """For the start of a message."""
    return str(source) if isinstance(source, str | PathLike) else "The config"


def load(source: ConfigSource) -> Config:
    """Reads and checks a config. The paths in a dict are relative to the current folder."""
    if isinstance(source, Config):
        return source
    if isinstance(source, str | PathLike):
        return _read(config_file(source))
    if not isinstance(source, Mapping):
        raise InputError(f"A config is a path, or a dict with the file's keys, and not a {type(source).__name__}.")
    try:
        return from_mapping(source)
    except RecursionError:
        raise InputError("The config nests its lists or dicts too deeply.") from None
    except ValidationError as error:
        raise _refusal(name_of(source), error) from None


def _read(path: Path) -> Config:
    if not path.exists():
        raise InputError(f"{path} does not exist. `halocline init` writes a config to start from.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, so it is no config. Give the TOML file that names it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return Config.model_validate(tomllib.loads(text), context={"folder": path.parent})
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_syntax_advice(text, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path} nests its lists or tables too deeply.") from None
    except ValidationError as error:
        raise _refusal(path, error) from None


def _refusal(name: object, error: ValidationError) -> InputError:
    return InputError("\n".join(f"{name}: {_explain(detail)}" for detail in error.errors()[:10]))


SLIPS = {
    r"[“”‘’]": 'Use straight quotes (").',
    r"[\u00a0\u200b\u2212\u2013]": "It holds a no-break space or a typographic dash; type it again.",
    r'"[^"]*\\': "Write paths with forward slashes, or in single quotes.",
    r"=\s*-?\d+,\d": "Write numbers with a decimal point.",
    r"=\s*(True|False|TRUE|FALSE)": "Write true and false in lower case.",
    r"^\s*\w+\s*:": "Write key = value.",
    r"=\s*[A-Za-z/.]": "Put text in quotes.",
}


def _syntax_advice(text: str, error: str) -> str:
    """Shows the line that the parser stopped at, and names the usual slip in it."""
    found = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1 if found else -1][:200]
    advice = next((advice for slip, advice in SLIPS.items() if re.search(slip, line)), "")
    line = re.sub(rf"(?i)({'|'.join(SECRET_KEYS)}|://(?=[^/]*@)).*", r"\1...", line)
    return f"\n    {line}\n{advice}".rstrip()


def _explain(detail: ErrorDetails) -> str:
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in detail["loc"]).lstrip(".")
    if "elements_m" in detail["loc"][:-1]:
        what = "each element is three numbers, [forward, starboard, down] in metres"
    elif "machines_m" in detail["loc"][:-1]:
        what = "each machine is three numbers, as in machines_m = [[-1.6, 0, 0]]"
    elif detail["type"] == "value_error":
        what = detail["msg"].removeprefix("Value error, ")
    elif detail["type"] == "missing":
        what = "is missing"
    elif any(key in f"{where} {detail['input']}".lower() for key in SECRET_KEYS):
        what = detail["msg"].removeprefix("Input ")
    else:
        expected = {"model_type": "should be a table", "tuple_type": "should be a list"}.get(detail["type"])
        what = f"{expected or detail['msg'].removeprefix('Input ')}, but is {repr(detail['input'])[:80]}"
    return f"{where}: {what}" if where else what
