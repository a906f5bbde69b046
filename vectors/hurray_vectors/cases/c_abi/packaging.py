"""What a library is held to as a whole: its exported names, its boundary, and its debug build."""

from ...authoring import Pack
from .check import checking
from .handles import ROUNDS

# What the runtimes of Rust and Go export from any shared library, and GCC's with --coverage.
_RUNTIMES = "rust_ x_cgo_ x_crosscall crosscall fatalf mangle_path"


def add(g: Pack) -> None:
    g.accept(
        "symbols",
        "Every exported name starts with hurray_.",
        checking("symbols", {"ignore": _RUNTIMES}),
        "abi.symbol-prefix",
        expect={"foreign": ""},
    )
    # Neither has a size in bytes that 64 bits hold. A smaller one may end in an allocator's abort.
    for name, capacity in (("maximum", 2**64 - 1), ("2-61", 2**61)):
        g.accept(
            f"unwinding/capacity-{name}",
            "A capacity that nobody can allocate gives a list or a status, and never an exception.",
            checking("huge_list", {"capacity": capacity}),
            "abi.no-unwinding",
            expect={"exception": 0, "half_built": 0},
        )
    for handle in ("buffer", "list", "context", "descriptor"):
        for use, words in (("read", "read"), ("destroy", "destroyed again")):
            g.accept(
                f"debug/{handle}/{use}",
                f"A debug build notices a dead {handle} that is {words}.",
                checking("after_destroy", {**ROUNDS[handle], "use": use}).needing("c_abi.debug"),
                "abi.debug-detection",
                expect={"noticed": 1},
            )
