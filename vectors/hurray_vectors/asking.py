"""The request that puts one operation to a valid subject, and the rulings that bear on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from . import arguments, doubts, layouts
from .case import Encodable
from .container import File, Stream
from .descriptor import DYNAMIC, Descriptor
from .numeric import Seeded, paged, question, rules
from .numeric.array import probes
from .numeric.read import Lengths
from .request import Positions, Request, reading, writing
from .subjects import Subject, named
from .tensor import Tensor
from .validity import require_valid, writer_faults

_MOST_OFFSETS = 4096
_OF_DESCRIPTORS = ("decode", "encode", "sizes", "offsets")
_OF_DATA = ("elements", "values", "read_stream", "write_stream", "read_file", "write_file")
_OPERATIONS = _OF_DESCRIPTORS + _OF_DATA


@dataclass(frozen=True)
class Asked:
    """Under any of `rulings`, only the reference is held to the answer."""

    request: Request
    subject: Encodable
    rulings: Sequence[str]
    clauses: str = ""
    ungraded: Positions = ()


def _default_operation(subject: Subject) -> str:
    if isinstance(subject, Descriptor):
        return "decode"
    if isinstance(subject, Stream | File):
        return "read_file" if isinstance(subject, File) else "read_stream"
    return "values"


def ask(subject: Subject, operation: str | None, lengths: Lengths = None) -> Asked:
    operation = _default_operation(subject) if operation is None else operation
    if arguments.of_kind("operation", operation, str, "an operation's name") not in _OPERATIONS:
        raise ValueError(f"{operation} is not an operation; there are: {', '.join(_OPERATIONS)}")
    if operation in _OF_DESCRIPTORS:
        return _about_descriptor(_one_descriptor(subject, operation), operation)
    if isinstance(subject, Descriptor):
        raise ValueError(f"{operation} needs data, which a descriptor does not have")
    tensors = tuple(subject) if isinstance(subject, list) else subject.tensors
    for tensor in tensors:
        require_valid(tensor.descriptor)
    if operation in ("elements", "values"):
        return _about_data(tensors, operation, lengths)
    if operation.endswith("stream"):
        return _about_container(
            subject if isinstance(subject, Stream) else Stream(tensors), operation
        )
    file = subject if isinstance(subject, File) else File()
    return _about_container(replace(file, tensors=tuple(named(tensors))), operation)


def _one_descriptor(subject: Subject, operation: str) -> Descriptor:
    d = subject[0].descriptor if isinstance(subject, list) and len(subject) == 1 else subject
    if not isinstance(d, Descriptor):
        raise ValueError(f"{operation} is asked about one descriptor or tensor")
    require_valid(d)
    return d


def encoding_clauses(d: Descriptor) -> str:
    parts = ["paged" if isinstance(d.layout, layouts.BlockPaged) else d.layout.name]
    parts += [d.quantization.name] if d.quantization else []
    sections = {"shard": d.shard, "statistics": d.statistics, "extension": d.extension_type}
    parts += [name for name, section in sections.items() if section]
    return " ".join(f"{part.replace('_', '-')}.encoding" for part in parts)


def _about_descriptor(d: Descriptor, operation: str) -> Asked:
    rulings = list(doubts.about_descriptor(d))
    if operation == "decode":
        return Asked(reading(d), d, rulings, encoding_clauses(d))
    if operation == "encode":
        if d.version_minor or d.quantization_padding:
            raise ValueError("encode writes version 1.0, with no padding")
        for clause, words in writer_faults(d).items():
            raise ValueError(f"no writer may emit this descriptor: {words} ({clause})")
        return Asked(writing(d), d, rulings, encoding_clauses(d))
    if DYNAMIC in d.shape or isinstance(d.layout, layouts.Composite):
        raise ValueError(f"{operation} needs a tensor with static extents and a buffer")
    _require_whole(set(rules.unaddressable(d)))
    if operation == "offsets":
        few = prod(d.shape) <= _MOST_OFFSETS
        return Asked(question.offsets(d, None if few else probes(Seeded(0), d.shape)), d, rulings)
    if d.element_type.bits == 6:
        rulings.append("float6-size")
    ungraded = [0] if doubts.padded_shape(d) != d.shape else []
    return Asked(question.sizes(d), d, rulings, ungraded=ungraded)


def _about_data(tensors: Sequence[Tensor], operation: str, lengths: Lengths) -> Asked:
    if len(list(doubts.trees(tensors))) != 1:
        raise ValueError(
            f"{operation} is asked about one tensor, or one composite; read_stream takes several, "
            "and tensor= picks one of a file"
        )
    first, uncertain = tensors[0], set[int]()
    lengths = first.lengths if lengths is None else arguments.integers("sequence_lengths", lengths)
    if not isinstance(first.descriptor.layout, layouts.BlockPaged):
        if lengths is not None:
            raise ValueError("sequence_lengths need the layout block_paged")
    else:
        lengths = paged.deduced_lengths(first) if lengths is None else lengths
        if lengths is None:
            raise ValueError("the tensor does not give its token counts: pass sequence_lengths")
        if "paged.token-counts" in (broken := rules.broken(first, lengths)):
            raise ValueError(
                f"sequence_lengths {list(lengths)} do not fit the tensor's pages and tokens"
            )
        _require_whole(broken)
        width = prod(first.descriptor.shape[1:])
        tokens = paged.uncertain_tokens(first, lengths)
        uncertain = {token * width + i for token in tokens for i in range(width)}
    asked = (question.values if operation == "values" else question.elements)(tensors, lengths)
    _require_whole(asked.broken or set())
    rulings = [*doubts.about_tensors(tensors)]
    if operation == "values" or len(tensors) > 1:
        rulings += doubts.about_values(tensors, lengths)
    return Asked(asked, Stream(tuple(tensors)), rulings, ungraded=uncertain)


def _require_whole(broken: set[str]) -> None:
    if broken:
        raise ValueError(f"the tensor is not valid: it breaks {', '.join(sorted(broken))}")


def _about_container(container: Stream | File, operation: str) -> Asked:
    tensors = container.tensors
    for tree in doubts.trees(tensors):
        # Token counts are the caller's, so a container is whole without them.
        _require_whole(rules.broken(tree.flat()) - {"paged.token-counts"})
    rulings, clauses = [*doubts.about_tensors(tensors)], "stream.framing"
    if isinstance(container, File):
        rulings += _about_file(container)
        clauses = "file.structure index.encoding" + " kv.encoding" * bool(container.kv)
    writes = operation.startswith("write")
    if writes and (rulings or any(each.descriptor.version_minor for each in tensors)):
        raise ValueError(f"a writer need not take this: see {', '.join(rulings) or 'versions'}")
    request = writing(container) if writes else reading(container)
    return Asked(request, container, rulings, clauses)


def _about_file(file: File) -> list[str]:
    """Raises for a file that is not valid, and returns the rulings on one that is unusual."""
    for what, names in (
        ("name", [each.name for each in file.tensors]),
        ("key", [entry.key for entry in file.kv or ()]),
    ):
        for name, count in Counter(names).items():
            if not name or count > 1 or name.decode(errors="replace").encode() != name:
                raise ValueError(f"the {what} {name!r} is empty, repeated or not UTF-8")
    if file.alignment not in (2**k for k in range(12, 22)):
        raise ValueError("a file's alignment is a power of two from 4096 to 2 MiB")
    odd = file.gaps or file.index is not None or file.kv_trailing or file.index_trailing
    unusual = odd or not file.tensors or file.count_hint not in (None, 2**64 - 1)
    rulings = ["file-bounds"] if unusual else []
    return rulings + ["kv-and-names"] * any(b"\0" in each.name for each in file.tensors)
