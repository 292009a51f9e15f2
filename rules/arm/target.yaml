format: 2
llvm: [22, 23]
target: arm
extends: [generic]

triples:
  arm: []
  thumb, thumbeb*, thumbv*: [thumb-mode]
  armeb*, thumbeb*, armv*eb, thumbv*eb: [big-endian]
  arm*v4*, thumb*v4*: [generic-v4]
  arm*v5*, thumb*v5*: [generic-v5]
  arm*v6, thumb*v6, arm*v6k*, thumb*v6k*, arm*v6eb, thumb*v6eb, arm*v6l, thumb*v6l, arm*v6j, thumb*v6j:
    [generic-v6]
  arm*v6t2*, thumb*v6t2*: [generic-v6t2]
  arm*v6m, thumb*v6m, arm*v6sm, thumb*v6sm: [generic-v6m]
  arm*v7, thumb*v7, arm*v7a*, thumb*v7a*, arm*v7l, thumb*v7l, arm*v7eb, thumb*v7eb, arm*v7s, thumb*v7s, arm*v7k, thumb*v7k:
    [generic-v7a]
  arm*v7ve, thumb*v7ve: [generic-v7ve]
  arm*v7r*, thumb*v7r*: [generic-v7r]
  arm*v7m*, thumb*v7m*, arm*v7em*, thumb*v7em*, arm*v8m.main, thumb*v8m.main, arm*v8.1m.main, thumb*v8.1m.main: [generic-v7m]
  arm*v8m.base, thumb*v8m.base: [generic-v8m]
  arm*v8r, thumb*v8r: [generic-v8r]
  arm*v8, thumb*v8, arm*v8l, thumb*v8l, arm*v8a, thumb*v8a, arm*v8.*a, thumb*v8.*a, arm*v9*, thumb*v9*:
    [generic-v8a]

platforms:
  linux: [none, gnu, gnueabi, gnueabihf, musl, musleabi, musleabihf, android]
  none: [none, eabi, eabihf, gnu, gnueabi, gnueabihf]
  freebsd, openbsd: [none, gnueabi, gnueabihf]

attributes:
  use-soft-float=true: [soft-float]

options:
  float-abi: default
  code-model: small
  relocation-model: static
  emulated-tls: ""

pointers:
  p0: 32

instructions:
  BX_RET, MOVPCLR, tBX_RET, LDMIA_RET, t2LDMIA_RET, TCRETURN*, B, tB, t2B, BX, tBRIND: [terminator, barrier]
  Bcc, tBcc, t2Bcc: [terminator]
  tBL, TRAP, tTRAP: []
  MOVr, tMOVr: [pure]

define:
  replace registerBits: 32
  replace isBigEndian: big-endian
  replace conditionType: s1
  replace widestDivision: 64
  replace stackPointer: $sp

  isThumb: thumb-mode or noarm
  hasSingles: vfp2sp and not soft-float
  hasDoubles: hasSingles and fp64
  # The predicate of an instruction that always runs.
  always: "[14, $noreg]"
