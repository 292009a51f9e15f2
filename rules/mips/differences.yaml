# What `gisel check --llc` finds and is meant.
differences:
  Nothing says that the access of a double is atomic on a chip of 32 bits:
    - legal G_LOAD s64, * atomic
    - legal G_STORE s64, * atomic
  Selection drops it, whatever the legalizer says:
    - illegal G_INVOKE_REGION_START
  LLVM's selector has only MIPS32, and goes on as if this were that:
    - "* on * +gp64"
    - "* on * +mips16"
  A long call needs an address that selection cannot make:
    - refused * on * +long-calls
  LLVM uses floats that the chip lacks:
    - legal * on * +soft-float
    - legal * on * +single-float
  LLVM takes any address all the same:
    - longer * on * +strict-align
    - legal * on * +strict-align
  MSA has no arithmetic on halves:
    - legal G_FABS <8 x s16>
  A vector is built on the stack, since selection has no other way:
    - longer G_BUILD_VECTOR <16 x s8>, s8
  No chip has a release without what it builds on:
    - feature mips*
    - feature abs2008
    - feature nan2008
