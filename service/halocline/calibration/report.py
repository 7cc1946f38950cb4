"""What a calibration found, how well, and what it could not tell."""

from collections.abc import Iterator

import numpy as np

from halocline.arrays import Floats
from halocline.calibration.estimates import Estimate
from halocline.calibration.fit import Calibration
from halocline.sonar import symmetry, wiring_report

CIRCLE = "Record the platform while it turns a full circle each way among ships on AIS"
MAX_LISTED = 5


def lines(result: Calibration) -> Iterator[str]:
    """Each ± is one standard deviation."""
    yield _ships(result)
    yield from _wiring(result)
    if result.heard:
        yield from _from_ships(result)
    else:
        yield f"Mounting, sound speed, gains and compass: cannot tell, so left as they were. {CIRCLE}."
    yield from _own_noise(result)


def _own_noise(result: Calibration) -> Iterator[str]:
    for each in result.machines:
        distance = f"{each.range_m:.1f} m from the array's centre" if each.ranged else "at a range that it cannot tell"
        found = f"{round(each.bearing_deg) % 360:03d}° from the bow, {distance}, {each.level_db:+z.0f} dB over the sea"
        if each.stated:
            yield f"Own noise: {found}, as stated."
        else:
            yield f"Own noise: {found}.{'' if each.ranged else ' It is left for the service to find.'}"
    if not result.machines:
        yield f"Own noise: none found{', but `machines_m` is left as it was' if result.platform.machines_m else ''}."


def _from_ships(result: Calibration) -> Iterator[str]:
    platform = result.platform
    estimates = result.estimates
    flat = symmetry.span(np.array(platform.elements_m)).shape[1] < 3
    tilt = "an array with no height shows it only on a platform that pitches or rolls" if flat else "it needs a turn"
    for name, key, unit, reason in (
        ("Yaw", "mount_deg", "°", "the bearings of these ships are too uncertain"),
        ("Pitch", "mount_pitch_deg", "°", tilt),
        ("Roll", "mount_roll_deg", "°", tilt),
        ("Sound speed", "sound_speed_m_s", " m/s", "it needs more ships, or an array of more wavelengths"),
    ):
        stated = f"{getattr(platform, key):g}{unit}"
        if each := estimates.get(key):
            yield f"{name}: {each.value:z.1f}{unit} ± {each.sd:.1f}{unit}, {_outcome(each, stated)}"
        else:
            yield f"{name}: cannot tell, since {reason}. Left at {stated}."
    if each := estimates.get("gains"):
        levels = " ".join(f"{level:+z.1f}" if sd else "-" for level, sd in zip(each.value, each.sd, strict=True))
        yield f"Sensitivities: {levels} dB, each ± {each.sd.max():.1f} at most, {_outcome(each)}"
    else:
        yield "Sensitivities: cannot tell, since no ship stands out enough. Left as they were."
    yield from _compass(result)


def _ships(result: Calibration) -> str:
    heard = f"From {result.seconds} s of sound:"
    if not result.sighted:
        return f"{heard} no ship on AIS was under way nearby while the platform had a position and a fresh heading."
    if not result.heard:
        return f"{heard} it follows none of the {result.sighted} ships on AIS closely enough to be sure."
    mmsis = ", ".join(map(str, result.heard[:MAX_LISTED])) + (", …" if len(result.heard) > MAX_LISTED else "")
    matched = f"{len(result.heard)} of {result.sighted} ships on AIS heard ({mmsis})"
    return f"{heard} {matched}, with {result.scatter_deg:.2f}° of scatter after the fit."


def _wiring(result: Calibration) -> Iterator[str]:
    platform = result.platform
    names = platform.channels or range(platform.width)
    if not result.heard:
        if result.verdict.miswired:
            yield f"{wiring_report.finding(result.verdict, names)} The new config allows for that."
        else:
            yield f"Wiring: {wiring_report.assurance(result.verdict)}"
        if hidden := wiring_report.hidden(np.array(platform.elements_m), names):
            yield f"{hidden} Only ships on AIS can tell."
    elif faults := wiring_report.faults(result.wiring, names):
        yield f"Wiring: {'; '.join(faults)}. The ships bear that out, and the new config allows for it."
    else:
        yield "Wiring: as listed, and borne out by the ships."


def _compass(result: Calibration) -> Iterator[str]:
    if each := result.estimates.get("deviation_deg"):
        terms = zip("BCDE", each.value[1:], each.sd[1:], strict=True)
        fitted = ", ".join(f"{name} = {value:z.1f}° ± {sd:.1f}°" for name, value, sd in terms)
        yield f"Compass deviation: {fitted}, {_outcome(each)} Its constant part counts as yaw."
        return
    yield f"Compass deviation: cannot tell, since ships were heard {_headings(result.headings_deg)}. Left as it was."
    if "mount_deg" in result.estimates:
        yield f"The yaw includes the compass's error. On those headings it is good to ± {result.bearing_sd_deg:.1f}°."
        if result.platform.nav:
            yield f"{CIRCLE} to tell the two apart."


def _headings(headings_deg: Floats) -> str:
    ordered = np.sort(headings_deg)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    first, last = (round(ordered[index % len(ordered)]) % 360 for index in (gaps.argmax() + 1, gaps.argmax()))
    if gaps.max() < 60:
        return "too seldom or too roughly"
    return f"only on heading {first:03d}°" if first == last else f"only on headings from {first:03d}° to {last:03d}°"


def _outcome(estimate: Estimate, stated: str = "") -> str:
    if estimate.changed:
        return f"changed from {stated}." if stated else "now corrected."
    return f"so left at {stated}." if stated else "so nothing is changed."
