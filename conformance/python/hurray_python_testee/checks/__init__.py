"""The operation `python`: each check reports what it observed, and the case says what is right.

A check makes the call that it is about through `call`, and what that call `raised` is a value like
any other. An exception from any other step is a rejection: the check did not get to observe.
"""

import builtins
import faulthandler
import traceback
from pathlib import Path

from ..package import CannotAsk, Reply, Request, hurray
from . import arrays, dlpack, layouts, lifetimes, native, streams, tensors
from .common import CHECKS, Raised

__all__ = ["answer", "arrays", "dlpack", "layouts", "lifetimes", "native", "streams", "tensors"]

_SECONDS_BEFORE_SHOWING_A_HANG = 5


def answer(request: Request) -> tuple[Reply, str]:
    """The reply, and its status line."""
    if request["check"] not in CHECKS:
        raise CannotAsk("this testee is older than the vectors, and has no such check")
    faulthandler.dump_traceback_later(_SECONDS_BEFORE_SHOWING_A_HANG)
    try:
        return {"raised": "nothing", **CHECKS[request["check"]](request)}, "accept"
    except Raised as raised:
        said = any(word in str(raised.error).lower() for word in request.get("words", "").split())
        name = _class_name(raised.error, request.get("errors", "").split())
        reply = {"raised": name, "message_has_a_word": said, **raised.observed}
        return reply, f"accept {_account(raised.error)}"
    except CannotAsk:
        raise
    except Exception as error:
        return {}, f"reject {_account(error)}"
    finally:
        faulthandler.cancel_dump_traceback_later()


def _class_name(error: Exception, of_interest: list[str]) -> str:
    """The first class of interest that `error` belongs to, or else its own."""
    for name in of_interest:
        owner = hurray if name.startswith("hurray.") else builtins
        if isinstance(error, getattr(owner, name.removeprefix("hurray."), ())):
            return name
    return f"{type(error).__module__}.{type(error).__name__}".removeprefix("builtins.")


def _account(error: Exception) -> str:
    """The exception, and the testee's line that led to it."""
    home = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    line = [frame.line for frame in frames if home in Path(frame.filename).parents][-1]
    return f"{type(error).__name__}: {error} (at `{line}`)"
