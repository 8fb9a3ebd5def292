"""Takes each part of a module through the late passes, and joins their assembly.

The parts depend only on the module. So the text is the same for any number of workers, and whether
or not they were found in the cache.
"""

from __future__ import annotations

import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, SymbolRefAttr
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass

from ...analysis.kept import drop_all
from ...dialects import ext
from ...dialects.ext import abi
from ...targets.assembly import AssemblyTarget, ModulePrinter
from ...targets.printed import Printed
from ...targets.symbols import linkage_of, name_of
from ...transforms.codegen.unit import POOLED
from ..names import new_context, parse_target
from ..running import diagnosed, run_passes
from ..workers import largest_first
from .code_cache import CodeCache, Made
from .fingerprints import Fingerprints
from .parts import Part, Partition, Symbol

_ON_ALL_SYMBOLS = "ssa-dead-symbols"
"""This pass waits until the parts are joined."""
_LONG_PART = 3000
"""In ops. It takes about a second."""

_Code = Mapping[str, Printed] | None
"""Of the symbols that a part defines. None if it cannot be joined to others."""


@dataclass(frozen=True)
class InParts:
    passes: Sequence[ModulePass]
    target: str
    check: bool
    jobs: int | None
    cache: CodeCache | None

    @cached_property
    def _printer(self) -> type[ModulePrinter]:
        target = parse_target(self.target)
        assert isinstance(target, AssemblyTarget)
        return target.printer

    def assembly(self, module: ModuleOp, part_size: int) -> str | None:
        """None, with the module as it was, if it must be compiled whole after all."""
        if (partition := Partition.of(module, part_size)) is None or len(partition.groups) < 2:
            return None
        drop_all()  # Bodies move from here on, and no rewriter hears of it.
        printer, groups = self._printer, partition.groups  # Imported once, for all workers.
        found = [self._code(partition, group, may_compile=False) for group in groups]
        missing = [group for group, made in zip(groups, found, strict=True) if made is None]
        sizes = [sum(function.size for function in group) for group in missing]
        results = largest_first(
            lambda number: self._code(partition, missing[number]),
            sizes,
            self.jobs,
            are_long=max(sizes, default=0) >= _LONG_PART,
        )
        compiled = iter(results)
        parts = [made for each in found if (made := each or next(compiled))]
        if any(made.result is None for made in parts):
            partition.restore()
            return None
        printed: dict[str, Printed] = {}
        for made in parts:
            printed.update(made.counted() or {})
        if waiting := [step for step in self.passes if step.name == _ON_ALL_SYMBOLS]:
            _keep_only_uses(module, printed)
            run_passes(new_context(), module, waiting[-1:])
        with diagnosed(self.target):
            return printer(module, printed).text()

    def _code(
        self, partition: Partition, functions: Sequence[Symbol], *, may_compile: bool = True
    ) -> Made[_Code] | None:
        extra: set[Symbol] = set()
        while True:
            part = partition.part(functions, extra)
            compile_part = partial(self._compile, partition, part)
            key = self._key(partition, part)
            made = self.cache.find(key) if self.cache and key else None
            if made is None:
                if not may_compile:
                    return None
                made = self.cache.make(key, compile_part) if self.cache and key else None
                made = made or Made[_Code].by(compile_part)
            code: _Code = made.result
            used = {name for printed in (code or {}).values() for name in printed.uses}
            if not (missed := partition.missed_by(part, used)):
                return made
            extra |= missed

    def _key(self, partition: Partition, part: Part) -> bytes | None:
        if self.cache is not None:
            with suppress(pickle.PicklingError, AttributeError, TypeError):  # A user's attribute.
                return self.cache.key(self._settings, partition.digest(part))
        return None

    @cached_property
    def _settings(self) -> str:
        return repr(([(step.name, vars(step)) for step in self.passes], self.target, self.check))

    def _compile(self, partition: Partition, part: Part) -> _Code:
        module = partition.take(part)
        variables = {op: dict(op.properties) for op in module.ops if type(op) is llvm.GlobalOp}
        steps = [step for step in self.passes if step.name != _ON_ALL_SYMBOLS]
        run_passes(new_context(), module, steps, verify_each=self.check)
        if any(op.properties != before for op, before in variables.items()):
            return None
        own = {function.name for function in part.functions}
        borrowed = {symbol.name for symbol in part.symbols} - own
        with diagnosed(self.target):
            printer = self._printer(module)
            defined = [op for op in printer.definitions if name_of(op) not in borrowed]
            for op in defined:
                if name_of(op) not in own and linkage_of(op) in abi.LOCAL_LINKAGES:
                    printer.names.renamed[name_of(op)] = _unique_name(op, part)
            return printer.each_alone(defined)


def _unique_name(op: Operation, part: Part) -> str:
    """For a symbol that a pass has made. Parts share a constant that holds only numbers."""
    if name_of(op).startswith(POOLED):
        return name_of(op)
    image = ext.image_of(op) if isinstance(op, llvm.GlobalOp) and op.constant is not None else None
    if image is not None and not image.symbols:
        mark = Fingerprints(with_locations=False).of_header(op)
    else:
        mark = ascii(part.functions[0].name)
    return f"{name_of(op)}.{sha256(mark.encode()).hexdigest()[:16]}"


def _keep_only_uses(module: ModuleOp, printed: Mapping[str, Printed]) -> None:
    """Leave of each function's body only the list of the symbols that its assembly needs."""
    own = {name_of(op) for op in module.ops}
    for function in module.ops:
        if not isinstance(function, llvm.FuncOp) or function.body.first_block is None:
            continue
        for block in list(function.body.blocks):
            function.body.detach_block(block)
        function.body.add_block(Block([llvm.UnreachableOp()]))
        needed = {name_of(function)}
        pending = list(needed & printed.keys())
        while pending:
            names = printed[pending.pop()].uses - needed
            needed |= names
            pending += (name for name in names if name in printed and name not in own)
        function.attributes["uses"] = ArrayAttr(SymbolRefAttr(name) for name in sorted(needed))
