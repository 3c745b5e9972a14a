"""A solve makes a CUDA context only on the device that it uses, and leaves the caller's current."""

import ctypes

import pytest

import poisson

pytestmark = pytest.mark.cuda
PLATE = {"size": (33, 33), "source": 1}


def call(driver, name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def current_context(driver):
    context = ctypes.c_void_p()
    call(driver, "cuCtxGetCurrent", ctypes.byref(context))
    return context.value


def has_context(driver, device):
    flags, active = ctypes.c_uint(), ctypes.c_int()
    call(driver, "cuDevicePrimaryCtxGetState", device, ctypes.byref(flags), ctypes.byref(active))
    return bool(active.value)


def test_only_the_device_in_use_is_touched(backend):
    driver, last = ctypes.CDLL("libcuda.so.1"), poisson.device_count() - 1
    assert poisson.solve(**PLATE, backend=backend, device=last).report.ok
    assert [has_context(driver, device) for device in range(last + 1)] == [False] * last + [True]
    assert current_context(driver) is None

    own = ctypes.c_void_p()
    call(driver, "cuCtxCreate_v2", ctypes.byref(own), 0, 0)
    assert poisson.solve(**PLATE, backend=backend, device=last).report.ok
    assert current_context(driver) == own.value
