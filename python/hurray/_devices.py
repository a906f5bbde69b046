"""Devices and memory classes."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from . import _core
from ._errors import InvalidDescriptorError, UnsupportedError


def _tag(value: str | int, names: dict[str, int], what: str) -> int:
    if isinstance(value, str):
        if value in names:
            return names[value]
    elif _core.tag_kind(value) == "private" or value in names.values():
        return int(value)
    raise InvalidDescriptorError(
        f"unknown {what} {value!r}; expected {', '.join(names)}, or a private tag from 0xF0 to 0xFE"
    )


def _name(tag: int, names: dict[str, int]) -> str:
    for name, value in names.items():
        if value == tag:
            return name
    return "private" if _core.tag_kind(tag) == "private" else "reserved"


@dataclass(frozen=True, init=False)
class Device:
    """Where a descriptor says that its buffers are. Names and wire bytes are both accepted.

    `tag` and `memory_class_tag` are the wire bytes.
    """

    tag: int
    device_id: int
    """Which device of its kind. It is not on the wire."""
    memory_class_tag: int

    def __init__(
        self, kind: str | int, device_id: int | None = None, memory_class: str | int | None = None
    ) -> None:
        number = 0 if device_id is None else operator.index(device_id)
        if not 0 <= number < 2**31:
            raise InvalidDescriptorError(f"device_id is {number}, expected 0 to 2**31 - 1")
        vars(self).update(
            tag=_tag(kind, _core.DEVICES, "device kind"),
            device_id=number,
            memory_class_tag=_tag(memory_class or 0, _core.MEMORY_CLASSES, "memory class"),
        )

    @property
    def kind(self) -> str:
        """Such as "cpu" or "cuda"; "private" or "reserved" for a tag that has no name."""
        return _name(self.tag, _core.DEVICES)

    @property
    def memory_class(self) -> str:
        """Such as "standard" or "unified"; "private" or "reserved" for a tag that has no name."""
        return _name(self.memory_class_tag, _core.MEMORY_CLASSES)

    @property
    def is_private(self) -> bool:
        """Whether the tag is from 0xF0 to 0xFE, which are left to implementations."""
        return self.kind == "private"

    def __repr__(self) -> str:
        def shown(name: str, tag: int) -> str:
            return f"{name!r} (0x{tag:02X})" if name in ("private", "reserved") else repr(name)

        return (
            f"hurray.Device(kind={shown(self.kind, self.tag)}, device_id={self.device_id}, "
            f"memory_class={shown(self.memory_class, self.memory_class_tag)})"
        )


CPU = Device("cpu")


def device_of_tags(tag: int, memory_class_tag: int, device_id: int) -> Device:
    """The device of a buffer handle that the library has accepted."""
    if tag == memory_class_tag == device_id == 0:
        return CPU
    device = object.__new__(Device)
    vars(device).update(tag=tag, device_id=device_id, memory_class_tag=memory_class_tag)
    return device


def requested_device(device: object) -> Device:
    """Where data is to be put: a Device, a torch.device, "cuda", "cuda:1", or None for the CPU."""
    if isinstance(device, Device):
        return device
    kind, colon, number = str("cpu" if device is None else device).partition(":")
    if kind == "cpu":
        return CPU
    if kind not in _core.DEVICES or (colon and not number.isdecimal()):
        raise UnsupportedError(
            f"cannot put data on device {str(device)!r}: expected 'cpu', 'cuda', 'opencl', "
            "or one with its number, such as 'cuda:1'"
        )
    return Device(kind, int(number or 0))


def declared_device(device: object) -> Device:
    """A Device is a declaration for the descriptor. A string asks for memory on that device."""
    if device is not None and not isinstance(device, (Device, str)):
        raise TypeError(f"expected a hurray.Device, not {type(device).__name__}")
    return requested_device(device)
