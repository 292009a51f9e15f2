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
  # The width of the register that holds an integer of at most `registerBits`.
  integerSlotBits(bits): registerBits
  # Whether an integer that is narrower than its register is extended by its sign. `kind` is "signed" or "unsigned".
  extendsArgumentBySign(bits, kind): kind == "signed"
  # The return that a call just before it may replace by `finishTailCall`. Empty if the call must stay a call.
  tailCallReturn: '""'
  mayJump(result): >-
    tailCallReturn != "" and attribute("disable-tail-calls") != "true" and (length(result) == 0 or hook("returnsValue"))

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
    let copies = placeArguments(arguments)
    let outputs = resultRegisters(result)
    let stackBytes = 0
    for argument in arguments:
      let stackBytes = stackBytes + stackArgumentBytes(bits(argument[0]), argument[1])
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

  storeArguments(arguments): |
    let offset = 0
    for argument in arguments:
      let size = stackArgumentBytes(bits(argument[0]), argument[1])
      if size > 0:
        G_STORE argument[0], G_PTR_ADD(COPY:p0(stackPointer), offset) :: access("store", type(argument[0]), 1, 0)
      let offset = offset + size

  # A list of [register, value].
  placeArguments(arguments): |
    let copies = []
    let floatCount = 0
    for argument in arguments:
      let floatRegisters = floatArgumentRegisters(bits(argument[0]))
      if argument[1] == "float" and floatCount < length(floatRegisters):
        let copies = copies + [[floatRegisters[floatCount], boxedFloat(argument[0])]]
        let floatCount = floatCount + 1
      elif stackArgumentBytes(bits(argument[0]), argument[1]) == 0:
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
    let size = bits(result[0])
    if result[1] == "float" and length(floatResultRegisters(size)) > 0:
      return [floatResultRegisters(size)[0]]
    let registers = integerResultRegisters(integerSlotBits(min(size, registerBits)))
    if size > length(registers) * registerBits:
      refuse "a result of this size is returned in memory"
    return sublist(registers, 0, roundUp(size, registerBits) / registerBits)

  readResult(result, outputs): |
    let slot = scalar(integerSlotBits(min(bits(result[0]), registerBits)))
    if result[1] == "float" and length(floatResultRegisters(bits(result[0]))) > 0:
      let slot = scalar(floatSlotBits(bits(result[0])))
    let words = []
    for output in outputs:
      %word:slot = COPY output
      let words = words + [%word]
    return slice(pack(scalar(length(words) * bits(slot)), words), 0, result[0])
