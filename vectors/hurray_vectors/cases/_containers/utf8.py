"""Byte sequences that are not UTF-8, for names and keys."""

BAD_UTF8 = {
    "continuation": b"\x80",
    "overlong-2": b"\xc1\xbf",
    "overlong-3": b"\xe0\x9f\xbf",
    "overlong-4": b"\xf0\x8f\xbf\xbf",
    "first-surrogate": b"\xed\xa0\x80",
    "last-surrogate": b"\xed\xbf\xbf",
    "past-unicode": b"\xf4\x90\x80\x80",
    "lead-f5": b"\xf5\x80\x80\x80",
    "lead-f8": b"\xf8\x88\x80\x80\x80",
    "second-low": b"\xc2\x7f",
    "second-high": b"\xc2\xc0",
    "third-low": b"\xe1\x80\x7f",
    "fourth-high": b"\xf1\x80\x80\xc0",
    "unfinished": b"a\xf1\x80\x80",
}

_CLASSES = (
    *("continuation", "overlong-2", "overlong-3", "overlong-4"),
    *("first-surrogate", "last-surrogate", "past-unicode", "lead-f8"),
)
ASCII = b"abcdefghijklmnopqrstuvwx"
# `ASCII` with a fault at its start, or after one or two words that a check may pass over whole.
PLACED = {
    f"{name}-at-{at}": ASCII[:at] + BAD_UTF8[name] + ASCII[at + len(BAD_UTF8[name]) :]
    for name in _CLASSES
    for at in (0, 8, 16)
}
