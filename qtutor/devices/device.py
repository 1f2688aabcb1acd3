"""A backend with a budget, a bill and a record."""

import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Self

from ..checks import check_count, check_positive, require
from .bill import Charge, check_budget
from .experiment import Counts, Row, Runs
from .providers import uses_sampler
from .record import Record
from .request import Compiled, Request
from .saving import LeftBehind, keep_out_of_pickles
from .simulators import is_from, is_local

if TYPE_CHECKING:
    import pandas as pd
    from qiskit.providers import BackendV2
    from qiskit_ibm_runtime import Batch

DEFAULT_BUDGET = 120
_bare_records: dict[str, Record] = {}  # by name, for remote backends passed bare


class Device:
    """A backend with a budget, a bill and a record. It goes wherever ``backend=`` does.

    Copies and clones of a model share its device. It works in one process only: a
    model that is saved, or sent to a worker, leaves it behind and refuses to run.

    Parameters
    ----------
    backend : qiskit.providers.BackendV2
        A real device, a device model or Aer.
    budget : float, optional
        Seconds of device time for all that is sent. A fit or prediction that would
        pass it is refused before its first job. The default is 120 for a remote
        backend, and no limit for a local one. ``math.inf`` lifts it.
    record : path, optional
        A folder for each job's id and counts. If it holds an earlier run, the same
        calls in the same order resume it: finished jobs are replayed, a queued one
        is collected, and only the rest is sent. By default a remote backend writes
        to a new folder in your user data folder, and a local one writes nothing.
    dry_run : bool, default=False
        Send nothing and record nothing, but fill ``bill``, whatever the budget.
        Results come from simulated shots without noise.
    layout : sequence of int, optional
        The physical qubits to start on. A circuit of n qubits takes the first n.
    options : dict, optional
        For IBM's sampler, such as ``{"twirling": {"enable_gates": True}}``, or for
        the ``run`` of another maker's backend.
    batch : qiskit_ibm_runtime.Batch, optional
        The batch to send jobs in.
    circuits_per_job : int, optional
        Makes jobs smaller than the backend's limits do.
    on_send : callable, optional
        Called with each new job's id, once that is in the record and before the
        counts are awaited. An exception stops the run there, as Ctrl-C would.

    Attributes
    ----------
    bill : pandas.DataFrame
        A row for each job sent, with its total ``circuits``, ``shots``,
        ``two_qubit_gates`` and estimated ``seconds``. A replayed job costs nothing.
    record : pathlib.Path or None
        The record's folder.

    Examples
    --------
    >>> from qiskit_aer import AerSimulator
    >>> from qtutor import HadamardClassifier
    >>> device = Device(AerSimulator(), budget=60)
    >>> model = HadamardClassifier(shots=1000, backend=device)
    >>> _ = model.fit([[0, 1], [1, 0]], [0, 1]).predict([[0, 2], [2, 0]])
    >>> device.bill[["circuits", "shots", "seconds"]]
       circuits  shots  seconds
    0         2   2000      2.7
    """

    def __init__(
        self,
        backend: "BackendV2",
        *,
        budget: float | None = None,
        record: str | os.PathLike | None = None,
        dry_run: bool = False,
        layout: Sequence[int] | None = None,
        options: dict | None = None,
        batch: "Batch | None" = None,
        circuits_per_job: int | None = None,
        on_send: Callable[[str], object] | None = None,
    ) -> None:
        if isinstance(backend, LeftBehind):
            backend.refuse()
        if not isinstance(backend, require("qiskit.providers").BackendV2):
            raise TypeError(
                "backend must be a Qiskit backend object, such as AerSimulator(), "
                f"got {backend!r}."
            )
        if not (is_local(backend) or is_from(backend, "qiskit.providers.basic")):
            keep_out_of_pickles(type(backend))
        if budget is None:
            budget = math.inf if is_local(backend) else DEFAULT_BUDGET
        if budget not in (0, math.inf):  # 0 allows replays alone
            check_positive("budget", budget)
        if layout is not None:
            last = (backend.num_qubits or math.inf) - 1
            layout = [check_count("A qubit of layout", q, 0, last) for q in layout]
            if len(set(layout)) < len(layout):
                raise ValueError(f"layout names a qubit twice: {layout}.")
        if not isinstance(options, dict | None):
            raise TypeError(f"options must be a dict, got {type(options).__name__}.")
        if batch and not (uses_sampler(backend) and batch.backend() == backend.name):
            raise ValueError(f"batch must be an IBM Batch opened on {backend.name}.")
        if circuits_per_job is not None:
            check_count("circuits_per_job", circuits_per_job)
        self.backend, self.budget, self.dry_run = backend, budget, dry_run
        self.layout, self.options, self.batch = layout, deepcopy(options or {}), batch
        self.circuits_per_job, self.on_send = circuits_per_job, on_send
        kept = record is not None or not (dry_run or is_local(backend))
        self._record = Record(record) if kept else None
        self._charges: list[Charge] = []
        self._compiled: Compiled = {}
        self._process, self._lock = os.getpid(), RLock()
        self._in_call = self._announced = self._rehearsing = False

    @property
    def name(self) -> str:
        """The backend's name."""
        return self.backend.name

    @property
    def record(self) -> Path | None:
        return self._record.folder if self._record else None

    @property
    def bill(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self._charges, columns=Charge._fields)
        return table.astype(Charge.__annotations__)

    def __repr__(self) -> str:
        return f"Device({self.name}, budget={self.budget:g}, dry_run={self.dry_run})"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def __reduce__(self) -> tuple:
        return LeftBehind, (self.name,)

    # The rest is what a Runner asks of its device.

    @classmethod
    def _for_one_call(cls, backend: "BackendV2", compiled: Compiled) -> Self:
        """A new budget for a bare backend. All its calls share a record."""
        device = cls(backend)
        device._compiled = compiled
        if device._record:
            device._record = _bare_records.setdefault(backend.name, device._record)
        return device

    @contextmanager
    def _call(self) -> Iterator[bool]:
        """Hold the device for one call, and tell whether it is the outermost.

        If that is cut short, a named record is wound back, so that trying it again
        resumes it. So is any record, if nothing was sent: a rerun may omit the call.
        """
        if os.getpid() != self._process:
            LeftBehind(self.name).refuse()
        with self._lock:
            outermost, self._in_call = not self._in_call, True
            record, n_sent = self._record if outermost else None, len(self._charges)
            before = copy(record)
            try:
                yield outermost
            except BaseException as error:
                if record and before and (record.named or len(self._charges) == n_sent):
                    record.asked = before.asked
                if record and record.folder.exists():
                    error.add_note(
                        "The jobs so far are kept. To resume, run again with "
                        f"qtutor.Device(backend, record={str(record.folder)!r})."
                    )
                raise
            finally:
                self._in_call = not outermost

    def _seed_for(self, call: Callable[[], str]) -> list[int] | None:
        """The seed that the record keeps for an unseeded call, if there is a record."""
        return self._record.seed_for(call()) if self._record else None

    def _rehearse(self, work: Callable[["Device"], object]) -> None:
        """Do the work on a dry twin, and refuse it if its bill passes the budget."""
        if self.budget < math.inf and not self.dry_run:
            twin = object.__new__(type(self))
            vars(twin).update(vars(self), dry_run=True, _rehearsing=True)
            twin._charges, twin._record = [], copy(self._record)
            with warnings.catch_warnings(action="ignore"):
                work(twin)
            check_budget(
                twin._charges, self._charges, self.budget, self.name, self.record
            )

    def _counts(
        self, runs: list[Runs], shots: int, seed: int
    ) -> Iterator[tuple[Row, Counts]] | None:
        """Bill the runs, and give their counts: None in a dry run that lacks some."""
        request = Request(self, self._record, self._compiled, runs, shots)
        charges = [job.charge for job in request.jobs if job.charge]
        if not self.dry_run:
            check_budget(charges, self._charges, self.budget, self.name, self.record)
        elif not all(job.entry.get("counts") for job in request.jobs):
            self._charges += charges
            if not self._announced:
                self._announced = True
                warnings.warn(
                    f"This is a dry run: nothing is sent to {self.name}, and the "
                    "results are simulated, without noise.",
                    stacklevel=2,
                )
            return None
        return request.counts(seed, self._charges.append)
