"""Coastlines as users have them, and the part that a plan is sent."""

import json
import zipfile

import numpy as np
import pytest
import shapefile
from matplotlib.path import Path

from halocline.coastline import file
from halocline.coastline.outline import MAX_VIEW_POINTS, Coastline
from halocline.config import Config
from halocline.errors import InputError
from halocline.feeds.check.report import check
from live import hosted

ISLAND = [[10.0, 50.0], [10.0, 50.1], [10.1, 50.1], [10.1, 50.0], [10.0, 50.0]]
LAKE = [[10.04, 50.04], [10.06, 50.04], [10.06, 50.06], [10.04, 50.06], [10.04, 50.04]]
POLYGON = {"type": "Polygon", "coordinates": [ISLAND, LAKE]}


def features(*geometries):
    return {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": each} for each in geometries]}


def as_json(content, encoding="utf-8", name="coast.geojson"):
    def write(folder):
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return folder / name

    return write


def as_shapefile(folder):
    with shapefile.Writer(folder / "coast") as writer:
        writer.field("name", "C")
        for add in (writer.null, lambda: writer.poly([ISLAND, LAKE])):
            add()
            writer.record("")
    return folder / "coast.shp"


def as_zip(folder, names=("land/coast.shp", "__MACOSX/land/._coast.shp")):
    path = as_shapefile(folder)
    with zipfile.ZipFile(folder / "coast.zip", "w") as archive:
        for name in names:
            archive.write(path, name)
    return folder / "coast.zip"


def cut_short(folder):
    path = as_shapefile(folder)
    path.write_bytes(path.read_bytes()[:-20])
    return path


def is_land(shapes, places):
    rings = [Path(part) for shape in shapes if shape["land"] for part in shape["parts"]]
    return sum(ring.contains_points(places) for ring in rings) % 2 == 1


def rough_island(points):
    """Round 50° N, 10° E."""
    angles = np.linspace(0, 2 * np.pi, points)
    radii = 0.1 + 0.05 * np.sin(7 * angles) + 0.02 * np.sin(61 * angles)
    return np.c_[10 + radii * np.cos(angles), 50 + radii * np.sin(angles)]


@pytest.mark.parametrize(
    "write",
    [
        as_json(POLYGON),
        as_json(POLYGON, "utf-8-sig", "COAST.JSON"),
        as_json(features(None, {"type": "Point", "coordinates": [0, 0]}, POLYGON), "utf-16"),
        as_json({"type": "MultiPolygon", "coordinates": [[[[*point, 0] for point in ISLAND], LAKE]]}),
        as_json({"type": "GeometryCollection", "geometries": [POLYGON]}),
        as_shapefile,
        as_zip,
    ],
)
def test_an_island_with_a_lake_is_the_same_however_it_was_saved(write, tmp_path):
    (shape,) = file.read(write(tmp_path)).around(50.05, 10.05, 10_000)
    assert shape["land"]
    assert np.array(shape["parts"]) == pytest.approx(np.array([ISLAND, LAKE]), abs=1e-4)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda folder: folder / "none.shp", "cannot be read: No such file"),
        (as_json("<kml/>", name="coast.kml"), "is not a .geojson.*ogr2ogr"),
        (as_json('{"type": "Polygon", "coordinates": [[[10, 50], '), "is damaged.*Expecting value"),
        (as_json({"type": "Polygon", "coordinates": [[10, 50], [11, 50]]}), "is damaged"),
        (as_json({"type": "Topology", "arcs": []}), "not GeoJSON"),
        (as_json(features({"type": "Point", "coordinates": [0, 0]})), "no lines or polygons"),
        (as_json({"type": "LineString", "coordinates": [[48, -125], [49, -125]]}), "48, -125, which is not a long"),
        (as_json({"type": "LineString", "coordinates": [[5e5, 5e6], [6e5, 5e6]]}), "in degrees.*EPSG:4326"),
        (as_json({"type": "LineString", "coordinates": [[None, 5], [6, 5]]}), "nan, 5"),
        (as_json("[" * 100_000), "nests too deeply"),
        (as_json(" " * 33_000_000), "holds 33 MB, and the limit is 32 MB.*-clipdst"),
        (as_json("", name="empty.shp"), "is damaged"),
        (cut_short, "is damaged"),
        (lambda folder: as_zip(folder, ("a.shp", "b.shp")), "holds 2 shapefiles"),
    ],
)
def test_a_file_that_cannot_be_drawn_is_refused_with_its_cause(write, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        file.read(write(tmp_path))


def test_land_stays_land_when_it_is_cut_to_a_view():
    island, rng = rough_island(300), np.random.default_rng(0)
    coastline = Coastline([(True, [island])])
    for lon, lat in [(10, 50), *island[::30]]:
        places = rng.uniform(-0.017, 0.017, (1000, 2)) + np.array([lon, lat])
        shapes = coastline.around(lat, lon, 2000)
        assert (is_land(shapes, places) == Path(island).contains_points(places)).mean() > 0.99
        assert all(abs(y - lat) < 0.0181 for shape in shapes for part in shape["parts"] for _, y in part)
    assert coastline.around(0, 0, 2000) == coastline.around(90, 0, 2000) == []


@pytest.mark.parametrize("east", [-179.9, 180.1])
def test_an_island_on_the_date_line_is_seen_from_both_sides(east):
    ring = np.array([[179.9, -17], [east, -17], [east, -16.9], [179.9, -16.9], [179.9, -17]])
    for lon in (180, -180):
        shapes = Coastline([(True, [ring])]).around(-16.95, lon, 30_000)
        assert is_land(shapes, [(lon + off, -16.95) for off in (-0.2, -0.05, 0.05, 0.2)]).tolist() == [0, 1, 1, 0]


def test_a_view_of_the_roughest_coast_is_of_bounded_size():
    island = rough_island(100_000) + np.random.default_rng(0).normal(0, 2e-4, (100_000, 2))
    (shape,) = Coastline([(True, [island])]).around(50, 10, 20_000)
    (ring,) = shape["parts"]
    assert 1000 < len(ring) <= MAX_VIEW_POINTS
    assert ring[-1] == pytest.approx(ring[0], abs=0.01)


def test_a_bad_coastline_is_named_by_check_and_keeps_the_service_from_starting(tmp_path):
    found = ("found", "10 points, from 50.00 to 50.10 north and 10.00 to 10.10 east")
    assert found in check(Config(coastline=as_zip(tmp_path)))
    bad = as_json("[]")(tmp_path)
    assert any(level == "problem" and "not GeoJSON" in text for level, text in check(Config(coastline=bad)))
    with pytest.raises(InputError, match="not GeoJSON"), hosted(tmp_path, coastline=bad):
        pass
