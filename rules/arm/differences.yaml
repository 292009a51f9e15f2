# What `gisel check --llc` finds and is meant.
differences:
  The low word is at hand without a register for both:
    - legal G_TRUNC *, s64
