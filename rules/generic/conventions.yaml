# Calling conventions. For each argument and each result a target lists the ways to pass it, and the first with room
# is taken. docs/runtime-calls.md describes them.
records:
  Way: ["among [physical]", slot type, bank int, multiple int, overflows bool, stride int, roomBytes int, boundary int, form Form]
  # A value's parts in the order of memory: the first go in these registers, and the others on the stack.
  Placed: ["holders [physical]", way Way, stackOffset int]

enums:
  Form: [words, float, stack, memory]

define:
  # Ways. Each is a list of one way, or of none, so that `+` puts them in order.
  export inRegisters(registers, slot, bank = 0, multiple = 1, overflows = false):
    '[Way(registers, slot, bank, multiple, overflows, 1, 0, 1, "words")]'
  export inFloatRegister(registers, bits, kind, bank = 1, stride = 1): >-
    [Way(registers, scalar(floatSlotBits(bits)), bank, stride, false, stride, 0, 1, "float")]
    if kind == "float" and length(registers) > 0 else []
  export onStack(slotBytes, alignBytes = slotBytes):
    '[Way([], scalar(min(8 * slotBytes, registerBits)), 0, 1, true, 1, slotBytes, alignBytes, "stack")]'
  export inMemory(addressRegister = $noreg): '[Way([addressRegister], p0, 0, 1, false, 1, 0, 1, "memory")]'

  # `earlier` lists the arguments before this one, each as a `Result`.
  export argumentWays(bits, kind, earlier): >-
    inFloatRegister(floatArgumentRegisters(bits), bits, kind) + inIntegerRegisters(bits)
  export resultWays(bits, kind): usualResultWays(bits, kind)
  # The room below the first argument on the stack, which is the callee's.
  export reservedStackBytes: 0

  # What most conventions are made of: registers for values of so many bits, in the order of their use.
  export integerArgumentRegisters(bits): "[]"
  export integerResultRegisters(bits): "[]"
  export floatArgumentRegisters(bits): "[]"
  export floatResultRegisters(bits): "[]"
  # The width of the register that holds an integer of at most `registerBits`.
  export integerSlotBits(bits): registerBits
  # The width of the register that holds a float. The bits above a narrower one are all set.
  export floatSlotBits(bits): bits
  # Whether an integer that is narrower than its place is extended by its sign. `kind` is "signed" or "unsigned".
  export extendsArgumentBySign(bits, kind): kind == "signed"
  export inIntegerRegisters(bits, multiple = 1, overflows = false): >-
    inRegisters(integerArgumentRegisters(wordBitsFor(bits)), scalar(wordBitsFor(bits)), 0, multiple, overflows)
    if bits <= 2 * registerBits else []
  export usualResultWays(bits, kind): >-
    inFloatRegister(floatResultRegisters(bits), bits, kind)
    + inRegisters(integerResultRegisters(wordBitsFor(bits)), scalar(wordBitsFor(bits)))

  wordBitsFor(bits): integerSlotBits(min(bits, registerBits))
  partCount(way, t): roundUp(bits(t), bits(way.slot)) / bits(way.slot)
  export inOrderOfMemory(parts): reversedList(parts) if isBigEndian else parts

expansions:
  # The place of each value, and last a place whose offset is the end of those on the stack.
  placesFor(values, areResults): |
    let places = []
    let taken = [0, 0, 0, 0]
    let end = reservedStackBytes
    for position in range(0, length(values)):
      let value = values[position]
      let earlier = sublist(values, 0, position)
      let ways = resultWays(bits(value.type), value.kind) if areResults else argumentWays(bits(value.type), value.kind, earlier)
      let place = Placed([], inMemory()[0], -1)
      for way in ways:
        if place.stackOffset < 0:
          let first = roundUp(taken[way.bank], way.multiple) if way.form in ["words", "float"] else 0
          let holders = sublist(way.among, first, first + partCount(way, value.type))
          let spilled = partCount(way, value.type) - length(holders)
          let next = first
          if way.form == "memory":
            let place = Placed(way.among, way, 0)
          elif way.form == "stack":
            let place = Placed([], way, roundUp(end, way.boundary))
            let end = place.stackOffset + roundUp(roundUp(bits(value.type), 8) / 8, way.roomBytes)
          elif spilled == 0 or way.overflows and length(holders) > 0:
            let place = Placed(holders, way, end)
            let end = end + spilled * bits(way.slot) / 8
            let next = first + length(holders) * way.stride
          if way.form in ["words", "float"]:
            let taken = sublist(taken, 0, way.bank) + [next] + sublist(taken, way.bank + 1, length(taken))
      if place.stackOffset < 0:
        refuse "the calling convention has no place for " + ("a result" if areResults else "an argument") + " of type " + value.type
      let places = places + [place]
    return places + [Placed([], inMemory()[0], end)]

  reversedList(entries): |
    let reversed = []
    for entry in entries:
      let reversed = [entry] + reversed
    return reversed

  # An argument in parts of its way's slot, in the order of memory.
  partsOf(argument, way): |
    %value = argument.value
    let whole = scalar(partCount(way, %value) * bits(way.slot))
    if way.form == "float":
      return [boxedFloat(%value)]
    elif bits(%value) == bits(way.slot) or way.form == "stack" and bits(%value) > bits(way.slot):
      return [%value]
    elif argument.kind in ["float", "any"]:
      %value = cast(%value, whole)
    else:
      %value = sext(%value, whole) if extendsArgumentBySign(bits(%value), argument.kind) else zext(%value, whole)
    return inOrderOfMemory(split(%value, way.slot))

  export boxedFloat(%x): |
    let slot = scalar(floatSlotBits(bits(%x)))
    return %x if bits(slot) == bits(%x) else G_OR(anyext(%x, slot), ~ones(bits(%x)))
