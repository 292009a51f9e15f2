format: 2
llvm: [22, 23]
target: amdgpu
extends: [generic]

triples:
  amdgcn: [enable-ds128, enable-prt-strict-null]
  amdgcn-*-amdhsa: [flat-for-global, hsa-defaults, trap-handler, unaligned-access-mode]

platforms:
  amdhsa, amdpal, mesa3d, none: [none, opencl, llvm]

options:
  amdhsa-code-object-version: 6
  amdgpu-nsa-threshold: 2

pointers:
  p0: 64 # flat
  p1: 64 # global
  p2: 32 # region
  p3: 32 # local
  p4: 64 # constant
  p5: 32 # private
  p6: 32 # constant, with 32-bit addresses
  p7: [160, 32] # buffer fat pointer
  p8: [128, 48] # buffer resource
  p9: [192, 32] # buffer strided pointer

instructions:
  G_AMDGPU_*, G_SI_CALL: []
  S_ENDPGM*, SI_RETURN*, SI_TCRETURN*, SI_CS_CHAIN_TC*, S_SETPC_B64*, S_BRANCH: [terminator, barrier]
  SI_WHOLE_WAVE_FUNC_RETURN, G_AMDGPU_WHOLE_WAVE_FUNC_RETURN: [terminator, barrier]
  S_CBRANCH_*, SI_IF, SI_ELSE, SI_LOOP, SI_WATERFALL_LOOP, SI_KILL_*_TERMINATOR, S_*_term: [terminator]
  G_AMDGPU_FFB*, G_AMDGPU_RCP_IFLAG, G_AMDGPU_FM*, G_AMDGPU_CVT_*, G_AMDGPU_SMED3, G_AMDGPU_UMED3: [pure]
  G_AMDGPU_CLAMP, G_AMDGPU_MAD_*, G_AMDGPU_S_MUL_*, G_AMDGPU_WAVE_ADDRESS, G_AMDGPU_S_BUFFER_LOAD: [pure]
  G_AMDGPU_S_BUFFER_LOAD_UBYTE, G_AMDGPU_S_BUFFER_LOAD_USHORT: [pure, zero-extends]
  G_AMDGPU_BUFFER_LOAD_UBYTE, G_AMDGPU_BUFFER_LOAD_USHORT: [zero-extends]
  G_AMDGPU_ATOMIC_CMPXCHG, G_AMDGPU_*BUFFER_*, G_AMDGPU_INTRIN_IMAGE_*, G_AMDGPU_BVH*: []

define:
  replace hasLoops: false
  replace hasCountedLoops: true
  isHsa: os == "amdhsa"
  isPal: os == "amdpal"
  isMesa: os == "mesa3d"

  # The `generic` CPU has no generation. It counts as Sea Islands under HSA, and else as Southern Islands.
  isSouthernIslands: southern-islands or not (ci-insts or hsa-defaults)
  mad-64-32: not isSouthernIslands

  # From gfx10 on, waves have 32 lanes unless 64 are asked for.
  isWave64: not wavefrontsize32 and (wavefrontsize64 or not gfx10-insts)
  waveSize: 64 if isWave64 else 32

  # The state of the mode register, as the function's header gives it. These work in expansions only.
  modeIsOff(name): header(name) == "false"
  isIeeeMode: gfx12-insts or not modeIsOff("machineFunctionInfo.mode.ieee")
  flushesF32Inputs: modeIsOff("machineFunctionInfo.mode.fp32-input-denormals")
  flushesF32Outputs: modeIsOff("machineFunctionInfo.mode.fp32-output-denormals")
  flushesF64F16Inputs: modeIsOff("machineFunctionInfo.mode.fp64-fp16-input-denormals")
  flushesF64F16Outputs: modeIsOff("machineFunctionInfo.mode.fp64-fp16-output-denormals")
  flushesF32Denormals: flushesF32Inputs and flushesF32Outputs
  flushesF64F16Denormals: flushesF64F16Inputs and flushesF64F16Outputs
