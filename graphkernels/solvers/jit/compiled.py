"""The one way in which this package compiles a function."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

from graphkernels.execution.tasks import announce

Function = TypeVar("Function", bound=Callable[..., Any])

# These allow fused multiply-adds and vectorised sums, and keep infinities and NaNs visible.
_FAST_MATH = {"contract", "reassoc", "nsz"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}
_INTERNAL = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


@cache
def _last_edit(folder: Path) -> float:
    """Compiled code calls only into its own folder and this one."""
    return max(source.stat().st_mtime for place in (folder, Path(__file__).parent) for source in place.glob("*.py"))


class _DiskCache(FunctionCache):
    """numba's cache, except that a stale, damaged or full one costs only the time to compile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the function's own file, and would keep stale code when a callee's file changes.
        folder = Path(inspect.getfile(function)).parent
        self._cache_file._source_stamp = self._cache_file._source_stamp, _last_edit(folder)

    def is_empty(self) -> bool:
        with suppress(Exception):
            return not self._cache_file._load_index()
        return True

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first load all that compiling needs, which takes longer than a small job.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            self.disable()
            with suppress(OSError):
                self.flush()
                self.enable()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


class _EntryCode(JITCodeLibrary):
    """A function that Python calls, with private copies of its helpers, so that their unread arguments can go."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and not function.name.startswith("NRT_"):
                function.linkage = "internal"
        super()._optimize_final_module()


class _HelperCode(JITCodeLibrary):
    """A helper, which is only linked. numba would make optimised machine code of it, and again in each caller."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name in ("external", "linkonce_odr"):
                self._shared_module.get_function(function.name).linkage = "linkonce_odr"
                function.linkage = "available_externally"


class _EntryCompiler(Compiler):
    code: type = _EntryCode

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        announce("compiling solvers for this processor, which takes some seconds on a first run")
        self.state.library = self.code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(_EntryCompiler):
    code = _HelperCode


def compiled(function: Function) -> Function:
    """Compile on first use, releasing the GIL. The result is cached on disk where a folder can be written."""
    dispatcher = numba.njit(pipeline_class=_EntryCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no writable folder
        dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def awaits_compiling(module: ModuleType) -> bool:
    """Whether the module has a `compiled` function that the disk cache could hold, and doesn't."""
    caches = [value._cache for value in vars(module).values() if isinstance(value, Dispatcher)]
    return any(cache.is_empty() for cache in caches if isinstance(cache, _DiskCache))


def inner_loop(function: Function) -> Function:
    """Compile a helper, for `compiled` code alone. It makes no array and counts no references, which threads share."""
    return _internal(function, forceinline=False)


def inner_step(function: Function) -> Function:
    """An `inner_loop` that is small enough to be copied into its callers."""
    return _internal(function, forceinline=True)


def _internal(function: Function, forceinline: bool) -> Function:
    dispatcher = numba.njit(forceinline=forceinline, pipeline_class=_HelperCompiler, **_INTERNAL)(function)
    if typed_call := getattr(dispatcher, "get_call_template", None):
        # numba would compile the function again for every constant that it is called with.
        dispatcher.get_call_template = lambda args, kws: typed_call(tuple(map(numba.types.unliteral, args)), kws)
    return cast(Function, dispatcher)
