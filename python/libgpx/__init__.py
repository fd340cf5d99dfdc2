"""Puts every NVIDIA GPU of a machine to work.

saxpy = libgpx.Module.from_file("saxpy.ptx")["saxpy"]
saxpy(libgpx.COUNT, 2, libgpx.In(x), libgpx.InOut(y))
"""

from . import _core
from ._arguments import (
    COUNT,
    FIRST,
    PASS,
    Argument,
    BlockSums,
    EachReplica,
    Gathered,
    In,
    InOut,
    Lengths,
    Max,
    Min,
    Offsets,
    Out,
    Scratch,
    Sum,
    Variable,
    Whole,
)
from ._array import Array
from ._core import DeviceInfo, DeviceStats
from ._devices import Device, Group, Stream, default_group, device_count, pinned_empty
from ._errors import Error, InvalidError, NoGPUError, NotFoundError, OutputOverflowError
from ._job import JobOptions
from ._kernel import Kernel, Module
from ._loop import Loop
from ._task import Task

__version__ = _core.version()
__all__ = [
    "COUNT", "FIRST", "PASS", "Argument", "Array", "BlockSums", "Device", "DeviceInfo", "DeviceStats", "EachReplica",
    "Error", "Gathered", "Group", "In", "InOut", "InvalidError", "JobOptions", "Kernel", "Lengths", "Loop", "Max",
    "Min", "Module", "NoGPUError", "NotFoundError", "Offsets", "Out", "OutputOverflowError", "Scratch", "Stream", "Sum",
    "Task", "Variable", "Whole", "default_group", "device_count", "pinned_empty",
]  # fmt: skip
