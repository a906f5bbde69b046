"""Every element type in every layout. Other modules take their twins from here."""

from collections.abc import Iterator

from ... import element_types as t, layouts
from ...authoring import Pack
from ...sizing import describe
from ...variants import Valid

_SAMPLES: dict[str, tuple[tuple[int, ...], layouts.Layout]] = {
    layout.name: (shape, layout)
    for shape, layout in [
        ((3, 5), layouts.RowMajor()),
        ((7, 2, 3), layouts.ColumnMajor()),
        ((3, 4), layouts.Strided((10, 2))),
        ((5, 7), layouts.Tiled((2, 4), inner=layouts.ColumnMajor())),
        ((7, 3), layouts.Morton((3, 2))),
        ((6, 5, 9), layouts.Coo(7)),
        ((6, 9), layouts.Csr(11)),
        ((6, 9), layouts.Csc(15)),
        ((4, 3, 5), layouts.Csf(19, (2, 0, 1))),
        ((11, 6, 8), layouts.BlockPaged(4, 7, num_seqs=2, kv_role=1, layer_index=9)),
        ((6, 10), layouts.Composite(layouts.PARTITION, 3)),
        ((4, 4, 4), layouts.Hilbert(2, 3)),
    ]
}
LAYOUTS = tuple(_SAMPLES)
SPARSE = ("coo", "csr", "csc", "csf")


def sample(layout: str, element_type: t.ElementType = t.FLOAT32) -> Valid:
    descriptor = describe(element_type, *_SAMPLES[layout])
    return Valid(f"descriptor/type/{element_type.name}/{layout}", descriptor)


def encoding_clause(layout: str) -> str:
    return {"block_paged": "paged"}.get(layout, layout.replace("_", "-")) + ".encoding"


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/type")
    for element in t.TYPES:
        for layout in LAYOUTS:
            name = f"{element.name}/{layout}"
            description = f"A {layout} tensor of {element.name}."
            descriptor = sample(layout, element).descriptor
            clauses = f"{encoding_clause(layout)} type.tier-{1 if element in t.TIER_1 else 2}"
            if layout != "hilbert":
                clauses += " compliance.layouts"
                if element is t.FLOAT32:
                    clauses += " compliance.test-suite"
            if element is t.FLOAT8_E8M0 and layout in SPARSE:
                description = f"A {layout} tensor of a type that has no zero."
                g.tolerated(name, description, descriptor, clauses, "sparse-data")
            else:
                encode = element is t.FLOAT32 or layout == "row_major"
                g.accept(name, description, descriptor, clauses, write=encode)
    yield g
