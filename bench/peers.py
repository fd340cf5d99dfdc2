#!/usr/bin/env python3
"""Times y = 2x + 1 from host to host on device 0: libgpx through ctypes, against PyTorch, CuPy and JAX.

All take turns in each round, in one process. Times are medians, and a ratio is the median of the rounds' ratios, with
their range. Every result is checked in full. A peer that is not installed, or has no GPU, is reported as absent.
"""

import argparse
import ctypes
import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char, c_char_p, c_int64, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]

HERE = Path(__file__).resolve().parent
FULL_MIB = 1024
ARG_SPLIT, ARG_COUNT = 1, 4
RING_SLOTS = 3
RING_PIECES = 32
CHECK_ITEMS = 1 << 18


# The structs are sized, so the fields that this program leaves at zero may be left off their ends.
class Arg(ctypes.Structure):
    _fields_ = (
        ("kind", c_uint32),
        ("edge", c_uint32),
        ("source", c_void_p),
        ("destination", c_void_p),
        ("size", c_uint64),
        ("stride", c_int64),
    )


class Job(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint64),
        ("items", c_uint64),
        ("args", POINTER(Arg)),
        ("arg_count", c_uint32),
        ("arg_size", c_uint32),
        ("kernel", c_void_p),
    )


class GroupOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint64),
        ("devices", POINTER(c_void_p)),
        ("device_count", c_uint32),
        ("host_threads", c_uint32),
    )


class DeviceInfo(ctypes.Structure):
    _fields_ = (("struct_size", c_uint64), ("name", c_char * 256))


class Library:
    def __init__(self, path: Path) -> None:
        self.calls = ctypes.CDLL(str(path))
        self.calls.gpx_last_error.restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        if self.calls[name](*arguments) != 0:
            sys.exit(f"{name}: {self.calls.gpx_last_error().decode(errors='replace')}")

    def is_under_gpx_sim(self) -> bool:
        self.calls.gpx_driver_symbol.restype = c_void_p
        return self.calls.gpx_driver_symbol(b"gpx_sim_controls") is not None

    def device_name(self) -> str:
        info = DeviceInfo(sizeof(DeviceInfo))
        self.call("gpx_device_query", 0, byref(info))
        return bytes(info.name).decode()


@dataclass
class Contender:
    name: str
    run: Callable[[], Floats]
    target: float = 0  # how many times as fast libgpx is meant to be
    seconds: list[float] = field(default_factory=list)


class AbsentError(Exception):
    """Why a peer cannot run here."""


@contextmanager
def libgpx(library: Library, x: Floats, y: Floats) -> Iterator[Contender]:
    device, group, module, kernel = c_void_p(), c_void_p(), c_void_p(), c_void_p()
    library.call("gpx_device_open", 0, byref(device))
    library.call("gpx_group_open", byref(GroupOptions(sizeof(GroupOptions), ctypes.pointer(device), 1)), byref(group))
    library.call("gpx_module_from_file", bytes(HERE / "kernels.ptx"), byref(module))
    library.call("gpx_module_kernel", module, b"scale", byref(kernel))

    def run() -> Floats:
        args = (Arg * 3)(
            Arg(ARG_SPLIT, source=x.ctypes.data, size=x.itemsize),
            Arg(ARG_SPLIT, destination=y.ctypes.data, size=y.itemsize),
            Arg(ARG_COUNT, size=8),
        )
        library.call("gpx_scatter_gather", group, byref(Job(sizeof(Job), x.size, args, len(args), sizeof(Arg), kernel)))
        return y

    yield Contender("libgpx", run)
    library.calls.gpx_module_release(module)
    library.calls.gpx_group_release(group)
    library.calls.gpx_device_release(device)


def load(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise AbsentError(error) from error


def pytorch(x: Floats, y: Floats) -> list[Contender]:
    torch = load("torch")
    if not torch.cuda.is_available():
        raise AbsentError("it finds no GPU")
    source, destination = torch.from_numpy(x), torch.from_numpy(y)

    def plainly() -> Floats:
        destination.copy_(source.cuda().mul_(2).add_(1))
        return y

    pieces = list(zip(source.chunk(RING_PIECES), destination.chunk(RING_PIECES), strict=True))
    slots = [(torch.cuda.Stream(), torch.empty(len(pieces[0][0]), pin_memory=True)) for _ in range(RING_SLOTS)]

    def through_ring() -> Floats:
        for index in range(len(pieces) + RING_SLOTS):
            stream, pinned = slots[index % RING_SLOTS]
            if index >= RING_SLOTS:
                stream.synchronize()
                pieces[index - RING_SLOTS][1].copy_(pinned)
            if index < len(pieces):
                pinned.copy_(pieces[index][0])
                with torch.cuda.stream(stream):
                    pinned.copy_(pinned.cuda(non_blocking=True).mul_(2).add_(1), non_blocking=True)
        return y

    return [Contender(f"PyTorch {torch.__version__}", plainly, 5), Contender("PyTorch, pinned ring", through_ring, 2.5)]


def cupy(x: Floats, y: Floats) -> list[Contender]:
    cp = load("cupy")
    if not cp.is_available():
        raise AbsentError("it finds no GPU")
    scale = cp.ElementwiseKernel("float32 x", "float32 y", "y = 2 * x + 1")

    def run() -> Floats:
        scale(cp.asarray(x)).get(out=y)
        return y

    return [Contender(f"CuPy {cp.__version__}", run, 5)]


def jax(x: Floats, _y: Floats) -> list[Contender]:
    """JAX cannot write into an array that exists, so its time includes making a new one."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module = load("jax")
    if module.default_backend() != "gpu":
        raise AbsentError("it finds no GPU")
    scale = module.jit(lambda values: 2 * values + 1)
    return [Contender(f"JAX {module.__version__}", lambda: np.asarray(scale(module.device_put(x))), 5)]


def race(contenders: list[Contender], x: Floats, y: Floats, rounds: int) -> None:
    parts = [slice(start, start + CHECK_ITEMS) for start in range(0, x.size, CHECK_ITEMS)]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:

        def take_turn(contender: Contender) -> float:
            list(threads.map(lambda part: y[part].fill(np.nan), parts))
            start = time.perf_counter()
            result = contender.run()
            seconds = time.perf_counter() - start
            if not all(threads.map(lambda part: np.array_equal(result[part], 2 * x[part] + 1), parts)):
                sys.exit(f"wrong result from {contender.name}")
            return seconds

        for contender in contenders:
            take_turn(contender)
        for number in range(rounds):
            for contender in contenders if number % 2 else reversed(contenders):
                contender.seconds.append(take_turn(contender))


def report(ours: Contender, peers: list[Contender], *, judged: bool) -> None:
    print(f"  {ours.name:24} {statistics.median(ours.seconds) * 1e3:8.1f} ms")
    for peer in peers:
        ratios = [theirs / own for theirs, own in zip(peer.seconds, ours.seconds, strict=True)]
        ratio = statistics.median(ratios)
        verdict = ("met" if ratio >= peer.target else "MISSED") if judged else "not judged"
        print(
            f"  {peer.name:24} {statistics.median(peer.seconds) * 1e3:8.1f} ms  / libgpx {ratio:6.2f}"
            f" ({min(ratios):.2f} to {max(ratios):.2f})  target >= {peer.target:g}: {verdict}"
        )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--library", type=Path, default=HERE.parent / "build/lib/libgpx.so", help="default: %(default)s"
    )
    parser.add_argument("--mib", type=positive, default=FULL_MIB, help="the size of x (default: %(default)s)")
    parser.add_argument("--rounds", type=positive, default=5, help="timed rounds (default: %(default)s)")
    options = parser.parse_args()
    try:
        library = Library(options.library.resolve())
    except OSError as error:
        parser.error(f"{error}; build libgpx, or give --library")

    name = library.device_name()
    simulated, bare = "gpx-sim simulated" in name, not library.is_under_gpx_sim()
    kind = "GPU" if bare else "simulated device" if simulated else "view of one GPU"
    note = " All times are simulated." if simulated else ""
    print(f"Ran on 1 {kind} ({name}; CPUs: {len(os.sched_getaffinity(0))}).{note}")
    print(f"y = 2x + 1 over {options.mib} MiB of NumPy memory", flush=True)

    x = np.random.default_rng(1).random(options.mib << 18, dtype=np.float32)
    y = np.empty_like(x)
    peers: list[Contender] = []
    for label, make in (("PyTorch", pytorch), ("CuPy", cupy), ("JAX", jax)):
        try:
            if simulated:
                raise AbsentError("it cannot run on the simulator")
            peers += make(x, y)
        except AbsentError as reason:
            print(f"  {label} is absent: {reason}", flush=True)
    with libgpx(library, x, y) as ours:
        race([ours, *peers], x, y, options.rounds)
    report(ours, peers, judged=bare and options.mib == FULL_MIB)


if __name__ == "__main__":
    main()
