"""`--load`: runs a user's Python file, and makes what it defines known by name.

What is loaded belongs to the process, so forked workers have it too.
"""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern
from xdsl.universe import XDSL_UNIVERSE, Universe
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from ..diagnostics import Error, Place
from ..diagnostics.user_code import USER_FOLDERS, blaming_user_code
from ..rewriting import Pattern, PatternPass, PatternSet, apply_to_fixpoint
from ..rewriting.rules.rule import DEFINED, Rule
from .incremental.dependencies import USERS_FILES
from .names import LOADED
from .reading import read_input
from .universe import UNIVERSE

_PASS_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class _Kind:
    """Something that has a name in a universe."""

    word: str
    table: Callable[[Universe], dict[str, Any]]


_PASS = _Kind("pass", lambda universe: universe.all_passes)
_DIALECT = _Kind("dialect", lambda universe: universe.all_dialects)
_KINDS_BY_BASE: dict[type, _Kind] = {
    ModulePass: _PASS,
    Target: _Kind("target", lambda universe: universe.all_targets),
    Frontend: _Kind("front end", lambda universe: universe.all_frontends),
}


@dataclass(frozen=True)
class UserFile:
    module: ModuleType
    rules: list[Rule]
    """Those that it made, or the user's code that it imports."""


class RuleListPass(PatternPass):
    """Applies a list of rules and patterns to every op, until none fires."""

    pattern_set: ClassVar[PatternSet]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_to_fixpoint(self.pattern_set, op.body.walk())


class _State:
    """What `forget_loaded` takes back."""

    files: ClassVar[dict[Path, UserFile]] = {}
    origins: ClassVar[dict[tuple[str, str], str]] = {}
    """The file that gave each name, by the name's kind and the name."""
    lists: ClassVar[dict[str, Sequence[RewritePattern]]] = {}
    searched: ClassVar[list[str]] = []
    modules: ClassVar[set[str]] = set()


def load_file(path: str | Path) -> UserFile:
    """Make the passes, rule lists, dialects, targets and front ends of a file known by name."""
    try:
        with blaming_user_code(f"loading {path}"):
            try:
                file = run_file(path)
            except SyntaxError as error:
                raise syntax_error(error, str(path)) from None
    except SystemExit:
        cause = "it exits when it is loaded; put that under `if __name__ == '__main__':`"
        raise Error(cause, Place(str(path))) from None
    namespace = vars(file.module)
    for kind, name, thing in _definitions(namespace, str(path)):
        _register(kind, name, thing, str(path))
    _register_rule_lists(namespace, Path(path))
    return file


def has_loaded_files() -> bool:
    return bool(_State.files)


def forget_loaded() -> None:
    """Take back every name, so that the files can be loaded afresh."""
    for kind in (_DIALECT, *_KINDS_BY_BASE.values()):
        kind.table(LOADED).clear()
    for name in _State.modules:
        sys.modules.pop(name, None)
    for folder in _State.searched:
        sys.path.remove(folder)
    for record in (_State.files, _State.origins, _State.lists, _State.searched, _State.modules):
        record.clear()
    USER_FOLDERS.clear()
    USERS_FILES.forget()


def run_file(path: str | Path) -> UserFile:
    """Run a file once, as a module that can import its neighbours. It may raise anything."""
    resolved = Path(path).resolve()
    if resolved in _State.files:
        return _State.files[resolved]
    _, source = read_input(path)
    USER_FOLDERS.add(resolved.parent)
    if (folder := str(resolved.parent)) not in sys.path:
        sys.path.append(folder)  # Last, so that a neighbour called `types.py` hides nothing.
        _State.searched.append(folder)
    name, earlier, known = _module_name(resolved), len(DEFINED), set(sys.modules)
    if (module := sys.modules.get(name)) is None:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        # Python would take stale bytecode for a file that is edited within the same second.
        wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            with USERS_FILES.loading(str(resolved)):
                exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        finally:
            sys.dont_write_bytecode = wrote_none
            _State.modules.update(filter(_is_beside(resolved), sys.modules.keys() - known))
    _State.files[resolved] = UserFile(module, _users_rules(DEFINED[earlier:]))
    return _State.files[resolved]


def _module_name(file: Path) -> str:
    """The name by which another loaded file would import it, so that both see one module."""
    if file.stem.isidentifier() and file.stem != "__main__":
        if file.stem in sys.modules:
            origin = getattr(sys.modules[file.stem], "__file__", None)
        else:
            origin = (spec := find_spec(file.stem)) and spec.origin
        if origin and Path(origin).resolve() == file:
            return file.stem
    return f"loaded_file_{len(_State.files)}"


def _is_beside(file: Path) -> Callable[[str], bool]:
    """A test for the names of the file's module, and of those imported from its folder."""

    def test(name: str) -> bool:
        origin = Path(getattr(sys.modules[name], "__file__", None) or "/").resolve()
        return origin.parent == file.parent or origin.is_relative_to(
            file.parent / name.partition(".")[0]
        )

    return test


def _users_rules(rules: Sequence[Rule]) -> list[Rule]:
    ours = {
        getattr(module, "__file__", None)
        for name, module in sys.modules.items()
        if name.startswith("lowerdeck.")
    }
    return [rule for rule in rules if rule.place.file not in ours]


def syntax_error(error: SyntaxError, file: str) -> Error:
    text = error.text.rstrip("\n") if error.text else None
    line, column = error.lineno or 0, error.offset or 0
    return Error(error.msg, Place(error.filename or file, line, max(column, 0), text))


def _definitions(namespace: Mapping[str, object], file: str) -> Iterator[tuple[_Kind, str, object]]:
    for variable, thing in namespace.items():
        if isinstance(thing, Dialect):
            yield _DIALECT, thing.name, thing
        if not isinstance(thing, type) or isabstract(thing):
            continue
        if thing.__module__.partition(".")[0] in ("lowerdeck", "xdsl"):
            continue
        for base, kind in _KINDS_BY_BASE.items():
            if not issubclass(thing, base) or (
                "name" not in vars(thing) and thing.__subclasses__()
            ):
                continue
            name = getattr(thing, "name", None)
            if not isinstance(name, str) or not _PASS_NAME.fullmatch(name):
                cause = f'the {kind.word} {variable} needs a name, as in `name = "my-name"`'
                raise Error(cause, Place(file))
            yield kind, name, thing


def _owner(kind: _Kind, name: str) -> tuple[str, Callable[[], object]] | None:
    """Who has a name already, and for what."""
    loader = _State.origins.get((kind.word, name), "")
    for owner, universe in (("lowerdeck", UNIVERSE), ("xDSL", XDSL_UNIVERSE), (loader, LOADED)):
        if name in kind.table(universe):
            return owner, kind.table(universe)[name]
    return None


def _register(kind: _Kind, name: str, thing: object, file: str) -> None:
    if (found := _owner(kind, name)) is None:
        kind.table(LOADED)[name] = lambda: thing
        _State.origins[kind.word, name] = file
        return
    owner, factory = found
    if factory() is not thing:
        cause = f"{owner} has a {kind.word} '{name}' already; give this one another name"
        raise Error(cause, Place(file))


def _register_rule_lists(namespace: Mapping[str, object], path: Path) -> None:
    """A list is a pass with its variable's name; a file's only list also has the file's name."""
    lists = {
        variable: cast(Sequence[RewritePattern], thing)
        for variable, thing in namespace.items()
        if not variable.startswith("_") and _is_rule_list(thing)
    }
    for variable, patterns in lists.items():
        names = [variable, path.stem.replace("_", "-")] if len(lists) == 1 else [variable]
        for name in names:
            if _owner(_PASS, name) is None:
                _register(_PASS, name, _pass_of(name, patterns), str(path))
            elif name == variable:
                _note_rival_list(name, patterns, str(path))


def _note_rival_list(name: str, patterns: Sequence[RewritePattern], file: str) -> None:
    """Many files call their list `RULES`, so two of one name are an error only if it is used."""
    rival = _State.origins.get((_PASS.word, name))
    taken = _State.lists.get(name)
    if taken is None:
        _register(_PASS, name, patterns, file)
    elif taken is not patterns:

        def refuse() -> type[ModulePass]:
            raise Error(f"{rival} and {file} both have a list '{name}'; rename one of them")

        LOADED.all_passes[name] = refuse


def _is_rule_list(thing: object) -> bool:
    items = cast(Sequence[object], thing) if isinstance(thing, list | tuple) else ()
    return bool(items) and all(isinstance(item, RewritePattern) for item in items)


def _pass_of(name: str, patterns: Sequence[RewritePattern]) -> type[ModulePass]:
    _State.lists[name] = patterns
    ours = tuple(each for each in patterns if isinstance(each, Pattern))
    members = {"name": name, "patterns": ours, "pattern_set": PatternSet(patterns)}
    return cast(type[ModulePass], type(name, (RuleListPass,), members))
