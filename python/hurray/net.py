"""Tensors between processes and machines: a client, a server, and shared memory.

An address is "HOST:PORT", "[IPV6]:PORT" or "unix:PATH". The protocol has no authentication and no
encryption. Timeouts are in seconds; docs/network.md has the limits and their defaults.

With the same `rdma` at both ends, tensors of `rdma_threshold` bytes or more are written straight
into the receiver's memory, or go in frames where that fails. "shm" is for one user's processes on
one machine. "network" runs UCX on the connection's interface, in a child process for each transfer.
"""

from __future__ import annotations

import math
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from socket import socket as Socket
from typing import NamedTuple

from . import _core
from ._arguments import path_bytes
from ._devices import requested_device
from ._errors import NetworkError, NetworkTimeoutError, UnsupportedError
from ._operands import as_operand
from ._placement import device_count, upload
from ._reading import File, Lengths
from ._tensor import Composite, Tensor

__all__ = [
    "Client",
    "Loan",
    "NetworkError",
    "NetworkTimeoutError",
    "RdmaReport",
    "Server",
    "rdma_problem",
    "receive",
    "share",
]

_RDMA_TRANSPORTS = {None: 0, "shm": 1, "network": 2}


def _milliseconds(timeout: float) -> int:
    return math.ceil(min(timeout, 1e9) * 1000)


def _given(**limits: int | None) -> dict[str, int]:
    return {name: value for name, value in limits.items() if value is not None}


def _require_sockets() -> None:
    if not hasattr(_core, "NetClient"):
        raise UnsupportedError(
            "this package was built without Asio (libasio-dev): it has no sockets"
        )


def _rdma_options(rdma: str | None, threshold: int | None) -> dict[str, int]:
    if rdma not in _RDMA_TRANSPORTS:
        raise ValueError(f'rdma is {rdma!r}; expected "shm", "network" or None')
    return _given(rdma=_RDMA_TRANSPORTS[rdma], rdma_threshold=threshold)


def rdma_problem(rdma: str) -> str | None:
    """Why this build or this machine cannot use the transport `rdma`, or None if it can."""
    _require_sockets()
    return _core.rdma_problem(_rdma_options(rdma, None)["rdma"])


class RdmaReport(NamedTuple):
    """How one connection has used RDMA, in both directions."""

    bytes: int
    """Those of the writes that were completed."""
    fallback: str | None
    """The latest reason for using frames although RDMA was wanted."""


def _names_a_device(item: Tensor | Composite) -> bool:
    if isinstance(item, Composite):
        return any(map(_names_a_device, item.members))
    return item.device.tag != 0


class Client:
    """One connection. Calls block with the GIL released, and threads take turns.

    After a refusal it can go on. After a timeout, a loss or Ctrl-C, every call fails. In a
    forked child it makes a connection of its own.
    """

    def __init__(
        self,
        address: str,
        *,
        timeout: float = 60,
        memory_limit: int | None = None,
        work_limit: int | None = None,
        max_message_size: int | None = None,
        rdma: str | None = None,
        rdma_threshold: int | None = None,
    ) -> None:
        _require_sockets()
        limits = _given(
            memory_limit=memory_limit, work_limit=work_limit, max_message_size=max_message_size
        )
        limits |= _rdma_options(rdma, rdma_threshold)
        self._locks: dict[int, threading.Lock] = {}
        self._client: _core.NetClient | None
        self._client = _core.NetClient.connect(address, _milliseconds(timeout), limits)

    @contextmanager
    def _turn(self) -> Iterator[_core.NetClient]:
        # A forked child needs a lock of its own: another thread may have held its parent's.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._client is None:
                raise NetworkError("the connection has been closed")
            yield self._client

    def get(
        self,
        key: str,
        *,
        layouts: Iterable[str] = (),
        transcode: bool = True,
        parallel: bool = False,
        min_alignment: int = 64,
        device: object = "cpu",
    ) -> Tensor | Composite:
        """A whole, validated tensor. KeyError if the server has none of that key.

        `layouts` are names such as "csr", the most preferred first. The server may send another.
        The server must offer the kind of `device`, and may answer with the CPU if it has no room.
        """
        place = requested_device(device)
        wanted = [layouts] if isinstance(layouts, str) else list(layouts)
        with self._turn() as client:
            item = client.get(key, wanted, min_alignment, transcode, parallel, place.tag)
        return upload([item], place)[0] if _names_a_device(item) else item

    def put(self, key: str, tensor: object) -> None:
        """Sends a Tensor, a Composite or any library's array, and waits until it is accepted."""
        operand = as_operand(tensor, row_major=True)
        with self._turn() as client:
            client.put(key, operand)

    def ping(self) -> None:
        """Returns once the server has answered."""
        with self._turn() as client:
            client.ping()

    def rdma_report(self) -> RdmaReport:
        """What went by RDMA so far, and why anything did not."""
        with self._turn() as client:
            return RdmaReport(*client.rdma_report())

    def close(self) -> None:
        """Closes the connection, once a call under way has ended."""
        self._client = None

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_args: object) -> None:
        self.close()


class Server:
    """Serves `tensors` and those of `files`, on threads of its own, until it is stopped.

    Arrays are shared, not copied: do not change one while it is served. Besides the CPU it offers
    the `devices` named, by default whichever of "cuda" and "opencl" are present.
    """

    def __init__(
        self,
        tensors: Mapping[str, object] | None = None,
        address: str = "127.0.0.1:0",
        *,
        files: Iterable[str | os.PathLike[str]] | os.PathLike[str] = (),
        allow_put: bool = False,
        timeout: float = 60,
        memory_limit: int | None = None,
        work_limit: int | None = None,
        max_message_size: int | None = None,
        max_connections: int | None = None,
        transcode_limit: int | None = None,
        put_limit: int | None = None,
        devices: Iterable[str] | None = None,
        rdma: str | None = None,
        rdma_threshold: int | None = None,
    ) -> None:
        _require_sockets()
        if devices is None:
            devices = filter(device_count, ("cuda", "opencl"))
        elif isinstance(devices, str):
            devices = [devices]
        tags = sorted({requested_device(kind).tag for kind in devices})
        self._store = _core.NetStore(put_limit)
        for key, tensor in (tensors or {}).items():
            self.add(key, tensor)
        for path in [files] if isinstance(files, str | os.PathLike) else files:
            self._store.add_file(path_bytes(path))
        limits = _given(
            memory_limit=memory_limit,
            work_limit=work_limit,
            max_message_size=max_message_size,
            max_connections=max_connections,
            transcode_limit=transcode_limit,
        )
        limits |= _rdma_options(rdma, rdma_threshold)
        server = _core.NetServer.listen(
            self._store, address, allow_put, _milliseconds(timeout), limits, tags
        )
        self.address: str = server.address()
        """Where it listens, with the port that it got."""
        self._stop = weakref.finalize(self, server.stop)

    def add(self, key: str, tensor: object) -> None:
        """Offers one more tensor, under a new key."""
        self._store.add(key, as_operand(tensor, row_major=True))

    def get(self, key: str) -> Tensor | Composite:
        """A tensor that was added or put. KeyError if there is none."""
        return self._store.find(key)

    def remove(self, key: str) -> bool:
        """Stops offering a tensor, and says whether it was there."""
        return self._store.remove(key)

    def keys(self) -> list[str]:
        """Every key, in byte order."""
        return self._store.keys()

    def stop(self) -> None:
        """Closes every connection. It may be called again."""
        self._stop()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_args: object) -> None:
        self.stop()


class Loan:
    """A consumer's hold on tensors that were shared."""

    def __init__(self, loan: _core.SegmentLoan) -> None:
        self._loan = loan

    def wait(self, timeout: float = 60) -> None:
        """Returns once the consumer has dropped them all, or has died."""
        self._loan.wait(_milliseconds(timeout))


def share(socket: Socket, tensors: Mapping[str, object], *, timeout: float = 60) -> Loan:
    """Copies `tensors` into a sealed segment, and hands it to the peer of a Unix socket."""
    operands = {name: as_operand(tensor, row_major=True) for name, tensor in tensors.items()}
    return Loan(_core.share_segment(socket.fileno(), operands, _milliseconds(timeout)))


def receive(
    socket: Socket,
    framework: str | None = None,
    *,
    timeout: float = 60,
    sequence_lengths: Lengths = None,
) -> File:
    """Maps the next segment from a Unix socket, read-only and with no copy. As for hurray.open."""
    reader = _core.receive_segment(socket.fileno(), _milliseconds(timeout))
    return File(reader, "the shared segment", framework, sequence_lengths=sequence_lengths)
