"""A Dask scheduler and one-thread workers as separate processes that listen on loopback only."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_START_SECONDS = 120


class LoopbackCluster:
    """A running scheduler at `address`. Each process works in an empty folder of its own."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        contact = Path(cleanup.enter_context(TemporaryDirectory())) / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", str(contact))
        deadline = time.monotonic() + _START_SECONDS
        while not (contact.exists() and contact.read_text().endswith("}")):
            if self.scheduler.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("the Dask scheduler did not start")
            time.sleep(0.05)
        self.address: str = json.loads(contact.read_text())["address"]

    def add_worker(self) -> subprocess.Popen[bytes]:
        """Start a worker that nothing restarts."""
        return self._start("dask_worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")

    def _start(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        folder = self._cleanup.enter_context(TemporaryDirectory())
        command = [sys.executable, "-m", f"distributed.cli.{program}", *arguments, *_LOOPBACK]
        process = self._cleanup.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        self._cleanup.callback(process.kill)
        return process


@contextmanager
def loopback_cluster() -> Iterator[LoopbackCluster]:
    """A scheduler without workers. All processes end with the block."""
    with ExitStack() as cleanup:
        yield LoopbackCluster(cleanup)
