"""The picture and alarms for other systems: chart plotters, TAK and webhooks."""
