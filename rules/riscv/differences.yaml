# What `gisel check --llc` finds and is meant.
differences:
  LLVM calls a routine that only glibc has:
    - longer G_FM*IMUMNUM *
  LLVM takes the argument for aligned, whatever the instruction says:
    - longer G_VAARG *, 1
