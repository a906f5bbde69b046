"""StreamReader and StreamWriter, over pipes, socket pairs, paths and memory."""

import contextlib
import gzip
import io
import os
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import CSR_BUFFERS, contents, csr, partition

import hurray

WIRE = csr().descriptor.encode() + b"".join(CSR_BUFFERS)


@pytest.fixture
def pair():
    near, far = socket.socketpair()
    with near, far:
        near.settimeout(30)
        far.settimeout(30)
        yield near, far


def stream_of(*items):
    with hurray.StreamWriter() as writer:
        for item in items:
            writer.write(item)
    return writer.getvalue()


def test_writer_buffers():
    assert stream_of(csr()) == WIRE


def test_incremental(pair):
    writer, reader = hurray.StreamWriter(pair[0]), hurray.StreamReader(pair[1])
    for value in range(3):
        writer.write(np.int8([value]))
        assert next(reader).to_numpy().tolist() == [value]


def test_other_threads_run_while_a_stream_waits(pair):
    array = np.arange(2**20)  # More than a socket holds, so each side must wait for the other.
    wire = stream_of(array)
    # The other side is Python code, which needs the GIL again after each piece.
    with ThreadPoolExecutor() as threads, pair[1].makefile("rb", buffering=0) as far:
        sent = threads.submit(hurray.StreamWriter(pair[0]).write, array)
        taken = bytearray()
        while len(taken) < len(wire):
            taken += far.read(4096)
        assert sent.result() is None and taken == wire

        received = threads.submit(next, hurray.StreamReader(pair[1]))
        for start in range(0, len(wire), 4096):
            pair[0].sendall(wire[start : start + 4096])
        assert np.array_equal(received.result(), array)


def test_iterator():
    reader = hurray.StreamReader(WIRE * 2)
    assert iter(reader) is reader
    assert [contents(tensor) for tensor in reader] == [CSR_BUFFERS] * 2
    assert next(reader, None) is None


def test_close():
    with hurray.StreamReader(WIRE * 2) as reader:
        next(reader)
    assert list(reader) == []
    reader.close()


def test_a_composite_is_one_item():
    whole, tensor = hurray.StreamReader(stream_of(partition(), csr()))
    assert whole == partition() and contents(tensor) == CSR_BUFFERS


def test_finish(pair):
    with hurray.StreamWriter(pair[0]) as writer:
        pair[0].close()  # The writer's duplicate is now all that keeps the stream open.
        writer.write(csr())
    assert len(list(hurray.StreamReader(pair[1]))) == 1  # The end shows that the duplicate closed.
    writer.finish()
    writer.finish()


def test_write_after_finish():
    writer = hurray.StreamWriter()
    writer.finish()
    with pytest.raises(hurray.StreamError):
        writer.write(csr())


def test_getvalue(path):
    assert stream_of(csr(), csr()) == WIRE * 2
    with hurray.StreamWriter(path) as writer, pytest.raises(hurray.StreamError):
        writer.getvalue()


def test_the_caller_s_descriptor_stays_its_own(path):
    with open(path, "w+b") as file:
        file.write(b"before")
        with hurray.StreamWriter(file) as writer:
            writer.write(csr())
        file.write(b"after")
    with open(path, "rb") as file:
        assert file.read(6) == b"before"
        with hurray.StreamReader(file) as reader:
            assert contents(next(reader)) == CSR_BUFFERS
        assert os.read(file.fileno(), 9) == b"after"


def test_no_fileno(path):
    with gzip.open(path, "wb") as compressed:
        for kind in (hurray.StreamReader, hurray.StreamWriter):
            with pytest.raises(TypeError, match=r"fileno.*getvalue"):
                kind(io.BytesIO())
            with pytest.raises(TypeError, match="bypass"):
                kind(compressed)


def test_limits_and_framing():
    nested = hurray.Composite("group", shape=[], dtype=hurray.int8, members=[partition()])
    for data, limits in (
        (WIRE[:-1], {}),
        (WIRE + bytes(20), {}),
        (partition().descriptor.encode(), {}),
        (WIRE, {"max_descriptor_bytes": 20}),
        (WIRE, {"max_buffer_bytes": 20}),
        (stream_of(nested), {"max_composite_depth": 1}),
    ):
        with pytest.raises(hurray.StreamError):
            list(hurray.StreamReader(data, **limits))


def test_a_failing_transport(pair):
    pair[0].settimeout(0.01)
    with pytest.raises(hurray.FileError, match="timed out"):
        next(hurray.StreamReader(pair[0]))
    pair[1].close()
    with pytest.raises(hurray.FileError):
        hurray.StreamWriter(pair[0]).write(csr())


def test_a_signal_interrupts_a_wait(pair):
    pair[0].setblocking(True)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            next(hurray.StreamReader(pair[0]))
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_streaming_over_a_loaded_file(path):
    hurray.save(path, {"m": csr()})
    loaded = hurray.load(path, access="map")["m"]
    with hurray.StreamWriter(path) as writer:
        writer.write(loaded)
    assert path.read_bytes() == WIRE


@pytest.fixture(params=["pipe", "socket", "file", "temporary"])
def buffered(request, path):
    """A buffered file with a line, two tensors and a word in it."""
    data = b"line\n" + WIRE * 2 + b"end"
    path.write_bytes(data)
    with contextlib.ExitStack() as stack:
        if request.param == "pipe":
            source, sink = os.pipe()
            with open(sink, "wb") as file:
                file.write(data)
            yield stack.enter_context(open(source, "rb"))
        elif request.param == "socket":
            near, far = map(stack.enter_context, socket.socketpair())
            near.sendall(data)
            near.close()
            yield stack.enter_context(far.makefile("rb"))
        elif request.param == "file":
            yield stack.enter_context(open(path, "rb"))
        else:
            file = stack.enter_context(tempfile.NamedTemporaryFile())
            file.write(data)
            file.seek(0)
            yield file


def test_a_reader_shares_a_buffered_file_with_its_caller(buffered):
    assert buffered.readline() == b"line\n"
    reader = hurray.StreamReader(buffered)
    for _ in range(2):
        assert buffered.peek(4)[:4] == b"HRRY"
        assert contents(next(reader)) == CSR_BUFFERS
    assert buffered.read() == b"end"


def test_closing_a_buffered_file_loses_nothing_silently(buffered):
    buffered.readline()
    reader, is_seekable = hurray.StreamReader(buffered), buffered.seekable()
    buffered.close()
    if is_seekable:
        assert contents(next(reader)) == CSR_BUFFERS
    else:
        with pytest.raises(hurray.StreamError, match="closed"):
            next(reader)


@pytest.mark.parametrize("make", [tempfile.TemporaryFile, tempfile.NamedTemporaryFile])
def test_a_text_file_is_read_only_if_it_has_decoded_nothing(make):
    with make("w+", encoding="latin-1") as text:
        text.buffer.write(WIRE)
        text.seek(0)
        text.buffer.peek(1)
        assert len(list(hurray.StreamReader(text))) == 1
        text.seek(0)
        text.read(1)
        with pytest.raises(hurray.StreamError, match="text has been read"):
            hurray.StreamReader(text)


def test_a_stream_that_grows_never_seems_to_end_early(path):
    path.write_bytes(WIRE)
    with open(path, "rb") as file, open(path, "ab", buffering=0) as output:
        by_path, follower = hurray.StreamReader(path), hurray.StreamReader(file)
        assert contents(next(by_path)) == contents(next(follower)) == CSR_BUFFERS
        output.write(WIRE)
        assert contents(next(follower)) == CSR_BUFFERS
        with pytest.raises(hurray.FileError, match="changed"):
            next(by_path)


def test_a_writer_keeps_the_order_of_its_caller_s_writes(path):
    with open(path, "wb") as file, hurray.StreamWriter(file) as writer:
        for _ in range(2):
            file.write(b"label")
            writer.write(csr())
    assert path.read_bytes() == (b"label" + WIRE) * 2


def test_a_file_over_tls_is_not_bypassed():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with (
        context.wrap_socket(socket.socket(), server_hostname="localhost") as secure,
        secure.makefile("wb") as file,
        pytest.raises(TypeError, match="bypass"),
    ):
        hurray.StreamWriter(file)


@pytest.mark.parametrize("before", [None, WIRE * 2])
def test_an_exception_leaves_the_path_as_it_was(path, before):
    if before:
        path.write_bytes(before)
    with pytest.raises(KeyboardInterrupt), hurray.StreamWriter(path) as writer:
        writer.write(csr())
        assert path.read_bytes() == (before or WIRE)
        raise KeyboardInterrupt
    writer.finish()
    assert [file.read_bytes() for file in path.parent.iterdir()] == ([before] if before else [])


def test_an_unfinished_writer_replaces_nothing_and_says_so(path):
    path.write_bytes(WIRE * 2)
    with pytest.warns(RuntimeWarning, match="never finished"):
        hurray.StreamWriter(path).write(csr())
    assert path.read_bytes() == WIRE * 2


def test_a_stream_with_a_failed_write_replaces_nothing(fresh_python, tmp_path):
    (tmp_path / "s.hrrs").write_bytes(WIRE)
    printed = fresh_python("""
        import contextlib, resource, hurray
        large, writer = hurray.zeros([9999]), hurray.StreamWriter("s.hrrs")
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
        with contextlib.suppress(hurray.FileError):
            writer.write(large)
        try:
            writer.finish()
        except hurray.FileError as error:
            print(error)
    """)
    assert "not been replaced" in printed and (tmp_path / "s.hrrs").read_bytes() == WIRE


def test_a_stream_that_is_cut_anywhere_in_a_tensor_is_not_valid(tmp_path):
    for size in range(1, len(WIRE)):
        (tmp_path / "cut.hrrs").write_bytes(WIRE[:size])
        with pytest.raises(hurray.Error):
            hurray.validate(tmp_path / "cut.hrrs")


def test_a_stream_that_changes_under_its_reader_is_an_error(path):
    path.write_bytes(stream_of(*[np.zeros(2**15)] * 2))
    reader = hurray.StreamReader(path)
    next(reader)
    path.write_bytes(b"")
    with pytest.raises(hurray.FileError, match="changed"):
        next(reader)


def test_a_forked_child_that_leaves_the_block_removes_nothing(fresh_python):
    printed = fresh_python("""
        import os, sys, hurray
        for count in (1, 2):  # A new file, and then a replacement.
            with hurray.StreamWriter("s.hrrs") as writer:
                if os.fork() == 0:
                    sys.exit()
                os.wait()
                for _ in range(count):
                    writer.write(hurray.zeros([1]))
            print(len(list(hurray.StreamReader("s.hrrs"))))
    """)
    assert printed.split() == ["1", "2"]


EXITING_PROGRAM = """
import os, sys, threading, time, hurray

writer = hurray.StreamWriter()
writer.write(hurray.zeros([3]))
near, far = os.pipe()
reader = hurray.StreamReader(open(near, "rb", buffering=int(sys.argv[1])))
threading.Thread(target=next, args=(reader,), daemon=True).start()
time.sleep(0.2)

class AtShutdown:
    def __del__(self, write=os.write, listdir=os.listdir, sleep=time.sleep, wire=writer.getvalue()):
        threads = listdir("/proc/self/task")
        write(self.far, wire)
        sleep(0.2)
        write(1, b"asleep" if listdir("/proc/self/task") == threads else b"unwound")

sys.at_shutdown = AtShutdown()
sys.at_shutdown.far = far
"""


@pytest.mark.parametrize("buffering", ["0", "4096"])
def test_a_daemon_thread_that_wakes_at_shutdown_drops_no_references(buffering):
    command = [sys.executable, "-c", EXITING_PROGRAM, buffering]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "asleep", "")
