# Addresses. Selection knows them all but those of a thread's variables, and those of the large code model.
define:
  isBeyondSelection: codeModel == "large" and not isPositionIndependent

opcodes:
  G_GLOBAL_VALUE:
    - expandFor(globalAddress, p0)
  G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR:
    - expandFor(addressBesideCode, p0)
  G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR, G_BRINDIRECT:
    - legalFor(p0)

intrinsics:
  llvm.threadlocal.address:
    - expand(passOperandOn)

expansions:
  addressBesideCode: |
    %dst = * symbol
    =>
    if not isBeyondSelection:
      decline
    %dst:p0@gpr = PseudoLLA symbol

  globalAddress: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = hook("spelling", symbol)
    if not isPlainSymbol(name):
      decline
    elif isThreadLocal(name) and isSharedLibrary:
      %entry:p0@gpr = PseudoLA_TLS_GD name
      %dst = callLibrary("__tls_get_addr", [[%entry, "any"]], [p0, "any"])
    elif isThreadLocal(name):
      %offset:word@gpr = PseudoLA_TLS_IE name
      %dst = G_PTR_ADD COPY:p0($x4), %offset
    elif isBeyondSelection:
      ; LLVM reads no bare name there.
      %dst = loadPoolEntry("i" + registerBits + " ptrtoint (ptr " + name + " to i" + registerBits + ")", p0)
    else:
      decline
