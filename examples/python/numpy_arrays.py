"""Runs saxpy over NumPy arrays on every GPU. Usage: numpy_arrays.py LIBGPX.so SAXPY.ptx"""

import ctypes
import os
import sys

import numpy as np
import numpy.typing as npt
from libgpx import ARG_COUNT, ARG_SPLIT, ARG_VALUE, Arg, Job, Library

Floats = npt.NDArray[np.float32]


def saxpy(gpx: Library, gpus: ctypes.c_void_p, kernel: ctypes.c_void_p, a: float, x: Floats, y: Floats) -> None:
    """y += a * x, in place. Slices with any step need no copy."""
    if x.dtype != np.float32 or y.dtype != np.float32 or x.ndim != 1 or x.shape != y.shape:
        raise ValueError("x and y must be float32 vectors of one length")
    if not y.flags.writeable or (len(x) > 1 and 0 in x.strides + y.strides):
        raise ValueError("y must be writeable, and neither may be broadcast")

    scale = ctypes.c_float(a)
    args = (Arg * 4)(
        Arg(ARG_COUNT),
        Arg(ARG_VALUE, source=ctypes.addressof(scale), size=ctypes.sizeof(scale)),
        Arg(ARG_SPLIT, source=x.ctypes.data, size=x.itemsize, stride=x.strides[0]),
        Arg(ARG_SPLIT, source=y.ctypes.data, to=y.ctypes.data, size=y.itemsize, stride=y.strides[0]),
    )
    job = Job(ctypes.sizeof(Job), len(x), args, len(args), ctypes.sizeof(Arg), kernel)
    gpx.call("gpx_scatter_gather", gpus, ctypes.byref(job))


def main(library: str, ptx: str) -> None:
    gpx = Library(library)
    gpus = gpx.make("gpx_group_open", None)
    module = gpx.make("gpx_module_from_file", os.fsencode(ptx))
    kernel = gpx.make("gpx_module_kernel", module, b"saxpy")

    x = np.arange(100_000, dtype=np.float32)
    y = np.ones_like(x)
    saxpy(gpx, gpus, kernel, 2, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)

    expected = y.copy()
    expected[::2] += 3 * x[::-2]
    saxpy(gpx, gpus, kernel, 3, x[::-2], y[::2])
    np.testing.assert_array_equal(y, expected)
    print("whole arrays and slices agree with NumPy")

    gpx.release("module", module)
    gpx.release("group", gpus)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
