"""A generator of Hurray conformance vectors, written from the specification alone.

    pack = Pack("acme")
    valid = pack.add("weight", from_array(array, "tiled"), "decode")
    pack.edit("bad-magic", valid, "magic", b"BAAD", clause="header.magic")
    pack.write("vectors")

The names in `__all__` are the public interface, which docs/golden-vectors.md describes. Nothing in
this package imports or runs the C++ library.

`DYNAMIC` is the extent of a dimension that is not known yet.
"""

from . import element_types, kv, layouts, numeric, pack, schemes, sections
from .arrays import describe, from_array
from .authoring import Pack
from .case import Case
from .container import File, Stream
from .descriptor import DYNAMIC, Descriptor, decoded_fields, fields_to_encode
from .exporting import export
from .foreign import load
from .fresh import random_pack
from .request import Request, reading, writing
from .tensor import Tensor, tensor_list
from .values import Hex, Numbers, Stored
from .variants import Valid, Variant
from .wire import Field, Wire, edit

__all__ = [
    "DYNAMIC",
    "Case",
    "Descriptor",
    "Field",
    "File",
    "Hex",
    "Numbers",
    "Pack",
    "Request",
    "Stored",
    "Stream",
    "Tensor",
    "Valid",
    "Variant",
    "Wire",
    "decoded_fields",
    "describe",
    "edit",
    "element_types",
    "export",
    "fields_to_encode",
    "from_array",
    "kv",
    "layouts",
    "load",
    "numeric",
    "pack",
    "random_pack",
    "reading",
    "schemes",
    "sections",
    "tensor_list",
    "writing",
]
