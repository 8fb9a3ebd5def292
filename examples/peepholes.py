"""A peephole pass as rules, for what llc 22 leaves in RV64 code.

Its selector sees one block at a time, so it misses two masks that lie in different blocks. And
it spells `x - y - 1` as `x + ~y`, whose `xori` has no short form.

lowerdeck rules --prove peepholes.py
lowerdeck llc --load peepholes.py --insert-after machine-sink=peepholes IN.ll
"""

from lowerdeck.dialects.rv import RV
from lowerdeck.rewriting.rules import Instructions, c, d, rule, single_use, x, y

rv = Instructions(RV)
not_y = single_use(rv.xori(y, -1))

RULES = [
    rule("mask-twice", rv.andi(single_use(rv.andi(x, c)), d), rv.andi(x, c & d)),
    rule("add-complement", rv.addw(x, not_y), rv.addiw(rv.subw(x, y), -1)),
    rule("complement-plus", rv.addw(not_y, x), rv.addiw(rv.subw(x, y), -1)),
    rule("add-complement-64", rv.add(x, not_y), rv.addi(rv.sub(x, y), -1)),
    rule("complement-plus-64", rv.add(not_y, x), rv.addi(rv.sub(x, y), -1)),
]
