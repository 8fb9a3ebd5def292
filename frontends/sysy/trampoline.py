"""Recursion that does not use Python's stack.

A task is a generator. It makes a call by yielding another task, and is sent that task's result.
Anything else that it yields comes straight back, so a leaf need not pay for a generator.
"""

from collections.abc import Generator
from types import GeneratorType
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")
Task: TypeAlias = Generator[Any, Any, T]


def run(task: Task[T]) -> T:
    callers: list[Task[Any]] = []
    result: Any = None
    while True:
        try:
            result = task.send(result)
        except StopIteration as finished:
            if not callers:
                return finished.value
            task, result = callers.pop(), finished.value
        else:
            if type(result) is GeneratorType:
                callers.append(task)
                task, result = cast("Task[Any]", result), None
