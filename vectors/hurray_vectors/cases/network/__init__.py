"""The cases of network.json, from spec/interchange.md (docs/network-suite.md).

A peer is failed only for a duty that the text puts on it. How it takes another's breach of a
sender's rule, and whatever the ruling network-profile fills in, is `either`.
"""

from collections.abc import Iterator

from ...case import Case
from . import client, client_options, codec, server, server_options


def cases() -> Iterator[Case]:
    for module in (server, server_options, client, client_options, codec):
        yield from module.cases()
