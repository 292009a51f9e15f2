# Address spaces, and the addresses of globals.
define:
  # Spaces that LLVM does not know are taken for global memory.
  sharesFlatAddresses(t): addressSpace(t) in [0, 1, 4] or addressSpace(t) > 9
  isSegment(t): type(t) in [p3, p5]
  # Offset 0 of a segment is in use, so its null pointer is -1.
  segmentNull: -1
  flagged(flag, symbol): '"target-flags(amdgpu-" + flag + ") " + symbol'

opcodes:
  G_FRAME_INDEX:
    - legalFor(p5)

  G_BLOCK_ADDR:
    - legalFor(p0)

  G_ADDRSPACE_CAST:
    - scalarize(0)
    - expand(castAddress(true))

  G_GLOBAL_VALUE:
    - unsupportedFor("a global cannot live in private memory", p5)
    - expandFor(sharedMemoryAddress, p2, p3)
    - expand(absoluteAddress) when isPal or isMesa
    - expand(relativeAddress)

intrinsics:
  llvm.amdgcn.addrspacecast.nonnull:
    - expand(castAddress(false))
  llvm.amdgcn.is.shared:
    - expand(pointsInto(p3))
  llvm.amdgcn.is.private:
    - expand(pointsInto(p5))

expansions:
  castAddress(mayBeNull): |
    %dst = * %src
    =>
    if sharesFlatAddresses(0) and sharesFlatAddresses(1):
      return G_BITCAST:type(0)(%src)
    elif type(1) == p0 and isSegment(0):
      %offset = segmentOffset(%src, type(0))
      return G_SELECT(G_ICMP(intpred(ne), %src, 0), %offset, segmentNull) if mayBeNull else %offset
    elif type(0) == p0 and isSegment(1):
      %flat = flatAddress(%src)
      if mayBeNull and definedBy(%src) != G_FRAME_INDEX:
        return G_SELECT(G_ICMP(intpred(ne), %src, segmentNull), %flat, 0)
      return %flat
    elif type(0) == p6 and bits(1) == 64:
      return slice(%src, 0, p6)
    elif type(1) == p6 and bits(0) == 64:
      return pack(type(0), %src, const(s32, number(header("machineFunctionInfo.highBitsOf32BitAddress"))))
    ; No address of the one space has a meaning in the other.
    %dst = undef(type(0))

  segmentOffset(%flat, segment): |
    if segment == p5 and globally-addressable-scratch:
      %base:s32@sreg_32 = S_MOV_B32 $src_flat_scratch_base_lo
      return cast(G_SUB(slice(%flat, 0, s32), %base), p5)
    return slice(%flat, 0, segment)

  flatAddress(%offset): |
    if type(%offset) == p3 or not globally-addressable-scratch:
      return pack(p0, %offset, aperture(type(%offset)))
    ; Each lane has a window of its own, and the lane's number ends at bit 56.
    %lane = G_INTRINSIC @llvm.amdgcn.mbcnt.lo, const(s32, -1), const(s32, 0)
    if isWave64:
      %lane = G_INTRINSIC @llvm.amdgcn.mbcnt.hi, const(s32, -1), %lane
    %base:s64@sreg_64 = S_MOV_B64 $src_flat_scratch_base
    return G_PTR_ADD(pack(p0, %offset, G_SHL(%lane, 25 - log2(waveSize))), %base)

  # The high word of a segment's flat addresses.
  aperture(segment): |
    if aperture-regs:
      ; Read as 32 bits, these registers give zero.
      %base:s64@sreg_64 = COPY $src_shared_base if segment == p3 else $src_private_base
      return slice(%base, 32, s32)
    elif codeObjectVersion >= 5:
      return implicitArgument(196 if segment == p3 else 192, s32)
    return loadArgument(preloaded("queuePtr", p4), 64 if segment == p3 else 68, s32, 64)

  pointsInto(segment): |
    %dst = * %flat
    =>
    %high = slice(%flat, 32, s32)
    if segment == p5 and globally-addressable-scratch:
      %base:s32@sreg_32 = S_MOV_B32 $src_flat_scratch_base_hi
      return G_ICMP(intpred(ult), G_XOR(%high, %base), 1 << 26)
    %dst = G_ICMP intpred(eq), %high, aperture(segment)

  sharedMemoryAddress: |
    %dst = G_GLOBAL_VALUE operand
    =>
    let symbol = hook("spelling", operand)
    if matches(symbol, "target-flags*"):
      keep
    ; An earlier pass may have fixed the address, as a range of one number.
    let range = hook("metadataOf", symbol, "absolute_symbol")
    let isFixed = length(range) == 2 and range[1] == range[0] + 1
    let isExternal = hook("linkage", symbol) == "external"
    if not isModuleEntry and symbol != "@llvm.amdgcn.module.lds":
      if isFixed:
        return const(type(0), range[0])
      ; Only an entry point owns shared memory, so no correct program gets here.
      G_TRAP
      return undef(type(0))
    if isExternal and not (isHsa or isPal):
      ; The linker places it.
      return G_GLOBAL_VALUE:type(0)(flagged("abs32-lo", symbol))
    let sizeKey = "machineFunctionInfo." + ("ldsSize" if type(0) == p3 else "gdsSize")
    if isExternal and type(0) == p3 and hook("layoutOf", symbol)[0] == 0:
      ; An array whose size the launch decides follows everything else.
      let align = max(hook("layoutOf", symbol)[1], number(header("machineFunctionInfo.dynLDSAlign")))
      hook("setHeader", "machineFunctionInfo.dynLDSAlign", align)
      hook("setHeader", sizeKey, (number(header(sizeKey)) + align - 1) & -align)
      return cast(G_INTRINSIC:s32(@llvm.amdgcn.groupstaticsize), p3)
    if isFixed:
      return const(type(0), range[0])
    let tailAlign = number(header("machineFunctionInfo.dynLDSAlign")) if type(0) == p3 else 1
    %dst = const(type(0), hook("allocate", symbol, sizeKey, tailAlign))

  absoluteAddress: |
    %dst = G_GLOBAL_VALUE operand
    =>
    let symbol = hook("spelling", operand)
    if bits(0) == 64 and gfx1250-insts:
      %dst:type(0)@sreg_64 = S_MOV_B64 flagged("abs64", symbol)
      return
    %low:s32@sreg_32 = S_MOV_B32 flagged("abs32-lo", symbol)
    if bits(0) == 32:
      return cast(%low, type(0))
    %high:s32@sreg_32 = S_MOV_B32 flagged("abs32-hi", symbol)
    %dst = pack(type(0), %low, %high)

  relativeAddress: |
    %dst = G_GLOBAL_VALUE operand
    =>
    let symbol = hook("spelling", operand)
    let wide = type(0) if bits(0) == 64 else p4
    if hook("isLocalSymbol", symbol):
      %address = offsetFromPc("rel", symbol, wide)
    else:
      %entry = offsetFromPc("gotprel", symbol, p4)
      %address:wide = G_LOAD %entry :: access("dereferenceable invariant load", wide, 8, 4)
    %dst = slice(%address, 0, type(0))

  offsetFromPc(relocation, symbol, pointer): |
    if gfx1250-insts:
      %address:pointer@sreg_64 = SI_PC_ADD_REL_OFFSET64 flagged(relocation + "64", symbol)
    else:
      %address:pointer@sreg_64 = SI_PC_ADD_REL_OFFSET flagged(relocation + "32-lo", symbol),
        flagged(relocation + "32-hi", symbol), implicit-def $scc
    return %address
