# The switches of this table's calling convention, as the ways that stand for them.
define:
  replace argumentWays(bits, kind, earlier): >-
    inMemory if isPassedByReference(bits) else
    switchedStackWay(stackArgumentBytes(bits, kind)) + inFloatRegister(floatArgumentRegisters(bits), bits, kind)
    + ([] if kind == "float" and length(floatArgumentRegisters(bits)) > 0 and stackSlotBytes(bits) > 0 and not fillsIntegerRegisters
       else inIntegerRegisters(bits) if stackSlotBytes(bits) == 0
       else inIntegerRegisters(bits, 2 if alignsRegisterPairs and bits > registerBits else 1, fillsIntegerRegisters))
    + switchedStackWay(stackSlotBytes(bits))
  replace resultWays(bits, kind): usualResultWays(bits, kind) + (inMemory(resultAddressRegister) if returnsInMemory else [])
  switchedStackWay(roomBytes): onStack(roomBytes, stackArgumentAlignBytes(roomBytes)) if roomBytes > 0 else []
