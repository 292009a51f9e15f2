# LLVM's rule vocabulary, in terms of the actions that the language has built in.
define:
  alwaysLegal: legal()

  # Scalars
  minScalarIf(c, i, t): widenScalarIf(c and isScalar(i) and bits(i) < bits(t), changeTo(i, t))
  maxScalarIf(c, i, t): narrowScalarIf(c and isScalar(i) and bits(i) > bits(t), changeTo(i, t))
  minScalar(i, t): minScalarIf(true, i, t)
  maxScalar(i, t): maxScalarIf(true, i, t)
  clampScalar(i, least, most): minScalar(i, least) or maxScalar(i, most)
  minScalarSameAs(i, j): minScalar(i, scalar(elementBits(j)))
  maxScalarSameAs(i, j): maxScalar(i, scalar(elementBits(j)))
  scalarSameSizeAs(i, j): minScalarSameAs(i, j) or maxScalarSameAs(i, j)
  widenScalarToNextPow2(i, minBits = 0): isScalar(i) and widenScalarOrEltToNextPow2(i, minBits)
  widenScalarToNextMultipleOf(i, step): minScalar(i, scalar(roundUp(bits(i), step)))

  # Scalars or elements
  minScalarOrElt(i, t): widenScalarIf(not hasPointers(i) and elementBits(i) < bits(t), changeTo(i, t))
  maxScalarOrElt(i, t): narrowScalarIf(not hasPointers(i) and elementBits(i) > bits(t), changeTo(i, t))
  clampScalarOrElt(i, least, most): minScalarOrElt(i, least) or maxScalarOrElt(i, most)
  minScalarOrEltSameAs(i, j): minScalarOrElt(i, scalar(elementBits(j)))
  widenScalarOrEltToNextPow2(i, minBits = 0):
    not isPow2(elementBits(i)) and minScalarOrElt(i, scalar(max(nextPow2(elementBits(i)), minBits)))

  # Lanes
  isFixedVector(t): isVector(t) and not isScalable(t)
  isVectorOf(t, lane): isFixedVector(t) and element(t) == lane
  scalarizeIf(c, i): fewerElementsIf(c and isFixedVector(i), changeTo(i, element(i)))
  scalarize(i): scalarizeIf(true, i)
  clampMaxNumElements(i, lane, n): fewerElementsIf(isVectorOf(i, lane) and lanes(i) > n, changeTo(i, vector(n, lane)))
  clampMinNumElements(i, lane, n): moreElementsIf(isVectorOf(i, lane) and lanes(i) < n, changeTo(i, vector(n, lane)))
  alignNumElementsTo(i, lane, n): clampMinNumElements(i, lane, roundUp(lanes(i), n))
  clampMaxNumElementsStrict(i, lane, n): alignNumElementsTo(i, lane, n) or clampMaxNumElements(i, lane, n)
  clampNumElements(i, least, most):
    clampMinNumElements(i, element(least), lanes(least)) or clampMaxNumElements(i, element(most), lanes(most))
  moreElementsToNextPow2(i): clampMinNumElements(i, element(i), nextPow2(lanes(i)))

  # Memory
  memSizeIsPow2: isPow2(roundUp(memBits, 8))
  lowerIfMemSizeNotPow2: lowerIf(not memSizeIsPow2)
  lowerIfMemSizeNotByteSizePow2: lowerIf(memBits % 8 != 0 or not memSizeIsPow2)
  unsupportedIfMemSizeNotPow2: unsupportedIf(not memSizeIsPow2, "the size of the access is not a power of two")
