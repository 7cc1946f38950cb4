"""A mission's sound: each target by its paths to the array, across it as a plane wave, in diffuse noise.

Each path is a moving tap on the target's loop, which gives Doppler and a sweeping Lloyd's mirror with no formula for
either. The array, absorption and noise are then applied to half-overlapping frames of the spectrum.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from halocline.arrays import Complexes, Floats
from halocline.simulator import machinery
from halocline.simulator.ambient import wenz_db
from halocline.simulator.propagation import Arrivals, absorbed, images, phasors, response
from halocline.simulator.scene import Carrier, Mission, Recording, Target
from halocline.simulator.synthesis import GRID_HZ, SNR_BAND_HZ, Source

LOOP_S = 40
"""Longer than any window of the analysis, so that no repeat is seen."""
OVERSAMPLING = 4
"""Taps interpolate linearly between these finer samples, which keeps images 40 dB down at 3/4 of the band."""
BLOCK_S = 2
HOPS_PER_S = 8
NOISE_RMS = 0.0005
"""Of full scale, which leaves over 60 dB for a close pass."""
HIGH_PASS_HZ = 15.0
"""Of the hydrophones. Without it, turbulence would take up the recorder's range."""
SENSOR_NOISE = 0.02
"""The share of noise power that each element has to itself."""
MOST_OVER_MEDIAN = 10 ** (25 / 10)
"""A voice with next to no continuum is held to this much mean power in the band, over what its SNR implies."""


def sound(mission: Mission) -> Iterator[Floats]:
    """Each second in turn, shape (rate_hz, channels), float32 of full scale 1."""
    frames, rate_hz = _Frames(mission.carrier.rate_hz), mission.carrier.rate_hz
    elements_m = np.array(mission.carrier.elements_m or [(0, 0, 0)], float)
    noise = _Noise(mission, frames, elements_m)
    gains = 10 ** (mission.rng("gains").normal(0, mission.carrier.gain_sd_db, len(elements_m)) / 20)
    voices: dict[int, _Voice] = {}
    tail = np.zeros((len(elements_m), 1, frames.hop), np.float32)
    for first_s in range(-BLOCK_S, mission.duration_s, BLOCK_S):  # the block before the start only fills the overlap
        hops = np.arange(BLOCK_S * frames.per_s + 2) if first_s >= 0 else BLOCK_S * frames.per_s + np.arange(-1, 2)
        knots_s = first_s + hops / frames.per_s
        voices = {
            number: voices.get(number) or _Voice(mission, number, frames, noise.power)
            for number, target in enumerate(mission.targets)
            if target.from_s < knots_s[-1] and knots_s[0] < target.until_s
        }
        spectra = noise.spectra(knots_s[1:-1])
        for voice in voices.values():
            spectra += voice.spectra(knots_s, elements_m)
        pieces = fft.irfft(spectra, norm="ortho") * frames.window
        rising, falling = pieces[..., : frames.hop], pieces[..., frames.hop :]
        block = (rising + np.concatenate([tail, falling[:, :-1]], axis=1)).reshape(len(elements_m), -1)
        tail = falling[:, -1:]
        if first_s >= 0:
            block = ((block + noise.hum(first_s, block.shape[1])) * gains.astype(np.float32)[:, None]).clip(-1, 1)
            for second in range(min(BLOCK_S, mission.duration_s - first_s)):
                yield np.ascontiguousarray(block[:, second * rate_hz : (second + 1) * rate_hz].T)


def towards(carrier: Carrier, target: Target, time_s: Floats) -> Floats:
    """Unit vectors to the target along the hull's axes (forward, starboard, down), shape (3, times)."""
    own = carrier.route
    level = (target.route.places(time_s) - own.places(time_s)) * np.exp(-1j * np.radians(own.courses_deg(time_s)))
    below = target.route.depths_m(time_s) - own.depths_m(time_s)
    pitched = (level.real + 1j * below) * np.exp(1j * np.radians(own.pitches_deg(time_s)))
    rolled = (level.imag + 1j * pitched.imag) * np.exp(-1j * np.radians(carrier.rolls_deg(time_s)))
    vectors = np.array([pitched.real, rolled.real, rolled.imag])
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-9))


class _Frames:
    """Sine windows two hops long. Applied on the way in and on the way out, they sum to one."""

    def __init__(self, rate_hz: int) -> None:
        self.per_s = max(count for count in range(1, HOPS_PER_S + 1) if rate_hz % count == 0)
        self.hop = rate_hz // self.per_s
        self.window = np.sin(np.pi * (np.arange(2 * self.hop) + 0.5) / (2 * self.hop)).astype(np.float32)
        self.hz: Floats = fft.rfftfreq(2 * self.hop, 1 / rate_hz).astype(np.float32)
        self.high_pass = self.hz**2 / np.hypot(self.hz**2, HIGH_PASS_HZ**2)

    def spectra(self, samples: Floats) -> Complexes:
        frames = sliding_window_view(samples, 2 * self.hop)[:: self.hop]
        return np.asarray(fft.rfft(frames * self.window, norm="ortho"))


class _Noise:
    """Sound from all around: elements d apart have a coherence of sin(kd) / kd."""

    def __init__(self, mission: Mission, frames: _Frames, elements_m: Floats) -> None:
        self._noise, self._rng, self._rate_hz = mission.noise, mission.rng("noise"), mission.carrier.rate_hz
        sea_db = wenz_db(np.maximum(frames.hz, 1), mission.noise.wind_m_s, mission.noise.shipping)
        power = frames.high_pass**2 * (1.0 if mission.noise.white else 10 ** (sea_db / 10))
        self.power: Floats = power * NOISE_RMS**2 / power.mean()
        """The variance that white noise would have at each bin's level."""
        apart_m = np.linalg.norm(elements_m[:, None] - elements_m, axis=-1)
        coherence = np.sinc(2 * frames.hz[:, None, None] * apart_m / mission.water.sound_speed_m_s)
        own = 1.0 if mission.noise.white else SENSOR_NOISE
        mixing = np.linalg.cholesky((1 - own) * coherence + own * np.eye(len(elements_m)))
        self._mixing = (mixing * np.sqrt(self.power / 2)[:, None, None]).astype(np.float32)
        self._gusts = self._rng.uniform(0.005, 0.1, 6), self._rng.random(6)  # rates in Hz, and phases in turns
        self._hum = np.zeros(1, np.float32)
        if mission.noise.hum_db is not None:
            self._hum = self._mains(mission.noise.hum_db, frames)

    def spectra(self, time_s: Floats) -> Complexes:
        """Shape (elements, frames, bins)."""
        bins, elements, _ = self._mixing.shape
        white = self._rng.standard_normal((bins, elements, 2 * len(time_s)), np.float32)
        gust_hz, gust_phase = self._gusts
        gust = np.sin(2 * np.pi * (np.outer(time_s, gust_hz) + gust_phase)).sum(axis=1) / np.sqrt(len(gust_hz) / 2)
        swell = (10 ** (self._noise.gusts_db * gust / 20)).astype(np.float32)
        return np.ascontiguousarray(((self._mixing @ white).view(np.complex64) * swell).transpose(1, 2, 0))

    def hum(self, first_s: int, count: int) -> Floats:
        return self._hum.take((first_s * self._rate_hz + np.arange(count)) % len(self._hum))

    def _mains(self, over_db: float, frames: _Frames) -> Floats:
        """A source's lines stand on its continuum, so this one's is put far under the noise."""
        sunk_db = 60
        noise_db = 10 * np.log10(np.interp(GRID_HZ, frames.hz[1:], self.power[1:]) / (self._rate_hz / 2))
        lines = machinery.mains(self._rng, over_db + sunk_db, int(self._rng.integers(3, 20)))
        hum = Source(kind="uncertain", continuum_db=noise_db - sunk_db, lines=[lines])
        return hum.sound(self._rate_hz, LOOP_S, self._rng)


class _Voice:
    """One target, while it sounds."""

    def __init__(self, mission: Mission, number: int, frames: _Frames, noise_power: Floats) -> None:
        self._target, self._carrier, self._frames = mission.targets[number], mission.carrier, frames
        self._water, voice = mission.water, self._target.voice
        if isinstance(voice, Recording):
            self._water = replace(mission.water, surface_reflection=0.0, bounces=0)
            loop = voice.loop(mission.carrier.rate_hz)
        else:
            loop = voice.sound(mission.carrier.rate_hz, LOOP_S, mission.rng("voice", number))
        self._length = OVERSAMPLING * len(loop)
        fine = fft.irfft(fft.rfft(loop * self._scale(loop, noise_power), norm="forward"), self._length, norm="forward")
        self._loop = np.resize(fine, self._length + 2 * OVERSAMPLING * frames.hop)  # no hop has to wrap

    def spectra(self, knots_s: Floats, elements_m: Floats) -> Complexes:
        """Shape (elements, frames, bins), for the frames that are centred on the inner knots."""
        frames, speed_m_s = self._frames, self._water.sound_speed_m_s
        paths = self._paths(knots_s)
        centre = frames.spectra(self._tapped(knots_s, paths))
        centre *= frames.high_pass * absorbed(frames.hz, speed_m_s * paths.delay_s[0, 1:-1, None].astype(np.float32))
        lead_s = elements_m @ towards(self._carrier, self._target, knots_s[1:-1]) / speed_m_s
        return phasors((2 * np.pi * lead_s).astype(np.float32)[..., None] * frames.hz) * centre

    def _paths(self, time_s: Floats) -> Arrivals:
        """A tap cannot shift phase, so each path keeps its strength and takes the nearer sign."""
        route, own = self._target.route, self._carrier.route
        range_m = abs(route.places(time_s) - own.places(time_s))
        paths = images(self._water, range_m, route.depths_m(time_s), own.depths_m(time_s))
        return Arrivals(paths.delay_s, np.copysign(abs(paths.gain), paths.gain.real))

    def _tapped(self, knots_s: Floats, paths: Arrivals) -> Floats:
        """The sound at the array's centre from the first knot to the last."""
        target, hop = self._target, self._frames.hop
        fade = (np.minimum(knots_s - target.from_s, target.until_s - knots_s) / target.fade_s).clip(0, 1)
        taps = (knots_s - paths.delay_s) * (OVERSAMPLING * self._carrier.rate_hz)
        ramp = np.arange(hop, dtype=np.float32) / hop
        heard = np.zeros((len(knots_s) - 1, hop), np.float32)
        for tap, gain in zip(taps, (paths.gain.real * fade).astype(np.float32), strict=True):
            start, fraction = np.divmod(tap[:-1, None], 1)
            offset = fraction.astype(np.float32) + np.diff(tap).astype(np.float32)[:, None] * ramp
            whole = np.floor(offset)
            index = whole.astype(np.intp) + (start % self._length).astype(np.intp)
            before = self._loop.take(index)
            heard += gain[:-1, None] * (before + (offset - whole) * (self._loop[1:].take(index) - before))
        return heard.ravel()

    def _scale(self, loop: Floats, noise_power: Floats) -> np.float32:
        """The gain that gives the target its SNR."""
        frames, paths = self._frames, self._paths(np.array([self._target.snr_at_s]))
        power = 2 * (abs(frames.spectra(np.resize(loop, max(len(loop), 2 * frames.hop)))) ** 2).mean(axis=0)
        power *= abs(response(Arrivals(paths.delay_s[:, 0], paths.gain[:, 0]), frames.hz)) ** 2
        band = (frames.hz >= SNR_BAND_HZ[0]) & (frames.hz <= min(SNR_BAND_HZ[1], 0.9 * frames.hz[-1]))
        ratio = power[band] / noise_power[band]
        unscaled = max(float(np.median(ratio)), float(ratio.mean()) / MOST_OVER_MEDIAN)
        return np.float32(np.sqrt(10 ** (self._target.snr_db / 10) / unscaled) if unscaled else 0)
