"""The encoder and the distance to its centre.

Both use only operators that torch tensors and numpy arrays share, so training and inspection run the same lines.
Leading dimensions broadcast: a stack of networks encodes a stack of tables in one call.
"""

from collections.abc import Sequence
from typing import Any


# An `Array` is numpy's or torch's.
def encode[Array: Any](rows: Array, weights: Sequence[Array], biases: Sequence[Array] = ()) -> Array:
    """Pass `rows` (..., n, inputs) through a perceptron with ReLU between its layers and a linear last layer.

    Each weight is (..., inputs, outputs). `biases` holds one vector a layer, or nothing.
    """
    for depth, weight in enumerate(weights):
        rows = (rows.clip(min=0) if depth else rows) @ weight
        if biases:
            rows = rows + biases[depth]
    return rows


def squared_distance[Array: Any](latents: Array, center: Array) -> Array:
    """d2 = |z - c|^2 along the last axis."""
    offsets = latents - center
    return (offsets * offsets).sum(-1)
