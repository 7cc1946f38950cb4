import numpy as np
import pytest
from scipy import signal

from halocline.simulator import echoes
from halocline.simulator.echoes import Conditions, Highlight


def level_db(part, span):
    return 10 * np.log10(np.mean(part[span].astype(float) ** 2))


def envelope(parts):
    return abs(signal.hilbert(signal.correlate(parts.echo, echoes.ping(), "valid")))


def in_band(sound):
    hz, power = signal.periodogram(sound, echoes.RATE_HZ)
    return power[(hz > 14_500) & (hz < 35_500)].sum() / power.sum()


@pytest.mark.parametrize("name", echoes.DESIGNS)
@pytest.mark.parametrize("noise", ["white", "sea"])
def test_noise_and_reverberation_are_at_the_papers_levels_over_the_echo(name, noise):
    parts = echoes.encounter(name, 130, Conditions(noise=noise), np.random.default_rng(0))
    assert level_db(parts.echo, parts.span) - level_db(parts.noise, parts.span) == pytest.approx(-25, abs=0.01)
    assert level_db(parts.echo, parts.span) - level_db(parts.reverberation, parts.span) == pytest.approx(-10, abs=0.01)
    assert len(parts.samples) == 60_000
    assert np.count_nonzero(parts.echo) == np.count_nonzero(parts.echo[parts.span])
    assert min(in_band(parts.echo), in_band(parts.reverberation)) > 0.99
    assert in_band(parts.noise) == pytest.approx({"white": 0.42, "sea": 0.036}[noise], rel=0.1)


@pytest.mark.parametrize(
    ("aspect_deg", "apart_m"), [(0, 30), (60, 15 + 4 * 0.866), (90, 4), (180, 30), (300, 15 - 4 * 0.866)]
)
def test_highlights_are_as_far_apart_as_they_lie_along_the_line_of_sight(aspect_deg, apart_m):
    body = [Highlight(15, 2, 0), Highlight(-15, -2, 0)]
    heard = envelope(echoes.record(body, aspect_deg, 0, Conditions(), np.random.default_rng(0)))
    first, second = signal.find_peaks(heard, height=heard.max() / 2)[0]
    assert (second - first) / echoes.RATE_HZ * 750 == pytest.approx(apart_m, abs=0.03)


def test_a_closing_target_raises_the_pitch():
    def centre_hz(closing_m_s):
        echo = echoes.record([Highlight(0, 0, 0)], 0, closing_m_s, Conditions(), np.random.default_rng(0)).echo
        hz, power = signal.periodogram(echo, echoes.RATE_HZ)
        return np.average(hz, weights=power)

    assert centre_hz(9) / centre_hz(0) == pytest.approx(1 + 2 * 9 / 1500, abs=3e-4)


@pytest.mark.parametrize("name", echoes.DESIGNS)
def test_a_body_flashes_abeam(name):
    def peak(aspect_deg):
        body = list(echoes.DESIGNS[name].highlights)
        return envelope(echoes.record(body, aspect_deg, 0, Conditions(), np.random.default_rng(0)))

    abeam, quarter = (np.sum(each**2) / each.max() ** 2 for each in (peak(270), peak(225)))
    assert abeam < 0.8 * quarter


def test_members_of_a_class_differ_in_size_and_strength():
    rng = np.random.default_rng(0)
    bodies = np.array([echoes.body("single-screw", rng) for _ in range(200)])
    assert np.quantile(np.ptp(bodies[..., 0], axis=1), [0.05, 0.95]) == pytest.approx([34, 49], abs=1.5)
    assert bodies[..., 2].std(axis=0) == pytest.approx(2.5, abs=0.4)
