"""The names that the last release's docs show still mean something.

This folder is that release's docs without the prose; `test_docs.py` runs its pages. Edit an entry
only together with an upgrade step in the changelog.
"""

import dataclasses
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from lowerdeck.plugins.universe import UNIVERSE
from support import run


def rows(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.replace(":", "").split() for line in lines if not line.startswith("#")]


def is_field(owner, name):
    """Whether instances have it, though the class does not."""
    classes = [cls for cls in getattr(owner, "__mro__", ()) if cls is not object]
    if any(name in inspect.get_annotations(cls) for cls in classes):
        return True
    assignment = rf"self\.{name}\b[^=\n(]* = "
    return any(re.search(assignment, inspect.getsource(cls)) for cls in classes)


def is_there(owner, entry):
    name, *shown = re.findall(r"\w+", entry)
    if not shown:
        return hasattr(owner, name) or is_field(owner, name)
    parameters = inspect.signature(getattr(owner, name)).parameters
    return [each for each in parameters if each != "self"][: len(shown)] == shown


def test_python_names():
    missing = [
        f"{owner}.{entry}"
        for owner, *entries in rows("names.txt")
        for entry in entries
        if not is_there(pkgutil.resolve_name(f"lowerdeck.{owner}"), entry)
    ]
    assert not missing


@pytest.mark.parametrize("entry", ["no_such_member", "compile_file(source)"])
def test_a_lost_name_is_caught(entry):
    assert not is_there(pkgutil.resolve_name("lowerdeck.plugins.building.Build"), entry)


def test_passes_front_ends_and_targets():
    tables = {"-p": UNIVERSE.all_passes, "-f": UNIVERSE.all_frontends, "-t": UNIVERSE.all_targets}
    for flag, name, path, *options in rows("plugins.txt"):
        cls = tables[flag][name]()
        assert cls is pkgutil.resolve_name(f"lowerdeck.{path}")
        assert set(options) <= {field.name for field in dataclasses.fields(cls)}, name


@pytest.mark.parametrize("command", sorted({row[0] for row in rows("flags.txt")}))
def test_flags(command):
    listed = set(re.findall(r"-[-\w]+", run("lowerdeck", command, "--help").stdout))
    released = {flag for name, *flags in rows("flags.txt") if name == command for flag in flags}
    assert released <= listed
