"""The library's callbacks, and how an exception gets from inside one to the caller."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from ._library import NoteCallback, ProgressCallback, decode
from ._results import Progress

_GUARDED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


class Listener:
    """Gathers notes and passes on progress. A run takes place inside `with listener:`.

    Python runs a signal's handler at its next instruction, which during a run is the first of a
    callback: outside any `try`, where ctypes would print the exception and drop it. So handlers are
    wrapped for the length of a run. What they raise cancels it, and is raised again at the end.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.progress: Callable[[Progress], object] | None = None
        self.on_note = NoteCallback(lambda _, text: self.notes.append(decode(text)))
        self.on_progress = ProgressCallback(self._should_cancel)
        self._raised: BaseException | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> None:
        self.notes.clear()
        if threading.current_thread() is threading.main_thread():
            for number in _GUARDED_SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, partial(self._call, handler))

    def __exit__(self, *_: object) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        raised, self._raised = self._raised, None
        if raised is not None:
            raise raised

    def _call(self, function: Callable[..., object], *arguments: object) -> bool:
        try:
            return bool(function(*arguments))
        except BaseException as exception:
            self._raised = exception
            return True

    def _should_cancel(self, _: object, pointer: Any) -> bool:
        if self.progress is not None and self._raised is None:
            state = Progress(*(getattr(pointer.contents, name) for name in Progress._fields))
            if self._call(self.progress, state):
                return True
        return self._raised is not None
