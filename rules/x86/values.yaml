# The types that registers hold, and the instructions that only make or move scalars.
opcodes:
  G_CONSTANT:
    - legalIf(isRegisterSize(0) or type(0) == p0)

  G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - expandFor(inRegisterOrInWords, s128) when 64bit-mode
  G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - legalIf(isRegisterSize(0) or type(0) in [s1, s80, p0] or 64bit-mode and type(0) == s128)

  G_PHI:
    - legalIf(isRegisterSize(0) or type(0) in [s80, p0])

  G_FREEZE, G_CONSTANT_FOLD_BARRIER, G_PHI:
    - toRegisterSize(0)

  G_SELECT:
    - legalForCartesianProduct([s16, s32, word, s80, p0], [s32])
    - toRegisterSize(0, 16)
    - clampScalar(1, s32, s32) when type(0) in [s16, s32, word, s80, p0]

  G_BRCOND:
    - legalFor(s1)
    - maxScalar(0, s1)

  G_TRUNC:
    - expandFor(truncateToX87, [s80, s128]) when 64bit-mode
    - lowerIf(type(1) == s80)
    - legalIf(isScalar(0))

  G_ANYEXT:
    - legalIf(isScalar(0) and (isRegisterSize(0) or type(0) == s128 and (64bit-mode or type(1) == s80)))
  # LLVM calls these two legal as well, but cannot select them.
  G_SEXT:
    - lowerFor([s8, s1], [s16, s1])
  G_ZEXT, G_SEXT:
    - legalIf(isRegisterSize(0) and (isRegisterSize(1) or type(1) == s1))

  # LLVM calls more of these legal, but selects only those that take vectors apart into vectors.
  G_MERGE_VALUES:
    - expandFor(mergeOnStack, [s128, s64]) when hasSse and 64bit-mode
    - legalFor([s64, s32]) when not 64bit-mode
    - expandFor(buildX87OnStack, [s80, s16]) when not 64bit-mode
    - lowerIf(bits(0) <= 128)
    - legalIf(splitsInto(0, 1))
  G_UNMERGE_VALUES:
    - expandFor(wordsOfX87, [s32, s128]) when not 64bit-mode
    - legalFor([s32, s64]) when not 64bit-mode
    - expandIf(isScalar(0) and bits(0) % 8 == 0 and (isVectorRegister(1) or hasSse and type(1) in [s128, <2 x p0>]), unmergeOnStack)
    - lowerIf(isScalar(1) and bits(1) <= 128)
    - legalIf(splitsInto(1, 0))

  G_READ_REGISTER:
    - expand(readNamedRegister(namedRegisters))
  G_WRITE_REGISTER:
    - expand(writeNamedRegister(namedRegisters))

  G_PTR_ADD, G_INTTOPTR:
    - legalFor([p0, addressInteger])
  G_PTRTOINT:
    - legalIf(type(1) == p0 and isRegisterSize(0))

  # Nor can it select this load while the high half is undefined.
  G_LOAD:
    - expandIf(type(0) == s64 and memBits == 32, loadWithZeros) when 64bit-mode
    - legalIf(isRegisterSize(0) and memBits in [8, 16, 32] and memBits < bits(0))
  G_STORE:
    - maxScalar(0, scalar(memBits)) when memBits in [8, 16, 32]
  G_LOAD, G_STORE:
    - legalIf((isRegisterSize(0) or type(0) in [s80, p0]) and memBits == bits(0))
    - toRegisterSize(0)
  G_SEXTLOAD, G_ZEXTLOAD:
    - legalIf(isRegisterSize(0) and memBits in [8, 16, 32] and memBits < bits(0))
    - toRegisterSize(0)

define:
  namedRegisters: '[["rsp", $rsp, s64], ["esp", $esp, s32]]'
  splitsInto(whole, part): bits(whole) in [16, 32, 64, 128, 256, 512] and bits(part) in [8, 16, 32, 64, 128, 256]
    and (isVector(whole) or bits(whole) >= 32)
