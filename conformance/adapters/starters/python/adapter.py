"""A starter testee: the pipe protocol around reader.py and tensors.py. It earns Level 1.

hurray-conformance run --command "python3 adapter.py"
"""

import sys
from collections.abc import Mapping

from reader import InvalidInputError, read_descriptor
from tensors import Tensor

FEATURES = "sizes offsets elements layout.descriptors"

Request = Mapping[str, str]
Reply = Mapping[str, object]


def hello(_: Request) -> Reply:
    return {"protocol": 1, "name": "starter-python", "version": "1.0", "features": FEATURES}


def decode(request: Request) -> Reply:
    return read_descriptor(bytes.fromhex(request["bytes"]))


def sizes(request: Request) -> Reply:
    tensor = Tensor(bytes.fromhex(request["bytes"]))
    return {f"size[{i}]": size for i, size in tensor.sizes().items()}


def offsets(request: Request) -> Reply:
    tensor = Tensor(bytes.fromhex(request["bytes"]))
    numbers, rank = [int(item) for item in request["indices"].split()], len(tensor.shape)
    indices = (numbers[i * rank : (i + 1) * rank] for i in range(int(request["count"])))
    return {"offsets": " ".join(str(tensor.offset(index)) for index in indices)}


def elements(request: Request) -> Reply:
    tensor = Tensor(bytes.fromhex(request["tensor[0].descriptor"]))
    count = tensor.fields["buffer_count"]
    buffers = [bytes.fromhex(request[f"tensor[0].data[{j}]"]) for j in range(count)]
    return {"elements": " ".join(element.hex() for element in tensor.elements(buffers))}


OPERATIONS = {each.__name__: each for each in (hello, decode, sizes, offsets, elements)}


def answer(operation: str, request: Request) -> tuple[Reply, str]:
    """The reply's values and its status."""
    if operation not in OPERATIONS:
        return {}, "unsupported"
    try:
        return OPERATIONS[operation](request), "accept"
    except InvalidInputError as error:
        return {}, f"reject {error}"
    except Exception as error:  # Only the reader's own error is a rejection.
        return {}, f"crash {error!r}"


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # So that a stray print() is only a log.
    while operation := sys.stdin.readline().strip():
        request = {}
        while line := sys.stdin.readline().rstrip("\n"):
            name, _, text = line.partition("=")
            request[name] = text
        values, status = answer(operation, request)
        replies.writelines(f"{name}={value}\n" for name, value in values.items())
        print(*status.split(), file=replies, flush=True)


if __name__ == "__main__":
    main()
