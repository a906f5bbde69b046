"""Prints, as JSON, the names, signatures and behaviour of whichever `hurray` is installed."""

import inspect
import io
import json
import sys
from pathlib import Path

import numpy as np
import scipy.sparse

import hurray

EXPRESSIONS = Path(__file__).with_name("observe.txt").read_text().splitlines()


def parameters(function):
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    named = (p for p in found if p.name != "self" and p.kind != p.VAR_POSITIONAL)
    return [
        [p.name, p.kind.name, "required" if p.default is p.empty else repr(p.default)]
        for p in named
    ]


def surface():
    names = {}
    for name in hurray.__all__:
        value = getattr(hurray, name)
        names[name] = parameters(value) if callable(value) else None
        if inspect.ismodule(value) or inspect.isclass(value):
            for member in {*dir(value), *getattr(value, "__dataclass_fields__", ())}:
                if not member.startswith("_") or member in PROTOCOLS:
                    attribute = getattr(value, member, None)
                    names[f"{name}.{member}"] = (
                        parameters(attribute) if callable(attribute) else None
                    )
    return names


PROTOCOLS = ("__dlpack__", "__dlpack_device__", "__hurray__", "__array__", "__enter__", "__next__")


def fields(value, names):
    return [getattr(value, name) for name in names.split()]


def stream(*items):
    with hurray.StreamWriter() as writer:
        for item in items:
            writer.write(item)
    return writer.getvalue()


def saved(tensors, kv=None, **options):
    hurray.save("observed.hrry", tensors, kv=kv)
    return hurray.load("observed.hrry", **options), hurray.load_kv("observed.hrry")


def behaviour():
    scope = {"np": np, "sparse": scipy.sparse, "io": io, "Path": Path}
    scope.update(fields=fields, stream=stream, saved=saved)
    exec("from hurray import *", scope)
    results = {}
    for line in EXPRESSIONS:
        if line.startswith("let "):
            exec(line[4:], scope)
        elif line and not line.startswith("#"):
            try:
                results[line] = repr(eval(line.removeprefix("differs "), scope))
            except Exception as error:
                public = (c for c in type(error).__mro__ if not c.__name__.startswith("Missing"))
                results[line] = f"raises {next(public).__name__}"
    return results


json.dump({"surface": surface(), "behaviour": behaviour()}, sys.stdout)
