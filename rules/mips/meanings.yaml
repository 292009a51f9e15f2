# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  # Without 64-bit float registers, a double is a pair of singles.
  replace registerLayouts: >-
    [["f#", "f#", 0, 32], ["d#_64", "f#", 0, 64], ["w#", "f#", 0, 128]] + ([] if fp64 else pairedFloatRegisters)
  pairedFloatRegisters: >-
    [["d0", "f0", 0, 32], ["d0", "f1", 0, 32], ["d1", "f2", 0, 32], ["d1", "f3", 0, 32], ["d2", "f4", 0, 32],
     ["d2", "f5", 0, 32], ["d3", "f6", 0, 32], ["d3", "f7", 0, 32], ["d4", "f8", 0, 32], ["d4", "f9", 0, 32],
     ["d5", "f10", 0, 32], ["d5", "f11", 0, 32], ["d6", "f12", 0, 32], ["d6", "f13", 0, 32], ["d7", "f14", 0, 32],
     ["d7", "f15", 0, 32], ["d8", "f16", 0, 32], ["d8", "f17", 0, 32], ["d9", "f18", 0, 32], ["d9", "f19", 0, 32],
     ["d10", "f20", 0, 32], ["d10", "f21", 0, 32], ["d11", "f22", 0, 32], ["d11", "f23", 0, 32],
     ["d12", "f24", 0, 32], ["d12", "f25", 0, 32], ["d13", "f26", 0, 32], ["d13", "f27", 0, 32],
     ["d14", "f28", 0, 32], ["d14", "f29", 0, 32], ["d15", "f30", 0, 32], ["d15", "f31", 0, 32]]
  replace keptRegisters: '["sp", "fp", "gp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"]'
  replace calleeWordRegisters: "[[$a0], [$a1], [$a2], [$a3]]"
  replace calleeWordResults: "[[$v0], [$v1]]"
  replace calleeFloatRegisters(bits): >-
    [[$f12], [$f14]] if bits == 32 and hasSingles else [] if bits != 64 or not hasDoubles else
    [[$d12_64], [$d14_64]] if fp64 else [[$d6], [$d7]]
  replace calleeFloatRegister(bits, position, floats, words): >-
    calleeFloatRegisters(bits)[position] if floats == position and position < length(calleeFloatRegisters(bits)) else []
  replace calleeFloatResult(bits): "[$f0] if bits == 32 else [$d0_64] if fp64 else [$d0]"
  replace calleeFloatsTakeWords: true
  replace calleeAlignsPairs: true
  replace calleeOwnStackBytes: 16
  replace calleeKeeps(mask, name): mask == preservedRegisters

meanings:
  JAL: meansCall
  ADJCALLSTACKDOWN: meansCallStart
  ADJCALLSTACKUP: meansCallEnd
  OR: meansFreeze
  G_VAARG: nextVariableArgument
  G_GLOBAL_VALUE: meansGlobalAddress
  llvm.threadlocal.address: passOperandOn
  llvm.va_copy: copyVariableArguments(4)

expansions:
  # A register of the machine holds one value.
  meansFreeze: |
    %dst = * source, other
    =>
    if not isRegister(source) or isRegister(other) or spelling(other) != "$zero":
      decline
    %dst = G_FREEZE source
