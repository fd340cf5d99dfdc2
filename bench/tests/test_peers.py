"""bench/peers.py on the simulator, where only libgpx's side of it can run."""

import importlib.util
import sys
import unittest
from pathlib import Path

from programs import LIBRARY, SOURCES, Outcome, ProgramTest, simulate

SKIPPED = 77


def peers(*arguments: str, script: Path = SOURCES / "peers.py", sim: str = "-n 1") -> Outcome:
    return simulate([sys.executable, script, "--library", LIBRARY, "--mib=1", "--rounds=1", *arguments], sim=sim)


class Peers(ProgramTest):
    def test_libgpx_runs_and_the_peers_are_reported_as_absent(self) -> None:
        report = self.output_of(peers())
        self.assertRegex(report, r"^Ran on 1 simulated device .* All times are simulated")
        self.assertRegex(report, r"PyTorch is absent.*\n +CuPy is absent.*\n +JAX is absent.*\n +libgpx +\d")

    def test_a_wrong_result_is_noticed(self) -> None:
        script = self.with_broken_kernel(SOURCES / "peers.py", "0f3F800000", "0f3F800002")
        self.assert_fails(peers(script=script), "wrong result from libgpx")

    def test_bad_input_is_named(self) -> None:
        self.assert_fails(peers("--mib=0"), "--mib")
        self.assert_fails(peers("--library=absent.so"), "give --library")
        self.assert_fails(peers(sim="-n 0"), "gpx_device_query")


if __name__ == "__main__":
    if not importlib.util.find_spec("numpy"):
        print("Skipped: it needs NumPy")
        sys.exit(SKIPPED)
    unittest.main()
