"""The flags by which `build` and `run` take a Java program."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import Error, Place
from ..plugins.debug_flags import is_debug_flag
from ..runtime.toolchain import LinkerFlag, march_named, toolchain
from .plugin_options import parse_insertions

if TYPE_CHECKING:
    from ..plugins.java import JavaBuild

_ALSO_FOR_JAVA = ("-pthread", "-lm", "-w")
_KEEPING = {
    "--reflect": "keep classes for reflection: a.B, a package a.*, or all under it, a.**",
    "--resource": "embed files of the class path: a/b.txt, a/*.txt or a/**",
}


def _patterns(text: str) -> list[str]:
    return text.split(",")


def add_java_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("Java: -cp PATH --main CLASS, or APP.jar").add_argument
    names = ("-cp", "-classpath", "--class-path")
    add(
        *names, dest="class_path", metavar="PATH", help="folders and jars; default: $CLASSPATH or ."
    )
    add("--main", metavar="CLASS", help="the class to start; default: a jar's Main-Class")
    add("-ea", "-enableassertions", dest="assertions", action="store_true", help="check assertions")
    for flag, meaning in _KEEPING.items():
        add(flag, action="extend", type=_patterns, default=[], metavar="PATTERN,...", help=meaning)


def java_build_of(parser: ArgumentParser, options: Namespace) -> JavaBuild | None:
    """The Java program that a command line names, if it names one."""
    files = [Path(file) for file in options.files]
    if not (
        options.main
        or options.class_path
        or any(f.suffix in (".jar", ".class", ".java") for f in files)
    ):
        if not files:
            parser.error("give a FILE, or a Java program with -cp PATH --main CLASS")
        if options.assertions or options.reflect or options.resource:
            parser.error("-ea, --reflect and --resource apply only to a Java program")
        return None
    from ..frontends.java.classpath import Jar
    from ..plugins.java import JavaBuild

    for file in files:
        if file.suffix != ".jar":
            cause = "a Java program is a jar, or classes from javac with -cp PATH --main CLASS"
            raise Error(cause, Place(str(file)))
    march = march_named(options.march) if options.march else None
    if toolchain(options.target).cpu != "x86_64" or (march and march.cpu != "x86_64"):
        raise Error("Java programs can be built only for x86_64")
    placed = [each.text for each in options.inputs if isinstance(each, LinkerFlag)]
    for flag in (*options.c_flags, *options.link_flags, *placed):
        if flag not in _ALSO_FOR_JAVA and not is_debug_flag(flag):
            raise Error(f"{flag} does not apply to a Java program")
    if not (options.main or files):
        parser.error("-cp needs --main CLASS")
    jars = [Jar(file) for file in files]
    default = "" if files else os.environ.get("CLASSPATH", ".")
    listed = options.class_path or default
    build = JavaBuild(
        [*files, *(listed.split(os.pathsep) if listed else ())],
        options.main or jars[0].main_class(),
        optimize=options.level != "0",
        check=options.check,
        jobs=options.jobs,
        insertions=parse_insertions(options.insertions),
        march=march and march.name,
        assertions=options.assertions,
        reflect=options.reflect,
        resources=options.resource,
        cache=options.cache,
    )
    return replace(build, warn=lambda text: None) if "-w" in options.c_flags else build
