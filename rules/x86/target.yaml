format: 2
llvm: 22
target: x86
extends: [generic]

triples:
  x86_64: [64bit, cmov, sse2, x87]
  x86_64h: [64bit, cmov, sse2, x87]
  amd64: [64bit, cmov, sse2, x87]
  "*-*-*-gnux32": [x32]
  "*-*-*-muslx32": [x32]

platforms:
  linux: [none, gnu, musl, android]
  none: [none, eabi, gnu]
  freebsd, netbsd, openbsd, dragonfly: [none]
  darwin, ios, tvos, watchos: [none, simulator, macabi]

attributes:
  use-soft-float=true: [soft-float]

options:
  code-model: small
  relocation-model: static
  emulated-tls: ""

pointers:
  p0: 32 if x32 else 64
  # 32-bit pointers, extended by sign and by zeros, and 64-bit ones
  p270: 32
  p271: 32
  p272: 64

instructions:
  RET, RET64, RETI64, IRET*, TCRETURN*, TAILJMP*, JMP_1, JMP64*: [terminator, barrier]
  JCC_*: [terminator]
  LEA64r, MOV64ri, CHS_Fp80, MOVAPSrr, VMOVAPSrr: [pure]
  G_FILD, G_FIST, G_FNSTCW16, G_FLDCW16: []

define:
  replace registerBits: 64
  replace conditionType: s8
  replace widestDivision: 128
  replace stackPointer: $rsp
  hasSse: sse2 and not soft-float
  hasX87: x87 and not soft-float
  isRegisterSize(i): type(i) in [s8, s16, s32, s64]
  toRegisterSize(i, least = 8): isScalar(i) and bits(i) < 64 and minScalar(i, scalar(max(least, nextPow2(bits(i)))))
