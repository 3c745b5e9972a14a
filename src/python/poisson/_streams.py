"""Makes the simulation's CUDA stream wait for the work that is still filling a device array.

Streams are given by their handles. Where a producer cannot order two streams itself, the host waits
for it, which costs little: a solve keeps the host waiting anyway.
"""

from __future__ import annotations

import ctypes
import sys
from functools import cache
from typing import Any

from ._arrays import family
from ._library import LEGACY_STREAM, MachineError


def handle_of(stream: Any) -> int:
    """Of a stream of PyTorch or CuPy, or of a handle."""
    return int(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))) or LEGACY_STREAM


def current(array: Any) -> int:
    """The stream on which the library of a device array is now working, as far as it tells."""
    stream = _library_stream(array)
    return (_declared_stream(array) or LEGACY_STREAM) if stream is None else handle_of(stream)


def wait(array: Any, consumer: int | None) -> None:
    """What the stream `consumer` is given from now on sees the array complete.

    None stands for a stream that is not yet known.
    """
    stream = _library_stream(array)
    if stream is not None:
        if handle_of(stream) != consumer:
            stream.synchronize()
    elif not _orders_itself(array, consumer or LEGACY_STREAM):
        declared = _declared_stream(array)
        if declared is not None and declared != consumer:
            _synchronize(declared)


def _library_stream(array: Any) -> Any:
    name = family(array)
    if name == "cupy":
        return sys.modules[name].cuda.get_current_stream()
    if name == "torch":
        return sys.modules[name].cuda.current_stream(array.device)
    return None


def _declared_stream(array: Any) -> int | None:
    stream = getattr(array, "__cuda_array_interface__", {}).get("stream")
    return None if stream is None else handle_of(stream)


def _orders_itself(array: Any, consumer: int) -> bool:
    """DLPack comes first, since JAX's `__cuda_array_interface__` neither waits nor has a stream."""
    if not hasattr(array, "__dlpack__"):
        return False
    try:
        array.__dlpack__(stream=consumer)
    except BufferError:  # As for a read-only array, which the other protocol can describe.
        if not hasattr(array, "__cuda_array_interface__"):
            raise
        return False
    return True


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _synchronize(stream: int) -> None:
    if status := _driver().cuStreamSynchronize(ctypes.c_void_p(stream)):
        raise MachineError(
            f"cannot wait for the stream {stream:#x} that an array names: CUDA error {status}; "
            "keep the stream alive for as long as the array"
        )
