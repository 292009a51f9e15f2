# What decides how code reaches a symbol. A table that asks must list the options `code-model` and `relocation-model`.
define:
  codeModel: >-
    option("code-model") if option("code-model") != "small" or moduleFlag("Code Model") == "" else
    ["tiny", "small", "kernel", "medium", "large"][number(moduleFlag("Code Model"))]
  isPositionIndependent: option("relocation-model") == "pic"
  # Only such a library may be loaded after its threads have started, and must ask where their variables are.
  isSharedLibrary: isPositionIndependent and number(moduleFlag("PIE Level")) == 0
  # A name with neither flags nor an offset.
  isPlainSymbol(name): matches(name, "@*") and not matches(name, "* + *") and not matches(name, "* - *")
  isThreadLocal(name): hook("isQualified", name, "thread_local")

expansions:
  # The `G_GLOBAL_VALUE` of a thread's variable is already its address in this thread.
  passOperandOn: |
    %dst = * %x
    =>
    %dst = %x

  # For the meanings of instructions that make an address.
  addressOfSymbol(name): |
    results... = * _...
    =>
    if not results[0] in [p0, addressInteger] or not (isPlainSymbol(name) or matches(name, "%const.*")):
      decline
    %address:p0 = (G_GLOBAL_VALUE if isPlainSymbol(name) else G_CONSTANT_POOL) name
    return cast(%address, type(0))
