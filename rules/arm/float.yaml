# Floating point in VFP registers. What the chip lacks goes to the runtime library.
define:
  isNativeFloat(i): type(i) == s32 and hasSingles or type(i) == s64 and hasDoubles

opcodes:
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FNEG, G_FCONSTANT:
    - legalIf(isNativeFloat(0))
  G_FMA:
    - legalIf(isNativeFloat(0)) when vfp4d16sp

  G_FCMP:
    - legalIf(type(0) == s1 and isNativeFloat(1))
    - clampScalar(0, s1, s1) when isNativeFloat(1)

  G_FPEXT, G_FPTRUNC:
    - legalIf(isNativeFloat(0) and isNativeFloat(1))
  G_FPTOSI, G_FPTOUI:
    - legalIf(type(0) == s32 and isNativeFloat(1))
  G_SITOFP, G_UITOFP:
    - legalIf(isNativeFloat(0) and type(1) == s32)

  G_GET_FPENV, G_SET_FPENV, G_GET_FPMODE:
    - legalFor(s32) when hasSingles
  G_RESET_FPENV:
    - legal() when hasSingles
  G_SET_FPMODE:
    - expandFor(writeMode, s32) when hasSingles
  G_RESET_FPMODE:
    - expand(writeMode) when hasSingles
  G_GET_FPENV, G_SET_FPENV, G_RESET_FPENV, G_GET_FPMODE, G_SET_FPMODE, G_RESET_FPMODE:
    - libcall()

expansions:
  # The mode shares FPSCR with the flags. A reset also leaves the reserved bits alone.
  writeMode: |
    * modes...
    =>
    let flags = 0xF800009F
    %old:s32 = G_GET_FPENV
    if length(modes) == 0:
      G_SET_FPENV G_AND(%old, flags | 0x6060)
    else:
      G_SET_FPENV G_OR(G_AND(%old, flags), G_AND(modes[0], ~flags))
