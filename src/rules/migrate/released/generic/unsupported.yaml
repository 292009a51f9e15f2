# The last word on what no other rule takes, with the reason.
opcodes:
  ? G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_SUB, G_ATOMICRMW_AND, G_ATOMICRMW_NAND,
    G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_MAX, G_ATOMICRMW_MIN, G_ATOMICRMW_UMAX, G_ATOMICRMW_UMIN,
    G_ATOMICRMW_UINC_WRAP, G_ATOMICRMW_UDEC_WRAP, G_ATOMICRMW_USUB_COND, G_ATOMICRMW_USUB_SAT, G_ATOMICRMW_FADD,
    G_ATOMICRMW_FSUB, G_ATOMICRMW_FMAX, G_ATOMICRMW_FMIN, G_ATOMICRMW_FMAXIMUM, G_ATOMICRMW_FMINIMUM
  : - unsupported("the target has no such atomic operation; LLVM's atomic-expand pass makes a loop of it in the IR")

  G_GET_FPENV, G_SET_FPENV, G_GET_FPMODE, G_SET_FPMODE, G_READCYCLECOUNTER, G_READSTEADYCOUNTER:
    - unsupported("the target has no such register of this type")

  G_FCANONICALIZE, G_FMINNUM_IEEE, G_FMAXNUM_IEEE, G_INTRINSIC_FPTRUNC_ROUND:
    - unsupported("neither the target nor the runtime library has it for this format")

  G_CONSTANT_FOLD_BARRIER:
    - unsupported("the target cannot select it")

  G_INTTOPTR, G_PTRTOINT:
    - unsupported("the target cannot compute with pointers into this address space")

  G_VSCALE:
    - unsupported("the target has no scalable vectors")
