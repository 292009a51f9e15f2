# What `gisel check --llc` finds and is meant.
differences:
  LLVM calls a routine that only glibc has:
    - longer G_FM*IMUMNUM *
  LLVM takes the argument for aligned, whatever the instruction says:
    - longer G_VAARG *, 1
  The table makes the same instruction at once, which serves LLVM 22 too:
    - legal G_ATOMICRMW_*
  Selection drops it, whatever the legalizer says:
    - illegal G_INVOKE_REGION_START
  A call would overwrite the reserved register:
    - refused * on * +reserve-*
