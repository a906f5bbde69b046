"""The RDMA data plane between processes, over shared memory and loopback."""

import ctypes.util
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import hurray
from hurray import net

LARGE = np.arange(1 << 19, dtype=np.float32).reshape(512, -1)
HURRAY = [sys.executable, "-m", "hurray.cli"]
TRANSPORTS = {"shm": 1, "network": 2}
REQUEST, DESCRIPTOR, END, PUT, ERROR, REGISTER, READY = 3, 4, 6, 7, 9, 12, 13
TIMED_OUT, INVALID_MESSAGE = 0xF2, 6


def needs(rdma):
    problem = net.rdma_problem(rdma)
    return pytest.mark.skipif(problem is not None, reason=str(problem))


on_both = pytest.mark.parametrize("rdma", [pytest.param(t, marks=needs(t)) for t in TRANSPORTS])


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    env = os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=env)


def is_live_worker(id):
    with suppress(OSError):
        return Path(f"/proc/{id}/cmdline").read_bytes() == b"hurray-ucx-worker\0"
    return False


def workers(parent=None):
    """The ids of a process's workers that are alive."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (
                is_live_worker(process.name)
                and f"PPid:\t{parent or os.getpid()}\n" in (process / "status").read_text()
            ):
                found.append(int(process.name))
    return found


def listening():
    """The listening TCP sockets of this process and its workers, as /proc spells their hosts."""
    links = set()
    for fd in (fd for id in ("self", *workers()) for fd in Path(f"/proc/{id}/fd").glob("*")):
        with suppress(OSError):
            links.add(os.readlink(fd))
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()[1:]]
    return sorted(r[1].split(":")[0] for r in rows if r[3] == "0A" and f"socket:[{r[9]}]" in links)


def held():
    maps = Path("/proc/self/maps").read_text()
    return listening(), workers(), maps.count("/SYSV"), maps.count("memfd:hurray-ucx")


def soon(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.002)
    return found


def returns_to(before):
    return soon(lambda: held() == before)


def counted(data):
    return struct.pack("<I", len(data)) + data


class Peer:
    """A client that is played by hand."""

    def __init__(self, connection, rdma):
        self.connection, self.rdma = connection, rdma
        self.send(1, struct.pack("<IIQHHB", 1, 1 << 24, 12, 0, 1, 0), stream=1)
        self.receive()

    def send(self, kind, payload=b"", stream=2):
        self.connection.sendall(struct.pack("<III", kind, stream, len(payload)) + payload)

    def receive(self):
        kind, _, size = struct.unpack("<III", self.connection.recv(12, socket.MSG_WAITALL))
        return kind, self.connection.recv(size, socket.MSG_WAITALL) if size else b""

    def error_code(self):
        kind, payload = self.receive()
        assert kind == ERROR
        return struct.unpack_from("<I", payload)[0]

    def ask(self):
        """Gives the descriptor of "w", which the server has then offered."""
        self.send(REQUEST, counted(b"w") + struct.pack("<HBII", 0, 0, 64, 0), stream=9)
        (first, descriptor), (second, _) = self.receive(), self.receive()
        assert (first, second) == (DESCRIPTOR, REGISTER)
        return descriptor[:-16]

    def offer(self, length=LARGE.nbytes):
        descriptor = self.ask()
        self.send(PUT, counted(b"p") + counted(descriptor) + struct.pack("<Q", LARGE.nbytes))
        key = b"HUCX" + bytes([TRANSPORTS[self.rdma]]) + os.urandom(16)
        self.send(REGISTER, struct.pack("<QQ", 0, length) + counted(key))

    def get_leave_to_write(self):
        self.offer()
        assert (self.receive()[0], self.receive()[0]) == (REGISTER, READY)


@contextmanager
def played(rdma, **options):
    """A peer of a server. Once it has gone, the server must hold nothing of it, and go on."""
    with net.Server({"w": LARGE}, allow_put=True, rdma=rdma, devices=[], **options) as server:
        before = held()
        host, port = server.address.split(":")
        with socket.create_connection((host, int(port))) as connection:
            yield Peer(connection, rdma)
        assert returns_to(before)
        assert server.keys() == ["w"]
        with net.Client(server.address) as client:
            np.testing.assert_array_equal(client.get("w").to_numpy(), LARGE)


def test_it_is_off_unless_asked_for():
    with net.Server({"w": LARGE}, devices=[]) as server:
        for rdma in (None, *TRANSPORTS):
            with net.Client(server.address, rdma=rdma) as client:
                client.get("w")
                assert client.rdma_report().bytes == 0
    with pytest.raises(ValueError, match="network"):
        net.Server(rdma="tcp")


def test_an_installed_ucx_is_loaded():
    """So that the other tests do not skip for a fault of ours."""
    if not ctypes.util.find_library("ucp") or "this build" in str(net.rdma_problem("network")):
        pytest.skip("UCX or its headers were not installed")
    assert net.rdma_problem("network") is None


def test_without_ucx_frames_are_used_and_the_report_says_why(tmp_path):
    (tmp_path / "libucp.so.0").write_text("not a library")
    ran = python(
        "import numpy; from hurray import net\n"
        "server = net.Server({'w': numpy.ones(1 << 20)}, rdma='network')\n"
        "client = net.Client(server.address, rdma='network')\n"
        "print(client.get('w').to_numpy().sum(), *client.rdma_report())",
        LD_LIBRARY_PATH=str(tmp_path),
    )
    assert ran.stdout.startswith("1048576.0 0 "), ran.stderr
    assert "UCX" in ran.stdout


@on_both
@pytest.mark.parametrize("address", ["127.0.0.1:0", "[::1]:0", "unix:socket"])
def test_large_tensors_go_by_rdma_and_small_ones_in_frames(rdma, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if address.startswith("[") and "lo" not in Path("/proc/net/if_inet6").read_text():
        pytest.skip("no IPv6 loopback")
    with (
        net.Server({"w": LARGE, "row": LARGE[0]}, address, allow_put=True, rdma=rdma) as server,
        net.Client(server.address, rdma=rdma) as client,
    ):
        np.testing.assert_array_equal(client.get("w").to_numpy(), LARGE)
        np.testing.assert_array_equal(client.get("row").to_numpy(), LARGE[0])
        client.put("p", -LARGE)
        np.testing.assert_array_equal(server.get("p").to_numpy(), -LARGE)
        if (rdma, address) == ("network", "unix:socket"):
            assert "Unix socket" in client.rdma_report().fallback
        else:
            assert client.rdma_report() == (2 * LARGE.nbytes, None)


@on_both
def test_the_commands_use_it_and_say_when_they_do_not(rdma, tmp_path):
    def run(*arguments):
        ran = subprocess.run([*HURRAY, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert (ran.returncode, ran.stdout) == (0, ""), ran.stderr
        return ran.stderr

    hurray.save(tmp_path / "more.hrry", {"v": LARGE})
    serve = [*HURRAY, "serve", "--allow-put", "--rdma", rdma]
    with subprocess.Popen(serve, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert run("put", address, "more.hrry", "--rdma", rdma) == ""
            assert run("get", address, "v", "-o", "out.hrry", "--rdma", rdma) == ""
            (other,) = TRANSPORTS.keys() - {rdma}
            assert "frames in place" in run("get", address, "v", "-o", "2.hrry", "--rdma", other)
        finally:
            server.terminate()
        assert server.stdout.read() == ""
    assert server.returncode == 0
    np.testing.assert_array_equal(hurray.load(tmp_path / "out.hrry")["v"].to_numpy(), LARGE)


@on_both
def test_it_listens_on_the_servers_interface_during_a_transfer_only(rdma):
    sockets = int(rdma == "network")
    loopback = f"{struct.unpack('=I', socket.inet_aton('127.0.0.1'))[0]:08X}"
    before = listening()
    with played(rdma) as peer:
        assert listening() == sorted([*before, loopback])
        peer.get_leave_to_write()
        assert listening() == sorted(before + [loopback] * (1 + sockets))


@on_both
def test_a_peer_that_dies_during_its_write_leaves_nothing(rdma):
    with played(rdma) as peer:
        before = held()
        peer.get_leave_to_write()
        assert held() != before


@on_both
@pytest.mark.parametrize("stage", [Peer.ask, Peer.get_leave_to_write])
def test_a_peer_that_stalls_meets_the_timeout(rdma, stage):
    with played(rdma, timeout=1) as peer:
        stage(peer)
        assert peer.error_code() == TIMED_OUT


@on_both
def test_a_peer_that_lies_gets_an_error(rdma):
    for length in (LARGE.nbytes - 1, 1 << 60):
        with played(rdma) as peer:
            peer.offer(length)
            assert peer.error_code() == INVALID_MESSAGE
    with played(rdma) as peer:
        peer.get_leave_to_write()
        peer.send(END)
        assert peer.error_code() == INVALID_MESSAGE


@needs("shm")
def test_a_write_that_cannot_be_made_is_repeated_in_frames():
    """A server in an IPC namespace of its own is as one on another machine."""
    apart = ["unshare", "--ipc", *HURRAY, "serve", "--allow-put", "--rdma", "shm"]
    if subprocess.run([*apart[:2], "true"], capture_output=True).returncode != 0:
        pytest.skip("no leave to make an IPC namespace")
    with subprocess.Popen(apart, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            with (
                net.Client(address, rdma="shm") as putter,
                net.Client(address, rdma="shm") as getter,
            ):
                putter.put("p", LARGE)
                np.testing.assert_array_equal(getter.get("p").to_numpy(), LARGE)
                assert putter.rdma_report().bytes == getter.rdma_report().bytes == 0
                assert "cannot write" in putter.rdma_report().fallback
        finally:
            server.terminate()


HOST_PROGRAM = """
import ctypes, os, signal, numpy
from hurray import net

libc = ctypes.CDLL(None)

def state():
    found = []
    for number in (signal.SIGHUP, signal.SIGILL, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV):
        action = ctypes.create_string_buffer(256)
        libc.sigaction(number, None, action)
        found.append(action.raw[:8])
    stack = ctypes.create_string_buffer(24)
    libc.sigaltstack(None, stack)
    hooked = (libc.mmap, libc.munmap, libc.madvise, libc.shmat, libc.brk)
    found.append("libucp" in open("/proc/self/maps").read())
    return found, stack.raw, [ctypes.string_at(function, 16) for function in hooked]

def transfer(rdma):
    with net.Server({"w": numpy.ones(1 << 18)}, rdma=rdma, devices=[]) as server:
        client = net.Client(server.address, rdma=rdma)
        assert client.get("w").to_numpy().all()
        return client.rdma_report().bytes

signal.signal(signal.SIGHUP, print)
before = state()
assert transfer("shm") and transfer("network")
assert state() == before
if os.fork() == 0:
    os._exit(not (transfer("shm") and transfer("network")))
assert os.wait()[1] == 0
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for fd in (0, 1, 2):
    os.close(fd)
os._exit(not transfer("network"))
"""


@needs("network")
def test_the_host_program_keeps_its_signals_its_allocator_and_its_output():
    # UCX would warn of the first on standard output, and obey the second.
    settings = {"UCX_NO_SUCH_SETTING": "1", "UCX_TLS": "self"}
    ran = python(HOST_PROGRAM, **settings)
    assert (ran.returncode, ran.stdout) == (0, ""), ran.stderr


BUSY_PROGRAM = """
import os, signal, sys, threading, time, numpy
from hurray import net

rdma, ending = sys.argv[1:]
server = net.Server({"w": numpy.ones(1 << 19)}, allow_put=True, rdma=rdma, devices=[])
client = net.Client(server.address, rdma=rdma)

def transfer():
    client.put("p", client.get("w"))
    assert server.get("p").to_numpy().all()

def transfer_until_stopped():
    try:
        while True:
            transfer()
    except net.NetworkError:
        pass

transfer()
if ending == "interrupt":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        transfer_until_stopped()
    except KeyboardInterrupt:
        client = net.Client(server.address, rdma=rdma)
    transfer()
    assert client.rdma_report().bytes
    sys.exit()
threading.Thread(target=transfer_until_stopped, daemon=True).start()
time.sleep(0.1)
if ending == "fork":
    if (child := os.fork()) == 0:
        assert client.get("w").to_numpy().all()
        assert client.rdma_report().bytes
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
    transfer()
    assert client.rdma_report().fallback is None
"""


@on_both
@pytest.mark.parametrize("ending", ["fork", "interrupt", "exit"])
def test_transfers_under_way_survive_a_fork_ctrl_c_and_the_programs_end(rdma, ending):
    ran = python(BUSY_PROGRAM, rdma, ending, PYTHONWARNINGS="ignore")
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


@contextmanager
def putting(address, rdma):
    """A program that puts "p" again and again, and has done so once. It is killed at the end."""
    code = (
        "import sys, numpy; from hurray import net\n"
        "client, ones = net.Client(sys.argv[1], rdma=sys.argv[2]), numpy.ones(1 << 23)\n"
        "while True: client.put('p', ones); print(client.rdma_report().fallback, flush=True)"
    )
    command = [sys.executable, "-c", code, address, rdma]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
        try:
            assert client.stdout.readline() == "None\n"
            yield client
        finally:
            client.kill()


@on_both
def test_a_server_outlives_a_client_that_is_killed_while_it_writes(rdma):
    before = held()
    with net.Server(allow_put=True, rdma=rdma, devices=[]) as server:
        for delay in (0.01, 0.05, 0.1):
            with putting(server.address, rdma):
                time.sleep(delay)
            assert soon(lambda: not workers())
            assert server.get("p").to_numpy().all()
    del server  # With the put that it keeps.
    assert returns_to(before)


@needs("network")
def test_a_put_whose_worker_is_killed_is_repeated_in_frames():
    with (
        net.Server(allow_put=True, rdma="network", devices=[]) as server,
        putting(server.address, "network") as client,
    ):
        os.kill(soon(workers)[0], signal.SIGKILL)
        assert any(client.stdout.readline() not in ("", "None\n") for _ in range(20))
        assert server.get("p").to_numpy().all()


@needs("network")
def test_a_worker_dies_with_its_parent():
    serve = [*HURRAY, "serve", "--allow-put", "--rdma", "network"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            with net.Client(address) as client:
                client.put("w", LARGE)
            host, port = address.split(":")
            with socket.create_connection((host, int(port))) as connection:
                Peer(connection, "network").get_leave_to_write()
                (worker,) = workers(server.pid)
                server.kill()
                assert soon(lambda: not is_live_worker(worker))
        finally:
            server.kill()


@needs("network")
def test_a_forked_child_gets_a_copy_of_a_tensor_that_ucx_wrote():
    ran = python(
        "import os, numpy; from hurray import net\n"
        "with net.Server({'w': numpy.ones(1 << 20)}, rdma='network', devices=[]) as server:\n"
        "    got = net.Client(server.address, rdma='network').get('w').to_numpy()\n"
        "if os.fork() == 0:\n"
        "    got[:] = 0\n"
        "    os._exit(0)\n"
        "assert os.wait()[1] == 0 and got.all()"
    )
    assert ran.returncode == 0, ran.stderr
