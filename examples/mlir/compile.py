#!/usr/bin/env python3
"""Compiles MLIR with GPU operations to an object file, or for mlir-runner, with LLVM's own tools."""

import argparse
import re
import subprocess
import sys
import textwrap
from pathlib import Path

TO_NVVM = "gpu.module(strip-debuginfo,convert-gpu-to-nvvm,reconcile-unrealized-casts)"


def run(tools: Path, tool: str, text: str, *options: str) -> str:
    command = [str(tools / tool), *options]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def run_passes(tools: Path, text: str, *passes: str) -> str:
    return run(tools, "mlir-opt", text, f"--pass-pipeline=builtin.module({','.join(passes)})")


def outline(tools: Path, program: str, has_tokens: bool) -> str:
    """Moves kernels into GPU modules, and chains the GPU operations with tokens, which become streams."""
    chain = [] if has_tokens else ["func.func(gpu-async-region)"]
    return run_passes(tools, program, "convert-nvgpu-to-nvvm", "gpu-kernel-outlining", *chain, "convert-scf-to-cf")


def lower(tools: Path, program: str, chip: str) -> str:
    return run_passes(
        tools,
        program,
        f"nvvm-attach-target{{chip={chip} features=+ptx80 O=3}}",
        TO_NVVM,
        "gpu-to-llvm",
        "gpu-module-to-binary{format=isa}",
        "convert-to-llvm",
        "reconcile-unrealized-casts",
    )


def lower_with_llvm_16(tools: Path, program: str, chip: str) -> str:
    """LLVM 16 serialises kernels only if it was built with CUDA, so llc makes the PTX here."""

    def attach_ptx(module: re.Match[str]) -> str:
        llvm_ir = run(tools, "mlir-translate", textwrap.dedent(module["body"]), "--mlir-to-llvmir")
        ptx = run(tools, "llc", llvm_ir, "-mtriple=nvptx64-nvidia-cuda", f"-mcpu={chip}")
        escaped = "".join(f"\\{byte:02X}" for byte in ptx.encode() + b"\0")
        return f'{module["head"]} attributes {{gpu.binary = "{escaped}"}} {{\n{module["body"]}  }}'

    in_nvvm = run_passes(tools, program, TO_NVVM)
    with_ptx = re.sub(r"(?ms)^(?P<head>  gpu\.module @\S+) \{\n(?P<body>.*?)^  \}", attach_ptx, in_nvvm)
    return run_passes(tools, with_ptx, "gpu-to-llvm{gpu-binary-annotation=gpu.binary}", "reconcile-unrealized-casts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="files of functions, which become one module")
    parser.add_argument("-o", dest="output", type=Path, required=True, help="NAME.o, or NAME.mlir for mlir-runner")
    parser.add_argument("--tools", type=Path, required=True, help="the folder of mlir-opt, mlir-translate and llc")
    parser.add_argument("--chip", default="sm_75", help="the oldest GPU to run on (default: %(default)s)")
    parser.add_argument("--has-tokens", action="store_true", help="the program has async tokens of its own")
    options = parser.parse_args()
    tools: Path = options.tools

    program = outline(tools, "".join(source.read_text() for source in options.sources), options.has_tokens)
    is_llvm_16 = "version 16." in run(tools, "mlir-opt", "", "--version")
    lowered = (lower_with_llvm_16 if is_llvm_16 else lower)(tools, program, options.chip)
    if options.output.suffix == ".mlir":
        options.output.write_text(lowered)
    else:
        llvm_ir = run(tools, "mlir-translate", lowered, "--mlir-to-llvmir")
        run(tools, "llc", llvm_ir, "-O2", "-relocation-model=pic", "-filetype=obj", "-o", str(options.output))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"compile.py: {error}")
