"""The matrices that --quantize leaves alone unless they are named, and why.

A file does not say what its tensors are for, so this goes by the names in common use.
"""

import re

import numpy as np

from ._chunks import floats
from ._model import Plain


def _words(alternatives: str) -> str:
    """Matches one of them, with no other letter next to it."""
    return rf"(?<![a-z])({alternatives})(?![a-z])"


_BY_NAME = {
    "the scales or zero points of a quantized tensor": _words(
        "q?scales?|q?zeros|zero_?points?|absmax|quant_map|scb"
    ),
    "a mask or a bias": _words("[a-z]*mask(s|ed)?|bias|biases|alibi"),
    "an embedding": _words("[a-z]*embed(s|der|dings?)?|embd|emb|wte|wpe|pos|positions?|positional")
    + r"|(^|\.)(shared\.weight|token_types\.weight|[a-z]+_tokens?)$",
    "the output layer": r"lm_head|^(output|head)\.weight$",
    "a normalization": _words("[a-z]*norm|ln"),
    "a table of constants": _words("cos|sin|freqs?|rope|rotary|a_log|mel|filters"),
    "a router of experts": _words("router|ffn_gate_inp") + r"|(mlp|moe|ffn)\.gate\.weight$",
    # It multiplies by a quantized matrix and picks rows of one. Other operations abort.
    "one that llama.cpp needs as floats": r"altup|laurel|per_layer_model_proj|attn_rel_b"
    r"|ssm_conv1d|shortconv\.conv|time_mix_(first|lerp|decay|[wvag]\d)|ssm_[ad]$",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _BY_NAME.items()}


def role_of(item: Plain) -> str | None:
    """What the tensor is, if it is not a layer's weights."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", item.name).lower()
    for role, pattern in _PATTERNS.items():
        if pattern.search(name):
            return role
    if name.startswith("blk.") and max(item.shape[:-1]) == 1:
        return "a vector to llama.cpp"
    return "a mask" if _is_mask(item) else None


def _is_mask(item: Plain) -> bool:
    """Whether it holds zero and just one other value, which is 1 or is hugely negative."""
    seen: set[float] = set()
    for chunk in floats(item):
        values = chunk.view(np.float32)
        low, high = float(values.min()), float(values.max())
        seen |= {low, high}
        if len(seen) > 2 or not ((values == low) | (values == high)).all():
            return False
    return seen == {0, 1} or (len(seen) == 2 and max(seen) == 0 and min(seen) < -1000)
