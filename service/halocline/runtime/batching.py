"""Events in batches of about equal work."""

from collections.abc import Iterable, Iterator

from halocline.events import Echo, Event, Nmea, Packet, Scan, Sound
from halocline.wire.lines import cut_lines

# An event's weight is about the bytes of sound that take as long to process.
BATCH_WEIGHT = 2 << 20  # some tenths of a second of work, which is as long as a query waits
LINES_BYTES = 32 << 10
COPIES_PER_WORK = 16  # sound that only waits for the rest of its second costs so much less


def weight(event: Event) -> int:
    if isinstance(event, Echo):
        return 100_000 + event.samples.nbytes
    if isinstance(event, Sound):
        return 1000 + (event.samples.nbytes or len(event.samples))  # what a worker has heard has no channels
    if isinstance(event, Packet):
        return 1000 + 3000 * len(event.data)
    if isinstance(event, Scan):
        return 10_000 + 2000 * len(event.observations)
    return 500 + (10 * len(event.lines) if isinstance(event, Nmea) else 0)


def work(event: Event) -> int:
    """As `weight`, but sound is processed a second at a time: the piece that ends a second counts for all of it."""
    if not isinstance(event, Sound):
        return weight(event)
    half_sample_s = 0.5 / event.rate_hz
    seconds = (event.end + half_sample_s) // 1 - (event.time + half_sample_s) // 1
    return weight(event) // COPIES_PER_WORK + int(seconds * event.rate_hz) * event.samples[:1].nbytes


def batches(events: Iterable[Event], limit: int = BATCH_WEIGHT) -> Iterator[list[Event]]:
    batch, total = [], 0
    for event in events:
        for part in cut_lines(event, LINES_BYTES) if isinstance(event, Nmea) else (event,):
            batch.append(part)
            if (total := total + weight(part)) >= limit:
                yield batch
                batch, total = [], 0
    if batch:
        yield batch
