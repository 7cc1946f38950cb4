"""Work on sound and pictures after the mission, with no service."""
