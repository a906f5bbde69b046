"""Which clauses the input of a request breaks, by the generator's own reading of its bytes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, takewhile

from . import doubts, parsing
from .case import Values
from .descriptor import Descriptor
from .layouts import Tiled
from .numeric import rules
from .parsing import Cursor
from .sizing import describe
from .tensor import Tensor
from .validity import Faults
from .values import Hex, Stored

# A request's input, with bytes as bytes.
Given = Mapping[str, bytes | str]

PARSERS: dict[str, Callable[[Cursor], object]] = {
    "decode": parsing.descriptors.descriptor,
    "sizes": parsing.descriptors.descriptor,
    "offsets": parsing.descriptors.descriptor,
    "read_stream": parsing.containers.stream,
    "read_file": parsing.containers.file,
}
OF_TENSORS = ("elements", "values")


def faults(operation: str, request: Values) -> Faults | None:
    """None where that cannot be told, as for an operation that reads no bytes."""
    if operation not in (*PARSERS, *OF_TENSORS):
        return None
    given: dict[str, bytes | str] = {}
    for name, value in request.items():
        if isinstance(value, Stored | Hex):
            given[name] = value.data if isinstance(value, Stored) else bytes.fromhex(value.text)
        elif isinstance(value, str):
            given[name] = value
    return faults_of(operation, given)


def faults_of(operation: str, given: Given) -> Faults | None:
    if operation in OF_TENSORS:
        return _of_list(given)
    data = given.get("bytes")
    if not isinstance(data, bytes):
        return None
    found = parsing.faults_of(PARSERS[operation], data)
    if found or operation not in ("sizes", "offsets"):
        return found
    return dict.fromkeys(unsized(_descriptor(data)), "its elements have no addresses")


def unsized(d: Descriptor) -> list[str]:
    """The clauses that keep a valid descriptor from having sizes and offsets."""
    if clauses := rules.unaddressable(d):
        return clauses
    exact = describe(d.element_type, d.shape, d.layout).buffers
    return ["shape.size-overflow"] * any(buffer.byte_size > rules.MAX_SIZE for buffer in exact)


def _descriptor(data: bytes) -> Descriptor:
    return parsing.strictly(parsing.descriptors.descriptor, data, "the descriptor")


def _numbered(given: Given, pattern: str) -> Iterator[bytes]:
    names = takewhile(given.__contains__, map(pattern.format, count()))
    return (value for name in names if isinstance(value := given[name], bytes))


def _of_list(given: Given) -> Faults | None:
    encoded = list(_numbered(given, "tensor[{}].descriptor"))
    found: Faults = {}
    for data in encoded:
        found |= parsing.faults_of(parsing.descriptors.descriptor, data)
    if found:
        return found
    counts = given.get("sequence_lengths")
    lengths = None if counts is None else [int(word) for word in counts.split()]
    try:
        tensors = [
            Tensor(_descriptor(data), tuple(_numbered(given, f"tensor[{i}].data[{{}}]")))
            for i, data in enumerate(encoded)
        ]
        return of_tensors(tensors, lengths)
    except (
        ValueError
    ):  # The list is not what its own descriptors say, or is too large to go through.
        return None


def of_tensors(tensors: Sequence[Tensor], lengths: Sequence[int] | None) -> Faults | None:
    """For tensors whose descriptors are valid."""
    if len(list(doubts.trees(tensors))) != 1:
        return None
    broken = sorted(rules.broken(tensors, lengths))
    return dict.fromkeys(broken, _circumstances(tensors)) if broken else {}


def _circumstances(tensors: Sequence[Tensor]) -> str:
    """What may decide the grade of a fault in the data, beside its clause."""
    descriptors = [each.descriptor for each in tensors]
    sized = (d for d in descriptors if not rules.unaddressable(d))
    rulings = {ruling for d in sized for ruling in doubts.about_descriptor(d)}
    rulings -= {"buffer-extent"}  # That is the fault itself.
    # A tiled buffer may lack only padding, which no element needs.
    kind = "tiled " if any(isinstance(d.layout, Tiled) for d in descriptors) else ""
    under = f", under the rulings {', '.join(sorted(rulings))}" if rulings else ""
    return f"the {kind}data does not suit its descriptor{under}"
