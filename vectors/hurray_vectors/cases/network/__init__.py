"""The cases of network.json, from spec/interchange.md (docs/network-suite.md).

A peer is failed only for a duty that the text puts on it. How it takes another's breach of a
sender's rule, and whatever the ruling network-profile fills in, is `either`.
"""

from collections.abc import Iterator

from ...authoring import Pack
from ...case import Case
from . import client, client_options, codec, rdma, server, server_options


def cases() -> Iterator[Case]:
    g = Pack("network", ruling="network-profile")
    server.fixture(g)
    for part, modules in {
        "server": (server, server_options),
        "client": (client, client_options),
        "message": (codec,),
    }.items():
        for module in modules:
            module.add(g.under(f"network/{part}"))
    rdma.add(g)
    yield from g.cases
