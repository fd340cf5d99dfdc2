"""Running the compilers and binary tools that the gate relies on."""

import subprocess
from pathlib import Path


class GateError(Exception):
    """Something that stops the gate from vouching for the interface."""


def output_of(*command: str | Path, stdin: str = "") -> str:
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise GateError(f"{command[0]} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout
