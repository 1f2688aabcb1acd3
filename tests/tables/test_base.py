"""What standardising, clipping and the order of classes promise, in each model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_iris

import qtutor
from qtutor.tables import merge_rows
from qtutor.tables.training_set import resample, varying_columns

MODELS = [
    qtutor.HadamardClassifier(random_state=0),
    qtutor.SwapTestClassifier(random_state=0),
    qtutor.QuantumKNN(4, random_state=0),
    qtutor.SegmentedClassifier(random_state=0),
    qtutor.BoostedQuantumClassifier(10, random_state=0),
]
X, y = load_iris(return_X_y=True)
pytestmark = pytest.mark.filterwarnings("ignore::qtutor.ShotNoiseWarning")


@pytest.fixture(params=MODELS, ids=lambda m: type(m).__name__)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize("spread", [0.5, 0.7])
def test_far_queries_get_the_nearer_class(model, spread):
    rows = np.random.default_rng(0).normal([-1, 1], [0.5, spread], (200, 2))
    assert rows.min() in rows[:, 0] and rows.max() in rows[:, 1]
    model.fit(rows.reshape(-1, 1), [0, 1] * 200)
    far = np.array([[5], [20], [1e4], [1e308]])
    assert model.predict(np.r_[-far, far]).tolist() == [0] * 4 + [1] * 4


def test_clipping_leaves_no_tie(model):
    model.fit([[0, 1], [1, 0]], [0, 1], sample_weight=[4, 4])
    queries = [[3, 1], [1, 3], [3, 2], [2, 3], [-1, -5], [-5, -1]]
    assert model.predict(queries).tolist() == [1, 0] * 3


def test_amplitude_encoding_is_not_clipped():
    model = qtutor.HadamardClassifier("amplitude", False).fit([[1, 2], [2, 1]], [0, 1])
    assert np.allclose(*model.predict_proba([[1, 1.5], [100, 150]]))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_constant_and_rounding_columns_change_nothing(model, dtype):
    table = np.c_[np.zeros((150, 60)), X, np.full(150, 0.3)].astype(dtype)
    table[0, -1] = np.nextafter(table[0, -1], dtype(1))
    plain = clone(model).fit(X.astype(dtype), y).predict_proba(X)
    queries = np.c_[np.ones((150, 60)), X, np.full(150, np.float32(0.3))]
    assert np.allclose(model.fit(table, y).predict_proba(queries), plain)


@pytest.mark.parametrize(
    "column", [[1.7e9, 1.7e9 + 0.5], [16e6, 16e6 + 1], [1, 1 + 1e-9], [0, 1e-200]]
)
def test_small_real_differences_are_kept(column):
    assert varying_columns(np.c_[column]).all()


@pytest.mark.parametrize("shots", [None, 50])
@pytest.mark.parametrize("first_row", [0, 50])
@pytest.mark.parametrize("decimals", [0, 1])  # rounding gives equal rows two labels
def test_the_names_of_labels_have_no_effect(model, shots, first_row, decimals):
    rows, labels = X[first_row:].round(decimals), y[first_row:]
    model.set_params(shots=shots)
    named, flipped = (clone(model).fit(rows, sign * labels) for sign in (1, -1))
    assert np.allclose(named.predict_proba(X), flipped.predict_proba(X)[:, ::-1])
    assert np.array_equal(named.predict(X), -flipped.predict(X))
    assert np.array_equal(named.mean_, flipped.mean_)  # a last bit can redirect shots


@pytest.mark.parametrize("shots", [None, 50])
def test_prediction_uses_what_was_fitted(model, shots):
    before = model.set_params(shots=shots).fit(X, y).predict_proba(X)
    settings = set(model.get_params(deep=False)) - {"shots", "backend", "random_state"}
    model.set_params(**dict.fromkeys(settings, "rubbish"))
    assert np.array_equal(model.predict_proba(X), before)
    assert model.circuit(X[0]).num_clbits


@pytest.mark.parametrize("names", [[True, False], ["b", "a"], [7, 3]])
def test_nullable_columns_and_labels(model, names):
    table = pd.DataFrame(X[:100] * [10, 1, 1, 1]).convert_dtypes()
    labels = np.array(names)[y[:100]]
    assert (
        model.fit(table, pd.Series(labels).convert_dtypes()).score(table, labels) > 0.95
    )
    assert model.fit(table, labels).classes_.dtype == labels.dtype


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1))
def test_merging_agrees_with_numpy(table):
    table = np.array(table)
    rows, labels, weights = merge_rows(table[:, :2], table[:, 2])
    distinct, counts = np.unique(table, axis=0, return_counts=True)
    assert np.array_equal(np.c_[rows, labels, weights], np.c_[distinct, counts])


@given(st.lists(st.integers(0, 9), min_size=1).filter(any), st.integers(1, 300))
def test_draws_follow_the_weights_closely(weights, count):
    weights = np.array(weights)
    drawn = resample(weights, count, np.random.default_rng(count))
    counts = np.bincount(drawn, minlength=len(weights))
    assert np.abs(counts - count * weights / weights.sum()).max() < 2
    assert not counts[weights == 0].any()
