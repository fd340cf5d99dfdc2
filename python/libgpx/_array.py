"""Arrays that stay on a group's devices."""

import math
from typing import NoReturn, TypedDict, Unpack

import numpy as np
import numpy.typing as npt

from . import _core
from ._devices import Group, chosen
from ._memory import TYPES, Host, describe, native, on_host, packed, read_offsets

Halo = int | tuple[int, int]


def sides_of(halo: Halo) -> tuple[int, int]:
    return halo if isinstance(halo, tuple) else (halo, halo)


class Layout(TypedDict, total=False):
    group: Group | None
    rows: bool
    planes: bool
    offsets: object
    halo: Halo
    replicated: bool
    align_items: int


class Array:
    """Zeros that stay on the devices between jobs, in shards or `replicated`.

    `rows`, `planes` and `offsets` say what an item is, as for In. `halo` makes room for the largest that a job will ask
    for, and shards start only at multiples of `align_items`.
    """

    def __init__(
        self,
        shape: int | tuple[int, ...],
        dtype: npt.DTypeLike,
        *,
        group: Group | None = None,
        rows: bool = False,
        planes: bool = False,
        offsets: object = None,
        halo: Halo = 0,
        replicated: bool = False,
        align_items: int = 0,
    ) -> None:
        self.shape: tuple[int, ...] = np.broadcast_shapes(shape)
        self.dtype = native(np.dtype(dtype))
        self.group = chosen(group)
        self.replicated = replicated
        self._planes, plane = (self.shape[:1], self.shape[1:]) if planes else ((), self.shape)
        if planes and (not plane or self._planes == (0,)):
            raise ValueError(f"{self!r} has no planes")
        self._row = plane[1:] if rows else ()
        self._item_size = math.prod(self._row) * self.dtype.itemsize
        self._offsets = None if offsets is None else np.array(packed(self.group._handle, read_offsets(offsets)))
        length = plane[0] if rows and plane else math.prod(plane)
        self.items = length if self._offsets is None else len(self._offsets) - 1

        layout = _core.ArrayLayout()
        layout.items, layout.item_size = self.items, self._item_size
        layout.halo_before, layout.halo_after = sides_of(halo)
        layout.flags = _core.ARRAY_REPLICATED if replicated else 0
        layout.align_items, layout.planes = align_items, sum(self._planes)
        if self._offsets is not None:
            if self._offsets[0] != 0 or self._offsets[-1] != length:
                ends = f"{self._offsets[0]} to {self._offsets[-1]}"
                raise ValueError(f"the offsets run from {ends}, and the array from 0 to {length}")
            layout.offsets, layout.offset_type = _core.buffer_address(self._offsets), TYPES[self._offsets.dtype]
        self._handle = _core.array_create(self.group._handle, layout)
        self._address = _core.handle_address(self._handle)

    @classmethod
    def from_host(cls, data: object, **layout: Unpack[Layout]) -> "Array":
        """An array with the shape, the dtype and the contents of `data`."""
        source = on_host(data)
        array = cls(source.shape, source.dtype, **layout)
        array.scatter(source)
        return array

    def __repr__(self) -> str:
        return f"<Array {self.dtype}{list(self.shape)}>"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(f"{self!r} is on the devices: gather() copies it to the host")

    def _locate(self, items: range | None) -> tuple[int, int, tuple[int, ...]]:
        """The first item, the count, and their shape on the host."""
        if items is None:
            return 0, self.items, self.shape
        if not isinstance(items, range):
            raise TypeError(f"items are given as a range, not as {items!r}")
        if items.step != 1 or not 0 <= items.start <= items.stop <= self.items:
            raise IndexError(f"{items} is not a run of the array's {self.items} items")
        length = len(items) if self._offsets is None else int(self._offsets[items.stop] - self._offsets[items.start])
        return items.start, len(items), (*self._planes, length, *self._row)

    def scatter(self, data: object, items: range | None = None) -> None:
        """Fills the array, or some of its items, after the jobs so far."""
        first, count, shape = self._locate(items)
        source = on_host(data)
        if native(source.dtype) != self.dtype:
            raise TypeError(f"{describe(source)} cannot fill an array of {self.dtype}")
        if source.shape != shape:
            raise ValueError(f"{describe(source)} cannot fill the shape {list(shape)}")
        if not (source.flags.c_contiguous and source.dtype == self.dtype):
            source = packed(self.group._handle, source)
        _core.scatter_range(self._handle, first, count, _core.buffer_address(source))

    def gather(self, items: range | None = None) -> Host:
        """A copy of the array, or of some of its items, after the jobs so far."""
        first, count, shape = self._locate(items)
        result = np.empty(shape, self.dtype)
        _core.gather_range(self._handle, first, count, _core.buffer_address(result))
        return result
