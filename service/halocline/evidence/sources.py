"""The names of the evidence sources that have rules of their own. A platform may send others."""

LOFAR_SOURCE = "lofar"
DEMON_SOURCE = "demon"
LINES_SOURCE = "lines"
GEOMETRY_SOURCE = "geometry"
AIS_SOURCE = "ais"
