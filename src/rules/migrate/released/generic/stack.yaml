# The stack, the constant pool, jump tables and variable arguments.
define:
  # The register that the lowerings of the stack opcodes move. The stack grows down.
  stackPointer: $noreg
  naturalAlignBytes(t): min(nextPow2(roundUp(bits(t), 8) / 8), 16)
  accessTo(slot, kind): access(kind, slot[1], naturalAlignBytes(slot[1]), 0, slot[2])
  alignWithin(slot, offset): (offset | naturalAlignBytes(slot[1])) & -(offset | naturalAlignBytes(slot[1]))
  addressInteger: scalar(bits(p0))

lowerings:
  G_DYN_STACKALLOC: allocateOnStack
  G_STACKSAVE: saveStackPointer
  G_STACKRESTORE: restoreStackPointer
  G_VAARG: nextVariableArgument
  G_BRJT: jumpThroughTable

expansions:
  # A new stack object, as [address, type, name].
  stackSlot(valueType): |
    let name = hook("stackObject", roundUp(bits(valueType), 8) / 8, naturalAlignBytes(valueType))
    return G_FRAME_INDEX:p0(name), valueType, name

  loadFrom(slot): |
    %value:(slot[1]) = G_LOAD slot[0] :: accessTo(slot, "load")
    return %value

  storeTo(slot, %value): |
    G_STORE %value, slot[0] :: accessTo(slot, "store")

  # For vectors that a target can load but cannot make in registers.
  throughStack(parts, resultType): |
    let slot = stackSlot(resultType)
    let offset = 0
    for part in parts:
      if not isUndef(part):
        G_STORE part, G_PTR_ADD(slot[0], offset) :: access("store", type(part), alignWithin(slot, offset), 0)
      let offset = offset + bits(part) / 8
    return loadFrom(slot)

  # The other way round. Any bits past the end of the whole are undefined.
  partsThroughStack(%whole, partType, count): |
    let slot = stackSlot(scalar(max(bits(%whole), count * bits(partType))))
    storeTo([slot[0], type(%whole), slot[2]], %whole)
    let parts = []
    for offset in range(0, count * bits(partType) / 8, bits(partType) / 8):
      %part:partType = G_LOAD G_PTR_ADD(slot[0], offset) :: access("load", partType, alignWithin(slot, offset), 0)
      let parts = parts + [%part]
    return parts

  buildOnStack: |
    %dst = G_BUILD_VECTOR lanes...
    =>
    %dst = throughStack(lanes, type(0))

  castOnStack: |
    %dst = G_BITCAST %x
    =>
    %dst = throughStack([%x], type(0))

  loadFromPool: |
    %dst = G_CONSTANT|G_FCONSTANT pattern
    =>
    %dst = loadPoolEntry(pattern, type(0))

  loadPoolEntry(entry, entryType): |
    %address:p0 = G_CONSTANT_POOL hook("poolConstant", entry, entryType, naturalAlignBytes(entryType))
    %value:entryType = G_LOAD %address :: access("invariant load", entryType, naturalAlignBytes(entryType), 0, "constant-pool")
    return %value

  checkStackPointer: |
    if stackPointer == $noreg:
      refuse "the target names no stack pointer"

  allocateOnStack: |
    %dst = G_DYN_STACKALLOC %size, align
    =>
    checkStackPointer
    %top = G_SUB G_PTRTOINT:addressInteger(COPY:type(0)(stackPointer)), zext(%size, addressInteger)
    %dst = G_INTTOPTR G_AND(%top, -max(align, 1))
    copyTo(stackPointer, %dst)

  saveStackPointer: |
    checkStackPointer
    return COPY:type(0)(stackPointer)

  restoreStackPointer: |
    G_STACKRESTORE %saved
    =>
    checkStackPointer
    copyTo(stackPointer, %saved)

  # For a list that is one pointer into slots of a pointer's size.
  nextVariableArgument: |
    %dst = G_VAARG %list, align
    =>
    let slotBytes = bits(p0) / 8
    %next:p0 = G_LOAD %list :: access("load", p0, slotBytes, 0)
    if align > 1:
      %next = G_PTRMASK G_PTR_ADD(%next, const(addressInteger, align - 1)), const(addressInteger, -align)
    %after = G_PTR_ADD %next, const(addressInteger, roundUp(bits(0), bits(p0)) / 8)
    G_STORE %after, %list :: access("store", p0, slotBytes, 0)
    %dst = G_LOAD %next :: access("load", type(0), min(naturalAlignBytes(0), max(align, 1)), 0)

  copyVariableArguments(listBytes): |
    * %to, %from
    =>
    let list = p0 if 8 * listBytes == bits(p0) else scalar(8 * listBytes)
    %state:list = G_LOAD %from :: access("load", list, bits(p0) / 8, 0)
    G_STORE %state, %to :: access("store", list, bits(p0) / 8, 0)

  jumpThroughTable: |
    G_BRINDIRECT jumpTableTarget

  jumpTableTarget: |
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
