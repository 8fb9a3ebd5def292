"""Vectors on AArch64: the unit with its forms, and the idioms that are one instruction."""
