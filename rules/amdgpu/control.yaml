# Divergent branches, traps, the stack, and the machine's own registers.
define:
  laneMaskClass: '"sreg_64_xexec" if isWave64 else "sreg_32_xm0_xexec"'
  execEffects: "[implicit-def $exec, implicit-def $scc, implicit $exec]"
  hasTrapHandler: isHsa and trap-handler
  # A field of a hardware register, as s_getreg and s_setreg name it.
  hardwareField(register, offset, width): register | (offset << 6) | ((width - 1) << 11)
  modeField: hardwareField(1, 0, 23)
  trapStatusField: hardwareField(3, 0, 5)
  # [name in IR, register, type]
  namedRegisters: >-
    [["m0", $m0, s32], ["exec", $exec, s64], ["exec_lo", $exec_lo, s32], ["exec_hi", $exec_hi, s32]] +
    ([] if isSouthernIslands else
     [["flat_scratch", $flat_scr, s64], ["flat_scratch_lo", $flat_scr_lo, s32], ["flat_scratch_hi", $flat_scr_hi, s32]])

opcodes:
  # Only `goesOn` makes such a condition.
  G_BRCOND:
    - expandIf(isVector(0), branchWhileLanesRemain)

  G_TRAP:
    - expand(endProgram) when not hasTrapHandler
    - expand(trapWithQueue) when not gfx9-insts
    - expand(trapAndHalt) when priv-enabled-trap2-nop-bug
    - expand(trapToHandler(2))

  G_DEBUGTRAP:
    - expand(trapToHandler(3)) when hasTrapHandler
    - expand(dropHint)

  G_DYN_STACKALLOC:
    - legalFor([p5, s32])
    - scalarSameSizeAs(1, 0)

  G_STACKSAVE:
    - expandFor(readStackPointer, p5)

  G_STACKRESTORE:
    - legalFor(p5)

  G_PREFETCH:
    - legal()

  G_READCYCLECOUNTER, G_READSTEADYCOUNTER:
    - legalFor(s64)

  G_GET_FPENV:
    - expandFor(readEnvironment, s64)

  G_SET_FPENV:
    - expandFor(writeEnvironment, s64)

  G_READ_REGISTER:
    - expand(readNamedRegister(namedRegisters))

  G_WRITE_REGISTER:
    - expand(writeNamedRegister(namedRegisters))

  G_DYN_STACKALLOC, G_STACKSAVE, G_STACKRESTORE:
    - unsupported("the stack is in private memory")

  G_GET_FPMODE, G_SET_FPMODE, G_GET_ROUNDING, G_SET_ROUNDING:
    - unsupported("use the whole floating-point environment, or s.getreg and s.setreg")

  G_BRINDIRECT, G_BRJT, G_JUMP_TABLE:
    - unsupported("lanes that go different ways need structured branches")

  G_VASTART, G_VAARG:
    - unsupported("LLVM rewrites variadic functions before it translates IR")

intrinsics:
  llvm.amdgcn.if:
    - expand(maskLanes(SI_IF))
  llvm.amdgcn.else:
    - expand(maskLanes(SI_ELSE))
  llvm.amdgcn.loop:
    - expand(repeatWhileLanesRemain)

expansions:
  # The pseudo-instruction jumps when no lane is left to run the block that the condition guards.
  maskLanes(pseudo): |
    %anyLane, %saved = * %lanes
    =>
    let branch = takeBranch
    %mask:type(1) = (pseudo) inClass(%lanes, laneMaskClass), branch.whenFalse, execEffects
    G_BR branch.whenTrue
    return branch.standIn, asResult(1, inClass(%mask, laneMaskClass))

  repeatWhileLanesRemain: |
    %done = * %finished
    =>
    let branch = takeBranch
    SI_LOOP inClass(%finished, laneMaskClass), branch.whenFalse, execEffects
    G_BR branch.whenTrue
    %done = branch.standIn

  replace finishedLanes(%left, earlier = []): |
    %before = earlier[0] if length(earlier) > 0 else const(scalar(waveSize), 0)
    %finished:scalar(waveSize) = G_INTRINSIC @llvm.amdgcn.if.break, G_ICMP(intpred(eq), %left, 0), %before
    return inClass(%finished, laneMaskClass)

  replace goesOn(%left, %finished): |
    return cast(%finished, vector(waveSize, s1))

  branchWhileLanesRemain: |
    G_BRCOND %finished, body
    =>
    SI_LOOP inClass(cast(%finished, scalar(waveSize)), laneMaskClass), body, execEffects

  replace resumeLanes(%finished): |
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.amdgcn.end.cf, %finished

  trapToHandler(id): |
    S_TRAP id

  # Before gfx9 the handler cannot find the queue by itself.
  trapWithQueue: |
    $sgpr0_sgpr1 = COPY implicitArgument(200, s64) if codeObjectVersion >= 5 else preloaded("queuePtr", p4)
    S_TRAP 2, implicit $sgpr0_sgpr1

  endProgram: |
    leaveIfAnyLaneRuns
    S_ENDPGM 0

  # Where s_trap may do nothing, ask the queue's doorbell to abort the wave, and wait for that.
  trapAndHalt: |
    leaveIfAnyLaneRuns
    S_TRAP 2
    %doorbell:s32@sreg_32 = S_SENDMSG_RTN_B32 128
    $ttmp2 = S_MOV_B32 $m0
    %queue:s32@sreg_32 = S_AND_B32 %doorbell, 0x3FF, implicit-def $scc
    %abort:s32@sreg_32 = S_OR_B32 %queue, 0x400, implicit-def $scc
    $m0 = S_MOV_B32 %abort
    S_SENDMSG 1, implicit $exec, implicit $m0
    $m0 = S_MOV_B32 $ttmp2
    let halt = newBlock
    S_BRANCH halt
    enter(halt)
    S_SETHALT 5
    S_BRANCH halt

  leaveIfAnyLaneRuns: |
    if not endsFunction:
      let exit = newBlock
      S_CBRANCH_EXECNZ exit, implicit $exec
      enter(exit)

  readStackPointer: |
    let register = header("machineFunctionInfo.stackPtrOffsetReg")
    return G_AMDGPU_WAVE_ADDRESS:p5($sgpr32 if register in ["", "$sp_reg"] else register)

  readEnvironment: |
    %mode:s32 = G_INTRINSIC_W_SIDE_EFFECTS @llvm.amdgcn.s.getreg, modeField
    %status:s32 = G_INTRINSIC_W_SIDE_EFFECTS @llvm.amdgcn.s.getreg, trapStatusField
    return pack(s64, %mode, %status)

  # s.setreg takes its field as a signed 16-bit number.
  writeEnvironment: |
    G_SET_FPENV %environment
    =>
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.amdgcn.s.setreg, modeField - 0x10000, slice(%environment, 0, s32)
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.amdgcn.s.setreg, trapStatusField, slice(%environment, 32, s32)
