"""A machine function as text, for any target and at any stage of llc."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...dialects.mach import opcode_table
from ...dialects.mach.mir import spelling_of
from ...frontends.mir.operands import split_list
from .listing import Block, Body, Instruction, StandIn, instructions_of, resolved
from .mir_registers import PhysicalRegisters, opcode_of, operands_of

_KEY = re.compile(r"^(?=\w+ *:)", re.M)
_COMMENT = re.compile(r'("[^"]*"|`[^`]*`)|;.*|^#.*')
_HEADER = re.compile(r"bb\.(\d+)((?:\.[\w.$-]*)?\s*(?:\(.*?\))?)\s*:(.*)")
_BLOCK = re.compile(r"%bb\.(\d+)(?:\.[\w.$-]+)?")
_VIRTUAL = re.compile(
    r'"[^"]*"|`[^`]*`|((?:\b(?:killed|dead) )?)((?:(?:undef|internal|early-clobber|renamable) )*)'
    r"(%(?!(?:bb|stack|fixed-stack|const|jump-table|ir|ir-block|subreg)\.)[\w$-]+)"
)
_CLASS = re.compile(r"(%[\w$-]+)(?:\.\w+)?(?::(\w+))?(\((?:[sp]\d+|<[^()]*>)\))?")
_DECLARED = re.compile(r"\bid: *(\d+), *class: *(\w+)")
_BY_POSITION = ("callSites", "debugValueSubstitutions", "calledGlobals")
"""These lists name instructions by where they stand."""


@dataclass(eq=False)
class MachineBlock(Block):
    title: str = ""
    live_ins: list[str] = field(default_factory=list[str])
    listed: str | None = None
    """The successors as they were written, with their weights, until they change."""
    falls_to: Block | None = None
    """The successor that no branch names."""


def _virtual_registers(text: str) -> list[str]:
    return [match[3] for match in _VIRTUAL.finditer(text) if match[3]]


def _defined(instruction: Instruction) -> list[str]:
    written = (each.text for each in operands_of(instruction.text) if each.is_def)
    return [name for text in written for name in _virtual_registers(text)]


def _used(instruction: Instruction) -> list[str]:
    if instruction.inputs is not None:
        return _virtual_registers(" ".join(instruction.inputs.values()))
    read = (each.text for each in operands_of(instruction.text) if not each.is_def)
    return [name for text in read for name in _virtual_registers(text)]


def _statements(body: str) -> Iterator[str]:
    """The lines that say something. A bundle is one."""
    bundle: list[str] = []
    for line in body.split("\n"):
        if ";" in line or line.startswith("#"):
            line = _COMMENT.sub(lambda match: match[1] or "", line)
        if not (line := line.strip()):
            continue
        if line == "}":
            yield "\n      ".join(bundle) + "\n    }"
            bundle = []
        elif bundle or line.endswith("{"):
            bundle.append(line)
        else:
            yield line


class MachineBody(Body):
    def __init__(self, document: str, target: str) -> None:
        super().__init__()
        self.target = target
        if margin := re.search(r"^( *)\w+ *:", document, re.M):  # The whole map may be indented.
            document = re.sub(f"(?m)^{margin[1]}", "", document)
        self.keys = {piece.partition(":")[0].strip(): piece for piece in _KEY.split(document)[1:]}
        """The YAML around the body, by top-level key."""
        self.blocks = []
        self.is_edited = False
        for statement in _statements(self.keys.pop("body", "").partition("\n")[2]):
            self._read(statement)
        self._jump = self._jump_opcode()
        self._connect()

    def _read(self, statement: str) -> None:
        if header := _HEADER.fullmatch(statement):
            self.blocks.append(MachineBlock(header[1], title=header[2].rstrip()))
            statement = header[3].strip()
        if not (statement and self.blocks):
            return
        block = _machine(self.blocks[-1])
        key, _, items = statement.partition(":")
        if key == "successors":
            block.listed = ", ".join(filter(None, [block.listed, items.strip()]))
        elif key == "liveins":
            block.live_ins += split_list(items)
        else:
            block.instructions.append(Instruction(statement))

    def _connect(self) -> None:
        by_name = {block.name: block for block in self.blocks}

        def named(text: str) -> list[Block]:
            return [by_name[name] for name in _BLOCK.findall(text) if name in by_name]

        for block, following in zip(self.blocks, [*self.blocks[1:], None], strict=False):
            block, targets = _machine(block), list[Block]()
            for instruction in block.instructions:
                if phi := re.fullmatch(r"(.*?= (?:[a-z]+ )*(?:G_)?PHI) (.*)", instruction.text):
                    items = split_list(phi[2])
                    pairs = zip(items[::2], items[1::2], strict=False)
                    instruction.text = phi[1]
                    instruction.inputs = {b: value for value, name in pairs for b in named(name)}
                elif "%bb." in instruction.text:
                    targets += named(instruction.text)
            goes_on = following is not None and not self._stops(block)
            guessed = [*targets, following] if following and goes_on else targets
            block.successors = [
                *dict.fromkeys(guessed if block.listed is None else named(block.listed))
            ]
            if goes_on and following in block.successors:
                block.falls_to = following

    def _stops(self, block: Block) -> bool:
        """Whether control never passes its last instruction."""
        opcodes = (opcode_of(each.text) for each in reversed(block.instructions))
        last = next((opcode for opcode in opcodes if not opcode.startswith("DBG_")), "")
        table = opcode_table(self.target)
        if (row := table and table.get(last)) is not None:
            return row.is_barrier
        return last == self._jump or bool(re.search("RET|TAIL|^BLR|^BX|^BCTR", last))

    def _jump_opcode(self) -> str:
        """On a target that we do not know, that of a jump in the function."""
        code = "\n".join(each.text for each in instructions_of(self))
        if re.search(r"(?<![\w@%&.])G_[A-Z]", code):
            return "G_BR"
        seen = re.search(r"^(\w+) %bb\.[\w.$-]+$", code, re.M)
        return spelling_of(self.target).jump or (seen[1] if seen else "B")

    def is_branch(self, instruction: Instruction) -> bool:
        if "%bb." in instruction.text:
            return True
        table = opcode_table(self.target)
        row = table and table.get(opcode_of(instruction.text))
        return row is not None and (row.is_branch or row.is_return)

    def is_stand_in(self, instruction: Instruction) -> bool:
        return "IMPLICIT_DEF" in instruction.text or "%bb." in instruction.text

    def retarget(self, block: Block, targets: Mapping[Block, Block | None]) -> None:
        block = _machine(block)
        block.listed = None
        if len(block.successors) <= 1:
            self._remove_branches(block)
            block.falls_to = next(iter(block.successors), None)
            return
        new = {old.name: target or block.successors[0] for old, target in targets.items()}
        block.falls_to = block.falls_to and new[block.falls_to.name]
        for instruction in block.instructions:
            instruction.text = _BLOCK.sub(
                lambda match: f"%bb.{new[match[1]].name}" if match[1] in new else match[0],
                instruction.text,
            )

    def _remove_branches(self, block: Block) -> None:
        for instruction in block.instructions:
            instruction.is_removed |= self.is_branch(instruction)

    def absorb(self, block: Block, successor: Block) -> None:
        block, successor = _machine(block), _machine(successor)
        self._remove_branches(block)
        block.listed, block.falls_to = successor.listed, successor.falls_to

    def replace_values(self, blocks: Sequence[Block], stand_in: StandIn) -> None:
        self.is_edited = True
        for key in _BY_POSITION:
            self.keys.pop(key, None)
        self._remove_call_frames_whole()
        PhysicalRegisters(self.target, blocks).mend(
            {block: _machine(block).live_ins for block in blocks},
            self.blocks,
            may_add_live_ins=self.blocks[: None if self._is_allocated() else 1],
        )
        self._replace_virtual_registers(blocks, stand_in)
        names = {block.name for block in self.blocks}
        for key, text in self.keys.items():  # A jump table may name a block that is gone.
            self.keys[key] = _BLOCK.sub(
                lambda match: match[0] if match[1] in names else f"%bb.{self.blocks[-1].name}", text
            )

    def _is_allocated(self) -> bool:
        stated = re.search(r"\btrue\b", self.keys.get("noPhis", ""))
        return bool(stated) or not any(map(_defined, instructions_of(self)))

    def _remove_call_frames_whole(self) -> None:
        """The verifier wants each frame that is set up to be taken down."""
        marks = [each for each in instructions_of(self) if "ADJCALLSTACK" in each.text]
        for down, up in zip(marks[::2], marks[1::2], strict=False):
            down.is_removed = up.is_removed = down.is_removed or up.is_removed

    def _classes(self, instructions: Sequence[Instruction]) -> dict[str, str]:
        classes = {f"%{n}": name for n, name in _DECLARED.findall(self.keys.get("registers", ""))}
        for instruction in instructions:
            for name, kind, type_ in _CLASS.findall(instruction.text):
                if kind or type_:
                    classes[name] = (kind or classes.get(name, "_").partition("(")[0]) + type_
        return classes

    def _replace_virtual_registers(self, blocks: Sequence[Block], stand_in: StandIn) -> None:
        everything = [each for block in blocks for each in block.instructions]
        kept = [each for each in instructions_of(self) if not each.is_removed]
        classes = self._classes(everything)
        counts = Counter(name for each in everything for name in _defined(each))
        lost = [name for each in everything if each.is_removed for name in _defined(each)]
        others = self._other_values(blocks, classes, counts) if stand_in is StandIn.VARIABLE else {}
        ends = resolved(others)
        still_named = {name for each in kept for name in (*_used(each), *_defined(each))}
        renamed: dict[str, str] = {}
        undefined: dict[str, str] = {}
        gone = set(lost)
        for name in (name for name in dict.fromkeys(lost) if name in still_named):
            renamed[name] = end = ends.get(name) or name
            if end in gone:
                # One stands for all of its class, but a register with other definitions for itself.
                key = classes.get(end, end) if counts[end] == 1 else end
                renamed[name] = undefined.setdefault(key, end)
        longer_lived = set(renamed.values())

        def rename(match: re.Match[str]) -> str:
            name = renamed.get(match[3], match[3])
            return match[2] + name if name in longer_lived else match[0]

        for instruction in kept:
            instruction.text = _VIRTUAL.sub(rename, instruction.text)
            for source, value in (instruction.inputs or {}).items():
                instruction.inputs[source] = _VIRTUAL.sub(rename, value)  # pyright: ignore
        self.blocks[0].instructions[:0] = [
            _undefined(name, classes.get(name, "_")) for name in undefined.values()
        ]

    def _other_values(
        self, blocks: Sequence[Block], classes: Mapping[str, str], counts: Mapping[str, int]
    ) -> dict[str, str]:
        """For a removed definition, a register of its class that is sure to have a value there."""
        others: dict[str, str] = {}
        from_entry: dict[str | None, str] = {}
        for block in blocks:
            latest = dict(from_entry)
            for instruction in block.instructions:
                for name in _defined(instruction):
                    kind = classes.get(name)
                    if not instruction.is_removed:
                        if counts[name] == 1:
                            latest[kind] = name
                        continue
                    is_join = len(instruction.inputs or ()) > 1
                    read = [] if is_join or "undef " in instruction.text else _used(instruction)
                    alike = (each for each in read if classes.get(each) == kind)
                    if counts[name] == 1 and (other := next(alike, latest.get(kind))):
                        others[name] = other
            if block is blocks[0]:
                from_entry = latest
        return others

    def text(self) -> str:
        lines = [*(text.rstrip() for text in self.keys.values()), "body: |"]
        for block, following in zip(self.blocks, [*self.blocks[1:], None], strict=False):
            lines += self._lines(_machine(block), following)
        return "\n".join(lines) + "\n"

    def _lines(self, block: MachineBlock, following: Block | None) -> Iterator[str]:
        yield f"  bb.{block.name}{block.title}:"
        listed = block.listed or ", ".join(f"%bb.{each.name}" for each in block.successors)
        if listed or (following is not None and not self._stops(block)):
            yield f"    successors: {listed}".rstrip()
        if block.live_ins:
            yield f"    liveins: {', '.join(block.live_ins)}"
        for instruction in block.instructions:
            inputs = (f"{value}, %bb.{b.name}" for b, value in (instruction.inputs or {}).items())
            yield f"    {instruction.text} {', '.join(inputs)}".rstrip()
        if block.falls_to is not None and block.falls_to is not following:
            yield f"    {self._jump} %bb.{block.falls_to.name}"


def _machine(block: Block) -> MachineBlock:
    assert isinstance(block, MachineBlock)
    return block


def _undefined(name: str, reg_class: str) -> Instruction:
    opcode = "G_IMPLICIT_DEF" if "(" in reg_class else "IMPLICIT_DEF"
    return Instruction(f"{name}:{reg_class} = {opcode}")
