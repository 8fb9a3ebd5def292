"""Writes this folder's pages from the docstrings of dialects, passes, patterns and the like."""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from lowerdeck.dialects import mach
from lowerdeck.dialects.mach.building import TableDialect
from lowerdeck.plugins.catalogue import lowerings_by_op, our_passes, patterns_of, rules_of
from lowerdeck.plugins.universe import UNIVERSE
from lowerdeck.rewriting.rules import Rule
from xdsl.passes import ModulePass

FOLDER = Path(__file__).parent
_NOTICE = "<!-- Written by `make docs`. Edit the docstrings, not this page. -->"


def _text(cls: type) -> str:
    return inspect.cleandoc(vars(cls).get("__doc__") or "")


def _summary(cls: type) -> str:
    return _in_cell(_text(cls).partition("\n\n")[0])


def _in_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _default(field: dataclasses.Field[Any]) -> str:
    value = field.default
    if value is dataclasses.MISSING:
        return "required"
    if value in (None, ()):
        return "none"
    return f"default `{str(value).lower() if isinstance(value, bool) else value}`"


def _entries(factories: Mapping[str, Callable[[], Any]]) -> Iterator[str]:
    for name, factory in sorted(factories.items()):
        cls = factory()
        yield f"### `{name}`\n\n{_text(cls)}\n"
        options = [f"`{f.name}` ({_default(f)})" for f in dataclasses.fields(cls) if f.init]
        if options:
            yield f"Options: {', '.join(options)}.\n"
        yield f"In Python: `{cls.__module__}.{cls.__name__}`.\n"
        if issubclass(cls, ModulePass):
            yield from _patterns(cls)


def _patterns(cls: type[ModulePass]) -> Iterator[str]:
    patterns = {each.name: each for each in patterns_of(cls) if not isinstance(each, Rule)}
    if patterns:
        yield "| Pattern | Does |\n|---|---|"
        for name, each in patterns.items():
            summary = _summary(each if isinstance(each, type) else type(each))
            yield f"| `{name}`{' (required)' if each.is_required else ''} | {summary} |"
        yield ""
    if rules := rules_of(cls):
        yield f"[Its rules](rules.md#{cls.name}): {len(rules)}.\n"


def _rules() -> Iterator[str]:
    yield "# Rules\n"
    yield "`lowerdeck rules` prints the same, and with `--prove` each rule's verdict.\n"
    first_pass: dict[Rule, str] = {}
    for cls in our_passes():
        if not (rules := rules_of(cls)):
            continue
        yield f"## `{cls.name}`\n"
        shared = Counter(first_pass[rule] for rule in rules if rule in first_pass)
        for name, count in shared.items():
            yield f"Rules that are listed under [`{name}`](#{name}): {count}.\n"
        if new := [rule for rule in rules if rule not in first_pass]:
            yield "| Name | Rule |\n|---|---|"
            yield from (f"| `{rule.name}` | `{_in_cell(str(rule))}` |" for rule in new)
            yield ""
            first_pass |= dict.fromkeys(new, cls.name)


def _passes() -> Iterator[str]:
    yield "# Passes, front ends and targets\n"
    yield "Options are written as `name{option=value other=a,b}`.\n"
    for title, factories in (
        ("Front ends (`-f`)", UNIVERSE.all_frontends),
        ("Targets (`-t`)", UNIVERSE.all_targets),
        ("Passes (`-p`)", UNIVERSE.all_passes),
    ):
        yield f"## {title}\n"
        yield from _entries(factories)


def _fields(row: mach.Opcode) -> str:
    """Two cells: the signature, and the names of its fields."""
    names = [
        "/".join(name for name, position in row.positions.items() if position == each)
        for each in range(len(row.kinds))
    ]
    return " | ".join(text and f"`{text}`" for text in (row.signature, ", ".join(names)))


def _dialects() -> Iterator[str]:
    yield "# Dialects\n"
    yield "A machine op's fields are its attributes, as in `op.rs1`. Some have several names.\n"
    for name, factory in UNIVERSE.all_dialects.items():
        dialect = factory()
        yield f"## `{name}`\n\n| Op | Fields | Their names | Meaning |\n|---|---|---|---|"
        is_derived = isinstance(dialect, TableDialect)
        for op in dialect.modelled if is_derived else dialect.operations:
            fields = _fields(op.opcode) if issubclass(op, mach.Instr) else " | "
            yield f"| `{op.name}` | {fields} | {_summary(op)} |"
        if is_derived:
            yield f"\n[Every other opcode](../guides/{name}.md) is derived from LLVM's tables."
        if attributes := list(dialect.attributes):
            yield "\n| Attribute or type | Meaning |\n|---|---|"
            yield from (f"| `{each.name}` | {_summary(each)} |" for each in attributes)
        yield ""


def _lowered_ops() -> Iterator[str]:
    yield "# Supported ops of the core dialects\n"
    yield "[The guide](../guides/core-dialects.md) has the types and the limits."
    yield "A terminator such as `scf.yield` goes with the op around it."
    yield "For `llvm`, only what must be respelt is listed."
    rows: dict[str, dict[Any, list[str]]] = {}
    for name, patterns in lowerings_by_op().items():
        dialect, _, op = name.partition(".")
        for pattern in patterns:
            rows.setdefault(dialect, {}).setdefault(pattern, []).append(f"`{op}`")
    for dialect, by_pattern in rows.items():
        yield f"\n## `{dialect}`\n\n| Ops | Pattern | Does |\n|---|---|---|"
        for pattern, ops in by_pattern.items():
            yield f"| {', '.join(ops)} | `{pattern.name}` | {_summary(pattern)} |"
    yield ""


def pages() -> dict[Path, str]:
    contents = {"passes.md": _passes(), "rules.md": _rules(), "dialects.md": _dialects()}
    contents["core-ops.md"] = _lowered_ops()
    return {FOLDER / name: "\n".join([_NOTICE, "", *lines]) for name, lines in contents.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
