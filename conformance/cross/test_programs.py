"""Usage: test_programs.py RUNNER EMULATOR INSPECTOR HOST REFERENCE_ADAPTER STARTER

Runs another system's programs on the names and bytes that Windows treats differently. What the
inspector prints is compared with what this machine's prints, byte for byte.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER, EMULATOR, INSPECTOR, HOST, REFERENCE_ADAPTER, STARTER = sys.argv[1:]
OURS = [str(Path(RUNNER).with_name("hurray-inspect"))]
THEIRS = [*shlex.split(EMULATOR), INSPECTOR]
FIXTURE = Path(__file__).parents[2] / "vectors/data/network/fixture.hrry"
NAME = "权重 é 😀"  # No older code page has all of these.


class Programs(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix=NAME))
        self.addCleanup(shutil.rmtree, self.folder)
        self.model = Path(shutil.copy(FIXTURE, self.folder / f"{NAME}.hrry"))

    def inspect(self, program, *arguments, **options):
        done = subprocess.run(
            [*program, *arguments], cwd=self.folder, capture_output=True, timeout=120, **options
        )
        return done.returncode, done.stdout, done.stderr

    def assert_same(self, *arguments, status=0, **options):
        ours = self.inspect(OURS, *arguments, **options)
        self.assertEqual(ours[0], status)
        self.assertEqual(self.inspect(THEIRS, *arguments, **options), ours)

    def grade(self, adapter, *options):
        copy = shutil.copy(adapter, self.folder / f"{NAME}{Path(adapter).suffix}")
        command = f"{EMULATOR} {shlex.join([HOST, '--adapter', str(copy)])}"
        report = self.folder / "report.json"
        subprocess.run(
            [RUNNER, "run", "--command", command, "--json", report, *options],
            env={**os.environ, "TMPDIR": str(self.folder)},
            check=True,
        )
        return json.loads(report.read_text())

    def test_each_command_prints_the_same_bytes(self):
        for command in ([], ["--validate"], ["--list", "--json"], ["--stats"], ["--values"]):
            with self.subTest(command):
                self.assert_same(*command, self.model.name)

    def test_an_argument_and_an_error_keep_their_characters(self):
        self.assert_same("--values", NAME, self.model.name, status=1)
        self.assert_same("--list", "--tensor", "[l-m]*r?x", self.model.name)

    def test_standard_input_is_binary(self):
        # Text mode would drop each CR, and end the input at 0x1A.
        data = self.model.read_bytes()
        self.assertIn(b"\x1a", data)
        self.assert_same("-", input=data)
        self.assert_same("-", input=b"HRRY\r\n\x1a\r\n" + bytes(30), status=1)
        with self.model.open("rb") as file:
            self.assertEqual(
                self.inspect(THEIRS, "-", stdin=file), self.inspect(OURS, "-", input=data)
            )

    def test_an_output_replaces_its_file_and_never_the_input(self):
        for name, program in (("ours", OURS), ("theirs", THEIRS)):
            (self.folder / f"{name} {NAME}").write_text("old")
            status = self.inspect(program, "--recover", self.model.name, "-o", f"{name} {NAME}")[0]
            self.assertEqual(status, 0)
        ours, theirs = (self.folder / f"{name} {NAME}" for name in ("ours", "theirs"))
        self.assertEqual(theirs.read_bytes(), ours.read_bytes())
        self.assertEqual(set(self.folder.iterdir()), {self.model, ours, theirs})
        self.assert_same("--recover", self.model.name, "-o", f"./{self.model.name}", status=2)

    def test_the_host_takes_the_paths_of_an_adapter_and_of_its_files(self):
        report = self.grade(REFERENCE_ADAPTER, "--as-reference", "--case", "file/kv")
        self.assertGreater(report["summary"]["pass"], 0)

    def test_the_c_starter_builds_as_an_adapter(self):
        report = self.grade(STARTER, "--case", "descriptor/example")
        self.assertGreater(report["summary"]["pass"], 0)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
