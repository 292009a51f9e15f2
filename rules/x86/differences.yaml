# What `gisel check --llc` finds and is meant.
differences:
  LLVM selects it together with a malformed instruction:
    - legal G_SMULH *
    - longer G_SMULH *
  A vector is loaded and stored whole, so its lanes pass through the stack, where LLVM loads and stores each lane:
    - longer G_MUL <*
    - longer G_UMULH <*
    - longer G_UADDO <*
    - longer G_USUBO <*
    - longer G_SEXT <*
    - longer G_ZEXT <*
    - longer G_TRUNC <*
