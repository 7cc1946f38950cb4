import csv
import io
import json

import pytest

from halocline.store.export import as_csv, as_geojson

STATE = {"id": "alpha-1", "belief": {"surface": 1, "underwater": 0, "uncertain": 0}, "vessel": None, "operator": None}
STATE |= {"platform_lat": 48.4, "platform_lon": -125.1, "bearing_deg": 90.0, "bearing_relative": False, "range_m": None}
STATE |= {"mirror_deg": None, "lobes_deg": [], "tonals_hz": [], "lat": None, "lon": None}


def geometry(**changes):
    return json.loads(b"".join(as_geojson([STATE | changes])))["features"][0]["geometry"]


def test_a_vessels_name_and_a_note_stay_text_in_a_spreadsheet():
    state = STATE | {"vessel": {"mmsi": 1, "name": '=HYPERLINK("x")'}, "operator": {"note": 'Æ, "two"\nlines'}}
    (row,) = csv.DictReader(io.StringIO(b"".join(as_csv([state])).decode("utf-8-sig"), newline=""))
    assert (row["name"], row["operator_note"], row["platform_lon"]) == (
        '\'=HYPERLINK("x")',
        'Æ, "two"\nlines',
        "-125.1",
    )


def test_only_a_contact_with_a_position_is_a_point():
    assert geometry(lat=0.0, lon=4.0) == {"type": "Point", "coordinates": [4, 0]}
    assert geometry()["type"] == "LineString"
    assert geometry(bearing_relative=True) is geometry(bearing_deg=None) is geometry(platform_lat=None) is None


def test_a_bearing_line_is_cut_at_the_date_line():
    west, east = geometry(platform_lon=179.99)["coordinates"]
    assert (west[1][0], east[0][0]) == (180, -180)
    assert west[1][1] == east[0][1] == pytest.approx(48.4, abs=1e-3)


@pytest.mark.parametrize("count", [0, 1, 1201])
def test_any_number_of_states_is_valid_json(count):
    assert len(json.loads(b"".join(as_geojson([STATE] * count)))["features"]) == count
