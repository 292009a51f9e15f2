# The AAPCS, and the routines of its run-time ABI. Those take floats in integer registers even where others do not.
define:
  hasEabiRoutines: environment in ["eabi", "eabihf", "gnueabi", "gnueabihf", "musleabi", "musleabihf", "android"]
  asksForHardFloats: >-
    environment in ["eabihf", "gnueabihf", "musleabihf"] if option("float-abi") == "default" else option("float-abi") == "hard"
  passesFloatsInVfp: asksForHardFloats and hasSingles

  replace integerArgumentRegisters(bits): "[$r0, $r1, $r2, $r3]"
  replace integerResultRegisters(bits): "[$r0, $r1, $r2, $r3]"
  replace floatArgumentRegisters(bits): >-
    [] if not passesFloatsInVfp or bits > 64 else [$d0, $d1, $d2, $d3, $d4, $d5, $d6, $d7] if bits == 64 else
    [$s0, $s1, $s2, $s3, $s4, $s5, $s6, $s7, $s8, $s9, $s10, $s11, $s12, $s13, $s14, $s15]
  replace floatResultRegisters(bits): floatArgumentRegisters(bits)
  replace floatSlotBits(bits): max(bits, 32)
  # No routine takes floats of two sizes, which would share these registers.
  replace argumentWays(bits, kind, earlier): >-
    [] if kind == "float" and passesFloatsInVfp and anyOf(earlier, it.kind == "float" and bits(it.type) != bits) else
    (inFloatRegister(floatArgumentRegisters(bits), bits, kind) if kind == "float" and passesFloatsInVfp
     else inIntegerRegisters(bits, 2 if bits > 32 else 1))
    + (onStack(4, 8 if bits > 32 else 4) if bits <= 64 else [])
  replace stackStoreAlignBytes(t): 4
  replace longDoubleBits: 64
  replace isLibraryFloat(i): type(i) in [s32, s64]

  floatLetter(t): '"h" if bits(t) == 16 else "f" if bits(t) == 32 else "d"'
  integerLetters(t, isUnsigned): ("u" if isUnsigned else "") + ("i" if bits(t) == 32 else "l")
  eabiComparisons: >-
    [[floatpred(oeq), "eq", intpred(ne)], [floatpred(une), "eq", intpred(eq)],
     [floatpred(olt), "lt", intpred(ne)], [floatpred(uge), "lt", intpred(eq)],
     [floatpred(ole), "le", intpred(ne)], [floatpred(ugt), "le", intpred(eq)],
     [floatpred(ogt), "gt", intpred(ne)], [floatpred(ule), "gt", intpred(eq)],
     [floatpred(oge), "ge", intpred(ne)], [floatpred(ult), "ge", intpred(eq)],
     [floatpred(uno), "un", intpred(ne)], [floatpred(ord), "un", intpred(eq)]]
  # Elsewhere halves have the routines of GNU's library, which also take integer registers.
  hasEabiHalves: environment in ["eabi", "eabihf", "android"]

opcodes:
  G_SDIV, G_UDIV, G_SREM, G_UREM:
    - expandFor(callDivision, s32, s64) when hasEabiRoutines and (type(0) == s64 or not hasDivision)

expansions:
  replace beginCall(stackBytes): |
    ADJCALLSTACKDOWN roundUp(stackBytes, 8), 0, always, implicit-def $sp, implicit $sp

  replace finishCall(symbol, registers, stackBytes): |
    if long-calls:
      refuse "LLVM's selector makes no long call"
    let operands = [symbol, "csr_aapcs", implicit-def $lr, implicit $sp, registers]
    if isThumb:
      tBL always, operands
    else:
      BL operands
    ADJCALLSTACKUP roundUp(stackBytes, 8), -1, always, implicit-def $sp, implicit $sp

  # A quotient of words has a routine of its own. The others give the quotient and then the remainder.
  callDivision: |
    results... = * %a, %b
    =>
    let kind = "unsigned" if opcode in [G_UDIV, G_UREM, G_UDIVREM] else "signed"
    let name = "__aeabi_" + integerLetters(0, kind == "unsigned") + "div"
    if bits(0) == 32 and opcode in [G_SDIV, G_UDIV]:
      return callWithOperands(name, kind)
    %quotient, %remainder = callForResults(name + "mod", [Argument(%a, kind), Argument(%b, kind)],
      [Result(type(0), kind), Result(type(0), kind)])
    return divisionResults(%quotient, %remainder)

  callEabi(name): |
    return callWithOperands("__aeabi_" + name, "any")

  callFormatChange: |
    if min(bits(0), bits(1)) == 16 and max(bits(0), bits(1)) == 32 and not hasEabiHalves:
      return callWithOperands("__gnu_" + floatLetter(1) + "2" + floatLetter(0) + "_ieee", "any")
    return callEabi(floatLetter(1) + "2" + floatLetter(0)) if hasEabiRoutines else callConversion

  compareByEabi: |
    %dst = G_FCMP condition, %x, %y
    =>
    if condition == floatpred(ueq):
      return zext(G_OR(eabiTest("eq", intpred(ne), %x, %y), eabiTest("un", intpred(ne), %x, %y)), type(0))
    elif condition == floatpred(one):
      return zext(G_OR(eabiTest("gt", intpred(ne), %x, %y), eabiTest("lt", intpred(ne), %x, %y)), type(0))
    for entry in eabiComparisons:
      if entry.relation == condition:
        return zext(eabiTest(entry.routine, entry.test, %x, %y), type(0))
    return callComparison

  compareByGnu: |
    %dst = G_FCMP condition, %x, %y
    =>
    if condition != floatpred(one):
      return callComparison
    %dst = zext(G_OR(softCompare("gt", intpred(sgt), %x, %y), softCompare("lt", intpred(slt), %x, %y)), type(0))

  # The routines give 0 or 1.
  eabiTest(routine, test, %x, %y): |
    %holds = callLibrary("__aeabi_" + floatLetter(%x) + "cmp" + routine, [Argument(%x, "any"), Argument(%y, "any")], Result(s32, "any"))
    return trunc(%holds, s1) if test == intpred(ne) else G_ICMP(test, %holds, 0)

libcalls:
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV:
    callEabi(floatLetter(0) + routineIn(softFloatRoutines)) if hasEabiRoutines else callSoftFloat
  G_FCMP: compareByEabi if hasEabiRoutines else compareByGnu
  G_FPEXT, G_FPTRUNC: callFormatChange
  G_FPTOSI, G_FPTOUI: >-
    callEabi(floatLetter(1) + "2" + integerLetters(0, opcode == G_FPTOUI) + "z") if hasEabiRoutines else callConversion
  G_SITOFP, G_UITOFP: callEabi(integerLetters(1, opcode == G_UITOFP) + "2" + floatLetter(0)) if hasEabiRoutines else callConversion
