"""From a call's arguments and options to a gpx_job. Every job passes through here, so it is written for speed."""

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np

from . import _core
from ._arguments import Argument
from ._devices import Group, default_group
from ._memory import Host, is_native, packed
from ._parameters import Parameter

Extent = int | tuple[int, ...]
_FLAGS = {
    "even_split": _core.JOB_EVEN_SPLIT,
    "items_along_x": _core.JOB_ITEMS_ALONG_X,
    "items_along_y": _core.JOB_ITEMS_ALONG_Y,
    "cooperative": _core.JOB_COOPERATIVE,
}


class JobOptions(TypedDict, total=False):
    """The fields of gpx_job. `items` is needed only if no argument is split."""

    items: int
    item_threads: int
    chunk_items: int
    align_items: int
    block_threads: int
    shared_bytes: int
    item_shape: Extent
    block: Extent
    tile: Extent
    least_items: int
    overlap_items: int
    even_split: bool
    items_along_x: bool
    items_along_y: bool
    cooperative: bool


def set_extent(record: object, name: str, extent: Extent) -> tuple[int, ...]:
    lengths = tuple(extent) if isinstance(extent, Sequence) else (extent,)
    fields = [field for axis in "xyz" if hasattr(record, field := f"{name}_{axis}")]
    if len(lengths) > len(fields):
        raise ValueError(f"`{name}` has more than {len(fields)} dimensions")
    for field, length in zip(fields, lengths, strict=False):
        setattr(record, field, length)
    return lengths


def group_of(arguments: Sequence[object]) -> Group:
    for argument in arguments:
        if isinstance(argument, Argument) and argument._array:
            return argument._array.group
    return default_group()


def _check_small_items(parameter: Parameter, argument: Argument, options: JobOptions) -> None:
    """A kernel may take several items at a time only if no cut falls among them."""
    if argument._item_size * (options.get("align_items") or 1) % parameter.step != 0:
        raise parameter.refusal(argument, ": make each a row, with rows=True, or keep each whole with align_items")


class Job:
    """Holds all that the job points to."""

    has_host_items = stays_on_devices = False
    copies: Sequence[tuple[Argument, Host]] = ()

    def __init__(
        self,
        group: Group,
        kernel: int,
        parameters: Sequence[Parameter],
        arguments: Sequence[object],
        options: JobOptions,
    ) -> None:
        self.fields = fields = _core.Job()
        self.args: list[_core.Arg] = []
        self.held: list[object] = [arguments]
        args, items, counted = self.args, options.get("items"), None
        needs_packing = is_ragged = False
        for parameter, argument in zip(parameters, arguments, strict=True):
            if not isinstance(argument, Argument):
                value = parameter.bytes_of(argument)
                arg = _core.Arg()
                arg.kind, arg.source, arg.size = _core.ARG_VALUE, _core.buffer_address(value), len(value)
                self.held.append(value)
                args.append(arg)
                continue
            args.append(argument._arg)
            dtype = argument._dtype
            if dtype is not None:
                if dtype not in parameter.suited:
                    parameter.check_array(argument, dtype)
                if argument._is_ordered:
                    parameter.check_order(argument, dtype)
                if argument._item_size < parameter.step:
                    _check_small_items(parameter, argument, options)
                needs_packing |= argument._needs_packing
                is_ragged |= argument._offsets is not None
            if argument._array:
                self.stays_on_devices |= argument._keeps_job_on_devices
            elif argument._items is not None:
                self.has_host_items = True
            if argument._items != items and argument._items is not None:
                if items is not None:
                    source = f"{counted!r} has" if counted else "the job has"
                    raise ValueError(
                        f"{parameter.name} is {argument!r}, of {argument._items} items, and {source} {items}"
                    )
                items, counted = argument._items, argument
        if items is None:
            raise TypeError("no argument is split, so the job needs `items`")
        fields.kernel, fields.items = kernel, items
        if options:
            self._set(options)
        if needs_packing:
            self._pack(group, arguments)
        if is_ragged:
            self._read_offsets(group, arguments)

    def _set(self, options: JobOptions) -> None:
        for name, value in options.items():
            if name not in JobOptions.__annotations__:
                raise TypeError(f"a job has no option {name!r}")
            if name in _FLAGS:
                self.fields.flags |= _FLAGS[name] if value else 0
            elif name in ("item_shape", "block", "tile"):
                set_extent(self.fields, name, cast(Extent, value))
            else:
                setattr(self.fields, name, value)

    def _pack(self, group: Group, arguments: Sequence[object]) -> None:
        """The library sees only the copies, so what it would check of the arrays is checked here."""
        self.copies = []
        hosts = [
            (position, each, each._host)
            for position, each in enumerate(arguments)
            if isinstance(each, Argument) and each._host is not None
        ]
        for position, argument, host in hosts:
            if not argument._needs_packing:
                continue
            if argument._writes:
                for place, other, its_host in hosts:
                    if place != position and other._writes and np.shares_memory(host, its_host):
                        raise ValueError(f"arguments {position} and {place} are outputs, and overlap")
                group.sync()  # a task may still be reading it, too
            if argument._reads:
                _core.await_writers(group._handle, host)
            self.args[position], copy = argument._pack()
            self.held.append(copy)
            if argument._writes:
                self.copies.append((argument, copy))

    def _read_offsets(self, group: Group, arguments: Sequence[object]) -> None:
        read: dict[int, Host] = {}  # an input and an output in one place must have the same offsets in C too
        self.held.append(read)
        for position, argument in enumerate(arguments):
            if isinstance(argument, Argument) and (offsets := argument._offsets) is not None:
                if id(offsets) not in read:
                    read[id(offsets)] = packed(group._handle, offsets)
                self.args[position] = argument._with_offsets(self.args[position], read[id(offsets)])

    def refuse_copies(self, feature: str) -> None:
        for argument, _ in self.copies:
            assert argument._host is not None
            needed = "contiguous and aligned" if is_native(argument._host.dtype) else "little-endian"
            raise ValueError(f"{feature} needs outputs that can be written in place: make {argument!r} {needed}")

    def unpack(self) -> None:
        for argument, copy in self.copies:
            assert argument._host is not None
            argument._host[...] = copy
