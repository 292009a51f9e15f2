//! All the state of one of the two functions.

use cranelift_entity::SecondaryMap;

use super::byte_order::ByteOrder;
use super::frame::Frame;
use super::memory::{Memory, Place, View};
use super::program::{Program, Role};
use super::registers::Registers;
use super::stage::{Aim, Halt, Stage};
use super::trace::{Effect, EffectKind, RegisterWrite, Stretch, Trace};
use super::undefined::Undefined;
use super::value::Value;
use crate::mir::{Flags, Function, Inst, Operand, RegMarks, Type, VReg};
use crate::semantics::Denormals;
use crate::semantics::terms::{Moment, Op, Term};

/// The width of a value that nothing gives a type.
const UNTYPED_BITS: u32 = 256;

pub struct State<'t> {
    pub stage: &'t Stage<'t>,
    pub program: &'t Program<'t>,
    pub function: &'t Function,
    pub values: SecondaryMap<VReg, Option<Value<'t>>>,
    pub undefined: Undefined<'t>,
    pub registers: Registers<'t>,
    pub memory: Memory<'t>,
    pub frame: Frame<'t>,
    pub denormals: Denormals,
    /// Those of the current instruction.
    pub flags: Flags,
    /// Whether no branch of the block has been taken yet.
    pub is_reached: Term<'t>,
    /// How many bytes volatile and atomic loads have read in this stretch.
    pub ordered_bytes: u32,
    pub stretch: Stretch<'t>,
    pub trace: Trace<'t>,
    /// A number for the block that is looked at alone, or 0 from the function's start.
    block: u32,
    /// Memory as the last effect that may have changed it left it.
    start: View,
    /// The root that a meaning has read last.
    taken: Option<String>,
}

impl<'t> State<'t> {
    pub fn new(stage: &'t Stage<'t>, program: &'t Program<'t>) -> State<'t> {
        State {
            stage,
            program,
            function: program.function,
            values: SecondaryMap::new(),
            undefined: Undefined::new(stage, program.role),
            registers: Registers::new(stage, program.role, 0, true),
            memory: Memory::default(),
            frame: Frame::new(stage, program),
            denormals: stage.conventions.denormals,
            flags: Flags::empty(),
            is_reached: stage.terms.truth(true),
            ordered_bytes: 0,
            stretch: Stretch::default(),
            trace: Trace::default(),
            block: 0,
            start: View::default(),
            taken: None,
        }
    }

    /// Forgets all but the virtual registers, to look at one block alone.
    pub fn restart(&mut self, block: u32, starts_alike: bool) {
        self.registers = Registers::new(self.stage, self.program.role, block, starts_alike);
        (self.memory, self.stretch, self.trace, self.ordered_bytes) = Default::default();
        self.frame.forget();
        self.undefined.restart();
        (self.block, self.start) = (block, View { moment: Moment { block, ..Moment::default() }, ..View::default() });
        (self.denormals, self.is_reached) = (self.stage.conventions.denormals, self.stage.terms.truth(true));
    }

    pub fn is_specification(&self) -> bool {
        self.program.role == Role::Specification
    }

    pub fn byte_order(&self) -> ByteOrder {
        self.stage.conventions.hardware.byte_order
    }

    pub fn moment(&self) -> Moment {
        Moment { block: self.block, effects: self.trace.stretches.len() as u32, bytes: 0 }
    }

    pub fn type_of(&self, reg: VReg) -> Type {
        Some(self.function.ty(reg)).filter(|ty| ty.bits() > 0).unwrap_or(Type::scalar(UNTYPED_BITS))
    }

    /// The width of a physical register.
    pub fn register_bits(&self, name: &str) -> u32 {
        self.stage.register_parts(name, UNTYPED_BITS).iter().map(|part| part.bits).sum()
    }

    pub fn root_of(&self, name: &str) -> String {
        self.stage.register_parts(name, 1)[0].root.clone()
    }

    /// What the current instruction sees in a virtual register.
    pub fn read(&mut self, reg: VReg) -> Value<'t> {
        match self.values[reg] {
            Some(value) => self.undefined.read(value),
            None => Value::plain(self.undefined.bits(self.type_of(reg).bits())),
        }
    }

    /// The value of a virtual or physical register. `ty` is the type that the latter is read at.
    pub fn operand(&mut self, operand: Operand, ty: Type) -> Value<'t> {
        let (function, terms) = (self.function, self.stage.terms);
        match operand {
            _ if operand.marks().contains(RegMarks::UNDEF) => {
                Value::plain(self.undefined.bits(operand.reg().map_or(UNTYPED_BITS, |reg| self.type_of(reg).bits())))
            }
            Operand::Physical { name, .. } => {
                let (name, wanted) =
                    (function.text(name), Some(ty.bits()).filter(|&it| it > 0).unwrap_or(UNTYPED_BITS));
                let bits = self.stage.register_parts(name, wanted).iter().map(|part| part.bits).sum::<u32>();
                self.taken = self.flags.contains(Flags::SPELLED_OUT).then(|| self.root_of(name));
                self.undefined.read(self.registers.read(name, bits.min(wanted), self.registers.time))
            }
            Operand::MarkedReg { reg, sub_register, .. } if !sub_register.is_empty() => {
                let (whole, name) = (self.read(reg), function.text(sub_register).to_owned());
                let whole = self.undefined.seen(whole);
                let part = terms.make(Op::Guess(name), self.type_of(reg).bits(), &[whole.bits]);
                Value::plain(part).poison_if(whole.is_poison())
            }
            Operand::Reg(reg) | Operand::MarkedReg { reg, .. } => self.read(reg),
            _ => Value::plain(self.undefined.bits(UNTYPED_BITS)),
        }
    }

    pub fn define(&mut self, inst: Inst, def: Operand, value: Value<'t>) -> Result<(), Halt> {
        let function = self.function;
        let is_partial = matches!(def, Operand::MarkedReg { sub_register, .. } if !sub_register.is_empty());
        if let Some(reg) = def.reg() {
            if is_partial || self.stage.is_proving() && function.def(reg).is_some_and(|first| first != inst) {
                return Err(Halt::Unsupported(format!("{} is not defined once and whole", function.display_reg(reg))));
            }
            let bits = function.ty(reg).bits();
            self.values[reg] = Some(if bits == 0 { value } else { self.undefined.resize(value, bits) });
        } else if let Operand::Physical { name, .. } = def {
            self.check_reached(inst)?;
            if self.stage.is_proving()
                && self.stage.conventions.hardware.is_constant(&self.root_of(function.text(name)))
            {
                return Err(Halt::Unsupported(format!(
                    "it writes ${}, which the table calls constant",
                    function.text(name)
                )));
            }
            self.assign(function.text(name), value, self.flags.intersects(Flags::SPELLED_OUT | Flags::PURE));
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, value: Value<'t>, is_side_effect: bool) {
        match (name, value.bits.as_constant().and_then(|bits| u8::try_from(bits).ok())) {
            ("model_routine", _) => {
                self.trace.calls_routine = true;
                return self.registers.undergo_routine();
            }
            ("model_denormals", Some(mode)) => {
                let kept = self.denormals.bits().unbounded_shr(value.width()).unbounded_shl(value.width());
                return self.denormals = Denormals::from_bits_truncate(kept | mode);
            }
            _ => {}
        }
        let root = self.root_of(name);
        if is_side_effect && self.taken.take().is_some_and(|taken| taken == root) && !self.registers.is_kept(&root) {
            let argument = self.stretch.writes.iter().rposition(|write| self.root_of(&write.name) == root);
            argument.into_iter().for_each(|position| self.stretch.writes[position].is_consumed = true);
        }
        let value = value.extract(0, self.write_register(name, value).min(value.width()));
        let (name, time, is_in_callee) = (name.to_owned(), self.registers.time, self.flags.contains(Flags::IN_CALLEE));
        self.stretch.writes.push(RegisterWrite { name, value, time, is_side_effect, is_consumed: false, is_in_callee });
    }

    /// Gives the register's width.
    pub fn write_register(&mut self, name: &str, value: Value<'t>) -> u32 {
        let parts = self.stage.register_parts(name, value.width());
        let value = self.undefined.resize(value, parts.iter().map(|part| part.bits).sum());
        self.registers.write(&parts, value);
        value.width()
    }

    /// Only effects are recorded with the condition under which they happen.
    pub fn check_reached(&self, inst: Inst) -> Result<(), Halt> {
        let halt = || Halt::Unsupported(format!("`{}` follows a branch", self.function.display_inst(inst)));
        self.is_reached.is(1).then_some(()).ok_or_else(halt)
    }

    /// Notes that the instruction has undefined behaviour under a condition.
    pub fn add_hazard(&mut self, inst: Inst, condition: Term<'t>) {
        if !condition.is(0) {
            self.stretch.hazards.push((inst, condition & self.is_reached));
        }
    }

    /// A test may go on with the number that an address is on the one input.
    pub fn place(&mut self, address_space: u32, address: Term<'t>) -> Place<'t> {
        let pinned = self.stage.guide.pin(address).map(|value| address.like(value));
        self.trace.path.extend(pinned.map(|pinned| address.equals(pinned)));
        Place { address_space, address: pinned.unwrap_or(address), is_pinned: pinned.is_some() }
    }

    /// Memory as it is now.
    pub fn view(&self) -> View {
        View { until: self.memory.stores.len(), ..self.start }
    }

    /// Names all of memory as it is now.
    pub fn look(&mut self) -> Moment {
        let bytes = (self.memory.stores.len() - self.stretch.stores.start) as u32;
        self.stretch.looks_at_memory |= bytes > 0;
        Moment { bytes, ..self.moment() }
    }

    pub fn load(&mut self, place: Place<'t>, bytes: u32) -> Value<'t> {
        let view = if self.stage.is_coarse() { self.memory.latest_run(place, self.view()) } else { self.view() };
        self.stretch.looks_at_memory |= view.moment.bytes > 0;
        self.memory.read(self.stage, place, bytes, view)
    }

    /// Ends the stretch. Both functions go on with the same unknown memory, since the comparison makes sure that they
    /// have come here with the same.
    pub fn end_stretch(&mut self, effect: Option<Effect<'t>>) {
        let (is_known, end) =
            (effect.as_ref().is_some_and(|it| it.kind != EffectKind::Opaque), self.memory.stores.len());
        let done = std::mem::replace(&mut self.stretch, Stretch { stores: end..end, ..Stretch::default() });
        let (view, register_time, denormals) = (self.view(), self.registers.time, Some(self.denormals));
        let stores = done.stores.start..end;
        self.trace.stretches.push(Stretch { stores, view, register_time, denormals, effect, ..done });
        self.ordered_bytes = 0;
        if self.stage.is_proving() || is_known && self.stage.aim == Aim::Test {
            self.start = View { moment: self.moment(), since: end, until: end };
        }
    }

    /// Ends the stretch with an effect of a generic instruction.
    pub fn known_effect(&mut self, inst: Inst, kind: EffectKind, form: &str, operands: Vec<Value<'t>>) {
        let (form, is_reached) = (form.to_owned(), self.is_reached);
        self.end_stretch(Some(Effect { inst, kind, form, operands, registers: Vec::new(), is_reached }));
    }

    /// One bit as a condition of any width.
    pub fn widened_condition(&self, condition: Term<'t>, bits: u32, in_vector: bool) -> Term<'t> {
        condition.extend(bits, in_vector && self.stage.conventions.vector_true_is_all_ones)
    }

    /// A condition of any width as one bit. It is poison unless it is false or true.
    pub fn boolean(&self, value: Value<'t>, in_vector: bool) -> Value<'t> {
        let low = value.bits.bit(0);
        let is_other = value.bits.differs(self.widened_condition(low, value.width(), in_vector));
        Value::new(low, value.is_poison() | is_other)
    }
}
