# The stack, the constant pool, jump tables and variable arguments.
records:
  # An object in the frame, and what it holds.
  export Slot: [address register, held type, name text]

define:
  # The register that the lowerings of the stack opcodes move. The stack grows down.
  export stackPointer: $noreg
  export naturalAlignBytes(t): min(nextPow2(roundUp(bits(t), 8) / 8), 16)
  export accessTo(slot, kind): access(kind, slot.held, naturalAlignBytes(slot.held), 0, slot.name)
  alignWithin(slot, offset): (offset | naturalAlignBytes(slot.held)) & -(offset | naturalAlignBytes(slot.held))
  export addressInteger: scalar(bits(p0))
  # Where the bits from `low` on lie in memory. They are within one lane.
  byteOffsetOf(low, size, whole): >-
    (low + (elementBits(whole) - size - 2 * (low % elementBits(whole)) if isBigEndian else 0)) / 8

lowerings:
  G_DYN_STACKALLOC: allocateOnStack
  G_STACKSAVE: saveStackPointer
  G_STACKRESTORE: restoreStackPointer
  G_VAARG: nextVariableArgument
  G_BRJT: jumpThroughTable

expansions:
  export stackSlot(valueType): |
    let name = stackObject(roundUp(bits(valueType), 8) / 8, naturalAlignBytes(valueType))
    return Slot(G_FRAME_INDEX:p0(name), valueType, name)

  export loadFrom(slot): |
    %value:slot.held = G_LOAD slot.address :: accessTo(slot, "load")
    return %value

  export storeTo(slot, %value): |
    G_STORE %value, slot.address :: accessTo(slot, "store")

  # For vectors that a target can load but cannot make in registers.
  export throughStack(parts, resultType): |
    let slot = stackSlot(resultType)
    let offset = 0
    for part in parts:
      if not isUndef(part):
        G_STORE part, G_PTR_ADD(slot.address, offset) :: access("store", type(part), alignWithin(slot, offset), 0)
      let offset = offset + bits(part) / 8
    return loadFrom(slot)

  # The other way round. Any bits past the end of the whole are undefined.
  export partsThroughStack(%whole, partType, count): |
    let slot = stackSlot(scalar(max(bits(%whole), count * bits(partType))))
    storeTo(Slot(slot.address, type(%whole), slot.name), %whole)
    let unit = element(type(%whole)) if isBigEndian and bits(partType) > elementBits(type(%whole)) else partType
    let parts = []
    for position in range(0, count):
      let units = []
      for low in range(position * bits(partType), (position + 1) * bits(partType), bits(unit)):
        let offset = byteOffsetOf(low, bits(unit), type(%whole))
        %unit:unit = G_LOAD G_PTR_ADD(slot.address, offset) :: access("load", unit, alignWithin(slot, offset), 0)
        let units = units + [%unit]
      let parts = parts + [pack(partType, units)]
    return parts

  export buildOnStack: |
    %dst = G_BUILD_VECTOR lanes...
    =>
    %dst = throughStack(lanes, type(0))

  export castOnStack: |
    %dst = G_BITCAST %x
    =>
    %dst = throughStack([%x], type(0))

  export loadFromPool: |
    %dst = G_CONSTANT|G_FCONSTANT pattern
    =>
    %dst = loadPoolEntry(pattern, type(0))

  export loadPoolEntry(entry, entryType): |
    %address:p0 = G_CONSTANT_POOL poolConstant(entry, entryType, naturalAlignBytes(entryType))
    %value:entryType = G_LOAD %address :: access("invariant load", entryType, naturalAlignBytes(entryType), 0, "constant-pool")
    return %value

  checkStackPointer: |
    if stackPointer == $noreg:
      refuse "the target names no stack pointer"
    needsPlatform

  # Where the stack pointer goes for a `G_DYN_STACKALLOC`.
  export loweredStackPointer: |
    %dst = G_DYN_STACKALLOC %size, align
    =>
    checkStackPointer
    if hasAttribute("split-stack"):
      refuse "a split stack may have to grow by a new segment"
    %top = G_SUB G_PTRTOINT:addressInteger(COPY:type(0)(stackPointer)), zext(%size, addressInteger)
    %dst = G_INTTOPTR G_AND(%top, -max(align, 1))

  allocateOnStack: |
    if hasAttribute("probe-stack"):
      refuse "the target cannot probe the stack by `" + attribute("probe-stack") + "`"
    %top = loweredStackPointer
    copyTo(stackPointer, %top)
    return %top

  saveStackPointer: |
    checkStackPointer
    return COPY:type(0)(stackPointer)

  restoreStackPointer: |
    G_STACKRESTORE %saved
    =>
    checkStackPointer
    copyTo(stackPointer, %saved)

  # For a list that is one pointer into slots of a pointer's size.
  export nextVariableArgument: |
    %dst = G_VAARG %list, align
    =>
    needsPlatform
    let slotBytes = bits(p0) / 8
    %next:p0 = G_LOAD %list :: access("load", p0, slotBytes, 0)
    if align > 1:
      %next = G_PTRMASK G_PTR_ADD(%next, const(addressInteger, align - 1)), const(addressInteger, -align)
    %after = G_PTR_ADD %next, const(addressInteger, roundUp(bits(0), bits(p0)) / 8)
    G_STORE %after, %list :: access("store", p0, slotBytes, 0)
    %dst = G_LOAD %next :: access("load", type(0), min(naturalAlignBytes(0), max(align, 1)), 0)

  export copyVariableArguments(listBytes): |
    * %to, %from
    =>
    needsPlatform
    let list = p0 if 8 * listBytes == bits(p0) else scalar(8 * listBytes)
    %state:list = G_LOAD %from :: access("load", list, bits(p0) / 8, 0)
    G_STORE %state, %to :: access("store", list, bits(p0) / 8, 0)

  jumpThroughTable: |
    G_BRINDIRECT jumpTableTarget

  export jumpTableTarget: |
    G_BRJT %table, _, %index
    =>
    let kind = header("jumpTable.kind")
    if not kind in ["block-address", "label-difference32", "label-difference64", "custom32"]:
      refuse "jump tables of this kind are not supported"
    let entry = p0 if kind == "block-address" else s64 if kind == "label-difference64" else s32
    %address = G_PTR_ADD %table, G_SHL(zext(%index, addressInteger), log2(bits(entry) / 8))
    %target:entry = G_LOAD %address :: access("load", entry, bits(entry) / 8, 0, "jump-table")
    if matches(kind, "label-difference*"):
      return G_PTR_ADD(%table, sext(%target, addressInteger))
    return G_INTTOPTR:p0(sext(%target, addressInteger)) if kind == "custom32" else %target

  export loadField(%base, offset, fieldType): |
    %value:fieldType = G_LOAD G_PTR_ADD(%base, offset) :: access("load", fieldType, min(naturalAlignBytes(fieldType), 8), 0)
    return %value

  export storeField(%base, offset, %value): |
    G_STORE %value, G_PTR_ADD(%base, offset) :: access("store", type(%value), min(naturalAlignBytes(%value), 8), 0)
