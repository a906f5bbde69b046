"""hurray.net, and the serve, get and put commands, on loopback."""

import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

import hurray
from hurray import net

WEIGHT = np.arange(24, dtype=np.float32).reshape(6, 4)
HURRAY = [sys.executable, "-m", "hurray.cli"]


def test_get_negotiates_and_put_arrives():
    with net.Server({"w": WEIGHT}, allow_put=True) as server, net.Client(server.address) as client:
        np.testing.assert_array_equal(client.get("w", parallel=True).to_numpy(), WEIGHT)
        assert client.get("w", layouts=["csr"]).layout.name == "csr"
        assert client.get("w", layouts=["csr"], transcode=False).layout.name == "row_major"
        client.put("t", WEIGHT.T)
        np.testing.assert_array_equal(server.get("t").to_numpy(), WEIGHT.T)
        assert server.remove("w")
        assert server.keys() == ["t"]


def test_one_file_or_device_needs_no_list(path):
    hurray.save(path, {"w": WEIGHT})
    for files in (path, str(path)):
        with net.Server(files=files, devices="cpu") as server:
            assert server.keys() == ["w"]


def test_a_refusal_leaves_the_connection_usable():
    with net.Server() as server, net.Client(server.address) as client:
        with pytest.raises(KeyError, match="UNKNOWN_TENSOR"):
            client.get("w")
        with pytest.raises(net.NetworkError, match="takes no puts"):
            client.put("w", WEIGHT)
        client.ping()
        server.stop()
        with pytest.raises(net.NetworkError, match="closed"):
            client.ping()


def test_a_silent_server_times_out_and_a_signal_interrupts():
    def interrupt(*_):
        raise ZeroDivisionError

    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(TimeoutError):
            net.Client(address, timeout=0.01)
        previous = signal.signal(signal.SIGALRM, interrupt)
        try:
            with pytest.raises(ZeroDivisionError):
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                net.Client(address, timeout=600)
        finally:
            signal.signal(signal.SIGALRM, previous)


@pytest.mark.skipif(sys.platform != "linux", reason="sealed shared memory needs Linux")
def test_a_shared_segment_is_lent_until_its_last_array_goes():
    producer, consumer = socket.socketpair()
    with producer, consumer:
        loan = net.share(producer, {"w": WEIGHT})
        array = net.receive(consumer, "np")["w"]
        assert array.tolist() == WEIGHT.tolist()
        assert not array.flags.writeable
        with pytest.raises(TimeoutError):
            loan.wait(0)
        del array
        loan.wait(0)


def test_the_commands_round_trip_and_sigterm_stops_the_server(tmp_path):
    def run(*arguments):
        return subprocess.run([*HURRAY, *arguments], cwd=tmp_path, capture_output=True, text=True)

    hurray.save(tmp_path / "served.hrry", {"w": WEIGHT})
    hurray.save(tmp_path / "more.hrry", {"v": -WEIGHT})
    serve = [*HURRAY, "serve", "served.hrry", "--port", "0", "--allow-put", "--put-limit", "1MiB"]
    with subprocess.Popen(serve, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            assert run("put", address, "more.hrry").returncode == 0
            assert run("get", address, "v", "-o", "out.hrry").returncode == 0
            missing = run("get", address, "served.hrry", "-o", "out.hrry")
            assert missing.returncode == 1
            assert "UNKNOWN_TENSOR" in missing.stderr
        finally:
            server.terminate()
    assert server.returncode == 0
    np.testing.assert_array_equal(hurray.load(tmp_path / "out.hrry")["v"].to_numpy(), -WEIGHT)
