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
  CALL64pcrel32: meansCall
  ADJCALLSTACKDOWN64: meansCallStart
  ADJCALLSTACKUP64: meansCallEnd
  G_FILD: meansLoadOfInteger
  G_FIST: meansStoreAsInteger

expansions:
  meansLoadOfInteger: |
    %dst = * %address
    =>
    %integer:memType = G_LOAD %address :: mem
    %dst = G_SITOFP %integer

  meansStoreAsInteger: |
    * %x, %address
    =>
    G_STORE G_FPTOSI:(memType)(%x), %address :: mem
