"""A module as it is loaded for one launch: its functions and variables, and their addresses."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...diagnostics import Error
from ...dialects import gcn, mach
from ...dialects.gcn import envelope
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach.mir import EMBEDDED_IR
from .embedded_ir import EmbeddedIR, Variable
from .functions import Function
from .memory import Memory, Region
from .values import Fault

CODE = 0xC0DE << 48
"""Functions count up from this address, and return addresses down."""


class Program:
    def __init__(self, module: ModuleOp, kernel: str | None) -> None:
        self.functions = [Function(op) for op in mach.functions(module, gcn.TARGET)]
        kernels = [each for each in self.functions if envelope.is_kernel(each.op)]
        found = [each for each in kernels if kernel in (None, each.name)]
        if len(found) != 1:
            wanted = "kernels" if kernel is None else f"kernels named `{kernel}`"
            choice = f": {', '.join(each.name for each in kernels)}" if kernels else ""
            raise Error(f"the input has {len(found)} {wanted}; one is needed{choice}")
        self.kernel = found[0]
        self.subtarget = Subtarget.of(self.kernel.op)
        self.wave_size = self.subtarget.wave_size
        self.major = self.subtarget.generation.major
        self.is_gfx125x = self.subtarget.cpu.startswith("gfx125")
        self.has_scratch_descriptor = bool(self.kernel.info("argumentInfo", "privateSegmentBuffer"))
        """If so, the stack pointer counts the bytes of a whole wave, and else those of a lane."""
        text = module.attributes.get(EMBEDDED_IR)
        self.ir = EmbeddedIR(text.data if isinstance(text, StringAttr) else "")
        self.memory = Memory()
        self._addresses = {each.name: CODE + n for n, each in enumerate(self.functions)}
        self._unfilled: list[tuple[Region, Variable]] = []
        self._table_entries: dict[str, int] = {}

    def bind(self, variables: Mapping[str, memoryview]) -> None:
        """Let variables live in the caller's memory."""
        for name, data in variables.items():
            if (variable := self.ir.variable(name)) is None:
                raise Error(f"the input has no variable `{name}`")
            size = self.ir.layout(variable.type).size
            if size and size != len(data):
                raise Error(f"the variable `{name}` has {size} bytes, not {len(data)}")
            is_writable = not (variable.is_constant or data.readonly)
            self._addresses[name] = self.memory.add(Region(f"@{name}", data, None, is_writable))

    def address_of(self, name: str) -> int:
        """A variable is made when its address is first needed, with those that it points to."""
        address = self._place(name)
        while self._unfilled:
            region, variable = self._unfilled.pop()
            region.data = self.ir.initial_bytes(variable, self._place)
        return address

    def _place(self, name: str) -> int:
        if name in self._addresses:
            return self._addresses[name]
        variable = self.ir.variable(name)
        if variable is not None and variable.lds_address is not None:
            return variable.lds_address
        if variable is None or variable.initializer is None:
            raise Fault(f"needs the address of `{name}`, which this file does not define")
        region = Region(f"@{name}", bytearray(), None, not variable.is_constant)
        self._addresses[name] = self.memory.add(region)
        self._unfilled.append((region, variable))
        return self._addresses[name]

    def table_entry_of(self, name: str) -> int:
        """Where the table of global offsets has a symbol's address."""
        if name not in self._table_entries:
            address = bytearray(self.address_of(name).to_bytes(8, "little"))
            self._table_entries[name] = self.memory.add(Region("the GOT", address, None, False))
        return self._table_entries[name]

    def function_at(self, address: int) -> Function:
        if not 0 <= address - CODE < len(self.functions):
            raise Fault("calls an undefined or wrong address")
        return self.functions[address - CODE]
