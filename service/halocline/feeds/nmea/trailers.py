"""The time after a sentence. In the US Coast Guard's form, each computer that passes it on may add a stamp."""

import re
from collections import defaultdict

from halocline.feeds.nmea.sentences import written_time
from halocline.feeds.timestamps import DAY_S, from_epoch

STAMPS_AGREE_S = 30.0  # a network delays a sentence by less
RECEIVER_WITHIN_S = 600.0  # of a stamp. A receiver's time of day that is further off is a clock that was never set
EARLY_S = 2.0  # so much before its fix may a good clock stamp a report, as both are cut to the second

_STAMP = re.compile(rb",(\d{10}(?:\d{3})?(?:\.\d+)?)(?=,|\s*$)")
_TIME_OF_DAY = re.compile(rb",t([01]\d|2[0-3])([0-5]\d)([0-5]\d(?:\.\d+)?)(?![^,])")


class Trailers:
    """The receiver's own time of day is best. Of several stamps, the best follows the reports' own seconds closest."""

    def __init__(self, day_first: bool | None) -> None:
        self.doubt = ""
        """Says so, once two times of one sentence have disagreed."""
        self._day_first = day_first
        self._late_s: defaultdict[int, float] = defaultdict(float)  # summed, for each place in the trailer

    def time(self, trailer: bytes, body: bytes) -> float | None:
        stamps = [time for count in _STAMP.findall(trailer) if (time := from_epoch(float(count)))]
        if not stamps:
            return written_time(trailer, self._day_first)
        time = stamps[0] if len(stamps) == 1 else self._best(stamps, body)
        if found := _TIME_OF_DAY.search(trailer):
            of_day_s = int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3])
            received = of_day_s + round((time - of_day_s) / DAY_S) * DAY_S
            if any(abs(received - stamp) <= RECEIVER_WITHIN_S for stamp in stamps):
                time = received
        elif len(stamps) == 1:
            return time
        if not self.doubt and (apart_s := max(abs(stamp - time) for stamp in stamps)) > STAMPS_AGREE_S:
            self.doubt = (
                f"The times after one sentence are {apart_s:.0f} s apart. The receiver's own is used, or else the "
                "stamp that best fits the reports' seconds."
            )
        return time

    def _best(self, stamps: list[float], body: bytes) -> float:
        from halocline.feeds.nmea.ais import fix_second  # pyais is slow to load

        second = fix_second(body)
        if second is not None:
            for place, stamp in enumerate(stamps):
                self._late_s[place] += abs((stamp - second + EARLY_S) % 60 - EARLY_S)
        return stamps[min(range(len(stamps)), key=self._late_s.__getitem__)]
