define:
  hasIntegerAtomics: type(1) in [p1, p2, p3] or (type(1) == p0 and flat-address-space)
  addsPairs(pointer): opcode == G_ATOMICRMW_FADD and type(0) == <2 x s16> and type(1) == pointer and alignBits >= 32
  refuseNarrowUpdate: >-
    unsupportedIf(memBits < 32 and not opcode in [G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD], "no atomic update is narrower than a word")

opcodes:
  ? G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD, G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_SUB,
    G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_MAX, G_ATOMICRMW_MIN, G_ATOMICRMW_UMAX,
    G_ATOMICRMW_UMIN, G_ATOMICRMW_UINC_WRAP, G_ATOMICRMW_UDEC_WRAP, G_ATOMICRMW_USUB_COND, G_ATOMICRMW_USUB_SAT,
    G_ATOMICRMW_FADD, G_ATOMICRMW_FMIN, G_ATOMICRMW_FMAX
  : - isAtomic and (refuseMisalignedAtomic or refuseNarrowUpdate)

  G_ATOMICRMW_XCHG, G_ATOMIC_CMPXCHG:
    - expandIf(hasPointers(0) and bits(0) in [32, 64], atomicOnInteger)

  G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_SUB, G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR:
    - legalFor(s32, s64) when hasIntegerAtomics

  G_ATOMICRMW_MAX, G_ATOMICRMW_MIN, G_ATOMICRMW_UMAX, G_ATOMICRMW_UMIN, G_ATOMICRMW_UINC_WRAP, G_ATOMICRMW_UDEC_WRAP:
    - legalFor(s32, s64) when hasIntegerAtomics

  G_ATOMICRMW_USUB_COND, G_ATOMICRMW_USUB_SAT:
    - legalFor(s32) when hasIntegerAtomics

  G_ATOMIC_CMPXCHG:
    - legalForCartesianProduct([s32, s64], [p2, p3])
    - expandFor(exchangeWithPair, [s32, p0], [s64, p0], [s32, p1], [s64, p1])

  G_ATOMICRMW_FADD:
    - legalFor([s32, p2], [s32, p3]) when gfx8-insts
    - legalFor([s64, p3]) when gfx90a-insts or gfx1250-insts
    - legalFor([<2 x s16>, p3]) when atomic-ds-pk-add-16-insts
    - legalFor([s32, p1]) when atomic-fadd-rtn-insts or atomic-fadd-no-rtn-insts
    - legalFor([s32, p0]) when flat-atomic-fadd-f32-inst
    - legalFor([s64, p0], [s64, p1]) when flat-buffer-global-fadd-f64-inst
    - legalFor([<2 x s16>, p1], [<2 x s16>, p7]) when atomic-buffer-global-pk-add-f16-insts
    - legalFor([<2 x s16>, p1], [<2 x s16>, p7]) when atomic-buffer-global-pk-add-f16-no-rtn-insts
    - legalFor([<2 x s16>, p0]) when atomic-flat-pk-add-16-insts

  G_ATOMICRMW_FMIN, G_ATOMICRMW_FMAX:
    - legalFor([s32, p3], [s64, p3])
    - legalFor([s32, p1], [s32, p7]) when atomic-fmin-fmax-global-f32
    - legalFor([s64, p1], [s64, p7]) when atomic-fmin-fmax-global-f64
    - legalFor([s32, p0]) when atomic-fmin-fmax-flat-f32
    - legalFor([s64, p0]) when atomic-fmin-fmax-flat-f64

  bf16:
    - legalIf(addsPairs(p3)) when atomic-ds-pk-add-16-insts
    - legalIf(addsPairs(p1)) when atomic-global-pk-add-bf16-inst
    - legalIf(addsPairs(p0)) when atomic-flat-pk-add-16-insts

  G_ATOMICRMW_NAND, G_ATOMICRMW_FSUB, G_ATOMICRMW_FMINIMUM, G_ATOMICRMW_FMAXIMUM:
    - unsupported("this needs a compare-and-exchange loop, which LLVM makes before it translates IR")

expansions:
  exchangeWithPair: |
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new
    =>
    %old = G_AMDGPU_ATOMIC_CMPXCHG %address, pack(vector(2, type(0)), %new, %expected) :: mem
