# MSA. Selection can neither build a vector from lanes nor take one apart, so that goes by way of the stack.
define:
  isMsa(t): msa and type(t) in [<16 x s8>, <8 x s16>, <4 x s32>, <2 x s64>]
  inMsaVectors: msa and element(0) in [s8, s16, s32, s64] and isFixedVector(0) and bits(0) % 128 == 0 and
    (legalIf(bits(0) == 128) or fewerElements(changeTo(0, withLanes(0, 128 / elementBits(0)))))
  laneLetter: '["B", "H", "W", "D"][log2(elementBits(0) / 8)]'
  vectorClass: '"msa128" + ["b", "h", "w", "d"][log2(elementBits(0) / 8)]'

opcodes:
  G_ADD, G_SUB, G_MUL, G_SDIV, G_UDIV, G_SREM, G_UREM:
    - inMsaVectors
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FABS, G_FSQRT:
    - inMsaVectors when elementBits(0) >= 32
  G_LOAD, G_STORE:
    - inMsaVectors when memBits == bits(0) and (alignBits >= elementBits(0) or not strict-align)

  G_BUILD_VECTOR:
    - expandIf(isMsa(0), buildOnStack)
  G_BITCAST:
    - expandIf(isMsa(0) or isMsa(1), castOnStack)
  G_UNMERGE_VALUES:
    - expandIf(isMsa(1) and isScalar(0) and bits(0) % elementBits(1) == 0, lanesThroughStack)

intrinsics:
  llvm.mips.addv.*: [expand(asOperation(G_ADD))]
  llvm.mips.subv.*: [expand(asOperation(G_SUB))]
  llvm.mips.mulv.*: [expand(asOperation(G_MUL))]
  llvm.mips.div.s.*: [expand(asOperation(G_SDIV))]
  llvm.mips.div.u.*: [expand(asOperation(G_UDIV))]
  llvm.mips.mod.s.*: [expand(asOperation(G_SREM))]
  llvm.mips.mod.u.*: [expand(asOperation(G_UREM))]
  llvm.mips.fadd.*: [expand(asOperation(G_FADD))]
  llvm.mips.fsub.*: [expand(asOperation(G_FSUB))]
  llvm.mips.fmul.*: [expand(asOperation(G_FMUL))]
  llvm.mips.fdiv.*: [expand(asOperation(G_FDIV))]
  llvm.mips.fsqrt.*: [expand(asOperation(G_FSQRT))]
  llvm.mips.addvi.*: [expand(asInstruction("ADDVI_"))]
  llvm.mips.subvi.*: [expand(asInstruction("SUBVI_"))]
  llvm.mips.fmax.a.*: [expand(asInstruction("FMAX_A_"))]

expansions:
  asOperation(operation): |
    %dst = * operands...
    =>
    %dst = operation operands

  asInstruction(stem): |
    %dst = * %x, second
    =>
    let operands = [inClass(%x, vectorClass), inClass(second, vectorClass) if isRegister(second) else second]
    %dst = asResult(0, inClass((stem + laneLetter):type(0)(operands), vectorClass))

  lanesThroughStack: |
    lanes... = G_UNMERGE_VALUES %whole
    =>
    return partsThroughStack(%whole, type(0), length(lanes))
