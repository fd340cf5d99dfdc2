"""Resident arrays and loops."""

import itertools
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import libgpx as gpx
import numpy as np
from fixtures import KERNELS, SAXPY, N, floats, ints, same
from libgpx import COUNT, Array, In, InOut, Out


class Arrays(unittest.TestCase):
    def test_jobs_follow_their_arrays_group_and_need_not_wait(self) -> None:
        group = gpx.Group([0])
        x, y = Array.from_host(floats()[::-1], group=group), Array(N, np.float32, group=group)
        for _ in range(3):
            SAXPY(COUNT, 2, In(x), InOut(y), wait=False)
        SAXPY(COUNT, 1, In(floats()), InOut(y))
        same(y.gather(), 6 * floats()[::-1] + floats())

    def test_ranges_of_rows_and_of_planes(self) -> None:
        host = ints(120).reshape(2, 20, 3)
        rows, planes = Array.from_host(host[0], rows=True), Array.from_host(host, rows=True, planes=True)
        host[:, 4:15] *= 2
        rows.scatter(host[0, 4:15], range(4, 15))
        planes.scatter(host[:, 4:15], range(4, 15))
        same(rows.gather(), host[0])
        same(planes.gather(range(2, 19)), host[:, 2:19])

    def test_ragged_rows(self) -> None:
        offsets = np.cumsum(np.arange(101) % 7)
        host, sums = ints(offsets[-1]), Array(100, np.int32)
        values = Array.from_host(host, offsets=offsets)
        KERNELS["sum_rows"](COUNT, gpx.Offsets(values), In(values), Out(sums))
        same(sums.gather(), [row.sum() for row in np.split(host, offsets[1:-1])])
        same(values.gather(range(10, 90)), host[offsets[10] : offsets[90]])

    def test_reductions_stay_on_the_devices_or_come_to_the_host(self) -> None:
        x, total, least = ints(), Array(1, np.int32, replicated=True), Array(1, np.int32, replicated=True)
        most = np.zeros((), np.int32)
        KERNELS["summarise"](COUNT, In(Array.from_host(x)), gpx.Sum(total), gpx.Min(least), gpx.Max(most))
        self.assertEqual([total.gather()[0], least.gather()[0], most], [x.sum(), x.min(), x.max()])

    def test_a_reach_is_clipped_and_what_it_raises_gets_through(self) -> None:
        table, y = Array.from_host(ints()), np.zeros(N, np.int32)
        indices, scratch = Array.from_host(np.arange(N, dtype=np.int32)), gpx.Scratch(np.int32)
        asked: list[int] = []

        def nearby(items: range) -> range:
            asked.extend(items)
            return range(items.start - 5, items.stop + 5)

        KERNELS["look_up"](COUNT, In(indices), gpx.Gathered(table, nearby), scratch, Out(y))
        same(y, ints())
        self.assertEqual(set(asked), set(range(N)))
        with self.assertRaises(ZeroDivisionError):
            KERNELS["look_up"](COUNT, In(indices), gpx.Gathered(table, lambda _: range(1 // 0)), scratch, Out(y))

    def test_refusals(self) -> None:
        x = Array.from_host(floats())
        with self.assertRaisesRegex(ValueError, r"float32\[1002\] cannot fill the shape \[1003\]"):
            x.scatter(floats()[1:])
        with self.assertRaisesRegex(TypeError, r"int32\[1003\] cannot fill an array of float32"):
            x.scatter(ints())
        with self.assertRaisesRegex(IndexError, "not a run"):
            x.gather(range(N + 1))
        with self.assertRaisesRegex(TypeError, "as a range, not as slice"):
            x.gather(slice(2))  # type: ignore[arg-type]
        with self.assertRaisesRegex(TypeError, r"gather\(\) copies it"):
            np.asarray(x)
        with self.assertRaisesRegex(TypeError, "`until` is a libgpx.Array, not ndarray"):
            gpx.Loop().run(1, until=np.zeros(1, np.uint32))  # type: ignore[arg-type]
        with self.assertRaisesRegex(ValueError, "offsets run from 0 to 9, and the array from 0 to 8"):
            Array(8, np.int32, offsets=np.array([0, 9]))
        with self.assertRaisesRegex(TypeError, r"InOut\(<Array float64\[1003\]>\), and the kernel takes float32"):
            SAXPY(COUNT, 2, In(x), InOut(Array(N, np.float64)))
        with self.assertRaisesRegex(TypeError, "cannot be swapped"):
            gpx.Loop().swap(x, Array(N, np.int32))
        same(x.gather(), floats())


class Loops(unittest.TestCase):
    def test_a_stencil_whose_spare_array_only_the_loop_holds(self) -> None:
        expected = ints()
        x, spare, loop = Array.from_host(expected, halo=1), Array(N, np.int32, halo=1), gpx.Loop()
        loop.add(KERNELS["neighbours"], COUNT, In(x, halo=1, edge="wrap"), Out(spare))
        loop.swap(x, spare)
        del spare
        self.assertEqual([loop.run(passes) for passes in (0, 5, 2)], [0, 5, 2])
        for _ in range(7):
            expected = np.roll(expected, 1) + 2 * np.roll(expected, -1)
        same(x.gather(), expected)

    def test_no_pass_runs_for_a_count_that_is_no_integer(self) -> None:
        y, loop = Array(8, np.float32), gpx.Loop()
        loop.add(SAXPY, COUNT, 1, In(Array.from_host(floats(8))), InOut(y))
        with self.assertRaisesRegex(TypeError, "most_passes=1000.0"):
            loop.run(1e3)  # type: ignore[arg-type]
        same(y.gather(), 0)

    def test_threads_that_share_a_loop_each_get_all_their_passes(self) -> None:
        y, loop = Array(8, np.float32), gpx.Loop()
        loop.add(SAXPY, COUNT, 1, In(Array.from_host(np.ones(8, np.float32))), InOut(y))
        with mock.patch("libgpx._loop._ROUND_SECONDS", 0), ThreadPoolExecutor(4) as threads:
            self.assertEqual(list(threads.map(loop.run, [50] * 4)), [50] * 4)
        same(y.gather(), 200)

    def test_until_ends_a_run_at_the_next_look_wherever_its_rounds_end(self) -> None:
        cases = (100, 1, 1), (102, 3, 3), (103, 3, 6), (115, 7, 21), (120, 1, 21), (999, 7, 30)
        for (goal, check_every, passes), round_seconds in itertools.product(cases, (0, 0.01, 1e6)):
            latest, finished = Array(1, np.int32, replicated=True), Array(1, np.uint32, replicated=True)
            loop = gpx.Loop()
            loop.add(
                KERNELS["note_pass"], COUNT, gpx.PASS, goal, gpx.EachReplica(latest), gpx.EachReplica(finished), items=1
            )
            with mock.patch("libgpx._loop._ROUND_SECONDS", round_seconds):
                self.assertEqual(loop.run(30, until=finished, check_every=check_every, first_pass=100), passes)
            same(latest.gather(), 99 + passes)
