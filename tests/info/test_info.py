"""Runs gpx-info as a user would, on the simulator.

usage: test_info.py GPX_SIM GPX_INFO
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

GPX_SIM, GPX_INFO = sys.argv[1:3]


def info(*arguments: str, machine: str = "-n 3", **variables: str) -> subprocess.CompletedProcess[str]:
    settings = [f"{name}={value}" for name, value in variables.items()]
    command = [GPX_SIM, *machine.split(), "env", *settings, GPX_INFO, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape")


def report(machine: str = "-n 3", **variables: str) -> Any:
    # Encoding fails unless the output was valid UTF-8.
    return json.loads(info("--json", machine=machine, **variables).stdout.encode())


class Info(unittest.TestCase):
    def scratch_folder(self, name: str) -> Path:
        parent = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, parent)
        folder = Path(parent, name)
        folder.mkdir()
        return folder

    def test_json_describes_each_device(self) -> None:
        found = report("-n 3 --memory 96")
        self.assertIsNone(found["error"])
        self.assertGreaterEqual(found["driver"]["major"], 12)
        self.assertTrue(Path(found["driver"]["path"]).is_file())
        devices = found["devices"]
        self.assertEqual([device["index"] for device in devices], [0, 1, 2])
        self.assertEqual([device["peers"] for device in devices], [[1, 2], [0, 2], [0, 1]])
        self.assertEqual(len({device["uuid"] for device in devices}), 3)
        for device in devices:
            self.assertIn("gpx-sim simulated", device["name"])
            self.assertRegex(device["uuid"], r"^GPU-[0-9a-f-]{36}$")
            self.assertEqual(device["memory_bytes"], 96 << 20)
            self.assertIsInstance(device["numa_node"], int | None)

    def test_text_agrees_with_json(self) -> None:
        found, result = report("-n 3 --memory 96"), info(machine="-n 3 --memory 96")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        heading, *sections = result.stdout.split("\n\n")
        self.assertIn("Driver for CUDA {major}.{minor}: {path}".format(**found["driver"]), heading)
        for section, device in zip(sections, found["devices"], strict=True):
            for expected in ("Device {index}: {name}", "96 MiB", "{uuid}", "{pci_bus_id}", "{peers[0]}, {peers[1]}"):
                self.assertIn(expected.format(**device), section)

    def test_a_lone_device_has_no_peers(self) -> None:
        self.assertRegex(info(machine="-n 1").stdout, r"Peers +none\n")

    def test_a_device_that_another_process_holds_is_listed(self) -> None:
        self.assertEqual(len(report("-n 2 --busy 0")["devices"]), 2)

    def test_no_device(self) -> None:
        result = info(CUDA_VISIBLE_DEVICES="")
        self.assertEqual(result.returncode, 1)
        self.assertIn("Driver for CUDA", result.stdout)
        self.assertRegex(result.stderr, r"(?s)no usable GPU: .*CUDA_VISIBLE_DEVICES.*gpx-sim")
        found = report(CUDA_VISIBLE_DEVICES="")
        self.assertEqual((found["devices"], found["error"]["status"]), ([], "GPX_ERROR_NO_DEVICE"))

    def test_no_driver(self) -> None:
        folder = self.scratch_folder("broken")
        (folder / "libcuda.so.1").touch()
        result = info("--json", LD_LIBRARY_PATH=str(folder))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"no usable GPU: .*libcuda\.so\.1")
        found = json.loads(result.stdout)
        self.assertEqual((found["driver"], found["devices"]), (None, []))
        self.assertEqual(found["error"]["status"], "GPX_ERROR_NO_DRIVER")

    def test_a_strange_path_stays_text(self) -> None:
        name = 'a "b" \\ \n \x1b[2J é %s'
        folder = self.scratch_folder(name + os.fsdecode(b"\xff"))
        shutil.copy(report()["driver"]["path"], folder / "libcuda.so.1")
        self.assertIn(name, report(LD_LIBRARY_PATH=str(folder))["driver"]["path"])
        self.assertIn(r'a "b" \ \x0a \x1b[2J é %s', info(LD_LIBRARY_PATH=str(folder)).stdout)

    def test_help(self) -> None:
        result = info("--help", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(result.returncode, 0)
        self.assertIn("--json", result.stdout)

    def test_bad_arguments_are_named(self) -> None:
        for argument in ("--yaml", "0"):
            result = info(argument)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(f"'{argument}'", result.stderr)

    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "w") as full:
            result = subprocess.run([GPX_SIM, GPX_INFO], stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertIn("cannot write", result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
