"""Bytes to events: NMEA, CSV and audio, from files and live sources."""
