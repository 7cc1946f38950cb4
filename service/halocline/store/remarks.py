"""What operators have said of contacts. A remark is about a target, so the contacts of a cross-fix share it."""

from collections.abc import Iterable
from typing import cast

from halocline.picture import Annotation, Contact, Picture
from halocline.store.database import Database, Statement

MAX_NOTE = 2000
BETWEEN_NOTES = " | "

_REPLACE = "REPLACE INTO annotations VALUES (?, ?, ?, ?, ?)"


class Remarks:
    """People write few, so all are held in memory."""

    def __init__(self, database: Database) -> None:
        self._database = database
        rows = database.recall("SELECT * FROM annotations")
        self._said = {row.pop("id"): cast(Annotation, row | {"known": bool(row["known"])}) for row in rows}

    def of(self, target: Iterable[str]) -> Annotation | None:
        """One remark for the contacts of a target."""
        return _merged([self._said[each] for each in target if each in self._said])

    def known_since(self, contact_id: str | None) -> str | None:
        """The time of its remark, if that marks it as known."""
        said = self._said.get(contact_id or "")
        return said["time"] if said and said["known"] else None

    def put(self, target: list[str], annotation: Annotation | None) -> None:
        """Returns once it is on the disk, and raises StoreError if it cannot be."""
        self._database.write(*(_statement(each, annotation) for each in target))
        for each in target:
            if annotation:
                self._said[each] = annotation
            else:
                self._said.pop(each, None)

    def add(self, contact_id: str, annotation: Annotation | None) -> None:
        """Merges it with the contact's own. It is stored with the next commit."""
        merged = _merged(list(filter(None, (self._said.get(contact_id), annotation))))
        if merged and merged != self._said.get(contact_id):
            self._said[contact_id] = merged
            self._database.keep(*_statement(contact_id, merged), key=contact_id)

    def share(self, contacts: Iterable[Contact]) -> None:
        """A contact that joins a cross-fix takes its target's remark, and keeps it."""
        for target in (_target(contact) for contact in contacts if "same_as" in contact):
            annotation = self.of(target)
            for each in target:
                self.add(each, annotation)

    def shown(self, picture: Picture) -> Picture:
        """The picture with each target's remark, in place of any that it had."""
        contacts = []
        for contact in picture["contacts"]:
            annotation = self.of(_target(contact)) if self._said else None
            if annotation != contact.get("operator"):
                contact = contact.copy()
                contact.pop("operator", None)
                if annotation:
                    contact["operator"] = annotation
            contacts.append(contact)
        return {**picture, "contacts": contacts}


def joined(notes: list[str], common: str = "") -> str:
    """All that some notes say, once. They may have been edited from one `common` note."""
    whole = ""
    for note in notes:
        if note.startswith(whole):
            whole = note
        elif note not in whole:
            whole += BETWEEN_NOTES + (note.removeprefix(common).lstrip(" ,.;") if whole.startswith(common) else note)
    return whole.removesuffix(BETWEEN_NOTES)


def _merged(said: list[Annotation]) -> Annotation | None:
    """Where remarks differ, the newest label stands, and every note."""
    if not said:
        return None
    said = sorted(said, key=lambda each: each["time"])
    return Annotation(
        label=next((each["label"] for each in reversed(said) if each["label"]), None),
        note=joined([each["note"] for each in said])[:MAX_NOTE],
        known=any(each["known"] for each in said),
        time=said[-1]["time"],
    )


def _target(contact: Contact) -> list[str]:
    return sorted([contact["id"], *contact.get("same_as", ())])


def _statement(contact_id: str, said: Annotation | None) -> Statement:
    if said is None:
        return "DELETE FROM annotations WHERE id = ?", [contact_id]
    return _REPLACE, [contact_id, said["label"], said["note"], said["known"], said["time"]]
