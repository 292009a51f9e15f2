format: 2
llvm: [22, 23]
target: riscv
extends: [generic]

triples:
  riscv32: [32bit]
  riscv64: [64bit]

platforms:
  linux: [none, gnu, musl, android]
  none: [none, eabi, gnu]
  freebsd, netbsd, openbsd: [none]

options:
  target-abi: ""
  code-model: small
  relocation-model: static
  emulated-tls: ""

pointers:
  p0: registerBits

instructions:
  PseudoRET, PseudoTAIL*, PseudoBR, PseudoBRIND*, MRET, SRET: [terminator, barrier]
  BEQ, BNE, BLT, BGE, BLTU, BGEU: [terminator]
  G_SLLW, G_SRLW, G_SRAW, G_ROLW, G_RORW, G_DIVW, G_DIVUW, G_REMUW, G_CLZW, G_CTZW, G_CLSW, G_BREV8: [pure]
  PseudoLLA, PseudoLA_TLS_GD, PseudoLA_TLS_IE: [pure]
  G_FCVT_W_RV64, G_FCVT_WU_RV64, G_FCLASS: [pure]
  G_READ_VLENB, G_VMCLR_VL, G_VMSET_VL, G_VSLIDEDOWN_VL, G_VSLIDEUP_VL, G_VMV_V_V_VL, G_SPLAT_VECTOR_SPLIT_I64_VL: [pure]

define:
  replace registerBits: 64 if 64bit else 32
  replace conditionType: word
  replace prefersSignExtension: 64bit
  # LLVM moves no constant to its uses here, and one register serves them all.
  replace keepsConstantsInPlace: true
  doubleWord: scalar(2 * registerBits)
  replace widestDivision: 2 * registerBits
  replace stackPointer: $x2
