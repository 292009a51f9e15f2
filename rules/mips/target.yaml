format: 2
llvm: [22, 23]
target: mips
extends: [generic]

triples:
  mipsel: []
  mips: [big-endian]
  mipsisa32r6el: [generic-r6]
  mipsisa32r6: [big-endian, generic-r6]

platforms:
  linux: [none, gnu, musl]
  none: [none, gnu]
  freebsd, netbsd, openbsd: [none]

attributes:
  use-soft-float=true: [soft-float]
  mips16: [mips16]
  micromips: [micromips]

options:
  target-abi: ""
  code-model: small
  relocation-model: static
  emulated-tls: ""

pointers:
  p0: 32

instructions:
  RetRA, ERet, PseudoReturn, TAILCALL*, B, J, PseudoIndirectBranch*: [terminator, barrier]
  BEQ, BNE: [terminator]
  OR, ADDVI_*, SUBVI_*, FMAX_A_*: [pure]

define:
  replace registerBits: 32
  replace isBigEndian: big-endian
  replace widestDivision: 64
  replace stackPointer: $sp
