"""A case that is graded `either` still fails a testee that breaks a clause in its `grades`."""

import json
import os
import shlex
import socketserver
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from naive_client import received, send

from hurray import _programs
from hurray_vectors import element_types as t, messages as m
from hurray_vectors.cases.network.fixture import MATRIX
from hurray_vectors.sections import Buffer, Shard
from hurray_vectors.sizing import describe
from hurray_vectors.tensor import Tensor

HERE = Path(__file__).parent
VECTORS = HERE.parents[1] / "vectors"


@pytest.fixture
def run(tmp_path):
    """Gives the report's cases by their ids."""

    def run(cases, *testee):
        report = tmp_path / "report.json"
        command = [_programs.path("hurray-conformance"), "run", "--vectors", VECTORS / "data"]
        command += [*testee, "--json", report, *(f"--case={case}" for case in cases)]
        environment = os.environ | {"PYTHONPATH": str(VECTORS)}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert done.returncode in (0, 1), done.stderr
        return {case["id"]: case for case in json.loads(report.read_text())["cases"]}

    return run


def naive(program, features):
    return "--command", shlex.join([sys.executable, str(HERE / program)]), "--features", features


def outcomes(cases):
    return {id: case["outcome"] for id, case in cases.items()}


def broken(case):
    return {rule["clause"] for rule in case.get("broken_rules", ())}


def test_a_writer_that_checks_nothing_fails_for_each_must_that_it_is_given(run):
    parts = ("descriptor", "stream", "file", "guards")
    listed = (json.loads((VECTORS / f"data/{part}.json").read_text())["cases"] for part in parts)
    bound = [case for cases in listed for case in cases if "valid_output" in case]
    twins = {case["twin"] for case in bound}
    ids = [*twins, *(case["id"] for case in bound)]
    report = run(ids, *naive("naive_writer.py", "all,guards"))
    assert len(bound) > 90
    assert {report[twin]["outcome"] for twin in twins} == {"pass", "either"}
    for case in bound:
        assert report[case["id"]].get("fault") == "invalid_output", case["id"]
        if not case["id"].endswith("too-long"):  # Its length wraps to 0, which is another fault.
            assert set(case["grades"]) <= broken(report[case["id"]]), case["id"]


def test_a_writer_that_does_not_claim_its_checks_is_held_to_level_2_alone(run):
    level_2, other = (f"descriptor/encode/invalid/{name}" for name in ("coo-offset", "zero-tile"))
    report = run([level_2, other], *naive("naive_writer.py", "writer"))
    assert outcomes(report) == {level_2: "fail", other: "either"}


def test_a_writer_that_takes_an_array_s_type_from_its_items_fails(run):
    empty, full = "file/write/kv/empty-arrays", "file/write/kv/array-of-bool"
    report = run([empty, full], *naive("naive_writer.py", "writer,file"))
    assert outcomes(report) == {empty: "fail", full: "pass"}
    assert broken(report[empty]) == {"kv.array-type"}


def test_a_client_that_checks_nothing_fails(run):
    expected = {
        "network/client/transfer/matrix": "pass",
        "network/client/put/matrix": "pass",
        "network/client/put/sync-mode": "fail",
        "network/client/bad/frame-first": "fail",
        "network/client/bad/other-device": "fail",
    }
    features = "network.client,network.client.put"
    assert outcomes(run(expected, *naive("naive_client.py", features))) == expected


def rows(start, stop, **changes):
    """A shard of the fixture's matrix."""
    described = replace(describe(t.FLOAT32, (stop - start, 4)), shard=Shard((3, 4), (start, 0)))
    return Tensor(replace(described, **changes), (MATRIX.data[0][16 * start : 16 * stop],))


@pytest.fixture
def serving():
    """Starts a server that answers each request with what a function makes of its payload."""
    servers = []

    def start(answer):
        class Session(socketserver.BaseRequestHandler):
            def handle(self):
                for message in received(self.request):
                    if message.type == m.Type.CLIENT_HELLO:
                        send(self.request, m.hello(m.Type.SERVER_HELLO, flags=m.PARALLEL_STREAMS))
                    elif message.type == m.Type.TENSOR_REQUEST:
                        send(self.request, *answer(message.payload))

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session)
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        return "--connect", f"127.0.0.1:{server.server_address[1]}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    ("second", "clauses"),
    [
        (rows(1, 3), set()),
        (rows(1, 3, element_type=t.INT32), {"parallel.consistent"}),
        (rows(2, 3), {"parallel.cover"}),
        (rows(1, 3, shard=None), {"parallel.shard-fields"}),
    ],
)
def test_a_server_fails_for_shards_that_make_no_tensor(run, serving, second, clauses):
    shards = enumerate([rows(0, 1), second])
    answer = [each.on(1 + k) for k, shard in shards for each in m.transfer(shard, 64, k, 2)]
    (case,) = run(["network/server/parallel/matrix"], *serving(lambda _: answer)).values()
    assert (case["outcome"], broken(case)) == ("fail" if clauses else "either", clauses)


def test_a_server_that_names_whichever_device_was_asked_for_fails(run, serving):
    def answer(request):
        handle = Buffer(48, 4096, device_tag=request[-9])
        return m.transfer(replace(MATRIX, descriptor=replace(MATRIX.descriptor, buffers=(handle,))))

    expected = {"network/fixture": "pass", "network/server/request/absent-device": "fail"}
    assert outcomes(run(expected, *serving(answer))) == expected
