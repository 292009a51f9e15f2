format: 2
llvm: [22, 23]
target: aarch64
extends: [generic]

triples:
  aarch64: [neon, fp-armv8]
  aarch64_be: [big-endian, neon, fp-armv8]
  arm64: [neon, fp-armv8]
  arm64e: [neon, fp-armv8]
  "*-*-*-gnu_ilp32": [ilp32]

platforms:
  linux: [none, gnu, gnu_ilp32, musl, android]
  none: [none, eabi, gnu]
  freebsd, netbsd, openbsd: [none]
  darwin, ios, tvos, watchos, xros: [none, simulator, macabi]
  windows: [msvc, gnu]

attributes:
  aarch64_pstate_sm_enabled: [streaming-mode]
  aarch64_pstate_sm_compatible: [streaming-mode]
  aarch64_pstate_sm_body: [streaming-mode]

options:
  code-model: small
  relocation-model: ""
  emulated-tls: ""
  aarch64-neon-syntax: "" # Only the assembly printer heeds it.

pointers:
  p0: 32 if ilp32 else 64
  # 32-bit pointers, extended by sign and by zeros, and 64-bit ones
  p270: 32
  p271: 32
  p272: 64

instructions:
  RET*, B, BR, TCRETURN*, AUTH_TCRETURN*, ERET: [terminator, barrier]
  Bcc, CBZ*, CBNZ*, TBZ*, TBNZ*: [terminator]
  ADRP, MOVKXi, LOADgot, ADDXri, G_ADD_LOW, REG_SEQUENCE, G_FPTRUNC_ODD, G_SITOF, G_UITOF: [pure]
  G_UADDL*, G_SADDL*, G_PMULL, G_SMULL, G_UMULL, G_SDOT, G_UDOT, G_USDOT: [pure]
  G_VASHR, G_VLSHR, G_SRSHR_I, G_URSHR_I, G_SQSHLU_I, G_SLI, G_SRI: [pure]
  G_DUP*, G_EXT, G_REV16, G_REV32, G_REV64, G_TRN1, G_TRN2, G_UZP1, G_UZP2, G_ZIP1, G_ZIP2, G_BSP: [pure]
  G_FCMEQ, G_FCMGE, G_FCMGT: [pure]
  G_AARCH64_PREFETCH, G_AARCH64_RANGE_PREFETCH: []

define:
  replace registerBits: 64
  replace isBigEndian: big-endian
  replace conditionType: s32
  replace widestDivision: 128
  replace stackPointer: $sp

  isDarwin: isApple
  isWindows: os == "windows"
  # In streaming mode NEON instructions trap.
  hasNeon: neon and (not streaming-mode or sme-fa64)
