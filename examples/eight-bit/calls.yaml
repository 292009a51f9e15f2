# Values go byte by byte in two registers and then in the zero page. What is left goes on a stack in memory.
define:
  byteRegisters: "[$a, $x, $z0, $z1, $z2, $z3, $z4, $z5, $z6, $z7, $z8, $z9, $z10, $z11, $z12, $z13]"
  replace argumentWays(bits, kind, earlier): inRegisters(byteRegisters, s8) + onStack(1)
  replace resultWays(bits, kind): inRegisters(byteRegisters, s8)
  replace intType: s16
  replace shiftCountType: s8
  replace longDoubleBits: 64
  replace isLibraryFloat(i): type(i) in [s32, s64]

  # The same from the routine's side, for `run` and `verify`.
  replace calleeWordRegisters: >-
    [[$a], [$x], [$z0], [$z1], [$z2], [$z3], [$z4], [$z5], [$z6], [$z7], [$z8], [$z9], [$z10], [$z11], [$z12], [$z13]]
  replace calleeWordResults: calleeWordRegisters
  replace calleeWidestInWords: 64
  replace keptRegisters: '["sp"]'

meanings:
  JSR: meansCall
  ADJCALLSTACKDOWN: meansCallStart
  ADJCALLSTACKUP: meansCallEnd

expansions:
  replace beginCall(stackBytes): |
    ADJCALLSTACKDOWN stackBytes
  replace finishCall(symbol, registers, stackBytes): |
    JSR symbol, registers
    ADJCALLSTACKUP stackBytes
