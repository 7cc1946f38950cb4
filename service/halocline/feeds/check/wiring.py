"""Whether the channels of a config's array are wired as its elements are listed."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from halocline.config import PlatformConfig
from halocline.events import Audio
from halocline.feeds.audio import sampling
from halocline.feeds.check.finding import Finding
from halocline.sonar import wiring, wiring_report

BLOCKS = 16
"""Spread over the recordings, so that the sources and the heading differ between them."""
CALIBRATE = "`halocline calibrate CONFIG --out FILE`"


def check_wiring(platform: PlatformConfig, sounds: Callable[[], Iterable[Audio]]) -> Iterator[Finding]:
    names = platform.channels or range(platform.width)
    gains = np.array(platform.gains or [1] * platform.width, np.float32)
    for part in wiring.parts(platform.elements_m, platform.gains):
        test = None
        for sound in sounds():
            band_hz = test.band_hz if test else sampling.band_hz(sound)
            test = test or wiring.WiringTest(platform.elements_m, part, platform.sound_speed_m_s, band_hz)
            for second in sampling.seconds_of(sound) if sound.rate_hz >= 2 * band_hz else ():
                test.add(second * gains[:, None])
        if test is None or not test.blocks:
            advice = "" if platform.recorded else " Listen for longer, as with `--listen 30`."
            yield "found", f"Wiring: cannot tell from so little sound.{advice}"
            return
        verdict = test.verdict()
        if verdict.miswired:
            yield "problem", f"{wiring_report.finding(verdict, names)}\n{_remedy(platform, verdict.wiring)}"
            continue
        yield "found", f"Wiring: {wiring_report.assurance(verdict)}"
        hidden = wiring_report.hidden(np.array(platform.elements_m)[part], [names[each] for each in part])
        if hidden and verdict.order_known:
            yield "found", f"{hidden} {CALIBRATE} tells from ships on AIS."


def _remedy(platform: PlatformConfig, found: wiring.Wiring) -> str:
    names = platform.channels or range(platform.width)
    gains = platform.gains or [1] * platform.width
    keys = []
    if list(found.order) != sorted(found.order):
        keys.append(f"`channels = {[names[channel] for channel in found.order]}`")
    mended = [sign * gains[channel] or 0 for channel, sign in zip(found.order, found.signs, strict=True)]
    if mended != list(gains):
        keys.append(f"`gains = {mended}`")
    return f"Mend the cables, or set {' and '.join(keys)}, or let {CALIBRATE} do so and check it against ships on AIS."
