# The types that registers hold, and the instructions that only make or move values.
define:
  isDouble(i): hasDoubles and type(i) == s64
  # Release 6 takes any address. Before it, `lwl` and `lwr` reach any word, but selection orders them for little-endian.
  takesAnyAddress: mips32r6 and not strict-align
  isAligned: alignBits >= memBits or takesAnyAddress or memBits == 32 and not (isBigEndian or mips32r6)

opcodes:
  G_CONSTANT:
    - legalFor(s32)
  G_IMPLICIT_DEF, G_PHI:
    - legalIf(type(0) == s32 or type(0) == p0 and opcode == G_PHI or isDouble(0))
  G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - expandFor(freezeByMove, s32)

  G_SELECT:
    - legalIf(type(1) == s32 and (type(0) in [s32, p0] or isDouble(0)))
    - clampScalar(1, s32, s32) when type(0) == p0 or isDouble(0)
  G_BRCOND:
    - legalFor(s32)
  G_BRJT:
    - legalFor([p0, s32])
    - clampScalar(1, s32, s32)

  G_MERGE_VALUES:
    - legalFor([s64, s32])
  G_UNMERGE_VALUES:
    - legalFor([s32, s64])

  G_PTR_ADD, G_INTTOPTR:
    - legalFor([p0, s32])
  G_PTRTOINT:
    - legalFor([s32, p0])
  G_GLOBAL_VALUE:
    - expandFor(addressOfOrdinaryGlobal, p0)
  G_FRAME_INDEX, G_JUMP_TABLE, G_BRINDIRECT, G_VASTART:
    - legalFor(p0)

  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - unsupportedIf(isAtomic and memBits > 32, "no access of more than a word is atomic")
  G_LOAD, G_STORE:
    - legalIf(isAligned and (type(0) == s32 and memBits in [8, 16, 32] or (type(0) == p0 or isDouble(0)) and memBits == bits(0)))
    - scalarizeIf(isFixedVector(0) and element(0) == s64 and hasDoubles and (alignBits >= 64 or takesAnyAddress), 0)
  G_LOAD:
    - widenAccessIf(isScalar(0) and bits(0) <= 32 and memBits == 24 and alignBits >= 32 and not (isAtomic or isVolatile), s32)
  G_SEXTLOAD, G_ZEXTLOAD:
    - legalIf(isAligned and type(0) == s32 and memBits in [8, 16])

  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()
  G_VAARG:
    - lowerIf(type(0) in [s32, s64, p0])

intrinsics:
  llvm.va_copy:
    - expand(copyVariableArguments(4))
  llvm.threadlocal.address:
    - expand(passOperandOn)

expansions:
  # Selection knows no `G_FREEZE`, and a `COPY` would be looked through.
  freezeByMove: |
    %dst = * %x
    =>
    %dst:gpr32(s32) = OR inClass(%x, "gpr32"), $zero
