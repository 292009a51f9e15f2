//! Well-typed random functions: odd widths, vectors, flags, memory, branches and loops.

use std::fmt::Write;

use fastrand::Rng;

use crate::inspect::ports::{Ports, list_live_ins};
use crate::mir::{Function, MirFile, Opcode, Type, remove_dead_code};
use crate::rules::Subtarget;

const WIDTHS: [u32; 20] = [1, 2, 3, 7, 8, 8, 13, 16, 16, 17, 24, 31, 32, 32, 33, 48, 64, 64, 96, 128];
const BINARY: [(&str, &[&str]); 24] = [
    ("G_ADD", &["nuw", "nsw"]),
    ("G_SUB", &["nuw", "nsw"]),
    ("G_MUL", &["nuw", "nsw"]),
    ("G_AND", &[]),
    ("G_OR", &["disjoint"]),
    ("G_XOR", &[]),
    ("G_SMIN", &[]),
    ("G_SMAX", &[]),
    ("G_UMIN", &[]),
    ("G_UMAX", &[]),
    ("G_UADDSAT", &[]),
    ("G_SADDSAT", &[]),
    ("G_USUBSAT", &[]),
    ("G_SSUBSAT", &[]),
    ("G_UMULH", &[]),
    ("G_SMULH", &[]),
    ("G_ABDU", &[]),
    ("G_ABDS", &[]),
    ("G_ROTL", &[]),
    ("G_ROTR", &[]),
    ("G_UAVGCEIL", &[]),
    ("G_UAVGFLOOR", &[]),
    ("G_SAVGCEIL", &[]),
    ("G_SAVGFLOOR", &[]),
];
/// The floating-point opcodes whose result is exact, with the number of their operands.
const FLOATING: [(&str, usize); 21] = [
    ("G_FADD", 2),
    ("G_FSUB", 2),
    ("G_FMUL", 2),
    ("G_FDIV", 2),
    ("G_FMA", 3),
    ("G_FSQRT", 1),
    ("G_FCOPYSIGN", 2),
    ("G_FNEG", 1),
    ("G_FABS", 1),
    ("G_FMINNUM", 2),
    ("G_FMAXNUM", 2),
    ("G_FMINIMUM", 2),
    ("G_FMAXIMUM", 2),
    ("G_FFLOOR", 1),
    ("G_FCEIL", 1),
    ("G_FRINT", 1),
    ("G_INTRINSIC_TRUNC", 1),
    ("G_INTRINSIC_ROUND", 1),
    ("G_INTRINSIC_ROUNDEVEN", 1),
    ("G_SITOFP", 1),
    ("G_FPTOUI", 1),
];

/// The address spaces that are read and written, where a table has them. By convention the others are special.
const PLAIN_SPACES: [u32; 4] = [0, 1, 3, 5];

/// Stand-ins for the instructions that take a value from the ports and leave one there.
const INPUT: &str = "INPUT";
const OUTPUT: &str = "OUTPUT";

struct Generator {
    rng: Rng,
    word: Type,
    pointer: Type,
    /// Whether it keeps to one operation on scalars from the ports. A legalizer with many gaps gets through little else.
    is_plain: bool,
    text: String,
    /// The values that dominate the current point.
    values: Vec<(String, Type)>,
    names: usize,
    block: usize,
}

/// A function of one to three operations, which takes and gives its values in `ports` and through one pointer.
pub fn random_function(seed: u64, subtarget: &Subtarget, ports: &Ports) -> Function {
    let mut rng = Rng::with_seed(seed);
    let spaces: Vec<u32> = subtarget.table().address_spaces().filter(|space| PLAIN_SPACES.contains(space)).collect();
    let (word, pointer) = (ports.word, subtarget.pointer(rng.choice(spaces).unwrap_or(0)));
    let text = format!("---\nname: f{seed}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n");
    let is_plain = rng.u8(..3) == 0;
    let text = Generator { rng, word, pointer, is_plain, text, values: Vec::new(), names: 0, block: 0 }.document();
    let parsed = MirFile::split(&text).ok().and_then(|file| file.parse(subtarget).ok()?.pop());
    let mut function = parsed.unwrap_or_else(|| panic!("a random function is invalid:\n{text}"));

    let [inputs, outputs] = [INPUT, OUTPUT].map(|name| {
        let stand_ins = function.instructions().filter(|&inst| function.opcode_name(inst) == name);
        stand_ins.filter_map(|inst| function.operands(inst)[0].reg()).collect::<Vec<_>>()
    });
    for block in function.layout.clone() {
        let insts = function.blocks[block].insts.iter().copied();
        function.blocks[block].insts = insts.filter(|&inst| function.insts[inst].opcode != Opcode::TARGET).collect();
    }
    let exit = function.layout[function.layout.len() - 1];
    ports.connect(&mut function, &inputs, exit, &outputs);
    remove_dead_code(&mut function);
    list_live_ins(&mut function);
    function
}

impl Generator {
    fn document(mut self) -> String {
        self.line(&format!("%p:_({}) = {INPUT}", self.pointer));
        if self.is_plain {
            let ty = Type::scalar(self.pick(&WIDTHS));
            let value = self.operation(ty);
            self.line(&format!("{OUTPUT} {value}"));
            return self.text + "...\n";
        }
        let mut results = Vec::new();
        for _ in 0..self.rng.usize(1..4) {
            let ty = self.ty();
            let value = match self.rng.usize(..12) {
                0 => self.diamond(ty),
                1 => self.repeat(ty),
                _ => self.operation(ty),
            };
            results.push((value, ty));
        }
        results.into_iter().for_each(|(value, ty)| self.output(value, ty));
        self.text + "...\n"
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn ty(&mut self) -> Type {
        let element = Type::scalar(self.pick(&WIDTHS));
        Type::vector(if element.bits() > 64 { 1 } else { self.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4, 5]) }, element)
    }

    fn line(&mut self, text: &str) {
        _ = writeln!(self.text, "    {text}");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%{}", self.names)
    }

    fn define_all(&mut self, types: &[Type], text: &str) -> Vec<String> {
        let names: Vec<String> = types.iter().map(|_| self.name()).collect();
        let typed: Vec<String> = names.iter().zip(types).map(|(name, ty)| format!("{name}:_({ty})")).collect();
        self.line(&format!("{} = {text}", typed.join(", ")));
        self.values.extend(names.iter().cloned().zip(types.iter().copied()));
        names
    }

    fn define(&mut self, ty: Type, text: &str) -> String {
        self.define_all(&[ty], text).remove(0)
    }

    fn flag(&mut self, flags: &[&str]) -> String {
        flags.iter().filter(|_| self.rng.usize(..4) == 0).map(|flag| format!("{flag} ")).collect()
    }

    fn constant(&mut self, ty: Type, value: i64) -> String {
        let lane = self.define(ty.element(), &format!("G_CONSTANT i{} {value}", ty.element_bits()));
        if ty.is_vector() {
            self.define(ty, &format!("G_BUILD_VECTOR {}", vec![lane; ty.lanes() as usize].join(", ")))
        } else {
            lane
        }
    }

    /// The same bits, as far as there are any, in another type.
    fn convert(&mut self, mut value: String, mut from: Type, to: Type) -> String {
        if from.lanes() != to.lanes() && from.is_vector() {
            (value, from) = (self.define(from.to_scalar(), &format!("G_BITCAST {value}")), from.to_scalar());
        }
        let resized = if from.lanes() == to.lanes() { to } else { to.to_scalar() };
        if resized != from {
            let extension = self.pick(&["G_ZEXT", "G_ZEXT", "G_SEXT", "G_SEXT", "G_ANYEXT"]);
            value = self.define(
                resized,
                &format!("{} {value}", if resized.bits() < from.bits() { "G_TRUNC" } else { extension }),
            );
        }
        if resized == to { value } else { self.define(to, &format!("G_BITCAST {value}")) }
    }

    fn operand(&mut self, ty: Type) -> String {
        match self.rng.usize(..12) {
            0..4 | 5.. if self.is_plain => self.define(ty, INPUT),
            0..4 if !self.values.is_empty() => {
                let (value, from) =
                    self.values[self.rng.usize(self.values.len().saturating_sub(3)..self.values.len())].clone();
                self.convert(value, from, ty)
            }
            4 => {
                let random = self.rng.i64(..);
                let value = self.pick(&[0, 1, -1, 2, 8, 255, 1 << 31, random]);
                self.constant(ty, value)
            }
            5 if ty.bits().is_multiple_of(8) => {
                let (address, access) = self.access(ty);
                self.define(ty, &format!("G_LOAD {address} :: (load {access})"))
            }
            6 if ty.is_scalar() && ty.bits() > 8 && self.rng.bool() => {
                let stored = Type::scalar(8 * self.rng.u32(1..ty.bits().div_ceil(8)));
                let ((address, access), opcode) = (self.access(stored), self.pick(&["G_ZEXTLOAD", "G_SEXTLOAD"]));
                self.define(ty, &format!("{opcode} {address} :: (load {access})"))
            }
            6 if ty.is_vector() => {
                let lanes: Vec<String> = (0..ty.lanes()).map(|_| self.operand(ty.element())).collect();
                self.define(ty, &format!("G_BUILD_VECTOR {}", lanes.join(", ")))
            }
            7 if self.rng.usize(..8) == 0 => self.define(ty, "G_IMPLICIT_DEF"),
            8 | 9 => self.define(ty, INPUT),
            _ => {
                let whole = self.in_words(ty);
                let value = self.define(whole, INPUT);
                self.convert(value, whole, ty)
            }
        }
    }

    fn in_words(&self, ty: Type) -> Type {
        Type::scalar(ty.bits().next_multiple_of(self.word.bits()))
    }

    /// An address, and the end of a memory operand for it.
    fn access(&mut self, ty: Type) -> (String, String) {
        let (offset, address, align) = (self.rng.i64(0..3) * 16, self.name(), self.pick(&[1, 2, 4, 8, 16]));
        let offset = self.constant(self.pointer.to_scalar(), offset);
        self.line(&format!("{address}:_({}) = G_PTR_ADD %p, {offset}", self.pointer));
        (address, format!("({ty}), align {align}, addrspace {}", self.pointer.address_space().unwrap_or(0)))
    }

    fn condition(&mut self, lanes: u32) -> String {
        let ty = Type::vector(lanes, Type::scalar(self.pick(&WIDTHS[..18])));
        let (a, b) = (self.operand(ty), self.operand(ty));
        let (predicate, flag) =
            (self.pick(&["eq", "ne", "ult", "uge", "ugt", "slt", "sle", "sgt"]), self.flag(&["samesign"]));
        self.define(ty.with_element(Type::S1), &format!("{flag}G_ICMP intpred({predicate}), {a}, {b}"))
    }

    fn operation(&mut self, ty: Type) -> String {
        let (bits, a) = (ty.element_bits(), self.operand(ty));
        let text = match self.rng.usize(..28) {
            0..3 => {
                let (opcode, flags) = self.pick(&[
                    ("G_SHL", &["nuw", "nsw"][..]),
                    ("G_LSHR", &["exact"]),
                    ("G_ASHR", &["exact"]),
                    ("G_USHLSAT", &[]),
                    ("G_SSHLSAT", &[]),
                ]);
                let amount_type = ty.with_element(Type::S32);
                let (amount, mask) = (self.operand(amount_type), self.constant(amount_type, (1 << bits.ilog2()) - 1));
                let fixed = self.rng.i64(0..bits.into());
                let amount = if self.rng.bool() {
                    self.define(amount_type, &format!("G_AND {amount}, {mask}"))
                } else {
                    self.constant(amount_type, fixed)
                };
                format!("{}{opcode} {a}, {amount}", self.flag(flags))
            }
            3 => format!(
                "{} {a}",
                self.pick(&[
                    "G_CTLZ",
                    "G_CTTZ",
                    "G_CTPOP",
                    "G_CTLZ_ZERO_UNDEF",
                    "G_CTTZ_ZERO_UNDEF",
                    "G_ABS",
                    "G_BITREVERSE",
                    "G_FREEZE"
                ])
            ),
            4 if bits % 16 == 0 => format!("G_BSWAP {a}"),
            5 if bits > 1 => format!("G_SEXT_INREG {a}, {}", self.rng.u32(1..bits)),
            6 | 7 => {
                let lanes = self.pick(&[1, ty.lanes()]);
                format!("G_SELECT {}, {a}, {}", self.condition(lanes), self.operand(ty))
            }
            8 => {
                let (opcode, b) =
                    (self.pick(&["G_UADDO", "G_SADDO", "G_USUBO", "G_SSUBO", "G_UMULO", "G_SMULO"]), self.operand(ty));
                let results = self.define_all(&[ty, ty.with_element(Type::S1)], &format!("{opcode} {a}, {b}"));
                format!("G_SELECT {}, {b}, {}", results[1], results[0])
            }
            9 => format!("{} {a}, {}, {}", self.pick(&["G_FSHL", "G_FSHR"]), self.operand(ty), self.operand(ty)),
            10 if ty.bits() <= 64 || ty.is_scalar() && self.rng.usize(..4) == 0 => {
                format!("{} {a}, {}", self.pick(&["G_UDIV", "G_SDIV", "G_UREM", "G_SREM"]), self.operand(ty))
            }
            11..14 if ty.is_vector() => self.on_lanes(ty, &a),
            14 if ty.is_scalar() && bits > 1 => {
                let part = Type::scalar(self.rng.u32(1..bits));
                let [from, to] = [(); 2].map(|()| self.rng.u32(..=bits - part.bits()));
                let field = self.define(part, &format!("G_EXTRACT {a}, {from}"));
                format!("G_INSERT {}, {field}, {to}", self.operand(ty))
            }
            15..18 if matches!(bits, 16 | 32 | 64) => {
                let operation = self.on_floats(ty, &a);
                let takes_flags = operation.starts_with("G_F") || operation.starts_with("G_INTRINSIC");
                if takes_flags { self.flag(&["nnan", "ninf", "nsz"]) + &operation } else { operation }
            }
            18 => self.resizing(ty),
            19 if bits > 1 && ty.bits() <= 64 => {
                let opcode =
                    self.pick(&["G_SMULFIX", "G_UMULFIX", "G_SMULFIXSAT", "G_UMULFIXSAT", "G_UDIVFIX", "G_SDIVFIXSAT"]);
                format!("{opcode} {a}, {}, {}", self.operand(ty), self.rng.u32(..bits))
            }
            21 if bits > 1 && self.rng.bool() && (ty.is_scalar() || self.rng.usize(..4) == 0) => {
                let (offset, counts) = (self.rng.u32(..bits), ty.with_element(Type::S32));
                let length = self.rng.u32(1..=bits - offset);
                let [offset, length] = [offset, length].map(|count| self.constant(counts, count.into()));
                format!("{} {a}, {offset}, {length}", self.pick(&["G_UBFX", "G_SBFX"]))
            }
            21 if ty.bits() <= 64 => {
                let (opcode, b) = (self.pick(&["G_UDIVREM", "G_SDIVREM"]), self.operand(ty));
                format!("G_XOR {}", self.define_all(&[ty, ty], &format!("{opcode} {a}, {b}")).join(", "))
            }
            20 => {
                let (opcode, b) = (self.pick(&["G_UADDE", "G_SADDE", "G_USUBE", "G_SSUBE"]), self.operand(ty));
                let carry = self.condition(ty.lanes());
                let results = self.define_all(&[ty, ty.with_element(Type::S1)], &format!("{opcode} {a}, {b}, {carry}"));
                format!("G_SELECT {}, {b}, {}", results[1], results[0])
            }
            _ => {
                let (opcode, flags) = self.pick(&BINARY);
                format!("{}{opcode} {a}, {}", self.flag(flags), self.operand(ty))
            }
        };
        self.define(ty, &text)
    }

    fn on_floats(&mut self, ty: Type, a: &str) -> String {
        let other = ty.with_element(Type::scalar(self.pick(&[16, 32, 64])));
        let integer = ty.with_element(Type::scalar(self.pick(&WIDTHS[..18])));
        match self.rng.usize(..11) {
            4 => {
                let classes = self.rng.u32(..1024);
                let holds = self.define(ty.with_element(Type::S1), &format!("G_IS_FPCLASS {a}, {classes}"));
                format!("G_SELECT {holds}, {a}, {}", self.operand(ty))
            }
            5 => format!("G_FLDEXP {a}, {}", self.operand(ty.with_element(Type::S32))),
            0 if other != ty => {
                format!("{} {}", if other.bits() < ty.bits() { "G_FPEXT" } else { "G_FPTRUNC" }, self.operand(other))
            }
            1 => format!("{} {}", self.pick(&["G_SITOFP", "G_UITOFP"]), self.operand(integer)),
            2 => {
                let opcode = self.pick(&["G_FPTOSI", "G_FPTOUI", "G_FPTOSI_SAT", "G_FPTOUI_SAT"]);
                let converted = self.define(integer, &format!("{opcode} {a}"));
                format!("COPY {}", self.convert(converted, integer, ty))
            }
            3 => {
                let predicates = ["oeq", "one", "olt", "oge", "ord", "ueq", "une", "ule", "ugt", "uno"];
                let (b, predicate) = (self.operand(ty), self.pick(&predicates));
                let holds = self.define(ty.with_element(Type::S1), &format!("G_FCMP floatpred({predicate}), {a}, {b}"));
                format!("G_SELECT {holds}, {a}, {b}")
            }
            _ => {
                let (opcode, count) = self.pick(&FLOATING);
                (1..count).fold(format!("{opcode} {a}"), |text, _| format!("{text}, {}", self.operand(ty)))
            }
        }
    }

    /// An operation whose operands have another type than its result.
    fn resizing(&mut self, ty: Type) -> String {
        let other = ty.with_element(Type::scalar(self.pick(&WIDTHS[..18])));
        match self.rng.usize(..3) {
            0 if ty.is_scalar() && ty.bits() <= 64 => {
                let vector = Type::vector(self.rng.u32(2..9), ty);
                let operation = self.pick(&["ADD", "MUL", "AND", "OR", "XOR", "SMAX", "SMIN", "UMAX", "UMIN"]);
                format!("G_VECREDUCE_{operation} {}", self.operand(vector))
            }
            1 if other.bits() > ty.bits() => {
                format!(
                    "{} {}",
                    self.pick(&["G_TRUNC_SSAT_S", "G_TRUNC_SSAT_U", "G_TRUNC_USAT_U"]),
                    self.operand(other)
                )
            }
            _ if ty.element_bits() > 1 => {
                format!("{} {}, {}", self.pick(&["G_SCMP", "G_UCMP"]), self.operand(other), self.operand(other))
            }
            _ => format!("COPY {}", self.condition(ty.lanes())),
        }
    }

    fn on_lanes(&mut self, ty: Type, vector: &str) -> String {
        if self.rng.bool() {
            let lanes: Vec<String> = (0..ty.lanes()).map(|_| self.rng.u32(..2 * ty.lanes()).to_string()).collect();
            return format!("G_SHUFFLE_VECTOR {vector}, {}, shufflemask({})", self.operand(ty), lanes.join(", "));
        }
        let [from, to] = [(); 2].map(|()| {
            let lane = self.rng.i64(0..ty.lanes().into());
            if self.rng.bool() { self.constant(self.word, lane) } else { self.define(self.word, INPUT) }
        });
        let element = self.define(ty.element(), &format!("G_EXTRACT_VECTOR_ELT {vector}, {from}"));
        format!("G_INSERT_VECTOR_ELT {}, {element}, {to}", self.operand(ty))
    }

    fn start_block(&mut self) {
        self.block += 1;
        _ = writeln!(self.text, "  bb.{}:", self.block);
    }

    fn diamond(&mut self, ty: Type) -> String {
        let (other, condition, top) = (self.operand(ty), self.condition(1), self.block);
        self.line(&format!("G_BRCOND {condition}, %bb.{}", top + 2));
        self.line(&format!("G_BR %bb.{}", top + 1));
        self.start_block();
        let dominating = self.values.len();
        let value = self.operation(ty);
        self.values.truncate(dominating);
        self.start_block();
        self.define(ty, &format!("G_PHI {other}, %bb.{top}, {value}, %bb.{}", top + 1))
    }

    /// A loop of three rounds, whose two values change places in each.
    fn repeat(&mut self, ty: Type) -> String {
        let (word, top) = (self.word, self.block);
        let (a, b, three) = (self.operand(ty), self.operand(ty), self.constant(word, 3));
        let [next, left, second] = [(); 3].map(|()| self.name());
        self.start_block();
        let phi = |initial: &str, again: &str| format!("G_PHI {initial}, %bb.{top}, {again}, %bb.{}", top + 1);
        let count = self.define(word, &phi(&three, &left));
        let first = self.define(ty, &phi(&a, &second));
        self.line(&format!("{second}:_({ty}) = {}", phi(&b, &next)));
        let changed = if self.rng.bool() { self.operation(ty) } else { first.clone() };
        self.line(&format!("{next}:_({ty}) = COPY {changed}"));
        let one = self.constant(word, 1);
        self.line(&format!("{left}:_({word}) = G_SUB {count}, {one}"));
        let goes_on = self.define(Type::S1, &format!("G_ICMP intpred(ne), {count}, {one}"));
        self.line(&format!("G_BRCOND {goes_on}, %bb.{}", top + 1));
        self.line(&format!("G_BR %bb.{}", top + 2));
        self.start_block();
        self.define(ty, &format!("G_XOR {first}, {second}"))
    }

    fn output(&mut self, value: String, ty: Type) {
        let line = match self.rng.usize(..4) {
            0 => {
                let (address, access) = self.access(ty);
                format!("G_STORE {value}, {address} :: (store {access})")
            }
            1 => format!("{OUTPUT} {value}"),
            _ => format!("{OUTPUT} {}", self.convert(value, ty, self.in_words(ty))),
        };
        self.line(&line);
    }
}
