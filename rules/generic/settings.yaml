# The defaults of the definitions that actions read, and of those that the generic rules read.
define:
  export registerBits: 32
  export vectorTrueIsAllOnes: true
  export prefersSignExtension: false
  export clearsUndefinedLanes: true
  export keepsConstantsInPlace: false
  export isBigEndian: false
  export indexType: word
  export operandKinds: "[]"

  export word: scalar(registerBits)
  # The longest memcpy, memmove or memset, in bytes, that `lower()` turns into loads and stores.
  export maxInlineBytes: 1024
  # What comparisons give, and selects and branches take.
  export conditionType: word
