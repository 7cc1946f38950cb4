"""A platform's own position and attitude, from files other than NMEA."""
