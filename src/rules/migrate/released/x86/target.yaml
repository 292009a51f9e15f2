format: 1
llvm: 22
target: x86
extends: [generic]

triples:
  x86_64: [64bit, cmov, sse2, x87]

options:
  code-model: small
  relocation-model: static

pointers:
  p0: 64
  # 32-bit pointers, extended by sign and by zeros
  p270: 32
  p271: 32

instructions:
  RET, RET64, RETI64, IRET*, TCRETURN*, TAILJMP*, JMP_1, JMP64*: [terminator, barrier]
  JCC_*: [terminator]
  LEA64r, MOV64ri, CHS_Fp80, MOVAPSrr, VMOVAPSrr: [pure]
  G_FILD, G_FIST, G_FNSTCW16, G_FLDCW16: []

define:
  registerBits: 64
  conditionType: s8
  widestDivision: 128
  stackPointer: $rsp
  isRegisterSize(i): type(i) in [s8, s16, s32, s64]
  toRegisterSize(i, least = 8): isScalar(i) and bits(i) < 64 and minScalar(i, scalar(max(least, nextPow2(bits(i)))))
