# The types that registers hold, and the instructions that only make or move values.
define:
  isSmall(i): type(i) in [s1, s8, s16]
  isDouble(i): hasSingles and type(i) == s64
  # Before version 6, a load of a word that is not aligned rotates it.
  isAligned: alignBits >= memBits or v6 and not strict-align
  withoutLowByte(n): 0 if n == 0 else n & ~(0xFF << (log2(n & -n) & ~1))
  orderedAccessReason: '"an ordered or wide access needs barriers or a loop, which LLVM''s atomic-expand pass makes in the IR"'

opcodes:
  G_CONSTANT:
    - expandFor(poolDearConstant, s32) when (not thumb2 or no-movt) and not execute-only
    - legalFor(s32, p0)
  G_IMPLICIT_DEF:
    - expandFor(zeroForUndefined, s32, p0)
  G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - expandFor(freezeByMove, s32)

  G_PHI:
    - legalIf(type(0) in [s32, p0] or isDouble(0))
  G_SELECT:
    - legalFor([s32, s1], [p0, s1])
  G_BRCOND:
    - legalFor(s1)

  G_TRUNC:
    - legalIf(isSmall(0) and (isSmall(1) or type(1) == s32))
  G_ANYEXT, G_ZEXT, G_SEXT:
    - legalIf(type(0) in [s8, s16, s32] and isSmall(1))

  G_MERGE_VALUES:
    - legalIf(isDouble(0) and type(1) == s32)
  G_UNMERGE_VALUES:
    - legalIf(isDouble(1) and type(0) == s32)

  G_PTR_ADD, G_INTTOPTR:
    - legalFor([p0, s32])
  G_PTRTOINT:
    - legalFor([s32, p0])
  G_GLOBAL_VALUE:
    - expandFor(addressOfOrdinaryGlobal, p0)
  G_FRAME_INDEX, G_CONSTANT_POOL:
    - legalFor(p0)
  G_BRINDIRECT, G_BRJT, G_JUMP_TABLE, G_BLOCK_ADDR, G_VASTART, G_FENCE, G_DEBUGTRAP:
    - unsupported("LLVM's instruction selector for ARM has nothing that this could become")

  # No access changes the size of its value.
  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - unsupportedIf(isAtomic and (memBits > 32 or not ordering in ["unordered", "monotonic"]), orderedAccessReason)
  G_LOAD, G_STORE:
    - legalIf(type(0) in [s8, s16, s32, p0] and memBits == bits(0) and isAligned)
    - legalIf(isDouble(0) and memBits == 64 and alignBits >= 32)
    - scalarizeIf(isFixedVector(0) and element(0) == s64 and hasSingles and alignBits >= 32, 0)
    - lowerIf(type(0) in [s16, s32] and memBits == bits(0))
  G_STORE:
    - maxScalar(0, scalar(memBits)) when memBits in [8, 16] and isAligned
  G_LOAD, G_SEXTLOAD, G_ZEXTLOAD:
    - expandIf(isScalar(0) and memBits in [8, 16] and memBits < bits(0) and isAligned, loadThenExtend)

  G_TRAP, G_UBSANTRAP:
    - expand(trapInstruction)

  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()

intrinsics:
  llvm.va_copy:
    - expand(copyVariableArguments(4))
  llvm.threadlocal.address:
    - expand(passOperandOn)

expansions:
  trapInstruction: |
    ("tTRAP" if isThumb else "TRAP") []

  # Selection knows no `G_FREEZE`, and a `COPY` would be looked through.
  freezeByMove: |
    %dst = * %x
    =>
    let operands = [inClass(%x, "gpr"), always] + ([] if isThumb else [$noreg])
    %dst:gpr(s32) = ("tMOVr" if isThumb else "MOVr") operands

  # An instruction holds eight bits at an even position. Without `movt`, what takes more than two, or in Thumb one, is loaded.
  poolDearConstant: |
    %dst = G_CONSTANT value
    =>
    let rest = withoutLowByte(value & ones(32))
    if (rest if isThumb else withoutLowByte(rest)) == 0 or withoutLowByte(~value & ones(32)) == 0:
      keep
    %dst = loadFromPool
