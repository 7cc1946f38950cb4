"""Pictures as tables and as files, read back by pandas."""

import tracemalloc

import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

import halocline
from halocline.engine.fuser import Fuser
from halocline.picture import stamp
from halocline.wire import parquet
from live import START, encounter

NAME = ' =1+1,"海"'


def picture(second, **changes):
    contact = CONTACT | {"time": stamp(START + second)} | changes
    return {"time": contact["time"], "sequence": second + 1, "contacts": [contact]}


CONTACT = Fuser().fuse(encounter(1)[0])[0]
FULL = picture(
    1,
    vessel={"mmsi": 244_123_456, "name": NAME},
    bearing_rate_deg_s=-0.5,
    conflict=float("nan"),
    tonals_hz=[50.0, 61.5],
    cpa_time="2026-06-01T12:05:00.250Z",
    packet={"first_time": stamp(START), "lat": 51.0, "lon": None},
    same_as=["bravo-2"],
)


def test_a_table_has_times_and_numbers_and_parquet_has_the_same(tmp_path):
    halocline.write([picture(0), FULL], tmp_path / "o.parquet")
    for frame in pd.DataFrame(halocline.table([picture(0), FULL])), pd.read_parquet(tmp_path / "o.parquet"):
        row = frame.iloc[1]
        assert (row.cpa_time - row.time).total_seconds() == 299.25
        assert frame.time.tolist() == pd.date_range("2026-06-01T12:00Z", periods=2, freq="s").tolist()
        assert (row.mmsi, row["name"], row.packet_lat, list(row.tonals_hz)) == (244_123_456, NAME, 51, [50, 61.5])
        assert row.surface == CONTACT["belief"]["surface"]
        assert pd.isna([frame.mmsi[0], row.lat, row.conflict]).all()
    assert pyarrow.parquet.read_table(tmp_path / "o.parquet")["conflict"].null_count == 1


def test_a_vessels_name_stays_text_in_a_spreadsheet(tmp_path):
    halocline.write([FULL], tmp_path / "o.csv")
    row = pd.read_csv(tmp_path / "o.csv").iloc[0]
    assert (row["name"], row.bearing_rate_deg_s, row.tonals_hz) == (f"'{NAME}", -0.5, "50.0 61.5")


def test_an_empty_sea_still_has_every_column(tmp_path):
    halocline.write([], tmp_path / "o.parquet")
    columns = list(halocline.table([FULL]))
    assert list(pd.DataFrame(halocline.table([]))) == list(pd.read_parquet(tmp_path / "o.parquet")) == columns
    assert pd.DataFrame(halocline.summary([])).label.empty


def test_a_summary_counts_each_second_of_a_contact_once():
    pictures = [picture(0, label="uncertain"), picture(1, label="surface"), picture(1), picture(2, label="surface")]
    [row] = pd.DataFrame(halocline.summary(pictures)).itertuples()
    assert (row.held_s, row.surface_s, row.uncertain_s, row.label) == (3, 2, 1, "surface")
    assert (row.time - row.first_time).total_seconds() == 2


def test_parquet_is_written_in_flat_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 50)
    monkeypatch.setattr(parquet, "GROUP_BATCHES", 2)
    held = []

    def pictures():
        for second in range(1010):
            held.append(tracemalloc.get_traced_memory()[0] + pyarrow.total_allocated_bytes())
            yield picture(second)

    tracemalloc.start()
    halocline.write(pictures(), tmp_path / "o.parquet")
    tracemalloc.stop()
    assert held[1000] - held[200] < 100_000  # the rows between would take 400,000
    assert pd.read_parquet(tmp_path / "o.parquet").sequence.tolist() == list(range(1, 1011))


def test_a_run_that_fails_leaves_the_earlier_file(tmp_path):
    def failing():
        yield FULL
        raise KeyboardInterrupt

    halocline.write([], path := tmp_path / "o.parquet")
    earlier = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        halocline.write(failing(), path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [earlier]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_pictures_replace_earlier_ones_and_never_a_table_of_ais(tmp_path, suffix):
    for _ in range(2):
        halocline.write([FULL | {"type": "picture"}], tmp_path / f"o.{suffix}")
    ais = tmp_path / f"ais.{suffix}"
    getattr(pd.DataFrame({"mmsi": [1]}), f"to_{suffix.removesuffix('l')}")(ais)
    before = ais.read_bytes()
    with pytest.raises(halocline.InputError, match="would destroy"):
        halocline.write([FULL], ais)
    assert ais.read_bytes() == before
