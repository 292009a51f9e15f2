# What `gisel check --llc` finds and is meant.
differences:
  The low word is at hand without a register for both:
    - legal G_TRUNC *, s64
  Selection drops it, whatever the legalizer says:
    - illegal G_INVOKE_REGION_START
  The chip traps or rotates where an address is not aligned:
    - legal G_LOAD * align * on arm arm7*
    - legal G_STORE * align * on arm arm7*
    - longer G_LOAD s64, *
    - longer G_STORE s64, *
  LLVM calls a routine, which is shorter and slower:
    - longer G_CTLZ* on arm arm7*
  No chip has Thumb-2 without what that builds on:
    - feature v6m
    - feature v8m
