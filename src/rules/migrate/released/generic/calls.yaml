# Calls of the runtime library. A target describes its calling convention by replacing the entries of `define`,
# and the expansions `beginCall` and `finishCall`.
define:
  # The registers for values of that many bits, in the order of their use. A float that has none goes as an integer.
  integerArgumentRegisters(bits): "[]"
  integerResultRegisters(bits): "[]"
  floatArgumentRegisters(bits): "[]"
  floatResultRegisters(bits): "[]"
  # The width of the register that holds a float. The bits above a narrower one are all set.
  floatSlotBits(bits): bits
  # The room for an argument that is passed on the stack whatever registers are free, or else 0.
  stackArgumentBytes(bits, kind): 0
  # The room for an argument that finds no register. With 0 such a call is refused.
  stackSlotBytes(bits): 0
  stackArgumentAlignBytes(roomBytes): 1
  # Whether the integer registers that are left take a float that finds none of its own, and the low word of a pair.
  fillsIntegerRegisters: false
  # Whether a value of two words starts in an even register.
  alignsRegisterPairs: false
  # Whether the callee gets the address of a copy.
  isPassedByReference(bits): false
  # Whether a result that is too large for its registers is written to an address, which is in the register named
  # here or else the first argument.
  returnsInMemory: false
  resultAddressRegister: $noreg
  # The width of the register that holds an integer of at most `registerBits`.
  integerSlotBits(bits): registerBits
  # Whether an integer that is narrower than its register is extended by its sign. `kind` is "signed" or "unsigned".
  extendsArgumentBySign(bits, kind): kind == "signed"
  # The return that a call just before it may replace by `finishTailCall`. Empty if the call must stay a call.
  tailCallReturn: '""'
  mayJump(result): >-
    tailCallReturn != "" and attribute("disable-tail-calls") != "true" and (length(result) == 0 or hook("returnsValue"))
  roomOnStack(argument): >-
    stackSlotBytes(bits(argument[0])) if argument[1] == "stack" else stackArgumentBytes(bits(argument[0]), argument[1])
  comesInFloatRegister(result): result[1] == "float" and length(floatResultRegisters(bits(result[0]))) > 0
  integerRegistersOf(result): integerResultRegisters(integerSlotBits(min(bits(result[0]), registerBits)))
  isTooLargeForRegisters(result): >-
    bits(result[0]) > length(integerRegistersOf(result)) * registerBits and not comesInFloatRegister(result)

expansions:
  # What precedes the copies into the argument registers.
  beginCall(stackBytes): |
    refuse "the target describes no calling convention"

  # The call and what follows it. `registers` are its implicit operands.
  finishCall(symbol, registers, stackBytes): |
    refuse "the target describes no calling convention"

  finishTailCall(symbol, registers): |
    refuse "the target describes no tail calls"

  # Each argument is [value, kind], and `result` is [type, kind] or empty. A kind is "float", "signed", "unsigned", or
  # "any" if the callee ignores the bits above the value. `isLast` says that the call's result is the instruction's.
  # `echoed` lists an argument that the callee returns although the instruction has no result.
  callLibrary(name, arguments, result = [], isLast = false, echoed = []): |
    if anyOf(arguments, isPassedByReference(bits(it[0]))):
      let arguments = withReferences(arguments)
      let isLast = false
    if not returnsInMemory or length(result) == 0 or not isTooLargeForRegisters(result):
      return makeCall(name, arguments, [], result, isLast, echoed)
    let slot = stackSlot(result[0])
    if resultAddressRegister == $noreg:
      makeCall(name, [[slot[0], "any"]] + arguments, [], [], false, [])
    else:
      makeCall(name, arguments, [[resultAddressRegister, slot[0]]], [], false, [])
    return loadFrom(slot)

  # Each argument has a copy of its own, since the callee may change it.
  withReferences(arguments): |
    let passed = []
    for argument in arguments:
      if isPassedByReference(bits(argument[0])):
        let slot = stackSlot(type(argument[0]))
        storeTo(slot, argument[0])
        let argument = [slot[0], "any"]
      let passed = passed + [argument]
    return passed

  makeCall(name, arguments, otherCopies, result, isLast, echoed): |
    if stackSlotBytes(registerBits) > 0:
      let arguments = withOverflow(arguments)
    let copies = placeArguments(arguments) + otherCopies
    let outputs = resultRegisters(result)
    let stackBytes = stackOffsets(arguments)[length(arguments)] if anyOf(arguments, roomOnStack(it) > 0) else 0
    let returned = outputs if length(echoed) == 0 else resultRegisters([type(echoed[0]), "any"])
    let isTail = isLast and stackBytes == 0 and mayJump(result) and hook("takeReturn", tailCallReturn, returned, echoed)
    if not isTail:
      beginCall(stackBytes)
      storeArguments(arguments)
    let registers = []
    for copy in copies:
      copyTo(copy[0], copy[1])
      let registers = registers + [implicitUse(copy[0])]
    if isTail:
      hook("setHeader", "frameInfo.hasTailCall", true)
      finishTailCall("&" + name, registers)
      return [] if length(result) == 0 else undef(result[0])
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
      let size = bits(argument[0])
      let floatRegisters = length(floatArgumentRegisters(size)) if argument[1] == "float" else 0
      if floatCount < floatRegisters:
        let floatCount = floatCount + 1
      elif floatRegisters > 0 and not fillsIntegerRegisters:
        let argument = [argument[0], "stack"]
      elif roomOnStack(argument) == 0:
        let words = roundUp(size, registerBits) / registerBits
        if alignsRegisterPairs and words == 2 and used % 2 == 1:
          let passed = passed + [[undef(word), "any"]]
          let used = used + 1
        let free = length(integerArgumentRegisters(registerBits)) - used
        if words <= free:
          let used = used + words
        elif free > 0 and fillsIntegerRegisters:
          let parts = argumentWords(argument[0], argument[1])
          let passed = passed + [[parts[0], "any"]]
          let argument = [parts[1], "stack"]
          let used = used + 1
        elif size < min(registerBits, 8 * stackSlotBytes(size)):
          let argument = [argumentWords(argument[0], argument[1])[0], "stack"]
        else:
          let argument = [argument[0], "stack"]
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
        %value = arguments[index][0]
        %address = G_PTR_ADD COPY:p0(stackPointer), stackOffsets(arguments)[index]
        G_STORE %value, %address :: access("store", type(%value), 1, 0)

  # A list of [register, value].
  placeArguments(arguments): |
    let copies = []
    let floatCount = 0
    for argument in arguments:
      let floatRegisters = floatArgumentRegisters(bits(argument[0]))
      if argument[1] == "float" and floatCount < length(floatRegisters):
        let copies = copies + [[floatRegisters[floatCount], boxedFloat(argument[0])]]
        let floatCount = floatCount + 1
      elif roomOnStack(argument) == 0:
        for word in argumentWords(argument[0], argument[1]):
          let registers = integerArgumentRegisters(bits(word))
          if length(copies) - floatCount >= length(registers):
            refuse "the arguments of this call do not fit in registers"
          let copies = copies + [[registers[length(copies) - floatCount], word]]
    return copies

  boxedFloat(%x): |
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
      return [floatResultRegisters(bits(result[0]))[0]]
    elif isTooLargeForRegisters(result):
      refuse "a result of this size is returned in memory"
    return sublist(integerRegistersOf(result), 0, roundUp(bits(result[0]), registerBits) / registerBits)

  readResult(result, outputs): |
    let slot = scalar(integerSlotBits(min(bits(result[0]), registerBits)))
    if comesInFloatRegister(result):
      let slot = scalar(floatSlotBits(bits(result[0])))
    let words = []
    for output in outputs:
      %word:slot = COPY output
      let words = words + [%word]
    return slice(pack(scalar(length(words) * bits(slot)), words), 0, result[0])
