"""A function of LLVM IR as text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from ...dialects.llvm_syntax.outline import Entity, code_of
from ...dialects.llvm_syntax.tokens import NAME
from ...frontends.mir.operands import split_list
from .listing import Block, Body, Instruction, StandIn, instructions_of, resolved

_COMMENT = re.compile(r'("[^"]*")|\s*;.*')
_LABEL = re.compile(rf"({NAME}):\s*(.*)")
_CONTINUATION = re.compile(r"(?:to label|unwind |cleanup$|catch |filter )")
_LOCAL = re.compile(rf'(%{NAME})|"[^"]*"')
_TARGET = re.compile(rf"\blabel (%{NAME})")
_RESULT = re.compile(rf"(%{NAME})\s*=\s*(?:\w*tail )?(\w+)(.*)", re.S)
_PHI = re.compile(rf"(%{NAME}\s*=\s*phi\b.*?)\s*(\[(?!\s*\d+ x ).*\])(?:, !.*)?", re.S)
_TERMINATOR = re.compile(
    rf"(?:%{NAME}\s*=\s*)?(?:ret|br|switch|indirectbr|invoke|callbr|resume|unreachable"
    r"|catchswitch|catchret|cleanupret)\b"
)
_INVOKE = re.compile(
    rf"((?:%{NAME}\s*=\s*)?)invoke (.*?)\s+to label .* unwind label (%{NAME})", re.S
)
_TYPE = re.compile(
    r"<(?:vscale x )?\d+ x [^<>]*>|<?\{[^{}]*\}>?\**|\[\d+ x [^][]*\]\**"
    r"|(?<![\w.%@$-])(?:i\d+|ptr(?: addrspace\(\d+\))?|half|bfloat|float|double|fp128|x86_fp80"
    rf"|void)(?![\w.])\**|%{NAME}\**"
)
_RANGE = re.compile(r"\brange\([^()]*\)")
_CASTS = ("trunc", "ext", "tofp", "toui", "tosi", "toint", "toaddr", "toptr", "cast")
_TYPE_NOT_STATED = ("extractvalue", "cmpxchg", "shufflevector", "va_arg")


def _types(text: str) -> list[str]:
    return _TYPE.findall(_RANGE.sub("", text))


def _result_type(opcode: str, rest: str) -> str | None:
    """Where the text shows it. A wrong guess only makes a candidate that is not valid."""
    types = [each for each in _types(rest) if each[0] != "%" or each[-1] == "*"]
    if opcode in ("alloca", "getelementptr"):
        return "ptr"
    if opcode in _TYPE_NOT_STATED or not types:
        return None
    if opcode.endswith(_CASTS):
        return next(iter(_types(rest.rpartition(" to ")[2])), None)
    if opcode in ("icmp", "fcmp"):
        return re.sub(r" x .*", " x i1>", types[0]) if types[0][0] == "<" else "i1"
    if opcode == "extractelement":
        return types[0].rpartition(" x ")[2].removesuffix(">")
    return types[1 % len(types)] if opcode in ("select", "atomicrmw") else _types(rest)[0]


def _zero(type_: str | None) -> str:
    if type_ is not None and re.fullmatch(r"i\d+", type_):
        return "false" if type_ == "i1" else "0"
    if type_ is not None and (type_.startswith("ptr") or type_.endswith("*")):
        return "null"
    return "0.0" if type_ in ("half", "bfloat", "float", "double") else "zeroinitializer"


def _statements(body: str) -> list[str]:
    """Labels and instructions, of which some run over several lines."""
    statements: list[str] = []
    depth = 0
    for line in body.split("\n"):
        if ";" in line:
            line = _COMMENT.sub(lambda match: match[1] or "", line)
        if not (line := line.strip()):
            continue
        if statements and (depth > 0 or _CONTINUATION.match(line)):
            statements[-1] += f"\n    {line}"
        else:
            statements.append(line)
        code = code_of(line)
        depth += code.count("[") + code.count("(") - code.count("]") - code.count(")")
    return statements


def _locals(text: str) -> list[str]:
    return [name for name in _LOCAL.findall(text) if name]


class LLBody(Body):
    def __init__(self, function: Entity, may_change_signature: bool) -> None:
        super().__init__()
        self.may_change_signature = may_change_signature
        self.is_edited = False
        text, span = function.text, function.parameters
        self._before = text[: span.start]
        self.parameters = split_list(text[span])
        opening = re.compile(r"\{[ \t]*(?:;.*)?\n|\{(?=[^{]*$)").search(text, span.stop)
        start, end = opening.span() if opening else (len(text), len(text))
        self._after = text[span.stop : start].rstrip()
        unnamed = sum(
            not re.search(r" %(?!\d+$)\S+$|^\.\.\.$|\"$", each) for each in self.parameters
        )
        self.blocks = [Block(f"%{unnamed}")]
        for statement in _statements(text[end : text.rfind("}")]):
            if label := _LABEL.fullmatch(statement):
                self.blocks = [each for each in self.blocks if each.instructions]
                self.blocks.append(Block(f"%{label[1]}"))
                statement = label[2]
            if statement:
                self.blocks[-1].instructions.append(Instruction(statement))
        self._connect()

    def _connect(self) -> None:
        by_name = {block.name: block for block in self.blocks}
        for block in self.blocks:
            for instruction in block.instructions:
                if "phi" in instruction.text and (phi := _PHI.fullmatch(instruction.text)):
                    pairs = (split_list(each[1:-1]) for each in split_list(phi[2]))
                    instruction.text = phi[1]
                    instruction.inputs = {by_name[p[-1]]: p[0] for p in pairs if p[-1] in by_name}
            names = _TARGET.findall(block.instructions[-1].text) if block.instructions else []
            block.successors = [by_name[name] for name in dict.fromkeys(names) if name in by_name]

    def is_branch(self, instruction: Instruction) -> bool:
        return _TERMINATOR.match(instruction.text) is not None

    def is_stand_in(self, instruction: Instruction) -> bool:
        return self.is_branch(instruction)

    def retarget(self, block: Block, targets: Mapping[Block, Block | None]) -> None:
        last = block.instructions[-1]
        if len(block.successors) > 1:
            new = {old.name: (each or block.successors[0]).name for old, each in targets.items()}
            last.text = _TARGET.sub(lambda match: f"label {new[match[1]]}", last.text)
            return
        if invoke := _INVOKE.match(last.text):
            last.text = f"{invoke[1]}call {invoke[2]}"
        else:
            last.is_removed = True
        ending = f"br label {block.successors[0].name}" if block.successors else self._return()
        block.instructions.append(Instruction(ending))

    def finish(self, stand_in: StandIn = StandIn.VARIABLE) -> None:
        self._mend_exception_edges()
        super().finish(stand_in)

    def _mend_exception_edges(self) -> None:
        """Only an `invoke`'s second edge may lead to a `landingpad`, and it must."""
        pads = {
            block: each
            for block in self.blocks
            for each in block.instructions
            if "= landingpad " in each.text
        }
        unwinding: list[tuple[Block, Block]] = []
        for block in self.blocks:
            invoke = _INVOKE.match(block.instructions[-1].text) if block.instructions else None
            for successor in block.successors:
                if invoke and successor.name == invoke[3]:
                    unwinding.append((block, successor))
                elif successor in pads:
                    pads[successor].is_removed = True
        self.remove_edges([(b, to) for b, to in unwinding if to not in pads or pads[to].is_removed])

    def _return(self) -> str:
        """After `unreachable`, an optimiser would drop all that leads there."""
        types = _types(self._before.rpartition("@")[0])
        if not types:
            return "unreachable"
        return "ret void" if types[-1] == "void" else f"ret {types[-1]} {_zero(types[-1])}"

    def absorb(self, block: Block, successor: Block) -> None:
        block.instructions[-1].is_removed = True

    def _parameter_types(self) -> dict[str, str]:
        named = (re.fullmatch(rf"(.*) (%{NAME})", each) for each in self.parameters)
        return {each[2]: types[0] for each in named if each and (types := _types(each[1]))}

    def _used(self) -> set[str]:
        kept = [each for each in instructions_of(self) if not each.is_removed]
        texts = [text for each in kept for text in (each.text, *(each.inputs or {}).values())]
        return set(_locals("\n".join(texts)))

    def unused_parameters(self) -> list[str]:
        used = self._used() if self.may_change_signature else None
        named = (each for each in self.parameters if re.search(rf" %{NAME}$", each))
        return [each for each in named if used is not None and _locals(each)[-1] not in used]

    def remove_parameters(self, parameters: Sequence[str]) -> None:
        self.parameters = [each for each in self.parameters if each not in parameters]

    def replace_values(self, blocks: Sequence[Block], stand_in: StandIn) -> None:
        self.is_edited = True
        types: dict[str, str | None] = {**self._parameter_types()}
        lost: dict[str, Instruction] = {}
        for instruction in (each for block in blocks for each in block.instructions):
            if result := _RESULT.match(instruction.text):
                types[result[1]] = _result_type(result[2], result[3])
                if instruction.is_removed:
                    lost[result[1]] = instruction
        for instruction in instructions_of(self):  # These take nothing but an `alloca`.
            if "@llvm.lifetime." in instruction.text:
                instruction.is_removed |= any(name in lost for name in _locals(instruction.text))
        others: dict[str, str] = {}
        for name, instruction in lost.items():
            inputs = list((instruction.inputs or {}).values())
            read = _locals(instruction.text)[1:] if stand_in is StandIn.VARIABLE else []
            alike = (each for each in read if types[name] and types.get(each) == types[name])
            if other := (inputs[0] if len(inputs) == 1 else next(alike, None)):
                others[name] = other
        ends = resolved(others)
        renamed: dict[str, str] = {}
        used = self._used()
        for name in (name for name in lost if name in used):
            end = ends.get(name) or name
            if end in lost and end not in renamed:
                renamed[end] = self._new_value(end, types[end], stand_in)
            renamed[name] = renamed.get(end, end)
        for instruction in instructions_of(self):
            instruction.text = _renamed(instruction.text, renamed)
            for source, value in (instruction.inputs or {}).items():
                instruction.inputs[source] = _renamed(value, renamed)  # pyright: ignore

    def _new_value(self, name: str, type_: str | None, stand_in: StandIn) -> str:
        if stand_in is StandIn.TRIVIAL or type_ is None or not self.may_change_signature:
            return _zero(type_)
        position = len(self.parameters) - (self.parameters[-1:] == ["..."])
        self.parameters.insert(position, f"{type_} {name}")
        return name

    def _lines(self) -> Iterator[str]:
        yield f"{self._before}{', '.join(self.parameters)}{self._after} {{"
        for block in self.blocks:
            yield f"{block.name}:"
            for instruction in block.instructions:
                inputs = [
                    f"[ {value}, {source.name} ]"
                    for source, value in (instruction.inputs or {}).items()
                    # A phi has an input for each edge, also for those of one switch.
                    for target in _TARGET.findall(source.instructions[-1].text)
                    if target == block.name
                ]
                yield f"  {instruction.text} {', '.join(inputs)}".rstrip()
        yield "}"

    def text(self) -> str:
        """Values without a name are numbered again, as LLVM wants them in order."""
        defined = [_locals(each)[-1] if " %" in each else "%" for each in self.parameters]
        defined = defined[: len(defined) - (self.parameters[-1:] == ["..."])]
        for block in self.blocks:
            results = (_RESULT.match(each.text) for each in block.instructions)
            defined += [block.name, *(result[1] for result in results if result)]
        numbers = count()
        renamed = {name: f"%{next(numbers)}" for name in defined if re.fullmatch(r"%\d*", name)}
        return re.sub(r"(?m)^%", "", _renamed("\n".join(self._lines()), renamed))


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return _LOCAL.sub(lambda match: names.get(match[1], match[0]), text)
