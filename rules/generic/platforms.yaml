# What a platform's libraries have. To ask about one that the table does not list under `platforms` is a refusal.
define:
  export isApple: os in ["darwin", "ios", "tvos", "watchos", "xros"]
  export isGnu: environment in ["gnu", "gnueabi", "gnueabihf", "gnux32"]
  export hasGlibc: os == "linux" and isGnu
  export hasAppleExtras: isApple and (osIsAtLeast(10, 9) if os == "darwin" else os != "ios" or osIsAtLeast(7, 0))
  # Whether the C library has a routine, by its name for doubles. All have those of C99.
  export hasRoutine(name): >-
    isGnu or environment == "android" if name == "sincos" else
    hasAppleExtras if name in ["__exp10", "__sincos_stret"] else
    not isApple if name == "exp10" else
    isApple if name == "bzero" else
    hasGlibc if name in ["fminimum_num", "fmaximum_num"] else
    os != "windows" if name in ["__powidf2", "ldexpf", "frexpf"] else
    true
  # Whether it has those for floats of this width. glibc alone has them for a quad that is no `long double`.
  export hasMathFor(t): bits(t) in [32, 64, longDoubleBits] or bits(t) == 128 and hasGlibc
  # Elsewhere the default environment is an object of the library.
  export takesMinusOneAsDefault: os == "none" or os == "linux" and environment != "android"
  export emulatesThreadStorageByDefault: os == "openbsd" or environment == "android" and not osIsAtLeast(29, 0)
