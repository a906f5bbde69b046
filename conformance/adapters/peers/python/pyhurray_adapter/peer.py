"""The package under test, and the words that its API has for the wire's numbers."""

import importlib
from typing import Any

# Imported by name, so that a type checker does not take it for our own `hurray` package.
hurray: Any = importlib.import_module("hurray")

Request = dict[str, str]
Reply = dict[str, object]

ABSENT = 0xFFFFFFFF
DYNAMIC = 0xFFFFFFFFFFFFFFFF
SYNC_MODES = ["producer_synced", "event", "consumer_stream"]
TILE_ORDERS = [None, "row_major", "col_major", "strided", "tiled"]
KV_ROLES = ["key", "value", "fused"]
INDEX_TYPES = ["uint32", "uint64"]
RULES = [None, "partition", "overlay", "group"]
COMBINE_OPS = [None, "replace", "add"]
STATISTICS_BY_MASK_BIT = [
    ["nnz"],
    ["sparsity_ratio"],
    ["value_min", "value_max", "value_abs_max"],
    ["value_mean", "value_stddev"],
    ["nm_n", "nm_m"],
    ["has_nan", "has_inf"],
]
EXTENSION_FLAGS = ["is_float", "is_signed", "has_nan", "has_inf"]
EXTENSION_INTEGERS = ["bit_width", "sign_bits", "exponent_bits", "mantissa_bits", "exponent_bias"]


class UnsupportedError(Exception):
    """pyhurray cannot be asked this."""
