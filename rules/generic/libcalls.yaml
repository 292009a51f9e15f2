# What `libcall()` calls: the routines of libgcc or compiler-rt, and of the C library.
records:
  export Routine: [operation opcode, routine text]
  # `test` says how the routine's result compares with zero.
  export Comparison: [relation predicate, routine text, test predicate]

define:
  export integerMode(t): '"qi" if bits(t) == 8 else "hi" if bits(t) == 16 else "si" if bits(t) == 32 else "di" if bits(t) == 64 else "ti"'
  export floatMode(t): >-
    "hf" if bits(t) == 16 else "sf" if bits(t) == 32 else "df" if bits(t) == 64 else "xf" if bits(t) == 80 else "tf"
  export longDoubleBits: 128
  mathSuffix(t): '"f" if bits(t) == 32 else "" if bits(t) == 64 else "l" if bits(t) == longDoubleBits else "f128"'
  export intType: s32
  export shiftCountType: intType
  # Whether a result of two such floats comes in one register.
  export packsFloatPair(bits): false

  export integerRoutines: '[[G_MUL, "mul"], [G_SDIV, "div"], [G_UDIV, "udiv"], [G_SREM, "mod"], [G_UREM, "umod"]]'
  export softFloatRoutines: >-
    [[G_FADD, "add"], [G_FSUB, "sub"], [G_FMUL, "mul"], [G_FDIV, "div"],
     [G_STRICT_FADD, "add"], [G_STRICT_FSUB, "sub"], [G_STRICT_FMUL, "mul"], [G_STRICT_FDIV, "div"]]
  # A chip's library may lack these where the chip has an instruction, which is mostly named so.
  export strictMnemonics: '[[G_STRICT_FADD, "ADD"], [G_STRICT_FSUB, "SUB"], [G_STRICT_FMUL, "MUL"], [G_STRICT_FDIV, "DIV"]]'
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

  # Each routine's answer to a NaN makes its own relation false, so the opposite test gives an unordered predicate.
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
  G_SHL, G_LSHR, G_ASHR: callShift
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV: callSoftFloat
  G_FREM, G_FMA, G_FSQRT, G_FPOW, G_STRICT_FREM, G_STRICT_FMA, G_STRICT_FSQRT: callMath
  G_FEXP10: callPowerOfTen
  G_FEXP, G_FEXP2, G_FLOG, G_FLOG2, G_FLOG10: callMath
  G_FSIN, G_FCOS, G_FTAN, G_FSINH, G_FCOSH, G_FTANH, G_FASIN, G_FACOS, G_FATAN, G_FATAN2: callMath
  G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM: callMath
  G_FMINIMUMNUM, G_FMAXIMUMNUM: callMinMaxNumber
  G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN: callMath
  G_LROUND, G_LLROUND, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT: callRounding
  G_FPEXT, G_FPTRUNC, G_FPTOSI, G_FPTOUI, G_SITOFP, G_UITOFP: callConversion
  G_FPOWI: callWithExponent("__powi" + floatMode(0) + "2") if hasRoutine("__powidf2") else powerOfConvertedExponent
  G_FLDEXP, G_STRICT_FLDEXP: callScaling
  G_FMODF: callWithSecondResult("modf", type(0))
  G_FFREXP: callSplitting
  G_FSINCOS: callSineAndCosine
  G_FCMP: callComparison
  G_MEMCPY: callMemory("memcpy")
  G_MEMMOVE: callMemory("memmove")
  G_MEMSET: callMemory("memset")
  G_BZERO: callMemory("bzero") if hasRoutine("bzero") else fillWithZeros
  G_GET_FPENV, G_GET_FPMODE: callToReadEnvironment
  G_SET_FPENV, G_SET_FPMODE, G_RESET_FPENV, G_RESET_FPMODE: callToWriteEnvironment

expansions:
  export routineIn(table): |
    for entry in table:
      if entry.operation == opcode:
        return entry.routine
    refuse "the runtime library has no routine for " + opcode

  export callWithOperands(name, kind, resultKind = kind): |
    %dst = * operands...
    =>
    let arguments = []
    for operand in operands:
      let arguments = arguments + [Argument(operand, kind)]
    %dst = callLibrary(name, arguments, Result(type(0), resultKind), true)

  export callConversion: |
    if opcode in [G_FPEXT, G_FPTRUNC]:
      return callWithOperands(("__extend" if opcode == G_FPEXT else "__trunc") + floatMode(1) + floatMode(0) + "2", "float")
    let kind = "unsigned" if opcode in [G_FPTOUI, G_UITOFP] else "signed"
    if opcode in [G_FPTOSI, G_FPTOUI]:
      return callWithOperands(("__fixuns" if kind == "unsigned" else "__fix") + floatMode(1) + integerMode(0), "float", kind)
    return callWithOperands(("__floatun" if kind == "unsigned" else "__float") + integerMode(1) + floatMode(0), kind, "float")

  callShift: |
    %dst = G_SHL|G_LSHR|G_ASHR %x, %amount
    =>
    let name = "__" + routineIn([[G_SHL, "ashl"], [G_LSHR, "lshr"], [G_ASHR, "ashr"]]) + integerMode(0) + "3"
    let kind = "signed" if opcode == G_ASHR else "unsigned"
    %dst = callLibrary(name, [Argument(%x, kind), Argument(zext(%amount, shiftCountType), "signed")], Result(type(0), kind), true)

  export callSoftFloat: |
    return callWithOperands("__" + routineIn(softFloatRoutines) + floatMode(0) + "3", "float")

  mathRoutine(name, t): |
    if not hasMathFor(t):
      refuse "the platform's C library has no `" + name + "` for floats of " + bits(t) + " bits"
    return name + mathSuffix(t)

  callPowerOfTen: |
    %dst = G_FEXP10 %x
    =>
    if hasRoutine("exp10"):
      return callMath
    elif hasRoutine("__exp10") and bits(0) <= 64:
      return callWithOperands("__exp10" + mathSuffix(0), "float")
    %dst = G_FPOW 10.0, %x

  # Without the routine, a NaN gives way to the other operand first.
  callMinMaxNumber: |
    %dst = G_FMINIMUMNUM|G_FMAXIMUMNUM %x, %y
    =>
    if hasRoutine(routineIn(mathFunctions)):
      return callMath
    if not hasFlag("nnan"):
      %x = G_SELECT G_FCMP(floatpred(uno), %x, %x), %y, %x
      %y = G_SELECT G_FCMP(floatpred(uno), %y, %y), %x, %y
    %dst = (G_FMINIMUM if opcode == G_FMINIMUMNUM else G_FMAXIMUM) %x, %y

  # A double holds every result that a float is rounded from.
  callScaling: |
    %dst = G_FLDEXP|G_STRICT_FLDEXP %x, %n
    =>
    if bits(0) != 32 or hasRoutine("ldexpf"):
      return callWithExponent(mathRoutine("ldexp", 0))
    elif opcode == G_STRICT_FLDEXP:
      refuse "the platform's C library has no `ldexpf`, and there is no strict conversion to a wider format"
    %dst = G_FPTRUNC G_FLDEXP(G_FPEXT:s64(%x), %n)

  callSplitting: |
    %fraction, %exponent = G_FFREXP %x
    =>
    if bits(0) != 32 or hasRoutine("frexpf"):
      return callWithSecondResult("frexp", intType)
    %wide, %exponent = G_FFREXP G_FPEXT:s64(%x)
    %fraction = G_FPTRUNC %wide

  fillWithZeros: |
    G_BZERO %to, %length, isTail
    =>
    G_MEMSET %to, const(s8, 0), %length, isTail :: mem

  callMath: |
    return callWithOperands(mathRoutine(routineIn(mathFunctions), 0), "float")

  callRounding: |
    return callWithOperands(mathRoutine(routineIn(roundingFunctions), 1), "float", "signed")

  callWithExponent(name): |
    %dst = * %x, %n
    =>
    ; An exponent of `limit` takes any float to zero or infinity.
    let limit = 1 << (20 if bits(intType) >= 32 or bits(0) > 64 else 12)
    if bits(%n) > bits(intType) and log2(limit) < bits(intType) - 1 and opcode != G_FPOWI:
      %n = trunc(G_SMAX(G_SMIN(%n, limit), -limit), intType)
    if bits(%n) > bits(intType):
      refuse "the library takes the exponent as an int"
    %dst = callLibrary(name, [Argument(%x, "float"), Argument(sext(%n, intType), "signed")], Result(type(0), "float"), true)

  callWithSecondResult(name, stored): |
    %first, %second = * %x
    =>
    let slot = stackSlot(stored)
    %first = callLibrary(mathRoutine(name, 0),
      [Argument(%x, "float"), Argument(slot.address, "any")], Result(type(0), "float"))
    %second = sext(loadFrom(slot), type(0) if opcode == G_FMODF else type(1))

  callSineAndCosine: |
    %sine, %cosine = G_FSINCOS %x
    =>
    if hasRoutine("__sincos_stret") and bits(0) <= 64:
      return callForPair("__sincos" + mathSuffix(0) + "_stret", %x)
    elif not hasRoutine("sincos"):
      return sineAndCosine
    let sine = stackSlot(type(0))
    let cosine = stackSlot(type(0))
    callLibrary(mathRoutine("sincos", 0),
      [Argument(%x, "float"), Argument(sine.address, "any"), Argument(cosine.address, "any")])
    return loadFrom(sine), loadFrom(cosine)

  # A routine of one float that gives a structure of two.
  callForPair(name, %x): |
    if packsFloatPair(bits(%x)):
      return split(callLibrary(name, [Argument(%x, "float")], Result(scalar(2 * bits(%x)), "float")), type(%x))
    elif length(floatResultRegisters(bits(%x))) < 2:
      return sineAndCosine
    return callForResults(name, [Argument(%x, "float")], [Result(type(%x), "float"), Result(type(%x), "float")])

  export callComparison: |
    %dst = G_FCMP condition, %x, %y
    =>
    if condition in [floatpred(false), floatpred(true)]:
      return const(type(0), 1 if condition == floatpred(true) else 0)
    elif condition == floatpred(ueq):
      return zext(G_OR(softCompare("eq", intpred(eq), %x, %y), softCompare("unord", intpred(ne), %x, %y)), type(0))
    elif condition == floatpred(one):
      return zext(G_AND(softCompare("eq", intpred(ne), %x, %y), softCompare("unord", intpred(eq), %x, %y)), type(0))
    for entry in softComparisons:
      if entry.relation == condition:
        return zext(softCompare(entry.routine, entry.test, %x, %y), type(0))
    refuse "the runtime library has no routine for " + condition

  export softCompare(routine, test, %x, %y): |
    %order = callLibrary("__" + routine + floatMode(%x) + "2",
      [Argument(%x, "float"), Argument(%y, "float")], Result(intType, "signed"))
    return G_ICMP(test, %order, 0)

  # The last operand says whether the call may be a tail call.
  callMemory(name): |
    * operands...
    =>
    let count = length(operands) - 1
    let arguments = []
    for operand in sublist(operands, 0, count - 1):
      let arguments = arguments + [Argument(operand, "any")]
    let arguments = arguments + [Argument(zext(operands[count - 1], scalar(bits(0))), "any")]
    callLibrary(name, arguments, [], operands[count] != 0, [] if opcode == G_BZERO else [operands[0]])

  callToReadEnvironment: |
    let slot = stackSlot(type(0))
    callLibrary(routineIn(environmentFunctions), [Argument(slot.address, "any")])
    return loadFrom(slot)

  # The C library takes the address -1 for the default environment.
  callToWriteEnvironment: |
    * operands...
    =>
    if length(operands) == 0:
      if not takesMinusOneAsDefault:
        refuse "the platform's C library keeps its default environment in an object of its own"
      %address:p0 = G_INTTOPTR const(scalar(bits(p0)), -1)
    else:
      let slot = stackSlot(type(0))
      storeTo(slot, operands[0])
      %address = slot.address
    callLibrary(routineIn(environmentFunctions), [Argument(%address, "any")], [], length(operands) == 0)
