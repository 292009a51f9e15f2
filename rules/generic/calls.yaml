# Calls of the runtime library. A target replaces `beginCall` and `finishCall`, and the ways in conventions.yaml.
enums:
  # How a value is passed. With "any" the callee ignores the bits above it.
  export Passing: [float, signed, unsigned, any]

records:
  export Argument: [value register, kind Passing]
  export Result: [type type, kind Passing]
  Copy: [value register, to physical]

define:
  # The return that a call just before it may replace by `finishTailCall`. Empty if the call must stay a call.
  export tailCallReturn: '""'
  mayJump(results): >-
    tailCallReturn != "" and attribute("disable-tail-calls") != "true" and (length(results) == 0 or returnsValue)
  # What is known of the alignment of an argument on the stack.
  export stackStoreAlignBytes(t): 1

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
    let passed = []
    for position in range(0, length(arguments)):
      let argument = arguments[position]
      let ways = argumentWays(bits(argument.value), argument.kind, shapesOf(passed))
      if length(ways) > 0 and ways[0].form == "memory":
        ; Each argument has a copy of its own, since the callee may change it.
        let slot = stackSlot(type(argument.value))
        storeTo(slot, argument.value)
        let argument = Argument(slot.address, "any")
        let isLast = false
      let passed = passed + [argument]
    if length(result) == 0:
      return callWithPlaces(name, passed, [], [], isLast, echoed)
    let place = placesFor([result], true)[0]
    if place.way.form != "memory":
      return callWithPlaces(name, passed, [], [result], isLast, echoed)[0]
    let slot = stackSlot(result.type)
    if place.holders[0] == $noreg:
      callWithPlaces(name, [Argument(slot.address, "any")] + passed, [], [], false, [])
    else:
      callWithPlaces(name, passed, [Copy(slot.address, place.holders[0])], [], false, [])
    return loadFrom(slot)

  # Gives a list of the results, which all come in registers.
  export callForResults(name, arguments, results): |
    needsPlatform
    return callWithPlaces(name, arguments, [], results, false, [])

  shapesOf(arguments): |
    let shapes = []
    for argument in arguments:
      let shapes = shapes + [Result(type(argument.value), argument.kind)]
    return shapes

  callWithPlaces(name, arguments, otherCopies, results, isLast, echoed): |
    let places = placesFor(shapesOf(arguments), false)
    let stackBytes = places[length(arguments)].stackOffset
    let parts = []
    let copies = []
    for position in range(0, length(arguments)):
      let parts = parts + [partsOf(arguments[position], places[position].way)]
      for part in range(0, length(places[position].holders)):
        let copies = copies + [Copy(parts[position][part], places[position].holders[part])]
    let outputs = outputsOf(results)
    let returned = outputs if length(echoed) == 0 else outputsOf([Result(type(echoed[0]), "any")])
    let isTail = isLast and stackBytes == 0 and mayJump(results) and takeReturn(tailCallReturn, returned, echoed)
    if not isTail:
      beginCall(stackBytes)
      for position in range(0, length(arguments)):
        storeParts(sublist(parts[position], length(places[position].holders), length(parts[position])), places[position])
    let registers = []
    for copy in copies + otherCopies:
      copyTo(copy.to, copy.value)
      let registers = registers + [implicitUse(copy.to)]
    if isTail:
      setHeader("frameInfo.hasTailCall", true)
      finishTailCall("&" + name, registers)
      return [] if length(results) == 0 else [undef(results[0].type)]
    for output in outputs:
      let registers = registers + [implicitDef(output)]
    finishCall("&" + name, registers, stackBytes)
    return readResults(results)

  storeParts(parts, place): |
    let offset = place.stackOffset
    for %part in parts:
      G_STORE %part, G_PTR_ADD(COPY:p0(stackPointer), offset) :: access("store", type(%part), stackStoreAlignBytes(%part), 0)
      let offset = offset + bits(%part) / 8

  outputsOf(results): |
    let outputs = []
    for place in placesFor(results, true):
      if place.way.form == "memory" and length(place.holders) > 0:
        refuse "several results cannot come in memory"
      let outputs = outputs + place.holders
    return outputs

  readResults(results): |
    let places = placesFor(results, true)
    let values = []
    for position in range(0, length(results)):
      let slot = places[position].way.slot
      let words = []
      for output in places[position].holders:
        %word:slot = COPY output
        let words = words + [%word]
      let values = values + [slice(pack(scalar(length(words) * bits(slot)), inOrderOfMemory(words)), 0, results[position].type)]
    return values
