"""CPU time of one contact update (spectra, both networks, association, fusion): python benchmarks/update.py

The sound and the AIS are simulated. The paper's networks have random weights, which run as fast as trained ones.
"""

import io
import time
from collections import deque

import numpy as np
import onnxruntime
from matplotlib.figure import Figure
from onnx import TensorProto, helper, numpy_helper
from scipy import ndimage, signal
from threadpoolctl import threadpool_limits

from halocline.classify.classifier import SOURCES, Classifier
from halocline.classify.model import CPU, Model
from halocline.config import Config
from halocline.events import Beams, Pose, Tick, VesselReport
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import sources
from halocline.sonar.demon import ENVELOPE_HZ, ENVELOPE_S, WINDOW_S
from halocline.sonar.spectra import MEMORY_S, Spectra

START, LAT, LON, RATE_HZ, LOOP_S = 1_780_315_200, 48.4, -125.1, 8000, 8


def voices(count):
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
    pipeline, sound = Pipeline(Config(), Classifier("cpu")), voices(contacts)
    pipeline.step([mooring("a"), *(report for second in range(-150, 0) for report in traffic(vessels, second))])
    steps = [[*traffic(vessels, n), beams("a", sound, n), Tick(time=START + n + 1)] for n in range(seconds)]
    began = time.process_time()
    deque(map(pipeline.step, steps), 0)
    assert len(pipeline.engine.picture["contacts"]) == contacts
    return (time.process_time() - began) / seconds / contacts


def scipy_spectra(window):
    """LOFAR over MEMORY_S and DEMON over ENVELOPE_S would match ours. This takes only the shorter for both."""
    gram = signal.spectrogram(window, RATE_HZ, "hann", RATE_HZ, RATE_HZ // 2, detrend=False)[2]
    lofar_db = 10 * np.log10(gram.mean(axis=1))
    envelope = signal.resample_poly(signal.sosfilt(BAND, window) ** 2, ENVELOPE_HZ, RATE_HZ)
    demon_db = 10 * np.log10(signal.welch(envelope, ENVELOPE_HZ, nperseg=WINDOW_S * ENVELOPE_HZ)[1])
    return gram, lofar_db - ndimage.median_filter(lofar_db, 31), demon_db - ndimage.median_filter(demon_db, 25)


BAND = signal.butter(4, 1000, "highpass", fs=RATE_HZ, output="sos").astype(np.float32)


def scipy_s(window):
    models = [Model(source, None, CPU) for source in SOURCES]
    planes = Spectra(RATE_HZ, RATE_HZ / 2).push(["a"], window[None, :RATE_HZ]).network_inputs()
    return cpu_s(lambda: (scipy_spectra(window), [model(x) for model, x in zip(models, planes, strict=True)]), 200)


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
        sound = np.resize(voices(1)[:, 0], min(MEMORY_S, ENVELOPE_S) * RATE_HZ)
        baselines_s = paper_s(sound), scipy_s(sound)
        print(
            "The paper's pipeline takes {:.0f} ms and plain SciPy {:.2f} ms,".format(*(1000 * s for s in baselines_s))
        )
        print("both without association, fusion, shaft rate or tonals.\n")
        print("| Contacts | Vessels | Ours, ms | Against the paper | Against SciPy |\n| --- | --- | --- | --- | --- |")
        for contacts, vessels in ((3, 10), (20, 150), (250, 5000)):
            spent_s = ours_s(contacts, vessels)
            ratios = " | ".join(f"{baseline_s / spent_s:.3g}" for baseline_s in baselines_s)
            print(f"| {contacts} | {vessels} | {1000 * spent_s:.2f} | {ratios} |", flush=True)
