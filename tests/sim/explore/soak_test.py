"""The soak's command line, and the list of planted faults."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
SOAK = Path(os.environ["CROSSTALK"]).parent / "soak"
PLANT = ROOT / "scripts/plant-faults"


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


class SoakTest(unittest.TestCase):
    def test_the_figures_do_not_depend_on_the_number_of_processes(self) -> None:
        alone, shared = (run(SOAK, "60", "--family", "relays", "-j", jobs) for jobs in "13")
        self.assertEqual((alone.returncode, shared.returncode), (0, 0), alone.stdout)
        self.assertRegex(alone.stdout, r"(?s)^60 programs: .* too large .*All agree")
        self.assertEqual(alone.stdout, shared.stdout)

    def test_bad_usage_is_refused(self) -> None:
        for arguments, cause in [
            (["0"], "'0' is out of range"),
            (["-5"], "'-5' is no option and no whole number"),
            (["--first"], "'--first' needs a value"),
            (["--family", "nobody"], "'nobody' is no family"),
        ]:
            done = run(SOAK, *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


class FaultListTest(unittest.TestCase):
    def test_every_fault_still_applies_to_the_source(self) -> None:
        done = run(PLANT, "--check")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_bad_entry_is_refused_with_its_line(self) -> None:
        for entry, cause in [
            ("file: base/map.c\n- no such text\n+ x", "list.txt:2: base/map.c has this text 0"),
            ("file: base/none.c\n- a\n+ b", "list.txt:2: the source has no file base/none.c"),
            ("file: base/map.c\n+ b", "list.txt:2: the edit needs a '- ' line"),
            ("- a", "list.txt:2: expected 'fault:'"),
            ("", "list.txt:1: the fault has no 'file:' line"),
        ]:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "list.txt").write_text(f"fault: bad\n{entry}\n")
                done = run(PLANT, "--check", "--faults", folder)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
