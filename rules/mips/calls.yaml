# O32. Every argument has its place in a row of words, of which the first four are in registers and have room on the
# stack all the same. Only up to two floats at the very start go in float registers.
define:
  replace integerArgumentRegisters(bits): "[$a0, $a1, $a2, $a3]"
  replace integerResultRegisters(bits): "[$v0, $v1]"
  # By the word at which the float stands.
  replace floatArgumentRegisters(bits): >-
    [$f12, $f14, $f14] if bits == 32 and hasSingles else [] if bits != 64 or not hasDoubles else
    [$d12_64, $noreg, $d14_64] if fp64 else [$d6, $noreg, $d7]
  replace floatResultRegisters(bits): >-
    [$f0] if bits == 32 and hasSingles else [] if bits != 64 or not hasDoubles else [$d0_64 if fp64 else $d0]
  leads(earlier): length(earlier) < 2 and not anyOf(earlier, it.kind != "float" or length(floatArgumentRegisters(bits(it.type))) == 0)
  replace argumentWays(bits, kind, earlier): >-
    (inFloatRegister(floatArgumentRegisters(bits), bits, kind, 0, roundUp(bits, 32) / 32) if leads(earlier) else [])
    + inIntegerRegisters(bits, 2 if bits > 32 else 1) + (onStack(4, 8 if bits > 32 else 4) if bits <= 64 else [])
  replace reservedStackBytes: 16
  replace stackStoreAlignBytes(t): 4
  replace longDoubleBits: 64
  replace isLibraryFloat(i): type(i) in [s32, s64]

  preservedRegisters: >-
    "csr_o32_singlefloat" if single-float else "csr_o32_fp64" if fp64 else "csr_o32_fpxx" if fpxx else "csr_o32"

expansions:
  replace beginCall(stackBytes): |
    if not option("target-abi") in ["", "o32"]:
      refuse "only the O32 calling convention is described"
    elif isPositionIndependent or long-calls:
      refuse "a routine would have to be called through a register, with an address that selection cannot make"
    ADJCALLSTACKDOWN roundUp(stackBytes, 8), 0, implicit-def $sp, implicit $sp

  replace finishCall(symbol, registers, stackBytes): |
    JAL symbol, preservedRegisters, implicit-def $ra, implicit-def $sp, registers
    ADJCALLSTACKUP roundUp(stackBytes, 8), 0, implicit-def $sp, implicit $sp
