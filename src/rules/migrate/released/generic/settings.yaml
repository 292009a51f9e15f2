# The defaults of the definitions that actions read, and of those that the generic rules read.
define:
  registerBits: 32
  vectorTrueIsAllOnes: true
  prefersSignExtension: false
  indexType: word

  word: scalar(registerBits)
  # The longest memcpy, memmove or memset, in bytes, that `lower()` turns into loads and stores.
  maxInlineBytes: 1024
  # What comparisons give, and selects and branches take.
  conditionType: word
