"""Says before a mission what a config's sources hold, and whether they fit together."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from math import nan
from pathlib import Path

import numpy as np
from geographiclib.geodesic import Geodesic

from halocline.arrays import Floats
from halocline.coastline.file import read as read_coastline
from halocline.config import Config, PlatformConfig, scheme
from halocline.errors import InputError
from halocline.events import Audio, Event, Sound
from halocline.feeds.audio import sampling
from halocline.feeds.audio.catalogue import Segment, catalogue, listed
from halocline.feeds.audio.formats import tally
from halocline.feeds.audio.sample_clock import tolerance_s
from halocline.feeds.check import logs, wiring
from halocline.feeds.check.finding import Finding
from halocline.feeds.check.statistics import FeedStatistics, Times
from halocline.feeds.clock_diagnosis import SLACK_S, Span, apart, between, duration, why_apart, zone_offset
from halocline.feeds.echoes import detections
from halocline.feeds.live import follow
from halocline.feeds.logs.reader import feeds
from halocline.feeds.recorded import extent, left_out
from halocline.picture import stamp
from halocline.sonar import channels
from halocline.sonar.framing import Framer
from halocline.sonar.spectra import working_rate_hz
from halocline.sonar.wiring import BLOCK_S

MOSTLY = 0.9  # of the sound's time: a feed that covers less is worth a warning
RADIO_RANGE_KM = 200.0  # AIS carries some 40 km; if every vessel is much farther, a position is wrong
SAMPLED = (5, 3)  # takes, and seconds of each, that are listened to
LIVE_FRAMES = 30  # of a second each, the last that a live source gave
MAX_LISTED = 5
LIVE_CLOCK_S = 10.0  # between a live feed's times and this computer's
RATE_TOLERANCE = 0.3  # a wrong rate, width or channel count is off by a third at least


def check(config: Config, listen_s: float = 0.0) -> Iterator[Finding]:
    """Reads every log through, samples the audio, and listens to the live sources for `listen_s`."""
    heard, sounds = asyncio.run(_listen(config, listen_s)) if listen_s and left_out(config) else ({}, {})
    takes: dict[str, list[Segment]] = {}
    for platform in config.platforms:
        yield "heading", f'Sound of "{platform.id}": {", ".join(platform.audio) or "sent to /ingest"}'
        if platform.recorded:
            yield from _recordings(platform, takes)
        elif platform.audio:
            yield from _live(heard.get(platform.audio[0]), listen_s)
            yield from _live_sound(platform, sounds.get(platform.id, []))
        if platform.echoes:
            yield from _echoes(platform)
    near = min((found[0].start for found in takes.values()), default=nan)
    surveys: list[tuple[PlatformConfig | None, FeedStatistics]] = []
    by_platform: defaultdict[str, dict[str, FeedStatistics]] = defaultdict(dict)
    for log, owner in feeds(config):
        yield logs.heading(log, owner)
        survey = heard.get(log.source, FeedStatistics())
        if scheme(log.source):
            yield from _live(survey, listen_s)
        elif (yield from logs.read(log, owner, survey, near)):
            surveys.append((owner, survey))
        if owner:
            by_platform[owner.id][log.source] = survey
    for platform in config.platforms:
        yield from logs.compare_compasses(by_platform[platform.id])
        if platform.id in takes:
            yield "heading", f'Overlap for "{platform.id}"'
            yield from _fit(config, platform, takes[platform.id], surveys)
    if config.coastline:
        yield "heading", f"Coastline: {config.coastline}"
        yield _coastline(config.coastline)
    yield from _settings(config)


def _coastline(path: Path) -> Finding:
    try:
        points = read_coastline(path).points
    except InputError as error:
        return "problem", str(error)
    west, south = points.min(axis=0)
    east, north = points.max(axis=0)
    return "found", f"{len(points):,} points, from {south:.2f} to {north:.2f} north and {west:.2f} to {east:.2f} east"


def _settings(config: Config) -> Iterator[Finding]:
    findings: list[Finding] = []
    models, service = config.models, config.service
    for path in (models.lofar, models.demon, models.lines, models.echo, service.tls_cert, service.tls_key):
        if path and not path.is_file():
            findings.append(("problem", f"{path} does not exist."))
    if not config.platforms:
        findings.append(("warning", "There is no [[platform]], so sound must be sent to /ingest."))
    if not config.ais:
        findings.append(("warning", "There is no `ais`. Unless it comes another way, contacts rest on sound alone."))
    for platform in config.platforms:
        headed = platform.nav or (platform.position and platform.position.heading_deg is not None)
        if not (platform.nav or platform.position):
            findings.append(("warning", f'"{platform.id}" has no `nav` or `position`, so AIS cannot be matched.'))
        if platform.width > 1 and not headed:
            findings.append(("warning", f'"{platform.id}" has no heading, so its bearings will be relative.'))
    if findings:
        yield "heading", "Settings"
    yield from findings


def _recordings(platform: PlatformConfig, found: dict[str, list[Segment]]) -> Iterator[Finding]:
    try:
        takes, problems = catalogue(platform)
    except InputError as error:
        yield "problem", str(error)
        return
    found[platform.id] = takes
    files = [file for take in takes for file in take.present]
    shapes = Counter(f"{take.channels} channel{'s' * (take.channels > 1)} at {take.rate_hz} Hz" for take in takes)
    length = duration(sum(take.end - take.start for take in takes))
    count = len({file.path for file in files})
    yield "found", f"{count} file{'s' * (count > 1)}, {' and '.join(shapes)}, {length} of sound"
    if others := listed(platform)[1]:
        yield "found", f"Not read as sound: {tally(others)}"
    yield "found", between(extent(takes))
    shifted = f", plus {platform.clock_offset_s:g} s" if platform.clock_offset_s else ""
    yield "found", f"{files[0].path.name} starts at {stamp(takes[0].start)}, from {takes[0].origin}{shifted}"
    if full_scale_db := platform.sensitivity_db or files[0].header.sensitivity_db:
        origin = "`sensitivity_db`" if platform.sensitivity_db else "the header"
        yield "found", f"Full scale is {full_scale_db:.1f} dB re 1 µPa, from {origin}"
    breaks = [
        (a.end, b.start - a.end) for a, b in pairwise(takes) if abs(b.start - a.end) > tolerance_s(a.end - a.start)
    ]
    for name, sign in (("gap", 1), ("overlap", -1)):
        if those := [(sign * size_s, at) for at, size_s in breaks if sign * size_s > 0]:
            size_s, at = max(those)
            yield "warning", f"{len(those)} {name}(s) between files; the longest is {duration(size_s)} at {stamp(at)}."
    faults: list[Finding] = [
        ("problem" if reason == "time_conflict" and not platform.name_pattern else "warning", message)
        for reason, message in problems
    ]
    faults += (("warning", file.warning) for file in files if file.warning)
    yield from sorted(faults, key=lambda fault: fault[0] != "problem")[:MAX_LISTED]
    if len(faults) > MAX_LISTED:
        yield "warning", f"{len(faults) - MAX_LISTED} more files have faults."
    sampled: list[tuple[Floats, float]] = []
    for take in takes[:: -(-len(takes) // SAMPLED[0])]:
        with suppress(InputError):
            if blocks := list(islice(take.blocks(), SAMPLED[1])):
                sampled.append((np.concatenate(blocks)[:, platform.channels or range(platform.width)], take.rate_hz))
    yield from _channels(platform, sampled)
    stretches = sampling.spread(takes, wiring.BLOCKS, BLOCK_S)
    yield from wiring.check_wiring(platform, lambda: filter(None, (sampling.read(platform, at) for at in stretches)))


def _channels(platform: PlatformConfig, sampled: list[tuple[Floats, float]]) -> Iterator[Finding]:
    """Given stretches of sound, each with its rate. Like the service, it judges a second at a time."""
    if not sampled:
        return
    samples = np.nan_to_num(np.concatenate([sound for sound, _ in sampled]).astype(np.float64), posinf=0, neginf=0)
    level_db = 10 * np.log10(samples.var(axis=0) + 1e-30)
    yield "found", "Levels in dB of full scale: " + " ".join(f"{max(level, -200):.0f}" for level in level_db)
    dead, clipped = np.zeros((2, platform.width), bool)
    for sound, rate_hz in sampled:
        for _, raw, second in Framer(0, rate_hz, platform.width, working_rate_hz(rate_hz)).push(sound):
            dead |= channels.dead(channels.power(second))
            clipped |= channels.corrupt_and_clipped(raw)[1]
    for index, number in enumerate(platform.channels or range(platform.width)):
        if dead[index] or clipped[index]:
            yield "warning", f"Channel {number} is {'dead' if dead[index] else 'clipped'} in the seconds sampled."


def _fit(
    config: Config,
    platform: PlatformConfig,
    takes: list[Segment],
    surveys: list[tuple[PlatformConfig | None, FeedStatistics]],
) -> Iterator[Finding]:
    own = [survey for owner, survey in surveys if owner is platform]
    if any(survey.ais.count for _, survey in surveys):
        yield from _overlap("AIS", [survey.ais for _, survey in surveys], takes)
    if own:
        yield from _overlap("Own position", [survey.positions for survey in own], takes)
        if platform.width > 1:
            yield from _overlap("Heading", [survey.headings for survey in own], takes)
    fix = next((survey.fix for survey in own if survey.fix), None)
    fix = (platform.position.lat, platform.position.lon) if platform.position else fix
    vessels = [vessel for _, survey in surveys for vessel in survey.vessels.values()]
    if fix and vessels:
        nearest_km = min(Geodesic.WGS84.Inverse(*fix, *vessel)["s12"] for vessel in vessels) / 1000
        if nearest_km > RADIO_RANGE_KM:
            yield "warning", f"The nearest AIS vessel is {nearest_km:,.0f} km away. Are latitude and longitude right?"


def _overlap(name: str, feeds: list[Times], takes: list[Segment]) -> Iterator[Finding]:
    spans = [times.span for times in feeds if times.span]
    if not spans:
        result = "bearings will be relative" if name == "Heading" else "AIS cannot be matched"
        yield "warning", f"{name}: none with a time was found, so {result}."
        return
    sound: Span = extent(takes)
    feed: Span = min(span[0] for span in spans), max(span[1] for span in spans)
    if apart(feed, sound):
        yield "problem", f"{name} does not overlap the sound. {why_apart(feed, sound)}"
        return
    heard = set().union(*(times.minutes for times in feeds))
    minutes = {minute for take in takes for minute in range(int(take.start // 60), -int(-take.end // 60))}
    reach = range(-int(SLACK_S // 60), 1) if name == "AIS" else range(1)
    share = sum(any(minute + step in heard for step in reach) for minute in minutes) / len(minutes)
    if share >= MOSTLY:
        yield "found", f"{name} covers {share:.0%} of the sound."
    elif feed[1] < sound[0]:
        yield "warning", f"{name} falls silent {duration(sound[0] - feed[1])} before the sound starts."
    else:
        yield "warning", f"{name} covers only {share:.0%} of the sound. {zone_offset(feed, sound) or ''}".strip()


def _echoes(platform: PlatformConfig) -> Iterator[Finding]:
    yield "heading", f'Echoes of "{platform.id}": {platform.echoes}'
    try:
        found = detections(platform)
    except InputError as error:
        yield "problem", str(error)
        return
    if not found:
        yield "problem", "It lists no echo."
        return
    yield "found", f"{len(found)} echoes from {between((found[0].time, found[-1].time))}"
    if missing := sorted({path for each in found for path in (each.file, each.ping) if path and not path.is_file()}):
        yield "problem", f"{len(missing)} of its files are missing, such as {missing[0]}."


async def _listen(config: Config, listen_s: float) -> tuple[dict[str, FeedStatistics], dict[str, list[Sound]]]:
    surveys: dict[str, FeedStatistics] = defaultdict(FeedStatistics)
    sounds: dict[str, list[Sound]] = defaultdict(list)

    async def take(events: list[Event]) -> None:
        for event in events:
            surveys[event.source].add(event)
            if isinstance(event, Sound):
                kept = sounds[event.platform]
                kept[1:] = [*kept[1:][-LIVE_FRAMES:], event] if kept else [event]

    with suppress(TimeoutError):
        await asyncio.wait_for(follow(config, take), listen_s)
    return dict(surveys), dict(sounds)


def _live(survey: FeedStatistics | None, listen_s: float) -> Iterator[Finding]:
    if not listen_s:
        yield "found", "Live, and not listened to."
        return
    survey = survey or FeedStatistics()
    yield from logs.counts(survey)
    latest = max(times.last for times in (survey.ais, survey.positions, survey.headings, survey.sound))
    if latest > 0:
        if abs(behind_s := time.time() - latest) > LIVE_CLOCK_S + listen_s:
            way = "behind" if behind_s > 0 else "ahead of"
            yield "warning", f"Its times are {duration(abs(behind_s))} {way} this computer's clock."
    elif survey.rejects:
        yield (
            "problem",
            f"Nothing usable came in {listen_s:g} s. Check the address and, on a serial port, the baud rate.",
        )
    else:
        yield "warning", f"Nothing came in {listen_s:g} s."


def _live_sound(platform: PlatformConfig, sounds: list[Sound]) -> Iterator[Finding]:
    """Given the first frame and the last few."""
    if sounds:
        samples = np.concatenate([each.samples for each in sounds])
        yield from _channels(platform, [(samples, sounds[0].rate_hz)])
        joined = Audio(time=0, platform=platform.id, rate_hz=sounds[0].rate_hz, samples=np.nan_to_num(samples))
        yield from wiring.check_wiring(platform, lambda: [joined])
    if platform.pcm and sounds and (wall_s := (sounds[-1].received or 0) - (sounds[0].received or 0)) > 1.5:
        pace = (sounds[-1].end - sounds[0].end) / wall_s
        if abs(pace - 1) > RATE_TOLERANCE:
            yield "warning", f"Samples come at {pace:.1f} times the rate that `pcm` gives. Check its three keys."
