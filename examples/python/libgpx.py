"""As much of libgpx as the examples use, through ctypes."""

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

ARG_SPLIT, ARG_VALUE, ARG_COUNT = 1, 3, 4


# Arg and Job stop short of their C forms. libgpx is told their sizes, and reads the missing fields as zeros.
class Arg(ctypes.Structure):
    _fields_ = [
        ("kind", c_uint32),
        ("edge", c_uint32),
        ("source", c_void_p),
        ("to", c_void_p),
        ("size", c_uint64),
        ("stride", c_int64),
    ]


class Job(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint64),
        ("items", c_uint64),
        ("args", ctypes.POINTER(Arg)),
        ("arg_count", c_uint32),
        ("arg_size", c_uint32),
        ("kernel", c_void_p),
    ]


class Shape(ctypes.Structure):
    _fields_ = [
        ("threads", c_uint64 * 3),
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("shared_bytes", c_uint32),
        ("flags", c_uint32),
    ]


class Library:
    """Pass handles and addresses as c_void_p: ctypes would cut a plain int to 32 bits."""

    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        self._library.gpx_last_error.restype = c_char_p

    def call(self, name: str, *arguments: Any) -> None:
        """Makes a call that returns a status, and raises its failure."""
        function = self._library[name]
        function.restype = c_int
        if function(*arguments) < 0:
            raise RuntimeError(self._library.gpx_last_error().decode(errors="replace"))

    def make(self, name: str, *arguments: Any) -> c_void_p:
        """Makes a call whose last parameter receives a handle, and returns that."""
        handle = c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle

    def release(self, kind: str, handle: c_void_p) -> None:
        function = self._library[f"gpx_{kind}_release"]
        function.restype = None
        function(handle)
