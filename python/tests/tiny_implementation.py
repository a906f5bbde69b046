"""A small Hurray implementation in the standard library alone: row-major tensors and groups."""

import io
import itertools
import math
import struct

from hurray.testee import Decoded, Entry, Testee, Unsupported

FORMATS = {0x03: "f", 0x14: "i", 0x17: "Q"}
KV_FORMATS = {2: "q", 3: "Q", 4: "d", 5: "B"}
HEADER = ("version_major", "version_minor", "descriptor_length", "flags", "type_tag", "layout_tag")
HANDLE = ("byte_size", "alignment", "device_tag", "sync_mode", "memory_class")
GROUP = ("composition_rule", "combine_op", "member_count")


class FormatError(ValueError):
    pass


def take(source, form):
    data = source.read(struct.calcsize("<" + form))
    if len(data) < struct.calcsize("<" + form):
        raise FormatError("the input is\ncut short")
    return struct.unpack("<" + form, data)


def read_descriptor(source):
    magic, *header, rank = take(source, "4sBBIIBBI")
    if magic != b"HRRY":
        raise FormatError("bad magic")
    fields = dict(zip(HEADER, header, strict=True))
    if fields["layout_tag"] not in (0x01, 0x0B) or fields["flags"]:
        raise Unsupported("only plain row-major tensors")
    *shape, byte_offset = take(source, f"{rank + 1}Q")
    if fields["layout_tag"] == 0x0B:
        fields |= zip(GROUP, take(source, "BBxxI"), strict=True)
    (count,) = take(source, "B")
    handles = [dict(zip(HANDLE, take(source, "QIBBBx"), strict=True)) for _ in range(count)]
    sizes = {"rank": rank, "shape": shape, "byte_offset": byte_offset, "buffer_count": count}
    return fields | sizes | {"buffer": handles}


def with_members(found):
    def members(i, fields):
        count = fields.get("member_count")
        return None if count is None else range(i + 1, i + 1 + count)

    return [Decoded(f, data, name, members(i, f)) for i, (f, data, name) in enumerate(found)]


def read_value(source, tag):
    if tag in KV_FORMATS:
        return take(source, KV_FORMATS[tag])[0]
    return source.read(take(source, "I")[0])


def write_value(tag, value):
    if tag in KV_FORMATS:
        return struct.pack("<" + KV_FORMATS[tag], value)
    data = value.encode() if tag == 1 else value
    return struct.pack("<I", len(data)) + data


def short_text(text):
    return struct.pack("<H", len(text.encode())) + text.encode()


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


class Tiny(Testee):
    name, version = "tiny", "1.0"
    features = ("layout.composite",)
    rejections = (FormatError,)

    def decode(self, data):
        return read_descriptor(io.BytesIO(data))

    def encode(self, fields):
        shape = fields["shape"]
        body = struct.pack(f"<{len(shape) + 1}QB", *shape, fields["byte_offset"], 1)
        body += struct.pack("<QIBBBx", *(fields["buffer"][0][name] for name in HANDLE))
        tags = fields["type_tag"], fields["layout_tag"], len(shape)
        return struct.pack("<4sBBIIBBI", b"HRRY", 1, 0, 20 + len(body), 0, *tags) + body

    def sizes(self, descriptor):
        fields = self.decode(descriptor)
        return [math.prod(fields["shape"]) * struct.calcsize(FORMATS[fields["type_tag"]])]

    def offsets(self, descriptor, indices):
        shape = self.decode(descriptor)["shape"]
        return [sum(i * math.prod(shape[k + 1 :]) for k, i in enumerate(at)) for at in indices]

    def elements(self, tensors, sequence_lengths):
        form = "<" + FORMATS[self.decode(tensors[0].descriptor)["type_tag"]]
        return [struct.pack(form, value) for value in self.values(tensors, sequence_lengths)]

    def values(self, tensors, sequence_lengths):
        form = "<" + FORMATS[self.decode(tensors[0].descriptor)["type_tag"]]
        yield from itertools.chain(*struct.iter_unpack(form, tensors[0].data[0]))

    def read_stream(self, data, chunks):
        source, found = io.BytesIO(data), []
        while source.tell() < len(data):
            fields = read_descriptor(source)
            buffers = [take(source, f"{h['byte_size']}s")[0] for h in fields["buffer"]]
            found.append((fields, buffers, ""))
        return with_members(found)

    def write_stream(self, tensors):
        return b"".join(tensor.descriptor + b"".join(tensor.data) for tensor in tensors)

    def read_file(self, path):
        data, found, entries = path.read_bytes(), [], []
        index_offset, _, kv_offset = struct.unpack_from("<3Q", data, len(data) - 40)
        index, kv = io.BytesIO(data[index_offset:]), io.BytesIO(data[kv_offset:])
        for _ in range(take(index, "Q")[0]):
            name = index.read(take(index, "H")[0])
            start, _, data_offset, length = take(index, "QIQQ4x")
            fields = self.decode(data[start:])
            found.append((fields, [data[data_offset:][:length] for _ in fields["buffer"]], name))
        for _ in range(take(kv, "I")[0] if kv_offset else 0):
            key, (tag,) = kv.read(take(kv, "H")[0]), take(kv, "B")
            if tag == 7:
                inner, count = take(kv, "BI")
                entries.append(Entry(key, 7, [read_value(kv, inner) for _ in range(count)], inner))
            else:
                entries.append(Entry(key, tag, read_value(kv, tag)))
        return with_members(found), entries

    def write_file(self, path, tensors, kv):
        header = (b"HRRYFILE", 1, 0, 4 | bool(kv), 4096, 64, len(tensors))
        out = bytearray(struct.pack("<8sBBxxIIQQ28x", *header))
        index = struct.pack("<Q", len(tensors))
        for tensor in tensors:
            start = len(out)
            out += tensor.descriptor
            out += bytes(-len(out) % 4096 if tensor.data else 0)
            place = start, len(tensor.descriptor), len(out), sum(map(len, tensor.data))
            index += short_text(tensor.name) + struct.pack("<QIQQ4x", *place)
            out += b"".join(tensor.data)
            out += bytes(-len(out) % 8)
        section = struct.pack("<I", len(kv)) if kv else b""
        for entry in kv:
            section += short_text(entry.key) + bytes([entry.tag])
            if entry.tag == 7:
                section += struct.pack("<BI", entry.element_tag, len(entry.value))
                section += b"".join(write_value(entry.element_tag, item) for item in entry.value)
            else:
                section += write_value(entry.tag, entry.value)
        kv_offset = len(out) if kv else 0
        out += section + bytes(-len(section) % 8)
        trailer = len(out), len(index), kv_offset, len(section), crc32c(index), b"HRRY"
        path.write_bytes(out + index + struct.pack("<QQQII4x4s", *trailer))
