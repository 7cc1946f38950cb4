"""The names of the evidence sources that have rules of their own. A platform may send others."""

LOFAR_SOURCE = "lofar"
DEMON_SOURCE = "demon"
AIS_SOURCE = "ais"
