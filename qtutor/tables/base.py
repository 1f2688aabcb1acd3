"""The base of the table classifiers: it checks, merges and standardises rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import norm
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..checks import Seed, check_option, warn_if_swamped
from ..estimators import Classifier
from .training_set import (
    TrainingSet,
    check_weights,
    class_order,
    merge_rows,
    middle_half,
    row_numbers,
    varying_columns,
)

if TYPE_CHECKING:
    from qiskit.providers import BackendV2

ClassWeight = str | Mapping[Any, float] | None


def shares(scores: np.ndarray) -> np.ndarray:
    """Scale each row to sum to one. A row with no evidence is shared equally."""
    scores = scores.clip(0)
    totals = scores.sum(axis=1, keepdims=True)
    equal = np.full(scores.shape, 1 / scores.shape[1])
    return np.divide(scores, totals, out=equal, where=totals > 0)


def check_margins(scores: np.ndarray, variances: np.ndarray, shots: int) -> None:
    """Warn if shots blur the two best scores. ``variances`` are at these shots."""
    if scores.shape[1] > 1:
        each, best_two = np.arange(len(scores))[:, None], scores.argsort(axis=1)[:, -2:]
        margins = scores[each, best_two] @ [-1, 1]
        noise = np.sqrt(variances[each, best_two].sum(axis=1).clip(0))
        warn_if_swamped(margins, noise, shots, winners=best_two[:, 1])


@dataclass(eq=False, repr=False, kw_only=True)
class TableClassifier(Classifier):
    """An estimator on tables. Subclasses give ``_fit`` and ``predict_proba``.

    Each is a dataclass: its fields, and the three here, are its parameters.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    class_order_ : array
        Positions in ``classes_``, in an order that the rows decide. Ties and random
        draws follow it, so that the names of the labels have no effect.
    columns_ : array
        The columns in use. Standardising drops those that were constant.
    low_, high_ : array
        A query is clipped to this range, one value for each column of ``X``. It is
        the training range, less any wild outliers, where the encoding wraps round.
        Otherwise it is infinite.
    mean_, scale_ : array
        A clipped query x then becomes ``((x - mean_) / scale_)[columns_]``.
    """

    shots: int | None = None
    backend: "BackendV2 | None" = None
    random_state: Seed = None

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from the rows of ``X``. A weight of 2 equals a repeated row."""
        return self._fit_whole(X, y, sample_weight)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row."""
        return self._winners(self.predict_proba(X))

    def _winners(self, scores: np.ndarray) -> np.ndarray:
        """The class with the highest score in each row."""
        order = self.class_order_
        return self.classes_[order][scores[:, order].argmax(axis=1)]

    def _training_set(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        standardize: bool = True,
        class_weight: ClassWeight = None,
        clip: bool = False,
        robust: bool = False,
    ) -> TrainingSet:
        """Check the input, drop zero weights, merge equal rows and standardise.

        The labels come back as positions in ``classes_``.
        """
        check_option("standardize", standardize, (True, False))
        table, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        weights = check_weights(sample_weight, len(table))
        if not (kept := weights > 0).all():
            table, targets, weights = table[kept], targets[kept], weights[kept]
        labels, self.classes_ = pd.factorize(targets, sort=True)
        varies = varying_columns(table) | (not standardize)
        if not varies.all():
            table = np.where(varies, table, 0)
        # Where nothing varies, one column of zeros is left to encode.
        self.columns_ = np.flatnonzero(varies) if varies.any() else np.array([0])
        rows, labels, weights = merge_rows(table, labels, weights)
        self.class_order_ = class_order(rows, labels, weights)
        if class_weight is not None:
            factors = compute_class_weight(
                class_weight,
                classes=self.classes_,
                y=self.classes_[labels],
                sample_weight=weights,
            )
            weights *= check_weights(factors, len(factors), "class_weight")[labels]

        width = len(varies)
        self.low_, self.high_ = np.full(width, -np.inf), np.full(width, np.inf)
        if clip:
            self.low_, self.high_ = np.array([(c.min(), c.max()) for c in rows.T]).T
        self.mean_, self.scale_ = np.zeros(width), np.ones(width)
        if standardize:
            # Equal rows share alike, or their labels' names would sway the rounding.
            same = row_numbers(rows)
            share = (np.bincount(same, weights) / np.bincount(same))[same]
            share /= share.sum()
            self.mean_ = rows[0] + share @ (rows - rows[0])  # keeps small differences
            scaled = np.sqrt(share)[:, None] * (rows - self.mean_)
            spread = np.array([norm(column) for column in scaled.T])  # cannot overflow
            self.scale_ = np.where(spread > 0, spread, np.inf)
            if robust:
                self._resist_outliers(*middle_half(rows, weights))
        return TrainingSet(self._standardised(rows), labels, weights)

    def _resist_outliers(self, median: np.ndarray, spread: np.ndarray) -> None:
        """Where a few wild values set a column's scale, go by its middle half instead.

        Otherwise they would squeeze all the other rows into one state.
        """
        varies = spread > 1e-6 * np.abs(median) + 1e-12 * self.scale_
        wild = varies & (self.scale_ > 10 * spread)
        self.mean_[wild], self.scale_[wild] = median[wild], spread[wild]
        for limit in self.low_, self.high_:
            limit[wild] = limit.clip(median - 3 * spread, median + 3 * spread)[wild]

    def _standardised(self, table: np.ndarray) -> np.ndarray:
        used = self.columns_
        rows = table[:, used].clip(self.low_[used], self.high_[used])
        rows -= self.mean_[used]
        rows /= self.scale_[used]
        return rows

    def _queries(self, X: ArrayLike) -> np.ndarray:
        """Checked rows, standardised as the training rows were."""
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float64, reset=False)
        rows, used = self._standardised(table), self.columns_
        if self.shots is None and self.backend is None:
            # Clipping can leave a row exactly between two classes. A trace of what
            # was cut off, far too faint for shots to see, settles that tie.
            cut_off = (table - table.clip(self.low_, self.high_))[:, used]
            rows += 1e-9 * np.arctan2(cut_off, self.scale_[used])
        return rows

    def _one_query(self, x: ArrayLike) -> np.ndarray:
        """:meth:`_queries` for a single row, given as a list or as a one-row table."""
        names = getattr(self, "feature_names_in_", None)
        if isinstance(x, pd.Series):
            x = pd.DataFrame([x])
        elif np.ndim(x) == 1:
            x = np.array([x]) if names is None else pd.DataFrame([x], columns=names)
        if len(queries := self._queries(x)) != 1:
            raise ValueError(f"x must be one row, got {len(queries)}.")
        return queries
