"""The rules for cards, with simulated ones: torch reports two, and the work itself stays on the CPU."""

import pickle
import threading

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import graphkernels as gk
from graphkernels.batch import Batch
from graphkernels.execution.plan import compute_matrix
from graphkernels.execution.runner import run
from graphkernels.execution.tasks import CancelledError, report_notices, run_task
from graphkernels.solvers import devices
from graphkernels.solvers.devices import batch_bytes, choose_device, owning, resolve_device, within_memory
from graphkernels.solvers.walks import batched
from graphkernels.support.memory import TooLargeError
from tests.samples import random_graphs

CARD = torch.device("cuda", 0)
GRAPHS = random_graphs(0, 12, weighted=True)
HOUR = 3600


@pytest.fixture
def cards(monkeypatch):
    """As in torch, each thread has its own current card."""
    chosen = threading.local()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: getattr(chosen, "index", 0))
    return chosen


@pytest.fixture
def notices():
    heard = []
    with report_notices(heard.append):
        yield heard


def unsupported():
    raise RuntimeError("CUDA error: no kernel image is available\nCompile with more flags")


def test_auto_takes_a_card_that_agrees_on_a_long_job(cards, notices):
    assert choose_device("auto", HOUR, lambda device: [1, 2 + 1e-5 * (device.type == "cuda")]) == CARD
    assert notices == []


@pytest.mark.parametrize(
    ("seconds", "on_card", "reason"),
    [
        (5, pytest.fail, "the job is too small to gain"),
        (HOUR, unsupported, "a trial on it failed (CUDA error: no kernel image is available)"),
        (HOUR, lambda: [1, 2.1], "a trial on it disagreed with the CPU"),
        (HOUR, lambda: [1, np.nan], "a trial on it disagreed with the CPU"),
    ],
)
def test_otherwise_auto_stays_on_the_cpu_and_says_why(cards, notices, seconds, on_card, reason):
    assert choose_device("auto", seconds, lambda device: on_card() if device == CARD else [1, 2]).type == "cpu"
    assert notices == [f"using the CPU and not cuda:0, because {reason}"]


def test_a_named_device_or_a_machine_without_a_card_needs_no_trial(cards, notices, monkeypatch):
    assert [str(choose_device(name, 1, pytest.fail)) for name in ("cpu", "cuda:1")] == ["cpu", "cuda:1"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto", HOUR, pytest.fail).type == "cpu"
    assert notices == []


def test_threads_use_the_card_that_the_caller_chose(cards):
    cards.index = 1
    assert {device.index for _, device in run(lambda *_: resolve_device("cuda"), None, range(4), n_jobs=2)} == {1}
    with pytest.raises(gk.GraphKernelsError, match="cuda:2 was asked for"):
        resolve_device("cuda:2")


@pytest.mark.parametrize(("other", "waits"), [("cuda:0", True), ("cuda:1", False), ("cpu", False)])
def test_a_card_has_one_owner_and_waiting_for_it_can_be_cancelled(other, waits):
    def enter(_, device):
        with owning(device):
            return "entered"

    def cancelled(_, device):
        try:
            return run_task(enter, None, device, np.ones(1, bool))
        except CancelledError:
            return "waited"

    with owning(CARD), owning(CARD):
        [(_, outcome)] = run(cancelled, None, [torch.device(other)])
    assert outcome == ("waited" if waits else "entered")


def test_a_tile_shrinks_only_when_memory_runs_out(notices, monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", pytest.fail)

    def on_card_with(free):
        def attempt(budget):
            if budget > free:
                raise torch.OutOfMemoryError
            return budget

        return within_memory(CARD, attempt)

    assert on_card_with(2**31) == on_card_with(2**36) == batch_bytes(CARD)
    assert notices == []
    assert on_card_with(10**8) == 2**26
    assert len(notices) == 1 and "ran out of memory" in notices[0]
    with pytest.raises(TooLargeError, match="use the device cpu"):
        on_card_with(1000)


def walks_on(device, kernel):
    return batched.BatchedEngine(kernel.engine(Batch(GRAPHS), [kernel]), device)


@pytest.mark.parametrize("tottering", [True, False])
def test_walk_sums_survive_running_out_and_do_not_depend_on_their_batch(monkeypatch, notices, tottering):
    engine = walks_on("cpu", gk.MarginalizedKernel(tottering=tottering, tol=1e-4))
    expected = compute_matrix(engine, np.arange(12))
    product = batched.BatchedProduct

    def in_little_memory(system, rows, *arguments):
        if len(rows) > 5:
            raise torch.OutOfMemoryError
        return product(system, rows, *arguments)

    monkeypatch.setattr(batched, "BatchedProduct", in_little_memory)
    monkeypatch.setattr(devices, "_SMALLEST_BATCH_BYTES", 1)
    assert_allclose(compute_matrix(engine, np.arange(12)), expected, rtol=1e-12)
    assert sum("ran out of memory" in notice for notice in notices) == 1


def test_walk_sums_wait_for_the_card_once_in_many_steps(monkeypatch):
    engine = walks_on("cpu", gk.MarginalizedKernel(tottering=False))
    calls = []
    for owner, name in ((torch.Tensor, "__bool__"), (batched.BatchedProduct, "transitions")):

        def counted(*arguments, name=name, method=getattr(owner, name)):  # noqa: B008
            calls.append(name)
            return method(*arguments)

        monkeypatch.setattr(owner, name, counted)
    compute_matrix(engine, np.arange(12))
    assert calls.count("transitions") == devices.STEPS_PER_SYNC * calls.count("__bool__") > 0


def test_only_the_machine_that_solves_a_block_needs_the_card():
    sent = pickle.dumps(walks_on("cuda:99", gk.MarginalizedKernel()))
    with pytest.raises(gk.GraphKernelsError, match="cuda:99 was asked for"):
        compute_matrix(pickle.loads(sent), np.arange(2))
