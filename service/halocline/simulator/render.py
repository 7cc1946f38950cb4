"""A mission's sound: the sea's noise, targets, sectors and own noise, summed as spectra and overlap-added."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from halocline.arrays import Floats
from halocline.simulator.frames import Frames
from halocline.simulator.hydrophones import Hydrophones
from halocline.simulator.own_noise import MachineSound
from halocline.simulator.scene import Mission
from halocline.simulator.sea_noise import SeaNoise
from halocline.simulator.sector_noise import SectorSound
from halocline.simulator.target_sound import TargetSound
from halocline.simulator.wiring import Wiring

BLOCK_S = 2
HOPS_PER_S = 8
"""Directions are worked out this often, and frames fade from one to the next."""
YAWING_HOPS_PER_S = 20
"""A yaw of 10° a second then moves half a degree in a hop."""


def sound(mission: Mission) -> Iterator[Floats]:
    """Each second in turn, shape (rate_hz, channels), float32 of full scale 1."""
    carrier = mission.carrier
    frames = Frames(carrier.rate_hz, YAWING_HOPS_PER_S if carrier.yaw else HOPS_PER_S)
    array = Hydrophones(carrier, mission.water.sound_speed_m_s, frames)
    channels = len(array.elements_m)
    noise = SeaNoise(mission, frames, array.elements_m)
    wiring = Wiring(mission, frames, noise, channels)
    machines = [MachineSound(mission, number, frames, array, noise.power) for number in range(len(carrier.machines))]
    sectors = [SectorSound(mission, number, frames, array, noise.power) for number in range(len(mission.sectors))]
    targets: dict[int, TargetSound] = {}
    tail = np.zeros((channels, 1, frames.hop), np.float32)
    for first_s in range(-BLOCK_S, mission.duration_s, BLOCK_S):  # the block before the start only fills the overlap
        hops = np.arange(BLOCK_S * frames.per_s + 2) if first_s >= 0 else BLOCK_S * frames.per_s + np.arange(-1, 2)
        knots_s = first_s + hops / frames.per_s
        targets = {
            number: targets.get(number) or TargetSound(mission, number, frames, array, noise.power)
            for number, target in enumerate(mission.targets)
            if target.from_s < knots_s[-1] and knots_s[0] < target.until_s
        }
        spectra = noise.spectra(knots_s)
        parts: list[TargetSound | MachineSound | SectorSound] = [*targets.values(), *machines, *sectors]
        for part in parts:
            spectra += part.spectra(knots_s)
        wiring.shift_phases(spectra)
        pieces = fft.irfft(spectra, norm="ortho") * frames.window
        rising = pieces[..., : frames.hop]
        falling = pieces[..., frames.hop :]
        pressure = (rising + np.concatenate([tail, falling[:, :-1]], axis=1)).reshape(channels, -1)
        tail = falling[:, -1:]
        if first_s >= 0:
            seconds = np.split(wiring.channels(pressure, first_s), BLOCK_S, axis=1)
            for second in seconds[: mission.duration_s - first_s]:
                yield np.ascontiguousarray(second.T)
