# What decides how code reaches a symbol. A table that asks must list the options `code-model`, `relocation-model`
# and `emulated-tls`.
define:
  export codeModel: >-
    option("code-model") if option("code-model") != "small" or moduleFlag("Code Model") == "" else
    ["tiny", "small", "kernel", "medium", "large"][number(moduleFlag("Code Model"))]
  export isPositionIndependent: option("relocation-model") == "pic"
  # Only such a library may be loaded after its threads have started, and must ask where their variables are.
  export isSharedLibrary: isPositionIndependent and number(moduleFlag("PIE Level")) == 0
  # A name with neither flags nor an offset.
  export isPlainSymbol(name): matches(name, "@*") and symbolOffset(name) == 0
  export isThreadLocal(name): isQualified(name, "thread_local")
  export emulatesThreadStorage:
    emulatesThreadStorageByDefault if option("emulated-tls") == "" else option("emulated-tls") in ["true", "1"]

expansions:
  # The `G_GLOBAL_VALUE` of a thread's variable is already its address in this thread.
  export passOperandOn: |
    %dst = * %x
    =>
    %dst = %x

  # A table entry, a thread's storage and a place in a segment are there for a whole variable.
  export addOffsetToSymbol(name): |
    return G_PTR_ADD(G_GLOBAL_VALUE:type(0)(symbolName(name)), symbolOffset(name))

  # An earlier pass has put the variable's description beside it.
  export emulatedThreadAddress(name): |
    let description = prefixedSymbol("__emutls_v.", symbolName(name))
    if description == "":
      refuse "thread-local storage is emulated here, and the IR module has no `__emutls_v` variable for " + name
    %address = callLibrary("__emutls_get_address", [Argument(G_GLOBAL_VALUE:p0(description), "any")], Result(p0, "any"))
    return G_PTR_ADD(%address, symbolOffset(name))

  # For targets whose selector finds every symbol itself, but knows neither offsets nor a thread's variables.
  export addressOfOrdinaryGlobal: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = spelling(symbol)
    if not matches(name, "@*"):
      keep
    elif isThreadLocal(name) and emulatesThreadStorage:
      return emulatedThreadAddress(name)
    elif isThreadLocal(name):
      refuse "selection cannot reach a thread's variable on this target"
    elif isPlainSymbol(name):
      keep
    %dst = addOffsetToSymbol(name)
