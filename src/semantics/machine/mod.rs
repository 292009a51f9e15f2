//! Runs a function along one path and records, as terms, all that it does.
//!
//! Inputs stay symbolic, so one run serves for any number of tests and for a proof. A [`Guide`] picks the way at each
//! branch. What has no definition here is *opaque*: its results are an unknown function of its operands.

mod floating;
mod integer;
mod lanes;
mod layout;
mod memory;
mod undefined;

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};

pub use floating::Float;
pub use memory::{Access, Memory};

use super::Conventions;
use super::terms::graph::{Id, Input, Op};
use super::terms::{Term, Terms};
use crate::mir::{
    Block, Flags, Function, Inst, Int, MemFlags, Opcode, Operand, PhiBindings, RegMarks, Traits, Type, VReg,
};

/// The most terms that a run may make.
const MAX_TERMS: usize = 2_000_000;

/// The width of a value that nothing gives a type.
const UNTYPED_BITS: u32 = 256;

/// Bits, and a mask of those that are poison.
#[derive(Clone, Copy)]
pub struct Value<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
    /// For a pointer, the stack temporary that it points into.
    temporary: Option<u32>,
}

impl<'t> Value<'t> {
    pub fn new(bits: Term<'t>, poison: Term<'t>) -> Value<'t> {
        Value { bits, poison, temporary: None }
    }

    fn plain(bits: Term<'t>) -> Value<'t> {
        Value::new(bits, bits.like(0))
    }

    pub fn width(self) -> u32 {
        self.bits.bits()
    }

    /// Moves the bits and their poison alike.
    pub fn map(self, action: impl Fn(Term<'t>) -> Term<'t>) -> Value<'t> {
        Value::new(action(self.bits), action(self.poison))
    }

    pub fn extract(self, offset: u32, bits: u32) -> Value<'t> {
        self.map(|term| term.extract(offset, bits))
    }

    fn split(self, part_bits: u32) -> Vec<Value<'t>> {
        (0..self.width() / part_bits).map(|index| self.extract(index * part_bits, part_bits)).collect()
    }

    /// Low part first. There must be at least one.
    pub fn concat(parts: &[Value<'t>]) -> Value<'t> {
        let terms = parts[0].bits.terms;
        Value::new(terms.concat(parts.iter().map(|part| part.bits)), terms.concat(parts.iter().map(|part| part.poison)))
    }

    fn select(condition: Term<'t>, yes: Value<'t>, no: Value<'t>) -> Value<'t> {
        Value::new(condition.select(yes.bits, no.bits), condition.select(yes.poison, no.poison))
    }

    pub fn is_poison(self) -> Term<'t> {
        self.poison.is_nonzero()
    }

    fn poison_if(self, condition: Term<'t>) -> Value<'t> {
        Value { poison: self.poison | condition.spread(self.width()), ..self }
    }
}

/// Which side of a refinement a function is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its undefined bits are its to choose, and poison spreads through a whole lane.
    Specification,
    /// The same, but it commits to one choice: the garbage that an implementation gets at the same place.
    CommittedSpecification,
    /// Its undefined bits may be anything. Since it keeps several values in one register, poison spreads bit by bit.
    Implementation,
}

/// Picks the path.
pub trait Guide {
    /// Whether to go on as if the condition holds.
    fn decide(&mut self, condition: Term<'_>) -> bool;

    /// The value of an address, if only one input is of interest. That makes long runs cheaper.
    fn pin(&mut self, _address: Term<'_>) -> Option<Int> {
        None
    }
}

/// Why a run did not reach its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// It entered more blocks than it was allowed to.
    #[error("it does not end within {0} blocks")]
    TooLong(usize),
    /// It needs too many terms.
    #[error("it is too large")]
    TooLarge,
    /// It does something that is not modelled.
    #[error("{0}")]
    Unsupported(String),
}

/// An opaque instruction that has an effect.
pub struct Effect<'t> {
    pub inst: Inst,
    /// Its opcode and whatever is not a value among its operands.
    pub name: String,
    pub operands: Vec<Value<'t>>,
    /// Whether it is a callee's return, which stands for the function's own.
    pub is_in_callee: bool,
}

/// The last value written to a physical register.
pub struct Write<'t> {
    pub name: String,
    pub value: Value<'t>,
    /// Whether a callee left it there, as it may without being asked to.
    pub is_in_callee: bool,
}

/// What happens between two effects. The order within it cannot be observed.
#[derive(Default)]
pub struct Stretch<'t> {
    pub writes: Vec<Write<'t>>,
    pub accesses: Vec<Access<'t>>,
    /// The last stretch has no effect at its end.
    pub effect: Option<Effect<'t>>,
}

/// All that a run does.
pub struct Trace<'t> {
    pub stretches: Vec<Stretch<'t>>,
    pub memory: Memory<'t>,
    /// The condition for taking this path.
    pub path: Term<'t>,
    /// Each way to have undefined behaviour, with its instruction.
    pub hazards: Vec<(Inst, Term<'t>)>,
    /// The opaque instructions that ran.
    pub opaque: Vec<Inst>,
    /// The globals whose addresses it took.
    pub globals: Vec<String>,
    /// Whether it depends on the length of scalable vectors.
    pub reads_vscale: bool,
    /// Whether a specification computes with unsettled bits, rather than only passes them on.
    pub computes_with_undefined: bool,
}

/// What both functions of a refinement share.
pub struct Stage<'t> {
    pub terms: &'t Terms,
    pub conventions: Conventions<'t>,
    pub guide: &'t mut dyn Guide,
    /// The stack objects from this number up are the implementation's own.
    pub first_temporary: u32,
    /// Whether a specification has had unsettled bits to choose.
    has_unsettled_choices: bool,
    /// What has been read of each physical register.
    registers: HashMap<String, Term<'t>>,
}

impl<'t> Stage<'t> {
    pub fn new(terms: &'t Terms, conventions: Conventions<'t>, guide: &'t mut dyn Guide) -> Stage<'t> {
        Stage {
            terms,
            conventions,
            guide,
            first_temporary: u32::MAX,
            has_unsettled_choices: false,
            registers: HashMap::new(),
        }
    }

    /// Runs a valid function, through at most `max_blocks` blocks.
    pub fn run(&mut self, function: &Function, role: Role, max_blocks: usize) -> Result<Trace<'t>, Halt> {
        let terms = self.terms;
        let memory = Memory::default();
        let trace = Trace {
            stretches: Vec::new(),
            memory,
            path: terms.truth(true),
            hazards: Vec::new(),
            opaque: Vec::new(),
            globals: Vec::new(),
            reads_vscale: false,
            computes_with_undefined: false,
        };
        let mut machine = Machine {
            stage: self,
            terms,
            function,
            role,
            values: SecondaryMap::new(),
            registers: HashMap::new(),
            undefined_counts: HashMap::new(),
            unsettled: HashSet::new(),
            makes_unsettled: false,
            is_in_callee: false,
            origin: 0,
            stretch: Stretch::default(),
            trace,
        };
        machine.run(max_blocks)?;
        machine.trace.stretches.push(machine.stretch);
        Ok(machine.trace)
    }

    fn initial_register(&mut self, name: &str, bits: u32) -> Term<'t> {
        let part = |offset, bits| self.terms.input(Input::Register(name.to_owned(), offset), bits);
        let known = self.registers.entry_ref(name).or_insert_with(|| part(0, bits));
        if known.bits() < bits {
            *known = known.resize(bits, |missing| part(bits - missing, missing));
        }
        known.extract(0, bits)
    }
}

struct Machine<'m, 't> {
    stage: &'m mut Stage<'t>,
    terms: &'t Terms,
    function: &'m Function,
    role: Role,
    values: SecondaryMap<VReg, Option<Value<'t>>>,
    /// The physical registers that have been written.
    registers: HashMap<&'m str, Value<'t>>,
    undefined_counts: HashMap<u64, u32>,
    /// The undefined bits that each read sees anew.
    unsettled: HashSet<Id>,
    /// Whether those that arise now are such.
    makes_unsettled: bool,
    /// Whether the current instruction is part of a library routine.
    is_in_callee: bool,
    /// Names the place where undefined bits arise now, so that both functions can agree on them.
    origin: u64,
    stretch: Stretch<'t>,
    trace: Trace<'t>,
}

/// Where control goes after an instruction.
enum Flow {
    Next,
    Jump(Block),
    Leave,
}

impl<'m, 't> Machine<'m, 't> {
    fn run(&mut self, max_blocks: usize) -> Result<(), Halt> {
        let function = self.function;
        let phis = PhiBindings::of(function);
        let mut following = SecondaryMap::new();
        for pair in function.layout.windows(2) {
            following[pair[0]] = Some(pair[1]).filter(|next| function.blocks[pair[0]].successors.contains(next));
        }
        let Some(&(mut block)) = function.layout.first() else { return Ok(()) };
        for _ in 0..max_blocks {
            let next = match self.block(block)? {
                Flow::Next => following[block],
                Flow::Jump(target) => Some(target),
                Flow::Leave => None,
            };
            let Some(next) = next else { return Ok(()) };
            self.makes_unsettled = self.leaves_unsettled(Opcode::G_PHI);
            let bound: Vec<_> =
                phis.on_edge(block, next).iter().map(|it| (it.result, self.read_register(it.value))).collect();
            bound.into_iter().for_each(|(result, value)| self.values[result] = Some(value));
            block = next;
        }
        Err(Halt::TooLong(max_blocks))
    }

    fn block(&mut self, block: Block) -> Result<Flow, Halt> {
        for &inst in &self.function.blocks[block].insts {
            if self.terms.graph.borrow().nodes.len() > MAX_TERMS {
                return Err(Halt::TooLarge);
            }
            match self.instruction(inst)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn instruction(&mut self, inst: Inst) -> Result<Flow, Halt> {
        let function = self.function;
        let (opcode, defs, uses) = (function.insts[inst].opcode, function.defs(inst), function.uses(inst));
        if opcode.is_phi() || opcode.is(Traits::DEBUG) {
            return Ok(Flow::Next);
        }
        if function.operands(inst).iter().filter_map(Operand::reg).any(|reg| function.ty(reg).is_scalable()) {
            return Err(Halt::Unsupported("scalable vectors are modelled only under a target".into()));
        }
        self.origin = defs.first().and_then(Operand::reg).map_or(0, |reg| self.name_of(reg));
        self.makes_unsettled = self.leaves_unsettled(opcode);
        self.is_in_callee = function.insts[inst].flags.contains(Flags::IN_CALLEE);
        let target = uses.iter().find_map(Operand::block);
        let results = match opcode {
            Opcode::COPY => Some(vec![self.operand(uses[0], defs[0].reg().map_or(Type::NONE, |reg| function.ty(reg)))]),
            Opcode::G_BR => return Ok(target.map_or(Flow::Leave, Flow::Jump)),
            Opcode::G_BRCOND => {
                let condition = self.operand(uses[0], Type::NONE);
                let condition = self.boolean(condition, false);
                self.hazard(inst, condition.poison);
                return Ok(self.branch(condition.bits, target));
            }
            Opcode::TARGET => None,
            _ => self.generic(inst)?,
        };
        let Some(results) = results else { return self.opaque(inst) };
        defs.iter().zip(results).for_each(|(&def, value)| self.define(def, value));
        Ok(Flow::Next)
    }

    /// The results of a generic instruction, if it has a definition.
    fn generic(&mut self, inst: Inst) -> Result<Option<Vec<Value<'t>>>, Halt> {
        let function = self.function;
        let opcode = function.insts[inst].opcode;
        let registers = |operands: &'m [Operand]| operands.iter().filter_map(Operand::reg);
        let only_moves = undefined::only_moves(opcode);
        let each = Instance {
            inst,
            opcode,
            flags: function.insts[inst].flags,
            results: registers(function.defs(inst)).map(|reg| self.type_of(reg)).collect(),
            types: registers(function.uses(inst)).map(|reg| self.type_of(reg)).collect(),
            args: registers(function.uses(inst))
                .map(|reg| if only_moves { self.register(reg) } else { self.read_register(reg) })
                .collect(),
            uses: function.uses(inst),
        };
        if self.role == Role::Specification && !opcode.is(Traits::MEMORY) {
            let is_drawn_anew =
                |(reg, arg): (VReg, &Value<'t>)| self.values[reg].is_some_and(|held| held.bits.id != arg.bits.id);
            self.trace.computes_with_undefined |= registers(each.uses).zip(&each.args).any(is_drawn_anew);
        }
        Ok(match opcode {
            _ if opcode.is(Traits::MEMORY) => self.memory(&each)?,
            _ if opcode.is(Traits::LANEWISE) => self.lanewise(&each),
            _ => self.layout(&each).or_else(|| self.reduction(&each).map(|result| vec![result])),
        })
    }

    fn branch(&mut self, condition: Term<'t>, target: Option<Block>) -> Flow {
        let is_taken = condition.as_constant().map_or_else(|| self.stage.guide.decide(condition), |it| !it.is_zero());
        self.trace.path = self.trace.path & if is_taken { condition } else { !condition };
        target.filter(|_| is_taken).map_or(Flow::Next, Flow::Jump)
    }

    fn opaque(&mut self, inst: Inst) -> Result<Flow, Halt> {
        let function = self.function;
        let data = &function.insts[inst];
        if matches!(data.opcode, Opcode::G_BRJT | Opcode::G_BRINDIRECT) {
            return Err(Halt::Unsupported(format!("{} is not modelled", data.opcode)));
        }
        self.trace.opaque.push(inst);
        let is_def = |operand: &&Operand| operand.marks().contains(RegMarks::DEF);
        let (mut name, mut operands) = (function.opcode_name(inst).to_owned(), Vec::new());
        for &operand in function.uses(inst).iter().filter(|operand| !is_def(operand)) {
            match operand {
                // A physical register's value is checked where it is written.
                Operand::Reg(reg) | Operand::MarkedReg { reg, .. } => operands.push(self.read_register(reg)),
                _ => name = name + " " + &function.display_operand(inst, &operand),
            }
        }
        let writes_memory = function.memory(inst).iter().any(|access| access.flags.contains(MemFlags::STORE));
        let has_effect =
            function.has_effect(inst) && (data.opcode.is(Traits::EFFECT) || writes_memory) || data.is_terminator();
        let has_effect = has_effect && !data.flags.contains(Flags::PURE);
        // The result of an effect or a load depends on when it happens.
        let is_timed = has_effect || !function.memory(inst).is_empty();
        let time = if is_timed { self.trace.stretches.len() } else { 0 };
        let arguments: Vec<Term<'t>> =
            if has_effect { Vec::new() } else { operands.iter().map(|it| it.bits).collect() };
        let poison = self.terms.any(operands.iter().filter(|_| !has_effect).map(|operand| operand.is_poison()));
        let key = format!("{name} at {time}");
        let terms = self.terms;
        let guess = |index: usize, bits| terms.make(Op::Apply(format!("{key} #{index}")), bits, &arguments);

        for (index, &def) in function.defs(inst).iter().chain(function.uses(inst).iter().filter(is_def)).enumerate() {
            let result = guess(index, def.reg().map_or(UNTYPED_BITS, |reg| self.type_of(reg).bits()));
            match def {
                Operand::Physical { name, .. } => _ = self.registers.insert(function.text(name), Value::plain(result)),
                _ => self.define(def, Value::plain(result).poison_if(poison)),
            }
        }
        if has_effect {
            self.effect(inst, name, operands);
        }
        Ok(match function.uses(inst).iter().find_map(Operand::block) {
            target if data.is_barrier() => target.map_or(Flow::Leave, Flow::Jump),
            None if data.opcode == Opcode::G_TRAP => Flow::Leave,
            None => Flow::Next,
            target => self.branch(guess(usize::MAX, 1), target),
        })
    }

    /// Ends the stretch.
    fn effect(&mut self, inst: Inst, name: String, operands: Vec<Value<'t>>) {
        let is_in_callee = self.is_in_callee && self.function.insts[inst].is_terminator();
        self.stretch.effect = Some(Effect { inst, name, operands, is_in_callee });
        self.trace.stretches.push(std::mem::take(&mut self.stretch));
    }

    fn type_of(&self, reg: VReg) -> Type {
        Some(self.function.ty(reg)).filter(|ty| !ty.is_none()).unwrap_or(Type::scalar(UNTYPED_BITS))
    }

    /// A number for a register that is the same in both functions if its name is.
    fn name_of(&self, reg: VReg) -> u64 {
        let data = &self.function.vregs[reg];
        super::inputs::hash((data.number, self.function.text(data.name)))
    }

    fn register(&mut self, reg: VReg) -> Value<'t> {
        self.values[reg].unwrap_or_else(|| Value::plain(self.undefined(self.type_of(reg).bits())))
    }

    /// The value of a virtual or physical register. `ty` is the type that the latter is read at.
    fn operand(&mut self, operand: Operand, ty: Type) -> Value<'t> {
        match operand {
            Operand::Physical { name, .. } => {
                let (name, bits) = (self.function.text(name), if ty.is_none() { UNTYPED_BITS } else { ty.bits() });
                let written = self.registers.get(name).copied();
                written.unwrap_or_else(|| Value::plain(self.stage.initial_register(name, bits)))
            }
            Operand::MarkedReg { reg, sub_register, .. } if !sub_register.is_empty() => {
                let (whole, name) = (self.register(reg).bits, self.function.text(sub_register).to_owned());
                Value::plain(self.terms.make(Op::Apply(name), UNTYPED_BITS, &[whole]))
            }
            Operand::Reg(reg) | Operand::MarkedReg { reg, .. } => self.read_register(reg),
            _ => Value::plain(self.undefined(UNTYPED_BITS)),
        }
    }

    fn define(&mut self, def: Operand, value: Value<'t>) {
        if let Some(reg) = def.reg() {
            let ty = self.function.ty(reg);
            self.values[reg] = Some(if ty.is_none() { value } else { self.resize(value, ty.bits()) });
        } else if let Operand::Physical { name, .. } = def {
            let name = self.function.text(name);
            self.registers.insert(name, value);
            self.stretch.writes.retain(|earlier| earlier.name != name);
            self.stretch.writes.push(Write { name: name.to_owned(), value, is_in_callee: self.is_in_callee });
        }
    }

    /// Truncates, or extends with undefined bits.
    fn resize(&mut self, value: Value<'t>, bits: u32) -> Value<'t> {
        if bits == value.width() {
            return value;
        }
        Value::new(value.bits.resize(bits, |missing| self.undefined(missing)), value.poison.zext(bits))
    }

    /// Notes that the instruction has undefined behaviour under a condition.
    fn hazard(&mut self, inst: Inst, condition: Term<'t>) {
        if !condition.is(0) {
            self.trace.hazards.push((inst, condition));
        }
    }

    fn true_value(&self, bits: u32, in_vector: bool) -> Term<'t> {
        self.terms.constant(if in_vector && self.stage.conventions.vector_true_is_all_ones { -1 } else { 1 }, bits)
    }

    /// A condition of any width as one bit. It is poison unless it is false or true.
    fn boolean(&mut self, value: Value<'t>, in_vector: bool) -> Value<'t> {
        let (low, bits) = (value.bits.bit(0), value.width());
        let is_other = value.bits.differs(low.select(self.true_value(bits, in_vector), value.bits.like(0)));
        Value::new(self.garbled(low, is_other), value.is_poison() | is_other)
    }
}

/// A generic instruction with the values of its register operands.
#[derive(Clone)]
struct Instance<'m, 't> {
    inst: Inst,
    opcode: Opcode,
    flags: Flags,
    results: Vec<Type>,
    types: Vec<Type>,
    args: Vec<Value<'t>>,
    uses: &'m [Operand],
}

impl Instance<'_, '_> {
    /// The first immediate.
    fn immediate(&self) -> u32 {
        self.uses.iter().find_map(Operand::imm).unwrap_or(0) as u32
    }

    fn predicate(&self) -> Option<crate::mir::Predicate> {
        if let Operand::Predicate(predicate) = self.uses[0] { Some(predicate) } else { None }
    }
}
