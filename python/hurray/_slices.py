"""Parts of a tensor, by NumPy's indices. The library reads boxes; this finds those of an index."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, dtype as types
from ._arguments import optional_module, view_options
from ._descriptor import Descriptor
from ._frameworks import float_type, holds_floats
from ._from_numpy import from_numpy
from ._operands import as_operand
from ._tensor import Tensor
from ._types import Dtype

_WHOLE = slice(None)
_LONGEST_GAP = 4096  # Reading this many unwanted elements takes about as long as another call.
_GAP_IN_A_ROW = 64  # And this many in each row, as long as coming back to that row.
_MOST_UNWANTED = 1 << 18  # In one gap, so that memory stays near the size of what is wanted.

_Read = Callable[[list[range]], Any]


def _entries(key: Any) -> list[Any]:
    """The parts of an index. Each is None, ..., a slice, an int, or an array of ints or bools."""
    entries = []
    for entry in key if isinstance(key, tuple) else (key,):
        if not (entry is None or entry is ... or type(entry) in (slice, int)):
            entry = optional_module("numpy").asarray(entry)
            if entry.dtype.kind not in "biu" and entry.size:
                raise IndexError(f"an index must be of integers or bools, not {entry.dtype}")
            if entry.dtype.kind in "iu" and entry.ndim == 0:
                entry = operator.index(entry)
        entries.append(entry)
    return entries


def _axes_taken(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    return 1 if type(entry) in (slice, int) or entry.dtype.kind != "b" else int(entry.ndim)


def _check_bounds(lowest: int, highest: int, axis: int, extent: int) -> None:
    if lowest < -extent or highest >= extent:
        index = highest if highest >= extent else lowest
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")


class _Selection:
    """The box that an index spans, and the index that takes the same elements from that box."""

    def __init__(self, key: Any, shape: Sequence[int]) -> None:
        self.box: list[range] = []
        self.key: list[Any] = []
        self.listed: list[tuple[int, int]] = []
        """For each array of indices, its axis and its place in `key`."""
        self._shape = shape

        entries = _entries(key)
        spare = len(shape) - sum(map(_axes_taken, entries))
        if spare < 0:
            raise IndexError(f"too many indices for a tensor of {len(shape)} dimensions")
        for entry in entries:
            if entry is ...:
                self._add_whole(spare)
                spare = 0
            self._add(entry)
        self._add_whole(spare)

    def _add_whole(self, count: int) -> None:
        self.box += map(range, self._shape[len(self.box) :][:count])

    def _add(self, entry: Any) -> None:
        axis = len(self.box)
        if type(entry) is slice:
            self.box.append(range(self._shape[axis])[entry])
            self.key.append(_WHOLE)
        elif type(entry) is int:
            _check_bounds(entry, entry, axis, self._shape[axis])
            first = entry % self._shape[axis]
            self.box.append(range(first, first + 1))
            self.key.append(0)
        elif _axes_taken(entry) == 0:
            self.key.append(entry)
        elif entry.dtype.kind == "b":
            covered = tuple(self._shape[axis:][: entry.ndim])
            if entry.shape != covered:
                raise IndexError(f"a mask has the shape {entry.shape}, expected {covered}")
            for indices in entry.nonzero():
                self._add_array(indices)
        else:
            self._add_array(entry)

    def _add_array(self, indices: Any) -> None:
        axis, span = len(self.box), range(0)
        if indices.size:
            _check_bounds(int(indices.min()), int(indices.max()), axis, self._shape[axis])
            indices = indices.astype("int64") % self._shape[axis]
            span = range(int(indices.min()), int(indices.max()) + 1)
            self.listed.append((axis, len(self.key)))
        self.box.append(span)
        self.key.append(indices.astype("int64") - span.start)


def _read_runs(selection: _Selection, read: _Read) -> Any:
    """The box without the long gaps in its first array of indices, which is renumbered to match."""
    np, box, (axis, place) = optional_module("numpy"), selection.box, selection.listed[0]
    indices, origin = selection.key[place], box[axis].start
    wanted = np.unique(indices)
    across = math.prod(len(each) for k, each in enumerate(box) if k != axis)
    unwanted = min(_LONGEST_GAP + _GAP_IN_A_ROW * math.prod(map(len, box[:axis])), _MOST_UNWANTED)
    breaks = np.flatnonzero(np.diff(wanted) - 1 > unwanted // max(across, 1))
    starts, stops = wanted[np.append(0, breaks + 1)], wanted[np.append(breaks, -1)] + 1
    skipped = np.cumsum(starts - np.append(0, stops[:-1]))
    selection.key[place] = indices - skipped[np.searchsorted(starts, indices, "right") - 1]
    parts = [
        read([*box[:axis], range(origin + start, origin + stop), *box[axis + 1 :]])
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
    ]
    return np.concatenate(parts, axis)


def _read_points(selection: _Selection, points: Sequence[Any], read: _Read) -> Any:
    """The part at each of the points, one after another along the first listed axis."""
    np, box, parts = optional_module("numpy"), list(selection.box), []
    for point in zip(*(indices.flat for indices in points), strict=True):
        for (axis, _), index in zip(selection.listed, point, strict=True):
            box[axis] = selection.box[axis][index : index + 1]
        parts.append(read(box))
    (axis, place), *others = selection.listed
    selection.key[place] = np.arange(len(parts)).reshape(points[0].shape)
    for _, place in others:
        selection.key[place] = np.zeros_like(points[0])
    return np.concatenate(parts, axis)


def _read_listed(selection: _Selection, read: _Read) -> Any:
    """Several arrays of indices name points, which are read one by one if they lie far apart."""
    np, box = optional_module("numpy"), selection.box
    if len(selection.listed) == 1:
        return _read_runs(selection, read)
    try:
        points = np.broadcast_arrays(*(selection.key[place] for _, place in selection.listed))
    except ValueError as error:
        raise IndexError(f"the arrays of indices do not fit together: {error}") from None
    listed = dict(selection.listed)
    at_point = math.prod(len(each) for axis, each in enumerate(box) if axis not in listed)
    in_row = at_point * math.prod(len(box[axis]) for axis, _ in selection.listed[1:])
    if points[0].size * (at_point + _LONGEST_GAP) < np.unique(points[0]).size * in_row:
        return _read_points(selection, points, read)
    return _read_runs(selection, read)


class TensorSlice:
    """Indexed as a NumPy array is, for those values alone: the rest is neither read nor decoded.

    What that gives has memory of its own. A sparse tensor or a composite in a file that is not
    mapped is read whole, once.
    """

    def __init__(
        self,
        descriptor: Descriptor,
        open_boxes: Callable[[], _core.Boxes],
        dtype: Dtype | None,
        deliver: Callable[[Tensor], Any] | None,
    ) -> None:
        """Without `deliver`, parts are NumPy arrays."""
        self._descriptor, self._deliver = descriptor, deliver
        self._boxes, self._shape = functools.cache(open_boxes), descriptor._fields.shape
        usual = types.float32 if descriptor._fields.is_quantized else descriptor.dtype
        self._dtype = dtype if dtype and holds_floats(descriptor) else usual

    def get_shape(self) -> list[int | None]:
        """The whole tensor's extents, as a list like that of safetensors. It reads no data."""
        return list(self._descriptor.shape)

    def get_dtype(self) -> str:
        """Hurray's name for the stored type, such as "float32"."""
        return self._descriptor.dtype.name

    def _read(self, box: list[range]) -> Any:
        return _core.to_numpy(self._boxes().read(box, self._dtype), None)

    def __getitem__(self, key: Any) -> Any:
        self._boxes()  # A tensor that cannot be read, as with a dynamic shape, says so first.
        selection = _Selection(key, self._shape)
        values = (
            _read_listed(selection, self._read) if selection.listed else self._read(selection.box)
        )
        part = values[tuple(selection.key)][...]
        return part if self._deliver is None else self._deliver(from_numpy(part))


def get_slice(
    tensor: object, *, dtype: Dtype | None = None, sequence_lengths: Sequence[int] | None = None
) -> TensorSlice:
    """An object to index for a part of a tensor's values, as File.get_slice gives for a file's."""
    source, options = as_operand(tensor), view_options(sequence_lengths)
    open_boxes = functools.partial(_core.Boxes.of, source, options)
    return TensorSlice(source.descriptor, open_boxes, float_type(dtype), lambda part: part)
