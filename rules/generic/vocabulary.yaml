# LLVM's rule vocabulary, in terms of the actions that the language has built in.
define:
  export alwaysLegal: legal()

  # Conditions
  export typeIs(i, t): type(i) == t
  export typeIsNot(i, t): type(i) != t
  export typeInSet(i, types): type(i) in types
  export typePairInSet(i, j, pairs): '[type(i), type(j)] in pairs'
  export elementTypeIs(i, lane): isVector(i) and element(i) == lane
  export isPointerVector(i): isVector(i) and hasPointers(i)
  export sizeIs(i, size): bits(i) == size
  export sameSize(i, j): bits(i) == bits(j)
  export smallerThan(i, j): bits(i) < bits(j)
  export largerThan(i, j): bits(i) > bits(j)
  export scalarNarrowerThan(i, size): isScalar(i) and bits(i) < size
  export scalarWiderThan(i, size): isScalar(i) and bits(i) > size
  export scalarOrEltNarrowerThan(i, size): elementBits(i) < size
  export scalarOrEltWiderThan(i, size): elementBits(i) > size
  export sizeNotPow2(i): isScalar(i) and not isPow2(bits(i))
  export sizeNotMultipleOf(i, size): isScalar(i) and bits(i) % size != 0
  export scalarOrEltSizeNotPow2(i): not isPow2(elementBits(i))
  export numElementsNotPow2(i): isFixedVector(i) and not isPow2(lanes(i))
  export atomicOrderingAtLeastOrStrongerThan(least): >-
    ordering == least or least == "" or ordering == "seq_cst" or ordering == "acq_rel" and least != "seq_cst"
    or isAtomic and (least == "unordered" or least == "monotonic" and ordering != "unordered")

  # Changes. `t` is a type, or the index of one.
  export changeElementTo(i, t): changeTo(i, withElement(i, t))
  export changeElementSizeTo(i, t): changeElementTo(i, scalar(elementBits(t)))
  export changeElementCountTo(i, t): changeTo(i, withLanes(i, lanes(t)))

  # Scalars
  export minScalarIf(c, i, t): widenScalarIf(c and isScalar(i) and bits(i) < bits(t), changeTo(i, t))
  export maxScalarIf(c, i, t): narrowScalarIf(c and isScalar(i) and bits(i) > bits(t), changeTo(i, t))
  export minScalar(i, t): minScalarIf(true, i, t)
  export maxScalar(i, t): maxScalarIf(true, i, t)
  export clampScalar(i, least, most): minScalar(i, least) or maxScalar(i, most)
  export minScalarSameAs(i, j): minScalar(i, scalar(elementBits(j)))
  export maxScalarSameAs(i, j): maxScalar(i, scalar(elementBits(j)))
  export scalarSameSizeAs(i, j): minScalarSameAs(i, j) or maxScalarSameAs(i, j)
  export widenScalarToNextPow2(i, minBits = 0): isScalar(i) and widenScalarOrEltToNextPow2(i, minBits)
  export widenScalarToNextMultipleOf(i, step): minScalar(i, scalar(roundUp(bits(i), step)))

  # Scalars or elements
  export minScalarOrEltIf(c, i, t): widenScalarIf(c and not hasPointers(i) and elementBits(i) < bits(t), changeTo(i, t))
  export maxScalarOrEltIf(c, i, t): narrowScalarIf(c and not hasPointers(i) and elementBits(i) > bits(t), changeTo(i, t))
  export minScalarOrElt(i, t): minScalarOrEltIf(true, i, t)
  export maxScalarOrElt(i, t): maxScalarOrEltIf(true, i, t)
  export minScalarEltSameAsIf(c, i, j): minScalarOrEltIf(c, i, scalar(elementBits(j)))
  export maxScalarEltSameAsIf(c, i, j): maxScalarOrEltIf(c, i, scalar(elementBits(j)))
  export clampScalarOrElt(i, least, most): minScalarOrElt(i, least) or maxScalarOrElt(i, most)
  export minScalarOrEltSameAs(i, j): minScalarOrElt(i, scalar(elementBits(j)))
  export widenScalarOrEltToNextPow2(i, minBits = 0):
    not isPow2(elementBits(i)) and minScalarOrElt(i, scalar(max(nextPow2(elementBits(i)), minBits)))
  export widenScalarOrEltToNextPow2OrMinSize(i, minBits = 0):
    minScalarOrElt(i, scalar(max(nextPow2(elementBits(i)), minBits)))
  export widenVectorEltsToVectorMinSize(i, size):
    isFixedVector(i) and bits(i) < size and minScalarOrElt(i, scalar(size / lanes(i)))

  # Lanes
  export isFixedVector(t): isVector(t) and not isScalable(t)
  export isVectorOf(t, lane): isFixedVector(t) and element(t) == lane
  export scalarizeIf(c, i): fewerElementsIf(c and isFixedVector(i), changeTo(i, element(i)))
  export scalarize(i): scalarizeIf(true, i)
  export clampMaxNumElements(i, lane, n): fewerElementsIf(isVectorOf(i, lane) and lanes(i) > n, changeTo(i, vector(n, lane)))
  export clampMinNumElements(i, lane, n): moreElementsIf(isVectorOf(i, lane) and lanes(i) < n, changeTo(i, vector(n, lane)))
  export alignNumElementsTo(i, lane, n): clampMinNumElements(i, lane, roundUp(lanes(i), n))
  export clampMaxNumElementsStrict(i, lane, n): alignNumElementsTo(i, lane, n) or clampMaxNumElements(i, lane, n)
  export clampNumElements(i, least, most):
    clampMinNumElements(i, element(least), lanes(least)) or clampMaxNumElements(i, element(most), lanes(most))
  export moreElementsToNextPow2(i): clampMinNumElements(i, element(i), nextPow2(lanes(i)))

  # Memory
  export memSizeIsPow2: isPow2(roundUp(memBits, 8))
  export lowerIfMemSizeNotPow2: lowerIf(not memSizeIsPow2)
  export lowerIfMemSizeNotByteSizePow2: lowerIf(memBits % 8 != 0 or not memSizeIsPow2)
  export unsupportedIfMemSizeNotPow2: unsupportedIf(not memSizeIsPow2, "the size of the access is not a power of two")
