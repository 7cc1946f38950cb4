"""A mission's active sonar: an Echo from each craft in reach, at each ping."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from halocline.events import Echo
from halocline.simulator import echoes
from halocline.simulator.scene import Mission, Target

SOURCE = "echoes.csv"
SNR_AT_1_KM_DB = {"surface": -5.0, "underwater": -21.0}
"""In the sea's noise, before any filtering. A vehicle's target strength is some 16 dB below a hull's."""
SNR_DB = (-25.0, 10.0)
"""The sonar detects nothing weaker than the first, and reverberation grows with anything stronger than the second."""
ABSORPTION_DB_KM = 4.0
BEARING_SD_DEG = 1.0
RANGE_SD_M = 3.0


def pings(mission: Mission) -> Iterator[Echo]:
    """In the order of `received`. There are none unless the carrier has a `ping_s`."""
    if ping_s := mission.carrier.ping_s:
        each = [_echoes(mission, ping_s, number, target) for number, target in enumerate(mission.targets)]
        yield from heapq.merge(*each, key=lambda echo: echo.time)


def _echoes(mission: Mission, ping_s: float, number: int, target: Target) -> Iterator[Echo]:
    names = [name for name, design in echoes.DESIGNS.items() if design.kind == target.voice.kind]
    if not names:
        return
    rng = mission.rng("echoes", number)
    carrier = mission.carrier
    record_s = echoes.RECORD / echoes.RATE_HZ
    body = echoes.body(str(rng.choice(names)), rng)
    for sent_s in np.arange(0, mission.duration_s, ping_s).tolist():
        line, later = (target.route.place_at(at) - carrier.route.place_at(at) for at in (sent_s, sent_s + 1))
        range_km = max(abs(line), 1) / 1000
        bearing_deg = float(np.angle(line, deg=True))
        loss_db = 40 * math.log10(range_km) + 2 * ABSORPTION_DB_KM * (range_km - 1)
        snr_db = min(SNR_AT_1_KM_DB[target.voice.kind] - loss_db, SNR_DB[1])
        heard_s = sent_s + max(2 * abs(line) / mission.water.sound_speed_m_s - record_s / 2, 0)
        if (
            snr_db < SNR_DB[0]
            or not target.from_s <= sent_s < target.until_s
            or heard_s + record_s > mission.duration_s
        ):
            continue
        aspect_deg = bearing_deg + 180 - float(target.route.courses_deg(np.array(sent_s)))
        conditions = echoes.Conditions(snr_db, snr_db + 15, "sea")
        samples = echoes.record(body, aspect_deg, abs(line) - abs(later), conditions, rng).samples
        time = round(mission.start + heard_s, 3)
        yield Echo(
            time=time,
            received=time + record_s,
            source=SOURCE,
            platform=carrier.id,
            rate_hz=echoes.RATE_HZ,
            samples=(samples / (2 * abs(samples).max()))[:, None],
            bearing_deg=rng.normal(bearing_deg - float(carrier.headings_deg(np.array(sent_s))), BEARING_SD_DEG) % 360,
            bearing_sd_deg=BEARING_SD_DEG,
            relative=True,
            range_m=abs(rng.normal(abs(line), RANGE_SD_M)),
            ping=echoes.ping()[:, None],
        )
