"""What the tests share. They run on any number of devices, simulated or real."""

import subprocess
import sys
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import libgpx as gpx
import numpy as np
import numpy.typing as npt

HERE = Path(__file__).resolve().parent
KERNELS = gpx.Module.from_file(HERE / "kernels.ptx")
SAXPY = KERNELS["saxpy"]
N = 1003
# A job of so many items of "count_items" in chunks of one block, or a loop of so many passes, takes days.
ENDLESS = 1 << 46

same = np.testing.assert_array_equal


def floats(n: int = N) -> npt.NDArray[np.float32]:
    return np.arange(n, dtype=np.float32)


def ints(n: int = N) -> npt.NDArray[np.int32]:
    return np.random.default_rng(n).integers(-999, 999, n, dtype=np.int32)


def run_python(*arguments: str, typed: str = "") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, *arguments]
    return subprocess.run(command, input=typed, cwd=HERE, capture_output=True, text=True, timeout=120)


@contextmanager
def skipped_if_unsupported() -> Iterator[None]:
    try:
        yield
    except gpx.Error as error:
        if error.status != "GPX_ERROR_UNSUPPORTED":
            raise
        raise unittest.SkipTest(str(error)) from None


class Tensor:
    """Has DLPack and no buffer protocol, like PyTorch's."""

    def __init__(self, array: Any, device: tuple[int, int] = (1, 0)) -> None:
        self.array, self.device = array, device

    def __dlpack__(self, *, stream: int | None = None, **options: object) -> object:
        self.stream = stream
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device
