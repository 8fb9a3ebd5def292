"""Compiles a whole Java program ahead of time."""

from .build import JavaBuild

__all__ = ["JavaBuild"]
