"""Faulty servers and clients fail for the right clause. The argument is the runner."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from server import Server

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[3] / "vectors" / "data"
FIXTURE = DATA / "network" / "fixture.hrry"
RUNNER = Path(sys.argv.pop(1)).resolve()

# The fault, a case that shows it, the outcome, and the clause that the report must cite first.
SERVER_FAULTS = [
    ("wrong-order", "transfer/scalar", "fail", "transfer.order"),
    ("gap", "transfer/large", "fail", "transfer.frames-contiguous"),
    ("wrong-total", "transfer/large", "fail", "transfer.frames-total"),
    ("no-frames", "transfer/large", "fail", "transfer.has-frames"),
    ("empty-frame", "transfer/empty", "fail", "transfer.empty-no-frames"),
    ("wrong-byte", "transfer/scalar", "fail", "transfer.has-frames"),
    ("big-frames", "transfer/small-messages", "fail", "net.message-size"),
    ("wrong-stream", "transfer/scalar", "fail", "net.header"),
    ("no-pong", "ping", "fail", "net.ping"),
    ("deaf", "ping", "timeout", "net.ping"),
    ("trickle", "ping", "timeout", "net.ping"),
    ("silence", "hello/plain", "timeout", "hello.server-first"),
    ("death", "framing/type-next", "crash", "net.unknown-type"),
    ("no-error", "framing/type-next", "fail", "net.unknown-type"),
    ("no-limit", "framing/too-large", "fail", "net.message-size"),
    ("after-error", "request/unknown-key", "fail", "net.error-closes"),
    ("ping-first", "ping", "fail", "hello.server-first"),
    ("reserved-flag", "ping", "fail", "hello.reserved-flags"),
    ("any-version", "hello/version-0", "fail", "hello.version"),
    ("fallback", "request/absent-device", "fail", "negotiation.device-unavailable"),
    ("wrong-code", "request/absent-device", "fail", "negotiation.device-unavailable"),
    ("shard-gap", "parallel/large", "fail", "parallel.cover"),
    ("rdma-wrong-stream", "rdma/get/offer", "fail", "rdma.register-order"),
    ("rdma-long", "rdma/get/offer", "fail", "rdma.length"),
    ("rdma-unaligned", "rdma/get/offer", "fail", "handle.page-alignment"),
    ("rdma-ends-unanswered", "rdma/get/offer", "fail", "rdma.completion"),
    ("rdma-no-fallback", "rdma/get/declined", "fail", "rdma.setup-failure"),
    ("rdma-ignores-failure", "rdma/get/unusable", "fail", "rdma.gpudirect-failure"),
    ("rdma-ends-early", "rdma/get/written", "fail", "rdma.completion"),
    ("rdma-writes-nowhere", "rdma/get/no-destination", "fail", "rdma.no-destination"),
    ("rdma-unexpected", "rdma/put/foreign", "fail", "rdma.setup-failure"),
    ("rdma-no-gpudirect", "rdma/put/foreign", "fail", "rdma.destination-order"),
    ("rdma-short-destination", "rdma/put/written", "fail", "rdma.length"),
    ("rdma-acks-early", "rdma/put/written", "fail", "rdma.read-after-end"),
]
CLIENT_FAULTS = [
    ("no-hello", "transfer/scalar", "fail", "hello.client-first"),
    ("never-connects", "error/unknown-tensor", "fail", "hello.client-first"),
    ("lone-gpudirect", "transfer/scalar", "fail", "hello.gpudirect-flag"),
    ("alignment", "transfer/scalar", "fail", "request.alignment"),
    ("reserved-flag", "transfer/scalar", "fail", "request.reserved-flags"),
    ("stream-0", "transfer/scalar", "fail", "net.header"),
    ("wrong-order", "transfer/odd-frames", "fail", "transfer.frames-contiguous"),
    ("needs-frames", "transfer/empty", "fail", "transfer.empty-accepted"),
    ("takes-partial", "framing/cut", "fail", "net.payload-length"),
    ("ignores-error", "error/mid-tensor", "fail", "net.error-closes"),
    ("no-pong", "ping", "fail", "net.ping"),
    ("no-error", "framing/type-next", "fail", "net.unknown-type"),
    ("death", "transfer/scalar", "crash", "transfer.encoding"),
    ("silence", "hello/classes-empty", "timeout", None),
    ("gap", "put/matrix", "fail", "transfer.frames-contiguous"),
    ("wrong-total", "put/matrix", "fail", "transfer.frames-total"),
    ("big-frames", "put/small-messages", "fail", "net.message-size"),
    ("no-ack", "put/refused", "fail", "put.refusal"),
    ("keeps-sync-mode", "put/sync-mode", "fail", "net.sync-mode"),
    ("rdma-only", "rdma/get/frames", "fail", "rdma.either-path"),
    ("rdma-unexpected", "rdma/get/foreign", "fail", "rdma.either-path"),
    ("rdma-ready-first", "rdma/get/written", "fail", "rdma.destination-order"),
    ("rdma-reads-early", "rdma/get/written", "fail", "rdma.read-after-end"),
    ("rdma-wrong-stream", "rdma/put/declined", "fail", "rdma.register-order"),
    ("rdma-no-fallback", "rdma/put/declined", "fail", "rdma.setup-failure"),
    ("rdma-ignores-failure", "rdma/put/unusable", "fail", "rdma.gpudirect-failure"),
    ("rdma-ends-early", "rdma/put/written", "fail", "rdma.completion"),
]


def client(fault):
    return "--command", shlex.join([sys.executable, "-B", "-S", str(HERE / "client.py"), fault])


class NetworkTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """A copy of the runner whose own pack is the network part alone, which loads quickly."""
        tree, built = Path(tempfile.mkdtemp()), RUNNER.parents[1]
        cls.addClassCleanup(shutil.rmtree, tree)
        cls.pack = tree / "share/hurray/vectors"
        cls.pack.mkdir(parents=True)
        (tree / "bin").mkdir()
        cls.program = shutil.copy(RUNNER, tree / "bin")
        for part in ("libexec", "share/hurray/clauses"):
            (tree / part).symlink_to(built / part)
        shutil.copytree(DATA / "network", cls.pack / "network")
        shutil.copy(DATA / "network.json", cls.pack)
        manifest = json.loads((DATA / "manifest.json").read_text())
        del manifest["ranges"]
        (cls.pack / "manifest.json").write_text(json.dumps(manifest | {"parts": ["network.json"]}))

    def runner(self, *arguments):
        command = [self.program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def grade(self, *arguments, timeout="60"):
        report = self.pack / "report"
        ran = self.runner("run", *arguments, "--timeout", timeout, "--json", report)
        self.assertIn(ran.returncode, (0, 1), ran.stderr)
        return ran, json.loads(report.read_text())

    def check_fault(self, arguments, case, outcome, clause):
        # A peer that never answers times out under any limit, however busy the machine is.
        timeout = "0.3" if outcome == "timeout" else "60"
        ran, report = self.grade(*arguments, "--case", case, timeout=timeout)
        self.assertEqual((ran.returncode, report["cases"][0]["outcome"]), (1, outcome), ran.stdout)
        self.assertNotIn("\x1b", ran.stdout)
        cited = [line.split()[1] for line in ran.stdout.splitlines() if line.startswith("  clause")]
        if outcome == "timeout":
            self.assertTrue(clause is None or clause in cited + report["cases"][0]["clauses"])
        else:
            self.assertEqual(cited[0], clause, ran.stdout)

    def test_faulty_servers(self):
        for fault, case, *expected in SERVER_FAULTS:
            with self.subTest(fault), Server(FIXTURE, fault) as server:
                self.check_fault(("--connect", server.address), f"network/server/{case}", *expected)

    def test_faulty_clients(self):
        for fault, case, *expected in CLIENT_FAULTS:
            with self.subTest(fault):
                self.check_fault(client(fault), f"network/client/{case}", *expected)

    def test_a_minimal_server_conforms(self):
        with Server(FIXTURE, "none") as server:
            ran, report = self.grade("--connect", server.address)
        self.assertEqual(ran.returncode, 0, ran.stdout)
        self.assertEqual(
            [(v["name"], v["earned"]) for v in report["levels"]], [("Network server", True)]
        )
        self.assertEqual(
            [v["name"] for v in report["features"] if v["claimed"]], ["network.server"]
        )
        self.assertIn("Our profile (ruling network-profile) was applied", ran.stdout)

    def test_an_eccentric_server_conforms(self):
        with Server(FIXTURE, "eccentric") as server:
            ran, report = self.grade("--connect", server.address)
        self.assertEqual(ran.returncode, 0, ran.stdout)
        outcomes = {case["id"]: case["outcome"] for case in report["cases"]}
        self.assertEqual(outcomes["network/server/parallel/large"], "either")
        self.assertEqual(outcomes["network/server/transcode/to-rows"], "pass")

    def test_right_clients_pass(self):
        # The eccentric one's TENSOR_PUT is no fault, but the runner cannot see such a put through.
        for kind, optional in (("none", ["network.client.put"]), ("eccentric", [])):
            with self.subTest(kind):
                ran, report = self.grade(*client(kind))
                self.assertEqual(ran.returncode, 0, ran.stdout)
                earned = [v["name"] for v in report["features"] if v["earned"]]
                self.assertEqual(earned, ["network.client", *optional])
                self.assertFalse(any(case["operation"] == "serve" for case in report["cases"]))

    def test_right_peers_earn_rdma_and_only_ours_the_profile(self):
        for kind, features in (("rdma", ["rdma", "rdma.profile"]), ("rdma-foreign", ["rdma"])):
            with self.subTest(kind), Server(FIXTURE, kind) as server:
                ran, report = self.grade(*client(kind), "--connect", server.address)
                self.assertEqual(ran.returncode, 0, ran.stdout)
                earned = {v["name"] for v in report["features"] if v["earned"]}
                self.assertEqual(
                    {name for name in earned if "rdma" in name},
                    {f"network.{role}.{f}" for role in ("server", "client") for f in features},
                )

    def test_the_reference_skips_no_rdma_case(self):
        _, report = self.grade("--case", "network/*/rdma/*", "--case", "network/server/ping")
        outcomes = {case["outcome"] for case in report["cases"] if "/rdma/" in case["id"]}
        if outcomes <= {"skip"}:
            self.skipTest("the reference has no RDMA on this system")
        self.assertEqual(outcomes, {"pass", "either"})

    def test_level_3_takes_a_testee_and_a_right_server(self):
        adapter = RUNNER.parents[1] / "libexec" / "hurray" / "reference-adapter.so"
        level_1 = "sizes,offsets,elements,layout.descriptors"
        for fault, features, level_3, conclusion in [
            ("none", f"{level_1},writer", "earned", "Conforms at Level 3, as a server."),
            ("no-pong", f"{level_1},writer", "not earned", "Does not conform"),
            ("none", level_1, None, "Conforms at Level 1."),
        ]:
            with self.subTest(fault=fault, features=features), Server(FIXTURE, fault) as server:
                testee = ("--adapter", adapter, "--features", features, "--timeout", "60")
                command = [RUNNER, "run", *testee, "--connect", server.address]
                shown = subprocess.run(command, capture_output=True, text=True, check=False).stdout
                self.assertIn(conclusion, shown)
                row = rf"Level 3 +\d+ of \d+ +{level_3}" if level_3 else "Level 3 +not claimed"
                self.assertRegex(shown, row)

    def test_a_dead_server_is_blamed_once(self):
        with Server(FIXTURE, "death") as server:
            _, report = self.grade("--connect", server.address)
        faults = [case["fault"] for case in report["cases"] if "fault" in case]
        self.assertEqual((faults[0], set(faults[1:])), ("crash", {"not_run"}))

    def test_reports_show_the_transcript_and_the_replay_fails_again(self):
        html, junit = self.pack / "page", self.pack / "junit"
        with Server(FIXTURE, "gap") as server:
            _, report = self.grade("--connect", server.address, "--html", html, "--junit", junit)
            failed = next(case for case in report["cases"] if case["outcome"] == "fail")
            again = subprocess.run(failed["replay"], shell=True, capture_output=True, check=False)
        self.assertFalse(report["levels"][0]["earned"])
        self.assertEqual(again.returncode, 1)
        for text in (again.stdout.decode(), html.read_text(), junit.read_text()):
            self.assertIn("a frame starts at 17, expected 16", text)
            self.assertIn("peer  TENSOR_DATA, stream 1, 24 bytes", text)

    def test_explain_shows_the_script(self):
        shown = self.runner("explain", "network/server/ping").stdout
        self.assertRegex(shown, r"send PING, stream 1, 0 bytes\n +await pong")

    def test_a_bad_address_cannot_be_run(self):
        with socket.socket() as unused:  # Bound, so that nobody else listens there.
            unused.bind(("127.0.0.1", 0))
            ran = self.runner("run", "--connect", f"127.0.0.1:{unused.getsockname()[1]}")
        self.assertEqual((ran.returncode, "cannot connect" in ran.stderr), (2, True))
        for address in ("127.0.0.1", "127.0.0.1:65536", "127.0.0.1:x"):
            ran = self.runner("run", "--connect", address)
            self.assertEqual((ran.returncode, "is not HOST:PORT" in ran.stderr), (2, True))


if __name__ == "__main__":
    unittest.main()
