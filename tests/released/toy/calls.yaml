define:
  integerArgumentRegisters(bits): "[$r0, $r1, $r2, $r3]"
  integerResultRegisters(bits): "[$r0, $r1]"
  intType: s16
expansions:
  beginCall(stackBytes): |
    ADJCALLSTACKDOWN stackBytes
  finishCall(symbol, registers, stackBytes): |
    CALL symbol, registers
    ADJCALLSTACKUP stackBytes
