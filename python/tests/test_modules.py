"""Modules, devices and launches."""

import ast
import gc
import unittest
from pathlib import Path
from typing import Any

import libgpx as gpx
import numpy as np
from fixtures import HERE, KERNELS, SAXPY, N, Tensor, floats, run_python, same, skipped_if_unsupported
from libgpx import COUNT, In, InOut, Out, _core

CALLER = """__device__ float value();
template <typename T> __global__ void fill(int n, T *x) { if (threadIdx.x < n) x[threadIdx.x] = value(); }"""


class Modules(unittest.TestCase):
    def source(self, text: str, *options: str) -> gpx.Module:
        with skipped_if_unsupported():
            return gpx.Module.from_source(text, *options)

    def test_a_kernel_keeps_its_module(self) -> None:
        saxpy, y = gpx.Module.from_image((HERE / "kernels.ptx").read_text())["saxpy"], floats()
        gc.collect()
        saxpy(COUNT, np.float32(2), In(floats()), InOut(y))
        same(y, 3 * floats())

    def test_sources_take_options_and_link(self) -> None:
        parts = self.source(CALLER), self.source("__device__ float value() { return VALUE; }", "-DVALUE=7")
        x = np.zeros(5)
        gpx.Module.link(parts)["fill<double>"](COUNT, Out(x))
        same(x, 7)

    def test_a_compilers_log_is_in_the_error(self) -> None:
        with self.assertRaisesRegex(gpx.Error, "misspelt") as caught:
            self.source("__global__ void f(int n) { misspelt(); }")["f"](COUNT, items=1)
        self.assertEqual(caught.exception.status, "GPX_ERROR_COMPILE")

    def test_a_variable_outlives_the_group_that_set_it(self) -> None:
        script = """from fixtures import *
KERNELS.set_global("scales", np.float32([0, 7]), gpx.Group([0]))
y = floats(1)
KERNELS["on_line"](gpx.COUNT, gpx.FIRST, np.float32([0, 1]).tobytes(), gpx.Out(y), group=gpx.Group([0]))
print(y[0])"""
        self.assertEqual(run_python("-c", script).stdout, "7.0\n")

    def test_listing(self) -> None:
        listed = {kernel.name: kernel for kernel in KERNELS.kernels()}
        x = np.zeros(3)
        listed["fill<double>(int, double, double*)"](COUNT, 4, Out(x))
        same(x, 4)

    def test_what_is_missing_is_named(self) -> None:
        with self.assertRaisesRegex(gpx.NotFoundError, "absent.*ptx"):
            gpx.Module.from_file("absent\udcff.ptx")
        with self.assertRaisesRegex(LookupError, "daxpy"):
            KERNELS["daxpy"](COUNT)
        with self.assertRaisesRegex(gpx.NotFoundError, "999"):
            gpx.Group([999])
        with self.assertRaisesRegex(TypeError, "Module.from_file"):
            gpx.Module("kernels.ptx")  # type: ignore[arg-type]


class Stub(unittest.TestCase):
    def test_it_declares_exactly_what_the_extension_has(self) -> None:
        def public(thing: object) -> set[str]:
            return {name for name in dir(thing) if not name.startswith("_")}

        def declared(body: list[ast.stmt]) -> dict[str, Any]:
            nodes: list[Any] = [
                node for node in body if isinstance(node, ast.AnnAssign | ast.FunctionDef | ast.ClassDef)
            ]
            return {ast.unparse(node.target) if isinstance(node, ast.AnnAssign) else node.name: node for node in nodes}

        names = declared(ast.parse(Path(gpx.__file__).with_name("_core.pyi").read_text()).body)
        self.assertEqual(set(names), public(_core))
        for name, node in names.items():
            if isinstance(node, ast.ClassDef):
                self.assertEqual(set(declared(node.body)), public(getattr(_core, name)))


class Devices(unittest.TestCase):
    def test_each_device_of_the_group_gets_its_share_and_no_other(self) -> None:
        everyone = gpx.default_group()
        self.assertEqual(len(everyone.devices), gpx.device_count())
        for group in everyone, gpx.Group([everyone.devices[-1].info.uuid]):
            before = [device.stats().items for device in everyone.devices]
            SAXPY(COUNT, 2, In(floats()), InOut(floats()), group=group, even_split=True)
            shares = [device.stats().items - old for device, old in zip(everyone.devices, before, strict=True)]
            self.assertEqual((sum(shares), np.count_nonzero(shares), shares[-1] > 0), (N, len(group.devices), True))
            group.trim()

    def test_partitions(self) -> None:
        with skipped_if_unsupported():
            parts = gpx.Device(0).partition(2)
        y = floats()
        SAXPY(COUNT, 2, In(floats()), InOut(y), group=gpx.Group(parts), even_split=True)
        same(y, 3 * floats())
        self.assertTrue(all(part.stats().items > 0 for part in parts))
        self.assertEqual(len({*parts, *gpx.Group(parts).devices, gpx.Device(0), gpx.default_group().devices[0]}), 3)
        self.assertIn(f"'items': {parts[0].stats().items},", repr(parts[0].stats()))


class Launches(unittest.TestCase):
    def setUp(self) -> None:
        self.device = gpx.Device(0)
        # Kernels reach pinned memory, so it stands in for another library's memory on the GPU.
        self.x, self.y = gpx.pinned_empty((2, N), np.float32)
        self.x[:], self.y[:] = floats(), 1

    def test_on_a_stream_of_its_own_and_on_another_librarys(self) -> None:
        x, y = Tensor(self.x, (2, 0)), Tensor(self.y, (2, 0))
        own, default = gpx.Stream(self.device), gpx.Stream(self.device, native=0)
        SAXPY.launch(own, N, 2, x, y, threads=np.int64(N))  # type: ignore[arg-type]
        own.sync()
        self.assertEqual(x.stream, own.native)
        SAXPY.launch(default, N, 3, x, y, grid=8, block=(128, 1))
        SAXPY.launch(default, N, 3, x, y, grid=(8, 0), block=128)
        default.sync()
        self.assertEqual(x.stream, 1)
        same(self.y, 5 * floats() + 1)

    def test_wrong_tensors_are_named(self) -> None:
        for x, message in (
            (self.x, "not on the stream's GPU"),
            (Tensor(self.x, (2, 1)), "not on the stream's GPU"),
            (Tensor(self.x[::2], (2, 0)), "not contiguous"),
            (Tensor(self.x.view(np.int32), (2, 0)), "int32.*takes float32"),
        ):
            with self.assertRaisesRegex((TypeError, ValueError), "argument 2 of saxpy is " + message):
                SAXPY.launch(gpx.Stream(self.device), 9, 2, x, Tensor(self.y, (2, 0)), threads=9)
