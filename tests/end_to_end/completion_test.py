"""Completion and the man page, which the tool makes from its own tables."""

import os
import pty
import re
import select
import shutil
import subprocess
import unittest

from support import HANG_SECONDS, ROOT, TOOL, ToolTest

SCRIPTS = ROOT / "packaging" / "completion"
# What is typed before Tab, and the line afterwards.
KEYS = {
    "mut": "mutate ",
    "check finish-c": "check finish-counter ",
    "check ri": "check ring.c ",
    "check my\\ f": "check my\\ file.c ",
    "check ring.c --fab": "check ring.c --fabric ",
    "check ring.c --fabric=un": "check ring.c --fabric=unordered ",
    "check ring.c --output=ri": "check ring.c --output=ring.c ",
    "check finish-counter -p vari": "check finish-counter -p variant=",
    "check finish-counter -p variant=no-cl": "check finish-counter -p variant=no-clean ",
    "explain ri": "explain ri",
}


class TablesTest(ToolTest):
    def commands(self) -> list[str]:
        section = self.tool("help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        return [line.split()[0] for line in section.splitlines()]

    def flags_of(self, command: str) -> set[str]:
        section = self.tool("help", command).stdout.split("Flags:\n")[1].split("\n\n")[0]
        return set(re.findall(r"(?m)(?:^  |^  -\w, )(--[a-z-]+)", section)) | {"--version"}


class Offers(TablesTest):
    def offers(self, *words: str, shell_adds: str = "nothing") -> list[str]:
        result = self.tool("--complete", *words)
        first, *lines = result.stdout.splitlines()
        self.assertEqual((result.code, result.stderr, first), (0, "", shell_adds))
        return [line.split("\t")[0] for line in lines]

    def test_every_command_and_its_flags(self) -> None:
        self.assertEqual(self.offers(""), self.commands())
        self.assertEqual(self.offers(), self.commands())
        self.assertEqual(self.offers("help", ""), self.commands())
        for command in self.commands():
            self.assertEqual(set(self.offers(command, "--")), self.flags_of(command), command)

    def test_operands(self) -> None:
        self.assertEqual(self.offers("explain", "st"), ["stale-read"])
        self.assertEqual(self.offers("explain", "deadlock", ""), [])
        self.assertEqual(self.offers("learn", "put"), ["put-signal"])
        self.assertEqual(self.offers("learn", "hi"), ["hint"])
        self.assertEqual(self.offers("doctor", "gpu", "mpi"), ["mpi", "mpi-recorder"])
        self.assertEqual(self.offers("sim", "-j", "2", "ps", shell_adds="files"), ["ps-merge"])
        self.assertEqual(self.offers("replay", "ps", shell_adds="files"), [])
        self.assertIn("traces/samples/ddp-2", self.offers("replay", "tr", shell_adds="files"))

    def test_values(self) -> None:
        self.assertCountEqual(self.offers("check", "--fabric", ""), ["ordered", "unordered"])
        self.assertIn("dgx-h100", self.offers("sim", "--platform", "", shell_adds="files"))
        self.assertEqual(self.offers("sim", "--what-if=ba"), ["--what-if=bandwidth="])
        self.assertEqual(self.offers("gpu", "--runs", ""), [])

    def test_the_flags_of_a_recorded_command_are_not_ours(self) -> None:
        self.assertEqual(self.offers("record", "-o", "run", "--", "", shell_adds="programs"), [])
        self.assertEqual(self.offers("record", "mpirun", "--he", shell_adds="files"), [])

    def test_a_users_file_is_not_compiled(self) -> None:
        self.environment["CROSSTALK_CACHE"] = str(self.folder / "cache")
        self.starter("ring.c")
        self.assertEqual(self.offers("check", "ring.c", "-p", ""), [])
        self.assertFalse((self.folder / "cache").exists())


class Shells(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("ring.c", "")
        self.write("my file.c", "")
        self.environment.update(
            PATH=f"{TOOL.parent}:{os.environ['PATH']}", HOME=str(self.folder.parent), TERM="dumb"
        )

    def assert_tab_completes(self, shell: list[str], setup: str) -> None:
        """`setup` makes Ctrl-T print the line between < and >, and clear it."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = subprocess.Popen(
            ["setsid", "--ctty", *shell],
            cwd=self.folder,
            env=self.environment,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

        def answer(keys: str, pattern: str) -> str:
            os.write(ours, keys.encode())
            shown = b""
            while not (match := re.search(pattern.encode(), shown)):
                self.assertTrue(select.select([ours], [], [], HANG_SECONDS)[0], shown)
                shown += os.read(ours, 4096)
            return match[1].decode()

        self.write("../setup", f"{setup}\nPS1='ready: '\n")
        answer("source ../setup\n", "(ready: )")
        for typed, completed in KEYS.items():
            line = answer(f"crosstalk {typed}\t\x14", r"(?s)<crosstalk (.*)>.*ready: ")
            self.assertEqual(line, completed)

    def test_bash(self) -> None:
        show = """bind -x '"\\C-t": echo "<$READLINE_LINE>"; READLINE_LINE='"""
        self.assert_tab_completes(["bash", "--norc"], f"source '{SCRIPTS}/crosstalk.bash'; {show}")

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh(self) -> None:
        self.write("../functions/_crosstalk", (SCRIPTS / "crosstalk.zsh").read_text())
        self.assert_tab_completes(
            ["zsh", "-f"],
            "fpath=(~/functions $fpath); autoload compinit; compinit -u -D; bindkey -e\n"
            'show() { print -r -- "<$BUFFER>"; BUFFER=; zle accept-line }\n'
            "zle -N show; bindkey '^T' show",
        )

    @unittest.skipUnless(shutil.which("fish"), "needs fish")
    def test_fish(self) -> None:
        for typed, completed in KEYS.items():
            script = f"source '{SCRIPTS}/crosstalk.fish'; complete --do-complete $argv[1]"
            result = self.execute(["fish", "--no-config", "-c", script, f"crosstalk {typed}"])
            word = re.split(r"(?<!\\) ", completed.strip())[-1].replace("\\", "")
            self.assertEqual(
                [line.split("\t")[0] for line in result.stdout.splitlines()],
                [] if typed == completed else [word],
            )


class ManPage(TablesTest):
    def test_it_has_every_command_and_flag(self) -> None:
        page = self.tool("--man-page").stdout.replace("\\-", "-").replace("\\&", "")
        self.assertEqual(re.findall(r"(?m)^\.SS\n(\w+)", page), self.commands())
        options = page.split(".SH OPTIONS")[1].split(".SH ")[0]
        self.assertEqual(
            set(re.findall(r"(?m)^\.B\n(?:-\w, )?(--[a-z-]+)", options)),
            set().union(*(self.flags_of(command) for command in self.commands())),
        )

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_it_formats_without_a_warning(self) -> None:
        page = self.write("crosstalk.1", self.tool("--man-page").stdout)
        result = self.execute(["groff", "-man", "-ww", "-Tascii", "-P-cbu", page])
        self.assertEqual((result.code, result.stderr), (0, ""))
        self.assertIn("crosstalk check finish-counter -p variant=early-notify\n", result.stdout)
        self.assertRegex(result.stdout, r"(?m)^ +\S+ +NCCL and RCCL debug logs$")
        self.assertRegex(result.stdout, r"(?m)^ +check, replay, sim and view read these")


if __name__ == "__main__":
    unittest.main()
