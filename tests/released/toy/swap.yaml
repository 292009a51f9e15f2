instructions:
  G_TOY_SWAP: [pure]
opcodes:
  G_BSWAP:
    - expandFor(swapBytes, word)
meanings:
  G_TOY_SWAP: meansRotationByEight
expansions:
  swapBytes: |
    %dst = G_BSWAP %x
    =>
    %dst = G_TOY_SWAP %x
  meansRotationByEight: |
    %dst = * %x
    =>
    %dst = G_ROTL %x, 8
