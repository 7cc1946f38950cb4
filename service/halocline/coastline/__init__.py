"""The shore that the console draws under its plan."""
