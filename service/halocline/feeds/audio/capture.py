"""A program that writes a sound card's samples to standard output as native float32: NAME RATE_HZ CHANNELS.

PortAudio lists the cards once, when it starts, and starting it again stops all of its streams. So each try at a card
has a process of its own, which also finds one that was plugged in late.
"""

import queue
import signal
import sys
from contextlib import suppress

BLOCKS_PER_S = 10
QUEUED_BLOCKS = 60 * BLOCKS_PER_S  # beyond it, sound is lost and shows as a gap
SILENT_S = 5.0


def capture(name: str, rate_hz: int, channels: int) -> None:
    """Runs until it fails, and exits with the cause as the last line of standard error."""
    try:
        import sounddevice
    except ImportError:
        sys.exit("a sound card needs `pip install '.[soundcard]'`")
    except OSError as error:
        sys.exit(f"{error}. Install it, as with `apt install libportaudio2`")
    blocks: queue.Queue[bytes] = queue.Queue(QUEUED_BLOCKS)

    def offer(data: bytes, *_: object) -> None:
        with suppress(queue.Full):
            blocks.put_nowait(bytes(data))

    try:
        with sounddevice.RawInputStream(
            device=int(name) if name.isdigit() else name or None,
            samplerate=rate_hz,
            channels=channels,
            dtype="float32",
            blocksize=rate_hz // BLOCKS_PER_S,
            callback=offer,
        ):
            while True:
                sys.stdout.buffer.write(blocks.get(timeout=SILENT_S))
                sys.stdout.buffer.flush()
    except queue.Empty:
        sys.exit("it fell silent")
    except (sounddevice.PortAudioError, ValueError) as error:
        sys.exit(" ".join(str(error).splitlines()))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the service, which then ends this
    capture(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
