"""Records the racy programs and their fixes on a real GPU, with Open MPI."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpu_programs import TIME_LIMIT, build, keep, run_on_gpu
from racy_programs import PROGRAMS, RACES_ARCHIVE, RUNS, Program, Run, assert_verdict
from support import MPIRUN, TOOL, Argument, Result, ToolTest

# More would wait so long for the GPU that a sleep could fail to hide its race.
AT_ONCE = 5


class RacesOnGpuTest(ToolTest):
    def compile(self, program: Program) -> None:
        flags = subprocess.run(["mpicc", "--showme"], capture_output=True, text=True, check=False)
        paths = [flag for flag in flags.stdout.split() if flag[:2] in ("-I", "-L", "-l")]
        build(program.source, self.folder, ["nvcc", "-DOMPI_SKIP_MPICXX", *paths])

    def launch(self, run: Run, *before: Argument) -> Result:
        # Open MPI's jobs race to make and remove a folder that they would otherwise share.
        session = self.folder / f"{run}-session"
        session.mkdir(exist_ok=True)
        command = [*MPIRUN, "-n", str(run.program.ranks), f"./{run.program.name}"]
        command += ["fixed"] * run.is_fixed
        return self.execute([*TIME_LIMIT, *before, *command], {"TMPDIR": str(session)})

    def recording(self, run: Run) -> Path:
        return self.folder / "recordings" / str(run)

    def run_both_ways(self, run: Run) -> tuple[Result, Result]:
        return self.launch(run), self.launch(run, TOOL, "record", "-o", self.recording(run), "--")

    def test_races_are_named_and_fixes_are_not(self) -> None:
        self.for_each(PROGRAMS, self.compile)
        (self.folder / "recordings").mkdir()
        with ThreadPoolExecutor(AT_ONCE) as pool:
            results = dict(zip(RUNS, pool.map(self.run_both_ways, RUNS)))
        keep(self.folder / "recordings", RACES_ARCHIVE)
        for run, (plain, recorded) in results.items():
            with self.subTest(f"the result of {run}"):
                word = "right" if run.is_fixed or run.program.is_lucky else "wrong"
                self.assertEqual((plain.code, plain.stdout), (0, f"result: {word}\n"), plain.stderr)
                self.assertEqual((recorded.code, recorded.stdout), (0, plain.stdout), recorded)
        self.for_each(RUNS, lambda run: assert_verdict(self, run, self.recording(run)))


if __name__ == "__main__":
    run_on_gpu()
