# What `gisel check --llc` finds and is meant.
differences:
  LLVM computes in f32 and rounds twice:
    - longer G_FMA *s16*
  LLVM converts a half to 64 bits only, which is wrong for infinities:
    - longer G_FPTO*_SAT *s128*, *s16*
  LLVM makes three calls, which are shorter and slower:
    - longer G_FPTO*_SAT *, *s128*
  Without LSE2 the access that LLVM keeps is not atomic:
    - refused G_LOAD s128, * atomic
    - refused G_STORE s128, * atomic
  An unmerge gives the same register:
    - legal G_EXTRACT_SUBVECTOR *
  LLVM steps the list as if it were a pointer, and so needs no IR to tell integers from floats:
    - refused G_VAARG *
    - longer G_VAARG *
  Two words serve as well:
    - legal G_FREEZE s128
    - legal G_IMPLICIT_DEF s128
    - legal G_CONSTANT_FOLD_BARRIER s128
  The result is wanted in a general register, where it is clamped:
    - legal G_FPTO*_SAT s16, s16
  A call would overwrite the reserved register:
    - refused * on * +reserve-*
  Without `fp-armv8`, LLVM has no rules at all:
    - illegal * on * -fp-armv8
