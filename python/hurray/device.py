"""The first device of each kind, with standard memory, as in `hurray.device.cuda`."""

import typing as _typing

from . import _core, _devices

globals().update({kind: _devices.Device(kind) for kind in _core.DEVICES})

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _devices.Device: ...
