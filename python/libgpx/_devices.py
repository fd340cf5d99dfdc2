"""Devices, their groups and their streams. Each is released when its last reference goes."""

import math
import threading
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from . import _core
from ._memory import Host, array_at, native


def device_count() -> int:
    """How many GPUs the driver shows. Raises NoGPUError, with the cause, if there is none."""
    return _core.device_count()


class Device:
    """A GPU, by its index, UUID or PCI bus id. It uses the primary context, as PyTorch and CuPy do."""

    def __init__(self, which: int | str = 0) -> None:
        self._hold(_core.device_open(_core.device_find(which) if isinstance(which, str) else which))

    def _hold(self, handle: _core.Handle) -> "Device":
        self._handle, self._address = handle, _core.handle_address(handle)
        self.info = _core.DeviceInfo()
        _core.device_get_info(handle, self.info)
        return self

    def __repr__(self) -> str:
        return f"<Device {self.info.index}: {self.info.name}, {self.info.multiprocessors} multiprocessors>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._address == other._address

    def __hash__(self) -> int:
        return self._address

    def partition(self, count: int) -> list["Device"]:
        """Divides the multiprocessors into equal parts, each of which works as a device."""
        return _devices_of(_core.device_partition(self._handle, count))

    def stats(self) -> _core.DeviceStats:
        """Totals since the device was opened."""
        stats = _core.DeviceStats()
        _core.device_get_stats(self._handle, stats)
        return stats


def _devices_of(handles: list[_core.Handle]) -> list[Device]:
    return [Device.__new__(Device)._hold(handle) for handle in handles]


class Group:
    """Devices that run jobs together: by default those in GPX_DEVICES, or else all that can be opened."""

    def __init__(
        self,
        devices: Iterable[Device | int | str] | None = None,
        *,
        host_threads: int = 0,
        device_memory_limit: int = 0,
    ) -> None:
        if isinstance(devices, str):
            raise TypeError(f"a group takes a list of devices, not {devices!r}")
        named = [] if devices is None else [each if isinstance(each, Device) else Device(each) for each in devices]
        if devices is not None and not named:
            raise ValueError("a group needs a device")
        options = _core.GroupOptions()
        options.host_threads, options.device_memory_limit = host_threads, device_memory_limit
        self._handle = _core.group_open(options, [device._handle for device in named])
        self.devices = tuple(_devices_of(_core.group_devices(self._handle)))
        self.skipped = _core.group_skipped(self._handle).splitlines()

    def __repr__(self) -> str:
        return f"<Group of {list(self.devices)}>"

    def sync(self) -> None:
        """Waits for the tasks, and for the jobs that were not waited for."""
        _core.group_sync(self._handle)

    def trim(self) -> None:
        """Frees the device memory that is kept for the next job."""
        _core.group_trim(self._handle)


_default: Group | None = None
_opening = threading.Lock()


def default_group() -> Group:
    """The group of every call that names none. It is opened at its first use."""
    global _default
    if _default is None:
        with _opening:
            _default = _default or Group()
    return _default


def chosen(group: Group | None) -> Group:
    if isinstance(group, Group):
        return group
    if group is not None:
        raise TypeError(f"expected a libgpx.Group, such as Group([0]), not {group!r}")
    return default_group()


def chosen_device(device: Device | None) -> Device:
    if isinstance(device, Device):
        return device
    if device is not None:
        raise TypeError(f"expected a libgpx.Device, such as Device(0), not {device!r}")
    return default_group().devices[0]


class Stream:
    """A queue of work on one device: a new one, or another library's `native` CUstream, which must outlive this."""

    def __init__(self, device: Device, native: int | None = None) -> None:
        self.device = device = chosen_device(device)
        self._handle = (
            _core.stream_acquire(device._handle) if native is None else _core.stream_wrap(device._handle, native)
        )
        self.native = _core.stream_native(self._handle)
        self.address = _core.handle_address(self._handle)  # the gpx_stream *, for C code

    def sync(self) -> None:
        _core.stream_sync(self._handle)


def pinned_empty(shape: int | tuple[int, ...], dtype: npt.DTypeLike, *, near: Device | None = None) -> Host:
    """As numpy.empty, in memory that the GPUs reach with no copy on the host.

    A forked child does not inherit that memory, and crashes if it touches the array.
    """
    element = native(np.dtype(dtype))
    lengths = np.broadcast_shapes(shape)
    size = max(math.prod(lengths) * element.itemsize, 1)
    memory = _core.host_alloc(chosen_device(near)._handle, size)
    return array_at(_core.handle_address(memory), memory, element, lengths)
