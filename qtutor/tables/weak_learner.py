"""Boosting's weak learner, two states and a threshold, and how one is chosen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .encodings import encode

MAX_MARGIN = 0.03
N_SCREENED = 64  # columns tried alone in one round


class WeakLearner(NamedTuple):
    """One round of boosting: a question about a row, and a vote for each answer.

    With the row encoded as x and training states a and b, the Hadamard classifier
    gives P(1) = (1 + x·b) / (2 + x·a + x·b). The question is whether P(1) passes
    the threshold.

    Attributes
    ----------
    columns : tuple of int
        The columns of ``X`` that it reads.
    states : array
        The states a and b: one encoded training row from each side of the contest.
        Either side may come first.
    threshold : float
        The value that P(1) must pass.
    votes : array
        What it adds to the contest's score for a no, and for a yes.
    shift : float
        What a measured output must pass its ideal level by. Training with shots or
        on a backend learns it, to offset the device's bias. Exact values ignore it.
    """

    columns: tuple[int, ...]
    states: np.ndarray
    threshold: float
    votes: np.ndarray = np.zeros(2)
    shift: float = 0.0

    def plane(self) -> tuple[np.ndarray, float]:
        """The same question as ``x @ normal > offset``. Returns both of those."""
        (a, b), threshold = self.states, self.threshold
        return (1 - threshold) * b - threshold * a, 2 * threshold - 1

    def answers(self, queries: np.ndarray) -> np.ndarray:
        """The exact answer for each encoded row: True for yes."""
        normal, offset = self.plane()
        return queries @ normal > offset


def best_cuts(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of outputs, the best threshold and how mixed it leaves the classes.

    The first half of a row belongs to one class and the second to the other. If a
    cut has shares p and q of the classes below it, its mixing is √(pq) + √((1-p)(1-q)),
    from 0 (perfect) to 1 (useless). A round of boosting multiplies its bound on the
    training error by this factor.
    """
    half, each = outputs.shape[1] // 2, np.arange(len(outputs))
    in_second_class = outputs.argsort(axis=1) >= half
    ranked = np.sort(outputs, axis=1)
    # How many of each class lie below each cut. Single precision is twice as quick.
    q = in_second_class[:, :-1].cumsum(axis=1).astype(np.float32)
    p = np.arange(1, 2 * half, dtype=np.float32) - q
    mixing = (np.sqrt(p * q) + np.sqrt((half - p) * (half - q))) / half
    mixing[ranked[:, 1:] - ranked[:, :-1] < 1e-13] = 1  # no cut parts equal outputs
    cut = mixing.argmin(axis=1)
    return (ranked[each, cut] + ranked[each, cut + 1]) / 2, mixing[each, cut]


def choose(
    judges: np.ndarray,
    n_candidates: int,
    encoding: str,
    n_rows: int,
    rng: np.random.Generator,
    noisy: Callable[[WeakLearner, np.ndarray], np.ndarray] | None = None,
) -> tuple[WeakLearner, float]:
    """The learner that best parts some rows, still without votes, and its mixing.

    Each class fills one half of ``judges``, which were drawn from ``n_rows`` rows.
    Each candidate takes its two states from them, one from each half.
    ``noisy(learner, states)`` gives the outputs to judge by, if not the exact ones.
    """
    half = len(judges) // 2
    pairs = rng.integers(half, size=(n_candidates, 2)) + np.array([0, half])

    def best_on(*columns: int) -> tuple[WeakLearner, float]:
        states = encode(judges[:, columns], encoding)
        # Both are zero for a row opposite to both states, and must not round below it.
        a, b = (np.maximum(1 + states[side] @ states.T, 0) for side in pairs.T)
        thresholds, mixing = best_cuts(b / np.maximum(a + b, 1e-300))

        def candidate(i: int) -> WeakLearner:
            return WeakLearner(columns, states[pairs[i]], float(thresholds[i]))

        if noisy is not None:
            outputs = [noisy(candidate(i), states) for i in range(len(pairs))]
            mixing = np.maximum(mixing, best_cuts(np.array(outputs))[1])
        return candidate(int(mixing.argmin())), mixing.min()

    n_columns = judges.shape[1]
    learner, mixing = best_on(*range(n_columns))
    # One column alone escapes the others' noise. As amplitudes it is only a sign.
    if n_columns > 1 and encoding == "stereographic":
        # Many columns fit few rows by chance, so they must win by a margin.
        to_beat = mixing + min(MAX_MARGIN, max(0, n_columns - 3) / n_rows)
        screened = rng.permutation(n_columns)[:N_SCREENED]
        promise = best_cuts(judges.T[screened])[1]
        if promise.min() < to_beat:
            alone, its_mixing = best_on(int(screened[promise.argmin()]))
            if its_mixing < to_beat:
                return alone, its_mixing
    return learner, mixing
