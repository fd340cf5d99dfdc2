"""Other libraries' memory as NumPy arrays, with no copy, and what their types are to a kernel."""

import functools
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _core

Host: TypeAlias = npt.NDArray[Any]
DType: TypeAlias = np.dtype[Any]

DTYPES: dict[int, DType] = {
    _core.TYPE_INT8: np.dtype(np.int8),
    _core.TYPE_UINT8: np.dtype(np.uint8),
    _core.TYPE_INT16: np.dtype(np.int16),
    _core.TYPE_UINT16: np.dtype(np.uint16),
    _core.TYPE_INT32: np.dtype(np.int32),
    _core.TYPE_UINT32: np.dtype(np.uint32),
    _core.TYPE_INT64: np.dtype(np.int64),
    _core.TYPE_UINT64: np.dtype(np.uint64),
    _core.TYPE_FLOAT: np.dtype(np.float32),
    _core.TYPE_DOUBLE: np.dtype(np.float64),
}
TYPES = {dtype: number for number, dtype in DTYPES.items()}

DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13
_DLPACK_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}


@functools.cache
def native(dtype: DType) -> DType:
    """The dtype in the GPU's byte order."""
    if dtype.hasobject or dtype.itemsize == 0 or dtype.kind == "T":
        raise TypeError(f"a kernel cannot use the dtype {dtype}")
    return dtype.newbyteorder("=")


def is_native(dtype: DType) -> bool:
    """NumPy's own `isnative` overlooks a field that is an array."""
    return dtype == native(dtype)


def describe(array: Host) -> str:
    return f"{array.dtype}{list(array.shape)}"


class _Owned:
    def __init__(self, owner: object, interface: dict[str, object]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def array_at(
    address: int,
    owner: object,
    dtype: DType,
    shape: tuple[int, ...],
    strides: tuple[int, ...] = (),
    read_only: bool = False,
) -> Host:
    """An array that keeps `owner` alive. With no strides it is packed."""
    if 0 in shape:
        return np.empty(shape, dtype)
    layout = {"typestr": f"|V{dtype.itemsize}", "shape": shape, "strides": strides or None}
    return np.asarray(_Owned(owner, {"version": 3, "data": (address, read_only), **layout})).view(dtype)


def from_dlpack(tensor: Any, **options: object) -> Host:
    """If the tensor is on a GPU, the result only describes it, and must not be read."""
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # the protocol's way to say that there are no versions
        capsule = tensor.__dlpack__(**options)
    address, read_only, code, bits, lanes, shape, strides = _core.read_dlpack(capsule)
    if bits % 8 != 0:
        raise TypeError(f"elements of {bits} bits cannot be split")
    size = bits // 8 * lanes
    is_numpys = lanes == 1 and code in _DLPACK_KINDS and (code, bits) != (5, 32)
    dtype = np.dtype(f"{_DLPACK_KINDS[code] if is_numpys else 'V'}{size}")
    return array_at(address, capsule, dtype, shape, tuple(size * stride for stride in strides), read_only)


def on_host(data: Any) -> Host:
    """A view of anything that has the buffer protocol or DLPack."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ndarray):
        if np.ma.is_masked(data):
            raise TypeError("a kernel would not see the array's mask: pass its filled() or its data")
        return np.asarray(data)
    try:
        return np.asarray(memoryview(data))
    except (TypeError, BufferError) as refusal:
        has_buffers = isinstance(refusal, BufferError)
    if not hasattr(data, "__dlpack__"):
        raise TypeError(f"expected an array, with the buffer protocol or DLPack, not {type(data).__name__}")
    if data.__dlpack_device__()[0] not in (DLPACK_CPU, DLPACK_PINNED):
        raise TypeError(f"this {type(data).__name__} is not in host memory: copy it there, or use Kernel.launch")
    array = from_dlpack(data)
    if has_buffers:  # as with JAX's bfloat16: only the buffer that it withheld would have said that it is immutable
        array.flags.writeable = False
    return array


def read_offsets(data: object) -> Host:
    """A view of the offsets of ragged rows, whose values a task may yet write."""
    offsets = on_host(data)
    if offsets.ndim != 1 or offsets.size == 0 or offsets.dtype.kind not in "iu" or offsets.itemsize < 4:
        raise TypeError(f"offsets are integers of 32 or 64 bits, one more than the rows, not {describe(offsets)}")
    return offsets


def packed(group: _core.Handle, host: Host) -> Host:
    """The array or a copy, as C can read it, once the group's tasks have written it. Raises if one of those failed."""
    _core.await_writers(group, host)
    is_packed = host.flags.c_contiguous and host.flags.aligned and is_native(host.dtype)
    return host if is_packed else np.array(host, native(host.dtype), order="C")


def overlaps_itself(host: Host) -> bool:
    """As a broadcast array or a sliding window does. In any other view, each axis steps over all the finer ones."""
    extent = host.itemsize
    for stride, length in sorted(zip(map(abs, host.strides), host.shape, strict=True)):
        if length > 1 and stride < extent:
            return host.size > 0
        extent += stride * (length - 1)
    return False
