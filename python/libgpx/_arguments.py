"""What each parameter of a job's kernel is, and how it travels. An argument may serve any number of jobs."""

import math
import sys
from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np
import numpy.typing as npt

from . import _core
from ._array import Array, Halo, sides_of
from ._memory import TYPES, DType, Host, describe, native, on_host, overlaps_itself, read_offsets

Edge = Literal["clamp", "zero", "wrap", "mirror", "symmetric"]
_EDGES = {
    "clamp": _core.EDGE_CLAMP,
    "zero": _core.EDGE_ZERO,
    "wrap": _core.EDGE_WRAP,
    "mirror": _core.EDGE_MIRROR,
    "symmetric": _core.EDGE_SYMMETRIC,
}


class Argument:
    """Holds a gpx_arg, and keeps alive all that it points to."""

    _reads: ClassVar[bool] = False
    _writes: ClassVar[bool] = False
    _keeps_job_on_devices: ClassVar[bool] = True  # if it has an Array
    _items: int | None = None  # if it is split
    _item_size = sys.maxsize  # if the kernel's index counts items or their elements
    _is_ordered: ClassVar[bool] = False  # the kernel compares its numbers
    _dtype: DType | None = None  # of what the kernel's pointer leads to
    _host: Host | None = None
    _offsets: Host | None = None  # of a ragged host array
    _array: Array | None = None
    _needs_packing = False  # its layout has no form in C, so each job works on a copy

    def __init__(self, kind: int) -> None:
        self._arg = arg = _core.Arg()
        arg.kind = kind

    def __repr__(self) -> str:
        data = describe(self._host) if self._host is not None else repr(self._array) if self._array else ""
        return f"{type(self).__name__}({data})"

    def _point(self, arg: _core.Arg, host: Host) -> None:
        address = _core.buffer_address(host)
        if self._reads:
            arg.source = address
        if self._writes:
            arg.to = address

    def _take_host(self, data: object) -> Host:
        self._host = host = on_host(data)
        self._dtype = native(host.dtype)
        if self._dtype != host.dtype:
            self._needs_packing = True
        if self._writes and not host.flags.writeable:
            raise ValueError(f"{self!r} is an output, and the array is read-only")
        self._point(self._arg, host)
        return host

    def _take_packed(self, data: object) -> Host:
        host = self._take_host(data)
        self._needs_packing |= not (host.flags.c_contiguous and host.flags.aligned)
        return host

    def _take_items(self, data: object, rows: bool, planes: bool) -> None:
        host = self._take_host(data)
        if planes:
            if host.ndim < 2 or len(host) == 0:
                raise ValueError(f"{self!r} has no planes")
            self._arg.planes, self._arg.plane_stride = len(host), host.strides[0]
            self._needs_packing |= host.strides[0] == 0
            host = host[0]
        size = host.itemsize
        stride: int | None
        if host.ndim == 1:
            items, stride = len(host), host.strides[0]
        elif rows and host.ndim > 1:
            items, size = len(host), size * math.prod(host.shape[1:])
            if size == 0:
                raise ValueError(f"{self!r} has empty rows, and an item needs an element")
            stride = host.strides[0] if host[:1].flags.c_contiguous else None
        else:
            items, stride = host.size, _even_stride(host)
        self._items, self._item_size, self._arg.size = items, size, size
        if stride is None or (stride == 0 and items > 1):
            self._needs_packing = True
        elif items > 1 and stride != size:
            self._arg.stride = stride

    def _take_array(self, array: Array) -> None:
        if not isinstance(array, Array):
            raise TypeError(f"{type(self).__name__} takes a libgpx.Array, not {type(array).__name__}")
        self._array, self._dtype, self._arg.array = array, array.dtype, array._address

    def _set_number_type(self) -> None:
        if self._dtype not in TYPES:
            raise TypeError(f"{self!r} needs integers, float32 or float64")
        self._arg.type = TYPES[self._dtype]

    def _pack(self) -> tuple[_core.Arg, Host]:
        """A packed copy of the host array, and the gpx_arg for it."""
        host = self._host
        assert host is not None
        if self._writes and overlaps_itself(host):
            raise ValueError(f"{self!r} is an output, and the array is broadcast or overlaps itself")
        copy = np.array(host, self._dtype, order="C")
        arg = _core.Arg()
        _core.copy_arg(arg, self._arg)
        arg.stride = arg.plane_stride = 0
        self._point(arg, copy)
        return arg, copy

    def _with_offsets(self, arg: _core.Arg, offsets: Host) -> _core.Arg:
        """A copy of its gpx_arg, for the offsets as they are now."""
        assert self._host is not None
        if int(offsets[-1]) * arg.size > self._host.nbytes:
            raise ValueError(f"{self!r} is too short: its offsets end at {offsets[-1]}")
        copy = _core.Arg()
        _core.copy_arg(copy, arg)
        copy.offsets, copy.type = _core.buffer_address(offsets), TYPES[offsets.dtype]
        return copy


def _even_stride(host: Host) -> int | None:
    """The bytes from each element to the next in row-major order, if they are always the same."""
    axes = [(length, stride) for length, stride in zip(host.shape, host.strides, strict=True) if length > 1]
    is_even = all(outer == length * stride for (_, outer), (length, stride) in zip(axes, axes[1:], strict=False))
    return host.itemsize if host.size <= 1 else axes[-1][1] if is_even else None


class _Index(Argument):
    def __init__(self, kind: int, name: str) -> None:
        super().__init__(kind)
        self._name = name

    def __repr__(self) -> str:
        return self._name


COUNT: Argument = _Index(_core.ARG_COUNT, "COUNT")
FIRST: Argument = _Index(_core.ARG_FIRST, "FIRST")
PASS: Argument = _Index(_core.ARG_PASS, "PASS")


class _Split(Argument):
    def __init__(
        self,
        data: object,
        *,
        rows: bool = False,
        planes: bool = False,
        offsets: object = None,
        halo: Halo = 0,
        edge: Edge | None = None,
    ) -> None:
        """An item is an element; with `rows`, all that has one first index; with `offsets`, a run of elements.
        With `planes`, the first axis counts planes, and the item is such a part of each.

        The kernel may read `halo` items on either side of its chunk, and `edge` says what lies past the array's ends.
        """
        self._arg = arg = _core.Arg()
        arg.kind = _core.ARG_SPLIT
        if isinstance(data, Array):
            if rows or planes or offsets is not None:
                raise TypeError("a libgpx.Array has the `rows`, `planes` and `offsets` that it was made with")
            self._take_array(data)
            self._items, self._item_size = data.items, data._item_size
            arg.flags = 0 if self._writes else _core.READ_ONLY
        elif offsets is None:
            self._take_items(data, rows, planes)
        elif planes:
            raise TypeError("ragged rows have no planes")
        else:
            self._take_ragged(data, rows, read_offsets(offsets))
        if halo or edge:
            if edge not in _EDGES:
                raise ValueError(f"{self!r} with a halo needs an edge, one of {list(_EDGES)}, not {edge!r}")
            arg.edge, (arg.halo_before, arg.halo_after) = _EDGES[edge], sides_of(halo)

    def _take_ragged(self, data: object, rows: bool, offsets: Host) -> None:
        host, arg = self._take_packed(data), self._arg
        row = math.prod(host.shape[1:]) if rows else 1
        self._offsets, self._items, self._item_size = offsets, len(offsets) - 1, row * host.itemsize
        arg.kind, arg.size = _core.ARG_RAGGED, self._item_size


class In(_Split):
    """The chunk's items, to read."""

    _reads = True


class Out(_Split):
    """The chunk's items, to write. Those of a host array start as zeros."""

    _writes = True


class InOut(_Split):
    """The chunk's items, to read and write."""

    _reads = _writes = True


class Scratch(Argument):
    """Room for `per_item` elements for each item, which starts as zeros and goes nowhere."""

    def __init__(self, dtype: npt.DTypeLike, per_item: int = 1) -> None:
        super().__init__(_core.ARG_SPLIT)
        self._dtype = native(np.dtype(dtype))
        self._item_size = self._arg.size = per_item * self._dtype.itemsize


class Offsets(Argument):
    """The offsets of the chunk's ragged rows and the one that ends its last: those given, or a ragged Array's."""

    _reads = True

    def __init__(self, offsets: object) -> None:
        super().__init__(_core.ARG_OFFSETS if isinstance(offsets, Array) else _core.ARG_SPLIT)
        if isinstance(offsets, Array):
            self._take_array(offsets)
            self._items, self._dtype = offsets.items, None if offsets._offsets is None else offsets._offsets.dtype
        else:
            host = self._take_packed(read_offsets(offsets))
            self._items = len(host) - 1
            self._arg.size, self._arg.edge, self._arg.halo_after = host.itemsize, _core.EDGE_PRESENT, 1


class Whole(Argument):
    """All of a host array or a replicated Array, to read."""

    _reads = True
    _keeps_job_on_devices = False

    def __init__(self, data: object) -> None:
        super().__init__(_core.ARG_WHOLE)
        if isinstance(data, Array):
            self._take_array(data)
        else:
            self._arg.size = self._take_packed(data).nbytes


class _Reduction(Argument):
    _writes = True
    _combine: ClassVar[int]

    def __init__(self, result: object) -> None:
        """The kernel accumulates into numbers that start as the identity, and `result` gets their combination."""
        super().__init__(_core.ARG_PARTIAL)
        if isinstance(result, Array):
            self._take_array(result)
        else:
            self._arg.size = self._take_packed(result).nbytes
        self._arg.combine = self._combine
        self._set_number_type()


class Sum(_Reduction):
    """Numbers to add to."""

    _combine = _core.COMBINE_SUM


class Min(_Reduction):
    """Numbers to lower."""

    _combine = _core.COMBINE_MIN
    _is_ordered = True


class Max(_Reduction):
    """Numbers to raise."""

    _combine = _core.COMBINE_MAX
    _is_ordered = True


class BlockSums(Argument):
    """A row of sums for each block, whose totals have the same bits on any number of like GPUs."""

    def __init__(self, totals: Array) -> None:
        super().__init__(_core.ARG_BLOCK_SUMS)
        self._take_array(totals)
        self._set_number_type()


class EachReplica(Argument):
    """A replicated Array to update. The whole job then runs on every device."""

    def __init__(self, array: Array) -> None:
        super().__init__(_core.ARG_EACH_REPLICA)
        self._take_array(array)


class Gathered(Argument):
    """A sharded Array of any length, to read: all of it, or what `reach` says that a run of the job's items needs."""

    def __init__(self, array: Array, reach: Callable[[range], range] | None = None) -> None:
        super().__init__(_core.ARG_GATHERED)
        self._take_array(array)
        if reach is None:
            return

        def clipped(first: int, count: int) -> tuple[int, int]:
            needed = reach(range(first, first + count))
            if not isinstance(needed, range) or needed.step < 0:
                raise TypeError(f"a reach returns a rising range, not {needed!r}")
            start = min(max(needed.start, 0), array.items)
            return start, max(min(needed.stop, array.items) - start, 0)

        self._reach = clipped
        self._arg.reach, self._arg.reach_user = _core.REACH_IN_PYTHON, id(clipped)


class Lengths(Argument):
    """A uint32 for each item, which the kernel sets to the number of elements that it put in each Variable after it."""

    _writes = True

    def __init__(self, lengths: object = None) -> None:
        super().__init__(_core.ARG_LENGTHS)
        if lengths is not None:
            self._items = self._take_packed(lengths).size
            if self._dtype != np.uint32:
                raise TypeError(f"{self!r} needs uint32")


class Variable(Argument):
    """Output of variable length, which fills `room` from its start. An item makes `item_capacity` at most."""

    _writes = True

    def __init__(self, room: object, *, item_capacity: int = 1) -> None:
        super().__init__(_core.ARG_VARIABLE)
        host, arg = self._take_packed(room), self._arg
        self._produced = np.zeros(1, np.uint64)
        arg.size, arg.capacity, arg.item_capacity = host.itemsize, host.size, item_capacity
        self._item_size = host.itemsize * item_capacity
        arg.produced = _core.buffer_address(self._produced)

    @property
    def produced(self) -> int:
        """How many elements the last job made. After an OutputOverflowError, that is the room that it needs."""
        return int(self._produced[0])
