"""A starter testee: the pipe protocol around reader.py.

hurray-conformance run --command "python3 adapter.py"
"""

import sys
from collections.abc import Mapping

from reader import InvalidDescriptorError, read_descriptor


def answer(operation: str, request: Mapping[str, str]) -> tuple[Mapping[str, object], str]:
    """The reply's values and its status."""
    if operation == "hello":
        return {"protocol": 1, "name": "starter-python", "version": "1.0", "features": ""}, "accept"
    if operation != "decode":
        return {}, "unsupported"
    try:
        return read_descriptor(bytes.fromhex(request["bytes"])), "accept"
    except InvalidDescriptorError as error:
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
