"""NMEA 0183 to events: AIS and navigation sentences."""
