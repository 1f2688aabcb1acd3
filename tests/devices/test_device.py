import copy
import math
import multiprocessing
import pickle
import re
import warnings

import joblib
import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.fake_provider import FakeFez, FakeManilaV2
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from qtutor import (
    BoostedQuantumClassifier,
    Device,
    HadamardClassifier,
    Runner,
    SegmentedClassifier,
)
from qtutor.devices import BudgetError, Experiment

X, y = load_iris(return_X_y=True)
FEW = X[[0, 1, 50, 51], :2], y[[0, 1, 50, 51]]


def ladder(n_qubits, n_gates):
    circuit = QuantumCircuit(n_qubits)
    for i in range(n_gates):
        circuit.cx(i % (n_qubits - 1), i % (n_qubits - 1) + 1)
        circuit.barrier()
    circuit.measure_all()
    return circuit


def test_an_adaptive_fit_on_a_bare_device_is_refused_before_any_job(ibm, user_folder):
    model = BoostedQuantumClassifier(20, backend=ibm)
    with pytest.raises(BudgetError, match=r"needs about [\d,]+ s.*fewer.*budget="):
        model.fit(X[50:], y[50:])
    assert not ibm.service.programs
    assert not user_folder.exists()
    assert not hasattr(model, "classes_")


def test_a_bare_device_has_two_minutes_for_each_call(ibm, coin):
    runner = Runner(200_000, ibm)  # 72 s
    for _ in range(2):
        runner.run(coin, [[0.0]])
    with pytest.raises(BudgetError, match="142 s"):
        runner.run(coin, [[0.0], [0.0]])
    assert len(ibm.service.programs) == 2


def test_the_advice_in_a_refusal_pays_for_no_job_twice(ibm, coin):
    def work(backend):
        runner = Runner(200_000, backend)
        runner.run(coin, [[0.0]])
        runner.run(coin, [[1.0], [2.0]])

    with pytest.raises(BudgetError) as refusal:
        work(ibm)
    assert len(ibm.service.programs) == 1
    advice = re.search(r"backend=qtutor\.(Device\(.*?\))\. ", str(refusal.value))[1]
    work(eval(advice, {"Device": Device, "backend": ibm}))
    assert len(ibm.service.programs) == 2


def test_clones_share_a_budget(ibm):
    device = Device(ibm, budget=5)
    model = HadamardClassifier(shots=100, backend=device)
    for twin in clone(model), copy.deepcopy(model):
        twin.fit(*FEW).predict(FEW[0])
    with pytest.raises(BudgetError, match="1 s left"):
        copy.copy(model).fit(*FEW).predict(FEW[0])
    assert len(device.bill) == len(ibm.service.programs) == 2


def test_inner_estimators_share_the_budget(other):
    model = SegmentedClassifier(HadamardClassifier(), 4, shots=2000, backend=other)
    model.fit(X[::4, :2], y[::4])
    with pytest.raises(BudgetError):
        model.predict(X[:, :2])
    assert not other.jobs


def test_a_dry_run_bills_what_a_real_run_sends(ibm, tmp_path):
    dry = Device(ibm, budget=1, dry_run=True, record=tmp_path / "dry")
    real = Device(ibm, budget=math.inf)
    model = BoostedQuantumClassifier(3, shots=256, random_state=0)
    data = X[50::8], y[50::8]
    with pytest.warns(UserWarning, match="simulated") as said:
        cross_val_score(model.set_params(backend=dry), *data, cv=2, error_score="raise")
    assert sum("dry run" in str(warning.message) for warning in said) == 1
    assert not ibm.service.programs and not dry.record.exists()
    cross_val_score(model.set_params(backend=real), *data, cv=2, error_score="raise")
    assert dry.bill.sum().tolist() == pytest.approx(real.bill.sum().tolist(), rel=0.1)
    sent = [
        (item.size(), program.shots, item.circuit.count_ops().get("cx", 0))
        for program in ibm.service.programs
        for item in program.items
    ]
    circuits, shots, gates = np.transpose(sent)
    totals = [circuits.sum(), circuits @ shots, circuits @ gates]
    assert real.bill.sum().tolist()[:3] == totals


@pytest.mark.filterwarnings("ignore:This is a dry run")
def test_seconds_and_jobs_follow_ibms_guides(coin):
    device = Device(FakeManilaV2(), dry_run=True)
    ones = np.ones((12, 1))
    Runner(10**6, device).measure(Experiment(lambda: ones, lambda: (coin, 0 * ones)))
    assert device.bill.shots.tolist() == [10**7, 2 * 10**6]
    assert device.bill.seconds.tolist() == pytest.approx(
        [3502, 702]
    )  # the quick formula
    runner = Runner(1000, device)
    circuit = runner.compile(ladder(2, 400))
    with warnings.catch_warnings(action="ignore"):
        runner.run(circuit)
    length = circuit.estimate_duration(device.backend.target)
    assert device.bill.seconds.iloc[-1] == pytest.approx(2 + (250e-6 + length) * 1000)


def test_a_dry_run_is_ideal_and_copes_with_any_width(coin):
    device = Device(FakeFez(), dry_run=True)
    runner = Runner(100, device)
    with pytest.warns(UserWarning, match="dry run"):
        assert runner.run(runner.compile(coin), [[np.pi]]).tolist() == [[0, 1]]
    with pytest.warns(UserWarning, match="40 qubits could not be simulated"):
        runner.run(ladder(40, 39), n_outcomes=1)
    assert device.bill.two_qubit_gates.tolist() == [0, 39]
    runner = Runner(10**6, Device(device.backend, budget=60))
    with pytest.raises(BudgetError):
        runner.within_budget(lambda r: r.run(ladder(40, 39), n_outcomes=1))


def test_a_circuit_too_deep_for_the_device_is_called_out():
    runner = Runner(backend=FakeManilaV2())
    with warnings.catch_warnings(action="error"):
        runner.run(ladder(2, 100))
    with pytest.warns(UserWarning, match="1,000 two-qubit gates.*no signal"):
        runner.run(ladder(2, 1000))


@pytest.mark.parametrize("maker", ["ibm", "ionq", "other"])
@pytest.mark.parametrize("wrap", [lambda backend: backend, Device])
def test_no_pickle_holds_a_remote_backend(maker, wrap, request, tmp_path, coin):
    backend = wrap(request.getfixturevalue(maker))
    model = HadamardClassifier(shots=10, backend=backend).fit(*FEW)
    runner = Runner(5, backend)
    runner.run(coin, [[0.0]])
    nested = [
        model,
        make_pipeline(clone(model)).fit(*FEW),
        SegmentedClassifier(model, 1).fit(*FEW),
        SegmentedClassifier(HadamardClassifier(), 1, backend=backend).fit(*FEW),
    ]
    joblib.dump([runner, *nested], path := tmp_path / "saved")
    assert b"made-up-key" not in path.read_bytes()
    restored_runner, *restored = joblib.load(path)
    with pytest.raises(RuntimeError, match="left behind"):
        restored_runner.run(coin, [[0.0]])
    for one in restored:
        with pytest.raises(RuntimeError, match="left behind.*set_params"):
            one.predict(FEW[0])
    assert restored[0].set_params(backend=None, shots=None).score(*FEW) == 1
    for duplicate in copy.copy, copy.deepcopy:
        assert duplicate(model).backend is duplicate(runner).backend is backend
    assert clone(nested[1])[0].backend is backend


def test_a_local_simulator_is_saved_with_its_model():
    model = HadamardClassifier(backend=AerSimulator(), random_state=0).fit(*FEW)
    restored = pickle.loads(pickle.dumps(model))
    assert np.array_equal(restored.predict_proba(FEW[0]), model.predict_proba(FEW[0]))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="fork"
)
def test_a_forked_process_cannot_spend_the_budget(other, coin):
    runner = Runner(5, Device(other))

    def try_it():
        with pytest.raises(RuntimeError, match="one process only"):
            runner.run(coin, [[0.0]])

    child = multiprocessing.get_context("fork").Process(target=try_it, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budget": -1}, "above zero"),
        ({"budget": "60"}, "must be a number"),
        ({"layout": [0, 5]}, "at most 4"),
        ({"layout": [1, 1]}, "twice"),
        ({"options": "twirl"}, "must be a dict"),
        ({"circuits_per_job": 0}, "at least 1"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Device(FakeManilaV2(), **settings)
