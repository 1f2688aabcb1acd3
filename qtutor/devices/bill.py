"""What circuits cost on a device, and how they are packed into jobs."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..checks import require
from .experiment import Row

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.transpiler import Target

# From IBM's guides "Workload usage" and "Job limits".
SECONDS_PER_JOB = 2
SECONDS_PER_SHOT = 350e-6
REP_DELAY = 250e-6  # the pause between shots
MAX_SHOTS = 10**7  # circuits × shots in one job
MAX_TWO_QUBIT_GATES = 5 * 10**6
MAX_DEPTH = 5 * 10**6  # a qubit takes 26.8 million instructions, and a CZ is five


class BudgetError(ValueError):
    """A call would take more device time than is allowed."""


class Cost(NamedTuple):
    """What one shot of a compiled circuit takes."""

    two_qubit_gates: int
    depth: int
    seconds: float
    #: The chance that no gate fails, by the device's own error rates.
    survival: float


class Charge(NamedTuple):
    """One job's row of the bill. Each number is a total over its circuits."""

    circuits: int
    shots: int
    two_qubit_gates: int
    seconds: float


def cost_of(circuit: "QuantumCircuit", target: "Target") -> Cost:
    """Add up a compiled circuit's gates, with the times and errors of the target."""
    free_at: dict[int, float] = defaultdict(float)
    survival, two_qubit_gates = 1.0, 0
    for step in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in step.qubits)
        two_qubit_gates += len(qubits) == 2 and step.name != "barrier"
        known = target[step.name].get(qubits) if step.name in target else None
        seconds = getattr(known, "duration", None) or 0
        if step.name == "delay" and isinstance(step.params[0], int | float):
            units = {"dt": target.dt or 0, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
            seconds = step.params[0] * units.get(step.operation.unit, 0)
        end = max((free_at[qubit] for qubit in qubits), default=0) + seconds
        free_at.update(dict.fromkeys(qubits, end))
        if step.name != "measure":
            survival *= 1 - (getattr(known, "error", None) or 0)
    seconds = max(free_at.values(), default=0)
    return Cost(two_qubit_gates, circuit.depth(), seconds, survival)


def shots_taken(shots: int, options: dict) -> int:
    """The shots that a circuit really gets: twirling rounds them up, or sets them."""
    twirling = options.get("twirling", {})
    if not (twirling.get("enable_gates") or twirling.get("enable_measure")):
        return shots
    module = require("qiskit_ibm_runtime.executor.calculate_twirling_shots")
    names = ("num_randomizations", "shots_per_randomization")
    n, each = module.calculate_twirling_shots(
        shots, *(twirling.get(name, "auto") for name in names)
    )
    return n * each


def charge(costs: list[Cost], shots: int, options: dict) -> Charge:
    """The bill for one job: IBM's quick formula, or its full one where that is more."""
    pause = options.get("execution", {}).get("rep_delay") or REP_DELAY
    one_shot_each = sum(max(SECONDS_PER_SHOT, pause + cost.seconds) for cost in costs)
    gates = sum(cost.two_qubit_gates for cost in costs)
    seconds = SECONDS_PER_JOB + shots * one_shot_each
    return Charge(len(costs), len(costs) * shots, gates, seconds)


def check_budget(
    charges: list[Charge],
    earlier: list[Charge],
    budget: float,
    name: str,
    record: Path | None,
) -> None:
    """Refuse jobs that, with the earlier ones, would pass the budget."""
    if not charges:
        return
    circuits, shots, _, seconds = map(sum, zip(*charges, strict=True))
    spent = sum(charge.seconds for charge in earlier)
    if spent + seconds > budget + 1e-9:
        # A new device without the record would pay again for the jobs in it.
        keep = f", record={str(record)!r}" if record and record.exists() else ""
        raise BudgetError(
            f"This needs about {seconds:,.0f} s ({seconds / 60:,.1f} min) on {name}: "
            f"{len(charges):,} job(s), {circuits:,} circuits and {shots:,} shots. The "
            f"budget has {budget - spent:,.0f} s left, so none of them was sent. Use "
            "fewer rows, rounds or shots; or, if the circuits are shallow, fit without "
            "a backend, and set one only to predict; or allow it with "
            f"backend=qtutor.Device(backend, budget={math.ceil(spent + seconds)}"
            f"{keep}). "
            "Device(backend, dry_run=True) shows a bill for free."
        )


def pack(
    rows: list[Row], costs: list[Cost], shots: int, most_circuits: int
) -> list[list[Row]]:
    """Fill each job with rows until one of the limits stops it."""
    jobs: list[list[Row]] = []
    most_circuits, gates, depth = min(most_circuits, MAX_SHOTS // shots), 0, 0
    for row in rows:
        cost = costs[row[0]]
        gates, depth = gates + cost.two_qubit_gates, depth + cost.depth
        full = gates > MAX_TWO_QUBIT_GATES or depth > MAX_DEPTH
        if full or not jobs or len(jobs[-1]) >= most_circuits:
            jobs.append([])
            gates, depth = cost.two_qubit_gates, cost.depth
        jobs[-1].append(row)
    return jobs
