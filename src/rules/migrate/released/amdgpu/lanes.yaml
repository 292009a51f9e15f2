# Intrinsics that move values between the lanes of a wave, and matrix products.
define:
  # Some chips have 64-bit forms of the DPP controls that share one lane with a whole row.
  movesWideLanes(operands): >-
    intrinsic == "llvm.amdgcn.update.dpp" and dpp-64bit and bits(0) % 64 == 0 and operands[2] in range(0x150, 0x160)

intrinsics:
  llvm.amdgcn.readfirstlane, llvm.amdgcn.readlane, llvm.amdgcn.permlane64, llvm.amdgcn.mov.dpp8:
    - expandIf(bits(0) != 32, moveByWords([0]))
    - legal()
  llvm.amdgcn.permlane16, llvm.amdgcn.permlanex16, llvm.amdgcn.update.dpp:
    - expandIf(bits(0) != 32, moveByWords([0, 1]))
    - legal()
  llvm.amdgcn.set.inactive, llvm.amdgcn.set.inactive.chain.arg:
    - expandIf(bits(0) != 32, moveByWords([0, 1]))
    - legal()
  llvm.amdgcn.writelane:
    - expandIf(bits(0) != 32, moveByWords([0, 2]))
    - legal()

  llvm.amdgcn.swmmac.*:
    - expand(widenSparseIndex)

  llvm.amdgcn.dead:
    - expand(undefinedResults)

expansions:
  # The operands at `positions` hold data; the others choose lanes and are the same for every word.
  moveByWords(positions): |
    %dst = * operands...
    =>
    let word = s64 if movesWideLanes(operands) else s32
    if bits(0) == bits(word):
      keep
    let moved = []
    for offset in range(0, bits(0), bits(word)):
      let parts = []
      for at in range(0, length(operands)):
        let parts = parts + [slice(operands[at], offset, word) if at in positions else operands[at]]
      %part:word = opcode intrinsic, parts
      let moved = moved + [%part]
    %dst = slice(pack(scalar(roundUp(bits(0), bits(word))), moved), 0, type(0))

  widenSparseIndex: |
    %dst = * operands...
    =>
    ; Some of these have a flag before each of the two matrices.
    let at = 5 if matches(intrinsic, "*.iu*") or matches(intrinsic, "*x64.*f16") else 3
    let indexType = s64 if "x128." in intrinsic else s32
    if type(operands[at]) == indexType:
      keep
    %dst = opcode intrinsic, replaced(operands, at, slice(operands[at], 0, indexType))

  replaced(entries, at, entry): |
    return sublist(entries, 0, at) + [entry] + sublist(entries, at + 1, length(entries))
