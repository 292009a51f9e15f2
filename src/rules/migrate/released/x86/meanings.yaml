# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  calleeWordRegisters: >-
    [[$rdi, $edi, $di, $dil], [$rsi, $esi, $si, $sil], [$rdx, $edx, $dx, $dl], [$rcx, $ecx, $cx, $cl],
     [$r8, $r8d, $r8w, $r8b], [$r9, $r9d, $r9w, $r9b]]
  calleeWordResults: "[[$rax, $eax, $ax, $al], [$rdx, $edx]]"
  calleeFloatRegisters(bits): "[[$xmm0], [$xmm1], [$xmm2]]"
  calleeFloatResult(bits): "[$fp0] if bits == 80 else [$xmm0]"
  calleeStackBytes(bits): 16 if bits == 80 else 0

meanings:
  ADDSSrr, ADDSDrr, ADD_Fp80: meansArithmetic(G_STRICT_FADD)
  SUBSSrr, SUBSDrr, SUB_Fp80: meansArithmetic(G_STRICT_FSUB)
  MULSSrr, MULSDrr, MUL_Fp80: meansArithmetic(G_STRICT_FMUL)
  DIVSSrr, DIVSDrr, DIV_Fp80: meansArithmetic(G_STRICT_FDIV)
  CALL64pcrel32: meansCall
  ADJCALLSTACKDOWN64: meansCallStart
  ADJCALLSTACKUP64: meansCallEnd
  LEA64r: meansNearAddress
  MOV64ri: meansFarAddress
  MOVAPSrr, VMOVAPSrr: meansMove
  CHS_Fp80: meansNegation
  LD_Fp32m80, LD_Fp64m80: meansLoadToX87
  ST_Fp80m32, ST_Fp80m64: meansStoreFromX87
  G_FILD: meansLoadOfInteger
  G_FIST: meansStoreAsInteger

expansions:
  # The global offset table counts as lying at 0, so that an offset from it is an address.
  meansNearAddress: |
    %dst = * base, _, _, symbol, _
    =>
    if isRegister(base) or hook("spelling", base) != "$rip":
      decline
    let name = hook("spelling", symbol)
    %dst = const(type(0), 0) if name == "&_GLOBAL_OFFSET_TABLE_" else addressOfSymbol(name)

  meansFarAddress: |
    %dst = * symbol
    =>
    let name = hook("spelling", symbol)
    %dst = addressOfSymbol(fields(name, "(x86-gotoff) ")[1] if matches(name, "*(x86-gotoff) *") else name)

  meansMove: |
    %dst = * %x
    =>
    %dst = cast(%x, type(0))

  meansNegation: |
    %dst = * %x, _...
    =>
    %dst = G_FNEG %x

  # The rules use these two only on an object of the frame.
  meansLoadToX87: |
    %dst = * object, _...
    =>
    %narrow:memType = G_LOAD G_FRAME_INDEX:p0(object) :: mem
    %dst = G_FPEXT %narrow

  meansStoreFromX87: |
    * object, _, _, _, _, %x, _...
    =>
    G_STORE G_FPTRUNC:(memType)(%x), G_FRAME_INDEX:p0(object) :: mem

  meansLoadOfInteger: |
    %dst = * %address
    =>
    %integer:memType = G_LOAD %address :: mem
    %dst = G_SITOFP %integer

  meansStoreAsInteger: |
    * %x, %address
    =>
    G_STORE G_FPTOSI:(memType)(%x), %address :: mem
