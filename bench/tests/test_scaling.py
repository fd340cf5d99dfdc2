"""bench/scaling on simulated devices. No test depends on how long anything takes."""

import json
import os
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from programs import BENCH, SOURCES, Outcome, ProgramTest, simulate

OWN_KERNELS = SOURCES / "tests/own_kernels.ptx"
QUICK = ("--sizes=8K", "--rounds=1")
SVG = "{http://www.w3.org/2000/svg}"


def scaling(*arguments: str | Path, **options: Any) -> Outcome:
    return simulate([BENCH / "scaling", *QUICK, *arguments], **options)


class Reports(ProgramTest):
    def report(self, *arguments: str | Path, **options: Any) -> Any:
        return json.loads(self.output_of(scaling("--json", *arguments, **options)))

    def test_the_table_has_both_jobs_and_says_that_it_is_simulated(self) -> None:
        text = self.output_of(scaling(sim="-n 3"))
        self.assertRegex(text, r"^Ran on 3 simulated devices .* All times are simulated")
        for job in ("link-bound: 8 KiB", "arithmetic-bound: 1 KiB"):
            rows = "".join(rf" +{count} .*\| (link|kernel|host copies) \(\d+%\)\n" for count in (1, 2, 3))
            self.assertRegex(text, rf"{job} .*\(simulated times\)\n.*speed-up.*efficiency.*bound by\n{rows}")

    def test_the_figures_agree_with_each_other(self) -> None:
        report = self.report("--sizes=4K,0.5MiB", sim="-n 3")
        self.assertEqual((report["platform"], report["memory"], report["rounds"]), ("simulator", "pageable", 1))
        self.assertEqual([job["bytes"] for job in report["jobs"]], [4096, 512, 1 << 19, 1 << 16])
        for job in report["jobs"]:
            self.assertEqual([run["devices"] for run in job["runs"]], [1, 2, 3])
            for run in job["runs"]:
                seconds, speedup = run["seconds"]["median"], run["speedup"]["median"]
                stages = {"link": "link_seconds", "kernel": "kernel_seconds", "host copies": "host_copy_seconds"}
                slowest = max(run[key] for key in stages.values())
                self.assertEqual(run[stages[run["bound"]]], slowest)
                for found, right in (
                    (speedup, job["runs"][0]["seconds"]["median"] / seconds),
                    (run["efficiency"], speedup / run["devices"]),
                    (run["gain_over_plain"]["median"], run["plain_seconds"] / seconds),
                    (run["link_bytes_per_second"], job["bytes"] / run["link_seconds"]),
                    (run["bound_share"], slowest / seconds),
                ):
                    self.assertAlmostEqual(found / right, 1, places=4)

    def test_devices_and_partitions_are_chosen_and_named(self) -> None:
        for arguments, environment, ran_on in (
            (["--devices=3, 1"], {}, "2 simulated devices"),
            ([], {"GPX_DEVICES": "2"}, "1 simulated device"),
            (["--partitions=3"], {}, "3 partitions of one simulated device"),
            (["--partitions=2", "--devices=2"], {}, "2 partitions of one simulated device"),
        ):
            with self.subTest(ran_on):
                report = self.report(*arguments, sim="-n 4", env=environment)
                self.assertEqual(report["ran_on"], ran_on)
                self.assertEqual(len(report["jobs"][0]["runs"]), int(ran_on[0]))

    def test_pinned_memory_needs_no_host_copies(self) -> None:
        report = self.report("--pinned", "--rounds=4")
        self.assertEqual(report["memory"], "pinned")
        for run in report["jobs"][0]["runs"]:
            self.assertEqual(run["host_copy_seconds"], 0)
            self.assertTrue(0 < run["seconds"]["least"] <= run["seconds"]["median"] <= run["seconds"]["most"])

    def test_the_plot_has_every_point_and_the_ideal_line(self) -> None:
        plot = self.folder / "plot.svg"
        self.output_of(scaling("--plot", plot, sim="-n 3"))
        picture = ElementTree.parse(plot).getroot()
        self.assertEqual(len(picture.findall(f"{SVG}circle")), 6)
        for words in ("3 simulated devices (simulated times)", "ideal", "link-bound", "arithmetic-bound"):
            self.assertIn(words, "".join(picture.itertext()))

    def test_the_users_kernel_runs_and_its_file_name_stays_text(self) -> None:
        name = self.folder / os.fsdecode(b'a "b"\\\n<\xc3\xa9\xff.ptx')
        name.write_bytes(OWN_KERNELS.read_bytes())
        report = self.report("--kernel", name, "--entry=square")
        self.assertEqual(report["kernel_file"], f'{self.folder}/a "b"\\\n<\xe9\ufffd.ptx')
        self.assertEqual([job["name"] for job in report["jobs"]], ["square"])

    def test_a_long_run_shows_progress_beside_clean_json(self) -> None:
        # Six runs of the link-bound kernel, each of at least 0.4 s.
        outcome = scaling("--json", sim="--speeds 0.05")
        self.assertEqual(json.loads(self.output_of(outcome))["jobs"][0]["runs"][0]["devices"], 1)
        self.assertRegex(outcome.stderr, r"link-bound, 8 KiB: \d+% done")

    def test_help_needs_no_device(self) -> None:
        text = self.output_of(scaling("--help", sim="-n 0"))
        for option in ("devices", "partitions", "sizes", "pinned", "rounds", "kernel", "entry", "json", "plot"):
            self.assertIn(f"--{option}", text)


class Failures(ProgramTest):
    def test_bad_options_are_named(self) -> None:
        for argument, cause in (
            *((f"--sizes={size}", "--sizes takes") for size in ("", "1", "-4M", "1M,", "nan", "1e99", "4X", "1M 2M")),
            ("--sizes=4K,4K,4K,4K,4K", "at most 4"),
            *((f"--rounds={count}", "from 1 to 999") for count in ("", "0", "1000", "2.5", "9" * 30)),
            ("--partitions=-1", "--partitions takes"),
            ("--entry=square", "go together"),
            ("--plot=plot.png", r"ends in \.svg"),
            (f"--plot={self.folder}/missing/plot.svg", "cannot write .*No such file"),
            ("--colour", "colour"),
            ("surplus", "Too many arguments"),
        ):
            with self.subTest(argument):
                outcome = scaling(argument)
                self.assert_fails(outcome, cause)
                self.assertEqual(outcome.stdout, "")

    def test_a_device_that_cannot_run_is_a_failure(self) -> None:
        for arguments, sim, cause in (
            ([], "-n 0", "GPX_ERROR_NO_DEVICE"),
            (["--devices=0,7"], "-n 2", "GPX_ERROR_NOT_FOUND.*7"),
            (["--devices=1,1"], "-n 2", "GPX_ERROR_INVALID"),
            (["--devices=0,1"], "-n 2 --busy 1", "GPX_ERROR_BUSY.*1"),
            (["--devices=0,1", "--partitions=2"], "-n 2", "divides one device"),
            (["--partitions=64"], "-n 1", "GPX_ERROR_INVALID"),
            (["--sizes=64M"], "-n 1 --memory 16", "device 0 has no room"),
        ):
            with self.subTest(arguments=arguments, sim=sim):
                self.assert_fails(scaling(*arguments, sim=sim), cause)

    def test_a_kernel_that_breaks_the_rules_is_reported(self) -> None:
        for file, entry, cause in (
            (OWN_KERNELS, "depends_on_place", r"must depend on x\[i\] alone"),
            (OWN_KERNELS, "writes_half", "1024 of 2048 outputs unwritten"),
            (OWN_KERNELS, "takes_more", "GPX_ERROR_INVALID"),
            (OWN_KERNELS, "writes_far_away", "GPX_ERROR_FAULT"),
            (OWN_KERNELS, "absent", "GPX_ERROR_NOT_FOUND.*absent"),
            (self.folder / "absent.ptx", "square", r"GPX_ERROR_NOT_FOUND.*absent\.ptx"),
            (Path(__file__), "square", "GPX_ERROR_IMAGE"),
        ):
            with self.subTest(file=file, entry=entry):
                self.assert_fails(scaling("--kernel", file, "--entry", entry), cause)

    def test_a_wrong_result_of_either_job_is_noticed(self) -> None:
        for right, wrong in (("0f3F800000", "0f3F800002"), ("0f35000000", "0f35800000")):
            with self.subTest(right):
                program = self.with_broken_kernel(BENCH / "scaling", right, wrong)
                self.assert_fails(simulate([program, *QUICK]), "wrong result from libgpx")

    def test_a_failed_run_keeps_the_earlier_plot(self) -> None:
        plot = self.folder / "plot.svg"
        plot.write_text("earlier")
        self.assert_fails(scaling("--plot", plot, "--devices=7"), "GPX_ERROR_NOT_FOUND")
        self.assertEqual(plot.read_text(), "earlier")

    def test_output_that_cannot_be_written_is_a_failure(self) -> None:
        with open("/dev/full", "w") as full:
            self.assert_fails(scaling("--json", stdout=full), "cannot write the results")
        plot = self.folder / "plot.svg"
        plot.symlink_to("/dev/full")
        self.assert_fails(scaling("--plot", plot), "cannot write .*plot.svg")


if __name__ == "__main__":
    unittest.main()
