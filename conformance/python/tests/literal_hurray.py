"""Our own package, cut down to python-bindings.md and read to its letter wherever we depart.

It is no less correct for that, or for writing to standard output and reading standard input.
"""

import os
import sys

from faulty_hurray import wrap

import hurray

NEWER = ("Descriptor", "Composite", "Dtype", "ExtensionType", "load_kv", "layout_tag_kind")


def __getattr__(name):
    if name in NEWER:
        raise AttributeError(name)
    return getattr(hurray, name)


def absent(*_):
    raise AttributeError


def is_narrow(dtype):
    return dtype.tier == 2 and "complex" not in dtype.name


def export(real, self, stream=None):
    if is_narrow(self.dtype) or self.dtype == hurray.bool:
        raise BufferError(self.dtype.name)
    return real(self, max_version=(1, 0), stream=stream)


def array(real, self):
    if is_narrow(self.dtype) or self.dtype == hurray.bfloat16:
        raise hurray.UnsupportedError(self.dtype.name)
    if self.layout.name in ("tiled", "morton", "hilbert"):
        raise hurray.UnsupportedError(self.layout.name)
    return real(self)


def item(real, self):
    print("accept")
    os.write(1, b"reject\n")
    sys.stdin.read()
    if isinstance(found := real(self), hurray.Composite):
        raise hurray.UnsupportedError("the stream holds a composite")
    return found


wrap("Tensor.__dlpack__", export)
wrap("Tensor.__array__", array)
wrap("StreamReader.__next__", item)
for name in ("descriptor", "buffer_handles", "extension_type"):
    wrap(f"Tensor.{name}", absent)
