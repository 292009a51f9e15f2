format: 2
llvm: [22, 23]
target: x86
extends: [generic]

triples:
  x86_64: [64bit, 64bit-mode, cmov, sse2, x87]
  x86_64h: [64bit, 64bit-mode, cmov, sse2, x87]
  amd64: [64bit, 64bit-mode, cmov, sse2, x87]
  i386: []
  i486: []
  i586: []
  i686: []
  "*-*-*-gnux32": [x32]
  "*-*-*-muslx32": [x32]

platforms:
  linux: [none, gnu, musl, android, gnux32, muslx32]
  none: [none, eabi, gnu]
  freebsd, netbsd, openbsd, dragonfly: [none]
  darwin, ios, tvos, watchos: [none, simulator, macabi]
  windows: [msvc, gnu]

attributes:
  use-soft-float=true: [soft-float]

options:
  code-model: small
  relocation-model: static
  emulated-tls: ""

pointers:
  p0: 64 if 64bit-mode and not x32 else 32
  # 32-bit pointers, extended by sign and by zeros, and 64-bit ones
  p270: 32
  p271: 32
  p272: 64

instructions:
  RET, RET32, RET64, RETI32, RETI64, IRET*, TCRETURN*, TAILJMP*, JMP_1, JMP32*, JMP64*: [terminator, barrier]
  JCC_*: [terminator]
  LEA64r, MOV64ri, CHS_Fp80, MOVAPSrr, VMOVAPSrr, G_WRAPPER_RIP: [pure]
  G_FILD, G_FIST, G_FNSTCW16, G_FLDCW16: []

define:
  replace registerBits: 64 if 64bit-mode else 32
  replace conditionType: s8
  replace widestDivision: 2 * registerBits if not isWindows64 else 64
  replace stackPointer: $rsp if bits(p0) == 64 else $esp
  doubleWord: scalar(2 * registerBits)
  isWindows64: 64bit-mode and triple("*-*-windows")
  hasSse: sse2 and not soft-float
  hasX87: x87 and not soft-float
  isRegisterSize(i): type(i) in [s8, s16, s32, word]
  toRegisterSize(i, least = 8): isScalar(i) and bits(i) < registerBits and minScalar(i, scalar(max(least, nextPow2(bits(i)))))
