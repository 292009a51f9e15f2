# What `gisel check --llc` finds and is meant.
differences:
  Nothing says that the access of a double is atomic on a chip of 32 bits:
    - legal G_LOAD s64, * atomic
    - legal G_STORE s64, * atomic
