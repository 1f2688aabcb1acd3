import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError
from qiskit_ibm_runtime.fake_provider import FakeTorino
from sklearn import datasets
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

from qtutor import BoostedQuantumClassifier, Runner, ShotNoiseWarning, load_skin
from qtutor.tables import weak_template
from qtutor.tables.weak_learner import best_cuts, choose

X, y = datasets.load_iris(return_X_y=True)
FLAGS = np.random.default_rng(0).random((900, 40)) < 0.15
NOISE = np.random.default_rng(1).normal(0, 0.3, 900)


each_circuit = pytest.mark.parametrize("weak_circuit", ["lean", "paper"])


def excess(model, row, learner):
    """How far a learner's circuit, simulated by Qiskit, passes its level."""
    circuit = model.circuit(row, learner).remove_final_measurements(inplace=False)
    state, (normal, offset) = Statevector(circuit), learner.plane()
    if model.weak_circuit == "paper":
        kept = state.probabilities([0, circuit.num_qubits - 1])[::2]
        return kept[1] / kept.sum() - learner.threshold
    level = offset / np.linalg.norm(normal)
    return state.probabilities([0])[0] - (1 + level) / 2


@each_circuit
@pytest.mark.parametrize("encoding", ["stereographic", "amplitude"])
def test_each_stage_holds_the_votes_of_the_circuits(weak_circuit, encoding):
    rows = np.c_[np.ones(100), X[50:, 1:]]  # learners number the columns as X does
    model = BoostedQuantumClassifier(
        8, weak_circuit=weak_circuit, encoding=encoding, random_state=0
    ).fit(rows, y[50:])
    assert all(0 not in learner.columns for learner in model.learners_[0])
    for row in rows[::20] + 0.01:
        votes = [w.votes[int(excess(model, row, w) > 0)] for w in model.learners_[0]]
        stages = model.prior_ + np.cumsum(votes)
        assert np.ravel(list(model.staged_decision_function([row]))) == pytest.approx(
            stages
        )
        assert model.decision_function([row]) == pytest.approx(stages[-1:])


@each_circuit
@pytest.mark.filterwarnings("ignore::qtutor.ShotNoiseWarning")
def test_simulated_shots_flip_votes_as_often_as_aer_does(weak_circuit):
    model = BoostedQuantumClassifier(
        1, weak_circuit=weak_circuit, encoding="amplitude", random_state=0
    ).fit(X[50:, 2:], y[50:])
    ((learner,),) = model.learners_
    row = min(X[50:, 2:], key=lambda x: abs(excess(model, x, learner) - 0.06))
    rows = row + np.random.default_rng(0).normal(0, 1e-6, (500, 2))
    yes = model.prior_[0] + learner.votes[1]
    simulated, aer = (
        np.isclose(model.set_params(shots=15, backend=b).decision_function(rows), yes)
        for b in (None, AerSimulator())
    )
    assert 0.1 < aer.mean() < 0.95
    assert simulated.mean() == pytest.approx(aer.mean(), abs=0.09)  # three errors


def test_exact_values_do_not_depend_on_the_circuit():
    lean, paper = (
        BoostedQuantumClassifier(10, weak_circuit=name, random_state=0).fit(X, y)
        for name in ("lean", "paper")
    )
    assert np.array_equal(paper.decision_function(X), lean.decision_function(X))


def test_the_lean_circuit_takes_three_qubits_and_nine_gates():
    lean, compiler = weak_template(3), Runner(backend=FakeTorino())
    assert lean.num_qubits == 3
    assert compiler.compile(lean).count_ops()["cz"] <= 9
    assert compiler.compile(weak_template(3, "paper")).count_ops()["cz"] > 30


@pytest.mark.parametrize("method", ["predict", "staged_predict"])
def test_one_call_measures_each_needed_circuit_once(measured, method):
    model = BoostedQuantumClassifier(6, random_state=0).fit(X, y)
    model.learners_[1][2] = model.learners_[1][2]._replace(votes=np.ones(2))
    list(getattr(model.set_params(shots=1024), method)(np.vstack([X, X])))
    voters = [w for c in model.learners_ for w in c if w.votes[0] != w.votes[1]]
    needed = [len(np.unique(X[:, w.columns], axis=0)) for w in voters]
    assert len(voters) == 17
    assert [sorted(call) for call in measured] == [sorted(needed)]


def test_training_measures_once_a_round_and_only_the_judges(measured):
    rows, labels = datasets.make_blobs(5000, random_state=0)
    BoostedQuantumClassifier(4, shots=1024, random_state=0).fit(rows, labels)
    assert np.shape(measured) == (4, 3)
    assert np.max(measured) <= 512


def test_rows_that_nothing_parts_get_the_prior_and_no_circuit(measured):
    model = BoostedQuantumClassifier(3).fit(np.ones((4, 2)), list("abbb"))
    assert model.set_params(shots=10).predict_proba([[1, 5]]) == pytest.approx(
        np.array([[0.25, 0.75]])
    )
    assert not any(measured)


@pytest.mark.filterwarnings("error::qtutor.ShotNoiseWarning")
def test_only_swamped_votes_warn():
    model = BoostedQuantumClassifier(random_state=0).fit(X[50:], y[50:])
    assert model.set_params(shots=1024).score(X[50:], y[50:]) > 0.95
    model.set_params(weak_circuit="paper", shots=None)
    rows, labels = FLAGS[:200], NOISE[:200] > 0  # fitting noise leaves thin margins
    with pytest.warns(ShotNoiseWarning):
        model.fit(rows, labels).set_params(shots=4).predict(rows)


def test_shots_that_drag_a_rare_class_under_warn(data_folder):
    rows, labels = load_skin()
    model = BoostedQuantumClassifier(200, weak_circuit="paper", random_state=0)
    model.fit(rows[::2], labels[::2]).set_params(shots=1024)
    with pytest.warns(ShotNoiseWarning, match="one class"):
        assert f1_score(labels[1::200], model.predict(rows[1::200])) < 0.8


def test_each_round_lowers_the_exponential_loss():
    model = BoostedQuantumClassifier(30, random_state=0).fit(X[50:], y[50:])
    margins = np.array(list(model.staged_decision_function(X[50:]))) * (2 * y[50:] - 3)
    assert (np.diff(np.exp(-margins).mean(axis=1)) < 0).all()


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_best_cut_beats_every_other(pairs):
    zeros, ones = np.array(pairs, dtype=float).T

    def mixing(cut):
        a, b = np.mean(zeros > cut), np.mean(ones > cut)
        return np.sqrt(a * b) + np.sqrt((1 - a) * (1 - b))

    (cut,), (found,) = best_cuts(np.r_[zeros, ones][None])
    assert found == pytest.approx(min(map(mixing, range(6))), abs=1e-6)
    assert found == pytest.approx(mixing(cut), abs=1e-6)


@each_circuit
@pytest.mark.filterwarnings("ignore::qtutor.ShotNoiseWarning")
def test_training_on_a_backend_absorbs_its_bias(weak_circuit):
    noise = NoiseModel()
    noise.add_all_qubit_readout_error(ReadoutError([[0.3, 0.7], [0, 1]]))
    biased, rows, labels = AerSimulator(noise_model=noise), X[:100:5, 1:3], y[:100:5]
    model = BoostedQuantumClassifier(
        3, weak_circuit=weak_circuit, shots=4000, random_state=0
    ).fit(rows, labels)
    assert model.set_params(backend=biased).score(rows, labels) < 0.7
    assert model.fit(rows, labels).score(rows, labels) > 0.95
    assert model.set_params(shots=None, backend=None).score(rows, labels) == 1


def assert_rivals_adaboost(rows, labels):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    ours, peer = (
        cross_val_score(model(random_state=0), rows, labels, cv=folds).mean()
        for model in (BoostedQuantumClassifier, AdaBoostClassifier)
    )
    assert ours >= peer - 0.03


@pytest.mark.parametrize(
    "table",
    [
        (X, y),
        datasets.load_breast_cancer(return_X_y=True),
        (FLAGS, FLAGS[:, :6].sum(axis=1) + NOISE > 1.2),
        datasets.make_circles(400, noise=0.15, random_state=0),
        datasets.make_classification(1500, 15, weights=[0.93], random_state=11),
        datasets.make_classification(500, 150, n_informative=4, random_state=12),
        datasets.make_classification(600, 8, flip_y=0.25, random_state=13),
    ],
)
def test_defaults_rival_adaboost(table):
    assert_rivals_adaboost(*table)


@pytest.mark.parametrize("name", ["banknote_authentication.csv", "ionosphere.csv"])
def test_defaults_rival_adaboost_on_public_tables(data_folder, name):
    table = pd.read_csv(data_folder / name, header=None)
    assert_rivals_adaboost(table.iloc[:, :-1], table.iloc[:, -1])


@pytest.mark.parametrize(
    ("columns", "floor", "floor_with_shots"),
    [([0, 2], 0.96, 0.94), ([0, 1, 2], 0.998, 0.99)],
)
def test_skin(data_folder, columns, floor, floor_with_shots):
    rows, labels = load_skin()
    train, test, known, truth = train_test_split(
        rows[:, columns], labels, test_size=0.3, random_state=0
    )
    model = BoostedQuantumClassifier(200, random_state=0).fit(train, known)
    assert f1_score(truth, model.predict(test)) >= floor
    model.set_params(shots=1024)
    assert f1_score(truth, model.predict(test)) >= floor_with_shots


@pytest.mark.parametrize("encoding", ["stereographic", "amplitude"])
def test_a_threshold_is_a_share_even_among_opposite_states(encoding):
    rng = np.random.default_rng(0)
    for _ in range(300):
        row = rng.normal(size=2)
        opposite = -row * 2 / (row @ row)  # in both encodings
        nearly = row + rng.normal(0, 1e-15, (8, 2))
        judges = np.r_[nearly[:4], [opposite], nearly[4:], [opposite]]
        learner, _ = choose(judges, 4, encoding, 10, rng)
        assert 0 <= learner.threshold <= 1


@pytest.mark.parametrize("n_rounds", [1, 2, 4, 8, 16])
def test_a_few_rounds_find_the_rare_class_as_adaboost_does(n_rounds):
    rows, labels = datasets.make_blobs(
        [1600, 200], centers=[[0, 0], [3, 3]], random_state=0
    )
    train, test, known, truth = train_test_split(
        rows, labels, train_size=400, random_state=0
    )
    ours, theirs = (
        f1_score(truth, model.fit(train, known).predict(test))
        for model in (
            BoostedQuantumClassifier(n_rounds, random_state=0),
            AdaBoostClassifier(n_estimators=n_rounds, random_state=0),
        )
    )
    assert ours > theirs - 0.1


@pytest.mark.parametrize(
    "option",
    [
        {"n_rounds": 0},
        {"n_candidates": 1.5},
        {"learning_rate": 2},
        {"encoding": "angle"},
        {"weak_circuit": "small"},
    ],
)
def test_bad_input(option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        BoostedQuantumClassifier(**option).fit(X, y)
