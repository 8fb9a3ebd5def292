"""`lowerdeck java`: runs a Java program under the JIT. Its options follow `java`'s."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..diagnostics import Error
from ..frontends.java.classpath import Jar
from ..runtime.java.properties import check_properties
from ..vm import Mode, Options, VirtualMachine
from .generated_code import save_generated_code
from .process import stop_at_once

if TYPE_CHECKING:
    from .plugin_options import InsertionFlag

_USAGE = """\
usage: lowerdeck java [OPTION ...] CLASS [ARGUMENT ...]
       lowerdeck java [OPTION ...] -jar FILE [ARGUMENT ...]

  -cp PATH            folders and jars, separated by ':' (default: $CLASSPATH, or '.')
  -DKEY=VALUE         set a system property
  -ea, -da            enable or disable the program's assertions
  --add-opens MODULE/PACKAGE=ALL-UNNAMED, --add-exports MODULE/PACKAGE=ALL-UNNAMED
                      let reflection into a package of the JDK
  -XmxSIZE, -XssSIZE  limit the heap, and each thread's stack: 64m, 2g, ...
  -Xjet, -Xopt        compile every method with one tier
  -Xhot:N[,M]         go to OPT after N entries or M turns of a loop (default: once it pays)
  -march=CPU          keep OPT to x86-64, x86-64-v2 or x86-64-v3 (default: native)
  -Xbatch             make a hot method's thread wait for OPT
  --no-cache          use no code from earlier runs, and keep none
  -Xstress[:N]        collect at every safepoint, or every Nth
  -Xlog               report each compilation on standard error
  -Xdump:PATTERN      print the HIR, LIR and code of methods such as 'App.ma*'
  --dump-after PASS   print those methods after PASS, PASS:N, PASS:last or all, instead
  --dump-to FOLDER    write each of these dumps to a file, for `lowerdeck opt`
  --disable-pass PASS leave an optional pass out of OPT
  --list-passes       list OPT's passes, and why some are required, and run nothing
  --load FILE.py      know this file's passes, rule lists and dialects by name
  --insert-after PASS=MINE, --insert-before PASS=MINE
                      run the passes MINE beside PASS, or PASS:N or PASS:last, in OPT
  --print-pipeline    print OPT's passes, and run nothing"""

_SWITCHES: dict[str, dict[str, Any]] = {
    "-Xjet": {"mode": Mode.JET},
    "-Xopt": {"mode": Mode.OPT},
    "-Xbatch": {"batch": True},
    "-Xlog": {"log": True},
    "--no-cache": {"cache": False},
    "-Xstress": {"stress": 1},
}
_ASSERTIONS = {"-ea": True, "-enableassertions": True, "-da": False, "-disableassertions": False}
_CLASS_PATH = ("-cp", "-classpath", "--class-path")
_INSERTIONS = {"--insert-after": True, "--insert-before": False}
_PASS_LISTS = {"--dump-after": "dump_after", "--disable-pass": "disabled_passes"}
_GRANTS = {"--add-opens": "jdk.module.addopens", "--add-exports": "jdk.module.addexports"}
"""The properties in which the library's `Module` looks for them."""
_SIZES = {"-Xmx": "heap_limit", "-Xss": "stack_size"}
_SWITCH_INTERVAL = 0.0005
"""How long a first call may wait for Python's lock while OPT has it."""


@dataclass
class _Launch:
    class_path: str
    options: Options = Options(cache=True)
    properties: dict[str, str] = field(default_factory=dict[str, str])
    assertions: bool = False
    main_class: str = ""
    insertions: "list[InsertionFlag]" = field(default_factory=list)
    prints_pipeline: bool = False
    lists_passes: bool = False

    @property
    def names_passes(self) -> bool:
        options = self.options
        is_dumping = bool(options.dump_after or options.dump_folder)
        return is_dumping or bool(self.insertions or options.disabled_passes)


def _size(word: str) -> int:
    found = re.fullmatch(r"(\d{1,15})([kmgt]?)", word[4:], re.I | re.A)
    size = int(found[1]) << 10 * " kmgt".index(found[2].lower() or " ") if found else 0
    if not 0 < size < 2**62:
        raise Error(f"{word} needs a size, such as {word[:4]}64m")
    return size


def _counts(word: str, most: int) -> list[int]:
    name, _, text = word.partition(":")
    counts = [int(part) if re.fullmatch(r"\d{1,9}", part, re.A) else 0 for part in text.split(",")]
    if not all(counts) or len(counts) > most:
        raise Error(f"{word} needs a positive number, such as {name}:100")
    return counts


def _changes(word: str, options: Options) -> dict[str, Any]:
    if word in _SWITCHES:
        return _SWITCHES[word]
    if word[:4] in _SIZES:
        return {_SIZES[word[:4]]: _size(word)}
    if word.startswith("-march="):
        from ..runtime.toolchain import runs_on_host

        return {"march": runs_on_host(word.removeprefix("-march=")).name}
    if word.startswith("-Xms"):
        _size(word)  # The heap grows as it must.
        return {}
    if word.startswith("-Xhot:"):
        counts = _counts(word, 2)
        return {"hot_entries": counts[0], "hot_back_edges": counts[-1]}
    if word.startswith("-Xstress:"):
        return {"stress": _counts(word, 1)[0]}
    if word.startswith("-Xdump:"):
        return {"dump": (*options.dump, word.removeprefix("-Xdump:").replace("/", "."))}
    raise Error(f"unknown option '{word}'; `lowerdeck java --help` lists them")


def _value(option: str, words: Iterator[str]) -> str:
    if (value := next(words, None)) is None:
        raise Error(f"{option} needs a value")
    return value


def _grant(launch: _Launch, flag: str, packages: list[str]) -> None:
    if packages:
        earlier = launch.properties.get(_GRANTS[flag])
        launch.properties[_GRANTS[flag]] = ",".join([earlier, *packages] if earlier else packages)


def _granted_package(flag: str, text: str) -> list[str]:
    if not (found := re.fullmatch(r"([^/=]+/[^/=]+)=(.+)", text)):
        raise Error(f"{flag} needs MODULE/PACKAGE=ALL-UNNAMED, and not '{text}'")
    return [found[1]] if "ALL-UNNAMED" in found[2].split(",") else []


def _parse(words: Iterator[str]) -> _Launch | None:
    """Take the words up to the program's own arguments. None asks for help."""
    launch = _Launch(os.environ.get("CLASSPATH") or ".")
    for word in words:
        if word in ("-h", "-help", "--help"):
            return None
        flag, equals, joined = word.partition("=")
        if flag == "--load":
            from ..plugins.loading import load_file

            load_file(joined if equals else _value(word, words))
            launch.options = replace(launch.options, cache=False)  # It may change any pass.
        elif flag in _INSERTIONS:
            from .plugin_options import InsertionFlag

            text = joined if equals else _value(word, words)
            launch.insertions.append(InsertionFlag(text, _INSERTIONS[flag]))
        elif flag in _PASS_LISTS:
            names = (joined if equals else _value(word, words)).split(",")
            earlier = getattr(launch.options, _PASS_LISTS[flag])
            changes: dict[str, Any] = {_PASS_LISTS[flag]: (*earlier, *names)}
            launch.options = replace(launch.options, **changes)
        elif flag == "--dump-to":
            folder = Path(joined if equals else _value(word, words))
            launch.options = replace(launch.options, dump_folder=folder)
        elif word == "--list-passes":
            launch.lists_passes = True
        elif flag in _GRANTS:
            _grant(launch, flag, _granted_package(flag, joined if equals else _value(word, words)))
        elif word == "--print-pipeline":
            launch.prints_pipeline = True
        elif word in _CLASS_PATH:
            launch.class_path = _value(word, words)
        elif word.startswith("--class-path="):
            launch.class_path = word.partition("=")[2]
        elif word in _ASSERTIONS:
            launch.assertions = _ASSERTIONS[word]
        elif word.startswith("-D"):
            key, _, value = word[2:].partition("=")
            launch.properties[key] = value
        elif word == "-jar":
            launch.class_path = _value(word, words)
            jar = Jar(Path(launch.class_path))
            launch.main_class = jar.main_class()
            for grant in _GRANTS:
                _grant(launch, grant, jar.manifest().get(grant.removeprefix("--"), "").split())
            return launch
        elif word.startswith("-"):
            launch.options = replace(launch.options, **_changes(word, launch.options))
        else:
            launch.main_class = word
            return launch
    if launch.prints_pipeline or launch.lists_passes:
        return launch
    raise Error(f"a class or a jar is needed\n{_USAGE}")


def main(arguments: list[str]) -> int:
    words = iter(arguments)
    if (launch := _parse(words)) is None:
        print(_USAGE)
        return 0
    if launch.names_passes:
        from .java_passes import with_checked_passes

        launch.options = with_checked_passes(launch.options, launch.insertions)
    if launch.prints_pipeline or launch.lists_passes:
        from .java_passes import list_passes, print_pipeline

        (list_passes if launch.lists_passes else print_pipeline)(launch.options)
        return 0
    check_properties(launch.properties)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    machine = VirtualMachine(launch.class_path.split(os.pathsep), launch.options)
    arguments = list(words)
    command = " ".join([launch.main_class, *arguments])
    properties = {"java.class.path": launch.class_path, "sun.java.command": command}
    properties |= launch.properties
    stop_at_once()
    machine.at_shut_down(save_generated_code)
    status = machine.run_main(launch.main_class, arguments, properties, launch.assertions)
    machine.shut_down(status)
    # Daemon threads may still be running, or compiling, so Python must not take itself apart.
    sys.stderr.flush()
    os._exit(status)
