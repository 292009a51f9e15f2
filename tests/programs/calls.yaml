# Turns a debug trap into calls of the functions in calls.c.
opcodes:
  G_DEBUGTRAP:
    - expand(callWithManyArguments)

expansions:
  callWithManyArguments: |
    let arguments = [[const(s32, -1), "signed"], [const(s128, 3 << 64 | 2), "any"]]
    for n in range(4, 14):
      let arguments = arguments + [[const(s64, 1.0 * n), "float"]]
    let arguments = arguments + [[const(s64, 14), "any"], [const(s16, 0), "unsigned"]]
    ; RISC-V has one register left for this pair.
    let arguments = arguments + [[const(s128, 16 << 64 | 15), "any"], [const(s8, -17), "signed"]]
    %words = callLibrary("gather", arguments + [[const(s128, 19 << 64 | 18), "any"]], [s256, "any"])
    callLibrary("show", [[const(s32, 20), "signed"], [%words, "any"]])
