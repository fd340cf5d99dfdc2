"""A kernel's parameters: which arrays suit them, and the bytes of their values."""

import re
import struct

import numpy as np

from . import _core
from ._memory import DTYPES, DType, native

_FLOATS = {4: struct.Struct("<f"), 8: struct.Struct("<d")}
_TYPED, _PLAIN = (np.generic, bytes), (int, float)
# The kinds of NumPy scalar whose bits a parameter would misread.
_CLASHES = {_core.PARAMETER_FLOAT: "iub", _core.PARAMETER_INTEGER: "f", _core.PARAMETER_POINTER: "f"}
_NO_SINGLE_FLOAT = re.compile(r"__nv_bfloat162?|__half2|float2")
# Pointers to CUDA's vectors and to the numbers of which gpx_parameter_info gives no type.
_UNTYPED = {"__half": "f2", "__nv_bfloat16": "V2", "bool": "?"}
_POINTER = re.compile(
    rf"(u?(?:char|short|int|long|longlong)|float|double|{'|'.join(_UNTYPED)})([1-4]?)(?:_\d+a)?(?: const| volatile)*\*"
)
_NUMPY_NAMES = {"char": "i1", "uchar": "u1", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "float": "f4"}
_NUMPY_NAMES |= _UNTYPED
_COMPLEX = re.compile(r"\b(?:std|cuda::std|thrust|c10)::(?:\w+::)?complex<(float|double)>")


def declarations_in(name: str, count: int) -> list[str]:
    """Each parameter's type as a kernel's C++ name spells it, less any template arguments, or else ""."""
    name = _COMPLEX.sub(r"\g<1>2", name)
    while (simpler := re.sub(r"<[^<>]*>", "", name)) != name:
        name = simpler
    found = re.search(r"\(([^()]*)\)$", name)
    declarations = found[1].split(", ") if found else []
    return declarations if len(declarations) == count else [""] * count


def _can_hold(given: DType, number: DType) -> bool:
    """A struct needs a field that can. Of strings and of raw bytes, only the size can be checked."""
    if given.fields and not any(_can_hold(field[0].base, number) for field in given.fields.values()):
        return False
    is_small_number = given.kind == "V" and not given.fields and given.itemsize <= 2  # such as bfloat16
    if given.kind in "VS" and not is_small_number:
        return given.itemsize % number.itemsize == 0
    size = given.itemsize // 2 if given.kind == "c" else given.itemsize
    return size == number.itemsize and (given.kind in "fc") == (number.kind == "f")


class Parameter:
    """Without `info`, nothing is known of it."""

    def __init__(self, kernel: str, position: int, info: _core.ParameterInfo | None, declaration: str = "") -> None:
        self.name = f"argument {position} of {kernel}"
        self.size, self.kind = (info.size, info.kind) if info else (0, _core.PARAMETER_UNKNOWN)
        self.dtype = DTYPES.get(info.type) if info else None
        self.element_size = info.element_size if info else 0
        self.declaration = declaration
        self.clashes = "f" if _NO_SINGLE_FLOAT.fullmatch(declaration) else _CLASHES.get(self.kind, "")
        self.lanes = 1
        if (pointer := _POINTER.fullmatch(declaration)) and (pointer[2] or pointer[1] in _UNTYPED):
            self.dtype, self.lanes = np.dtype(_NUMPY_NAMES.get(pointer[1], pointer[1])), int(pointer[2] or 1)
        # The bytes from one index to the next, or 0 if they are not known.
        self.step = self.element_size
        if self.dtype is not None and self.kind == _core.PARAMETER_POINTER:
            self.step = self.lanes * self.dtype.itemsize
        self.suited: set[DType] = set()

    def check_array(self, what: object, dtype: DType) -> None:
        if self.kind == _core.PARAMETER_FLOAT or self.size not in (0, 8):
            raise TypeError(f"{self.name} is {what}, and the kernel takes a value there")
        if not self._suits(dtype):
            raise self.refusal(what)
        self.suited.add(dtype)

    def _suits(self, given: DType) -> bool:
        if self.dtype is None:  # bytes may be anything, and PTX reads a pair of halves as one word
            is_number = given.kind in "iuf" and given not in (np.int8, np.uint8, np.float16)
            return not is_number or self.element_size in (0, given.itemsize)
        if self.kind != _core.PARAMETER_POINTER:
            return True
        if self.dtype.itemsize == 1 and given.kind in "iu" and given.itemsize == self.lanes:
            return True  # a pixel as one word
        takes_single_floats = self.dtype.kind == "f" and self.lanes == 1 and (self.declaration or self.element_size)
        return _can_hold(given, self.dtype) and not (given.kind == "c" and takes_single_floats)

    def check_order(self, what: object, given: DType) -> None:
        """The identity of a minimum or a maximum depends on the sign."""
        if self.dtype is not None and self.step == given.itemsize and self.dtype.kind != given.kind:
            raise self.refusal(what)

    def refusal(self, what: object, advice: str = "") -> TypeError:
        taken = f"numbers of {self.element_size} bytes" if self.dtype is None else self.dtype
        if self.declaration.startswith("__nv_bfloat16"):
            taken = "bfloat16"
        vectors = f"vectors of {self.lanes} " if self.lanes > 1 else ""
        return TypeError(f"{self.name} is {what}, and the kernel takes {vectors}{taken} there{advice}")

    def bytes_of(self, value: object) -> bytes:
        """A plain number takes the parameter's type. A NumPy scalar must have it, and bytes must have its size."""
        if isinstance(value, _TYPED):
            return self._typed(value)
        if isinstance(value, _PLAIN):
            try:
                return self._plain(value)
            except (OverflowError, struct.error):
                raise OverflowError(f"{self.name} is {value}, which does not fit {self._type_name()}") from None
        if value is None and self.size == 8 and self.kind != _core.PARAMETER_FLOAT:
            return bytes(8)
        raise TypeError(
            f"{self.name} is of type {type(value).__name__}: give a number, or to a job an array in In, Out or the like"
        )

    def _type_name(self) -> str:
        if self.kind == _core.PARAMETER_POINTER:
            return "a pointer"
        if self.dtype is not None or self.declaration:
            return self.declaration if self.dtype is None else str(self.dtype)
        return f"{'an integer' if self.kind == _core.PARAMETER_INTEGER else 'a value'} of {self.size} bytes"

    def _plain(self, value: float) -> bytes:
        if self.declaration == "bool" and value not in (0, 1):
            raise OverflowError
        if self.kind == _core.PARAMETER_FLOAT:
            return _FLOATS[self.size].pack(value)
        if self.kind == _core.PARAMETER_INTEGER and isinstance(value, int):
            is_signed = value < 0 if self.dtype is None else self.dtype.kind == "i"
            return value.to_bytes(self.size, "little", signed=is_signed)
        if self.kind == _core.PARAMETER_UNKNOWN:
            raise TypeError(f"{self.name} is {value}, and the code does not tell its type: give a NumPy scalar")
        raise TypeError(f"{self.name} is {value}, and the kernel takes {self._type_name()} there")

    def _typed(self, value: np.generic | bytes) -> bytes:
        kind = value.dtype.kind if isinstance(value, np.generic) else "V"
        if kind == "V" and isinstance(value, np.generic):  # a struct has a byte order, and a bfloat16 no buffer
            packed: bytes = value.astype(native(value.dtype)).tobytes()
        else:
            packed = memoryview(value).tobytes()  # type: ignore[arg-type]  # a scalar's own tobytes takes microseconds
        if self.size not in (0, len(packed)) or kind in self.clashes:
            given = f"a {value.dtype}" if isinstance(value, np.generic) else f"{len(packed)} bytes"
            raise TypeError(f"{self.name} is {given}, and the kernel takes {self._type_name()} there")
        if kind in "iu" and self.kind == _core.PARAMETER_INTEGER and self.dtype is not None and kind != self.dtype.kind:
            return self.bytes_of(int(value))
        return packed
