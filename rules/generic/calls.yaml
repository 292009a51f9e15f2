# Calls of the runtime library. A target describes its calling convention by replacing the entries of `define`,
# and the expansions `beginCall` and `finishCall`.
enums:
  # How a value is passed. With "any" the callee ignores the bits above it.
  export Passing: [float, signed, unsigned, any, stack]

records:
  export Argument: [value register, kind Passing]
  export Result: [type type, kind Passing]
  Copy: [value register, to physical]

define:
  # The registers for values of that many bits, in the order of their use. A float that has none goes as an integer.
  export integerArgumentRegisters(bits): "[]"
  export integerResultRegisters(bits): "[]"
  export floatArgumentRegisters(bits): "[]"
  export floatResultRegisters(bits): "[]"
  # The width of the register that holds a float. The bits above a narrower one are all set.
  export floatSlotBits(bits): bits
  # The room for an argument that is passed on the stack whatever registers are free, or else 0.
  export stackArgumentBytes(bits, kind): 0
  # The room for an argument that finds no register. With 0 such a call is refused.
  export stackSlotBytes(bits): 0
  export stackArgumentAlignBytes(roomBytes): 1
  # Whether the integer registers that are left take a float that finds none of its own, and the low word of a pair.
  export fillsIntegerRegisters: false
  # Whether a value of two words starts in an even register.
  export alignsRegisterPairs: false
  # Whether the callee gets the address of a copy.
  export isPassedByReference(bits): false
  # Whether a result that is too large for its registers is written to an address, which is in the register named
  # here or else the first argument.
  export returnsInMemory: false
  export resultAddressRegister: $noreg
  # The width of the register that holds an integer of at most `registerBits`.
  export integerSlotBits(bits): registerBits
  # Whether an integer that is narrower than its register is extended by its sign. `kind` is "signed" or "unsigned".
  export extendsArgumentBySign(bits, kind): kind == "signed"
  # The return that a call just before it may replace by `finishTailCall`. Empty if the call must stay a call.
  export tailCallReturn: '""'
  mayJump(result): >-
    tailCallReturn != "" and attribute("disable-tail-calls") != "true" and (length(result) == 0 or returnsValue)
  roomOnStack(argument): >-
    stackSlotBytes(bits(argument.value)) if argument.kind == "stack"
    else stackArgumentBytes(bits(argument.value), argument.kind)
  comesInFloatRegister(result): result.kind == "float" and length(floatResultRegisters(bits(result.type))) > 0
  integerRegistersOf(result): integerResultRegisters(integerSlotBits(min(bits(result.type), registerBits)))
  isTooLargeForRegisters(result): >-
    bits(result.type) > length(integerRegistersOf(result)) * registerBits and not comesInFloatRegister(result)

expansions:
  # What precedes the copies into the argument registers.
  export beginCall(stackBytes): |
    refuse "the target describes no calling convention"

  # The call and what follows it. `registers` are its implicit operands.
  export finishCall(symbol, registers, stackBytes): |
    refuse "the target describes no calling convention"

  export finishTailCall(symbol, registers): |
    refuse "the target describes no tail calls"

  # `result` is a `Result`, or empty. `isLast` says that the call's result is the instruction's.
  # `echoed` lists an argument that the callee returns although the instruction has no result.
  export callLibrary(name, arguments, result = [], isLast = false, echoed = []): |
    needsPlatform
    if anyOf(arguments, isPassedByReference(bits(it.value))):
      let arguments = withReferences(arguments)
      let isLast = false
    if not returnsInMemory or length(result) == 0 or not isTooLargeForRegisters(result):
      return makeCall(name, arguments, [], result, isLast, echoed)
    let slot = stackSlot(result.type)
    if resultAddressRegister == $noreg:
      makeCall(name, [Argument(slot.address, "any")] + arguments, [], [], false, [])
    else:
      makeCall(name, arguments, [Copy(slot.address, resultAddressRegister)], [], false, [])
    return loadFrom(slot)

  # Each argument has a copy of its own, since the callee may change it.
  withReferences(arguments): |
    let passed = []
    for argument in arguments:
      if isPassedByReference(bits(argument.value)):
        let slot = stackSlot(type(argument.value))
        storeTo(slot, argument.value)
        let argument = Argument(slot.address, "any")
      let passed = passed + [argument]
    return passed

  makeCall(name, arguments, otherCopies, result, isLast, echoed): |
    if stackSlotBytes(registerBits) > 0:
      let arguments = withOverflow(arguments)
    let copies = placeArguments(arguments) + otherCopies
    let outputs = resultRegisters(result)
    let stackBytes = stackOffsets(arguments)[length(arguments)] if anyOf(arguments, roomOnStack(it) > 0) else 0
    let returned = outputs if length(echoed) == 0 else resultRegisters(Result(type(echoed[0]), "any"))
    let isTail = isLast and stackBytes == 0 and mayJump(result) and takeReturn(tailCallReturn, returned, echoed)
    if not isTail:
      beginCall(stackBytes)
      storeArguments(arguments)
    let registers = []
    for copy in copies:
      copyTo(copy.to, copy.value)
      let registers = registers + [implicitUse(copy.to)]
    if isTail:
      setHeader("frameInfo.hasTailCall", true)
      finishTailCall("&" + name, registers)
      return [] if length(result) == 0 else undef(result.type)
    for output in outputs:
      let registers = registers + [implicitDef(output)]
    finishCall("&" + name, registers, stackBytes)
    return [] if length(result) == 0 else readResult(result, outputs)

  # Gives the kind "stack" to what finds no register, and fills a register that a pair skips.
  withOverflow(arguments): |
    let passed = []
    let floatCount = 0
    let used = 0
    for argument in arguments:
      let size = bits(argument.value)
      let floatRegisters = length(floatArgumentRegisters(size)) if argument.kind == "float" else 0
      if floatCount < floatRegisters:
        let floatCount = floatCount + 1
      elif floatRegisters > 0 and not fillsIntegerRegisters:
        let argument = Argument(argument.value, "stack")
      elif roomOnStack(argument) == 0:
        let words = roundUp(size, registerBits) / registerBits
        if alignsRegisterPairs and words == 2 and used % 2 == 1:
          let passed = passed + [Argument(undef(word), "any")]
          let used = used + 1
        let free = length(integerArgumentRegisters(registerBits)) - used
        if words <= free:
          let used = used + words
        elif free > 0 and fillsIntegerRegisters:
          %low, %high = argumentWords(argument.value, argument.kind)
          let passed = passed + [Argument(%low, "any")]
          let argument = Argument(%high, "stack")
          let used = used + 1
        elif size < min(registerBits, 8 * stackSlotBytes(size)):
          let argument = Argument(argumentWords(argument.value, argument.kind)[0], "stack")
        else:
          let argument = Argument(argument.value, "stack")
      let passed = passed + [argument]
    return passed

  # Where each argument would lie on the stack, and last where they end.
  stackOffsets(arguments): |
    let offsets = []
    let end = 0
    for argument in arguments:
      let room = roomOnStack(argument)
      let start = roundUp(end, stackArgumentAlignBytes(room)) if room > 0 else end
      let offsets = offsets + [start]
      let end = start + room
    return offsets + [end]

  storeArguments(arguments): |
    for index in range(0, length(arguments)):
      if roomOnStack(arguments[index]) > 0:
        %value = arguments[index].value
        %address = G_PTR_ADD COPY:p0(stackPointer), stackOffsets(arguments)[index]
        G_STORE %value, %address :: access("store", type(%value), 1, 0)

  placeArguments(arguments): |
    let copies = []
    let floatCount = 0
    for argument in arguments:
      let floatRegisters = floatArgumentRegisters(bits(argument.value))
      if argument.kind == "float" and floatCount < length(floatRegisters):
        let copies = copies + [Copy(boxedFloat(argument.value), floatRegisters[floatCount])]
        let floatCount = floatCount + 1
      elif roomOnStack(argument) == 0:
        for word in argumentWords(argument.value, argument.kind):
          let registers = integerArgumentRegisters(bits(word))
          if length(copies) - floatCount >= length(registers):
            refuse "the arguments of this call do not fit in registers"
          let copies = copies + [Copy(word, registers[length(copies) - floatCount])]
    return copies

  export boxedFloat(%x): |
    let slot = scalar(floatSlotBits(bits(%x)))
    return %x if bits(slot) == bits(%x) else G_OR(anyext(%x, slot), ~ones(bits(%x)))

  argumentWords(%value, kind): |
    if bits(%value) > 2 * registerBits:
      refuse "an argument of this size is passed in memory"
    let slot = scalar(integerSlotBits(min(bits(%value), registerBits)))
    if bits(%value) >= bits(slot):
      return [%value] if bits(%value) == bits(slot) else split(%value, slot)
    elif kind in ["float", "any"]:
      return [anyext(%value, slot)]
    return [sext(%value, slot) if extendsArgumentBySign(bits(%value), kind) else zext(%value, slot)]

  resultRegisters(result): |
    if length(result) == 0:
      return []
    elif comesInFloatRegister(result):
      return [floatResultRegisters(bits(result.type))[0]]
    elif isTooLargeForRegisters(result):
      refuse "a result of this size is returned in memory"
    return sublist(integerRegistersOf(result), 0, roundUp(bits(result.type), registerBits) / registerBits)

  readResult(result, outputs): |
    let slot = scalar(integerSlotBits(min(bits(result.type), registerBits)))
    if comesInFloatRegister(result):
      let slot = scalar(floatSlotBits(bits(result.type)))
    let words = []
    for output in outputs:
      %word:slot = COPY output
      let words = words + [%word]
    return slice(pack(scalar(length(words) * bits(slot)), words), 0, result.type)
