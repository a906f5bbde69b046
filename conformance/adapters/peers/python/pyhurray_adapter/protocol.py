"""The request loop of docs/operations.md."""

import sys
from collections.abc import Callable
from importlib.metadata import version

from . import tensors
from .encode import encode
from .fields import fields
from .peer import Reply, Request, UnsupportedError, hurray

# No `sizes` or `offsets`: the package has no addressing of its own.
FEATURES = """
    writer elements values stream file statistics extension_type
    quantization quantization.nf4 quantization.mxfp
    layout.block_paged layout.composite layout.hilbert
    type.float8_e4m3 type.float8_e5m2 type.float8_e8m0 type.float4_e2m1 type.float6_e2m3
    type.float6_e3m2 type.float128 type.int4 type.uint4 type.int2 type.uint2
    type.complex64 type.complex128
"""
REJECTIONS = (
    hurray.InvalidDescriptorError,
    hurray.BufferError,
    hurray.FileError,
    hurray.StreamError,
)


def hello(_: Request) -> Reply:
    name = "pyhurray"
    return {"protocol": 1, "name": name, "version": version(name), "features": FEATURES.split()}


def decode(request: Request) -> Reply:
    return fields(hurray.Descriptor.decode(bytes.fromhex(request["bytes"])))


OPERATIONS: dict[str, Callable[[Request], Reply]] = {
    "hello": hello,
    "decode": decode,
    "encode": encode,
    "elements": tensors.elements,
    "values": tensors.values,
    "read_stream": tensors.read_stream,
    "write_stream": tensors.write_stream,
    "read_file": tensors.read_file,
    "write_file": tensors.write_file,
}


def text(value: object) -> str:
    match value:
        case bytes():
            return value.hex()
        case list():
            return " ".join(map(text, value))
        case bool():
            return str(int(value))
    return str(value)


def answer(operation: str, request: Request) -> tuple[Reply, str]:
    if operation not in OPERATIONS:
        return {}, "unsupported pyhurray has no such operation"
    try:
        return OPERATIONS[operation](request), "accept"
    except (UnsupportedError, hurray.UnsupportedError) as error:
        return {}, f"unsupported {error}"
    except REJECTIONS as error:
        return {}, f"reject {error}"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A Rust panic arrives as a BaseException.
        return {}, f"crash {type(error).__name__}: {error}"


def main() -> None:
    lines = (line.rstrip("\n") for line in sys.stdin)
    for operation in lines:
        request = dict(line.split("=", 1) for line in iter(lambda: next(lines, ""), ""))
        reply, status = answer(operation, request)
        for name, value in reply.items():
            print(f"{name}={text(value)}")
        print(" ".join(status.split()), flush=True)
