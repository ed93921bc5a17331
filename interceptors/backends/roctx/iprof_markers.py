"""Marks the phases of a Python program for iprof-c, and pauses its recording.

    import iprof_markers

    @iprof_markers.range("step")
    def step(batch):
        with iprof_markers.range("forward"):
            ...

It needs only the standard library, and may be copied into a project. Without iprof-c, it does nothing.
"""
from __future__ import annotations

import functools
import inspect
from typing import Any, Callable, TypeVar, cast

__all__ = ["mark", "pause", "range", "resume"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The requests of iprof/markers.h, which keep their numbers for good.
_PUSH, _POP, _START, _STOP, _MARK, _PAUSE, _RESUME = 0, 1, 2, 3, 4, 5, 6
_KNOCK = 0x69707266


def _find_tracer() -> Callable[[int, bytes, int], int] | None:
    """The C library rejects this question, and a preloaded tracer answers it with the address of a function."""
    try:
        import ctypes
        # Not os.fpathconf(), which in some versions rejects the descriptor itself.
        ask = ctypes.CDLL(None).fpathconf
    except (AttributeError, ImportError, OSError, TypeError):  # not Linux, or a Python without ctypes
        return None
    ask.restype = ctypes.c_long
    address = ask(-1, _KNOCK)
    if address == -1:
        return None
    # PYFUNCTYPE keeps the GIL, so that a marker does not hand it to another thread.
    return ctypes.PYFUNCTYPE(ctypes.c_ulong, ctypes.c_int, ctypes.c_char_p, ctypes.c_ulong)(address)


_tracer = _find_tracer()


def _encode(name: str) -> bytes:
    # Checked untraced too, so that a program fails in the same way with and without iprof-c.
    if not isinstance(name, str):
        raise TypeError(f'a marker needs a name, as in range("solve"), not {type(name).__name__}')
    return name.replace("\0", "\\0").encode("utf-8", "backslashreplace")


class range:
    """A range on the calling thread: a context manager, or a decorator that makes one of each call.

    Coroutines and generators take turns on a thread, so their ranges would not nest. A decorated one gets a range of
    the whole process instead, from its first step to its end.
    """

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = _encode(name)

    def __enter__(self) -> None:
        if _tracer:
            _tracer(_PUSH, self._name, 0)

    def __exit__(self, *_: object) -> None:
        if _tracer:
            _tracer(_POP, b"", 0)

    def __call__(self, function: _Function) -> _Function:
        if inspect.isasyncgenfunction(function):
            raise TypeError("an asynchronous generator cannot be decorated: mark the loop that consumes it")
        if not _tracer:
            return function
        tracer, name = _tracer, self._name

        def call(*args: Any, **keywords: Any) -> Any:
            with self:
                return function(*args, **keywords)

        def generate(*args: Any, **keywords: Any) -> Any:
            started = tracer(_START, name, 0)
            try:
                return (yield from function(*args, **keywords))
            finally:
                tracer(_STOP, b"", started)

        async def wait(*args: Any, **keywords: Any) -> Any:
            started = tracer(_START, name, 0)
            try:
                return await function(*args, **keywords)
            finally:
                tracer(_STOP, b"", started)

        wrapper = (wait if inspect.iscoroutinefunction(function) else
                   generate if inspect.isgeneratorfunction(function) else call)
        return cast(_Function, functools.wraps(function)(wrapper))


def mark(name: str) -> None:
    """An instant."""
    text = _encode(name)
    if _tracer:
        _tracer(_MARK, text, 0)


def pause() -> None:
    """Stops recording the whole process. This and resume() do not nest: the latest holds."""
    if _tracer:
        _tracer(_PAUSE, b"", 0)


def resume() -> None:
    """Records the process again."""
    if _tracer:
        _tracer(_RESUME, b"", 0)
