"""Jobs on resident arrays that are prepared once, and replayed."""

import threading
import time
from typing import Unpack

import numpy as np

from . import _core
from ._array import Array
from ._devices import Group, chosen
from ._errors import Error
from ._job import JobOptions
from ._kernel import Kernel

# A run goes in rounds of about this long, between which Python handles signals.
_ROUND_SECONDS = 0.1
_INTEGERS = int, np.integer


class Loop:
    """Steps that the devices repeat at next to no cost to the host. `passes` counts those of the latest run."""

    def __init__(self, group: Group | None = None) -> None:
        self.group = chosen(group)
        self.passes = 0
        self._handle = _core.loop_create(self.group._handle)
        self._passes_in_round = 0
        self._running = threading.Lock()

    def add(self, kernel: Kernel, *arguments: object, **options: Unpack[JobOptions]) -> None:
        """Appends a job on resident arrays. Its values are copied now."""
        job = kernel._job(self.group, arguments, options)
        _core.loop_add(self._handle, job.fields, job.args)
        self._passes_in_round = 0

    def swap(self, a: Array, b: Array) -> None:
        """Appends an exchange of two like arrays' contents, which copies nothing."""
        if a.dtype != b.dtype:
            raise TypeError(f"{a!r} and {b!r} cannot be swapped")
        _core.loop_add_swap(self._handle, a._handle, b._handle)

    def run(self, most_passes: int, *, until: Array | None = None, check_every: int = 1, first_pass: int = 0) -> int:
        """Runs the steps in order, pass after pass, and returns how many passes ran.

        `until` is a replicated uint32 that ends the run if it is not 0 after any `check_every` passes.
        """
        for count in most_passes, check_every, first_pass:
            if not isinstance(count, _INTEGERS):
                raise TypeError(f"passes are counted in integers, not {most_passes=}, {check_every=}, {first_pass=}")
        if most_passes < 0 or check_every < 1:
            raise ValueError(f"cannot run {most_passes} passes and check after every {check_every}")
        if until is not None and not isinstance(until, Array):
            raise TypeError(f"`until` is a libgpx.Array, not {type(until).__name__}")
        with self._running:
            self._run_in_rounds(most_passes, until, check_every if until else 1, first_pass)
            return self.passes

    def _run_in_rounds(self, most_passes: int, until: Array | None, check_every: int, first_pass: int) -> None:
        options = _core.LoopOptions()
        if until:
            options.until, options.check_every = until._address, check_every
        self.passes = 0
        while self.passes < most_passes:
            asked = min(self._next_round(check_every), most_passes - self.passes)
            options.most_passes, options.first_pass = asked, first_pass + self.passes
            start = time.perf_counter()
            # Counted first, since Ctrl-C takes effect as the call returns.
            self.passes += asked
            try:
                ran = _core.loop_run(self._handle, options)
            except Error:
                self.passes -= asked
                raise
            self.passes -= asked - ran
            self._passes_in_round = int(_ROUND_SECONDS * ran / (time.perf_counter() - start))
            is_look_due = self.passes % check_every == 0 and self.passes < most_passes
            if ran < asked or (until and is_look_due and any(until.gather().tobytes())):
                break

    def _next_round(self, check_every: int) -> int:
        """The library counts its looks from a round's start, so a round that starts between two ends by the next."""
        wanted, since_look = max(self._passes_in_round, 1), self.passes % check_every
        if since_look or wanted < check_every:
            return min(wanted, check_every - since_look)
        return wanted - wanted % check_every
