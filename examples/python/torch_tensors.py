"""Runs a libgpx kernel and a Halide pipeline on PyTorch's tensors, where they lie and on PyTorch's current stream.

Usage: torch_tensors.py LIBGPX.so SAXPY.ptx BLUR_IMAGE.so
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_float, c_int, c_void_p

import torch
from libgpx import Library, Shape


class Operators:
    """Each method queues its work like any PyTorch operator: it copies nothing, and does not wait."""

    def __init__(self, library: str, ptx: str, pipeline: str, device: torch.device) -> None:
        self.gpx = Library(library)
        self.pipeline = ctypes.CDLL(pipeline)
        self.torch_device = device
        # This is the primary context, which PyTorch uses too.
        self.device = self.gpx.make("gpx_device_open", device.index)
        self.module = self.gpx.make("gpx_module_from_file", os.fsencode(ptx))
        self.kernel = self.gpx.make("gpx_module_kernel", self.module, b"saxpy")

    def close(self) -> None:
        self.gpx.release("module", self.module)
        self.gpx.release("device", self.device)

    def address(self, tensor: torch.Tensor) -> c_void_p:
        if tensor.device != self.torch_device or tensor.dtype != torch.float32 or not tensor.is_contiguous():
            raise ValueError(f"expected a contiguous float32 tensor on {self.torch_device}")
        if tensor.numel() >= 2**29:
            raise ValueError("these kernels take tensors of less than 2 GiB")
        return c_void_p(tensor.data_ptr())

    @contextmanager
    def current_stream(self) -> Iterator[c_void_p]:
        native = torch.cuda.current_stream(self.torch_device).cuda_stream
        stream = self.gpx.make("gpx_stream_wrap", self.device, c_void_p(native))
        try:
            yield stream
        finally:
            self.gpx.release("stream", stream)

    def saxpy(self, a: float, x: torch.Tensor, y: torch.Tensor) -> None:
        if x.shape != y.shape:
            raise ValueError("x and y must have one shape")
        values = (c_int(x.numel()), c_float(a), self.address(x), self.address(y))
        params = (c_void_p * len(values))(*(ctypes.addressof(value) for value in values))
        shape = Shape(threads=(x.numel(), 1, 1))
        with self.current_stream() as stream:
            self.gpx.call("gpx_launch", stream, self.kernel, ctypes.byref(shape), params)

    def blur(self, image: torch.Tensor) -> torch.Tensor:
        height, width = image.shape
        blurred = torch.empty_like(image)
        with self.current_stream() as stream:
            if self.pipeline.blur_image(stream, self.address(image), self.address(blurred), width, height) != 0:
                raise RuntimeError("the Halide pipeline failed")
        return blurred


def blur_with_torch(image: torch.Tensor) -> torch.Tensor:
    for _ in range(2):
        padded = torch.cat([image[:1], image, image[-1:]])
        image = ((padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4).T
    return image


def mix(operators: Operators, x: torch.Tensor) -> torch.Tensor:
    """Each step needs the one before, and only the stream orders them."""
    y = x + 1
    operators.saxpy(2, x, y)
    return operators.blur(y) - 1


def main(library: str, ptx: str, pipeline: str) -> None:
    on_host = torch.randint(256, (480, 640)).float()
    expected = blur_with_torch(3 * on_host + 1) - 1
    x = on_host.cuda()
    operators = Operators(library, ptx, pipeline, x.device)

    for name, stream in ("the default stream", torch.cuda.default_stream()), ("a side stream", torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            # A first use loads kernels, which waits. Its other input leaves no right answer lying in memory.
            mix(operators, x + 1)
            torch.cuda.synchronize()

            # With the stream kept busy for some tenths of a second, a call that waited would show.
            torch.cuda._sleep(600_000_000)
            slept = stream.record_event()
            result = mix(operators, x)
            if slept.query():
                sys.exit(f"on {name}, a call waited for the GPU")
            if not torch.equal(result.cpu(), expected):
                sys.exit(f"on {name}, the result differs from the CPU's")
        print(f"on {name}: the same as the CPU's, and nothing waited")
    operators.close()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
