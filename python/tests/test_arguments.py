"""Host arrays and values: what is taken, and what is refused."""

import array
import unittest
from collections.abc import Callable
from typing import Any

import libgpx as gpx
import numpy as np
from fixtures import KERNELS, SAXPY, N, Tensor, floats, ints, same
from libgpx import COUNT, FIRST, In, InOut, Out

# Each makes a view of 60 of an array's 240 elements.
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "packed": lambda a: a[5:65],
    "strided": lambda a: a[::4],
    "reversed": lambda a: a[::-4],
    "matrix": lambda a: a[:60].reshape(6, 10),
    "evenly strided matrix": lambda a: a.reshape(6, 40)[::-1, ::-4],
    "every other row": lambda a: a.reshape(12, 20)[::2, :10],
    "transposed": lambda a: a[:60].reshape(10, 6).T,
}


class Layouts(unittest.TestCase):
    def test_any_view_gives_what_numpy_does_and_its_neighbours_stay(self) -> None:
        for name, view in LAYOUTS.items():
            for order in "<>":
                with self.subTest(name, byte_order=order):
                    x, y, expected = floats(240).astype(order + "f4"), np.ones(240, order + "f4"), np.ones(240)
                    SAXPY(COUNT, 2, In(view(x)), InOut(view(y)))
                    view(expected)[...] += 2 * view(x)
                    same(y, expected)

    def test_a_field_that_is_an_array_is_byte_swapped_too(self) -> None:
        pairs, y = floats(16).astype(">f4").view([("pair", ">f4", (2,))]), np.zeros(8, np.float32)
        for x in pairs, gpx.Array.from_host(pairs):
            KERNELS["add_parts"](COUNT, In(x), Out(y))
            same(y, 4 * floats(8) + 1)

    def test_broadcast_inputs(self) -> None:
        for x in np.broadcast_to(np.float32(3), 60), np.broadcast_to(floats(10), (6, 10)):
            y = np.zeros(x.shape, np.float32)
            SAXPY(COUNT, 2, In(x), InOut(y))
            same(y, 2 * x)

    def test_an_argument_that_is_used_again_sees_new_contents(self) -> None:
        x, y = floats(60).reshape(6, 10).T, np.zeros((10, 6), np.float32)
        arguments = COUNT, 1, In(x), InOut(y)
        SAXPY(*arguments)
        x *= -1
        SAXPY(*arguments)
        same(y, 0)

    def test_arrays_of_no_or_one_element(self) -> None:
        for shape in (0,), (3, 0), (), (1, 1):
            y = np.ones(shape, np.float32)
            SAXPY(COUNT, 2, In(y.copy()), InOut(y))
            same(y, np.full(shape, 3))

    def test_the_buffer_protocol(self) -> None:
        y = array.array("f", [1, 1, 1])
        SAXPY(COUNT, 2, In(memoryview(floats(6).tobytes()).cast("f")[::2]), InOut(y))
        self.assertEqual(list(y), [1, 5, 9])

    def test_dlpack(self) -> None:
        x, y = floats(), np.ones(2 * N, np.float32)
        SAXPY(COUNT, 2, In(Tensor(x[::-1])), InOut(Tensor(y[::2])))
        same(y.reshape(N, 2).T, [2 * x[::-1] + 1, np.ones(N)])
        halves = np.zeros(N, np.float16)
        KERNELS["copy_halves"](COUNT, In(Tensor(x.astype(np.float16))), Out(Tensor(halves)))
        same(halves, x)

    def test_pinned_memory_lasts_as_long_as_a_view_of_it(self) -> None:
        y = gpx.pinned_empty((2, N), np.float32)[1]
        y[:] = 1
        SAXPY(COUNT, 2, In(floats()), InOut(y))
        same(y, 2 * floats() + 1)

    def test_rows_and_a_grid_of_two_dimensions(self) -> None:
        for name in "matrix", "evenly strided matrix", "every other row", "transposed":
            with self.subTest(name):
                x, y = LAYOUTS[name](ints(240)), LAYOUTS[name](np.zeros(240, np.int32))
                KERNELS["add_column"](COUNT, 10, In(x, rows=True), Out(y, rows=True), item_shape=10, block=(8, 2))
                same(y, x + np.arange(10))

    def test_rows_along_x(self) -> None:
        y = np.zeros((50, 7), np.int32)
        KERNELS["number_columns"](COUNT, 7, Out(y, rows=True), item_shape=7, items_along_x=True, even_split=True)
        same(y, np.tile(np.arange(7), (50, 1)))

    def test_planes(self) -> None:
        pairs, y = ints(2 * N), np.zeros(N, np.int32)
        for x in (
            pairs.reshape(2, N),
            pairs.reshape(N, 2).T,
            pairs.reshape(2, N)[::-1],
            np.broadcast_to(pairs[:N], (2, N)),
        ):
            KERNELS["weigh_planes"](COUNT, In(x, planes=True), Out(y), chunk_items=300)
            same(y, x[0] + 10 * x[1])


class Kinds(unittest.TestCase):
    def test_halos(self) -> None:
        x, y = ints(), np.zeros(N, np.int32)
        modes: dict[Any, Any] = {
            "clamp": "edge",
            "zero": "constant",
            "wrap": "wrap",
            "mirror": "reflect",
            "symmetric": "symmetric",
        }
        for edge, mode in modes.items():
            KERNELS["neighbours"](COUNT, In(x, halo=1, edge=edge), Out(y), chunk_items=100)
            padded = np.pad(x, 1, mode)
            same(y, padded[:-2] + 2 * padded[2:], edge)

    def test_overlap(self) -> None:
        x, y = ints(), np.zeros(N, np.int32)
        KERNELS["inner_neighbours"](COUNT, In(x), Out(y), overlap_items=1, least_items=3, even_split=True)
        same(y[1:-1], x[:-2] + 2 * x[2:])

    def test_whole_arrays_and_scratch(self) -> None:
        indices, table, y = abs(ints()) % 50, ints(100)[::2], np.zeros(N, np.int32)
        KERNELS["look_up"](COUNT, In(indices), gpx.Whole(table), gpx.Scratch(np.int32), Out(y))
        same(y, table[indices])

    def test_reductions(self) -> None:
        x, results = ints(), np.ones(3, np.int32)
        KERNELS["summarise"](COUNT, In(x), gpx.Sum(results[:1]), gpx.Min(results[1:2]), gpx.Max(results[2:]))
        same(results, [x.sum(), x.min(), x.max()])

    def test_ragged_rows(self) -> None:
        offsets = np.cumsum(np.arange(101) % 7)
        values, sums = ints(offsets[-1]), np.zeros(100, np.int32)
        KERNELS["sum_rows"](COUNT, gpx.Offsets(offsets), In(values, offsets=offsets), Out(sums), chunk_items=30)
        same(sums, [row.sum() for row in np.split(values, offsets[1:-1])])

    def test_offsets_are_read_and_checked_for_each_job(self) -> None:
        for offsets in np.zeros(3, np.int64), np.zeros(6, np.int64)[::2], np.zeros(3, ">i8"):
            sums = np.zeros(2, np.int32)
            arguments = COUNT, gpx.Offsets(offsets), In(np.ones(4, np.int32), offsets=offsets), Out(sums)
            for cut in 1, 3:
                offsets[1:] = cut, 4
                KERNELS["sum_rows"](*arguments)
                same(sums, [cut, 4 - cut])
            offsets[2] = 5
            with self.assertRaisesRegex(ValueError, "too short: its offsets end at 5"):
                KERNELS["sum_rows"](*arguments)

    def test_variable_output_tells_the_room_that_it_needs(self) -> None:
        x, lengths = ints(), np.zeros(2 * N, np.uint32)[::2]
        cramped = gpx.Variable(np.zeros(3, np.int32))
        with self.assertRaises(gpx.OutputOverflowError):
            KERNELS["keep_odd"](COUNT, In(x), gpx.Lengths(), cramped)
        kept = np.zeros(cramped.produced, np.int32)
        KERNELS["keep_odd"](COUNT, In(x), gpx.Lengths(lengths), gpx.Variable(kept))
        same(kept, x[x % 2 == 1])
        same(lengths, x % 2)


class Values(unittest.TestCase):
    def test_an_array_of_integers_of_another_width_is_refused_without_a_cpp_name_too(self) -> None:
        for kernel, dtype, size in (("fill_words", np.int64, 4), ("fill_wide", np.int32, 8)):
            with self.assertRaisesRegex(TypeError, f"argument 2 of {kernel} .* numbers of {size} bytes"):
                KERNELS[kernel](COUNT, 1, Out(np.zeros(3, dtype)))

    def test_an_item_holds_what_the_kernel_indexes(self) -> None:
        pairs, y = floats(16).reshape(8, 2), np.zeros(8, np.float32)
        quads = np.hstack([pairs, pairs])
        for kernel, x in (
            ("add_lanes<float2, 1>", In(pairs, rows=True)),
            ("add_lanes<float2, 1>", In(pairs.view(np.complex64))),
            ("add_parts", In(pairs.view(np.complex64))),
            ("add_lanes<float4, 1>", In(quads, rows=True)),
            ("add_lanes<uchar4, 1>", In(quads.astype(np.uint8).view(np.uint32))),
        ):
            KERNELS[kernel](COUNT, x, Out(y))
            same(y, pairs.sum(axis=1))
        for kernel, wrong, taken in (
            ("add_lanes<float2, 1>", In(np.zeros(8)), "vectors of 2 float32 there$"),
            ("add_lanes<float4, 1>", In(floats(8)), "vectors of 4 float32 there: .* rows=True"),
            ("add_lanes<float4, 1>", In(pairs, rows=True), "vectors of 4 float32"),
            ("add_lanes<float4, 1>", In(gpx.Array(8, np.float32)), "vectors of 4 float32"),
            ("add_lanes<float4, 1>", gpx.Scratch(np.float32), "vectors of 4 float32"),
            ("add_lanes<uchar4, 1>", In(bytes(8)), "vectors of 4 uint8"),
        ):
            with self.assertRaisesRegex(TypeError, f"argument 1 .* takes {taken}"):
                KERNELS[kernel](COUNT, wrong, Out(y))
        for dtype in np.uint8, np.bool_, np.int16, np.float16:
            with self.assertRaisesRegex(TypeError, "numbers of 4 bytes"):
                KERNELS["fill_words"](COUNT, 1, Out(np.zeros(8, dtype)))

    def test_bytes_bfloats_complex_numbers_and_structs_are_checked_too(self) -> None:
        cases: list[tuple[str, list[object], Any, object, list[Any], str]] = [
            ("fill<unsigned char>", [3], "u1", 3, ["f8", "i8", "f2", "V2"], "uint8"),
            ("set_flags", [None], "i4", 3, ["f4"], "int32"),
            ("fill<bool>", [True], "?", True, ["f8", "i4"], "bool"),
            ("fill<double>", [3], [("a", "f8")], (3,), [[("a", "i8")], "f4,f4"], "float64"),
            ("set_bfloats", [], "V2", b"\x40\x40", ["f4", "f2", "u1"], "bfloat16"),
            ("set_complex", [], "c16", 1 + 2j, ["c8", "f8"], "vectors of 2 float64"),
        ]
        for kernel, values, dtype, expected, wrong_dtypes, taken in cases:
            x = np.zeros(3, dtype)
            KERNELS[kernel](COUNT, *values, Out(x))
            self.assertEqual(x.tolist(), [expected] * 3)
            for wrong in wrong_dtypes:
                with self.assertRaisesRegex(TypeError, f"the kernel takes {taken} there"):
                    KERNELS[kernel](COUNT, *values, Out(np.zeros(3, wrong)))
        with self.assertRaisesRegex(TypeError, "argument 1 .* takes int32"):
            KERNELS["set_flags"](COUNT, In(floats()), Out(ints()))
        anything = np.ones(1)
        KERNELS["fill<char>"](COUNT, 7, Out(anything))
        self.assertEqual(anything.tobytes()[0], 7)

    def test_small_items_may_be_taken_together(self) -> None:
        pixels, words = np.zeros((9, 4), np.uint8), np.zeros(1000, np.int32)
        KERNELS["fill_words"](COUNT, 0x04030201, Out(pixels, rows=True))
        KERNELS["fill_fours"](COUNT, Out(words), align_items=4)
        same(np.vstack([pixels, words.reshape(-1, 4)]), np.tile([1, 2, 3, 4], (259, 1)))

    def test_complex_numbers_are_no_floats(self) -> None:
        with self.assertRaisesRegex(TypeError, r"In\(complex64.* takes float32"):
            SAXPY(COUNT, 2, In(np.zeros(N, np.complex64)), InOut(floats()))
        with self.assertRaisesRegex(TypeError, r"Out\(complex128.* takes float64"):
            KERNELS["fill<double>"](COUNT, 2, Out(np.zeros(N, np.complex128)))

    def test_a_minimum_or_a_maximum_has_the_kernels_sign(self) -> None:
        x, signed, unsigned = In(floats() + 5), np.zeros(1, np.int32), np.zeros(1, np.uint32)
        KERNELS["extremes"](COUNT, x, gpx.Min(signed), gpx.Max(unsigned))
        same([signed[0], unsigned[0]], [5, N + 4])
        KERNELS["extremes"](COUNT, x, gpx.Sum(unsigned), gpx.Sum(signed))  # after which the dtypes are known to suit
        for both, message in (unsigned, r"Min\(uint32.* takes int32"), (signed, r"Max\(int32.* takes uint32"):
            with self.assertRaisesRegex(TypeError, message):
                KERNELS["extremes"](COUNT, x, gpx.Min(both), gpx.Max(both.copy()))

    def test_a_kernel_may_load_only_the_low_half_of_a_wide_integer(self) -> None:
        x, y = np.array([1, 2, 3]), np.zeros(3, np.int32)
        KERNELS["low_halves"](COUNT, In(x), Out(y))
        self.assertEqual(y.tolist(), [1, 2, 3])

    def test_plain_numbers_take_the_kernels_type(self) -> None:
        for kernel, value, dtype in (
            ("fill<short>", -7, np.int16),
            ("fill<unsigned>", 2**32 - 1, np.uint32),
            ("fill<long long>", -(2**63), np.int64),
            ("fill<unsigned>", np.int32(7), np.uint32),
            ("fill<double>", 3, np.float64),
            ("fill<double>", 0.1, np.float64),
            ("fill_words", -5, np.int32),
            ("fill_words", True, np.int32),
            ("fill_wide", 2**40, np.int64),
        ):
            x = np.zeros(3, dtype)
            KERNELS[kernel](COUNT, value, Out(x))
            self.assertEqual(x.tolist(), [value] * 3)

    def test_a_struct_a_constant_and_first(self) -> None:
        line, y = np.array((2, 5), [("slope", "f4"), ("intercept", "f4")])[()], np.zeros(N, np.float32)
        for scale, along in (3, line), (-1, line.tobytes()), (2, np.array((2, 5), ">f4,>f4")[()]):
            KERNELS.set_global("scales", np.array([0, scale], ">f4"))
            KERNELS["on_line"](COUNT, FIRST, along, Out(y), chunk_items=100)
            same(y, scale * (2 * floats() + 5))

    def test_a_number_that_would_change_is_refused(self) -> None:
        for kernel, value, error, message in (
            ("fill<short>", 2**15, OverflowError, "32768, which does not fit int16"),
            ("fill<bool>", 2, OverflowError, "2, which does not fit bool"),
            ("fill<float2>", np.float64(2), TypeError, "a float64, and the kernel takes float2"),
            ("fill<unsigned>", -1, OverflowError, "-1, which does not fit uint32"),
            ("fill<unsigned>", np.int32(-1), OverflowError, "-1, which does not fit uint32"),
            ("fill<short>", np.uint16(40000), OverflowError, "40000, which does not fit int16"),
            ("fill_words", 2**32, OverflowError, "4294967296, which does not fit an integer of 4 bytes"),
            ("fill_words", 1.5, TypeError, "1.5, and the kernel takes an integer"),
            ("fill_words", np.float32(1), TypeError, "a float32, and the kernel takes an integer"),
            ("saxpy", 1e39, OverflowError, "1e.39, which does not fit float32"),
            ("saxpy", np.float64(1), TypeError, "a float64, and the kernel takes float32"),
            ("saxpy", np.int32(1), TypeError, "a int32, and the kernel takes float32"),
            ("saxpy", "1", TypeError, "of type str"),
        ):
            rest = [In(floats()), InOut(floats())] if kernel == "saxpy" else [Out(ints())]
            with self.assertRaisesRegex(error, f"argument 1 of {kernel} is {message}"):
                KERNELS[kernel](COUNT, value, *rest)


class Refusals(unittest.TestCase):
    def test_a_read_only_output(self) -> None:
        y = floats()
        y.flags.writeable = False
        for kind in Out, InOut, gpx.Sum, gpx.Variable:
            with self.assertRaisesRegex(ValueError, rf"{kind.__name__}\(float32\[1003\]\) .* read-only"):
                kind(y)
        for constant in b"1234", np.float32(0):
            with self.assertRaisesRegex(ValueError, "read-only"):
                gpx.Sum(constant)

    def test_wrong_arrays_are_named_and_left_alone(self) -> None:
        y = floats()
        for x, output, error, message in (
            (In(floats()), InOut(y[1:]), ValueError, r"3 of saxpy is InOut\(float32\[1002\]\), .* has 1003"),
            (In(np.zeros(N)), InOut(y), TypeError, r"2 of saxpy is In\(float64\[1003\]\), .* takes float32"),
            (In(ints()), InOut(y), TypeError, r"2 of saxpy is In\(int32.* takes float32"),
            (In(np.zeros(N, "V2")), InOut(y), TypeError, r"2 of saxpy is In\(.V2.* takes float32"),
            (In(bytes(N)), InOut(y), TypeError, r"2 of saxpy is In\(uint8.* takes float32"),
            (floats(), InOut(y), TypeError, "2 of saxpy is of type ndarray"),
            (In(y[1:]), InOut(y[:-1]), gpx.InvalidError, "overlap"),
            (In(floats()), InOut(np.lib.stride_tricks.as_strided(y, (N,), (0,))), ValueError, "InOut.* broadcast"),
        ):
            with self.assertRaisesRegex(error, message):
                SAXPY(COUNT, 2, x, output)
        same(y, floats())
        with self.assertRaisesRegex(TypeError, r"Out\(int64\[3\]\), and the kernel takes uint32"):
            KERNELS["fill<unsigned>"](COUNT, 1, Out(np.zeros(3, np.int64)))

    def test_outputs_that_are_copied_may_not_overlap_either(self) -> None:
        z = np.zeros((4, 6), np.int32)
        windows = np.lib.stride_tricks.sliding_window_view(z.ravel()[:9], 4, writeable=True)
        for a, b in (z.T, z.T), (z, z.T), (z.T, z), (windows, z.copy()):
            with self.assertRaisesRegex(ValueError, "overlap"):
                KERNELS["add_to_both"](COUNT, InOut(a), InOut(b))
        KERNELS["add_to_both"](COUNT, InOut(z[:, :3]), InOut(z[:, 3:]))
        same(z, [[1, 1, 1, 10, 10, 10]] * 4)

    def test_advice_is_spelled_as_in_python(self) -> None:
        with self.assertRaisesRegex(gpx.InvalidError, r"use Out, InOut or InOut\(array\)"):
            SAXPY(COUNT, 2, In(floats()), gpx.Whole(floats()))

    def test_a_number_is_no_group_or_device(self) -> None:
        zero: Any = 0
        calls: list[Callable[[], object]] = [
            lambda: SAXPY(COUNT, 2, In(floats()), InOut(floats()), group=zero),
            lambda: SAXPY.submit(COUNT, 2, In(floats()), InOut(floats()), group=zero),
            lambda: KERNELS.set_global("scales", floats(2), zero),
            lambda: gpx.Array(1, np.int32, group=zero),
            lambda: gpx.Loop(zero),
            lambda: KERNELS.kernels(zero),
            lambda: gpx.Stream(zero),
            lambda: gpx.pinned_empty(1, np.int32, near=zero),
        ]
        for call in calls:
            self.assertRaisesRegex(TypeError, "expected a libgpx.(Group|Device), .* not 0", call)

    def test_what_is_no_host_array(self) -> None:
        for data, message in (
            ([1.0], "not list"),
            (np.array([None]), "dtype object"),
            (np.ma.masked_equal(floats(), 1), "mask"),
            (Tensor(floats(), device=(2, 0)), "not in host memory"),
        ):
            with self.assertRaisesRegex(TypeError, message):
                In(data)

    def test_wrong_calls(self) -> None:
        arguments = COUNT, 2, In(floats()), InOut(floats())
        with self.assertRaisesRegex(TypeError, "saxpy takes 4 arguments, not 3"):
            SAXPY(*arguments[1:])
        with self.assertRaisesRegex(TypeError, "no option 'kernel'"):
            SAXPY(*arguments, kernel=1)  # type: ignore[call-arg]
        with self.assertRaisesRegex(ValueError, "block_threads is out of range"):
            SAXPY(*arguments, block_threads=2**32)
        with self.assertRaisesRegex(ValueError, "of 1003 items, and the job has 1004"):
            SAXPY(*arguments, items=N + 1)
        with self.assertRaisesRegex(TypeError, "needs `items`"):
            KERNELS["count_items"](COUNT, gpx.Sum(np.zeros(1, np.uint64)))
        with self.assertRaisesRegex(ValueError, "has empty rows"):
            Out(np.zeros((4, 0)), rows=True)
        with self.assertRaisesRegex(ValueError, "needs an edge"):
            In(floats(), halo=1)
        with self.assertRaisesRegex(ValueError, "halo_after is out of range: -1"):
            In(floats(), halo=(1, -1), edge="wrap")
