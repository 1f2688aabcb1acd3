"""Classifiers of table rows, from Li and Huang's paper.

Read the files in this order, each group after its chapters.

*interference*, *encodings* and *interference-circuit*

- ``encodings.py``: from a row to a state, and from states to a density matrix.
- ``circuits.py``: the Hadamard test and the swap test.
- ``training_set.py``: weights, equal rows and constant columns.
- ``base.py``: the checking and standardising that every classifier here shares.
- ``interference.py``: measuring a label and an ancilla.
- ``hadamard.py``: :class:`qtutor.HadamardClassifier`.
- ``swap_test.py``: :class:`qtutor.SwapTestClassifier`.
- ``neighbors.py``: :class:`qtutor.QuantumKNN`.

*graph-classifier*

- ``segments.py``: :class:`qtutor.SegmentedClassifier`.

*boosting* and *boosted-circuits*

- ``weak_learner.py``: two states and a threshold, and how they are chosen.
- ``weak_circuits.py``: the circuits that ask a weak learner's question.
- ``rounds.py``: training, a round at a time.
- ``boosting.py``: :class:`qtutor.BoostedQuantumClassifier`.
"""

from .training_set import merge_rows
from .weak_circuits import weak_template
from .weak_learner import WeakLearner

__all__ = ["WeakLearner", "merge_rows", "weak_template"]
