"""CPU time of one contact update: python benchmarks/update.py

The first table starts from beams: spectra, both networks, association and fusion. The second starts from an array's
raw channels, so it adds detection, tracking and beamforming. Every side is timed once, and its mean is given.

Our networks read a steady contact every fourth second. So the first table compares with SciPy twice: with its networks
run each second, and run every fourth. In the second table they run every fourth.

The sound and the AIS are simulated. The paper's networks have random weights, which run as fast as trained ones.
"""

import io
import time
from collections import deque
from functools import partial

import numpy as np
import onnxruntime
from matplotlib.figure import Figure
from onnx import TensorProto, helper, numpy_helper
from scipy import fft, ndimage, signal
from threadpoolctl import threadpool_limits
from tracking import GLIDER, ring, spread

from halocline.arrays import wrap_deg
from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.held import STEP_S
from halocline.classify.model import CPU, Model
from halocline.config import Config
from halocline.events import Audio, Beams, Platform, Pose, Tick, VesselReport
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import render, sources
from halocline.simulator.scene import Carrier, Mission
from halocline.sonar.demon import ENVELOPE_HZ, WINDOW_S
from halocline.sonar.frames import each_second
from halocline.sonar.propeller import ENVELOPE_S
from halocline.sonar.spectra import MEMORY_S, Spectra

START = 1_780_315_200
LAT, LON = 48.4, -125.1
RATE_HZ = 8000
LOOP_S = 8
HISTORY = min(MEMORY_S, ENVELOPE_S) * RATE_HZ
"""The samples of each beam that the baselines transform."""
SETTLE_S = 10
"""An array's tracks form in this time, which is not counted."""
FRAME = 256
SCAN_HZ = (300, 3600)
SCAN_DEG = np.arange(0, 360, 2)
SOUND_SPEED_M_S = 1500


def craft_sound(count):
    """LOOP_S of sound from each of `count` craft in noise, shape (samples, count)."""
    rng, families = np.random.default_rng(count), [*sources.SURFACE, *sources.UNDERWATER]
    few = np.array([sources.draw(family, rng).sound(RATE_HZ, LOOP_S, rng) for family in families]).T
    sound = (few / few.std(axis=0))[:, np.arange(count) % len(families)]
    return (0.01 * sound + 0.003 * rng.standard_normal(sound.shape, np.float32)).astype(np.float32)


def beams(platform, sound, second):
    count, at = sound.shape[1], second % LOOP_S * RATE_HZ
    return Beams(
        time=START + second,
        platform=platform,
        rate_hz=RATE_HZ,
        samples=sound[at : at + RATE_HZ],
        bearings_deg=tuple(np.linspace(0, 360, count, endpoint=False).tolist()),
        tracks=tuple(map(str, range(count))),
    )


def mooring(platform):
    return Pose(time=START, platform=platform, lat=LAT, lon=LON, heading_deg=0.0, moored=True)


def traffic(vessels, second):
    """Vessels within 40 km, all steaming north at 10 kn, each reporting every 10 s."""
    places = np.random.default_rng(0).uniform(-0.3, 0.3, (vessels, 2)) + np.array([LAT + second * 10 / 216_000, LON])
    return [
        VesselReport(time=START + second, mmsi=200_000_000 + n, lat=lat, lon=lon, sog_kn=10.0, cog_deg=0.0)
        for n, (lat, lon) in zip(range(second % 10, vessels, 10), places[second % 10 :: 10].tolist(), strict=True)
    ]


def cpu_s(work, rounds):
    work()
    began = time.process_time()
    for _ in range(rounds):
        work()
    return (time.process_time() - began) / rounds


def ours_s(contacts, vessels, seconds=60):
    """Over the first minute of each contact, a second at a time as when live."""
    pipeline, sound = Pipeline(Config(), Classifier("cpu")), craft_sound(contacts)
    pipeline.step([mooring("a"), *(report for second in range(-150, 0) for report in traffic(vessels, second))])
    steps = [[*traffic(vessels, n), beams("a", sound, n), Tick(time=START + n + 1)] for n in range(seconds)]
    began = time.process_time()
    deque(map(pipeline.step, steps), 0)
    assert len(pipeline.engine.picture["contacts"]) == contacts
    return (time.process_time() - began) / seconds / contacts


def floor_s(contacts):
    """Only transforming each beam's second, once."""
    return cpu_s(partial(fft.rfft, craft_sound(contacts)[:RATE_HZ].T), 100) / contacts


def scipy_spectra(window):
    """LOFAR over MEMORY_S and DEMON over ENVELOPE_S would match ours. This takes only the shorter for both."""
    gram = signal.spectrogram(window, RATE_HZ, "hann", RATE_HZ, RATE_HZ // 2, detrend=False)[2]
    lofar_db = 10 * np.log10(gram.mean(axis=1))
    envelope = signal.resample_poly(signal.sosfilt(BAND, window) ** 2, ENVELOPE_HZ, RATE_HZ)
    demon_db = 10 * np.log10(signal.welch(envelope, ENVELOPE_HZ, nperseg=WINDOW_S * ENVELOPE_HZ)[1])
    return gram, lofar_db - ndimage.median_filter(lofar_db, 31), demon_db - ndimage.median_filter(demon_db, 25)


BAND = signal.butter(4, 1000, "highpass", fs=RATE_HZ, output="sos").astype(np.float32)


def scipy_s(window, step_s):
    """The networks run once in `step_s` seconds."""
    models = [Model(source, None, CPU) for source in SOURCES]
    planes = Spectra(RATE_HZ, RATE_HZ / 2).push(["a"], next(each_second(window[None], RATE_HZ))).network_inputs()

    def step():
        for _ in range(step_s):
            scipy_spectra(window)
        for model, inputs in zip(models, planes, strict=True):
            model(inputs)

    return cpu_s(step, 200 // step_s) / step_s


def array_sound(elements_m, targets, seconds):
    """Seconds of shape (samples, elements) from a fixed array among `targets` craft."""
    craft = spread(np.random.default_rng(targets), targets, (5, 12))
    carrier = Carrier(elements_m=elements_m, rate_hz=RATE_HZ)
    return list(render.sound(Mission(duration_s=SETTLE_S + seconds, carrier=carrier, targets=tuple(craft))))


def ours_from_array(elements_m, sound, vessels):
    """The time for each contact update, and the bearings that are held at the end."""
    pipeline = Pipeline(Config(), Classifier("cpu"))
    history = [report for second in range(-150, 0) for report in traffic(vessels, second)]
    pipeline.step([Platform(time=START, platform="a", elements_m=elements_m), mooring("a"), *history])
    spent_s = 0.0
    updates = 0
    for second, samples in enumerate(sound):
        audio = Audio(time=START + second, platform="a", rate_hz=RATE_HZ, samples=samples)
        step = [*traffic(vessels, second), audio, Tick(time=START + second + 1)]
        began = time.process_time()
        pipeline.step(step)
        contacts = pipeline.engine.picture["contacts"]
        if second >= SETTLE_S:
            spent_s += time.process_time() - began
            updates += len(contacts)
    return spent_s / updates, [contact["bearing_deg"] for contact in contacts]


def scipy_from_array(elements_m, sound, targets):
    """An MVDR scan, its highest peaks, an MVDR beam on each, their spectra and our networks.

    It is told how many targets there are, and a beam's place in order of bearing is its track.
    """
    hz = np.fft.rfftfreq(FRAME, 1 / RATE_HZ)
    band = slice(*np.searchsorted(hz, SCAN_HZ))
    angles = np.radians(SCAN_DEG)
    leads_s = np.array(elements_m)[:, :2] @ np.stack([np.cos(angles), np.sin(angles)]) / SOUND_SPEED_M_S
    steering = np.exp(2j * np.pi * hz[:, None, None] * leads_s).astype(np.complex64)
    loading = 1e-3 * np.eye(len(elements_m), dtype=np.float32)
    history = np.zeros((targets, HISTORY), np.float32)
    models = [Model(source, None, CPU) for source in SOURCES]
    silence = next(each_second(history, RATE_HZ))
    planes = Spectra(RATE_HZ, RATE_HZ / 2).push(list(map(str, range(targets))), silence).network_inputs()
    for second, samples in enumerate(sound):
        if second == SETTLE_S:
            began = time.process_time()
        frames = signal.stft(samples.T, RATE_HZ, nperseg=FRAME)[2].swapaxes(0, 1)
        covariance = frames @ frames.conj().swapaxes(1, 2)
        inverse = np.linalg.inv(covariance / np.trace(covariance, axis1=1, axis2=2)[:, None, None] + loading)
        # Capon's spectrum is 1 / (aᴴ R⁻¹ a), and its weights are R⁻¹ a / (aᴴ R⁻¹ a).
        capon = 1 / (steering[band].conj() * (inverse[band] @ steering[band])).sum(axis=1).real
        level = np.log(capon).sum(axis=0)
        peaks = signal.argrelmax(level, mode="wrap")[0]
        peaks = np.sort(peaks[np.argsort(level[peaks])[-targets:]])
        weights = inverse @ steering[..., peaks]
        weights /= (steering[..., peaks].conj() * weights).sum(axis=1, keepdims=True)
        beam_frames = weights.conj().swapaxes(1, 2) @ frames
        beam_sound = signal.istft(beam_frames.swapaxes(0, 1), RATE_HZ, nperseg=FRAME)[1][:, :RATE_HZ]
        history = np.concatenate([history[:, RATE_HZ:], beam_sound], axis=1)
        for window in history:
            scipy_spectra(window)
        if second % STEP_S == 0:
            for model, inputs in zip(models, planes, strict=True):
                model(inputs)
    return (time.process_time() - began) / (len(sound) - SETTLE_S) / targets, SCAN_DEG[peaks]


def from_array(elements_m, targets, vessels, seconds=60):
    sound = array_sound(elements_m, targets, seconds)
    our_s, our_deg = ours_from_array(elements_m, sound, vessels)
    their_s, their_deg = scipy_from_array(elements_m, sound, targets)
    gap_deg = abs(wrap_deg(np.subtract.outer(our_deg, their_deg))).min(axis=0).max()
    times = f"{1000 * our_s:.2f} | {1000 * their_s:.2f} | {their_s / our_s:.2f}"
    print(f"| {len(elements_m)} | {len(our_deg)} of {targets} | {vessels} | {times} | {gap_deg:.1f}° |", flush=True)


def table_2():
    """The paper's network, for 875 × 656 images."""
    rng, nodes, weights, last = np.random.default_rng(0), [], [], "image"

    def layer(operator, shape=None, **settings):
        nonlocal last
        inputs, last = [last], f"{operator}{len(nodes)}"
        if shape:
            weights.append(numpy_helper.from_array(0.01 * rng.standard_normal(shape, np.float32), f"{last}.w"))
            inputs.append(f"{last}.w")
        nodes.append(helper.make_node(operator, inputs, [last], **settings))

    for before, after in ((3, 32), (32, 64), (64, 128)):
        layer("Conv", (after, before, 3, 3))
        layer("Relu")
        layer("MaxPool", kernel_shape=(2, 2), strides=(2, 2))
    layer("Flatten")
    layer("MatMul", (1_095_680, 128))
    layer("Relu")
    layer("MatMul", (128, 3))
    layer("Softmax")
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 3, 875, 656))
    mass = helper.make_tensor_value_info(last, TensorProto.FLOAT, (1, 3))
    graph = helper.make_graph(nodes, "table 2", [image], [mass], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, [CPU])


def paper_s(window):
    network, figure = table_2(), Figure((6.56, 8.75), 100)
    axes = figure.add_axes((0, 0, 1, 1))

    def update():
        gram, _, demon_db = scipy_spectra(window)
        for draw in (lambda: axes.imshow(np.log(gram), aspect="auto"), lambda: axes.plot(demon_db)):
            axes.clear()
            axes.set_axis_off()
            draw()
            figure.savefig(pixels := io.BytesIO(), format="raw")
            image = np.frombuffer(pixels.getbuffer(), np.uint8).reshape(1, 875, 656, 4)[..., :3]
            network.run(None, {"image": image.transpose(0, 3, 1, 2) / np.float32(255)})

    return cpu_s(update, 3)


if __name__ == "__main__":
    with threadpool_limits(1):
        sound = np.resize(craft_sound(1)[:, 0], HISTORY)
        baselines_s = paper_s(sound), scipy_s(sound, 1), scipy_s(sound, STEP_S)
        paper_ms, scipy_ms, seldom_ms = (1000 * each_s for each_s in baselines_s)
        print(f"The paper's pipeline takes {paper_ms:.0f} ms and plain SciPy {scipy_ms:.2f} ms,")
        print(f"or {seldom_ms:.2f} ms with its networks run every {STEP_S} s, as ours are for a steady contact.")
        print("None has association, fusion, shaft rate or tonals.\n")
        against = f"Against the paper | Against SciPy | With networks every {STEP_S} s | Cost over the floor's"
        print(f"| Contacts | Vessels | Ours, ms | {against} |")
        print("| --- " * 7 + "|")
        for contacts, vessels in ((3, 10), (20, 150), (250, 5000)):
            spent_s = ours_s(contacts, vessels)
            ratios = " | ".join(f"{baseline_s / spent_s:.3g}" for baseline_s in baselines_s)
            over_floor = spent_s / floor_s(contacts)
            print(f"| {contacts} | {vessels} | {1000 * spent_s:.2f} | {ratios} | {over_floor:.0f} |", flush=True)
        print("\nFrom raw channels, with beamforming. SciPy scans, forms beams and classifies, but does not fuse.\n")
        print("| Elements | Contacts | Vessels | Ours, ms | SciPy, ms | Against SciPy | Largest gap in bearing |")
        print("| --- " * 7 + "|")
        from_array(GLIDER, 3, 10)
        from_array(ring(12, 1.2), 3, 10)
        from_array(ring(12, 1.2), 7, 150)
