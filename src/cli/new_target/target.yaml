format: 2
llvm: 22
target: NAME
# Whatever the rules here leave open is brought down to single words, and lowered or called there.
extends: [generic]

triples:
  NAME: []
cpus:
  generic: []
features: {}

pointers:
  p0: registerBits

# Control never passes these. Without that, a block that ends in one seems to fall through into the next.
instructions:
  RET*: [terminator, barrier]

define:
  replace registerBits: 32

# The least that the generic rules need. Add what else the machine has.
opcodes:
  G_CONSTANT, G_IMPLICIT_DEF, G_FREEZE, G_PHI:
    - legalFor(word, p0)
  G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR:
    - legalFor(word)
  G_SHL, G_LSHR, G_ASHR:
    - legalFor([word, word])
  G_ICMP:
    - legalFor([word, word], [word, p0])
  G_SELECT:
    - legalFor([word, word], [p0, word])
  G_BRCOND:
    - legalFor(word)
  G_PTR_ADD, G_INTTOPTR:
    - legalFor([p0, word])
  G_PTRTOINT:
    - legalFor([word, p0])
  G_FRAME_INDEX, G_GLOBAL_VALUE:
    - legalFor(p0)
  G_LOAD, G_STORE:
    - legalIf(type(0) in [word, p0] and memBits in [8, bits(0)] and alignBits >= memBits)
