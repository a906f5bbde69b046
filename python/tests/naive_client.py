"""A network client that checks nothing, and sends whatever it is given."""

import socket
import struct

from naive_writer import serve, tensors

from hurray_vectors import messages as m, parsing
from hurray_vectors.descriptor import decoded_fields
from hurray_vectors.messages import Type


def received(connection):
    """Each message that arrives."""
    with connection.makefile("rb") as source:
        while header := source.read(12):
            kind, stream, length = struct.unpack("<III", header)
            yield m.Message(kind, source.read(length), stream=stream)


def send(connection, *messages):
    connection.sendall(b"".join(message.encode() for message in messages))


def transfer(connection, messages):
    send(connection, m.hello(Type.CLIENT_HELLO), *messages)
    reply, data = [], b""
    for message in received(connection):
        match message.type:
            case Type.TENSOR_DESCRIPTOR:
                parse = parsing.descriptors.descriptor
                fields = decoded_fields(parsing.strictly(parse, message.payload, "it").wire())
                if fields["buffer[0].device_tag"] != "0":
                    return "reject it hangs up without a word"
                reply = [f"tensor[0].{name}={value}" for name, value in fields.items()]
            case Type.TENSOR_DATA:
                data += message.payload[8:]
            case Type.TENSOR_DATA_END | Type.TENSOR_PUT_ACK:
                return "\n".join(
                    [*reply, "tensor_count=1", f"tensor[0].data[0]={data.hex()}\naccept"]
                )
    return "reject"


def answer(operation, given):
    key = given.bytes("key")
    put = operation == "client_put"
    with socket.create_connection((given["host"], given.number("port"))) as connection:
        return transfer(connection, m.push(key, *tensors(given)) if put else [m.request(key)])


if __name__ == "__main__":
    serve(answer)
