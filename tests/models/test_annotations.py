from contextlib import closing

import pytest

from halocline.engine.fuser import Fuser
from halocline.store.database import Database
from halocline.store.history import History
from halocline.store.remarks import Remarks
from halocline_models.site.annotations import OperatorLabels
from live import SHIP, START, VEHICLE, scan


@pytest.mark.parametrize(("ship_deg", "labelled"), [(120.0, ["alpha-2"]), (100.0, [])])
def test_an_operators_label_never_goes_to_another_contact_on_its_bearing(tmp_path, ship_deg, labelled):
    heard = scan(0, ship=(ship_deg, SHIP), auv=(100.0, VEHICLE))
    contacts = Fuser().fuse(heard)
    with closing(Database(tmp_path)) as database:
        History(database).note(heard, contacts)
        Remarks(database).put(["alpha-2"], {"label": "underwater", "note": "", "known": False, "time": ""})
    assert list(OperatorLabels(tmp_path).on("alpha", START, contacts)) == labelled
