# What the hardware or the caller leaves in registers: ids, and pointers to the launch's arguments.
records:
  # A register, and the bits of it that hold a value; 0 for all.
  Preloaded: [location text, mask int]
  FixedArgument: [what text, passedIn text, bitMask int]

define:
  codeObjectVersion: >-
    number(moduleFlag("amdhsa_code_object_version")) / 100 if moduleFlag("amdhsa_code_object_version") != ""
    else number(option("amdhsa-code-object-version"))

  isKernel: callingConvention in ["amdgpu_kernel", "spir_kernel"]
  isGraphicsStage: callingConvention in ["amdgpu_vs", "amdgpu_ls", "amdgpu_hs", "amdgpu_es", "amdgpu_gs", "amdgpu_ps"]
  isEntryPoint: isKernel or isGraphicsStage or callingConvention == "amdgpu_cs"
  isModuleEntry: isEntryPoint or callingConvention == "amdgpu_gfx" or matches(callingConvention, "amdgpu_cs_chain*")

  # Where an ordinary function finds each value unless its header says otherwise.
  fixedArguments: >-
    [["dispatchPtr", "$sgpr4_sgpr5", 0], ["queuePtr", "$sgpr6_sgpr7", 0], ["implicitArgPtr", "$sgpr8_sgpr9", 0],
     ["dispatchID", "$sgpr10_sgpr11", 0], ["workGroupIDX", "$sgpr12", 0], ["workGroupIDY", "$sgpr13", 0],
     ["workGroupIDZ", "$sgpr14", 0], ["LDSKernelId", "$sgpr15", 0], ["workItemIDX", "$vgpr31", 0x3FF],
     ["workItemIDY", "$vgpr31", 0x3FF << 10], ["workItemIDZ", "$vgpr31", 0x3FF << 20]]
  argumentInfo(name, key): header("machineFunctionInfo.argumentInfo." + name + "." + key)
  axisNames: '["X", "Y", "Z"]'

  # Without an operating system, nine words about the launch precede the kernel's own arguments.
  implicitArgumentsOffset: >-
    ((number(header("machineFunctionInfo.explicitKernArgSize")) + (7 if isHsa else 3)) & (-8 if isHsa else -4))
    + (0 if isHsa or isPal or isMesa else 36)

  clusterSizes: fields(attribute("amdgpu-cluster-dims"), ",")
  # 0 stands for no clusters, and 1024 for a size that only the launch knows.
  clusterSize(axis): number(clusterSizes[axis]) if length(clusterSizes) == 3 else 1024

intrinsics:
  llvm.amdgcn.dispatch.ptr:
    - expand(readPreloaded("dispatchPtr"))
  llvm.amdgcn.dispatch.id:
    - expand(readPreloaded("dispatchID"))
  llvm.amdgcn.queue.ptr:
    - expand(readPreloaded("queuePtr"))
  llvm.amdgcn.implicit.buffer.ptr:
    - expand(readPreloaded("implicitBufferPtr"))
  llvm.amdgcn.lds.kernel.id:
    - expand(readPreloaded("LDSKernelId"))
  llvm.amdgcn.kernarg.segment.ptr:
    - expand(kernelArguments)
  llvm.amdgcn.implicitarg.ptr:
    - expand(implicitArguments)
  llvm.amdgcn.wavefrontsize:
    - expand(const(type(0), waveSize))
  llvm.amdgcn.wave.id:
    - expand(waveId) when architected-sgprs
    - unsupported("only chips with architected SGPRs number their waves")

  llvm.amdgcn.workitem.id.x:
    - expand(workItemId(0))
  llvm.amdgcn.workitem.id.y:
    - expand(workItemId(1))
  llvm.amdgcn.workitem.id.z:
    - expand(workItemId(2))
  llvm.amdgcn.workgroup.id.x:
    - expand(workGroupId(0))
  llvm.amdgcn.workgroup.id.y:
    - expand(workGroupId(1))
  llvm.amdgcn.workgroup.id.z:
    - expand(workGroupId(2))

  llvm.amdgcn.cluster.id.*, llvm.amdgcn.cluster.workgroup.*:
    - unsupportedIf(not clusters, "this chip has no clusters")
    - expand(clusterValue)

  llvm.r600.read.ngroups.*, llvm.r600.read.local.size.*:
    - expand(launchSize)

expansions:
  # The register is empty if the function does not get the value.
  placeOf(name): |
    if argumentInfo(name, "offset") != "":
      refuse "a preloaded value on the stack cannot be read"
    if argumentInfo(name, "reg") == "" and not isModuleEntry:
      for entry in fixedArguments:
        if entry.what == name:
          return Preloaded(entry.passedIn, entry.bitMask)
    return Preloaded(argumentInfo(name, "reg"), number(argumentInfo(name, "mask")))

  # Reading a value that the function has promised not to need is undefined.
  preloaded(name, valueType): |
    let place = placeOf(name)
    if place.location == "":
      return undef(valueType)
    let class = "vgpr_32" if matches(place.location, "$v*") else "sgpr_" + bits(valueType)
    %value = liveIn(place.location, valueType, class)
    let mask = place.mask
    return %value if mask == 0 else G_AND(G_LSHR(%value, log2(mask & -mask)), mask >> log2(mask & -mask))

  readPreloaded(name): |
    return preloaded(name, type(0))

  kernelArguments: |
    return preloaded("kernargSegmentPtr", p4) if isKernel and placeOf("kernargSegmentPtr").location != "" else const(p4, 0)

  implicitArguments: |
    if header("machineFunctionInfo.isEntryFunction") != "true":
      return preloaded("implicitArgPtr", p4)
    return nuw inbounds G_PTR_ADD(kernelArguments, const(s64, implicitArgumentsOffset))

  implicitArgument(offset, valueType): |
    if placeOf("kernargSegmentPtr").location == "":
      return loadArgument(preloaded("implicitArgPtr", p4), offset, valueType, 8 if isHsa else 4)
    return loadArgument(preloaded("kernargSegmentPtr", p4), implicitArgumentsOffset + offset, valueType, 16)

  loadArgument(%base, offset, valueType, baseAlign): |
    let align = (offset | baseAlign) & -(offset | baseAlign)
    %address = nuw inbounds G_PTR_ADD %base, const(s64, offset)
    %value:valueType = G_LOAD %address :: access("dereferenceable invariant load", valueType, align, 4)
    return %value

  launchSize: |
    let axis = 0 if matches(intrinsic, "*x") else 1 if matches(intrinsic, "*y") else 2
    return loadArgument(kernelArguments, (0 if "ngroups" in intrinsic else 24) + 4 * axis, s32, 4)

  workItemId(axis): |
    let required = metadataOf("", "reqd_work_group_size")
    let range = fields(attribute("amdgpu-flat-work-group-size"), ",")
    let count = waveSize if isGraphicsStage else 1024
    if length(required) == 3:
      let count = required[axis]
    elif length(range) == 2 and number(range[0]) >= 1 and number(range[0]) <= number(range[1]):
      let count = number(range[1]) if number(range[1]) <= 1024 else count
    if count <= 1:
      return const(s32, 0)
    let name = "workItemID" + axisNames[axis]
    %id = preloaded(name, s32)
    return %id if placeOf(name).mask != 0 or isUndef(%id) else G_ASSERT_ZEXT(%id, log2(count - 1) + 1)

  workGroupId(axis): |
    %id = dispatchId(axis)
    if not clusters or clusterSize(axis) == 0:
      return %id
    %inGrid = G_ADD G_MUL(%id, G_ADD(lastIdInCluster(axis), 1)), idInCluster(axis)
    if length(clusterSizes) == 3:
      return %inGrid
    %cluster:s32@sreg_32 = S_GETREG_B32_const hardwareField(28, 6, 4)
    return G_SELECT(G_ICMP(intpred(eq), %cluster, 0), %id, %inGrid)

  # The id of the cluster if the launch has clusters, and else that of the work-group.
  dispatchId(axis): |
    if not architected-sgprs or isGraphicsStage:
      return preloaded("workGroupID" + axisNames[axis], s32)
    %ids = liveIn("$ttmp9" if axis == 0 else "$ttmp7", s32, "sreg_32")
    if axis == 0 or (axis == 1 and isEntryPoint and hasAttribute("amdgpu-no-workgroup-id-z")):
      return %ids
    return G_AND(%ids, 0xFFFF) if axis == 1 else G_LSHR(%ids, 16)

  clusterField(index): |
    return G_AND(G_LSHR(liveIn("$ttmp6", s32, "sreg_32"), 4 * index), 15)

  idInCluster(axis): |
    return const(s32, 0) if clusterSize(axis) == 1 else clusterField(axis)

  lastIdInCluster(axis): |
    return clusterField(3 + axis) if clusterSize(axis) in [0, 1024] else const(s32, clusterSize(axis) - 1)

  clusterValue: |
    let axis = 0 if matches(intrinsic, "*x") else 1 if matches(intrinsic, "*y") else 2
    if "max.flat.id" in intrinsic:
      return clusterField(6)
    elif "flat.id" in intrinsic:
      %id:s32@sreg_32 = S_GETREG_B32_const hardwareField(28, 21, 4)
      return %id
    elif "max.id" in intrinsic:
      return lastIdInCluster(axis)
    return idInCluster(axis) if "workgroup" in intrinsic else dispatchId(axis)

  waveId: |
    %state:s32 = COPY $ttmp8
    return G_UBFX(%state, const(s32, 25), const(s32, 5))
