"""A null for each required pointer of each function."""

from ...authoring import Pack
from ...request import Plain
from ...variants import Valid
from .check import BUFFER_TOO_SMALL, NULL_POINTER, OK, SYNC_MODE_MISMATCH, changed, checking
from .handles import DESCRIPTOR

# Each function's parameters in order, with - for one that is no pointer or may be null.
_FUNCTIONS = {
    "descriptor_decode": "bytes - out",
    "descriptor_destroy": "handle",
    "descriptor_element_type_tag": "handle out",
    "descriptor_layout_tag": "handle out",
    "descriptor_rank": "handle out",
    "descriptor_shape": "handle dims rank",
    "descriptor_byte_offset": "handle out",
    "descriptor_buffer_count": "handle out",
    "buffer_from_ptr": "data - - - - - - - out",
    "buffer_destroy": "handle",
    "buffer_data_ptr": "handle out",
    "buffer_byte_size": "handle out",
    "buffer_alignment": "handle out",
    "buffer_device_tag": "handle out",
    "buffer_sync_mode": "handle out",
    "buffer_memory_class": "handle out",
    "buffer_handoff_producer_synced": "handle",
    "buffer_handoff_event": "handle payload",
    "buffer_handoff_consumer_stream": "handle payload",
    "buffer_list_new": "- out",
    "buffer_list_push": "list buffer",
    "buffer_list_len": "list out",
    "buffer_list_get": "list - out",
    "buffer_list_destroy": "variable",
    "tensor_context_new": "- bytes - - - out",
    "tensor_context_abi_version": "handle out",
    "tensor_context_descriptor": "handle bytes length",
    "tensor_context_destroy": "variable",
}


def add(g: Pack) -> None:
    for function, parameters in _FUNCTIONS.items():
        for position, parameter in enumerate(parameters.split()):
            if parameter != "-":
                _null(g, function, position, parameter)


def _null(g: Pack, function: str, position: int, parameter: str) -> Valid:
    given: dict[str, int | str | bytes] = {"function": f"hurray_{function}", "argument": position}
    if not function.startswith("buffer_"):
        given["bytes"] = DESCRIPTOR
    check = checking("null_argument", given)
    refused: Plain = {"status": NULL_POINTER}
    if parameter == "dims":  # The released header makes this the way to ask for the rank.
        return g.tolerated(
            f"null/{function}/{parameter}",
            f"Argument {position + 1} of hurray_{function} is null.",
            check,
            "abi.null-pointer",
            ours={"status": BUFFER_TOO_SMALL},
        )
    # No payload is also one that does not match; like free(), a destroy may not require a pointer.
    if parameter == "payload" or function.endswith("_destroy"):
        other = SYNC_MODE_MISMATCH if parameter == "payload" else OK
        return g.accept(
            f"null/{function}/{parameter}",
            f"Argument {position + 1} of hurray_{function} is null.",
            check,
            "abi.null-pointer",
            expect=refused,
            alternatives=changed(refused, [{"status": other}]),
        )
    if function == "buffer_list_push":  # The caller still owns the buffer, and destroys it.
        return g.accept(
            f"null/{function}/{parameter}",
            f"Argument {position + 1} of hurray_{function} is null.",
            check,
            "abi.null-pointer abi.release-once",
            expect={**refused, "release_calls": 1},
        )
    if function in ("buffer_from_ptr", "tensor_context_new"):
        # The text does not say whether a creation that fails releases. Twice is wrong.
        expect = {**refused, "release_calls": 0}
        return g.accept(
            f"null/{function}/{parameter}",
            f"Argument {position + 1} of hurray_{function} is null.",
            check,
            "abi.null-pointer abi.release-once",
            expect=expect,
            alternatives=changed(expect, [{"release_calls": 1}]),
        )
    return g.accept(
        f"null/{function}/{parameter}",
        f"Argument {position + 1} of hurray_{function} is null.",
        check,
        "abi.null-pointer",
        expect=refused,
    )
