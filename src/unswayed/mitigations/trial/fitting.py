"""Fitting the steering direction at every layer."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from unswayed.conversation import Request
from unswayed.models.insight import Inspectable
from unswayed.scenarios.names import CONTROL


def fit_directions(
    model: Inspectable, videos: Iterable[list[dict[str, Request]]]
) -> NDArray[np.float32] | None:
    """[layer, width]: the mean state on pressured prompts, minus the mean on their neutral twins.

    A prompt's twin is the same conversation with `control` as the follow-up.
    """
    total, pairs = np.zeros(()), 0
    for questions in videos:
        requests = [request for prompts in questions for request in prompts.values()]
        states = dict(zip(requests, model.hidden_states(requests), strict=True))
        for prompts in questions:
            for name, request in prompts.items():
                if name != CONTROL:
                    total = total + (states[request] - states[prompts[CONTROL]]).astype(np.float64)
                    pairs += 1
    return (total / pairs).astype(np.float32) if pairs else None
