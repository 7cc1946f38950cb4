"""Live sources over real sockets on the loopback, a pseudo-terminal, a pipe and a growing folder."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
import tty
from contextlib import suppress

import numpy as np
import pytest

from feeds.making import (
    GLIDER,
    NOON,
    configure,
    cut_header,
    noise,
    only,
    reasons,
    record,
    report,
    rmc,
    samples_of,
    sentence,
    written,
)
from feeds.wiring import following, free_port, in_loop, sound_cards, until
from halocline.config import PlatformConfig
from halocline.events import Fault, Gap, Platform, Pose, Sound, VesselReport
from halocline.feeds import live, transports
from halocline.feeds.audio.arrival_clock import ArrivalClock
from halocline.feeds.audio.folder import PATIENCE, GrowingFolder
from halocline.feeds.audio.sample_clock import SampleClock
from halocline.feeds.packet_inbox import Inbox
from halocline.feeds.variation import model_variation_deg

SOUND = noise(2.5, channels=4)
PCM = (SOUND * 32768).astype("<i2").tobytes()


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(live, "RETRY_S", (0.02, 0.05))
    monkeypatch.setattr(live, "LOOK_S", 0.02)


def mmsis(events):
    return [vessel.mmsi for vessel in only(VesselReport, events)]


@in_loop
async def test_a_tcp_receiver_may_start_late_and_drop_the_line(tmp_path):
    port, calls = free_port(), []

    async def receiver(_, writer):
        calls.append(writer)
        if len(calls) <= 2:
            writer.write(f"{report(mmsi=len(calls))}\r\n{report()[:20]}".encode())
            writer.close()

    before = time.time()
    async with following(configure(tmp_path, None, f'ais = "tcp://127.0.0.1:{port}"')) as events:
        await until(lambda: events)
        await asyncio.sleep(0.2)
        assert reasons(events) == {"disconnected": 1}
        server = await asyncio.start_server(receiver, "127.0.0.1", port)
        await until(lambda: len(calls) == 3)
        server.close()
    calls[-1].close()
    assert mmsis(events) == [1, 2]
    assert all(before <= event.time <= event.received <= time.time() for event in events)


@in_loop
async def test_one_udp_port_serves_as_ais_and_nav_with_or_without_line_endings(tmp_path):
    source = f"udp://127.0.0.1:{(port := free_port(socket.SOCK_DGRAM))}"
    async with following(configure(tmp_path, f'nav = "{source}"', f'ais = "{source}"')) as events:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            await until(lambda: only(Pose, events), lambda: sender.sendto(rmc(NOON).encode(), ("127.0.0.1", port)))
            for datagram in (report(mmsi=1), report(mmsi=2)[:20], f"{report(mmsi=2)[20:]}\r\n{report(mmsi=3)}\r\n"):
                sender.sendto(datagram.encode(), ("127.0.0.1", port))
        await until(lambda: len(mmsis(events)) == 3)
    assert (type(events[0]), mmsis(events), only(Fault, events)) == (Platform, [1, 2, 3], [])


@in_loop
async def test_a_compass_on_its_own_port_takes_the_variation_at_the_place_that_the_gps_gives(tmp_path):
    ports = gps, compass = free_port(socket.SOCK_DGRAM), free_port(socket.SOCK_DGRAM)
    async with following(configure(tmp_path, f"nav = {[f'udp://127.0.0.1:{port}' for port in ports]}")) as events:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            await until(lambda: only(Pose, events), lambda: sender.sendto(rmc(NOON).encode(), ("127.0.0.1", gps)))
            heading = sentence("$HCHDM,90.0,M").encode()
            await until(
                lambda: only(Pose, events)[-1].heading_deg, lambda: sender.sendto(heading, ("127.0.0.1", compass))
            )
    pose = only(Pose, events)[-1]
    assert pose.heading_deg == pytest.approx(90 + model_variation_deg(54.5, 7.25, pose.time))


@in_loop
async def test_a_serial_receiver_may_be_unplugged_and_plugged_in_again(tmp_path):
    device = tmp_path / "ttyUSB0"
    async with following(configure(tmp_path, None, f'ais = "serial://{device}?baud=4800"')) as events:
        for mmsi in (1, 2):
            master, slave = os.openpty()
            tty.setraw(slave)
            device.symlink_to(os.ttyname(slave))
            line = f"{report(mmsi=mmsi)}\r\n".encode()
            await until(lambda: mmsi in mmsis(events), lambda: os.write(master, line))  # noqa: B023
            device.unlink()
            os.close(master), os.close(slave)
            await until(lambda: reasons(events)["disconnected"] == mmsi + 1)  # noqa: B023
    assert mmsis(events) == [1, 2]


@in_loop
async def test_pcm_over_tcp_in_odd_pieces_while_another_source_is_dead(tmp_path):
    async def recorder(_, writer):
        server.close()
        for at in range(0, len(PCM), 999):
            writer.write(PCM[at : at + 999])
            await asyncio.sleep(0.001)
        writer.close()

    server = await asyncio.start_server(recorder, "127.0.0.1", 0)
    platform = f'audio = "tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}"\npcm = {{ rate_hz = 2000 }}\n{GLIDER}'
    async with following(configure(tmp_path, platform, f'ais = "serial://{tmp_path}/absent"')) as events:
        await until(lambda: reasons(events)["disconnected"] == 2)
    np.testing.assert_array_equal(samples_of(events), SOUND)
    assert abs(only(Sound, events)[0].time - time.time()) < 10


@in_loop
async def test_a_recorder_may_call_in_and_call_again(tmp_path):
    platform = f'audio = "tcp://127.0.0.1:{(port := free_port())}?listen"\npcm = {{ rate_hz = 2000 }}\n{GLIDER}'

    def call():
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(PCM[:803])  # cut in the middle of a sample
            return True

    async with following(configure(tmp_path, platform)) as events:
        for count in (1, 2):
            await until(call)
            await until(lambda: reasons(events)["disconnected"] == count)  # noqa: B023
    np.testing.assert_array_equal(samples_of(events), np.tile(SOUND[:100], (2, 1)))


@in_loop
async def test_pcm_over_udp_with_one_channel_picked(tmp_path):
    port = free_port(socket.SOCK_DGRAM)
    platform = f'audio = "udp://127.0.0.1:{port}"\npcm = {{ rate_hz = 2000, channels = 4 }}\nchannels = [2]'
    async with following(configure(tmp_path, platform)) as events:
        await asyncio.sleep(0.3)
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for at in range(0, len(PCM), 1001):
                sender.sendto(PCM[at : at + 1001], ("127.0.0.1", port))
        await until(lambda: len(only(Sound, events)) >= 2)
    np.testing.assert_array_equal(heard := samples_of(events), SOUND[: len(heard), 2:3])


FOLLOW = """
import asyncio, sys
from halocline.config import load
from halocline.feeds.live import follow

async def emit(events):
    for event in events:
        if hasattr(event, "samples"):
            sys.stdout.buffer.write(event.samples.tobytes())
        if hasattr(event, "reason"):
            sys.exit(event.message)

asyncio.run(follow(load("."), emit))
"""


def test_pcm_on_standard_input(tmp_path):
    configure(tmp_path, f'audio = "stdin:"\npcm = {{ rate_hz = 2000 }}\n{GLIDER}')
    done = subprocess.run([sys.executable, "-c", FOLLOW], input=PCM, cwd=tmp_path, capture_output=True, check=False)
    assert done.stdout == SOUND.tobytes()
    assert b"Standard input has ended" in done.stderr


@in_loop
async def test_a_sound_card_that_is_plugged_in_late(tmp_path, monkeypatch):
    sound_cards(tmp_path, monkeypatch)
    async with following(
        configure(tmp_path, f'audio = "soundcard:UMC"\npcm = {{ rate_hz = 2000 }}\n{GLIDER}')
    ) as events:
        await until(lambda: only(Fault, events))
        (tmp_path / "UMC.card").write_bytes(SOUND.tobytes())
        await until(lambda: only(Sound, events))
    assert "No input device" in only(Fault, events)[0].message
    opened = json.loads((tmp_path / "UMC.json").read_text())
    assert [opened[name] for name in ("device", "channels", "samplerate")] == ["UMC", 4, 2000]
    np.testing.assert_array_equal(heard := samples_of(events), SOUND[: len(heard)])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux broadcasts on the loopback")
@in_loop
async def test_a_chart_plotter_may_listen_to_the_same_broadcasts(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as plotter, socket.socket(type=socket.SOCK_DGRAM) as receiver:
        plotter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # as OpenCPN does
        plotter.bind(("127.255.255.255", 0))
        plotter.settimeout(5)
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        address = plotter.getsockname()
        async with following(configure(tmp_path, None, f'ais = "udp://{address[0]}:{address[1]}"')) as events:
            await until(lambda: mmsis(events), lambda: receiver.sendto(report(mmsi=7).encode(), address))
        assert plotter.recv(200).decode() == report(mmsi=7)


def paced(arrivals):
    """Packets of a tenth of a second, which arrive so long after noon."""
    clock = ArrivalClock(SampleClock(PlatformConfig(id="alpha")), 2000)
    return [event for at in arrivals for event in clock.push(noise(0.1), NOON + at)] + clock.close()


ON_TIME = np.arange(1, 301) / 10


def test_a_network_stall_with_a_backlog_is_no_gap():
    events = paced(np.where((ON_TIME > 10) & (ON_TIME < 16), 16, ON_TIME))
    assert [event.time for event in events] == [NOON + second for second in range(30)]


def test_sound_that_was_lost_is_a_gap_and_what_follows_has_the_right_time():
    events = paced(ON_TIME[(ON_TIME <= 10) | (ON_TIME > 16)])
    [gap] = only(Gap, events)
    assert (gap.time - NOON, gap.duration_s, events[-1].end - NOON) == pytest.approx((10, 6, 30), abs=0.01)


def test_a_file_piped_in_flat_out_loses_nothing():
    events = paced(ON_TIME / 50)
    assert (len(samples_of(events)), only(Gap | Fault, events)) == (60_000, [])


@pytest.mark.parametrize(("step_s", "reason"), [(4, "overlap"), (3600, "clock_step")])
def test_the_count_follows_a_wall_clock_that_is_set_back(step_s, reason):
    events = paced(np.where(ON_TIME > 10, ON_TIME - step_s, ON_TIME))
    assert reasons(events) == {reason: 1}
    assert events[-1].end - NOON == pytest.approx(30 - step_s, abs=0.01)


@in_loop
async def test_a_folder_is_followed_from_before_it_exists_through_growing_files(tmp_path):
    sound = noise(8)
    async with following(configure(tmp_path, 'audio = "watch:audio"')) as events:
        await until(lambda: reasons(events)["disconnected"])
        (tmp_path / "audio").mkdir()
        await asyncio.sleep(0.2)
        for index in range(2):
            staged = record(tmp_path, "staged.wav", sound[8000 * index : 8000 * (index + 1)])
            closed = staged.read_bytes()
            cut_header(staged)
            with (tmp_path / f"audio/REC_{written(NOON + 4 * index)}.wav").open("wb", buffering=0) as file:
                file.write(staged.read_bytes()[:9001])
                await until(lambda: len(only(Sound, events)) == 4 * index + 2)  # noqa: B023
                file.write(closed[9001:])
                file.seek(0)
                file.write(closed[:44])
        await until(lambda: len(only(Sound, events)) == 8)
    np.testing.assert_array_equal(samples_of(events), sound)
    assert (only(Sound, events)[0].time, reasons(events), only(Gap, events)) == (NOON, {"disconnected": 1}, [])


def looks(folder, count=PATIENCE + 2):
    return [event for _ in range(count) for event in folder.look(NOON)]


def test_a_watch_begins_near_the_newest_sound(tmp_path):
    for hour in (0, 1):
        record(tmp_path / "audio", NOON + 3600 * hour, noise(400))
    sounds = looks(GrowingFolder(configure(tmp_path, 'audio = "watch:audio"').platforms[0]))
    assert (sounds[0].time, sounds[-1].end) == (NOON + 3700, NOON + 4000)


def test_a_watch_waits_for_every_channels_file_and_names_what_it_cannot_use(tmp_path):
    (audio := tmp_path / "audio").mkdir()
    folder, events = GrowingFolder(configure(tmp_path, f'audio = "watch:audio"\n{GLIDER}').platforms[0]), []
    for index in range(2):
        for channel in range(4):
            record(
                audio, f"A.{channel}.{written(NOON + index)}.flac", SOUND[2000 * index : 2000 * (index + 1), channel]
            )
            events += looks(folder, 1)
        events += looks(folder)
    np.testing.assert_array_equal(samples_of(events), SOUND[:4000])
    assert not reasons(events)
    record(audio, "test.wav", SOUND)
    record(audio, NOON - 60, SOUND)
    (audio / f"{written(NOON + 60)}.wav").write_text("junk")
    assert reasons(looks(folder)) == {"no_time": 1, "late_file": 1, "unreadable_file": 1}


def test_a_watch_follows_a_recorder_whose_clock_is_set_back(tmp_path):
    (tmp_path / "audio").mkdir()
    folder, events = GrowingFolder(configure(tmp_path, 'audio = "watch:audio"').platforms[0]), []
    for offset_s in (3600, 0, 1, 2):
        record(tmp_path / "audio", NOON + offset_s, noise(1))
        events += looks(folder)
    assert [sound.time - NOON for sound in only(Sound, events)] == [3600, 0, 1, 2]
    assert reasons(events)["clock_step"] == 1


def test_a_watch_resumes_however_long_ago_it_stopped_and_tells_what_it_skips(tmp_path):
    for start_s in (0, 400, 8 * 3600):
        record(tmp_path / "audio", NOON + start_s, noise(400))
        (platform,) = configure(tmp_path, 'audio = "watch:audio"').platforms
        events = looks(GrowingFolder(platform, resume=NOON + 100))
        if start_s == 400:
            assert [sound.time - NOON for sound in only(Sound, events)] == list(range(70, 800))
    (gap,) = only(Gap, events)
    assert (gap.time, gap.time + gap.duration_s) == (NOON + 100, NOON + 8 * 3600)


def test_a_packet_file_that_cannot_be_read_is_named_once(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "dive.sbd").write_bytes(b"packet")
    inbox = Inbox(tmp_path)
    with monkeypatch.context() as locked:
        locked.setattr("halocline.feeds.packet_inbox.packet_of", refuse)
        (fault,) = [event for _ in range(20) for event in inbox.look()]
    assert "dive.sbd cannot be read: Permission denied" in fault.message
    assert [event.data for event in inbox.look()] == [b"packet"]


@in_loop
async def test_datagrams_that_find_no_room_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(transports, "QUEUED_PACKETS", 2)
    port = free_port(socket.SOCK_DGRAM)
    events = []
    free = asyncio.Event()

    async def slow(batch):
        events.extend(batch)
        await free.wait()

    task = asyncio.create_task(live.follow(configure(tmp_path, None, f'ais = "udp://127.0.0.1:{port}"'), slow))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        await until(lambda: events, lambda: sender.sendto(report().encode(), ("127.0.0.1", port)))
        for _ in range(10):
            sender.sendto(report().encode(), ("127.0.0.1", port))
            await asyncio.sleep(0.01)
    free.set()
    await until(lambda: reasons(events)["shed"])
    task.cancel()
