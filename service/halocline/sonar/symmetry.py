"""The shape of an array: the axes along which it has extent, and the turns and mirrors that leave it as it is."""

import numpy as np
from scipy.spatial.distance import cdist

from halocline.arrays import Floats, Ints

FLAT = 0.03
"""An array has no extent along an axis where it spreads less than this share of its greatest spread."""
ALIKE = 0.06
"""Places closer than this share of the array's radius are one place to the sound."""


def span(elements_m: Floats) -> Floats:
    """Shape (3, rank): unit axes of a line, a plane or a volume, the longest first."""
    _, spread, axes = np.linalg.svd(elements_m - elements_m.mean(axis=0), full_matrices=False)
    kept: Floats = axes[spread > FLAT * spread[0]].T
    return kept


def symmetries(elements_m: Floats) -> list[tuple[Ints, Floats]]:
    """Each order of the elements that a turn or a mirror gives, with its matrix M: elements[order] = elements @ M.

    The first leaves them as they are. Sound alone cannot tell an array that is wired in such an order from a right one.
    """
    axes = span(elements_m)
    places = (elements_m - elements_m.mean(axis=0)) @ axes
    radius = np.linalg.norm(places, axis=1).max()
    gram = places @ places.T

    # A map is fixed by where it sends as many independent elements as there are axes, and it keeps their products.
    anchors: list[int] = []
    images: list[list[int]] = [[]]
    rest = places.copy()
    for _ in range(axes.shape[1]):
        anchor = int(np.linalg.norm(rest, axis=1).argmax())
        rest -= np.outer(rest @ rest[anchor], rest[anchor]) / (rest[anchor] @ rest[anchor])
        wanted = gram[anchor, [*anchors, anchor]]
        anchors.append(anchor)
        images = [
            [*image, int(to)]
            for image in images
            for to in np.flatnonzero(
                abs(np.c_[gram[:, image], gram.diagonal()] - wanted).max(1) < 3 * ALIKE * radius**2
            )
        ]

    found: dict[tuple[int, ...], tuple[Ints, Floats]] = {}
    for image in [anchors, *images]:
        left, _, right = np.linalg.svd(places[anchors].T @ places[image])  # orthogonal Procrustes
        distances = cdist(places @ left @ right, places)
        order = distances.argmin(axis=1)
        key = tuple(order.tolist())
        if key not in found and len(set(key)) == len(key) and distances.min(axis=1).max() < ALIKE * radius:
            found[key] = order, np.eye(3) + axes @ (left @ right - np.eye(len(left))) @ axes.T
    return list(found.values())
