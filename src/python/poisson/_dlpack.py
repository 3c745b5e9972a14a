"""Reads the description of an array from a DLPack capsule."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

CUDA_DEVICES = (2, 13)  # Device and managed memory.
_KINDS = {0: "i", 1: "u", 2: "f", 4: "bfloat", 5: "c", 6: "b"}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_open_capsule = ctypes.PYFUNCTYPE(POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def interface(capsule: object) -> dict[str, Any]:
    """The array in the terms of `__cuda_array_interface__`.

    The capsule is not consumed: it keeps the memory alive, and releases it when it is collected.
    """
    tensor = _open_capsule(capsule, b"dltensor").contents
    width = tensor.bits // 8
    return {
        "data": ((tensor.data or 0) + tensor.byte_offset, False),
        "shape": tuple(tensor.shape[: tensor.ndim]),
        "strides": [s * width for s in tensor.strides[: tensor.ndim]] if tensor.strides else None,
        "typestr": f"={_KINDS.get(tensor.code, '?')}{width}",
    }
