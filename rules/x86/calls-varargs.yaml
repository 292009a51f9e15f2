# System V's variable arguments. A list holds two offsets into an area of saved registers, 6 integer ones and then 8 SSE
# ones, the address of the next argument on the stack, and the address of that area.
define:
  hasSystemVLists: needsPlatform and bits(p0) == 64 and not isWindows64
  passesAsWindows: callingConvention == "win64cc" or isWindows64 and callingConvention != "x86_64_sysvcc"
  savedIntegerBytes: 48
  savedRegisterBytes: 176
  # Where a value goes while there is room, by the text of its IR type: "integer", "sse", "stack", or "" if not known.
  argumentClass(text, size): >-
    "stack" if matches(text, "* byval(*") or matches(text, "x86_fp80*") else
    "" if size > 16 or anyOf(["{*", "<{*", "[*", "%*", "* x i1>*", "<1 x *", "* nest*", "* swift*"], matches(text, it)) else
    "integer" if matches(text, "i*") or matches(text, "ptr*") or soft-float else "sse"
  stackAlignOf(argument):
    max(argument.alignBytes, argument.sizeBytes if argument.sizeBytes == 16 and matches(argument.spelled, "i*") else 8)

opcodes:
  G_VASTART:
    - expand(startVariableArguments) when hasSystemVLists
  G_VAARG:
    - expand(takeVariableArgument) when hasSystemVLists

intrinsics:
  llvm.va_copy:
    - expand(copyVariableArguments(4 if not 64bit-mode else 16 if x32 else 8 if passesAsWindows else 24))

expansions:
  startVariableArguments: |
    G_VASTART %list
    =>
    if not callingConvention in ["", "ccc", "x86_64_sysvcc"]:
      refuse "only the System V calling convention is described"
    let integers = 0
    let floats = 0
    let stackBytes = 0
    for parameter in namedParameters:
      let class = argumentClass(parameter.spelled, parameter.sizeBytes)
      let words = roundUp(parameter.sizeBytes, 8) / 8
      if class == "":
        refuse "it is not known where the parameter `" + parameter.spelled + "` is passed"
      elif class == "integer" and integers + words <= 6:
        let integers = integers + words
      elif class == "sse" and floats < 8:
        let floats = floats + 1
      else:
        let words = 2 if class == "sse" and matches(parameter.spelled, "<*") else words
        let stackBytes = roundUp(stackBytes, 16 if class == "sse" and words == 2 else stackAlignOf(parameter)) + 8 * words
    %area:p0 = G_FRAME_INDEX stackObject(savedRegisterBytes, 16)
    for index in range(integers, 6):
      let name = "$" + ["rdi", "rsi", "rdx", "rcx", "r8", "r9"][index]
      storeField(%area, 8 * index, liveIn(name, s64, "gr64"))
    ; Kernels are built without SSE, and then pass no floats.
    for index in range(floats, 8 if hasSse else 0):
      %saved = liveIn("$xmm" + index, <2 x s64>, "vr128")
      storeField(%area, savedIntegerBytes + 16 * index, %saved)
    storeField(%list, 0, const(s32, 8 * integers))
    storeField(%list, 4, const(s32, savedIntegerBytes + 16 * floats))
    storeField(%list, 8, G_FRAME_INDEX:p0(fixedObject(stackBytes, 1)))
    storeField(%list, 16, %area)

  # Selects choose between the two places, so that no block is added.
  takeVariableArgument: |
    %dst = G_VAARG %list, align
    =>
    if callingConvention == "win64cc":
      refuse "only the System V calling convention is described"
    let class = variableArgumentClass
    let room = roundUp(bits(0), 64) / 8
    %next = loadField(%list, 8, p0)
    %address = %next
    if room > 8:
      %address = G_PTRMASK G_PTR_ADD(%next, const(s64, 15)), const(s64, -16)
    %after = G_PTR_ADD %address, const(s64, room)
    if class != "stack":
      let field = 0 if class == "integer" else 4
      %offset = loadField(%list, field, s32)
      %end = G_ADD %offset, room if class == "integer" else 16
      %isSaved = G_ICMP intpred(ule), %end, savedIntegerBytes if class == "integer" else savedRegisterBytes
      %address = G_SELECT %isSaved, G_PTR_ADD(loadField(%list, 16, p0), zext(%offset, s64)), %address
      %after = G_SELECT %isSaved, %next, %after
      storeField(%list, field, G_SELECT(%isSaved, %end, %offset))
    storeField(%list, 8, %after)
    %dst = loadField(%address, 0, type(0))

  variableArgumentClass: |
    let written = variableArgument
    let class = "" if length(written) == 0 else argumentClass(written.spelled, written.sizeBytes)
    if isVector(0) and bits(0) != 128 or length(written) > 0 and class == "":
      refuse "it is not known where a value of this type is passed"
    elif class != "":
      return class
    elif isScalar(0) and bits(0) > 32 and bits(0) != 80:
      refuse "only the `va_arg` in the function's IR can tell whether it reads an integer or a float"
    ; C passes no float of 32 bits here.
    return "sse" if isVector(0) else "stack" if bits(0) == 80 else "integer"
