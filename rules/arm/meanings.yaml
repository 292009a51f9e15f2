# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  replace registerLayouts: >-
    [["r#", "r#", 0, 32], ["d#", "d#", 0, 64], ["s0", "d0", 0, 32], ["s1", "d0", 32, 32], ["s2", "d1", 0, 32],
     ["s3", "d1", 32, 32], ["s4", "d2", 0, 32], ["s5", "d2", 32, 32], ["s6", "d3", 0, 32], ["s7", "d3", 32, 32],
     ["s8", "d4", 0, 32], ["s9", "d4", 32, 32], ["s10", "d5", 0, 32], ["s11", "d5", 32, 32], ["s12", "d6", 0, 32],
     ["s13", "d6", 32, 32], ["s14", "d7", 0, 32], ["s15", "d7", 32, 32], ["s16", "d8", 0, 32], ["s17", "d8", 32, 32],
     ["s18", "d9", 0, 32], ["s19", "d9", 32, 32], ["s20", "d10", 0, 32], ["s21", "d10", 32, 32],
     ["s22", "d11", 0, 32], ["s23", "d11", 32, 32], ["s24", "d12", 0, 32], ["s25", "d12", 32, 32],
     ["s26", "d13", 0, 32], ["s27", "d13", 32, 32], ["s28", "d14", 0, 32], ["s29", "d14", 32, 32],
     ["s30", "d15", 0, 32], ["s31", "d15", 32, 32], ["q0", "d0", 0, 64], ["q0", "d1", 0, 64], ["q1", "d2", 0, 64],
     ["q1", "d3", 0, 64], ["q2", "d4", 0, 64], ["q2", "d5", 0, 64], ["q3", "d6", 0, 64], ["q3", "d7", 0, 64],
     ["q4", "d8", 0, 64], ["q4", "d9", 0, 64], ["q5", "d10", 0, 64], ["q5", "d11", 0, 64], ["q6", "d12", 0, 64],
     ["q6", "d13", 0, 64], ["q7", "d14", 0, 64], ["q7", "d15", 0, 64], ["q8", "d16", 0, 64], ["q8", "d17", 0, 64],
     ["q9", "d18", 0, 64], ["q9", "d19", 0, 64], ["q10", "d20", 0, 64], ["q10", "d21", 0, 64], ["q11", "d22", 0, 64],
     ["q11", "d23", 0, 64], ["q12", "d24", 0, 64], ["q12", "d25", 0, 64], ["q13", "d26", 0, 64], ["q13", "d27", 0,
     64], ["q14", "d28", 0, 64], ["q14", "d29", 0, 64], ["q15", "d30", 0, 64], ["q15", "d31", 0, 64]]
  replace keptRegisters: >-
    ["sp", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15"]
  replace calleeWordRegisters: "[[$r0], [$r1], [$r2], [$r3]]"
  replace calleeWordResults: calleeWordRegisters
  replace calleeFloatRegisters(bits): "[] if not passesFloatsInVfp else [[$d0], [$d1], [$d2]] if bits == 64 else [[$s0], [$s1], [$s2]]"
  replace calleeAlignsPairs: true
  replace calleeKeeps(mask, name): mask == "csr_aapcs"
  eabiFloats: '[["f", 32], ["d", 64], ["h", 16]]'
  eabiIntegers: '[["i", 32, false], ["ui", 32, true], ["l", 64, false], ["ul", 64, true]]'
  eabiRelations: >-
    [["eq", floatpred(oeq)], ["lt", floatpred(olt)], ["le", floatpred(ole)], ["gt", floatpred(ogt)], ["ge", floatpred(oge)],
     ["un", floatpred(uno)]]

meanings:
  BL, tBL: meansCall
  ADJCALLSTACKDOWN: meansCallStart
  ADJCALLSTACKUP: meansCallEnd
  MOVr, tMOVr: meansFreeze
  G_GLOBAL_VALUE: meansGlobalAddress
  llvm.threadlocal.address: passOperandOn
  llvm.va_copy: copyVariableArguments(4)

expansions:
  # A register of the machine holds one value.
  meansFreeze: |
    %dst = * source, condition, rest...
    =>
    if not isRegister(source) or condition != 14 or anyOf(rest, isRegister(it) or spelling(it) != "$noreg"):
      decline
    %dst = G_FREEZE source

  # These take floats as integers.
  replace ownRoutineNamed(name): |
    if name == "__gnu_h2f_ieee":
      return [G_FPEXT, cInteger(32), [cInteger(16)]]
    elif name == "__gnu_f2h_ieee":
      return [G_FPTRUNC, cInteger(16), [cInteger(32)]]
    elif not hasEabiRoutines or not matches(name, "__aeabi_*"):
      return []
    let stem = fields(name, "__aeabi_")[1]
    for integer in eabiIntegers:
      let t = cInteger(integer[1])
      if stem == integer[0] + "div" and integer[1] == 32:
        return [G_UDIV if integer[2] else G_SDIV, t, [t, t]]
      elif stem == integer[0] + "divmod":
        return ["own", [], [t, t]]
    for float in eabiFloats:
      let t = cInteger(float[1])
      for other in eabiFloats:
        if stem == float[0] + "2" + other[0] and float[1] != other[1] and stem != "h2d":
          return [G_FPEXT if other[1] > float[1] else G_FPTRUNC, cInteger(other[1]), [t]]
      if float[1] > 16:
        for it in [["add", G_FADD], ["sub", G_FSUB], ["mul", G_FMUL], ["div", G_FDIV]]:
          if stem == float[0] + it[0]:
            return [it[1], t, [t, t]]
        if anyOf(eabiRelations, stem == float[0] + "cmp" + it[0]):
          return ["own", cInteger(32), [t, t]]
        for integer in eabiIntegers:
          if stem == float[0] + "2" + integer[0] + "z":
            return [G_FPTOUI if integer[2] else G_FPTOSI, cInteger(integer[1]), [t]]
          elif stem == integer[0] + "2" + float[0]:
            return [G_UITOFP if integer[2] else G_SITOFP, t, [cInteger(integer[1])]]
    return []

  replace ownRoutineResult(name, arguments): |
    for relation in eabiRelations:
      if matches(name, "*cmp" + relation[0]):
        return zext(G_FCMP(relation[1], arguments[0], arguments[1]), s32)
    let position = 0
    for operation in [G_UDIV, G_UREM] if matches(name, "__aeabi_u*") else [G_SDIV, G_SREM]:
      for part in inOrderOfMemory(split((operation)(arguments[0], arguments[1]), s32)):
        giveRegister(calleeWordRegisters[position], part, false)
        let position = position + 1
    return arguments[0]
