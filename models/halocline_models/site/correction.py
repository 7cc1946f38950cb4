"""A correction to a frozen model's masses, which holds only for sound near the examples that it was fitted on.

It is kernel logistic regression on the model's own features. Its Gaussian kernels lie on the site's examples, so far
from them it is zero, and the model answers as it did. The model may have any architecture.
"""

from dataclasses import asdict, dataclass

import numpy as np
import onnx
import onnxruntime
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics.pairwise import euclidean_distances

from halocline.arrays import Bools, Floats
from halocline.classify.model import CPU, LARGEST_BATCH
from halocline.errors import InputError

CENTRES = 256
WIDTH = 0.6
"""A kernel falls to 1/e at this share of the median squared distance between the site's examples."""
RIDGE = 5e-6
FLOOR = 0.02
"""Added to each mass, so that one which the model gives as zero can be raised."""
LEAST_SCALE = 0.1
"""This share of the features' mean deviation is added to each one's, so that a still one cannot rule the distance."""
RIGHT_SHARE = 0.1
"""How often a kernel is put on an example that the model has right, against one that it has wholly wrong."""
LEAST_EIGENVALUE = 1e-4

GRAPH = """
correction (float[batch, 3] masses, float[batch, width] features) => (float[batch, 3] corrected) {
    scaled = Mul(features, gains)
    flat = Sub(scaled, origin)
    length = ReduceSumSquare(flat, axis)
    along = MatMul(flat, doubled_centres)
    nearness = Sub(along, centre_lengths)
    exponent = Sub(nearness, length)
    kernels = Exp(exponent)
    change = MatMul(kernels, weights)
    floored = Add(masses, floor)
    logarithm = Log(floored)
    scores = Add(logarithm, change)
    shares = Softmax(scores)
    lowered = Sub(shares, floor_share)
    kept = Relu(lowered)
    total = ReduceSum(kept, axis)
    corrected = Div(kept, total)
}
"""
"""softmax(log(masses + FLOOR) + Σ weights exp(-|x - centre|²)), with the floor taken off again."""


@dataclass(frozen=True)
class Correction:
    gains: Floats
    origin: Floats
    """The kernels read x = gains · features - origin."""
    centres: Floats
    weights: Floats
    """Shape (centres, 3)."""


class FrozenModel:
    """A model file's graph, opened at the features that its last hidden layer reads.

    That layer's own output keeps little but the class, and cannot tell a site's whine from a vehicle's.
    """

    def __init__(self, model: onnx.ModelProto) -> None:
        layers = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm")]
        if not layers:
            raise InputError("The model to tune has no layers. Name one that `halocline-models train passive` made.")
        self._model = onnx.ModelProto.FromString(model.SerializeToString())
        graph = self._model.graph
        self._prefix = f"site{len(graph.node)}."  # a tuned model may be tuned again
        features = f"{self._prefix}read"
        graph.node.append(onnx.helper.make_node("Flatten", [layers[-2:][0].input[0]], [features]))
        graph.output.append(onnx.helper.make_tensor_value_info(features, onnx.TensorProto.FLOAT, ["batch", "width"]))
        self._session = onnxruntime.InferenceSession(self._model.SerializeToString(), providers=[CPU])

    def __call__(self, planes: Floats) -> tuple[Floats, Floats]:
        """Masses and features, from the channels that the model reads."""
        (given,) = self._session.get_inputs()
        batches = (planes[at : at + LARGEST_BATCH, :, : given.shape[-1]] for at in range(0, len(planes), LARGEST_BATCH))
        found = (self._session.run(None, {given.name: batch.astype(np.float32)}) for batch in batches)
        masses, features = map(np.concatenate, zip(*found, strict=True))
        return masses, features

    def corrected(self, correction: Correction) -> onnx.ModelProto:
        """One graph, with the model's own input, that gives the corrected masses."""
        constants = asdict(correction)
        centres = constants.pop("centres")
        constants |= {
            "doubled_centres": 2 * centres.T,
            "centre_lengths": np.square(centres).sum(axis=1),
            "floor": FLOOR,
            "floor_share": FLOOR / (1 + 3 * FLOOR),
        }
        arrays = {name: np.asarray(value, np.float32) for name, value in constants.items()}
        tail = onnx.parser.parse_graph(GRAPH)
        tail.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in arrays.items())
        tail.initializer.append(onnx.numpy_helper.from_array(np.array([1], np.int64), "axis"))
        tail = onnx.compose.add_prefix_graph(tail, self._prefix)
        joints = [(given.name, taken.name) for given, taken in zip(self._model.graph.output, tail.input, strict=True)]
        graph = onnx.compose.merge_graphs(self._model.graph, tail, joints)
        return onnx.helper.make_model(graph, opset_imports=self._model.opset_import, ir_version=self._model.ir_version)


def fit(
    masses: Floats, features: Floats, wanted: Floats, importance: Floats, at_site: Bools, passes: int, seed: int
) -> Correction:
    """Brings `masses` towards `wanted`. Kernels lie only on rows `at_site`, and the other rows hold them in check."""
    deviations = features[at_site].std(axis=0)
    gains = 1 / (deviations + LEAST_SCALE * deviations.mean() + 1e-6)
    mean = features[at_site].mean(axis=0)
    points = (features - mean) * gains

    odds = at_site * (RIGHT_SHARE + abs(wanted - masses).sum(axis=1, dtype=float) / 2)
    rows = np.random.default_rng(seed).choice(len(odds), min(CENTRES, at_site.sum()), False, odds / odds.sum())
    squares = euclidean_distances(points, points[rows], squared=True)
    scale = WIDTH * np.median(squares[at_site]) + 1e-6
    kernels = np.exp(-squares / scale)

    # Nyström's features: with K = U Λ Uᵀ among the centres, weights = U Λ^-½ a make |a|² the kernel's own norm.
    values, vectors = np.linalg.eigh(kernels[rows].astype(float))
    basis = (vectors / np.sqrt(values.clip(LEAST_EIGENVALUE))).astype(np.float32)
    design = kernels @ basis
    before = np.log(masses + FLOOR)
    target = (wanted + FLOOR) / (1 + 3 * FLOOR)
    share = (importance / importance.sum())[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        """The weighted cross-entropy + RIDGE |a|² / 2, and its gradient."""
        logs = log_softmax(before + design @ flat.reshape(-1, 3).astype(np.float32), axis=1)
        gradient = design.T @ (share * (np.exp(logs) - target)).astype(np.float32)
        return float(RIDGE * flat @ flat / 2 - np.sum(share * target * logs)), gradient.ravel() + RIDGE * flat

    found = minimize(loss, np.zeros(3 * len(rows)), jac=True, method="L-BFGS-B", options={"maxiter": passes}).x
    unit = np.sqrt(scale)
    return Correction(gains / unit, mean * gains / unit, points[rows] / unit, basis @ found.reshape(-1, 3))
