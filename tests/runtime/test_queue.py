import asyncio
from contextlib import suppress

import numpy as np
import pytest

from halocline.events import Audio, Fault, Gap, Platform
from halocline.runtime.queue import ROOM_WEIGHT, SHED_WEIGHT, Batch, EventQueue

MEGABYTE = np.zeros((2**17, 2), np.float32)


def second(number):
    return Audio(time=number, source="udp://:1", platform="alpha", rate_hz=2**17, samples=MEGABYTE)


def drain(queue):
    return [event for batches in iter(queue.take, []) for batch in batches for event in batch.events]


def test_a_sender_that_can_wait_is_slowed_and_loses_nothing():
    async def run():
        queue, taken = EventQueue(), []

        async def send():
            for number in range(50):
                await queue.put(Batch([second(number)]))

        sender = asyncio.create_task(send())
        await asyncio.sleep(0.01)
        assert not sender.done()
        while not sender.done():
            assert queue.weight < ROOM_WEIGHT + 2 * MEGABYTE.nbytes
            taken += drain(queue)
            await asyncio.sleep(0)
        return taken + drain(queue)

    assert [event.time for event in asyncio.run(run())] == list(range(50))


def test_of_a_sender_that_cannot_wait_the_oldest_is_shed_counted_and_marked_as_a_gap():
    queue = EventQueue()
    queue.offer([Platform(time=0, source="udp://:1", platform="alpha")])
    for number in range(100):
        queue.offer([second(number)])
        assert queue.weight <= SHED_WEIGHT
    platform, fault, gap, *kept = drain(queue)
    shed = queue.shed["udp://:1"]
    assert (type(platform), type(fault), type(gap)) == (Platform, Fault, Gap)
    assert (fault.reason, gap.time, gap.duration_s) == ("shed", 0, shed)
    assert [event.time for event in kept] == list(range(shed, 100))


@pytest.mark.parametrize("pieces", [1, 6])
def test_a_step_takes_a_whole_second_of_a_large_array_for_each_process(pieces):
    async def taken():
        queue = EventQueue()
        queue.processes = 2
        for name in ("alpha", "bravo"):
            for piece, samples in enumerate(np.zeros((pieces, 48_000 // pieces, 64), np.float32)):
                sound = Audio(time=piece / pieces, platform=name, rate_hz=48_000, samples=samples)
                await asyncio.wait_for(queue.put(Batch([sound])), 5)
        return [batch.events[0].platform for batch in queue.take()]

    assert asyncio.run(taken()) == ["alpha"] * pieces + ["bravo"] * pieces


@pytest.mark.parametrize(("time", "most"), [(0.99, 2 * ROOM_WEIGHT), (0, SHED_WEIGHT + 2 * ROOM_WEIGHT)])
def test_pieces_of_a_large_array_have_room_for_some_megabytes_and_a_stuck_clock_has_an_end(time, most):
    async def filled():
        queue = EventQueue()
        piece = Audio(time=time, platform="alpha", rate_hz=48_000, samples=np.zeros((4096, 64), np.float32))
        with suppress(TimeoutError):
            for _ in range(100):
                await asyncio.wait_for(queue.put(Batch([piece])), 0.2)
        return queue.weight

    assert ROOM_WEIGHT <= asyncio.run(filled()) < most
