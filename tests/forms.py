"""One sound, saved in every way."""

import soundfile
import soxr
from scipy import signal


def saved(path, sound, rate_hz=8000, subtype="PCM_24"):
    soundfile.write(path, sound, rate_hz, subtype)
    return path


def forms(folder, sound, rate_hz):
    """One recording, as recorders and editors leave it. The first is the plain one."""
    cut = saved(folder / "cut.wav", sound, rate_hz, "PCM_16")
    content = cut.read_bytes()
    cut.write_bytes(content[:4] + bytes(4) + content[8:40] + bytes(4) + content[44:])
    assert soundfile.info(cut).frames == 0
    return [
        saved(folder / "float.wav", sound, rate_hz, "FLOAT"),
        saved(folder / "16.wav", sound, rate_hz, "PCM_16"),
        saved(folder / "24.wav", sound, rate_hz),
        saved(folder / "24.flac", sound, rate_hz),
        saved(folder / "quiet.wav", sound / 1000, rate_hz, "FLOAT"),
        saved(folder / "quiet-24.wav", sound / 1000, rate_hz),
        saved(folder / "offset.wav", sound + 0.4, rate_hz),
        saved(folder / "fast.wav", soxr.resample(sound, rate_hz, 3 * rate_hz), 3 * rate_hz),
        saved(folder / "fast-short-filter.wav", signal.resample_poly(sound, 3, 1), 3 * rate_hz),
        cut,
    ]
