"""The library's callbacks, and how an exception gets from inside one to the caller."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` makes enums, 20 times slower.
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ._library import NoteCallback, ProgressCallback, decode
from ._results import Progress

_SIGNALS = tuple(_signal.valid_signals())


class Listener:
    """Gathers notes and passes on progress. Calls that can call back go inside `with listener:`.

    Python runs a signal's handler at its next instruction, which during a run is the first of a
    callback: outside any `try`, where ctypes would print the exception and drop it. So all handlers
    are wrapped for the length of a run. What they raise cancels it, and is raised again at the end.
    """

    def __init__(self, progress: Callable[[Progress], object] | None) -> None:
        self.notes: list[str] = []
        self.on_note = NoteCallback(lambda _, text: self.notes.append(decode(text)))
        self.on_progress = ProgressCallback(self._should_cancel)
        self.listening = False
        self._progress = progress
        self._raised: BaseException | None = None
        self._guarded: set[int] = set()

    def __enter__(self) -> None:
        self._raised = None
        self._guard_handlers()
        self.listening = True

    def __exit__(self, *_: object) -> None:
        self.listening = False
        while self._guarded:
            number = self._guarded.pop()
            # A handler that was installed during the run stays.
            if isinstance(guard := _signal.getsignal(number), _Guard):
                _signal.signal(number, guard.handler)
        raised, self._raised = self._raised, None
        if raised is not None:
            raise raised

    def call(self, function: Callable[..., object], *arguments: object) -> bool:
        """Runs the user's code. Returns whether it gave a true value, or raised."""
        try:
            return bool(function(*arguments))
        except BaseException as exception:
            if self._raised not in (None, exception):
                exception.__context__ = self._raised
            self._raised = exception
            return True
        finally:
            self._guard_handlers()  # It may have installed another.

    def _guard_handlers(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        for number, handler in zip(_SIGNALS, map(_signal.getsignal, _SIGNALS)):
            if callable(handler) and not (type(handler) is _Guard and handler.listener.listening):
                self._guarded.add(number)
                _signal.signal(number, _Guard(self, handler))

    def _should_cancel(self, _: object, pointer: Any) -> bool:
        if self._progress is not None and self._raised is None:
            state = Progress(*(getattr(pointer.contents, name) for name in Progress._fields))
            if self.call(self._progress, state):
                return True
        return self._raised is not None


class _Guard(NamedTuple):
    """Stands in for a signal's handler. One that outlives its run only passes the call on."""

    listener: Listener
    handler: Callable[..., object]

    def __call__(self, *arguments: object) -> None:
        if self.listener.listening:
            self.listener.call(self.handler, *arguments)
        else:
            self.handler(*arguments)
