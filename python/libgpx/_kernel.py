"""Modules, and the ways to run their kernels."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

from . import _core
from ._devices import Device, Group, Stream, chosen, chosen_device
from ._job import Extent, Job, JobOptions, group_of, set_extent
from ._memory import DLPACK_CUDA, DLPACK_MANAGED, describe, from_dlpack, native, on_host
from ._parameters import Parameter, declarations_in
from ._task import Task, refuse_late_task


class Module:
    """Device code, bound to no device. Index it with a kernel's name as the source has it, such as "scale<float>"."""

    def __init__(self, handle: _core.Handle) -> None:
        if not isinstance(handle, _core.Handle):
            raise TypeError("make a module with Module.from_file, from_image, from_source or link")
        self._handle = handle
        self._parameters: dict[int, list[Parameter]] = {}
        self._devices_with_globals: set[Device] = set()  # a device's release would lose their values

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Module":
        """PTX, a cubin or a fatbin; or CUDA C if the name ends in ".cu"."""
        return cls(_core.module_from_file(os.fsencode(path)))

    @classmethod
    def from_image(cls, image: str | bytes) -> "Module":
        """PTX, a cubin or a fatbin."""
        return cls(_core.module_from_image(image.encode() if isinstance(image, str) else image))

    @classmethod
    def from_source(cls, source: str, *options: str) -> "Module":
        """CUDA C, with options for NVRTC. Its errors show at the first use."""
        return cls(_core.module_from_source(source, [os.fsencode(option) for option in options]))

    @classmethod
    def link(cls, parts: Iterable["Module"]) -> "Module":
        """One module of several, whose functions and variables may refer to each other."""
        return cls(_core.module_link([part._handle for part in parts]))

    def __getitem__(self, name: str) -> "Kernel":
        return Kernel(self, _core.module_kernel(self._handle, name), name)

    __iter__ = None

    def set_global(self, name: str, value: object, group: Group | None = None) -> None:
        """Fills the start of a __constant__ or __device__ variable with a NumPy scalar or an array, for later jobs."""
        group = chosen(group)
        host = on_host(value)
        _core.await_writers(group._handle, host)
        _core.group_set_global(group._handle, self._handle, name, host.astype(native(host.dtype)).tobytes())
        self._devices_with_globals.update(group.devices)

    def kernels(self, device: Device | None = None) -> list["Kernel"]:
        """Those that the module has on the device, in the order of their names."""
        device = chosen_device(device)
        return [
            Kernel(self, each, _info(each, device).name) for each in _core.module_list(self._handle, device._handle)
        ]


def _info(kernel: int, device: Device) -> _core.KernelInfo:
    info = _core.KernelInfo()
    _core.kernel_get_info(kernel, device._handle, info)
    return info


class Kernel:
    """An entry point of a module. It takes one argument for each parameter: a number, or an Argument."""

    def __init__(self, module: Module, address: int, name: str) -> None:
        self.module, self._address, self.name = module, address, name

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"

    def __call__(
        self,
        *arguments: object,
        group: Group | None = None,
        done: Callable[[range], object] | None = None,
        wait: bool = True,
        **options: Unpack[JobOptions],
    ) -> None:
        """Runs a job on its resident arrays' group, or else on the default one.

        `done` gets each run of items whose results are on the host, in order. What it raises stops the job, as Ctrl-C
        does. A job on resident arrays alone need not `wait`.
        """
        group = group_of(arguments) if group is None else chosen(group)
        job = self._job(group, arguments, options)
        report = None
        if done:
            job.refuse_copies("`done`")
            report = lambda first, count: done(range(first, first + count))  # noqa: E731
        if not wait:
            job.fields.flags |= _core.JOB_ASYNC
        # A job that stays on the devices is one launch on each, and to watch it would bring it through the host.
        is_watched = report or (wait and (job.has_host_items or not job.stays_on_devices))
        try:
            _core.scatter_gather(group._handle, job.fields, job.args, is_watched, report)
        finally:
            if job.copies:
                job.unpack()

    def submit(self, *arguments: object, group: Group | None = None, **options: Unpack[JobOptions]) -> Task:
        """Starts a job, after the tasks whose arrays are in its way. Leave its own alone until it is done."""
        refuse_late_task()
        group = group_of(arguments) if group is None else chosen(group)
        job = self._job(group, arguments, options)
        job.refuse_copies("a task")
        return Task(_core.submit(group._handle, job.fields, job.args), job)

    def launch(
        self,
        stream: Stream,
        *arguments: object,
        threads: Extent = (),
        grid: Extent = (),
        block: Extent = (),
        shared_bytes: int = 0,
    ) -> None:
        """Queues one launch of `threads`, or of a `grid` of `block`s. Arrays are DLPack's, on the stream's GPU."""
        shape = _core.Shape()
        shape.shared_bytes = shared_bytes
        set_extent(shape, "block", block)
        in_threads, in_blocks = set_extent(shape, "threads", threads), set_extent(shape, "grid", grid)
        if bool(in_threads) == bool(in_blocks):
            raise TypeError("a launch needs either `threads` or a `grid`")
        if 0 in in_threads + in_blocks:
            return  # in C, a y or z of 0 would read as 1
        values = [
            _address_on(stream, parameter, each) if hasattr(each, "__dlpack__") else parameter.bytes_of(each)
            for parameter, each in zip(self._match(stream.device, arguments), arguments, strict=True)
        ]
        _core.launch(stream._handle, self._address, shape, values)

    def _job(self, group: Group, arguments: Sequence[object], options: JobOptions) -> Job:
        return Job(group, self._address, self._match(group.devices[0], arguments), arguments, options)

    def _match(self, device: Device, arguments: Sequence[object]) -> list[Parameter]:
        """A parameter for each argument."""
        parameters = self.module._parameters.get(self._address)
        if parameters is None:
            kernel = _info(self._address, device)
            if kernel.parameter_count < 0:
                return [Parameter(self.name, position, None) for position in range(len(arguments))]
            parameters = []
            for position, declaration in enumerate(declarations_in(kernel.name, kernel.parameter_count)):
                info = _core.ParameterInfo()
                _core.kernel_get_parameter(self._address, device._handle, position, info)
                parameters.append(Parameter(self.name, position, info, declaration))
            self.module._parameters[self._address] = parameters
        if len(parameters) != len(arguments):
            raise TypeError(f"{self.name} takes {len(parameters)} arguments, not {len(arguments)}")
        return parameters


def _address_on(stream: Stream, parameter: Parameter, tensor: Any) -> bytes:
    kind, index = tensor.__dlpack_device__()
    if kind != DLPACK_MANAGED and (kind, index) != (DLPACK_CUDA, stream.device.info.index):
        raise ValueError(f"{parameter.name} is not on the stream's GPU, {stream.device.info.index}")
    # The tensor's library orders its own work before this stream. DLPack calls stream 0 by the number 1.
    array = from_dlpack(tensor, stream=stream.native or 1)
    parameter.check_array(describe(array), array.dtype)
    if not array.flags.c_contiguous:
        raise ValueError(f"{parameter.name} is not contiguous")
    return _core.buffer_address(array).to_bytes(8, "little")
