"""Owns one poisson_simulation: its lifetime, its errors and the arrays that it borrows."""

from __future__ import annotations

import threading
import weakref
from ctypes import POINTER, byref
from typing import Any

from ._inputs import Input
from ._library import InputError, MachineError, decode, lib

_ERRORS = {1: MachineError, 2: InputError}


class Handle:
    """`with handle as pointer:` gives the sole use of the simulation."""

    def __init__(self) -> None:
        self._pointer: int = lib.poisson_create()
        if not self._pointer:
            raise MemoryError
        self._lock = threading.Lock()
        self._destroy = weakref.finalize(self, lib.poisson_destroy, self._pointer)
        # At exit another thread may still be solving, and the system frees everything anyway.
        self._destroy.atexit = False
        self.borrowed: dict[str, Input] = {}

    def __enter__(self) -> int:
        if not self._destroy.alive:
            raise InputError("the simulation is closed; create another")
        if not self._lock.acquire(blocking=False):
            raise InputError(
                "the simulation is busy; use it from one thread at a time, and not from `progress`"
            )
        return self._pointer

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def check(self, code: int) -> None:
        """Raises the error of a poisson_code, inside `with handle:`."""
        if code:
            raise _ERRORS.get(code, MachineError)(decode(lib.poisson_message(self._pointer)))

    def call(self, function: Any, *arguments: object) -> None:
        """Calls a function that returns a poisson_code."""
        with self as pointer:
            self.check(function(pointer, *arguments))

    def fetch(self, function: Any, structure: Any) -> Any:
        """Calls a function that gives a pointer to one of the simulation's structures."""
        result = POINTER(structure)()
        self.call(function, byref(result))
        return result.contents

    def close(self) -> None:
        if self._destroy.alive:
            with self:
                self._destroy()
                self.borrowed.clear()
