"""A strong classifier from many small Hadamard circuits."""

from collections import deque
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ..checks import batches, check_count, check_option, check_positive
from ..devices.runner import Runner
from ..loops import progress
from .base import TableClassifier, check_margins
from .encodings import encode, wraps
from .rounds import Contest, Trainer
from .training_set import distinct_rows
from .weak_circuits import WEAK_CIRCUITS, measure_answers, weak_template
from .weak_learner import WeakLearner

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

MAX_ROUNDS = 100_000
MAX_CANDIDATES = 1000


@dataclass(eq=False, repr=False)
class BoostedQuantumClassifier(TableClassifier):
    """Confidence-rated AdaBoost over Hadamard circuits of two training states.

    Each round draws candidate pairs of rows by the current weights, one from each
    class, keeps the pair and threshold that part the classes best, and raises the
    weights of the rows that it gets wrong. A circuit reads all the columns or the
    most telling one. With more than two classes, each has a contest with the rest.

    Parameters
    ----------
    n_rounds : int
        Rounds of boosting, up to 100,000.
    n_candidates : int
        Pairs tried in a round, up to 1,000. They are compared in closed form, with
        any shot noise. Only the chosen pair runs on a backend, and only on the rows
        drawn to judge it (at most 512). The other rows get simulated shots.
    learning_rate : float, optional
        Scales each vote, from above 0 to 1. The votes here add: they are logarithms of
        the book's factors. Small tables need small steps to resist wrong labels, and
        few rounds need large ones to outvote the commoner class. So the default is the
        larger of (distinct rows) / 8,000 and 6 / ``n_rounds``, kept from 0.2 to 1.
    weak_circuit : {"lean", "paper"}
        The circuit that shots and backends run. Exact values are the same for both.
        "lean" is a plain Hadamard test: three qubits for two or three features.
        "paper" is Li and Huang's Hadamard classifier: two qubits more, four times
        the gates, and a far weaker signal.
    encoding, standardize
        As in :class:`qtutor.HadamardClassifier`.
    shots, backend, random_state
        See :class:`qtutor.Runner`. The seed also fixes the draws of pairs.

    Attributes
    ----------
    learners_ : list of lists of :class:`qtutor.tables.WeakLearner`
        ``learners_[c][t]`` is round t of class c's contest. Two classes have one
        contest, whose votes are for the second class.
    prior_ : array
        Each contest's score before the first round.
    learning_rate_ : float
        The rate that was used.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = BoostedQuantumClassifier(20, random_state=0).fit(X, y)
    >>> model.predict(X)
    array([0, 1, 1, 0])
    """

    n_rounds: int = 100
    _: KW_ONLY
    n_candidates: int = 16
    learning_rate: float | None = None
    weak_circuit: str = "lean"
    encoding: str = "stereographic"
    standardize: bool = True

    def _fit(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None, runner: Runner
    ) -> None:
        check_count("n_rounds", self.n_rounds, high=MAX_ROUNDS)
        check_count("n_candidates", self.n_candidates, high=MAX_CANDIDATES)
        check_option("weak_circuit", self.weak_circuit, WEAK_CIRCUITS)
        rate = self.learning_rate
        if rate is not None and check_positive("learning_rate", rate) > 1:
            raise ValueError(f"learning_rate must be at most 1, got {rate}.")
        rows, labels, weights = self._training_set(
            X, y, weights, self.standardize, clip=wraps(self.encoding)
        )
        self.encoding_, self.weak_circuit_ = self.encoding, self.weak_circuit
        default = min(1, max(0.2, len(rows) / 8000, 6 / self.n_rounds))
        self.learning_rate_ = rate = rate or default
        if runner.backend is not None:
            widest = weak_template(rows.shape[1], self.weak_circuit, self.encoding)
            runner.check_width(widest.num_qubits)

        # Two classes need one contest, and one class needs none.
        entrants = self.class_order_[0 if len(self.classes_) > 2 else 1 :]
        contests = [Contest(labels == label, weights) for label in entrants]
        trial = WEAK_CIRCUITS[self.weak_circuit]
        trainer = Trainer(rows, self.encoding, self.n_candidates, rate, trial, runner)
        steps = progress(range(self.n_rounds), "rounds")
        rounds = [trainer.play_round(contests) for _ in steps]

        # A single contest is stored as the second class's, whichever class fought it.
        sign = -1 if entrants.tolist() == [0] else 1
        self.prior_ = sign * np.array([contests[c].prior for c in entrants.argsort()])
        self.learners_ = [
            [self._stored(played[c], sign) for played in rounds]
            for c in entrants.argsort()
        ]

    def _stored(self, learner: WeakLearner, sign: int) -> WeakLearner:
        """The learner with its columns numbered as in ``X``, constant ones included."""
        columns = tuple(self.columns_.take(learner.columns).tolist())
        return learner._replace(columns=columns, votes=sign * learner.votes)

    def _encoded(self, queries: np.ndarray, columns: tuple[int, ...]) -> np.ndarray:
        states = encode(queries[:, self.columns_.searchsorted(columns)], self.encoding_)
        return np.asfortranarray(states)  # quicker to multiply by a vector

    def circuit(
        self, x: ArrayLike, learner: WeakLearner | None = None
    ) -> "QuantumCircuit":
        """The circuit that one of ``learners_`` (or else the first) runs for ``x``."""
        query = self._one_query(x)
        if not self.learners_:
            raise ValueError("A model of one class runs no circuit.")
        learner = learner or self.learners_[0][0]
        states = self._encoded(query, learner.columns)
        trial = WEAK_CIRCUITS[self.weak_circuit_](learner, states)
        return trial.build(trial.angles()[0])

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The summed votes: one column a class, or for two classes the second's."""
        queries = self._queries(X)
        if not self.learners_:
            return np.zeros((len(queries), 1))  # one class has no rival
        return _by_row(self._ask(lambda runner: _last(self._stages(queries, runner))))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The summed votes after each round. All rounds are measured at the start."""
        return map(_by_row, self._ask(partial(self._stages, self._queries(X))))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities from the votes. Like AdaBoost's, they are not calibrated."""
        return softmax(_by_class(self.decision_function(X)), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the most votes."""
        return self._winners(_by_class(self.decision_function(X)))

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The predictions after each round."""
        return (self._winners(_by_class(s)) for s in self.staged_decision_function(X))

    def _stages(self, queries: np.ndarray, runner: Runner) -> Iterator[np.ndarray]:
        """Run any circuits, and then count the votes."""
        if runner.shots is None or not self.learners_:
            return self._count(queries)
        return self._count(queries, self._measure(queries, runner, runner.shots))

    def _count(
        self, queries: np.ndarray, measured: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """The running totals ``[contest, row]``, from measured or exact answers."""
        encoded = lru_cache(16)(partial(self._encoded, queries))
        totals = np.tile(self.prior_[:, None], len(queries))
        for t, learners in enumerate(zip(*self.learners_, strict=True)):
            for c, w in enumerate(learners):
                if measured is None:
                    totals[c] += w.votes.take(w.answers(encoded(w.columns)))
                else:
                    totals[c] += w.votes.take(measured[c, t])
            yield totals

    def _measure(self, queries: np.ndarray, runner: Runner, shots: int) -> np.ndarray:
        """Whether each learner says yes, indexed ``[contest, round, row]``."""
        queries, copies = distinct_rows(queries)
        votes = np.array([[w.votes for w in c] for c in self.learners_])
        gains = votes @ [-1, 1]  # where this is zero, a learner needs no circuit
        order = self.class_order_ if len(gains) > 1 else [0]
        voters = [(c, t) for c in order for t in np.flatnonzero(gains[c])]
        learners = [self.learners_[c][t] for c, t in voters]
        trial = WEAK_CIRCUITS[self.weak_circuit_]
        answers = np.zeros((*gains.shape, len(queries)), dtype=bool)
        means, variances = np.zeros((2, len(gains), len(queries)))
        means += (self.prior_ + votes[..., 0].sum(axis=1))[:, None]
        for rows in batches(len(queries), gains.size + queries.shape[1], 2**22):
            encoded = partial(self._encoded, queries[rows])
            found = measure_answers(learners, encoded, trial, runner, shots)
            for (c, t), (said, chance) in zip(voters, found, strict=True):
                answers[c, t, rows] = said
                means[c, rows] += gains[c, t] * chance
                variances[c, rows] += gains[c, t] ** 2 * chance * (1 - chance)
        # Shots scatter a total. They also drag it, as close calls become coin tosses.
        exact = _last(self._count(queries))
        errors = variances + (means - exact) ** 2
        if len(gains) == 1:  # its rival is a score of 0
            exact, errors = (np.r_[0 * each, each] for each in (exact, errors))
        check_margins(exact.T, errors.T, shots)
        return answers[..., copies]


def _last(stages: Iterator[np.ndarray]) -> np.ndarray:
    return deque(stages, maxlen=1).pop()


def _by_row(totals: np.ndarray) -> np.ndarray:
    """A copy, since the count goes on, in the shape that scikit-learn expects."""
    return totals[0].copy() if len(totals) == 1 else totals.T.copy()


def _by_class(scores: np.ndarray) -> np.ndarray:
    return np.c_[-scores, scores] if scores.ndim == 1 else scores
