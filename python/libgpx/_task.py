"""Tasks as futures. The library rings an eventfd when one is done, and a thread of this module settles them."""

import atexit
import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait

from . import _core
from ._errors import Error

_SETTLER = "libgpx tasks"  # the thread's name

# Holds each task, and with it the job's arrays, until it is done. Whoever takes one out settles it.
_under_way: dict["Task", _core.Handle] = {}
_starting = threading.Lock()
_settling = threading.Lock()  # held until the callbacks have returned, so that the exit can wait for them
_is_exiting = threading.Event()


class Task(Future[None]):
    """A job that is under way. Its result is None.

    Until `result` or `exception` has told of its failure, a job that needs its output fails too. Callbacks run on one
    thread for all tasks, so they must not wait for another's result.
    """

    def __init__(self, handle: _core.Handle, job: object) -> None:
        super().__init__()
        self._handle: _core.Handle | None = handle
        self._job = job
        self._is_stopping = False
        with _starting:
            bell = _start_settling()
        _under_way[self] = handle
        _core.task_notify(handle, bell)

    def add_done_callback(self, fn: Callable[[Future[None]], object]) -> None:
        """Whatever `fn` raises is logged, SystemExit too, which would end the thread that settles all tasks."""

        def call(task: Future[None]) -> None:
            try:
                fn(task)
            except BaseException as error:
                is_ctrl_c = (
                    isinstance(error, KeyboardInterrupt) and threading.current_thread() is threading.main_thread()
                )
                if isinstance(error, Exception) or is_ctrl_c:
                    raise
                raise RuntimeError("a task's callback cannot end the program") from error

        super().add_done_callback(call)

    def cancel(self) -> bool:
        """Drops the chunks that have not begun, and waits for the others. True unless it was too late."""
        handle = _under_way.get(self)
        if handle is not None:
            self._is_stopping = True
            _core.task_cancel(handle)
            with contextlib.suppress(Error):
                _core.task_wait(handle)
            self._settle()
            with contextlib.suppress(CancelledError):
                super().exception()  # another thread may be settling it
        return self.cancelled()

    def running(self) -> bool:
        return not self.done()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        error = super().exception(timeout)
        self._let_go()
        return error

    def result(self, timeout: float | None = None) -> None:
        self.exception(timeout)
        super().result()

    def _let_go(self) -> None:
        """Tells the library that the outcome is known. Until then it tracks the arrays, so their memory must stay."""
        handle, self._handle = self._handle, None
        if handle is not None:
            with contextlib.suppress(Error):
                _core.task_wait(handle)
        self._job = None

    def _settle(self) -> None:
        handle = _under_way.pop(self, None)
        if handle is None:
            return
        try:
            _core.task_query(handle)
        except Error as error:
            if self._is_stopping and error.status == "GPX_ERROR_CANCELLED":
                self._let_go()
                super().cancel()
                self.set_running_or_notify_cancel()
            else:
                self.set_exception(error.with_traceback(None))
        else:
            self._let_go()
            self.set_result(None)


def refuse_late_task() -> None:
    """The exit waits for all tasks, so a daemon thread that went on submitting would hold it up for ever."""
    if _is_exiting.is_set() and (thread := threading.current_thread()).daemon and thread.name != _SETTLER:
        raise RuntimeError("a daemon thread cannot submit a task while the program exits")


def _settle_those_done() -> list[Task]:
    """Returns the others."""
    with _settling:
        for task, handle in _under_way.copy().items():
            if _core.task_is_done(handle):
                task._settle()
        return list(_under_way)


def _settle_forever(bell: int) -> None:
    while os.eventfd_read(bell):
        _settle_those_done()


def _finish() -> None:
    """Tasks and their callbacks run to their end before the program exits, unless Ctrl-C ended it."""
    _is_exiting.set()
    is_interactive = hasattr(sys, "ps1")  # there Ctrl-C only leads back to the prompt
    is_interrupted = not is_interactive and isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    try:
        while not is_interrupted and (left := _settle_those_done()):
            wait(left, timeout=0.1)  # a Ctrl-C that was caught may have kept one from ringing
    finally:
        for task in _under_way.copy():
            task.cancel()


def _leave_to_parent() -> None:
    _under_way.clear()
    atexit.unregister(_finish)


@functools.cache
def _start_settling() -> int:
    bell = os.eventfd(0)
    threading.Thread(target=_settle_forever, args=(bell,), name=_SETTLER, daemon=True).start()
    os.register_at_fork(after_in_child=_leave_to_parent)
    return bell


# Exit handlers run in reverse, so this call follows the program's own, which may submit tasks too.
atexit.register(_finish)
