"""Progress of long work, for whoever asks to hear of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Call `listener(description, done, total)` as the work started inside this block advances."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def advance(description: str | None, done: int, total: int) -> None:
    """Tell the listener, if there is one."""
    if description and (listener := _listener.get()):
        listener(description, done, total)
