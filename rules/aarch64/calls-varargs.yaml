# Variable arguments. Selection would need to know where the named ones end, which MIR does not say, so the IR must.
#
# On Darwin and Windows a list is a pointer. Elsewhere it holds the address of the next argument on the stack, the ends
# of two areas of saved registers, and how far before each end its next argument lies.
records:
  # How much of each kind of place the named parameters take.
  Taken: [integers int, floats int, stackBytes int]

define:
  isWindowsFunction: isWindows or callingConvention == "win64cc"
  listIsPointer: isDarwin or isWindowsFunction
  # Where a value goes while there is room, by the text of its IR type: "integer", "float", "own" for a register that no
  # other argument takes, or "" if not known.
  argumentClass(text, size): >-
    "own" if anyOf(["* sret(*", "* swiftself*", "* swifterror*", "* swiftasync*", "* nest*"], matches(text, it)) else
    "" if size > 16 or anyOf(["{*", "<{*", "[*", "%*", "* x i1>*", "<1 x *", "* byval(*", "* inreg*"], matches(text, it))
      or matches(text, "<*") and not (size in [8, 16] and fp-armv8) else
    "integer" if matches(text, "i*") or matches(text, "ptr*") or isWindowsFunction or not fp-armv8 else "float"

opcodes:
  G_VASTART:
    - expandFor(startVariableArguments, p0)
  G_VAARG:
    - expandIf(not isVector(0), takeVariableArgument)

intrinsics:
  llvm.va_copy:
    - expand(copyList)

expansions:
  # The integer registers, the float registers and the bytes of stack that the named parameters take.
  takenByNamedParameters: |
    if not callingConvention in ["", "win64cc"]:
      refuse "only the C calling conventions are described"
    let integers = 0
    let floats = 0
    let stackBytes = 0
    for parameter in namedParameters:
      let class = argumentClass(parameter.spelled, parameter.sizeBytes)
      let words = roundUp(parameter.sizeBytes, 8) / 8
      if class == "integer" and not isDarwin:
        let integers = roundUp(integers, words)
      if class == "":
        refuse "it is not known where the parameter `" + parameter.spelled + "` is passed"
      elif class == "integer" and integers + words <= 8:
        let integers = integers + words
      elif class == "float" and floats < 8:
        let floats = floats + 1
      elif class != "own":
        let integers = 8 if class == "integer" else integers
        let room = parameter.sizeBytes if isDarwin else 8 * words
        let stackBytes = roundUp(stackBytes, room) + room
    return integers, floats, roundUp(stackBytes, 8)

  startVariableArguments: |
    G_VASTART %list
    =>
    let taken = takenByNamedParameters
    if isWindowsFunction and taken.integers < 8:
      refuse "the registers must be saved right below the other arguments, and MIR cannot make the frame leave that room"
    storeField(%list, 0, G_FRAME_INDEX:p0(fixedObject(taken.stackBytes, 1)))
    if not listIsPointer:
      saveRegisters(%list, 0, range(taken.integers, 8), "$x", s64, "gpr64")
      saveRegisters(%list, 1, range(taken.floats, 8 if fp-armv8 else 0), "$q", s128, "fpr128")

  saveRegisters(%list, area, numbers, prefix, savedType, class): |
    let step = bits(savedType) / 8
    let size = step * length(numbers)
    storeField(%list, 24 + 4 * area, const(s32, -size))
    if size > 0:
      %area:p0 = G_FRAME_INDEX stackObject(size, step)
      for index in range(0, length(numbers)):
        storeField(%area, step * index, liveIn(prefix + numbers[index], savedType, class))
      storeField(%list, 8 + 8 * area, G_PTR_ADD(%area, size))

  # Selects choose between the two places, so that no block is added.
  takeVariableArgument: |
    %dst = G_VAARG %list, align
    =>
    if listIsPointer:
      return nextVariableArgument
    let written = variableArgument
    let class = "integer" if bits(0) <= 32 or isPointer(0) else ""
    if length(written) > 0:
      let class = argumentClass(written.spelled, written.sizeBytes)
    if class == "":
      refuse "only the `va_arg` in the function's IR can tell whether it reads an integer or a float"
    let area = 0 if class == "integer" else 1
    let room = roundUp(bits(0), 64) / 8
    %next = loadField(%list, 0, p0)
    %offset = loadField(%list, 24 + 4 * area, s32)
    %onStack = %next
    if room > 8:
      %onStack = G_PTRMASK G_PTR_ADD(%next, const(s64, 15)), const(s64, -16)
      %offset = G_AND G_ADD(%offset, 15), -16
    %end = G_ADD %offset, room if class == "integer" else 16
    %isSaved = G_ICMP intpred(sle), %end, 0
    %address = G_SELECT %isSaved, G_PTR_ADD(loadField(%list, 8 + 8 * area, p0), sext(%offset, s64)), %onStack
    storeField(%list, 24 + 4 * area, G_SELECT(%isSaved, %end, 0))
    storeField(%list, 0, G_SELECT(%isSaved, %next, G_PTR_ADD(%onStack, const(s64, room))))
    %dst = loadField(%address, 0, type(0))

  copyList: |
    if listIsPointer and not (isDarwin or isWindows):
      refuse "a `win64cc` function may hold either kind of list"
    copyVariableArguments(8 if listIsPointer else 32)
