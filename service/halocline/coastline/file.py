"""Reads a coastline from GeoJSON (RFC 7946) or a shapefile, which may be zipped."""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from warnings import catch_warnings
from zipfile import ZipFile

import numpy as np
import shapefile

from halocline.arrays import Floats
from halocline.coastline.outline import Coastline
from halocline.errors import InputError

MAX_MB = 32  # two million points, and some hundreds of megabytes while they are read
OGR2OGR = "ogr2ogr -t_srs EPSG:4326 -clipdst WEST SOUTH EAST NORTH coast.geojson FILE"

RawShapes = Iterator[tuple[bool, Any]]
"""Whether each is land, and its parts as lists of positions."""


def read(path: Path) -> Coastline:
    try:
        shapes = [(land, [_points(part) for part in parts if len(part) > 1]) for land, parts in _raw_shapes(path)]
    except InputError as error:
        raise InputError(f"The coastline {path} {error} This converts and clips most files: {OGR2OGR}") from None
    except OSError as error:
        raise InputError(f"The coastline {path} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise InputError(f"The coastline {path} nests too deeply.") from None
    except Exception as error:  # the parsers of JSON, zip files and shapefiles raise a dozen kinds between them
        raise InputError(f"The coastline {path} is damaged ({error!s:.200}). Export it again.") from None
    if not any(parts for _, parts in shapes):
        raise InputError(f"The coastline {path} holds no lines or polygons.")
    return Coastline(shapes)


def _raw_shapes(path: Path) -> RawShapes:
    _refuse_large(path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".geojson", ".json"):
        return _geojson(json.loads(path.read_bytes()))
    if suffix == ".shp":
        return _shapefile(path.read_bytes())
    if suffix == ".zip":
        return _shapefile(_unzipped(path))
    raise InputError("is not a .geojson, .json, .shp or .zip file.")


def _refuse_large(size: int) -> None:
    if size > MAX_MB * 1e6:
        raise InputError(f"holds {size / 1e6:.0f} MB, and the limit is {MAX_MB} MB.")


def _unzipped(path: Path) -> bytes:
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".shp") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"holds {len(names)} shapefiles. Unpack it, and name one .shp file.")
        _refuse_large(archive.getinfo(names[0]).file_size)
        return archive.read(names[0])


def _shapefile(content: bytes) -> RawShapes:
    # The library only warns of a file that is cut short.
    with catch_warnings(action="error"), shapefile.Reader(shp=BytesIO(content)) as reader:
        for shape in filter(None, reader.iterShapes()):
            ends = [*shape.parts[1:], len(shape.points)]
            parts = [shape.points[start:end] for start, end in zip(shape.parts, ends, strict=False)]
            yield shape.shapeTypeName.startswith("POLYGON"), parts


def _geojson(node: Any) -> RawShapes:
    match node:
        case {"features": members} | {"geometries": members}:
            for member in members:
                yield from _geojson(member)
        case {"geometry": geometry}:
            yield from _geojson(geometry)
        case {"type": "LineString", "coordinates": line}:
            yield False, [line]
        case {"type": "MultiLineString" | "Polygon" as kind, "coordinates": parts}:
            yield kind == "Polygon", parts
        case {"type": "MultiPolygon", "coordinates": polygons}:
            yield from ((True, rings) for rings in polygons)
        case None | {"type": "Point" | "MultiPoint"}:
            pass
        case _:
            raise InputError("is JSON, but not GeoJSON.")


def _points(positions: Any) -> Floats:
    points = np.array([(lon, lat) for lon, lat, *_ in positions], float)
    outside = ~(abs(points) <= (360, 90)).all(axis=1)
    if outside.any():
        x, y = points[outside.argmax()]
        raise InputError(f"has the point {x:g}, {y:g}, which is not a longitude and then a latitude, in degrees.")
    return points
