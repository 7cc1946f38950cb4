"""A line of the report."""

from typing import Literal

Level = Literal["heading", "found", "warning", "problem"]
Finding = tuple[Level, str]
