"""`halocline init`"""

from pathlib import Path
from typing import Annotated

import typer

from halocline.errors import InputError

TEMPLATE = """\
# Paths are relative to this file. Remove a line's "# " to use it, then run: halocline check {name}

# AIS: NMEA logs or CSV exports, folders of them, or live sources:
#   "tcp://192.168.1.20:10110", "udp://:10110", "serial:///dev/ttyUSB0?baud=38400"
ais = ["ais.nmea"]

# profile = "field"               # or "paper": the fusion rule exactly as published
# device = "auto"                 # or "cuda" or "cpu"
# ais_keep_h = 24                 # how long AIS is kept, to meet late sonar

# One table for each glider, vehicle or mooring.
[[platform]]
id = "alpha"

# Sound: a file or folder with start times in the names, or a live source:
#   "watch:recordings", "tcp://192.168.1.30:5000", "udp://:5000", "stdin:", "soundcard:"
audio = "audio"
# pcm = {{ rate_hz = 48000, format = "s16le" }}   # for a socket, standard input or a sound card
# clock_offset_s = -7200          # added to the recorder's times; this mends names in UTC+2
# start = 2026-06-01T12:00:00Z    # if the names hold no time
# name_pattern = "%d%m%Y-%H%M%S"  # if they hold it in a form of their own

# Metres forward, starboard and down for each channel. Leave out for one hydrophone.
elements_m = [[0.6, 0, 0], [0, 0.35, 0], [-0.6, 0, 0], [0, -0.35, 0]]
# channels = [0, 1, 2, 3]         # which channel each element is, if the recorder has more or another order
# gains = [1, 1, 1, 1]            # a factor for each element: -1 mends a reversed one, and 0 leaves one out
# mount_deg = 0                   # how far the array's forward axis is turned to starboard of the bow
# mount_pitch_deg = 0             # how far that axis is then raised
# mount_roll_deg = 0              # how far the array's starboard side is then lowered
# sound_speed_m_s = 1500
# machines_m = [[-1.6, 0, 0]]     # own machines, in the frame of the elements; those left out are found in seconds

# Own position and heading: NMEA, CSV, a glider's own files, or live sources. If moored, give `position` instead.
nav = "nav.nmea"
# position = {{ lat = 51.99, lon = 4.0, heading_deg = 70 }}
# variation_deg = 2.5             # east positive, in place of the World Magnetic Model
# heading_sd_deg = 2              # how good the compass is
# deviation_deg = [0, 0, 0, 0, 0] # A + B sin h + C cos h + D sin 2h + E cos 2h is added to its heading h
# mmsi = 244123456                # the platform's own, which is never a match

# With recordings of ships on AIS, this fits the wiring, mounting, gains, sound speed, deviation and machines:
#   halocline calibrate {name} --out calibrated.toml
"""


def command(
    config: Annotated[Path, typer.Argument(help="The file to write, or a folder for it.")] = Path("mission.toml"),
) -> None:
    """Write a commented config to start from. An existing file is never overwritten."""
    path = config / "mission.toml" if config.is_dir() or not config.suffix else config
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE.format(name=path.name))
    except FileExistsError:
        raise InputError(f"{path} exists already. Give another name.") from None
    print(f"Wrote {path}. Edit it, then run: halocline check {path}")
