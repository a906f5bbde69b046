"""The buffer table: counts, alignments, devices, memory classes and sync modes."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t, schemes
from ...authoring import Pack
from ...descriptor import Descriptor, fields_to_encode
from ...request import Request
from ...sizing import describe
from ...variants import Valid
from ...wire import U32_MAX
from .examples import EMPTY, EXAMPLE
from .matrix import SPARSE, sample
from .samples import sized, sizes_of, with_handles

_RULING = "handle-bytes"
CLASSES = ("standard", "host-pinned", "unified", "peer")
# In the order of their tags, with the memory classes that buffer-protocol.md allows on each.
DEVICES = {
    "cpu": (0, 1, 2),
    "cuda": (0, 1, 2, 3),
    "rocm": (0, 1, 2, 3),
    "metal": (0, 1, 2),
    "vulkan": (0, 1, 2, 3),
    "webgpu": (0,),
    "hexagon": (0, 1, 2),
    "level-zero": (0, 1, 2, 3),
    "opencl": (0, 1, 2),
}


def _on(device: int, descriptor: Descriptor = EXAMPLE.descriptor, **fields: int) -> Descriptor:
    return with_handles(descriptor, device_tag=device, alignment=4096, **fields)


_CUDA = Valid("descriptor/device/cuda/standard", _on(1))


def groups() -> Iterator[Pack]:
    table, device = Pack("descriptor/buffers"), Pack("descriptor/device")
    _counts(table)
    _alignments(table)
    for add in (_pairs, _unassigned, _sync_modes, _colocation):
        add(device)
    yield from (table, device)


def _counts(g: Pack) -> None:
    for name, twin in (("none", EMPTY), ("none-sparse", sample("coo"))):
        g.reject(
            name,
            "A tensor that is no composite head lists no buffer.",
            twin.becomes("the buffer table is empty", sized(twin.descriptor)),
            "buffers.non-empty",
            "buffer-count",
        )
    for layout in (*SPARSE, "block_paged"):
        twin = sample(layout)
        short = sized(twin.descriptor, *sizes_of(twin.descriptor)[:-1])
        g.reject(
            f"missing-{layout}",
            f"A {layout} tensor lacks its last buffer.",
            twin.becomes("the last buffer is dropped", short),
            "buffers.layout-count",
            "buffer-count",
        )
    for layout in ("row_major", "csr"):
        exact = sample(layout).descriptor
        description = f"A {layout} tensor lists a buffer that nothing uses."
        long = sized(exact, *sizes_of(exact), 17)
        g.tolerated(f"surplus-{layout}", description, long, "buffers.surplus", "buffer-count")
    most = sized(EXAMPLE.descriptor, *range(192, 192 + 255))
    clauses = "buffers.count-limit buffers.surplus"
    g.tolerated("count-255", "The longest buffer table.", most, clauses, "buffer-count")
    request = fields_to_encode(most.wire()) | {"buffer_count": "256"}
    request |= {k.replace("[254]", "[255]"): v for k, v in request.items() if "[254]" in k}
    g.under("descriptor/encode/buffers").reject(
        "count-256",
        "256 buffers do not fit the table's count.",
        EXAMPLE.written.becomes("255 buffers added", Request(request, operation="encode")),
        "buffers.count-limit",
    )
    for count in (2, 255):
        g.reject(
            f"count-{count}-one-handle",
            f"buffer_count promises {count} handles, and the descriptor ends after one.",
            EXAMPLE.edit("buffer_count", count),
            "header.length-bounds",
            "version-and-length",
        )
    for name, twin, index in (("reserved", EXAMPLE, 0), ("reserved-last", sample("csr"), 2)):
        description = f"The last byte of handle {index} is not zero."
        variant = twin.dirty(f"buffer[{index}]._reserved")
        g.reject(name, description, variant, "handle.reserved", _RULING)


def _alignments(g: Pack) -> None:
    power, minimum = "handle.alignment-power-of-two", "handle.alignment-minimum"
    for alignment in (128, 4096, 2**16, 2**31):
        g.accept(
            f"alignment-{alignment}",
            f"A buffer is aligned to {alignment} bytes.",
            with_handles(EXAMPLE.descriptor, alignment=alignment),
            f"{power} {minimum}",
            write=alignment == 2**16,
        )
    csr = sample("csr")
    mixed = tuple(replace(b, alignment=512 >> i) for i, b in enumerate(csr.descriptor.buffers))
    g.accept(
        "alignments-differ",
        "Each handle has an alignment of its own.",
        replace(csr.descriptor, buffers=mixed),
        "buffers.encoding",
        write=True,
    )
    one_byte = g.accept("one-byte", "The least buffer.", describe(t.UINT8, (1,)), minimum)
    for name, twin, index, alignment, clause in [
        ("alignment-1", EXAMPLE, 0, 1, minimum),
        ("alignment-32", EXAMPLE, 0, 32, minimum),
        ("alignment-32-one-byte", one_byte, 0, 32, minimum),
        ("alignment-8-last", csr, 2, 8, minimum),
        ("alignment-65", EXAMPLE, 0, 65, power),
        ("alignment-192", EXAMPLE, 0, 192, power),
        ("alignment-all-ones", EXAMPLE, 0, U32_MAX, power),
        ("alignment-96-last", csr, 2, 96, power),
        ("empty-alignment-0", EMPTY, 0, 0, power),
        ("empty-alignment-3", EMPTY, 0, 3, power),
    ]:
        fault = "is not a power of two" if clause == power else "is below 64 on a non-empty buffer"
        variant = twin.edit(f"buffer[{index}].alignment", alignment)
        g.reject(name, f"Alignment {alignment} {fault}.", variant, clause, _RULING)
    for alignment in (1, 32):
        g.tolerated(
            f"empty-alignment-{alignment}",
            f"An empty buffer is aligned to {alignment}, which only metadata.md forbids.",
            with_handles(EMPTY.descriptor, alignment=alignment),
            "handle.empty-alignment",
            "empty-alignment",
        )


def _pairs(g: Pack) -> None:
    for tag, (device, allowed) in enumerate(DEVICES.items()):
        standard = EXAMPLE
        if tag:
            description = f"A buffer on the {device} device."
            clauses = "handle.device-class buffers.encoding"
            standard = g.accept(
                f"{device}/standard", description, _on(tag), clauses, write=tag in (1, 8)
            )
        for value, memory_class in list(enumerate(CLASSES))[1:]:
            name = f"{device}/{memory_class}"
            if value in allowed:
                g.tolerated(
                    name,
                    f"{memory_class} memory on {device}, in a byte that metadata.md reserves.",
                    _on(tag, memory_class=value),
                    "handle.device-class handle.class-preserved",
                    _RULING,
                    grades="handle.class-preserved",
                )
            else:
                description = f"The {device} device has no {memory_class} memory."
                variant = standard.edit("buffer[0].memory_class", value)
                g.reject(name, description, variant, "handle.device-class", _RULING)
    g.tolerated(
        "cuda/alignment-64",
        "A GPU buffer declares less than a page of alignment.",
        with_handles(_CUDA.descriptor, alignment=64),
        "handle.page-alignment",
        "writer-only-rules",
    )


def _unassigned(g: Pack) -> None:
    variant = _CUDA.edit("buffer[0].device_tag", 0xFF)
    g.reject("tag-ff", "Device tag 0xFF is invalid.", variant, "handle.device-invalid", _RULING)
    tags = {0x09: "reserved", 0xEF: "reserved", 0xF0: "private", 0xFE: "private"}
    on = {
        tag: g.tolerated(
            f"tag-{tag:02x}",
            f"Device tag 0x{tag:02X} is {kind}.",
            _on(tag),
            f"handle.device-{kind}",
            _RULING,
        )
        for tag, kind in tags.items()
    }
    for value in (0x04, 0xEF, 0xFF):
        variant = _CUDA.edit("buffer[0].memory_class", value)
        description = f"Memory class 0x{value:02X} is reserved."
        g.reject(f"class-{value:02x}", description, variant, "handle.class-reserved", _RULING)
    for value in (0xF0, 0xFE):
        variant = _CUDA.edit("buffer[0].memory_class", value)
        description = f"Private memory class 0x{value:02X} is on a public device."
        g.reject(f"class-{value:02x}", description, variant, "handle.device-class", _RULING)
    g.reject(
        "private-unified",
        "A private device has unified memory, which is not among the classes that it may have.",
        on[0xF0].edit("buffer[0].memory_class", 2),
        "handle.device-class",
        _RULING,
    )
    g.reject(
        "reserved-unified",
        "A reserved device has unified memory, which no row of the table gives it.",
        on[0x09].edit("buffer[0].memory_class", 2),
        "handle.device-class",
        _RULING,
    )
    g.tolerated(
        "private-class",
        "A private memory class on a private device, whose meaning a testee may have agreed.",
        _on(0xFE, memory_class=0xF1),
        "handle.class-private",
        _RULING,
    )


def _sync_modes(g: Pack) -> None:
    for mode, name in ((1, "event"), (2, "consumer-stream")):
        g.tolerated(
            f"sync-{name}",
            f"Sync mode {mode} and another memory class, in bytes that metadata.md reserves.",
            _on(1, sync_mode=mode, memory_class=3 if mode == 1 else 0),
            "handle.sync-mode",
            _RULING,
            write=mode == 1,
        )
        g.refused(
            f"sync-{name}-cpu",
            f"A CPU buffer has sync mode {mode}.",
            EXAMPLE.edit("buffer[0].sync_mode", mode),
            "handle.cpu-sync-mode",
            _RULING,
        )
    for mode in (0x03, 0xFE, 0xFF):
        variant = _CUDA.edit("buffer[0].sync_mode", mode)
        description = f"Sync mode 0x{mode:02X} is reserved."
        g.reject(f"sync-{mode:02x}", description, variant, "handle.sync-mode", _RULING)


def _colocation(g: Pack) -> None:
    quantized = describe(t.INT8, (3, 5), quantization=schemes.PerChannel(1, 1, 2))
    for name, descriptor in (("csr", sample("csr").descriptor), ("quantized", quantized)):
        description = f"All three buffers of a {name} tensor are on one GPU."
        twin = g.accept(f"colocated-{name}", description, _on(1, descriptor), "handle.colocation")
        for index, field, value in (
            (0, "device_tag", 0),
            (2, "device_tag", 2),
            (1, "memory_class", 2),
        ):
            g.reject(
                f"mixed-{name}-{field}-{index}",
                f"Buffer {index} differs from the others in its {field}.",
                twin.edit(f"buffer[{index}].{field}", value),
                "handle.colocation",
                _RULING,
            )
