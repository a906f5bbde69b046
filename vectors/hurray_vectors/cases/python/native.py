"""The native protocol: `__hurray__` and `from_hurray` (python-bindings.md:244)."""

from ...authoring import Pack
from ...request import Request
from ...tensor import Tensor
from ...values import integers
from .check import (
    BAD_BUFFER,
    REWRITTEN,
    UNSUPPORTED,
    checking,
    encodings,
    numbered,
    observe,
    raises,
    returns,
    rewritten,
)
from .dlpack import UNMAPPED, slug
from .samples import CSR, MATRIX, VARIED

_C_ABI = "python.c_abi"


def add(g: Pack) -> None:
    for group in (_producing, _consuming, _devices, _invalid, _foreign):
        group(g)


def _producing(g: Pack) -> None:
    for name, tensor in VARIED.items():
        observe(
            g,
            f"native/capsule/{name}",
            f"__hurray__ of a {name} tensor gives a capsule named hurray_tensor, with a context.",
            checking("native_capsule", tensor),
            "python.native-capsule python.capsule-context",
            returns(capsule="hurray_tensor", has_context=1),
        )
        data = numbered(tensor.data)
        shared = {f"shared[{i}]": 1 for i in range(len(data))}
        observe(
            g,
            f"native/buffers/{name}",
            f"The list of a {name} tensor holds its own buffers, in the order of its table.",
            checking("native_buffers", tensor).needing(_C_ABI),
            "python.native-buffers",
            returns(buffer_count=len(data), **data, **shared),
        )
        forms = encodings(tensor.descriptor)
        observe(
            g,
            f"native/context/{name}",
            f"The C ABI reads its own version and the {name} tensor's descriptor from the context.",
            checking("native_context", tensor).needing(_C_ABI),
            "python.capsule-context",
            *(returns(same_abi_version=1, descriptor=form) for form in forms),
        )


def _consuming(g: Pack) -> None:
    for name, tensor in VARIED.items():
        observe(
            g,
            f"native/from-hurray/{name}",
            f"from_hurray gives an equal {name} tensor over the same memory.",
            checking("from_hurray", tensor),
            "python.from-hurray",
            *rewritten(tensor, shared=1),
            hint=REWRITTEN,
        )
    observe(
        g,
        "native/renamed",
        "from_hurray renames the capsule that it takes.",
        checking("taken_capsule", MATRIX),
        "python.capsule-rename",
        returns(capsule="used_hurray_tensor"),
    )
    observe(
        g,
        "native/discovery",
        "from_hurray takes an object of any class that has __hurray__, and needs no other sign.",
        checking("taken_capsule", CSR),
        "python.discovery",
        returns(),
    )


def _devices(g: Pack) -> None:
    def carried(device: str) -> Request:
        return checking("device", device=device, through="from_hurray", attributes="memory_class")

    for device in UNMAPPED:
        observe(
            g,
            f"native/device/{slug(device)}",
            "The native protocol carries the memory that DLPack cannot.",
            carried(device),
            "python.native-capsule",
            returns(memory_class=device.split()[1]),
            optional=True,
        )
    for memory in ("standard", "host_pinned", "unified"):
        observe(
            g,
            f"native/device/metal/{memory}",
            "Metal's storage modes, which DLPack merges, stay apart for a consumer.",
            carried(f"metal {memory}"),
            "python.metal-class",
            returns(memory_class=memory),
            optional=True,
        )


def _invalid(g: Pack) -> None:
    for fault, what in {
        "used": "a capsule that it has taken before",
        "dlpack": "a DLPack capsule",
        "no-context": "a capsule whose context is null",
        "none": "None in place of a capsule",
    }.items():
        observe(
            g,
            f"native/invalid/{fault}",
            f"from_hurray raises hurray.BufferError for {what}.",
            checking("invalid_capsule", MATRIX, fault=fault),
            "python.capsule-invalid",
            raises(BAD_BUFFER),
            *[raises("TypeError")] * (fault == "none"),
        )


def _made_in_c(tensor: Tensor, *buffers: bytes, **given: int) -> Request:
    descriptor = tensor.descriptor.encode()
    request = checking("foreign_capsule", descriptor=descriptor, **numbered(buffers), **given)
    return request.needing(_C_ABI)


def _foreign(g: Pack) -> None:
    for name, tensor in {"dense": MATRIX, "csr": CSR}.items():
        observe(
            g,
            f"native/foreign/{name}",
            "from_hurray shares the buffers of a producer in C, and has each released once, later.",
            _made_in_c(tensor, *tensor.data),
            "python.capsule-destroy python.from-hurray",
            returns(
                **numbered(tensor.data),
                shared=1,
                kept_while_in_use=1,
                releases=integers([1] * len(tensor.data)),
            ),
            hint="`releases` counts each buffer's release calls once the tensor is gone.",
        )
    for name, buffers in {"short": CSR.data[:2], "long": (*CSR.data, bytes(64))}.items():
        observe(
            g,
            f"native/foreign/{name}-list",
            f"from_hurray refuses a list of {len(buffers)} buffers under a descriptor of 3.",
            _made_in_c(CSR, *buffers),
            "python.native-count",
            raises(),
        )
    for name, step, buffers in [
        ("newer", 1, CSR.data),
        ("older", -1, CSR.data),
        ("newer-short-list", 1, CSR.data[:1]),
    ]:
        observe(
            g,
            f"native/foreign/version-{name}",
            "Another ABI version raises UnsupportedError, whatever the rest of the capsule holds.",
            _made_in_c(CSR, *buffers, version_step=step),
            "python.capsule-version",
            raises(UNSUPPORTED),
        )
