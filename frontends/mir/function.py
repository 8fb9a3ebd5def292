"""From a function's YAML document to a `mach.func`."""

from __future__ import annotations

import re
from functools import lru_cache

from xdsl.dialects.builtin import LocationAttr, StringAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...diagnostics import Error
from ...diagnostics.ir import location
from ...diagnostics.source import Source
from ...dialects import mach
from ...dialects.mach import DEF, BlockRef, Entry, Instr, Reg, Slot, Value
from ...dialects.mach.common import NAMED
from ...dialects.mach.form import numbers_of, words_of
from ...dialects.mach.instruction import BUNDLED
from ...dialects.mach.label import Phi, PhiInput
from ...dialects.mach.mir import ENVELOPE, GENERIC_PHI, spelling_of
from ...dialects.mach.mir_yaml import as_attribute
from ...ir import create
from ...ir.links import link_last
from .body import BlockText, Line, error_in_line, parse_body
from .edges import Ending, ending_of
from .envelope import Document, Tree
from .registers import Registers

_ORDERED_ACCESS = re.compile(
    r"(?:^|[\s)])(?:volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst) "
)
_LOSSY_NAME = re.compile(r"v\d+|.*_\d+")

# A form that is looked up finds equal fields quickest if they are one object.
_place = lru_cache(maxsize=1 << 10)(Value)
_register = lru_cache(maxsize=1 << 14)(Reg)
_opcode_name = lru_cache(maxsize=1 << 12)(StringAttr)

_is_ordered = lru_cache(maxsize=1 << 12)(_ORDERED_ACCESS.search)


class FunctionReader:
    def __init__(self, source: Source, document: Document, target: str) -> None:
        assert isinstance(document.tree, dict)
        self.source = source
        self.document = document
        self.tree = dict(document.tree)
        self.target = target
        self.spelling = spelling_of(target)
        body = self.tree.pop("body", None) or ""
        if not isinstance(body, str):
            raise self.error(document.lines["body"], "'body' must be a block of text, after '|'")
        self.texts = parse_body(source, body, document.lines.get("body", 0) + 1)
        self.registers = Registers(source, document, self.texts, self.spelling)
        self.in_ssa = self._is_in_ssa_form()
        self.blocks: dict[int, Block] = {}
        self.values: dict[int, SSAValue] = {}
        self.uses: list[tuple[Instr, list[int]]] = []
        """Those with a use that precedes its definition in the text, which are connected last."""
        self.phi_inputs: dict[int, list[tuple[Line, dict[int, Reg]]]] = {}
        self.slots = {
            (fixed, str(entry.get("id")))
            for fixed, key in ((False, "stack"), (True, "fixedStack"))
            for entry in _items(self.tree.get(key))
            if isinstance(entry, dict)
        }

    def error(self, line: int, cause: str, piece: str = "") -> Error:
        return error_in_line(self.source, line, cause, piece)

    def location(self, line: int) -> LocationAttr:
        text = self.source.line(line)
        return location(self.source.name, line, len(text) - len(text.lstrip()) + 1)

    def _is_in_ssa_form(self) -> bool:
        if not self.registers.is_ssa or self.tree.get("isSSA") == "false":
            return False
        # Whole-wave passes run after phi elimination, and tests of them seldom say so.
        has_phis = any(line.is_phi for text in self.texts for line in text.lines)
        return self.target != "amdgcn" or has_phis or self.tree.get("isSSA") == "true"

    def read(self) -> mach.FuncOp:
        name = self.tree.pop("name", None)
        if not isinstance(name, str):
            raise self.error(self.document.line, "a machine function needs a 'name'")
        for text in self.texts:
            if text.number in self.blocks:
                raise self.error(text.line, f"the block bb.{text.number} is defined twice")
            self.blocks[text.number] = Block()
        self._check_references()
        following = [*self.texts[1:], None]
        endings = [
            ending_of(text, next_text, self.target)
            for text, next_text in zip(self.texts, following, strict=False)
        ]
        for text, ending in zip(self.texts, endings, strict=True):
            self._fill(text, ending)
        for op, numbers in self.uses:
            op.operands = [self.values[number] for number in numbers]
        for text, ending in zip(self.texts, endings, strict=True):
            self._connect(text, ending)
        self._check_phis(endings)
        where = self.location(self.document.lines["name"])
        region = Region(list(self.blocks.values()))
        return mach.FuncOp(name, self.target, region, (), self._attributes(), where)

    def _check_references(self) -> None:
        def check_block(number: int, line: int) -> None:
            if number not in self.blocks:
                raise self.error(line, f"the block %bb.{number} is not defined", f"%bb.{number}")

        for number in re.findall(r"%bb\.(\d{1,9})", str(self.tree.get("jumpTable"))):
            check_block(int(number), self.document.lines["jumpTable"])
        for text in self.texts:
            for number, _ in text.successors or ():
                check_block(number, text.successors_line)
            for line in text.lines:
                for entry in line.entries:
                    if type(entry) is BlockRef:
                        check_block(entry.number, line.number)
                    elif type(entry) is Slot and (entry.fixed, str(entry.index)) not in self.slots:
                        name = f"%{'fixed-' * entry.fixed}stack.{entry.index}"
                        raise self.error(line.number, f"{name} is not defined", name)

    def _attributes(self) -> dict[str, Attribute]:
        attributes: dict[str, Attribute] = {}
        if "registers" in self.tree:
            self.tree["registers"] = self.registers.undeclared(self.tree["registers"])
        if isinstance(info := self.tree.get("machineFunctionInfo"), dict):
            for key, attribute in self.spelling.register_lists.items():
                if names := [str(item)[1:] for item in _items(info.pop(key, None))]:
                    if not all(map(self.spelling.registers.fullmatch, names)):
                        line = self.document.lines["machineFunctionInfo"]
                        raise self.error(line, f"'{key}' must list physical registers")
                    attributes[attribute] = mach.RegisterList(tuple(names))
        return attributes | {ENVELOPE: as_attribute(self.tree)}

    def _fill(self, text: BlockText, ending: Ending) -> None:
        block = self.blocks[text.number]
        lines = text.lines[: len(text.lines) - ending.taken]
        phis: list[Phi] = []
        while self.in_ssa and len(phis) < len(lines) and lines[len(phis)].is_phi:
            phis.append(self._read_phi(text, lines[len(phis)]))
        listed = tuple(number for number, _ in text.successors or ())
        order = () if listed == tuple(dict.fromkeys(ending.successors)) else listed
        info = mach.BlockInfo(text.number, text.title, tuple(text.live_ins), order, tuple(phis))
        link_last(label := mach.LabelOp.of(info), block)
        label.location = self.location(text.line)

        for line in lines[len(phis) :]:
            if self.in_ssa and line.is_phi:
                raise self.error(line.number, "a PHI must come before all other instructions")
            op_class = self.spelling.by_name.get(line.opcode, mach.GENERIC)
            if op_class.opcode.is_terminator or line.targets:
                op_class = mach.GENERIC
            if BUNDLED in line.flags:
                _pin_head(block.last_op)
            link_last(self._instruction(op_class, line), block)
        link_last(terminator := self._instruction(ending.op_class, ending.line), block)
        terminator.set_words("jump_notes", ending.jump_notes)

    def _define(self, number: int, value: SSAValue) -> None:
        name = self.registers.names.get(number)
        value.name_hint = f"v{number}" if name is None or _LOSSY_NAME.fullmatch(name) else name
        self.values[number] = value

    def _read_phi(self, text: BlockText, line: Line) -> Phi:
        defined, *rest = line.entries or [None]
        pairs = [
            (source.number, value)
            for value, source in zip(rest[::2], rest[1::2], strict=False)
            if isinstance(value, Reg) and value.is_virtual and isinstance(source, BlockRef)
        ]
        if not (isinstance(defined, Reg) and isinstance(defined.name, int) and defined.flags & DEF):
            raise self.error(line.number, "a PHI must define a virtual register")
        if len(pairs) * 2 != len(rest):
            raise self.error(line.number, "a PHI takes pairs of a virtual register and a block")
        block = self.blocks[text.number]
        type_ = mach.reg_class(self.registers.classes[defined.name])
        self._define(defined.name, block.insert_arg(type_, len(block.args)))
        self.phi_inputs.setdefault(text.number, []).append((line, dict(pairs)))
        inputs = tuple(PhiInput(source, Value(value.flags, value.sub)) for source, value in pairs)
        flags = (*line.flags, GENERIC_PHI) if line.opcode == "G_PHI" else line.flags
        return Phi(inputs, flags, line.notes)

    def _instruction(self, op_class: type[Instr], line: Line) -> Instr:
        classes = self.registers.classes
        entries: list[Entry] = []
        defined: list[int] = []
        used: list[int] = []
        for entry in line.entries:
            if type(entry) is Reg and type(number := entry.name) is int:
                if self.in_ssa and number in self.registers.definitions:
                    (defined if entry.flags & DEF else used).append(number)
                    entry = _place(entry.flags, entry.sub, entry.tied)
                else:
                    entry = _register(number, entry.flags, classes[number], entry.sub, entry.tied)
            entries.append(entry)

        form = mach.form_of(tuple(entries))
        if op_class is mach.GENERIC:
            op_class = self.spelling.described_class(line.opcode, form)
        try:
            op_class.opcode.check(form)
        except VerifyException as error:
            raise self.error(line.number, f"bad {line.opcode}: {error}") from None
        properties: dict[str, Attribute] = {"form": form}
        if op_class in NAMED:
            properties["opcode"] = _opcode_name(line.opcode)
        flags = (*line.flags, mach.VOLATILE) if _is_pinned(op_class, line) else line.flags
        if flags:
            properties["flags"] = words_of(flags)
        if line.notes:
            properties["notes"] = words_of(line.notes)
        if line.memory:
            properties["memory"] = words_of(line.memory)
        try:
            operands = [self.values[number] for number in used]
        except KeyError:
            operands = []
        types = [mach.reg_class(classes[number]) for number in defined]
        op = create(op_class, operands, types, properties, location=self.location(line.number))
        for number, result in zip(defined, op.results, strict=True):
            self._define(number, result)
        if used and not operands:
            self.uses.append((op, used))
        return op

    def _connect(self, text: BlockText, ending: Ending) -> None:
        terminator = self.blocks[text.number].last_op
        assert isinstance(terminator, Instr)
        arguments = [
            [self._phi_input(line, inputs, text, terminator) for line, inputs in phis]
            for phis in (self.phi_inputs.get(number, ()) for number in ending.successors)
        ]
        terminator.set_edges([self.blocks[number] for number in ending.successors], arguments)
        listed = text.successors or ()
        if any(weight is not None for _, weight in listed):
            weights = dict(listed)
            in_order = [weights.pop(number, 0) for number in ending.successors]
            if ending.op_class is mach.LEAVE:
                in_order = [weight for _, weight in listed]
            terminator.properties["weights"] = numbers_of([weight or 0 for weight in in_order])

    def _phi_input(
        self, phi: Line, inputs: dict[int, Reg], predecessor: BlockText, terminator: Instr
    ) -> SSAValue:
        if (register := inputs.get(predecessor.number)) is None:
            cause = f"this PHI has no input for its predecessor %bb.{predecessor.number}"
            raise self.error(phi.number, cause)
        assert isinstance(register.name, int)
        if register.name in self.values:
            return self.values[register.name]
        undefined = mach.IMPLICIT_DEF(mach.reg_class(self.registers.classes[register.name]))
        block = self.blocks[predecessor.number]
        block.insert_op_after(undefined, block.first_op or terminator)
        return undefined.result

    def _check_phis(self, endings: list[Ending]) -> None:
        edges = {
            (text.number, successor)
            for text, ending in zip(self.texts, endings, strict=True)
            for successor in ending.successors
        }
        for number, phis in self.phi_inputs.items():
            for line, inputs in phis:
                for source in inputs:
                    if (source, number) not in edges:
                        cause = f"%bb.{source} is not a predecessor of this PHI's block"
                        raise self.error(line.number, cause, f"%bb.{source}")


def _items(tree: Tree) -> list[Tree]:
    return tree if isinstance(tree, list) else []


def _pin_head(op: Operation | None) -> None:
    """Any instruction may open a bundle. A `mach.generic` finds that out by itself."""
    if isinstance(op, Instr) and not isinstance(op, mach.GENERIC) and mach.VOLATILE not in op.flags:
        op.set_words("flags", (*op.flags, mach.VOLATILE))


def _is_pinned(op_class: type[Instr], line: Line) -> bool:
    """Whether the line says more than its opcode about what must not be removed or moved."""
    return (
        BUNDLED in line.flags
        or (getattr(op_class.opcode, "raises", False) and "nofpexcept" not in line.flags)
        or any(map(_is_ordered, line.memory))
    )
