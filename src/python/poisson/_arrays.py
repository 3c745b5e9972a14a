"""Describes NumPy, CuPy, PyTorch and other arrays to the library, and makes arrays like them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import lru_cache
from math import gcd, prod
from typing import Any, NamedTuple

import numpy as np

from . import _dlpack
from ._library import CPU, CUDA, Array, InputError

_PRECISIONS = {np.dtype("f8").str[1:]: 0, np.dtype("f4").str[1:]: 1}
_NATIVE_ORDERS = ("=", np.dtype("f8").str[0])
_LEGACY_STREAM = 1  # As both exchange protocols, and CUDA itself, spell the default stream.


class View(NamedTuple):
    """An array as the library takes it."""

    array: Array
    shape: tuple[int, ...]
    owner: object  # Keeps the memory alive.


def is_array(value: object) -> bool:
    protocols = ("__array__", "__dlpack__", "__cuda_array_interface__")
    return not isinstance(value, np.generic) and any(hasattr(value, name) for name in protocols)


def family(value: Any) -> str:
    """The top-level module of an array's type, or of the CuPy or PyTorch type it derives from."""
    return _family_of(value.__class__)


@lru_cache(maxsize=32)
def _family_of(kind: type) -> str:
    modules = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((name for name in modules if name in ("cupy", "torch")), modules[0])


def on_device(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return False
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in _dlpack.CUDA_DEVICES
    return hasattr(value, "__cuda_array_interface__")


def current_stream(value: Any) -> int:
    """The stream on which the library of a device array is now working; 0 is the default one."""
    name = family(value)
    if name == "cupy":
        return int(sys.modules[name].cuda.get_current_stream().ptr)
    if name == "torch":
        return int(sys.modules[name].cuda.current_stream(value.device).cuda_stream)
    return int(getattr(value, "__cuda_array_interface__", {}).get("stream") or 0)


def _describe(key: str, interface: dict[str, Any], memory: int, owner: object) -> View:
    shape, typestr = tuple(interface["shape"]), interface["typestr"]
    if not _is_native_float(typestr):
        raise InputError(f"{key}: the array's type is {typestr}; convert it to float64 or float32")
    if len(shape) > 3 or 0 in shape:
        raise InputError(f"{key}: the array's shape is {shape}; give (ny, nx) or (nz, ny, nx)")
    address, width = interface["data"][0], int(typestr[2:])
    strides = interface.get("strides") or [width * prod(shape[i + 1 :]) for i in range(len(shape))]
    if gcd(address, *strides) % width:
        raise InputError(f"{key}: the array's values are not aligned; give a copy of it")
    if not any(strides) and prod(shape) > 1:  # The library would take it for a dense array.
        raise InputError(f"{key}: the array repeats one value; give that number, or a copy")
    steps = tuple([stride // width for stride in reversed(strides)])
    array = Array(address, shape[::-1], steps, _PRECISIONS[typestr[1:]], memory)
    return View(array, shape, owner)


def _is_native_float(typestr: str) -> bool:
    return typestr[0] in _NATIVE_ORDERS and typestr[1:] in _PRECISIONS


def _device_interface(
    value: Any, stream_for: Callable[[Any], int]
) -> tuple[dict[str, Any], object]:
    if interface := getattr(value, "__cuda_array_interface__", None):
        return interface, value
    capsule = value.__dlpack__(stream=stream_for(value) or _LEGACY_STREAM)
    return _dlpack.interface(capsule), capsule


def _as_numpy(value: Any) -> np.ndarray[Any, Any]:
    if isinstance(value, np.ndarray) or hasattr(value, "__array__"):
        return np.asarray(value)
    return np.from_dlpack(value) if hasattr(value, "__dlpack__") else np.asarray(value)


def _as_floats(value: Any) -> Any:
    """A CuPy array or a PyTorch tensor of any real type, as one whose memory can be read."""
    if family(value) == "cupy" and value.dtype.kind in "biuf" and value.dtype.char not in "fd":
        return value.astype("float64")
    if family(value) == "torch" and not value.is_complex():
        value = value.detach().resolve_neg()
        return value if value.is_floating_point() and value.element_size() >= 4 else value.double()
    return value


def input_view(key: str, value: Any, stream_for: Callable[[Any], int]) -> View:
    """Borrows an array of floats. Any other real type is converted, where its library is known."""
    value = _as_floats(value)
    if on_device(value):
        interface, owner = _device_interface(value, stream_for)
        return _describe(key, interface, CUDA, owner)
    if family(value) == "numpy" and hasattr(value, "mask") and value.mask.any():
        raise InputError(f"{key}: the array has masked values; fill them in")
    host = _as_numpy(value)
    usable = _is_native_float(host.dtype.str) and host.flags.aligned and any(host.strides)
    if host.dtype.kind in "biuf" and not usable:
        host = host.astype(np.float64, order="C")
    return _describe(key, host.__array_interface__, CPU, host)


def output_view(value: Any, stream_for: Callable[[Any], int]) -> View:
    """Describes an array that is to be written, and so cannot be converted."""
    if not is_array(value):
        raise InputError(f"out: a {type(value).__name__} is no array; give one of floats")
    if family(value) == "torch":
        value = value.detach()
    if on_device(value):
        memory, (interface, owner) = CUDA, _device_interface(value, stream_for)
    elif hasattr(value, "__array_interface__"):
        memory, interface, owner = CPU, value.__array_interface__, value
    else:
        owner = _as_numpy(value)
        memory, interface = CPU, owner.__array_interface__
    if interface["data"][1]:
        raise InputError("out: the array is read-only; give one that can be written")
    return _describe("out", interface, memory, owner)


def across_axis(view: View, axis: int) -> View:
    """The data of a side, given without that side's axis, as one layer of the grid."""
    for members in (view.array.size, view.array.stride):
        members[axis + 1 :] = members[axis:2]
    view.array.size[axis] = 1
    return view


def empty_like(model: Any, shape: tuple[int, ...], precision: str) -> Any:
    """A new array of the model's library and on its device; NumPy's unless CuPy's or PyTorch's."""
    name = family(model)
    if name == "torch":
        torch = sys.modules[name]
        return torch.empty(shape, dtype=getattr(torch, precision), device=model.device)
    if name == "cupy":
        with model.device:
            return sys.modules[name].empty(shape, dtype=precision)
    return np.empty(shape, dtype=precision)
