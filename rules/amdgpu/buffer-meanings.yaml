# What buffer accesses do, for `gisel run` and `gisel verify`. The legalizer does not read this.
#
# The memory behind a resource is not modelled. An intrinsic and an instruction both become one unknown effect, which
# takes the kind of access, its size, the bits that it stores and the parts of its address, so all of these must agree.
meanings:
  llvm.amdgcn.raw.*buffer.load, llvm.amdgcn.struct.*buffer.load, llvm.amdgcn.*.buffer.load.format: meansBufferIntrinsic(0)
  llvm.amdgcn.*buffer.store, llvm.amdgcn.*.buffer.store.format: meansBufferIntrinsic(1)
  llvm.amdgcn.*.buffer.atomic.*: meansBufferIntrinsic(2 if matches(intrinsic, "*.cmpswap") else 1)
  G_AMDGPU_BUFFER_LOAD, G_AMDGPU_BUFFER_LOAD_TFE: meansBufferInstruction("plain", 0)
  G_AMDGPU_BUFFER_LOAD_UBYTE, G_AMDGPU_BUFFER_LOAD_UBYTE_TFE: meansBufferInstruction("plain", 0, 8)
  G_AMDGPU_BUFFER_LOAD_USHORT, G_AMDGPU_BUFFER_LOAD_USHORT_TFE: meansBufferInstruction("plain", 0, 16)
  G_AMDGPU_BUFFER_LOAD_FORMAT, G_AMDGPU_BUFFER_LOAD_FORMAT_TFE: meansBufferInstruction("format", 0)
  G_AMDGPU_BUFFER_LOAD_FORMAT_D16: meansBufferInstruction("format.d16", 0)
  G_AMDGPU_TBUFFER_LOAD_FORMAT: meansBufferInstruction("typed", 0)
  G_AMDGPU_TBUFFER_LOAD_FORMAT_D16: meansBufferInstruction("typed.d16", 0)
  G_AMDGPU_BUFFER_STORE: meansBufferInstruction("plain", 1)
  G_AMDGPU_BUFFER_STORE_BYTE: meansBufferInstruction("plain", 1, 8)
  G_AMDGPU_BUFFER_STORE_SHORT: meansBufferInstruction("plain", 1, 16)
  G_AMDGPU_BUFFER_STORE_FORMAT: meansBufferInstruction("format", 1)
  G_AMDGPU_BUFFER_STORE_FORMAT_D16: meansBufferInstruction("format.d16", 1)
  G_AMDGPU_TBUFFER_STORE_FORMAT: meansBufferInstruction("typed", 1)
  G_AMDGPU_TBUFFER_STORE_FORMAT_D16: meansBufferInstruction("typed.d16", 1)
  G_AMDGPU_BUFFER_ATOMIC_CMPSWAP: meansBufferInstruction("cmpswap", 2)
  G_AMDGPU_BUFFER_ATOMIC_SWAP: meansBufferInstruction("swap", 1)
  G_AMDGPU_BUFFER_ATOMIC_ADD: meansBufferInstruction("add", 1)
  G_AMDGPU_BUFFER_ATOMIC_SUB: meansBufferInstruction("sub", 1)
  G_AMDGPU_BUFFER_ATOMIC_INC: meansBufferInstruction("inc", 1)
  G_AMDGPU_BUFFER_ATOMIC_DEC: meansBufferInstruction("dec", 1)
  G_AMDGPU_BUFFER_ATOMIC_SMIN: meansBufferInstruction("smin", 1)
  G_AMDGPU_BUFFER_ATOMIC_UMIN: meansBufferInstruction("umin", 1)
  G_AMDGPU_BUFFER_ATOMIC_SMAX: meansBufferInstruction("smax", 1)
  G_AMDGPU_BUFFER_ATOMIC_UMAX: meansBufferInstruction("umax", 1)
  G_AMDGPU_BUFFER_ATOMIC_AND: meansBufferInstruction("and", 1)
  G_AMDGPU_BUFFER_ATOMIC_OR: meansBufferInstruction("or", 1)
  G_AMDGPU_BUFFER_ATOMIC_XOR: meansBufferInstruction("xor", 1)
  G_AMDGPU_BUFFER_ATOMIC_FADD: meansBufferInstruction("fadd", 1)
  G_AMDGPU_BUFFER_ATOMIC_FMIN: meansBufferInstruction("fmin", 1)
  G_AMDGPU_BUFFER_ATOMIC_FMAX: meansBufferInstruction("fmax", 1)
  G_AMDGPU_BUFFER_ATOMIC_COND_SUB_U32: meansBufferInstruction("cond.sub.u32", 1)
  G_AMDGPU_BUFFER_ATOMIC_SUB_CLAMP_U32: meansBufferInstruction("sub.clamp.u32", 1)

expansions:
  # Gives the bits that are read, and the word that says whether that failed.
  bufferEffect(kind, size, data, %resource, address): |
    let stored = []
    for %value in data:
      let stored = stored + [slice(%value, 0, scalar(size))]
    %read:scalar(size), %status:s32 = G_INTRINSIC_W_SIDE_EFFECTS @buffer, kind, size, cast(%resource, s128), address, stored :: mem
    return %read, %status

  meansBufferIntrinsic(dataCount): |
    results... = * operands...
    =>
    if length(mem) == 0 or memBits == 0:
      decline
    let kind = "typed" if "tbuffer" in intrinsic else "format" if matches(intrinsic, "*.format") else "plain"
    if matches(intrinsic, "*.buffer.atomic.*"):
      let kind = fields(intrinsic, ".buffer.atomic.")[1]
    elif kind != "plain" and elementBits(0) == 16:
      let kind = kind + ".d16"
    let isIndexed = matches(intrinsic, "*.struct.*")
    let last = length(operands) - 1
    let address = ([] if isIndexed else [const(s32, 0)]) + sublist(operands, dataCount + 1, last)
    let address = address + [operands[last] & ones(32), isIndexed]
    %read, %status = bufferEffect(kind, memBits, sublist(operands, 0, dataCount), operands[dataCount], address)
    return [] if length(results) == 0 else sublist([slice(%read, 0, type(0)), %status], 0, length(results))

  # After the data come the resource, the index, two offsets in registers and one more that is added to the first.
  meansBufferInstruction(kind, dataCount, size = memBits): |
    results... = * operands...
    =>
    if size == 0:
      decline
    let isUnpacked = matches(kind, "*.d16") and unpacked-d16-vmem and size > 16
    let data = sublist(operands, 0, dataCount)
    if isUnpacked and dataCount > 0:
      let data = [trunc(data[0], withElement(data[0], s16))]
    let rest = sublist(operands, dataCount, length(operands))
    let last = length(rest) - 1
    let address = [rest[1], G_ADD(rest[2], rest[4]), rest[3]] + sublist(rest, 5, last) + [rest[last] != 0]
    %read, %status = bufferEffect(kind, size, data, rest[0], address)
    if length(results) == 0:
      return
    elif isUnpacked:
      return anyext(cast(%read, withElement(0, s16)), type(0))
    %read = zext(%read, scalar(roundUp(size, 32))) if kind == "plain" and size < 32 else slice(%read, 0, scalar(roundUp(size, 32)))
    return pack(type(0), %read, %status)
