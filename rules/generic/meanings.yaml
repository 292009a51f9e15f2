# What the stack opcodes and calls of the runtime library do, for `gisel run` and `gisel verify`. The legalizer does
# not read this.
#
# A call is given from the callee's view. It takes only the C types from calls.yaml and libcalls.yaml, so that a
# mistake there shows. A target gives its call opcodes the meanings below and replaces the definitions.
#
# Registers whose names start with `model_` are no machine's. They hold what a meaning has to say besides its results.
define:
  # Each row is [register, root, offset, bits], where `#` stands for a number.
  export registerLayouts: "[]"
  # The roots that a routine leaves as they are, such as "x19".
  export keptRegisters: "[]"
  # The roots that hold one value throughout, such as a thread pointer.
  export constantRegisters: "[]"
  # The pairs of address spaces that have no byte in common.
  export separateAddressSpaces: "[]"
  # The header's keys that are `false` where denormals are flushed: for operands and results of 32 bits, and of others.
  export denormalModeKeys: "[]"

  # The registers that a routine takes its arguments from, in order, each as the list of its names.
  export calleeWordRegisters: "[]"
  export calleeFloatRegisters(bits): "[]"
  export calleeWordResults: sublist(calleeWordRegisters, 0, 2)
  export calleeFloatResult(bits): calleeFloatRegisters(bits)[0]
  # The room that a float has on the stack, or 0 if it comes in registers.
  export calleeStackBytes(bits): 0
  # The register of the float at this position, after so many floats and words; empty if it comes as an integer.
  export calleeFloatRegister(bits, position, floats, words): >-
    calleeFloatRegisters(bits)[floats] if floats < length(calleeFloatRegisters(bits)) else []
  # Whether a float in a register of its own uses up words all the same.
  export calleeFloatsTakeWords: false
  # Whether a value of two words starts at an even register.
  export calleeAlignsPairs: false
  export calleeFirstWordMultiple(bits): 2 if calleeAlignsPairs and bits > registerBits else 1
  # A wider value comes by its address.
  export calleeWidestInWords: 2 * registerBits
  # The room below the first word on the stack, which the routine may write.
  export calleeOwnStackBytes: 0
  # Whether an `int` or `unsigned` fills a wider register with its sign.
  export calleeExtendsInt: false
  # Whether a conversion between a half and a float of that width passes the half as an integer.
  export calleeTakesHalfAsInteger(otherBits): false
  # Whether a result of two such floats is in one register.
  export calleePacksPair(bits): false
  # Whether the routine keeps all the registers in a call's mask.
  export calleeKeeps(mask, name): true
  # Whether the pages of a dynamic allocation must be touched.
  export mustProbeStack: attribute("probe-stack") != ""

  # A parameter or a result is [type, isFloat].
  export cInteger(bits): "[scalar(bits), false]"
  cFloat(bits): "[scalar(bits), true]"
  cInt: cInteger(bits(intType))
  export cPointer: "[p0, false]"
  cLong: cInteger(32 if os == "windows" else bits(p0))
  cFloatBeside(bits, otherBits): cInteger(16) if bits == 16 and calleeTakesHalfAsInteger(otherBits) else cFloat(bits)
  isGivenAsFloat(result): result[1] and length(calleeFloatRegisters(bits(result[0]))) > 0
  cIntegerModes: '[["qi", 8], ["hi", 16], ["si", 32], ["di", 64], ["ti", 128]]'
  cFloatModes: '[["sf", 32], ["df", 64], ["tf", 128], ["xf", 80], ["hf", 16]]'
  cMathSuffixes: '[["", 64], ["f", 32], ["l", longDoubleBits]] + ([["f128", 128]] if hasGlibc else [])'
  cMathOfOne: >-
    [["sqrt", G_FSQRT], ["exp", G_FEXP], ["exp2", G_FEXP2], ["exp10", G_FEXP10], ["log", G_FLOG], ["log2", G_FLOG2],
     ["log10", G_FLOG10], ["sin", G_FSIN], ["cos", G_FCOS], ["tan", G_FTAN], ["asin", G_FASIN], ["acos", G_FACOS],
     ["atan", G_FATAN], ["sinh", G_FSINH], ["cosh", G_FCOSH], ["tanh", G_FTANH], ["ceil", G_FCEIL],
     ["floor", G_FFLOOR], ["trunc", G_INTRINSIC_TRUNC], ["round", G_INTRINSIC_ROUND],
     ["roundeven", G_INTRINSIC_ROUNDEVEN], ["rint", G_FRINT], ["nearbyint", G_FNEARBYINT]]
  cMathOfTwo: >-
    [["fmod", G_FREM], ["pow", G_FPOW], ["atan2", G_FATAN2], ["fmin", G_FMINNUM], ["fmax", G_FMAXNUM],
     ["fminimum", G_FMINIMUM], ["fmaximum", G_FMAXIMUM], ["fminimum_num", G_FMINIMUMNUM],
     ["fmaximum_num", G_FMAXIMUMNUM]]

meanings:
  G_STACKSAVE: meansStackSave
  G_STACKRESTORE: meansStackRestore
  G_DYN_STACKALLOC: meansStackAllocation

expansions:
  meansStackSave: |
    if stackPointer == $noreg:
      decline
    return COPY:type(0)(stackPointer)

  meansStackRestore: |
    * %saved
    =>
    if stackPointer == $noreg:
      decline
    copyTo(stackPointer, %saved)

  meansStackAllocation: |
    %dst = * %size, align
    =>
    %lowest = G_SUB cast(meansStackSave, scalar(bits(0))), zext(%size, scalar(bits(0)))
    %dst = cast(G_AND(%lowest, -max(align, 1)), type(0))
    if mustProbeStack:
      probeDownTo(%dst)
    copyTo(stackPointer, %dst)

  export meansProbedStackMove: |
    * %top, _...
    =>
    probeDownTo(%top)
    copyTo(stackPointer, %top)

  export probeDownTo(%top): |
    %bytes = G_SUB cast(COPY:p0(stackPointer), addressInteger), cast(%top, addressInteger)
    copyTo($model_probed_bytes, G_AND(G_ADD(%bytes, 15), -16))

  export meansIndirectJump: |
    * %target
    =>
    G_BRINDIRECT cast(%target, p0)

  export addressOfSymbol(name): |
    results... = * _...
    =>
    let isBesideCode = anyOf(["%const.*", "%jump-table.*", "blockaddress(*"], matches(name, it))
    if not (isBesideCode or matches(name, "@*") and not isThreadLocal(name)):
      decline
    return cast(G_GLOBAL_VALUE:p0(name), type(0))

  # The symbol of an operand that has just these target flags.
  export symbolUnder(flags, operand): |
    let prefix = "target-flags(" + flags + ") "
    let name = "" if isRegister(operand) else spelling(operand)
    return fields(name, prefix)[1] if matches(name, prefix + "*") else ""

  # A constant that holds the symbol's address.
  export tableEntryFor(name, pointer): |
    if not matches(name, "@*") or isThreadLocal(name):
      decline
    return G_GLOBAL_VALUE:pointer("%got " + name)

  # How far this thread's variable lies above a base, such as the thread pointer.
  export offsetOfThreadVariable(name, %base): |
    if not matches(name, "@*") or not isThreadLocal(name) or emulatesThreadStorage:
      decline
    return G_SUB(cast(G_GLOBAL_VALUE:p0(name), addressInteger), cast(%base, addressInteger))

  export meansThreadPointer: |
    return cast(G_GLOBAL_VALUE:p0("%thread"), type(0))

  # Where storage is emulated, only the runtime knows the address, from the variable's description.
  export meansGlobalAddress: |
    %dst = * symbol
    =>
    let name = spelling(symbol)
    if not matches(name, "@*") or not isThreadLocal(name) or not emulatesThreadStorage:
      decline
    let description = prefixedSymbol("__emutls_v.", symbolName(name))
    if description == "":
      decline
    %dst = G_PTR_ADD G_INTRINSIC:p0(@emutls, G_GLOBAL_VALUE:p0(description)), symbolOffset(name)

  export meansCall: |
    runRoutine(false)

  export meansTailCall(leave): |
    runRoutine(true)
    (leave) []

  # The area for arguments is an object of its own, which no other pointer reaches.
  export meansCallStart: |
    * bytes, rest...
    =>
    if anyOf(sublist(rest, 0, 1), it > 0) or bytes > 0 and length(routineNamed(callee)) == 0:
      decline
    copyTo($model_is_calling, const(s1, 1))
    if bytes > 0:
      copyTo($model_caller_stack, COPY:p0(stackPointer))
      copyTo(stackPointer, G_FRAME_INDEX:p0(stackObject(bytes, 16)))

  export meansCallEnd: |
    * bytes, rest...
    =>
    if anyOf(sublist(rest, 0, 1), it > 0) or bytes > 0 and length(routineNamed(callee(true))) == 0:
      decline
    copyTo($model_is_calling, const(s1, 0))
    if bytes > 0:
      copyTo(stackPointer, COPY:p0($model_caller_stack))

  # A routine is [operation, result, parameters], where the result is empty for `void`. The operation is an opcode, or
  # a word that `routineResult` knows. A routine that the platform lacks is empty.
  routineNamed(name): |
    let routine = ownRoutineNamed(name)
    if length(routine) > 0 or name == "":
      return routine
    let size = cInteger(bits(p0))
    if name in ["memcpy", "memmove"]:
      return [name, cPointer, [cPointer, cPointer, size]]
    elif name == "memset":
      return [name, cPointer, [cPointer, cInteger(8), size]]
    elif name in ["bzero", "__bzero"] and hasRoutine("bzero"):
      return ["bzero", [], [cPointer, size]]
    elif name in ["__emutls_get_address", "__tls_get_addr"]:
      return [name, cPointer, [cPointer]]
    elif name in ["__exp10", "__exp10f"] and hasRoutine("__exp10"):
      let t = cFloat(32 if name == "__exp10f" else 64)
      return [G_FEXP10, t, [t]]
    elif name in ["__sincos_stret", "__sincosf_stret"] and hasRoutine("__sincos_stret"):
      return ["sincos_stret", [], [cFloat(32 if name == "__sincosf_stret" else 64)]]
    return supportRoutineNamed(name) if matches(name, "__*") else mathRoutineNamed(name)

  # A target's own routines. Their operation is "own".
  export ownRoutineNamed(name): |
    return []

  export ownRoutineResult(name, arguments): |
    refuse "the target has no such routine"

  supportRoutineNamed(name): |
    for mode in cIntegerModes:
      if matches(name, "*" + mode[0] + "3"):
        let t = cInteger(mode[1])
        for it in [["mul", G_MUL], ["div", G_SDIV], ["udiv", G_UDIV], ["mod", G_SREM], ["umod", G_UREM]]:
          if name == "__" + it[0] + mode[0] + "3":
            return [it[1], t, [t, t]]
        for it in [["ashl", G_SHL], ["lshr", G_LSHR], ["ashr", G_ASHR]]:
          if name == "__" + it[0] + mode[0] + "3":
            return [it[1], t, [t, cInteger(bits(shiftCountType))]]
    for mode in cFloatModes:
      if matches(name, "*" + mode[0] + "*"):
        let routine = softFloatRoutineNamed(name, mode[0], cFloat(mode[1]))
        if length(routine) > 0:
          return routine
    return []

  softFloatRoutineNamed(name, mode, t): |
    for it in [["add", G_FADD], ["sub", G_FSUB], ["mul", G_FMUL], ["div", G_FDIV]]:
      if name == "__" + it[0] + mode + "3":
        return [it[1], t, [t, t]]
    for relation in ["eq", "ne", "lt", "le", "gt", "ge", "unord"]:
      if name == "__" + relation + mode + "2":
        return [relation, cInt, [t, t]]
    if name == "__powi" + mode + "2" and hasRoutine("__powidf2"):
      return [G_FPOWI, t, [t, cInt]]
    for other in cFloatModes:
      if name == "__extend" + mode + other[0] + "2" and other[1] > bits(t[0]):
        return [G_FPEXT, cFloat(other[1]), [cFloatBeside(bits(t[0]), other[1])]]
      elif name == "__trunc" + mode + other[0] + "2" and other[1] < bits(t[0]):
        return [G_FPTRUNC, cFloatBeside(other[1], bits(t[0])), [t]]
    for other in sublist(cIntegerModes, 2, 5):
      for it in [["__fix", G_FPTOSI], ["__fixuns", G_FPTOUI]]:
        if name == it[0] + mode + other[0]:
          return [it[1], cInteger(other[1]), [t]]
      for it in [["__float", G_SITOFP], ["__floatun", G_UITOFP]]:
        if name == it[0] + other[0] + mode:
          return [it[1], t, [cInteger(other[1])]]
    return []

  mathRoutineNamed(name): |
    for suffix in cMathSuffixes:
      let t = cFloat(suffix[1])
      for it in cMathOfOne:
        if name == it[0] + suffix[0] and hasRoutine(it[0]):
          return [it[1], t, [t]]
      for it in cMathOfTwo:
        if name == it[0] + suffix[0] and hasRoutine(it[0]):
          return [it[1], t, [t, t]]
      for it in [["fma", G_FMA, t, [t, t, t]], ["ldexp", G_FLDEXP, t, [t, cInt]],
                 ["lround", G_LROUND, cLong, [t]], ["llround", G_LLROUND, cInteger(64), [t]],
                 ["lrint", G_INTRINSIC_LRINT, cLong, [t]], ["llrint", G_INTRINSIC_LLRINT, cInteger(64), [t]],
                 ["modf", "modf", t, [t, cPointer]], ["frexp", "frexp", t, [t, cPointer]],
                 ["sincos", "sincos", [], [t, cPointer, cPointer]]]:
        ; The model forgets which temporary a pointer points to once it has been on the stack.
        let isFollowed = length(calleeWordRegisters) > 0 or not it[0] in ["modf", "frexp", "sincos"]
        if name == it[0] + suffix[0] and hasRoutine(it[0]) and hasRoutine(name) and isFollowed:
          return sublist(it, 1, 4)
    return []

  routineResult(operation, result, arguments): |
    let first = arguments[0]
    if operation in ["memcpy", "memmove"]:
      (G_MEMCPY if operation == "memcpy" else G_MEMMOVE) arguments, 0 :: access("store", s8, 1, 0), access("load", s8, 1, 0)
      return first
    elif operation in ["memset", "bzero"]:
      (G_MEMSET if operation == "memset" else G_BZERO) arguments, 0 :: access("store", s8, 1, 0)
      return first
    elif operation == "__emutls_get_address":
      return G_INTRINSIC:p0(@emutls, first)
    elif operation == "__tls_get_addr":
      return G_PTR_ADD(G_GLOBAL_VALUE:p0("%thread"), cast(first, addressInteger))
    elif operation == "sincos_stret":
      %sine, %cosine = G_FSINCOS first
      if calleePacksPair(bits(first)):
        giveRegister(calleeFloatResult(bits(first)), pack(scalar(2 * bits(first)), %sine, %cosine), false)
      else:
        giveRegister(calleeFloatRegisters(bits(first))[0], %sine, false)
        giveRegister(calleeFloatRegisters(bits(first))[1], %cosine, false)
      return first
    elif operation == "sincos":
      %sine, %cosine = G_FSINCOS first
      storeForCaller(%sine, arguments[1])
      storeForCaller(%cosine, arguments[2])
      return first
    elif operation in ["modf", "frexp"]:
      %value, %second:(type(first) if operation == "modf" else intType) = (G_FMODF if operation == "modf" else G_FFREXP) first
      storeForCaller(%second, arguments[1])
      return %value
    elif operation in ["eq", "ne", "lt", "le", "gt", "ge", "unord"]:
      ; Only the sign of the result is promised, so it is never 1 or -1.
      %isUnordered = G_FCMP floatpred(uno), first, arguments[1]
      %order = const(intType, 0)
      if operation != "unord":
        %order = G_SELECT G_FCMP(floatpred(ogt), first, arguments[1]), 2, %order
        %order = G_SELECT G_FCMP(floatpred(olt), first, arguments[1]), -2, %order
      return G_SELECT(%isUnordered, -2 if operation in ["gt", "ge"] else 2, %order)
    elif operation == "own":
      return ownRoutineResult(callee, arguments)
    %value:(result[0]) = (operation) arguments
    return %value

  storeForCaller(%value, %address): |
    G_STORE %value, %address :: access("store", type(%value), 1, 0)

  runRoutine(isTail): |
    * operands...
    =>
    let name = callee
    let routine = routineNamed(name)
    if length(routine) == 0 or not anyOf(operands, not isRegister(it) and calleeKeeps(spelling(it), name)):
      decline
    let result = routine[1]
    let isIndirect = length(result) > 0 and bits(result[0]) > calleeWidestInWords and not isGivenAsFloat(result)
    let arguments = takeArguments(([cPointer] if isIndirect else []) + routine[2])
    if calleeOwnStackBytes > 0 and not isTail:
      storeForCaller(undef(scalar(8 * calleeOwnStackBytes)), COPY:p0(stackPointer))
    if (calleeOwnStackBytes > 0 or length(calleeWordRegisters) == 0) and not isTail:
      ; An effect of the routine sees the caller's stack.
      copyTo(stackPointer, COPY:p0($model_caller_stack))
    overwriteRegisters
    if not isTail:
      copyTo($model_is_calling, const(s1, 0))
    %value = routineResult(routine[0], result, sublist(arguments, 1 if isIndirect else 0, length(arguments)))
    if isIndirect:
      storeForCaller(%value, arguments[0])
    elif length(result) > 0:
      giveResult(%value, result, isTail)

  # All but `keptRegisters` may have changed.
  export overwriteRegisters: |
    copyTo($model_routine, const(s1, 1))

  takeArguments(parameters): |
    let arguments = []
    let words = 0
    let floats = 0
    let offset = 0
    for parameter in parameters:
      let t = parameter[0]
      let count = roundUp(bits(t), registerBits) / registerBits
      let first = roundUp(words, calleeFirstWordMultiple(bits(t)))
      let floatRegister = calleeFloatRegister(bits(t), length(arguments), floats, first) if parameter[1] else []
      if parameter[1] and calleeStackBytes(bits(t)) > 0:
        %value = takeFromStack(offset, t)
        let offset = offset + calleeStackBytes(bits(t))
      elif length(floatRegister) > 0:
        %value = takeRegister(floatRegister, t)
        let floats = floats + 1
        let words = first + count if calleeFloatsTakeWords else words
      elif bits(t) > calleeWidestInWords:
        %value:t = G_LOAD takeWord(words, p0) :: access("load", t, 1, 0)
        let words = words + 1
      elif count > 1:
        let parts = []
        for position in range(first, first + count):
          let parts = parts + [takeWord(position, word)]
        %value = cast(pack(scalar(count * registerBits), inOrderOfMemory(parts)), t)
        let words = first + count
      elif calleeExtendsInt and parameter == cInt and bits(t) < registerBits:
        %value = trunc(G_ASSERT_SEXT(takeWord(words, word), bits(t)), t)
        let words = words + 1
      else:
        %value = takeWord(words, t)
        let words = words + 1
      let arguments = arguments + [%value]
    return arguments

  # The words that find no register are on the stack.
  takeWord(position, t): |
    let spilled = position - length(calleeWordRegisters)
    if spilled < 0:
      return takeRegister(calleeWordRegisters[position], t)
    return cast(takeFromStack(calleeOwnStackBytes + spilled * registerBits / 8, word), t)

  takeFromStack(offset, t): |
    %value:t = G_LOAD G_PTR_ADD(COPY:p0(stackPointer), offset) :: access("load", t, 1, 0)
    return %value

  # A register that the call does not list holds garbage, and so does any once the routine has used it.
  export takeRegister(names, t): |
    for name in names:
      if hasOperand(implicitUse(name)):
        %value:t = COPY name
        copyTo(name, undef(t))
        return %value
    return G_FREEZE(undef(t))

  giveResult(%value, result, isTail): |
    let size = bits(%value)
    if isGivenAsFloat(result):
      giveRegister(calleeFloatResult(size), %value, isTail)
    elif size > registerBits:
      let parts = inOrderOfMemory(split(%value, word))
      for position in range(0, length(parts)):
        giveRegister(calleeWordResults[position], parts[position], isTail)
    else:
      giveRegister(calleeWordResults[0], sext(%value, word) if calleeExtendsInt and result == cInt else %value, isTail)

  export giveRegister(names, %value, isTail): |
    for name in names:
      if isTail or hasOperand(implicitDef(name)):
        copyTo(name, %value)
        return
