"""An array's sound with all that a vehicle and a shallow sea add, made without the simulator."""

from dataclasses import dataclass, field

import numpy as np

C = 1500.0
CROSS = np.array([[0.6, 0, 0], [0, 0.35, 0], [-0.6, 0, 0], [0, -0.35, 0]])


def ring(count, radius_m):
    turn = 2 * np.pi * np.arange(count) / count
    return radius_m * np.c_[np.cos(turn), np.sin(turn), np.zeros(count)]


def line(count, spacing_m):
    return np.c_[-spacing_m * np.arange(count), np.zeros((count, 2))]


def tetrahedron(edge_m):
    return edge_m * np.r_[ring(3, 1 / np.sqrt(3)), [[0, 0, -np.sqrt(2 / 3)]]]


def towards(bearing_deg, elevation_deg=0.0):
    bearing, elevation = np.radians([bearing_deg, elevation_deg])
    return np.array([np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), -np.sin(elevation)])


@dataclass
class Sea:
    """Levels are in dB over the diffuse noise at one element."""

    elements_m: np.ndarray
    rate_hz: int = 8000
    sound_speed_m_s: float = C
    diffuse: bool = True
    """Without it, the noise is independent between the elements."""
    reflections: bool = False
    machines: list = field(default_factory=list)
    """(place, level): each comes with two echoes from the hull."""
    shrimp_deg: float | None = None
    hum: bool = False
    gains: np.ndarray | float = 1.0
    seed: int = 0

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.hz = np.arange(self.rate_hz // 2 + 1)
        self.k = 2 * np.pi * self.hz / self.sound_speed_m_s
        self.centred = self.elements_m - self.elements_m.mean(axis=0)
        self.responses = [self._machine(np.array(place)) * 10 ** (level / 20) for place, level in self.machines]
        self.hum_signs = self.rng.choice([1, 1, -1], len(self.centred)) * self.rng.uniform(0.5, 2, len(self.centred))

    def _machine(self, place):
        response = 0
        for share, offset_m in ((1, 0), (0.5, 0.4), (-0.3, 0.7)):
            range_m = np.linalg.norm(place + offset_m * self.rng.normal(size=3) - self.centred, axis=1) + 0.02
            range_m = np.maximum(range_m, 0.05) + offset_m
            response = response + share * np.exp(-1j * np.outer(range_m, self.k)) / range_m[:, None]
        return response / np.sqrt(np.mean(abs(response) ** 2))

    def _white(self, *shape):
        return self.rng.normal(size=(*shape, len(self.hz), 2)).view(complex)[..., 0]

    def _wave(self, direction):
        return np.exp(1j * np.outer(self.centred @ direction, self.k).astype(np.float32))

    def _anywhere(self, directions):
        """A wave from a new direction in each bin."""
        return self._white() * np.exp(1j * (self.centred @ directions.T * self.k).astype(np.float32))

    def second(self, sources, attitude=None):
        """Shape (samples, elements). Sources are (bearing, level); `attitude` takes the array's frame to theirs."""
        attitude = np.eye(3) if attitude is None else attitude
        bins = self._white(len(self.centred)) * (0.3 if self.diffuse else 1)
        for _ in range(4 * self.diffuse):
            directions = self.rng.normal(size=(len(self.hz), 3))
            bins += 0.5 * self._anywhere(directions / np.linalg.norm(directions, axis=1, keepdims=True))
        for number, (bearing_deg, level_db) in enumerate(sources):
            paths = [(0, 1, 0)]
            if self.reflections:
                paths = [(3, 1, 0), (-9 - number, 0.6, 0.007), (14 + 2 * number, -0.5, 0.019), (-22, -0.3, 0.051)]
            spectrum = self._white() * 10 ** (level_db / 20) / np.sqrt(0.5 + self.hz / (1000 * (1 + number % 3)))
            for elevation_deg, share, delay_s in paths:
                delayed = share * spectrum * np.exp(-2j * np.pi * self.hz * delay_s)
                bins += delayed * self._wave(towards(bearing_deg, elevation_deg) @ attitude)
        for response in self.responses:
            bins += self._white() * response * self.rng.uniform(0.7, 1.3)
        if self.shrimp_deg is not None:
            turn = np.radians(self.shrimp_deg + self.rng.uniform(-30, 30, len(self.hz)))
            directions = np.c_[np.cos(turn), np.sin(turn), np.zeros_like(turn)] @ attitude
            bins += self._anywhere(directions) * np.minimum(self.hz / 1000, 3)
        bins *= np.reshape(self.gains, (-1, 1))
        if self.hum:
            bins[:, 50:1000:50] += 100 * self.hum_signs[:, None]
        return (0.05 * np.fft.irfft(bins / np.sqrt(1 + self.hz / 200)).T).astype(np.float32)
