# Image intrinsics. Their names describe their operands, which come in this order:
#   data (stores and atomics), the mask of components (all but atomics),
#   the address: an offset (`.o`), a bias (`.b`), a depth to compare (`.c`), gradients (`.d`, `.cd`), coordinates,
#   the resource, a sampler and a flag (those that sample), and two words of flags.
define:
  imageNameHas(part): '"." + part + "." in intrinsic'
  usesSampler: imageNameHas("sample") or imageNameHas("gather4") or imageNameHas("getlod")
  imageExtraCount: (1 if imageNameHas("o") else 0) + (1 if imageNameHas("b") else 0) + (1 if imageNameHas("c") else 0)
  gradientsPerDirection: >-
    0 if not (imageNameHas("d") or imageNameHas("cd")) else 1 if ".1d" in intrinsic else 3 if ".3d" in intrinsic else 2
  returnsFourSamples: imageNameHas("gather4") or (imageNameHas("msaa") and not imageNameHas("x"))
  componentCount(mask): (mask & 1) + ((mask >> 1) & 1) + ((mask >> 2) & 1) + ((mask >> 3) & 1)

  # How many address registers an instruction can name one by one, and from how many on that is worth its size.
  mostSeparateAddresses: 4 if gfx12-insts and usesSampler else 13 if gfx10-3-insts and not gfx11-insts else 5
  fewestSeparateAddresses: >-
    0 if gfx12-insts else max(2, number(attribute("amdgpu-nsa-threshold")) if hasAttribute("amdgpu-nsa-threshold")
    else number(option("amdgpu-nsa-threshold")))

  # The ray instructions take LLVM's number for the machine opcode, which changes with each release. The numbers start
  # here for gfx10 with one address register, and are counted from it for the other encodings.
  firstRayOpcode: 22309 if llvmRelease == 23 else 20324
  rayOpcode(isWide, isHalf): firstRayOpcode + ((0 if isHalf else 5) if isWide else (12 if isHalf else 17))
  bvh8Opcode: firstRayOpcode + 7
  dualRayOpcode: firstRayOpcode + 8

intrinsics:
  llvm.amdgcn.image.bvh.intersect.ray:
    - expand(intersectRay) when gfx10_a-encoding
  llvm.amdgcn.image.bvh.dual.intersect.ray:
    - expand(intersectRayWithInstance("G_AMDGPU_BVH_DUAL_INTERSECT_RAY", dualRayOpcode)) when bvh-dual-bvh-8-insts
  llvm.amdgcn.image.bvh8.intersect.ray:
    - expand(intersectRayWithInstance("G_AMDGPU_BVH8_INTERSECT_RAY", bvh8Opcode)) when bvh-dual-bvh-8-insts
  llvm.amdgcn.image.bvh.intersect.ray, llvm.amdgcn.image.bvh.dual.intersect.ray, llvm.amdgcn.image.bvh8.intersect.ray:
    - unsupported("this chip does not have this ray-tracing instruction")
  llvm.amdgcn.image.store.*:
    - expand(imageStore)
  llvm.amdgcn.image.atomic.*:
    - expand(imageAtomic)
  llvm.amdgcn.image.sample.*, llvm.amdgcn.image.gather4.*, llvm.amdgcn.image.get*, llvm.amdgcn.image.*load.*:
    - expand(imageLoad)

expansions:
  imageStore: |
    * %data, mask, operands...
    =>
    let isD16 = elementBits(0) == 16
    if isD16 and isVector(0) and image-store-d16-bug:
      ; The components are packed, but the chip counts a register for each.
      %data = slice(%data, 0, words(lanes(0)))
    elif isD16 and isVector(0):
      %data = halvesToStore(%data)
    ("G_AMDGPU_INTRIN_IMAGE_STORE" + ("_D16" if isD16 else "")) intrinsic, %data, mask, imageOperands(operands) :: mem

  imageAtomic: |
    %old = * %value, operands...
    =>
    let data = [%value]
    if imageNameHas("cmpswap"):
      let data = [pack(vector(2, type(0)), %value, operands[0]), $noreg]
      let operands = sublist(operands, 1, length(operands))
    %old = G_AMDGPU_INTRIN_IMAGE_LOAD intrinsic, data, imageOperands(operands) :: mem

  # The instruction writes only the components in the mask, and after them the status word if that is asked for.
  imageLoad: |
    results... = * mask, operands...
    =>
    if length(results) == 0:
      G_AMDGPU_INTRIN_IMAGE_LOAD_NORET intrinsic, mask, imageOperands(operands) :: mem
      return
    let hasStatus = length(results) == 2
    if mask == 0 and not hasStatus and not returnsFourSamples:
      return undef(type(0))
    let mask = max(mask, 1) if hasStatus else mask
    let count = 4 if returnsFourSamples else max(1, componentCount(mask))
    if count > lanes(0):
      refuse "the mask has more components than the result"
    let isD16 = elementBits(0) == 16
    let isUnpacked = isD16 and unpacked-d16-vmem
    let wordCount = count if isUnpacked else (count * elementBits(0) + 31) / 32
    let loaded = words(wordCount + 1) if hasStatus else words(wordCount)
    if not hasStatus and not isVector(0):
      let loaded = type(0)
    elif not hasStatus and not isUnpacked:
      let loaded = vector(32 * wordCount / elementBits(0), element(0))
    let name = "G_AMDGPU_INTRIN_IMAGE_LOAD" + ("_D16" if isD16 else "")
    %all:loaded = (name) intrinsic, mask, imageOperands(operands) :: mem
    %data = slice(%all, 0, words(wordCount))
    %data = packHalves(%data, type(0)) if isUnpacked else slice(%data, 0, type(0))
    return [%data, slice(%all, 32 * wordCount, s32)] if hasStatus else %data

  # The operands from the address on. The address keeps its number of operands, with $noreg for those merged away,
  # and a last operand tells whether coordinates (1) and gradients (2) have 16 bits.
  imageOperands(operands): |
    let end = length(operands) - (5 if usesSampler else 3)
    let gradientsAt = imageExtraCount
    let coordinatesAt = gradientsAt + 2 * gradientsPerDirection
    let halfCoordinates = type(operands[coordinatesAt]) == s16
    let halfGradients = type(operands[gradientsAt]) == s16 and (gradientsPerDirection > 0 or not g16)
    if (halfCoordinates and not a16) or (halfCoordinates != halfGradients and not g16):
      refuse "this chip does not take these parts of an address in 16 bits"
    let address = sublist(operands, 0, end)
    if halfCoordinates or halfGradients:
      let address = []
      for extra in sublist(operands, 0, gradientsAt):
        let address = address + asAddressWords([extra])
      let middle = gradientsAt + gradientsPerDirection
      let address = address + asAddressWords(sublist(operands, gradientsAt, middle))
      let address = address + asAddressWords(sublist(operands, middle, coordinatesAt))
      let address = address + asAddressWords(sublist(operands, coordinatesAt, end))
    let address = addressRegisters(address)
    for unused in range(length(address), end):
      let address = address + [$noreg]
    return address + sublist(operands, end, length(operands)) + [(1 if halfCoordinates else 0) | (2 if halfGradients else 0)]

  # Values of one size as words of type <2 x s16>.
  asAddressWords(values): |
    let pairs = []
    let perWord = 2 if anyOf(values, bits(it) == 16) else 1
    for at in range(0, length(values), perWord):
      let pairs = pairs + [joined(<2 x s16>, sublist(values, at, at + perWord))]
    return pairs

  # The values side by side, and undefined bits after them.
  joined(resultType, values): |
    return slice(pack(scalar(length(values) * bits(values[0])), values), 0, resultType)

  # Words that cannot be named one by one go into a single run of registers.
  addressRegisters(address): |
    let count = length(address)
    let separate = 0
    if nsa-encoding and count >= fewestSeparateAddresses:
      let separate = count if count <= mostSeparateAddresses else mostSeparateAddresses - 1 if partial-nsa-encoding else 0
    if count - separate <= 1:
      return address
    let run = withLanes(address[0], (count - separate) * lanes(address[0]))
    return sublist(address, 0, separate) + [pack(run, sublist(address, separate, count))]

  intersectRay: |
    %dst = * %node, %extent, %origin, %direction, %inverse, %resource
    =>
    let isHalf = elementBits(%direction) == 16
    let machineOpcode = rayOpcode(bits(%node) == 64, isHalf)
    if gfx11-insts:
      let machineOpcode = machineOpcode - (3 if gfx12-insts else 1)
      let address = [%node, %extent, %origin, %direction, %inverse]
      if isHalf:
        let pairs = []
        for at in range(0, 48, 16):
          let pairs = pairs + [slice(%inverse, at, s16), slice(%direction, at, s16)]
        let address = [%node, %extent, %origin, pack(words(3), pairs)]
    else:
      let count = bits(%node) / 32 + (7 if isHalf else 10)
      let address = [pack(words(count), %node, %extent, %origin, %direction, %inverse)]
      if count <= mostSeparateAddresses:
        let machineOpcode = machineOpcode - 2
        let address = split(address[0], s32)
    %dst = G_AMDGPU_BVH_INTERSECT_RAY machineOpcode, address, %resource, 1 if isHalf else 0 :: mem

  intersectRayWithInstance(name, machineOpcode): |
    %hits, %newOrigin, %newDirection = * %node, %extent, %instances, rest...
    =>
    %pair = pack(words(2), %extent, anyext(%instances, s32))
    %hits, %newOrigin, %newDirection = (name) machineOpcode, %node, %pair, rest :: mem
