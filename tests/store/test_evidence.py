from contextlib import closing

import numpy as np

from halocline.store.database import Database
from halocline.store.evidence import GRAM_ROWS, EvidenceLog, Gram, layout
from halocline.store.remarks import Remarks
from live import START


def spectra(cell):
    """One line, in two spectra."""
    cells = np.zeros(50, np.uint8)
    cells[cell] = 200
    return {"lofar": (4.0, cells.tobytes()), "demon": (0.25, cells[:10].tobytes())}


def test_a_gram_of_an_hour_has_every_part_of_it_at_its_time_and_a_gap_stays_blank(tmp_path):
    gram = Gram(START, layout(spectra(0)))
    for second in (*range(1280), *range(2560, 3840)):
        gram.add(START + second, spectra(second // 128))
    with closing(Database(tmp_path)) as database:
        EvidenceLog(database).keep_gram("alpha-1", gram)
    with closing(Database(tmp_path)) as database:
        stored = EvidenceLog(database).gram("alpha-1")
    assert (stored.step_s, GRAM_ROWS) == (32, 120)
    expected = [(START + last, spectra(last // 128)) for last in range(31, 3840, 32) if not 1280 <= last < 2560]
    assert list(stored.spectra()) == expected


def test_the_oldest_grams_make_room_but_for_those_with_a_remark(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.store.evidence.MAX_GRAMS", 2)
    gram = Gram(START, layout(spectra(0)))
    gram.add(START, spectra(0))
    ids = [f"alpha-{number}" for number in range(1, 6)]
    with closing(Database(tmp_path)) as database:
        log = EvidenceLog(database)
        Remarks(database).put(["alpha-2"], {"label": None, "note": "odd", "known": False, "time": "2026"})
        for contact_id in ids:
            log.keep_gram(contact_id, gram)
        database.commit()
        assert list(filter(log.gram, ids)) == ["alpha-2", "alpha-4", "alpha-5"]
