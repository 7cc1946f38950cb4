"""`halocline calibrate`: how an array is wired and mounted, from its recordings of ships on AIS."""
