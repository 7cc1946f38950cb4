"""Pictures as flat tables. Each is a dict of columns, which pandas, Polars and Arrow take as it is."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from halocline.picture import LABELS, Contact, Label, Picture
from halocline.wire import columns

Table = dict[str, list[Any]]


def table(pictures: Iterable[Picture]) -> Table:
    """A row for each contact in each picture, with the columns of `replay --out FILE.csv`. Times are datetimes."""
    return columns.by_column([row for picture in pictures for row in columns.rows(picture)])


def summary(pictures: Iterable[Picture]) -> Table:
    """A row for each contact as it last was, with its `first_time`, its `held_s`, and its seconds under each label."""
    contacts = Summary()
    for picture in pictures:
        contacts.add(picture)
    held = list(contacts.held.values())
    last = table([Picture(type="picture", time=None, sequence=0, contacts=[each.last for each in held], noise=[])])
    del last["picture_time"], last["sequence"]
    return {
        "id": last["id"],
        "first_time": [datetime.fromisoformat(each.first_time) for each in held],
        "held_s": [each.labels.total() for each in held],
        **{f"{label}_s": [each.labels[label] for each in held] for label in LABELS},
        **last,
    }


@dataclass(slots=True)
class HeldContact:
    first_time: str
    last: Contact
    labels: Counter[Label] = field(default_factory=Counter)
    """Seconds under each."""


class Summary:
    def __init__(self) -> None:
        self.pictures = 0
        self.held: dict[str, HeldContact] = {}

    def add(self, picture: Picture) -> None:
        self.pictures += 1
        for contact in picture["contacts"]:
            held = self.held.get(contact["id"])
            if held is None:
                held = self.held[contact["id"]] = HeldContact(contact["time"], contact)
            elif held.last["time"] == contact["time"]:
                continue
            held.last = contact
            held.labels[contact["label"]] += 1
