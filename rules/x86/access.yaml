# These rules come before all others.
opcodes:
  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - refuseOtherSpace(1)
