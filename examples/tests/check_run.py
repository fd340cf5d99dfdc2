#!/usr/bin/env python3
"""Runs an example, which checks its own results, and checks what only shows from outside."""

import argparse
import os
import re
import signal
import subprocess
import sys

SHARE = re.compile(r"^device (\d+): [1-9]\d* items", re.MULTILINE)
RESULT = re.compile(r"^result: .*", re.MULTILINE)


def run(command: list[str], status: int, *, interrupt: bool = False, **variables: str) -> str:
    """Returns the command's output. It runs in an unrelated folder, as a user's would."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd="/", env=os.environ | variables, text=True
    ) as process:
        assert process.stdout
        output = ""
        while interrupt and "%" not in output and (character := process.stdout.read(1)):
            output += character
        if interrupt:
            process.send_signal(signal.SIGINT)
        output += process.stdout.read()
    print(output)
    if process.returncode != status:
        sys.exit(f"the exit status is {process.returncode}, not {status}")
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, help="this many devices must each report some work")
    parser.add_argument("--expect", action="append", default=[], help="a regular expression that the output must hold")
    parser.add_argument("--status", type=int, default=0, help="the exit status that it must give")
    parser.add_argument("--interrupt", action="store_true", help="send SIGINT at the first progress line")
    parser.add_argument("--same-on-one", action="store_true", help="device 0 alone must print the same result line")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    command = [os.path.abspath(word) if os.path.isfile(word) else word for word in options.command]

    output = run(command, options.status, interrupt=options.interrupt)
    working = set(SHARE.findall(output))
    if options.devices is not None and len(working) != options.devices:
        sys.exit(f"{len(working)} devices did some work, not {options.devices}")
    for pattern in options.expect:
        if not re.search(pattern, output):
            sys.exit(f"the output lacks {pattern!r}")
    if options.same_on_one:
        result = RESULT.findall(output)
        if not result or result != RESULT.findall(run(command, options.status, GPX_DEVICES="0")):
            sys.exit("one device gives another result")


if __name__ == "__main__":
    main()
