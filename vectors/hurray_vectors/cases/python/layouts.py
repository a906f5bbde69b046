"""The layout classes, and the constructor that takes them (python-bindings.md:421)."""

from ... import element_types as t, layouts, schemes
from ...authoring import Pack
from ...request import Plain, Request
from ...sizing import describe
from ...tensor import Tensor
from ...values import Value, integers
from .._containers.samples import filled
from ..tensor.samples import changed, laid_out
from .check import (
    BAD_BUFFER,
    INVALID_DESCRIPTOR,
    REWRITTEN,
    UNSUPPORTED,
    checking,
    observe,
    raises,
    returns,
    rewritten,
    stream_of,
)
from .samples import (
    COO,
    CSF,
    CSR,
    LAYOUTS,
    MATRIX,
    PAGED,
    PER_CHANNEL,
    PER_TENSOR,
    REVERSED,
    SECTIONS,
)

_SIGNATURES = "python-signatures"
_NAMED_TAGS = {name: tensor.descriptor.layout.tag for name, tensor in LAYOUTS.items()}


def add(g: Pack) -> None:
    for group in (_classes, _parameters, _values, _composites, _extensions):
        group(g)
    for group in (_keyword, _agreement, _rebuilding):
        group(g)


def _class_of(name: str) -> str:
    return name.title().replace("_", "") + "Layout"


def _shows(
    g: Pack, name: str, words: str, request: Request, clauses: str, /, **attributes: object
) -> None:
    """The layout's attributes have these values, as `repr` gives them."""
    request = request.adding(attributes=" ".join(attributes))
    shown = returns(**{key: repr(value) for key, value in attributes.items()})
    observe(g, f"layout/{name}", words, request, clauses, shown)


def _made(check: str, name: str, *arguments: object, **given: Value) -> Request:
    return checking(check, **{"class": name, "arguments": repr(list(arguments)), **given})


def _classes(g: Pack) -> None:
    for name, tensor in LAYOUTS.items():
        request, kind = checking("layout", tensor), _class_of(name)
        observe(
            g,
            f"layout/class/{name}",
            f"The layout of a {name} tensor is a {kind}, and of no other class but Layout.",
            request.adding(attributes=""),
            "python.layout-object python.layout-unbound",
            returns(is_layout=1, classes=kind),
        )
        _shows(
            g,
            f"name/{name}",
            f"A {kind} is named {name}.",
            request,
            "python.layout-names",
            name=name,
        )
        _shows(
            g,
            f"base/{name}",
            f"A {kind} gives its tag, its number of buffers and its kind of addressing.",
            request,
            "python.layout-base",
            tag=_NAMED_TAGS[name],
            buffer_count=len(tensor.data),
            is_dense=len(tensor.data) == 1,
            is_virtual=False,
        )
    observe(
        g,
        "layout/base/not-constructible",
        "Layout() raises.",
        _made("layout_call", "Layout"),
        "python.layout-base",
        raises(),
    )
    observe(
        g,
        "layout/repr",
        "A layout's repr has the form that the text shows.",
        checking("layout_repr", nnz=4),
        "python.layout-repr",
        returns(repr="CsrLayout(nnz=4)"),
    )


def _parameters(g: Pack) -> None:
    def tiled(layout: layouts.Tiled) -> Tensor:
        return laid_out(t.FLOAT32, (4, 4), layout)

    by_strides = layouts.Tiled((2, 2), layouts.Strided((1, 2)), layouts.Strided((2, 1)))
    nested = layouts.Tiled((4, 4), layouts.ColumnMajor(), layouts.Tiled((2, 2)))
    wide = layouts.BlockPaged(4, 3, 2, kv_role=1, index_type=1)
    tables = (b"".join(n.to_bytes(8, "little") for n in row) for row in ((2, 0, 1), (0, 2, 3)))
    values = filled(describe(t.FLOAT16, PAGED.descriptor.shape, wide), *tables)
    rows: list[tuple[str, Tensor, dict[str, object]]] = [
        ("strided", REVERSED, {"strides": (-3, 1)}),
        ("csr", CSR, {"nnz": 4}),
        ("tile-strides", tiled(by_strides), {"outer_strides": (1, 2), "inner_strides": (2, 1)}),
        ("tile-orders", tiled(nested), {"outer_layout": "col_major", "inner_layout": "tiled"}),
        (
            "paged-keys",
            PAGED,
            {"page_size": 4, "kv_role": "key", "block_table_index_type": "uint32"},
        ),
        ("paged-values", values, {"kv_role": "value", "block_table_index_type": "uint64"}),
    ]
    words = "A layout gives its parameters: strides in elements, and enumerations as strings."
    for name, tensor, attributes in rows:
        request = checking("layout", tensor)
        _shows(g, f"parameters/{name}", words, request, "python.layout-object", **attributes)


def _values(g: Pack) -> None:
    one_entry = filled(describe(t.FLOAT32, (1,), layouts.Coo(1)), bytes(8))
    for name, tensor, other, attribute in [
        ("coo", COO, one_entry, "nnz"),
        ("strided", LAYOUTS["strided"], REVERSED, "strides"),
        ("row_major", MATRIX, LAYOUTS["col_major"], "tag"),
    ]:
        observe(
            g,
            f"layout/value/{name}",
            f"A {name} layout is immutable, compares and hashes by value, and equals no string.",
            checking("layout_value", tensor, other=stream_of(other), attribute=attribute),
            "python.layout-value",
            returns(
                equals_its_like=1,
                same_hash=1,
                equals_another=0,
                equals_its_name=0,
                immutable=1,
                layout_is_read_only=1,
            ),
        )


def _composites(g: Pack) -> None:
    for rule, op in (
        ("partition", None),
        ("group", None),
        ("overlay", "replace"),
        ("overlay", "add"),
    ):
        _shows(
            g,
            f"composite/{op or rule}",
            "The rule and the combine operation are two properties, the second only of an overlay.",
            _made("layout", "CompositeLayout", rule, 2, *filter(None, [op])),
            "python.composite-properties",
            composition_rule=rule,
            combine_op=op,
        )
    group = _made("layout", "CompositeLayout", "group", 2)
    words = "A composite head is known to have no buffers."
    _shows(g, "composite/buffer-count", words, group, "python.layout-buffer-count", buffer_count=0)
    _shows(
        g,
        "composite/base",
        "A composite layout says what it is.",
        group,
        "python.composite-layout",
        tag=0x0B,
        name="composite",
        is_dense=False,
        is_virtual=True,
    )
    observe(
        g,
        "construct/composite",
        "Tensor() raises UnsupportedError for a composite layout.",
        _made("construct", "CompositeLayout", "group", 2, bytes=stream_of(MATRIX)),
        "python.composite-layout",
        raises(UNSUPPORTED),
    )


def _extensions(g: Pack) -> None:
    private = _made("layout", "PrivateExtensionLayout", 0xF0, 7, b"ab")
    unknown = _made("layout", "UnknownLayout", 0x0C, b"ab")
    for name, request in {"private": private, "unknown": unknown}.items():
        kind = str(request.input["class"])
        observe(
            g,
            f"layout/{name}/class",
            "isinstance tells a private layout from an unknown one, and both are named extension.",
            request.adding(attributes="name"),
            "python.layout-private-unknown",
            returns(is_layout=1, classes=kind, name="'extension'"),
        )
        words, clause = f"The buffer count of {kind} is None.", "python.layout-buffer-count"
        _shows(g, f"{name}/buffer-count", words, request, clause, buffer_count=None)
    _shows(
        g,
        "private/fields",
        "A private layout gives its tag, its id and its data.",
        private,
        "python.layout-object",
        tag=0xF0,
        extension_layout_id=7,
        extension_data=b"ab",
    )
    words = "An unknown layout can be made, and gives its tag."
    _shows(g, "unknown/tag", words, unknown, "python.unknown-layout", tag=0x0C)
    for name, tag in (_NAMED_TAGS | {"composite": 0x0B}).items():
        observe(
            g,
            f"layout/unknown/tag-of-{name}",
            f"UnknownLayout refuses the tag of {name}.",
            _made("layout_call", "UnknownLayout", tag, b"", valid_arguments="[12, b'']"),
            "python.unknown-layout",
            raises(),
        )


def _construct(
    g: Pack, name: str, words: str, request: Request, clause: str, answer: Plain
) -> None:
    observe(g, f"construct/{name}", words, request, clause, answer, ruling=_SIGNATURES)


def _keyword(g: Pack) -> None:
    clause = "python.layout-keyword"
    words = "Tensor() takes a Layout as its layout."
    taken = returns(layout="csr", same_layout=1)
    _construct(g, "layout/object", words, checking("construct", CSR), clause, taken)
    words = "With no layout, a tensor is row-major."
    request = checking("construct", LAYOUTS["col_major"], layout="None")
    _construct(g, "layout/omitted", words, request, clause, returns(layout="row_major"))
    for name, value in {"string": "row_major", "tag": 1}.items():
        words = f"layout={value!r} raises TypeError."
        request = checking("construct", MATRIX, layout=repr(value))
        _construct(g, f"layout/{name}", words, request, clause, raises("TypeError"))
    for name in ("coo", "csr", "csc"):
        observe(
            g,
            f"construct/nnz-required/{name}",
            f"{_class_of(name)}() raises, since nnz is required.",
            _made("layout_call", _class_of(name)),
            "python.layout-not-inferred",
            raises(),
        )


def _agreement(g: Pack) -> None:
    def sized(tensor: Tensor, index: int, change: int) -> Request:
        sizes = [len(data) + change * (i == index) for i, data in enumerate(tensor.data)]
        return checking("construct", tensor, sizes=integers(sizes))

    def fewer(tensor: Tensor) -> Request:
        return checking("construct", tensor, sizes=integers(map(len, tensor.data[:-1])))

    codes = changed(laid_out(t.INT8, (3, 4)), quantization=schemes.PerChannel(0))
    scaled = stream_of(Tensor.holding(codes.descriptor, codes.data[0], PER_CHANNEL.data[1]))
    sparse_codes = Tensor.holding(
        changed(CSR, element_type=t.INT8).descriptor, b"1234", *CSR.data[1:]
    )
    for name, what, request in [
        ("shape/csr-rank-3", "CSR at rank 3", checking("construct", CSR, shape="(3, 4, 1)")),
        ("shape/csf-rank-2", "CSF at rank 2", checking("construct", CSF, shape="(2, 3)")),
        (
            "shape/strides",
            "two strides at rank 3",
            checking("construct", LAYOUTS["strided"], shape="(2, 3, 1)"),
        ),
        ("count/csr", "CSR with two buffers", fewer(CSR)),
        ("count/csf", "CSF of rank 3 with six buffers", fewer(CSF)),
        ("count/zero-points", "a missing buffer of zero points", fewer(PER_CHANNEL)),
        (
            "count/scales-in-indices",
            "scales in one of the layout's own buffers",
            checking("construct", sparse_codes, quantized=scaled),
        ),
    ]:
        words = f"Tensor() raises InvalidDescriptorError for {what}."
        _construct(g, name, words, request, "python.layout-checks", raises(INVALID_DESCRIPTOR))
    for name, tensor, index in [
        ("row_major", MATRIX, 0),
        ("strided", LAYOUTS["strided"], 0),
        ("csr-indices", CSR, 1),
        ("csr-pointers", CSR, 2),
        ("block_paged", PAGED, 0),
    ]:
        words = f"Tensor() raises hurray.BufferError if buffer {index} is a byte short."
        request = sized(tensor, index, -1)
        _construct(g, f"short/{name}", words, request, "python.layout-checks", raises(BAD_BUFFER))
        words = f"Tensor() takes a buffer {index} with 64 bytes to spare, and keeps the layout."
        request, kept = sized(tensor, index, 64), returns(same_layout=1)
        _construct(g, f"oversized/{name}", words, request, "python.oversized-buffers", kept)
    words = "CooLayout(nnz=4) over two values raises hurray.BufferError, and is not corrected."
    request = sized(COO, 0, -8)
    _construct(g, "short/coo", words, request, "python.layout-not-inferred", raises(BAD_BUFFER))


def _rebuilding(g: Pack) -> None:
    broadcast = filled(describe(t.INT32, (3, 4), layouts.Strided((0, 1))))
    others = {"broadcast": broadcast, "per-tensor": PER_TENSOR}
    for name, tensor in (LAYOUTS | SECTIONS | others).items():
        observe(
            g,
            f"construct/rebuild/{name}",
            f"A {name} tensor that is built again from its own parts is the same tensor.",
            checking("rebuild", tensor),
            "python.rebuild",
            *rewritten(tensor),
            ruling=_SIGNATURES,
            hint=REWRITTEN,
        )
