# What `libcall()` calls: the routines of libgcc or compiler-rt, and of the C library.
define:
  integerMode(t): '"qi" if bits(t) == 8 else "hi" if bits(t) == 16 else "si" if bits(t) == 32 else "di" if bits(t) == 64 else "ti"'
  floatMode(t): >-
    "hf" if bits(t) == 16 else "sf" if bits(t) == 32 else "df" if bits(t) == 64 else "xf" if bits(t) == 80 else "tf"
  longDoubleBits: 128
  mathSuffix(t): '"f" if bits(t) == 32 else "" if bits(t) == 64 else "l" if bits(t) == longDoubleBits else "f128"'
  intType: s32

  integerRoutines: '[[G_MUL, "mul"], [G_SDIV, "div"], [G_UDIV, "udiv"], [G_SREM, "mod"], [G_UREM, "umod"]]'
  softFloatRoutines: >-
    [[G_FADD, "add"], [G_FSUB, "sub"], [G_FMUL, "mul"], [G_FDIV, "div"],
     [G_STRICT_FADD, "add"], [G_STRICT_FSUB, "sub"], [G_STRICT_FMUL, "mul"], [G_STRICT_FDIV, "div"]]
  # A chip's library may lack these where the chip has an instruction, which is mostly named so.
  strictMnemonics: '[[G_STRICT_FADD, "ADD"], [G_STRICT_FSUB, "SUB"], [G_STRICT_FMUL, "MUL"], [G_STRICT_FDIV, "DIV"]]'
  mathFunctions: >-
    [[G_FREM, "fmod"], [G_FMA, "fma"], [G_FSQRT, "sqrt"], [G_FPOW, "pow"],
     [G_STRICT_FREM, "fmod"], [G_STRICT_FMA, "fma"], [G_STRICT_FSQRT, "sqrt"],
     [G_FEXP, "exp"], [G_FEXP2, "exp2"], [G_FEXP10, "exp10"], [G_FLOG, "log"], [G_FLOG2, "log2"], [G_FLOG10, "log10"],
     [G_FSIN, "sin"], [G_FCOS, "cos"], [G_FTAN, "tan"], [G_FSINH, "sinh"], [G_FCOSH, "cosh"], [G_FTANH, "tanh"],
     [G_FASIN, "asin"], [G_FACOS, "acos"], [G_FATAN, "atan"], [G_FATAN2, "atan2"],
     [G_FMINNUM, "fmin"], [G_FMAXNUM, "fmax"], [G_FMINIMUM, "fminimum"], [G_FMAXIMUM, "fmaximum"],
     [G_FMINIMUMNUM, "fminimum_num"], [G_FMAXIMUMNUM, "fmaximum_num"],
     [G_FCEIL, "ceil"], [G_FFLOOR, "floor"], [G_FRINT, "rint"], [G_FNEARBYINT, "nearbyint"],
     [G_INTRINSIC_TRUNC, "trunc"], [G_INTRINSIC_ROUND, "round"], [G_INTRINSIC_ROUNDEVEN, "roundeven"]]
  roundingFunctions: >-
    [[G_LROUND, "lround"], [G_LLROUND, "llround"], [G_INTRINSIC_LRINT, "lrint"], [G_INTRINSIC_LLRINT, "llrint"]]
  environmentFunctions: >-
    [[G_GET_FPENV, "fegetenv"], [G_SET_FPENV, "fesetenv"], [G_RESET_FPENV, "fesetenv"],
     [G_GET_FPMODE, "fegetmode"], [G_SET_FPMODE, "fesetmode"], [G_RESET_FPMODE, "fesetmode"]]

  # [predicate, routine, how its result compares with zero]. Each routine's answer to a NaN makes its own relation
  # false, so the opposite test gives an unordered predicate.
  softComparisons: >-
    [[floatpred(oeq), "eq", intpred(eq)], [floatpred(une), "ne", intpred(ne)],
     [floatpred(olt), "lt", intpred(slt)], [floatpred(uge), "lt", intpred(sge)],
     [floatpred(ole), "le", intpred(sle)], [floatpred(ugt), "le", intpred(sgt)],
     [floatpred(ogt), "gt", intpred(sgt)], [floatpred(ule), "gt", intpred(sle)],
     [floatpred(oge), "ge", intpred(sge)], [floatpred(ult), "ge", intpred(slt)],
     [floatpred(uno), "unord", intpred(ne)], [floatpred(ord), "unord", intpred(eq)]]

libcalls:
  G_MUL, G_SDIV, G_SREM: callWithOperands("__" + routineIn(integerRoutines) + integerMode(0) + "3", "signed")
  G_UDIV, G_UREM: callWithOperands("__" + routineIn(integerRoutines) + integerMode(0) + "3", "unsigned")
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV: callSoftFloat
  G_FREM, G_FMA, G_FSQRT, G_FPOW, G_STRICT_FREM, G_STRICT_FMA, G_STRICT_FSQRT: callMath
  G_FEXP, G_FEXP2, G_FEXP10, G_FLOG, G_FLOG2, G_FLOG10: callMath
  G_FSIN, G_FCOS, G_FTAN, G_FSINH, G_FCOSH, G_FTANH, G_FASIN, G_FACOS, G_FATAN, G_FATAN2: callMath
  G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM: callMath
  G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN: callMath
  G_LROUND, G_LLROUND, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT: callRounding
  G_FPEXT: callWithOperands("__extend" + floatMode(1) + floatMode(0) + "2", "float")
  G_FPTRUNC: callWithOperands("__trunc" + floatMode(1) + floatMode(0) + "2", "float")
  G_FPTOSI: callWithOperands("__fix" + floatMode(1) + integerMode(0), "float", "signed")
  G_FPTOUI: callWithOperands("__fixuns" + floatMode(1) + integerMode(0), "float", "unsigned")
  G_SITOFP: callWithOperands("__float" + integerMode(1) + floatMode(0), "signed", "float")
  G_UITOFP: callWithOperands("__floatun" + integerMode(1) + floatMode(0), "unsigned", "float")
  G_FPOWI: callWithExponent("__powi" + floatMode(0) + "2")
  G_FLDEXP, G_STRICT_FLDEXP: callWithExponent("ldexp" + mathSuffix(0))
  G_FMODF: callWithSecondResult("modf", type(0))
  G_FFREXP: callWithSecondResult("frexp", intType)
  G_FSINCOS: callSineAndCosine
  G_FCMP: callComparison
  G_MEMCPY: callMemory("memcpy")
  G_MEMMOVE: callMemory("memmove")
  G_MEMSET: callMemory("memset")
  G_BZERO: callMemory("bzero")
  G_GET_FPENV, G_GET_FPMODE: callToReadEnvironment
  G_SET_FPENV, G_SET_FPMODE, G_RESET_FPENV, G_RESET_FPMODE: callToWriteEnvironment

expansions:
  routineIn(table): |
    for entry in table:
      if entry[0] == opcode:
        return entry[1]

  callWithOperands(name, kind, resultKind = kind): |
    %dst = * operands...
    =>
    let arguments = []
    for operand in operands:
      let arguments = arguments + [[operand, kind]]
    %dst = callLibrary(name, arguments, [type(0), resultKind], true)

  callSoftFloat: |
    return callWithOperands("__" + routineIn(softFloatRoutines) + floatMode(0) + "3", "float")

  callMath: |
    return callWithOperands(routineIn(mathFunctions) + mathSuffix(0), "float")

  callRounding: |
    return callWithOperands(routineIn(roundingFunctions) + mathSuffix(1), "float", "signed")

  callWithExponent(name): |
    %dst = * %x, %n
    =>
    ; Far less than an int of 32 bits takes any float to zero or infinity.
    if bits(%n) > bits(intType) and bits(intType) >= 32 and opcode != G_FPOWI:
      %n = trunc(G_SMAX(G_SMIN(%n, 1 << 20), -1 << 20), intType)
    if bits(%n) > bits(intType):
      refuse "the library takes the exponent as an int"
    %dst = callLibrary(name, [[%x, "float"], [sext(%n, intType), "signed"]], [type(0), "float"], true)

  callWithSecondResult(name, stored): |
    %first, %second = * %x
    =>
    let slot = stackSlot(stored)
    %first = callLibrary(name + mathSuffix(0), [[%x, "float"], [slot[0], "any"]], [type(0), "float"])
    %second = sext(loadFrom(slot), type(0) if opcode == G_FMODF else type(1))

  callSineAndCosine: |
    %sine, %cosine = G_FSINCOS %x
    =>
    let slots = [stackSlot(type(0)), stackSlot(type(0))]
    callLibrary("sincos" + mathSuffix(0), [[%x, "float"], [slots[0][0], "any"], [slots[1][0], "any"]])
    return loadFrom(slots[0]), loadFrom(slots[1])

  callComparison: |
    %dst = G_FCMP condition, %x, %y
    =>
    if condition in [floatpred(false), floatpred(true)]:
      return const(type(0), 1 if condition == floatpred(true) else 0)
    elif condition == floatpred(ueq):
      %holds = G_OR softCompare("eq", intpred(eq), %x, %y), softCompare("unord", intpred(ne), %x, %y)
    elif condition == floatpred(one):
      %holds = G_AND softCompare("eq", intpred(ne), %x, %y), softCompare("unord", intpred(eq), %x, %y)
    for entry in softComparisons:
      if entry[0] == condition:
        %holds = softCompare(entry[1], entry[2], %x, %y)
    %dst = zext(%holds, type(0))

  softCompare(routine, test, %x, %y): |
    %order = callLibrary("__" + routine + floatMode(%x) + "2", [[%x, "float"], [%y, "float"]], [intType, "signed"])
    return G_ICMP(test, %order, 0)

  # The last operand says whether the call may be a tail call.
  callMemory(name): |
    * operands...
    =>
    let count = length(operands) - 1
    let arguments = []
    for operand in sublist(operands, 0, count - 1):
      let arguments = arguments + [[operand, "any"]]
    let arguments = arguments + [[zext(operands[count - 1], scalar(bits(0))), "any"]]
    callLibrary(name, arguments, [], operands[count] != 0, [] if opcode == G_BZERO else [operands[0]])

  callToReadEnvironment: |
    let slot = stackSlot(type(0))
    callLibrary(routineIn(environmentFunctions), [[slot[0], "any"]])
    return loadFrom(slot)

  # The C library takes the address -1 for the default environment.
  callToWriteEnvironment: |
    * operands...
    =>
    if length(operands) == 0:
      %address:p0 = G_INTTOPTR const(scalar(bits(p0)), -1)
    else:
      let slot = stackSlot(type(0))
      storeTo(slot, operands[0])
      %address = slot[0]
    callLibrary(routineIn(environmentFunctions), [[%address, "any"]], [], length(operands) == 0)
