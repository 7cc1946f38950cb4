"""AIS on the sonar's bearings and time grid."""
