# What the language has built in. A name here that is neither a function nor an action of the evaluator is a hook of
# the legalizer. Editors show the comment above each entry.
format: 2

enums:
  # The ordering of an access; empty if it is not atomic.
  Ordering: ["", unordered, monotonic, acquire, release, acq_rel, seq_cst]
  # What `access` takes besides an ordering.
  AccessWord: [load, store, volatile, non-temporal, dereferenceable, invariant]

records:
  # A parameter or a variable argument, as the IR writes it.
  IrArgument: [spelled text, sizeBytes int, alignBytes int]
  # The targets of a conditional branch, and a stand-in for its condition.
  Branch: [whenTrue operand, whenFalse operand, standIn register]
  # How much room a variable takes.
  Layout: [size int, align int]

hooks:
  # Keeps the instruction.
  legal: rule
  # Computes in a wider scalar or element.
  widenScalar(to change): rule
  # Computes in parts of a narrower scalar.
  narrowScalar(to change): rule
  # Computes on vectors of fewer lanes, or on single lanes.
  fewerElements(to change): rule
  # Pads vectors with undefined lanes.
  moreElements(to change): rule
  # Computes in another type of the same size.
  bitcast(to change): rule
  # Loads that type, which the alignment must cover, and drops the excess.
  widenAccess(to type): rule
  # Rewrites into simpler generic instructions.
  lower: rule
  # Calls the runtime library.
  libcall: rule
  # Runs an expansion or a hook.
  expand(call any): rule
  # Refuses the instruction.
  unsupported(reason text | nothing = nothing): rule
  # A new type for a type index.
  changeTo(which index, to shape): change

  # The opcode of the instruction.
  opcode: opcode
  # Its first immediate. For a constant, 1 if it does not fit in 32 signed bits.
  immediate: int
  # The predicate of a comparison.
  predicate: predicate | nothing
  # The type that its first memory operand reads or writes.
  memType: type
  # The size of that type.
  memBits: int
  # The alignment of its first memory operand.
  alignBits: int
  # Whether its first memory operand has an ordering.
  isAtomic: bool
  # Whether its first memory operand is volatile.
  isVolatile: bool
  # The ordering of its first memory operand, over success and failure.
  ordering: Ordering
  # Whether it computes on `bf16`.
  isBFloat: bool
  # Whether its types are those of an entry: a type for index 0, or a list for the first indices.
  typesAre(entries type | [type] ...): bool
  # Whether the type at each index is in the list for that index. One list serves indices 0 and 1.
  typesAreAmong(lists [type] ...): bool
  # Whether an entry [type, pointer, memory type, alignment in bits] describes the access.
  accessIsAmong(entries [type | int] ...): bool
  # Whether the table calls this operation legal.
  isLegal(operation opcode, types shape ...): bool

  # The type itself.
  type(of shape): type
  # The size of a type.
  bits(of shape): int
  # The number of lanes; 1 if it is no vector.
  lanes(of shape): int
  # The type of a lane.
  element(of shape): type
  # The size of a lane.
  elementBits(of shape): int
  # The address space of a pointer or of pointer lanes, or else -1.
  addressSpace(of shape): int
  # Whether it is neither a pointer nor a vector.
  isScalar(of shape): bool
  # Whether it is one pointer.
  isPointer(of shape): bool
  # Whether it is a vector, fixed or scalable.
  isVector(of shape): bool
  # Whether it is a scalable vector.
  isScalable(of shape): bool
  # Whether it is a pointer or a vector of them.
  hasPointers(of shape): bool
  # The scalar of that size.
  scalar(bits int): type
  # A vector, or the element for one lane.
  vector(lanes int, element shape): type
  # The same shape with another element.
  withElement(of shape, element shape): type
  # The same element in another number of lanes.
  withLanes(of shape, lanes int): type

  # The operating system. To ask is a refusal on a platform that the table does not list.
  os: Os
  # The C library or ABI. To ask is a refusal on a platform that the table does not list.
  environment: Environment
  # The format of object files. To ask is a refusal on a platform that the table does not list.
  objectFormat: ObjectFormat
  # Whether the operating system has at least this version.
  osIsAtLeast(major int, minor int): bool
  # True, or a refusal on a platform that the table does not list.
  needsPlatform: bool
  # Whether the triple, or its first parts, match a pattern.
  triple(pattern text): bool
  # The value of an `llc` flag that is listed under `options`.
  option(name text): text
  # The release of LLVM that reads the result, such as 23.
  llvmRelease: int

  # The least of some integers.
  min(first int, second int, more int ...): int
  # The greatest of some integers.
  max(first int, second int, more int ...): int
  # The logarithm, rounded down.
  log2(of int): int
  # Whether it is a power of two.
  isPow2(number int): bool
  # The least power of two that is no less.
  nextPow2(number int): int
  # The least multiple that is no less.
  roundUp(number int, multiple int): int
  # The number whose low bits are set.
  ones(bits int): int
  # A pattern of bits, repeated.
  splatBits(pattern int, patternBits int, bits int): int
  # Whether a value is a virtual register.
  isRegister(value any): bool
  # The number of entries.
  length(list any): int
  # The integers from one up to, and without, another.
  range(from int, to int, step int = 1): "[int]"
  # The entries from one position up to, and without, another.
  sublist(list [any], from int, to int): "[any]"
  # The parts of a text between its separators.
  fields(of text, separator text): "[text]"
  # Whether a text matches a pattern in which `*` stands for any text.
  matches(value any, pattern text): bool
  # The integer that a text spells, or else 0.
  number(spelled text): int

  # A constant, or a vector of them.
  const(of shape, value int | float | register): register
  # An undefined value.
  undef(of shape): register
  # A vector with this value in each lane.
  splat(of shape, lane int | float | register): register
  # Resizes each lane, filling with zeros.
  zext(value register, to shape): register
  # Resizes each lane, filling with its sign.
  sext(value register, to shape): register
  # Resizes each lane, filling with anything.
  anyext(value register, to shape): register
  # Resizes each lane.
  trunc(value register, to shape): register
  # The low bits as another type. Bits past the end are undefined.
  cast(value register, to shape): register
  # The bits from an offset on. Bits past the end are undefined.
  slice(value register, offsetBits int, to shape): register
  # The parts, low part first.
  split(value register, part shape): "[register]"
  # Parts side by side, low part first.
  pack(to shape, parts register | [register] ...): register
  # A value with some of its bits replaced.
  insert(whole register, part register, offsetBits int): register

  # Whether it is a constant, or a vector of one constant.
  isConstant(value register): bool
  # That constant, as a signed number.
  constant(value register): int
  # That constant, as an unsigned number.
  unsignedConstant(value register): int
  # Whether it is this floating-point constant.
  isFloat(value register, wanted float): bool
  # Whether it is undefined.
  isUndef(value register): bool
  # Whether each of its lanes is at hand in a register of its own.
  hasSeparateLanes(value register): bool
  # How many of its high bits are known to be zero.
  leadingZeros(value register): int
  # How many of its low bits are known to be zero.
  trailingZeros(value register): int
  # How many of its high bits are known to equal its sign.
  signBits(value register): int
  # Whether it is known to be no signalling NaN.
  neverSignalling(value register): bool
  # The opcode or intrinsic that makes it.
  definedBy(value register): opcode | name | nothing
  # The same as the input wrote it; nothing for a lane that was split off.
  writtenAs(value register): opcode | name | nothing
  # An operand of the instruction that makes it.
  operandOf(value register, position int): any
  # `x`, if it is the sum of `x` and a constant, and else the value itself.
  baseOf(value register): register
  # That constant, or else 0.
  offsetOf(value register): int

  # The memory operands of the instruction being rewritten.
  mem: "[memory]"
  # A part of one of them.
  memPart(offsetBytes int, of type, which int = 0): memory
  # The memory operand of one byte somewhere within another.
  anyByteOf(whole memory): memory
  # The memory operand of a compare-and-exchange of integers, in the place of that of another atomic operation.
  asExchange(of memory): memory
  # A new memory operand, from words such as "invariant load".
  access(words text, of type, alignBytes int, addressSpace int, object text = ""): memory
  # The intrinsic that the instruction calls.
  intrinsic: name | nothing
  # Whether the instruction has a flag, or the one that `writtenAs` names for a value.
  hasFlag(flag Flag, of register = nothing): bool
  # Whether anything uses a result of the instruction.
  isUsed(result int): bool
  # The value of an attribute of the function; empty if it is absent.
  attribute(name text): text
  # Whether the function has an attribute.
  hasAttribute(name text): bool
  # The value of a flag of the module; empty if it is absent.
  moduleFlag(name text): text
  # The value at a dotted path of the function's header; empty if it is absent.
  header(path text): text
  # The function's calling convention; empty for that of C.
  callingConvention: text
  # Writes a physical register.
  copyTo(to physical, value register): effect
  # The operand that says that an instruction reads a register.
  implicitUse(of physical): physical
  # The operand that says that an instruction writes a register.
  implicitDef(of physical): physical

  # What a physical register holds when the function starts. It becomes a live-in.
  liveIn(name text, of type, class text): register
  # The value in a register of that class.
  inClass(value register, class text): register
  # The value, whose class the result of that position takes.
  asResult(position int, value register): register
  # Removes the branch on the first result.
  takeBranch: effect Branch
  # Whether the block only goes on to return what a call leaves in these registers. If so, that end is removed.
  takeReturn(returning name | text, registers any, echoed any): bool
  # Whether no instruction and no successor follows.
  endsFunction: bool
  # An empty block at the end of the function.
  newBlock: effect operand
  # Goes on in a new block, to which the last instruction has branched.
  enter(block operand): effect
  # The text of a symbol, a physical register or an immediate.
  spelling(of any): text
  # A symbol without its offset.
  symbolName(symbol text): text
  # The offset of a symbol.
  symbolOffset(symbol text): int
  # The global whose name has that prefix; empty if there is none.
  prefixedSymbol(prefix text, symbol text): text
  # The value of a global's qualifier, such as `section`.
  qualifier(symbol text, word text): text
  # Whether the function's IR takes or gives a scalable vector.
  passesScalableVectors: bool
  # A global's linkage, such as `external`.
  linkage(symbol text): text
  # Whether a global is in the same linked image.
  isLocalSymbol(symbol text): bool
  # Whether a global has a keyword, qualifier or attribute.
  isQualified(symbol text, word text): bool
  # Whether the function's IR gives it a result.
  returnsValue: bool
  # The function's parameters before its `...`.
  namedParameters: "[IrArgument]"
  # What the IR's `va_arg` reads, or an empty list.
  variableArgument: IrArgument
  # A variable's size and alignment in bytes.
  layoutOf(symbol text): Layout
  # The integers in a global's metadata of that kind. An empty name stands for the function.
  metadataOf(symbol text, kind text): "[int]"
  # The text in a metadata node.
  metadataText(node any): text
  # A variable's offset in a segment whose size the header holds.
  allocate(symbol text, sizePath text, tailAlignBytes int): int
  # The name of a new object in the frame.
  stackObject(sizeBytes int, alignBytes int): text
  # The name of a place among the arguments on the stack.
  fixedObject(offsetBytes int, sizeBytes int): text
  # The name of the object with this frame index.
  frameObject(number int): text
  # The name of an entry of the constant pool, for these bits or this IR constant.
  poolConstant(value int | text, of type, alignBytes int): text
  # The number of items in a sequence of the header.
  headerCount(path text): int
  # Sets the value at a dotted path of the header.
  setHeader(path text, value any): nothing
  # In a meaning: the external symbol of the nearest call.
  callee(looksBack bool = false): text
  # In a meaning: whether the instruction lists a physical register in that way.
  hasOperand(register physical): bool
  # In a meaning: what a physical register holds when the function starts.
  onEntry(name text, of type): register
  # In a meaning: the opcode of the target instruction.
  instructionName: text
