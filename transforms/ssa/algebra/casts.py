"""Conversions of conversions. Each rule applies only where its target has the source's type."""

from ....rewriting.rules import *

_narrowed = trunc(x)

RULES = [
    rule("trunc-undoes-sext", trunc(sext(x)), x),
    rule("trunc-undoes-zext", trunc(zext(x)), x),
    rule("trunc-shortens-sext", trunc(sext(x)), sext(x)),
    rule("trunc-shortens-zext", trunc(zext(x)), zext(x)),
    rule("trunc-past-sext", trunc(sext(x)), trunc(x)),
    rule("trunc-past-zext", trunc(zext(x)), trunc(x)),
    rule("trunc-twice", trunc(trunc(x)), trunc(x)),
    rule("sext-twice", sext(sext(x)), sext(x)),
    rule("sext-of-zext", sext(zext(x)), zext(x)),
    rule("zext-twice", zext(zext(x)), zext(x)),
    rule("zext-of-trunc", zext(_narrowed), and_(x, ones >> width - bits(_narrowed))),
    rule("bitcast-to-same", bitcast(x), x),
    rule("bitcast-and-back", bitcast(bitcast(x)), x),
    rule("fpext-and-back", fptrunc(fpext(x)), x),
    rule("inttoptr-and-back", ptrtoint(inttoptr(x)), x, when=bits(x) <= 64),
]
