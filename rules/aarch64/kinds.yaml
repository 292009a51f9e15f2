# From LLVM 23 on, types say whether they hold integers or floats.
define:
  replace operandKinds: kindsForSelection if llvmRelease >= 23 else []
  kindsForSelection: >-
    [["G_FPTRUNC_ODD", "f"],
     ["CASP*", "n?"],
     ["G_EXTRACT", "is"],
     ["G_ANYEXT", "is"],
     ["G_TRUNC", "si"],
     ["G_MERGE_VALUES", "?i"]]
