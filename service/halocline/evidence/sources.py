"""The names of the evidence sources that have rules of their own. A platform may send others."""

LOFAR_SOURCE = "lofar"
DEMON_SOURCE = "demon"
LINES_SOURCE = "lines"
AIS_SOURCE = "ais"
