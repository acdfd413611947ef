"""The `kernel` decorator: Numba's compiler, with a cache that stays right and is filled only once."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

from numba import njit
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]+) import", re.MULTILINE)

log = logging.getLogger(__name__)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, allocates: bool = False, **options: Any) -> Any:
    """Compile `function` at its first call, and keep it on disk. It releases the GIL. `options` are Numba's.

    A kernel that makes or returns an array or a list must say that it `allocates`. The others count no
    references, which makes them quicker to compile and to call.
    """
    if function is None:
        return partial(kernel, allocates=allocates, **options)
    options |= {"nogil": True, "no_cfunc_wrapper": True, "_nrt": allocates}
    # A kernel holds a copy of those that it calls, but Numba watches only its own file, and would go on using old
    # copies after an upgrade. It names the cache files after the function, so the digest gives them new names.
    function.__qualname__ += f"_{_digest_with_imports(Path(function.__code__.co_filename))[:10]}"
    try:
        compiled: Any = njit(cache=True, **options)(function)
    except RuntimeError:
        _warn_once(
            "No folder can hold the compiled kernels. Set NUMBA_CACHE_DIR to one that you may write to."
        )
        return njit(**options)(function)
    load_or_compile = compiled.compile

    def in_turn(signature: Any) -> Any:
        # Numba's own lock comes first, or two threads could each hold the one that the other waits for.
        with global_compiler_lock, _alone(Path(compiled.stats.cache_path, f"{function.__qualname__}.lock")):
            return load_or_compile(signature)

    compiled.compile = in_turn
    return compiled


@cache
def _digest_with_imports(path: Path) -> str:
    source = path.read_text(encoding="utf-8")
    imported = (
        path.parents[len(dots) - 1] / f"{module.replace('.', '/')}.py"
        for dots, module in _RELATIVE_IMPORT.findall(source)
    )
    digests = (_digest_with_imports(each) for each in imported if each.is_file())
    return hashlib.sha256("".join((source, *digests)).encode()).hexdigest()


@contextmanager
def _alone(lock: Path) -> Iterator[None]:
    """Wait for any other process that is compiling this kernel, in order to load its work and not repeat it."""
    with ExitStack() as held:
        # Where files cannot be locked, as on Windows, each process compiles for itself.
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(lock, os.O_RDONLY | os.O_CREAT, 0o666)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@cache
def _warn_once(message: str) -> None:
    # As a warning, which a notebook shows without any set-up.
    log.warning(message)


class _CompileNotice(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].__module__.startswith(__package__):
            _warn_once("Compiling for this machine. Each method needs this only the first time that it runs.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
