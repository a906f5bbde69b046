"""The words that the API has for the wire's numbers."""

ABSENT = 0xFFFFFFFF
DYNAMIC = 0xFFFFFFFFFFFFFFFF

TYPE_TAGS = {
    "float16": 0x01,
    "bfloat16": 0x02,
    "float32": 0x03,
    "float64": 0x04,
    "int8": 0x10,
    "uint8": 0x11,
    "int16": 0x12,
    "uint16": 0x13,
    "int32": 0x14,
    "uint32": 0x15,
    "int64": 0x16,
    "uint64": 0x17,
    "bool": 0x20,
    "float8_e4m3": 0x40,
    "float8_e5m2": 0x41,
    "float8_e8m0": 0x42,
    "float4_e2m1": 0x43,
    "float6_e2m3": 0x44,
    "float6_e3m2": 0x45,
    "float128": 0x46,
    "int4": 0x48,
    "uint4": 0x49,
    "int2": 0x4A,
    "uint2": 0x4B,
    "complex64": 0x50,
    "complex128": 0x51,
}
TIER_2 = [name for name, tag in TYPE_TAGS.items() if tag >= 0x40]
# The table of python-bindings.md:101.
NUMPY_TYPES = {name for name in TYPE_TAGS if name not in TIER_2 or name.startswith("complex")}

# A class of the package, and the feature that it stands for.
OPTIONAL = {
    "NF4": "quantization.nf4",
    "MXFP": "quantization.mxfp",
    "ExtensionType": "extension_type",
    "Composite": "layout.composite",
}

SYNC_MODES = {"producer_synced": 0, "event": 1, "consumer_stream": 2}
TILE_ORDERS = {"row_major": 1, "col_major": 2, "strided": 3, "tiled": 4}
KV_ROLES = {"key": 0, "value": 1, "fused": 2}
INDEX_TYPES = {"uint32": 0, "uint64": 1}
RULES = {"partition": 1, "overlay": 2, "group": 3}
COMBINE_OPS = {None: 0, "replace": 1, "add": 2}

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
