# Buffer intrinsics. Their names describe their operands: after any data come the resource, an index if the name
# says `struct`, two offsets, a format if it says `tbuffer`, and the cache policy.
records:
  Offset: [variable register, fixed int]
  NameEndings: [ofIntrinsic text, ofOpcode text]

define:
  largestBufferOffset: 0x7FFFFF if gfx12-insts else 0xFFF
  isTypedBuffer: '"tbuffer" in intrinsic'
  convertsFormat: isTypedBuffer or matches(intrinsic, "*.format")
  words(count): vector(count, s32)
  # The type in which instruction selection expects a value of type `t`.
  bufferDataType(t): >-
    type(t) if bits(t) > 32 and bits(t) % 32 != 0 or selectsAsItIs(t) else
    scalar(bits(t)) if bits(t) <= 32 else words(bits(t) / 32)
  selectsAsItIs(t): >-
    bits(t) <= 64 if not isVector(t) else
    not hasPointers(t) and (elementBits(t) in [32, 64] or (elementBits(t) == 16 and bits(t) <= 64))
  bufferAtomics: >-
    [["swap", "SWAP"], ["cmpswap", "CMPSWAP"], ["add", "ADD"], ["sub", "SUB"], ["inc", "INC"], ["dec", "DEC"],
     ["smin", "SMIN"], ["umin", "UMIN"], ["smax", "SMAX"], ["umax", "UMAX"], ["and", "AND"], ["or", "OR"],
     ["xor", "XOR"], ["fadd", "FADD"], ["fmin", "FMIN"], ["fmax", "FMAX"], ["cond.sub.u32", "COND_SUB_U32"],
     ["sub.clamp.u32", "SUB_CLAMP_U32"]]

intrinsics:
  llvm.amdgcn.raw.*buffer.load, llvm.amdgcn.struct.*buffer.load, llvm.amdgcn.*.buffer.load.format:
    - expand(bufferLoad)
  llvm.amdgcn.*buffer.store, llvm.amdgcn.*.buffer.store.format:
    - expand(bufferStore)
  llvm.amdgcn.*.buffer.atomic.*:
    - expand(bufferAtomic)
  llvm.amdgcn.s.buffer.load:
    - expand(scalarBufferLoad)
  llvm.amdgcn.s.buffer.prefetch.data:
    - expand(scalarBufferPrefetch)
  llvm.amdgcn.make.buffer.rsrc:
    - expandFor(makeResource, p8)
    - unsupported("LLVM lowers buffer fat pointers before it translates IR")

expansions:
  # The operands that every buffer instruction ends with, from the intrinsic's operands after its data.
  bufferAddress(operands): |
    let isIndexed = matches(intrinsic, "llvm.amdgcn.struct.*")
    let at = 2 if isIndexed else 1
    let offsets = splitOffset(operands[at])
    let address = [cast(operands[0], words(4)), operands[1] if isIndexed else const(s32, 0), offsets.variable]
    let format = [operands[at + 2]] if isTypedBuffer else []
    let policy = operands[length(operands) - 1] & ones(32)
    return address + [operands[at + 1], offsets.fixed] + format + [policy, -1 if isIndexed else 0]

  # A register and an immediate. The register keeps a round number, which neighbouring accesses can share, but never
  # becomes negative by that: the range check would take it for a huge offset.
  splitOffset(%offset): |
    %base = %offset
    let total = 0
    if isConstant(%offset):
      %base = const(s32, 0)
      let total = constant(%offset)
    elif not gfx1250-insts:
      %base = baseOf(%offset)
      let total = offsetOf(%offset)
    let immediate = total & largestBufferOffset if total >= 0 else 0
    return Offset(G_ADD(cast(%base, s32), total - immediate), immediate)

  bufferOpcode(access, dataType, subwordNames): |
    let name = ("G_AMDGPU_TBUFFER_" if isTypedBuffer else "G_AMDGPU_BUFFER_") + access
    if convertsFormat:
      return name + ("_FORMAT_D16" if elementBits(dataType) == 16 else "_FORMAT")
    return name + subwordNames[memBits / 16] if memBits in [8, 16] else name

  bufferLoad: |
    results... = * operands...
    =>
    let name = bufferOpcode("LOAD", type(0), ["_UBYTE", "_USHORT"])
    let isD16 = convertsFormat and elementBits(0) == 16
    let address = bufferAddress(operands)
    if length(results) == 2:
      if isD16 or isTypedBuffer:
        refuse "this load has no form that reports failure"
      let count = (bits(0) + 31) / 32
      %all:words(count + 1) = (name + "_TFE") address :: mem
      return slice(%all, 0, type(0)), slice(%all, 32 * count, s32)
    if isD16 and unpacked-d16-vmem:
      %all:words(lanes(0)) = (name) address :: mem
      return packHalves(%all, type(0))
    %all:(s32 if bits(0) < 32 else bufferDataType(0)) = (name) address :: mem
    return slice(%all, 0, type(0))

  bufferStore: |
    * %data, operands...
    =>
    let name = bufferOpcode("STORE", type(0), ["_BYTE", "_SHORT"])
    if bits(0) < 32:
      %data = slice(%data, 0, s32)
    elif convertsFormat and elementBits(0) == 16:
      %data = halvesToStore(%data)
    else:
      %data = cast(%data, bufferDataType(0))
    (name) %data, bufferAddress(operands) :: mem

  # Some chips take each 16-bit component in a register of its own.
  halvesToStore(%data): |
    if unpacked-d16-vmem:
      return anyext(%data, words(lanes(%data)))
    return slice(%data, 0, vector(roundUp(lanes(%data), 2), s16))

  packHalves(%words, resultType): |
    let halves = []
    for word in split(%words, s32):
      let halves = halves + [trunc(word, s16)]
    return cast(zext(pack(scalar(16 * length(halves)), halves), scalar(bits(resultType))), resultType)

  bufferAtomic: |
    %old = * operands...
    =>
    let dataCount = 2 if matches(intrinsic, "*.cmpswap") else 1
    let address = bufferAddress(sublist(operands, dataCount, length(operands)))
    for names in bufferAtomics:
      if matches(intrinsic, "*.atomic." + names.ofIntrinsic):
        %old = ("G_AMDGPU_BUFFER_ATOMIC_" + names.ofOpcode) sublist(operands, 0, dataCount), address :: mem
        return
    refuse "no buffer instruction has this operation"

  # Scalar loads come in powers of two. Reading past the end of a buffer is harmless.
  scalarBufferLoad: |
    %dst = * %resource, %offset, policy
    =>
    let name = "G_AMDGPU_S_BUFFER_LOAD"
    let loaded = bufferDataType(0)
    if bits(0) < 32:
      if not gfx12-insts or not bits(0) in [8, 16]:
        refuse "this chip has no scalar load of less than a word"
      let name = name + ("_UBYTE" if bits(0) == 8 else "_USHORT")
      let loaded = s32
    elif not isPow2(bits(0)) and not (bits(0) == 96 and scalar-dwordx3-loads):
      let loaded = words(nextPow2(bits(0)) / 32)
    let align = nextPow2(bits(0)) / 8
    %all:loaded = (name) %resource, %offset, policy :: access("dereferenceable invariant load", scalar(bits(0)), align, 0)
    %dst = slice(%all, 0, type(0))

  scalarBufferPrefetch: |
    * %resource, offset, %length
    =>
    G_AMDGPU_S_BUFFER_PREFETCH cast(%resource, words(4)), offset, %length :: mem

  makeResource: |
    %dst = * %base, %stride, %records, %flags
    =>
    %strideWord = anyext(%stride, s32)
    if 45-bit-num-records-buffer-resource:
      ; 57 bits of address, 45 of size, the stride from bit 108, and the flags from bit 124.
      %size = zext(%records, s64)
      %low = G_OR cast(%base, s64), G_SHL(%size, 57)
      %high = G_OR G_LSHR(%size, 7), pack(s64, const(s32, 0), G_OR(G_SHL(%strideWord, 12), G_SHL(%flags, 28)))
      return pack(p8, %low, %high)
    %second = G_OR G_AND(slice(%base, 32, s32), 0xFFFF), G_SHL(%strideWord, 16)
    %dst = pack(p8, slice(%base, 0, s32), %second, trunc(%records, s32), %flags)
