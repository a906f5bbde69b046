"""What keeps a tensor's memory alive, and lets it go (python-bindings.md:285 and 333)."""

from ...authoring import Pack
from .check import checking, observe, returns

# What holds the memory: how it is made, and the clauses.
_HOLDERS = {
    "tensor": ("A tensor from from_numpy", "python.numpy-source-lifetime"),
    "array": ("The result of __array__", "python.numpy-view-lifetime"),
    "array of values": ("The array of a sparse tensor's values", "python.numpy-view-lifetime"),
    "values": ("A sparse tensor's values", "python.numpy-source-lifetime"),
    "buffer": ("The result of buffer(0)", "python.buffer"),
    "unused dlpack capsule": ("A DLPack capsule that nobody takes", "python.dlpack-lifetime"),
    "consumed dlpack capsule": (
        "A renamed DLPack capsule, until its deleter is called,",
        "python.dlpack-lifetime",
    ),
    "unused hurray capsule": (
        "A hurray_tensor capsule that nobody takes",
        "python.capsule-owner python.capsule-destroy",
    ),
    "consumed hurray capsule": ("The result of from_hurray", "python.capsule-owner"),
}


def add(g: Pack) -> None:
    for holder, (what, clauses) in _HOLDERS.items():
        observe(
            g,
            f"lifetime/{holder.replace(' ', '-')}",
            f"{what} keeps the memory alive when nothing else does, and then lets it go.",
            checking("lifetime", holder=holder).needing("python.numpy"),
            clauses,
            returns(kept_while_held=1, references_left_on_tensor=0, freed_afterwards=1),
            ruling="python-lifetimes",
            hint="The memory is that of the array that the tensor was made from.",
        )
