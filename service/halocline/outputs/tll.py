"""Contacts as NMEA 0183 TLL sentences, which a chart plotter shows as targets."""

from functools import reduce
from itertools import cycle
from operator import xor

from halocline.picture import Contact, Position
from halocline.wire.geojson import placed

NAME_LETTERS = 20  # OpenCPN drops the rest, and with it the contact's number
PREFIXES = {"surface": "SURF", "underwater": "SUB", "uncertain": "UNK"}


class Targets:
    """A contact keeps its number while it is sent. Underwater contacts have the first claim on the numbers."""

    def __init__(self, first: int, last: int) -> None:
        """OpenCPN tells targets apart by number alone, whoever sends them, so the range must be clear of a radar's."""
        self._count = last - first + 1
        self._sent: dict[str, tuple[int, Contact]] = {}
        self._numbers = cycle(range(first, last + 1))
        """In rotation, so that a plotter joins no new target to an old trail."""

    def sentences(self, contacts: list[Contact]) -> list[bytes]:
        """TLL has no date and no age, so a contact that has ended or gone stale is sent once more, as lost."""
        fresh = placed(each for each in contacts if not each["stale"])
        fresh.sort(key=lambda each: (each["label"] != "underwater", each["id"] not in self._sent))
        chosen = {each["id"]: each for each in fresh[: self._count]}
        lost = [self._sent.pop(name) for name in list(self._sent) if name not in chosen]
        taken = {number for number, _ in (*self._sent.values(), *lost)}
        for name, contact in chosen.items():
            if name in self._sent:
                self._sent[name] = self._sent[name][0], contact
            elif len(taken) < self._count:
                number = next(each for each in self._numbers if each not in taken)
                self._sent[name] = number, contact
                taken.add(number)
        told = [(*each, "L") for each in lost] + [(*each, "T") for each in self._sent.values()]
        return [_sentence(number, each, place, status) for number, each, status in told if (place := each["position"])]


def _sentence(number: int, contact: Contact, position: Position, status: str) -> bytes:
    prefix = PREFIXES[contact["label"]]
    name = f"{prefix} {contact['id'][len(prefix) + 1 - NAME_LETTERS :]}"
    place = f"{_minutes(position['lat'], 2, 'NS')},{_minutes(position['lon'], 3, 'EW')}"
    body = f"IITLL,{number:02d},{place},{name},{contact['time'][11:19].replace(':', '')}.00,{status},".encode()
    return b"$%s*%02X\r\n" % (body, reduce(xor, body))


def _minutes(angle_deg: float, digits: int, hemispheres: str) -> str:
    degrees, rest = divmod(round(abs(angle_deg) * 600_000), 600_000)
    return f"{degrees:0{digits}d}{rest / 10_000:07.4f},{hemispheres[angle_deg < 0]}"
