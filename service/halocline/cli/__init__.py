"""Surface, underwater or uncertain: a belief for each sonar contact, from hydrophones and AIS."""

import atexit
import gc
import os

from halocline import terminal

YOUNG_OBJECTS = 10_000
"""Between two looks for garbage. At Python's 700, it goes through all that has been imported again and again."""


def main() -> None:
    # The matrices are small. More threads would only spin, from the moment that NumPy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # what is left at the end need not be searched for garbage
    terminal.run(__name__)
