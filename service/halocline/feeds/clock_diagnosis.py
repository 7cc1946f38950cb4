"""Why a feed and the sound are not from the same time."""

from datetime import UTC, datetime

from halocline.feeds.timestamps import DAY_S, ROLLOVER_S, WIDEST_ZONE_S, rollovers
from halocline.picture import stamp

Span = tuple[float, float]

HOUR_S = 3600
SLACK_S = 180.0  # a vessel at rest reports this rarely, so a log may stop as much short of the sound and still meet it
SILENCE_S = 1200.0  # a log that stops less than this before the sound has lost its signal, as when a glider dives
UNSET_YEARS = (1970, 1980, 2000)  # where clocks start after losing their battery


def covered(feed: Span, sound: Span, slack_s: float = 0.0) -> float:
    """The share of the sound's time that the feed spans."""
    shared_s = min(feed[1] + slack_s, sound[1]) - max(feed[0] - slack_s, sound[0])
    return max(shared_s, 0.0) / max(sound[1] - sound[0], 1e-3)


def apart(feed: Span, sound: Span) -> bool:
    """Whether a feed is from another time than the sound, and has not merely fallen silent."""
    return feed[0] > sound[1] or feed[1] < sound[0] - SILENCE_S


def between(span: Span) -> str:
    return f"{stamp(int(span[0]))} to {stamp(round(span[1]))}"


def duration(seconds: float) -> str:
    for unit, size in (("years", 365.25 * DAY_S), ("days", DAY_S), ("h", HOUR_S), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} s"


def why_apart(feed: Span, sound: Span) -> str:
    """The likely cause, and the setting that mends it."""
    return _rollover(feed, sound) or zone_offset(feed, sound) or _swapped_date(feed, sound) or _other(feed, sound)


def _behind_s(feed: Span, sound: Span) -> float:
    return (sum(sound) - sum(feed)) / 2


def _rollover(feed: Span, sound: Span) -> str | None:
    count = rollovers(_behind_s(feed, sound), DAY_S + (feed[1] - feed[0] + sound[1] - sound[0]) / 2)
    if not count:
        return None
    late, whose = ("feed", 'the source `{ source = "...", {} }`') if count > 0 else ("sound", "the platform `{}`")
    setting = whose.replace("{}", f"clock_offset_s = {abs(count) * ROLLOVER_S}")
    return f"The {late} is {abs(count) * 1024:,} weeks behind, which is a GPS week rollover. Give {setting}."


def zone_offset(feed: Span, sound: Span) -> str | None:
    """Names the zone that brings the sound inside the feed, and their ends nearest, if there is one."""
    for step_s in (HOUR_S, HOUR_S // 2):
        shifts = range(-WIDEST_ZONE_S, WIDEST_ZONE_S + 1, step_s)
        shares = {shift: covered(feed, (sound[0] + shift, sound[1] + shift), SLACK_S) for shift in shifts}
        most = max(shares.values())
        fits = [shift for shift, share in shares.items() if share >= most - 1e-6]
        if most > 0.5 and 0 not in fits:
            shift_s = min(fits, key=lambda shift: abs(shift + _behind_s(feed, sound)))
            kind = "whole-hour" if shift_s % HOUR_S == 0 else "half-hour"
            others = " (other offsets fit too)" if len(fits) > 1 else ""
            return (
                f"They would fit with a {kind} offset of {shift_s / HOUR_S:+g} h{others}, so one clock is probably in "
                f"local time. If it is the recorder's, add {shift_s} to the platform's `clock_offset_s`."
            )
    return None


def _swapped_date(feed: Span, sound: Span) -> str | None:
    start = datetime.fromtimestamp(sound[0], UTC)
    if start.day > 12 or start.day == start.month:
        return None
    swapped = start.replace(day=start.month, month=start.day).timestamp()
    if not feed[0] - DAY_S <= swapped <= feed[1] + DAY_S:
        return None
    return (
        "They would fit with day and month swapped. Check the source's `day_first` and the platform's `name_pattern`."
    )


def _other(feed: Span, sound: Span) -> str:
    for name, span in (("recorder", sound), ("logger", feed)):
        year = datetime.fromtimestamp(span[0], UTC).year
        if year in UNSET_YEARS:
            return f"The year {year} suggests that the {name}'s clock was never set. Give `start` or `clock_offset_s`."
    if feed[1] < sound[0]:
        return f"The feed ends {duration(sound[0] - feed[1])} before the sound starts. Is it the right file?"
    return f"The feed starts {duration(max(feed[0] - sound[1], 0))} after the sound ends. Is it the right file?"
