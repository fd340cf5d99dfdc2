"""Every case of bench/targets runs on the simulator, and checks its results. No test judges a time."""

import re
import unittest
from typing import Any

from programs import BENCH, Outcome, ProgramTest, simulate

QUICK = ("--size=16K", "--rounds=1")


def targets(*arguments: str, **options: Any) -> Outcome:
    return simulate([BENCH / "targets", *QUICK, *arguments], **options)


def cases_in(report: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"^([a-z-]+): ", report, re.MULTILINE)))


class Targets(ProgramTest):
    def test_every_case_runs_and_no_simulated_time_is_held_against_a_gpus_target(self) -> None:
        listed = self.output_of(targets("--list", sim="-n 0")).splitlines()
        report = self.output_of(targets())
        self.assertIn("All times are simulated", report)
        self.assertEqual(cases_in(report), [line.split()[0] for line in listed if "only if named" not in line])
        self.assertNotRegex(report, r"\b(nan|inf)\b")
        for line in report.splitlines():
            if "target" in line:
                self.assertRegex(line, "not judged|(MiB pinned|in the second runs).*: met")

    def test_cases_are_chosen_by_name(self) -> None:
        self.assertEqual(cases_in(self.output_of(targets("lease", "pinned"))), ["pinned", "lease"])
        self.assert_fails(targets("pinned", "absent"), "no case 'absent'")

    def test_unequal_devices_are_compared_with_the_ideal(self) -> None:
        report = self.output_of(targets("--size=4K", "unequal", sim="--speeds 1,1,4"))
        self.assertRegex(report, r"on 3 simulated devices and not the first alone\n.*\n  libgpx / the ideal time +\d")
        self.assert_fails(targets("unequal", sim="-n 1"), "two devices or more")

    def test_staging_shows_each_variant_beside_the_choice_on_a_busy_host_too(self) -> None:
        report = self.output_of(targets("busy"))
        self.assertEqual(cases_in(report), ["busy", "staging"])
        self.assertRegex(report, r"(?s)short download ring / link.*libgpx / link.*libgpx / link and touching")

    def test_wrong_results_are_noticed(self) -> None:
        scale = ("0f3F800000", "0f3F800002")
        burn = ("0f35000000", "0f35800000")
        stamp = ("-7046029254386353131", "-7046029254386353")
        for case, (right, wrong) in {
            **dict.fromkeys(("pageable", "pinned", "untouched", "two-cpus", "sizes", "trace", "launch"), scale),
            **dict.fromkeys(("frames", "repeats", "shapes"), scale),
            **dict.fromkeys(("overlap", "partitions", "unequal"), burn),
            "huge-job": stamp,
        }.items():
            with self.subTest(case):
                program = self.with_broken_kernel(BENCH / "targets", right, wrong)
                self.assert_fails(simulate([program, *QUICK, case]), "wrong result")

    def test_wrong_results_of_solvers_are_noticed(self) -> None:
        for case, file, right, wrong in (
            ("cg", "solvers.ptx", "setp.eq.s64", "setp.ge.s64"),  # no edges are fetched
            ("cg-bits", "conjugate_gradient.ptx", "sub.f64", "add.f64"),
        ):
            with self.subTest(case):
                program = self.with_broken_kernel(BENCH / "targets", right, wrong, file)
                self.assert_fails(simulate([program, *QUICK, case]), "wrong result")


if __name__ == "__main__":
    unittest.main()
