"""A generator of Hurray conformance vectors, written from the specification alone.

`describe` makes a descriptor, `Descriptor.wire` lists its named fields, `edit` changes one,
`Case` grades the result, and `pack.write(pack.render(parts), directory)` stores it.
"""

from . import element_types, kv, layouts, pack, schemes, sections
from .case import Case
from .container import File
from .descriptor import DYNAMIC, Descriptor, decoded_fields, fields_to_encode
from .sizing import describe
from .tensor import Tensor, tensor_list
from .values import Hex, Numbers, Stored
from .wire import Field, Wire, edit

__all__ = [
    "DYNAMIC",
    "Case",
    "Descriptor",
    "Field",
    "File",
    "Hex",
    "Numbers",
    "Stored",
    "Tensor",
    "Wire",
    "decoded_fields",
    "describe",
    "edit",
    "element_types",
    "fields_to_encode",
    "kv",
    "layouts",
    "pack",
    "schemes",
    "sections",
    "tensor_list",
]
