# Addresses. Selection knows them all but those of a thread's variables, and those of the large code model.
define:
  isBeyondSelection: codeModel == "large" and not isPositionIndependent

opcodes:
  G_GLOBAL_VALUE:
    - expandFor(globalAddress, p0)
  G_CONSTANT_POOL, G_JUMP_TABLE:
    - expandFor(addressBesideCode, p0)
  G_BLOCK_ADDR:
    - expandFor(blockAddress, p0)
  G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BRINDIRECT:
    - legalFor(p0)

intrinsics:
  llvm.threadlocal.address:
    - expand(passOperandOn)

expansions:
  # Selection has no rule for it. A block is always within reach of the code around it.
  blockAddress: |
    %dst = G_BLOCK_ADDR symbol
    =>
    %dst:p0@gpr = PseudoLLA symbol

  addressBesideCode: |
    %dst = * symbol
    =>
    if not isBeyondSelection:
      decline
    %dst:p0@gpr = PseudoLLA symbol

  globalAddress: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = spelling(symbol)
    needsPlatform
    if not matches(name, "@*") or not (isThreadLocal(name) or isBeyondSelection or symbolOffset(name) != 0):
      decline
    elif isThreadLocal(name) and emulatesThreadStorage:
      return emulatedThreadAddress(name)
    elif not isPlainSymbol(name):
      return addOffsetToSymbol(name)
    elif isThreadLocal(name) and isSharedLibrary:
      %entry:p0@gpr = PseudoLA_TLS_GD name
      %dst = callLibrary("__tls_get_addr", [Argument(%entry, "any")], Result(p0, "any"))
    elif isThreadLocal(name):
      %offset:word@gpr = PseudoLA_TLS_IE name
      %dst = G_PTR_ADD COPY:p0($x4), %offset
    else:
      ; LLVM reads no bare name there.
      %dst = loadPoolEntry("i" + registerBits + " ptrtoint (ptr " + name + " to i" + registerBits + ")", p0)
