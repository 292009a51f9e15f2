format: 1
llvm: 22
target: aarch64
extends: [generic]

triples:
  aarch64: [neon, fp-armv8]
  arm64: [neon, fp-armv8]
  arm64e: [neon, fp-armv8]

options:
  code-model: small
  relocation-model: ""

pointers:
  p0: 64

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
  registerBits: 64
  conditionType: s32
  widestDivision: 128
  stackPointer: $sp

  isDarwin: triple("*-apple") or triple("*-*-darwin*") or triple("*-*-ios*") or triple("*-*-macos*")
  isWindows: triple("*-*-windows*") or triple("*-windows*")
