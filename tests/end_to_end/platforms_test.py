"""Platform files under `sim`: YAML, SimGrid's XML, and their faults."""

import unittest
from pathlib import Path

from support import ROOT, Argument, ToolTest

# Every other rank puts a megabyte to rank 0.
INCAST = """#include <crosstalk/protocol.h>
CT_PROTOCOL("incast");
CT_PARAM(ranks, 4, 2, 64, "ranks");
CT_BUFFER(mb, int[ranks], .stands_for = 1000000);
CT_MAIN() {
    if (ct_rank() > 0)
        ct_put_nbi(&mb[ct_rank()], mb, sizeof(int), 0);
}
"""
HEAD = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
"""
CLUSTER = """<cluster id="c" prefix="n" suffix="" radical="0-11" speed="1Gf" bw="50GBps" lat="2us"
  bb_bw="10GBps" bb_lat="1us" bb_sharing_policy="%s"/>
"""
PAIR = """<zone id="z" routing="Full">
<host id="b" speed="1Gf"/><host id="a" speed="1Gf"/>
<link id="wire" bandwidth="%s" latency="5us"/>
%s</zone>
"""
ROUTE = '<route src="a" dst="b"><link_ctn id="wire"/></route>\n'
TABLE = "collectives:\n- kind: all-reduce\n  gpus: 8\n  segments:\n"
SEGMENT = "  - {from: %s, base: 1us, per_gb: 1ms}\n"


class PlatformTest(ToolTest):
    def xml(self, body: str) -> Path:
        return self.write("net/cluster.xml", f"{HEAD}{body}</platform>\n")

    def microseconds(self, platform: Argument, *more: str) -> float:
        protocol = self.write("incast.c", INCAST)
        report = self.expect("no-hazard-seen", "sim", protocol, "--platform", platform, *more)
        return round(float(report["time_s"]) * 1e6, 3)

    def refused(self, platform: Path, cause: str, line: int, *more: str) -> None:
        error = self.refusal("sim", "finish-counter", "--platform", platform, *more, cause=cause)
        self.assertEqual((Path(error["file"]).name, error["line"] or 0), (platform.name, line))

    def test_list_and_the_manual_name_every_preset(self) -> None:
        names = {path.stem for path in (ROOT / "scenarios" / "platforms").glob("*.yaml")}
        self.assertEqual(set(self.report("list")["platforms"]), names)
        manual = (ROOT / "docs" / "platforms.md").read_text()
        self.assertEqual({name for name in names if f"`{name}`" not in manual}, set())

    def test_the_manuals_examples_load(self) -> None:
        self.xml(CLUSTER % "SHARED").rename(self.folder / "cluster.xml")
        blocks = (ROOT / "docs" / "platforms.md").read_text().split("```yaml\n")[1:]
        self.assertGreaterEqual(len(blocks), 3)
        for block in blocks:
            self.assertGreater(self.microseconds(self.write("a.yaml", block.split("```")[0])), 0)

    def test_bits_and_bytes_mean_what_they_say(self) -> None:
        for bandwidth in ("100Gbps", "100 Gb/s", "100Gbit/s", "12.5GB/s", "12500MBps", "1e11bps"):
            platform = self.write("mine.yml", f"base: flat\nnic:\n  bandwidth: {bandwidth}\n")
            self.assertEqual(self.microseconds(platform), 3 * 80 + 4, bandwidth)

    def test_an_xml_backbone_is_shared_unless_it_is_a_fat_pipe(self) -> None:
        post_and_latency = 0.5 + 5
        self.assertEqual(self.microseconds(self.xml(CLUSTER % "SHARED")), 300 + post_and_latency)
        self.assertEqual(self.microseconds(self.xml(CLUSTER % "FATPIPE")), 100 + post_and_latency)

    def test_xml_hosts_can_be_the_nodes_of_a_yaml_platform(self) -> None:
        self.xml(PAIR % ("10GBps", ROUTE))
        platform = self.write(
            "net/nodes.yaml",
            "base: flat\ngpus_per_node: 2\nnvlink.bandwidth: 1TB/s\nnetwork.simgrid: cluster.xml\n",
        )
        self.assertEqual(self.microseconds(platform), 2 * 100 + 5)
        self.assertEqual(self.microseconds(platform, "--what-if", "link=wire:0.5x"), 2 * 200 + 5)

    def test_a_rank_names_its_own_links_in_xml_too(self) -> None:
        platform = self.xml(CLUSTER % "FATPIPE")
        self.assertEqual(self.microseconds(platform, "--what-if=link=0:0.1x"), 3 * 200 + 5.5)
        self.assertEqual(self.microseconds(platform, "--what-if=link=2:0.1x"), 200 + 5.5)

    def test_a_change_that_no_traffic_meets_is_noted(self) -> None:
        def notes(*flags: str) -> list[str]:
            report = self.expect("no-hazard-seen", "sim", self.write("incast.c", INCAST), *flags)
            return [str(note) for note in report["notes"]]

        self.write("thin.yaml", "network: {shape: fat-tree, oversubscription: 4}\n")
        for flag, cause in {
            "--what-if=link=nvlink1:0.5x": "no traffic crosses it",
            "--what-if=platform.nvlink.bandwidth=1GB/s": "no traffic uses NVLink",
            "--platform=thin.yaml": "stays within its leaf",
        }.items():
            self.assertIn(cause, " ".join(notes(flag)))
        self.assertEqual(notes("--what-if=link=nic1:0.5x", "--what-if=bandwidth=2x"), [])
        small_leaves = "--what-if=platform.network.nodes_per_leaf=1"
        (note,) = notes("--platform=thin.yaml", small_leaves, "-pranks=16")
        self.assertRegex(note, "^in the baseline, .* stays within its leaf")

    def test_no_output_replaces_a_platforms_file(self) -> None:
        xml = self.xml(CLUSTER % "SHARED")
        self.write("base.json", '{"network": {"simgrid": "net/cluster.xml"}}')
        self.write("top.yaml", "base: base.json\n")
        for flags in (
            ["--platform", str(xml), "-o", str(xml)],
            ["--what-if=platform=top.yaml", "-o", str(xml)],
            ["--sweep=platform=flat,top.yaml", "-o", "base"],
        ):
            self.refusal("sim", "finish-counter", *flags, cause="would overwrite an input")

    def test_faults_in_xml_are_errors(self) -> None:
        self.refused(self.xml("<zone id='z' routing='Full'>\n<hots/>\n</zone>"), "SimGrid", 5)
        self.refused(self.xml(PAIR % ("10 parsecs", ROUTE)), "parsecs", 6)
        self.refused(self.xml(PAIR % ("10GBps", "")), "no route", 0)
        self.refused(self.xml(PAIR % ("0Bps", ROUTE)), "bandwidth", 0)
        self.refused(self.xml(PAIR % ("10GBps", ROUTE)), "need 4 hosts", 0, "-p", "ranks=4")
        self.refused(self.xml(PAIR % ("1GBps", ROUTE)), "'wir'", 0, "--what-if", "link=wir:2x")

    def test_faults_in_yaml_have_their_line(self) -> None:
        for text, cause, line in [
            ("", "keys and values", 1),
            ("\nbase: dgx-h10\n", "no platform named 'dgx-h10'", 2),
            ("base: bad.yaml\n", "its own base", 1),
            ("base: none\n", "lacks gpus_per_node", 0),
            ("base: flat\ngpus_per_node: 8\n", "lacks nvlink.bandwidth", 0),
            ("gpus: 8\n", "no key 'gpus'", 1),
            ("gpus_per_node: 0\n", "from 1 to 65536", 1),
            ("gpus_per_node: 99999999999999999999\n", "from 1 to 65536", 1),
            ("nic: 400Gbps\n", "is a section", 1),
            ("nic:\n  latency: 1us\n  bandwidth: 400\n", "has no unit", 3),
            ("nic:\n  bandwidth: 400gbps\n", "unknown unit", 2),
            ("nic:\n  bandwidth: 0Gbps\n", "from 1B/s", 2),
            ("nic:\n  latency: -1us\n", "is negative", 2),
            ("nic:\n  latency: [1us]\n", "needs one value", 2),
            ("nic:\n  latency: 1us\nnic.latency: 2us\n", "set twice", 3),
            ("costs:\n  atomic: 0\n", "stop the clock", 2),
            ("network:\n  shape: torus\n", "cannot be 'torus'", 2),
            ("network:\n  oversubscription: 1:4\n", "like 4 or 4:1", 2),
            ("network:\n  simgrid: absent.xml\n", "No such file", 2),
            ("collectives: 3\n", "needs a list", 1),
            ("collectives:\n- {kind: sum, gpus: 8, segments: []}\n", "named 'sum'", 2),
            (TABLE + "  - {from: 0, base: 1us}\n", "needs the key 'per_gb'", 5),
            (TABLE + SEGMENT % "2MB" + SEGMENT % "1MiB", "larger size", 6),
            (TABLE + "".join(SEGMENT % size for size in range(9)), "8 segments at most", 13),
        ]:
            with self.subTest(text):
                self.refused(self.write("bad.yaml", text), cause, line)


if __name__ == "__main__":
    unittest.main()
