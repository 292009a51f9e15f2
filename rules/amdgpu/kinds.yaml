# From LLVM 23 on, types say whether they hold integers or floats.
define:
  replace operandKinds: kindsForSelection if llvmRelease >= 23 else []
  kindsForSelection: >-
    [["G_ANYEXT", "is"],
     ["G_TRUNC", "si"],
     ["G_MERGE_VALUES", "?i"],
     ["G_AMDGPU_BUFFER_ATOMIC_F*", "ffi"],
     ["G_AMDGPU_*BUFFER_LOAD* G_AMDGPU_*BUFFER_STORE*", "?i"],
     ["G_AMDGPU_INTRIN_IMAGE_* G_AMDGPU_BVH*", "?"],
     ["G_AMDGPU_FMED3", "f"],
     ["G_AMDGPU_RCP_IFLAG llvm.amdgcn.rcp llvm.amdgcn.rsq llvm.amdgcn.sqrt llvm.amdgcn.fract llvm.amdgcn.frexp.mant", "f"],
     ["llvm.amdgcn.exp2 llvm.amdgcn.log* llvm.amdgcn.sin llvm.amdgcn.cos llvm.amdgcn.fmul.legacy llvm.amdgcn.div.*", "f"],
     ["llvm.amdgcn.frexp.exp", "if"]]
