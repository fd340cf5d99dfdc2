"""Tasks, threads, and stopping."""

import asyncio
import concurrent.futures
import os
import signal
import sys
import threading
import time
import unittest
import weakref
from collections.abc import Callable
from unittest import mock

import libgpx as gpx
import numpy as np
from fixtures import ENDLESS, KERNELS, SAXPY, N, floats, ints, run_python, same
from libgpx import COUNT, FIRST, In, InOut, Out


def submit_count(items: int) -> gpx.Task:
    return KERNELS["count_items"].submit(COUNT, gpx.Sum(np.zeros(1, np.uint64)), items=items, chunk_items=256)


def launches() -> int:
    return sum(device.stats().launches for device in gpx.default_group().devices)


class Tasks(unittest.TestCase):
    def test_they_are_futures(self) -> None:
        frames = np.zeros((80, N), np.float32)
        tasks = [SAXPY.submit(COUNT, a, In(floats()), InOut(y)) for a, y in enumerate(frames)]
        self.assertEqual([task.result() for task in concurrent.futures.as_completed(tasks)], [None] * 80)
        same(frames, np.outer(range(80), floats()))
        self.assertFalse(tasks[0].cancel())

    def test_asyncio(self) -> None:
        async def triple() -> None:
            y = floats()
            await asyncio.wrap_future(SAXPY.submit(COUNT, 2, In(floats()), InOut(y)))
            same(y, 3 * floats())

        asyncio.run(triple())

    def test_a_chain_keeps_its_order_through_an_input_that_is_copied(self) -> None:
        y, z = np.zeros((30, 40), np.float32), np.zeros((40, 30), np.float32)
        for _ in range(5):
            SAXPY.submit(COUNT, 1, In(np.ones_like(y)), InOut(y))
        SAXPY.submit(COUNT, 2, In(y.T), InOut(z)).result()
        same(z, 10)
        with self.assertRaisesRegex(ValueError, "a task needs outputs that can be written in place"):
            SAXPY.submit(COUNT, 1, In(z), InOut(y.T))
        with self.assertRaisesRegex(ValueError, "make InOut.* little-endian"):
            SAXPY.submit(COUNT, 1, In(z), InOut(z.astype(">f4")))

    def test_offsets_are_read_after_the_task_that_writes_them(self) -> None:
        values, sums = ints(2 * N), np.zeros(N, np.int32)
        for step in 1, 2:
            offsets = np.zeros(step * (N + 1), np.int64)[::step]
            KERNELS["count_in_twos"].submit(COUNT, FIRST, Out(offsets), chunk_items=8)
            KERNELS["sum_rows"](COUNT, gpx.Offsets(offsets), In(values, offsets=offsets), Out(sums))
            same(sums, values[::2] + values[1::2])
            offsets[:] = 0
            KERNELS["count_in_twos"].submit(COUNT, FIRST, Out(offsets), chunk_items=8)
            same(gpx.Array.from_host(values, offsets=offsets).gather(range(3, 5)), values[6:10])

    def test_a_task_holds_its_arrays_until_it_is_cancelled(self) -> None:
        total = np.zeros(1, np.uint64)
        held = weakref.ref(total)
        task = KERNELS["count_items"].submit(COUNT, gpx.Sum(total), items=ENDLESS, chunk_items=256)
        del total
        with self.assertRaises(TimeoutError):
            task.result(timeout=0)
        self.assertIsNotNone(held())
        self.assertEqual((task.running(), task.cancel(), task.running()), (True, True, False))
        self.assertEqual(concurrent.futures.wait([task]).done, {task})
        self.assertRaises(concurrent.futures.CancelledError, task.result)
        self.assertIsNone(held())

    def test_a_task_is_done_once_cancel_returns_whichever_thread_settles_it(self) -> None:
        def let_go_late(task: gpx.Task) -> None:
            time.sleep(0.1)
            let_go(task)

        def wait_until_taken(handle: gpx._core.Handle) -> None:
            while task in gpx._task._under_way:
                time.sleep(0.001)
            wait(handle)

        let_go, wait, task = gpx.Task._let_go, gpx._core.task_wait, submit_count(ENDLESS)
        with mock.patch("libgpx.Task._let_go", let_go_late), mock.patch("libgpx._core.task_wait", wait_until_taken):
            self.assertEqual((task.cancel(), task.cancelled()), (True, True))

    def test_a_failure_stops_what_needs_its_output_until_the_program_has_heard_of_it(self) -> None:
        kept, y = np.zeros(3, np.int32), np.zeros(3, np.int32)
        failing = KERNELS["keep_odd"].submit(COUNT, In(ints()), gpx.Lengths(), gpx.Variable(kept))
        concurrent.futures.wait([failing])
        arguments = COUNT, In(kept, halo=1, edge="zero"), Out(y)
        with self.assertRaisesRegex(gpx.Error, "a task that failed"):
            KERNELS["neighbours"].submit(*arguments).result()
        self.assertRaises(gpx.OutputOverflowError, failing.result)
        KERNELS["neighbours"].submit(*arguments).result()
        self.assertEqual(y[0], 2 * kept[1])

    def test_no_copy_of_a_failed_tasks_output_gets_through(self) -> None:
        room, y = np.zeros(12, np.int32), np.zeros((2, 2), np.int32)
        kept, beside = room[:4].reshape(2, 2), room[4:8].reshape(2, 2)
        failing = KERNELS["keep_odd"].submit(COUNT, In(ints()), gpx.Lengths(), gpx.Variable(kept))
        calls: list[Callable[[], object]] = [
            lambda: KERNELS["neighbours"](COUNT, In(kept.T, halo=1, edge="zero"), Out(y)),
            lambda: KERNELS["add_to_both"](COUNT, InOut(kept.T), InOut(y)),
            lambda: gpx.Array.from_host(room[::-3]),
            lambda: gpx.Array(0, np.int32, offsets=room[::2]),
            lambda: KERNELS.set_global("scales", kept[0]),
        ]
        for call in calls:
            self.assertRaisesRegex(gpx.Error, r"a task that failed .* result\(\)", call)
        KERNELS["add_to_both"](COUNT, InOut(beside.T), InOut(y))
        self.assertRaises(gpx.OutputOverflowError, failing.result)
        same(gpx.Array.from_host(kept.T).gather(), kept.T)

    def test_a_callback_that_exits_harms_no_other(self) -> None:
        has_run = threading.Event()
        with self.assertLogs("concurrent.futures"):
            task = submit_count(ENDLESS)
            task.add_done_callback(lambda _: sys.exit())
            task.add_done_callback(lambda _: has_run.set())
            task.cancel()
            self.assertTrue(has_run.wait(60))
        SAXPY.submit(COUNT, 1, In(floats()), InOut(floats())).result(60)

    def test_the_exit_waits_for_a_callback_that_has_begun(self) -> None:
        script = """from test_control import *
begun = threading.Event()
def save(_):
    if threading.current_thread() is not threading.main_thread():
        begun.set(); time.sleep(0.2); print("saved")
while not begun.is_set():
    SAXPY.submit(COUNT, 1, In(floats()), InOut(floats()), chunk_items=8).add_done_callback(save)
    begun.wait(5)
"""
        result = run_python("-c", script)
        self.assertEqual((result.returncode, result.stdout), (0, "saved\n"), result.stderr)

    def test_at_exit_tasks_finish_unless_ctrl_c_ended_the_program(self) -> None:
        start = "import atexit; atexit.register(lambda: print(y[1])); from test_control import *; y = floats()\n"
        for script, status, output in (
            ("for _ in range(9): SAXPY.submit(COUNT, 1, In(floats()), InOut(y))", 0, "10.0\n"),
            ("submit_count(ENDLESS); raise KeyboardInterrupt", -signal.SIGINT, "1.0\n"),
        ):
            result = run_python("-c", start + script)
            self.assertEqual((result.returncode, result.stdout), (status, output), result.stderr)

    def test_at_exit_tasks_finish_after_a_ctrl_c_at_the_prompt_and_from_a_handler(self) -> None:
        start = "import atexit; from test_control import *\n"
        submit = "submit_count(512_000).add_done_callback(lambda task: print(task.cancelled()))"
        for result in (
            run_python("-i", typed=f"{start}raise KeyboardInterrupt\n{submit}\n"),
            run_python("-c", f"{start}atexit.register(lambda: {submit})"),
        ):
            self.assertEqual((result.returncode, result.stdout), (0, "False\n"), result.stderr)

    def test_an_exit_handler_may_wait_for_a_daemon_threads_tasks(self) -> None:
        script = """import atexit; from test_control import *
y, may_go = floats(), threading.Event()
worker = threading.Thread(target=lambda: may_go.wait() and SAXPY.submit(COUNT, 1, In(floats()), InOut(y)).result())
worker.daemon = True
worker.start()
atexit.register(lambda: (may_go.set(), worker.join(), print(y[1])))
SAXPY.submit(COUNT, 1, In(floats()), InOut(y))
"""
        result = run_python("-c", script)
        self.assertEqual(result.stdout, "3.0\n", result.stderr)

    def test_a_daemon_thread_does_not_hold_up_the_exit_but_a_callback_may(self) -> None:
        script = """import contextlib; from test_control import *
def submit():
    return submit_count(51_200)
def feed():
    latest = submit()
    with contextlib.suppress(RuntimeError):
        while True:
            earlier, latest = latest, submit()
            earlier.result()
def follow(_):
    gpx._task._is_exiting.wait(1)
    submit().add_done_callback(lambda _: print("followed"))
threading.Thread(target=feed, daemon=True).start()
submit().add_done_callback(follow)
"""
        result = run_python("-c", script)
        self.assertEqual((result.returncode, result.stdout), (0, "followed\n"), result.stderr)


class Stopping(unittest.TestCase):
    def assert_ctrl_c_stops(self, run: Callable[[], object], progress: Callable[[], bool]) -> None:
        """The thread that presses it can run only if the call has released the GIL."""

        def press() -> None:
            while not progress():
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            threading.Thread(target=press, daemon=True).start()
            run()

    def test_ctrl_c_stops_a_job_and_the_group_works_on(self) -> None:
        total, before = np.zeros(1, np.uint64), launches()
        arguments = COUNT, gpx.Whole(gpx.Array.from_host(np.int32(2), replicated=True)), gpx.Sum(total)
        self.assert_ctrl_c_stops(
            lambda: KERNELS["weigh_items"](*arguments, items=ENDLESS, chunk_items=256), lambda: launches() > before
        )
        KERNELS["weigh_items"](*arguments, items=N)
        same(total, 2 * N)

    def test_ctrl_c_stops_a_loop_between_passes(self) -> None:
        y, loop = gpx.Array(8, np.float32), gpx.Loop()
        loop.add(SAXPY, COUNT, 1, In(gpx.Array.from_host(np.ones(8, np.float32))), InOut(y))
        self.assert_ctrl_c_stops(lambda: loop.run(ENDLESS), lambda: loop.passes > 1)
        same(y.gather(), loop.passes)

    def test_ctrl_c_stops_a_loop_between_its_looks_too(self) -> None:
        never, loop = gpx.Array(1, np.uint32, replicated=True), gpx.Loop()
        loop.add(SAXPY, COUNT, 1, In(gpx.Array(8, np.float32)), InOut(gpx.Array(8, np.float32)))
        self.assert_ctrl_c_stops(lambda: loop.run(ENDLESS, until=never, check_every=ENDLESS), lambda: loop.passes > 1)

    def test_done_sees_results_in_order_and_what_it_raises_stops_the_job(self) -> None:
        y, seen = floats(), []

        def done(items: range) -> None:
            same(y[items], 3 * floats()[items])
            seen.append(items)
            if items.stop == 300:
                raise StopIteration

        with self.assertRaises(StopIteration):
            SAXPY(COUNT, 2, In(floats()), InOut(y), chunk_items=100, done=done)
        self.assertEqual(seen, [range(100), range(100, 200), range(200, 300)])

    def test_threads_share_a_kernel_and_a_group(self) -> None:
        x, rows = In(floats()), np.zeros((24, N), np.float32)
        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda a: SAXPY(COUNT, a, x, InOut(rows[a]), done=len), range(24)))
        same(rows, np.outer(range(24), floats()))
