"""Log files of AIS and navigation, as NMEA or as tables."""
