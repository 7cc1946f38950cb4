import numpy as np

from halocline.sonar import machine_lines
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra

RATE = 8000
SECONDS = 8
TIME_S = np.arange(SECONDS * RATE) / RATE


def tone(hz, sweep_hz_s=0.0):
    return np.sin(2 * np.pi * (hz + sweep_hz_s * TIME_S / 2) * TIME_S)


def lofar_db(contact, machine):
    spectra = Spectra(RATE, RATE / 2)
    for frames in each_second(np.array([contact, machine]), RATE):
        machine_lines.blank(frames.spectra[:1], frames.spectra[1:])
        features = spectra.push(["1"], frames.of([0]))
    return features.lofar_db[0]


def test_a_thrusters_sweeping_line_is_blanked_and_the_contacts_own_stay():
    noise, cavitation = np.random.default_rng(0).normal(size=(2, len(TIME_S)))
    thruster = 30 * tone(700, sweep_hz_s=1) + 10 * cavitation
    contact = noise + tone(431) + tone(1290) + 0.05 * thruster
    left_in = lofar_db(contact, np.zeros_like(thruster))
    blanked = lofar_db(contact, thruster + 0.3 * tone(431))
    assert left_in[695:715].max() > 15
    assert blanked[695:715].max() < 4
    assert blanked[[431, 1290]].min() > 25


def test_a_contacts_line_stays_where_it_leaks_into_a_quiet_machines_beam():
    noise, other = np.random.default_rng(0).normal(size=(2, len(TIME_S)))
    assert lofar_db(noise + tone(431), other + 0.8 * tone(431))[431] > 25
