"""A function that is compiled when running code first needs it."""

import ctypes
import threading
from collections.abc import Callable

from ...vm.loader import Loaded

compiling = threading.RLock()
"""Our passes and xDSL fill caches, and import dialects, without locks of their own. Python would
run only one compilation at a time anyway. A call waits for it only to compile what was deferred."""


class Deferred:
    """`slot` is the address of a pointer to the function. While that is null, the code calls
    `compiler`, which is the address of a C function, and may do so on several threads at once."""

    def __init__(self, name: str, load: Callable[[], Loaded]) -> None:
        self.name = name
        pointer, loaded = ctypes.c_void_p(), list[Loaded]()

        def compile_once() -> None:
            with compiling:
                if not loaded:
                    loaded.append(load())
                pointer.value = loaded[0].address(name)

        # It does not refer to `self`, so that the code is freed without the cycle collector.
        self._callback = ctypes.CFUNCTYPE(None)(compile_once)
        self.slot = ctypes.addressof(pointer)
        self.compiler = ctypes.c_int64.from_address(ctypes.addressof(self._callback)).value
