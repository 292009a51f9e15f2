//! Instructions without a definition. Their results are unknown functions of all their operands, each in its place.
//! One that has an effect may also change any memory and any register.

use std::fmt::Write;

use crate::mir::{Flags, Inst, MemFlags, Opcode, Operand, RegMarks, Traits, Type};
use crate::semantics::machine::Flow;
use crate::semantics::state::{Claim, Effect, EffectKind, Halt, State, Value};
use crate::semantics::terms::{Input, Op, Term};

impl<'t> State<'t> {
    pub fn opaque(&mut self, inst: Inst) -> Result<Flow, Halt> {
        let (function, stage) = (self.function, self.stage);
        let (data, (defs, uses)) = (&function.insts[inst], function.defs_and_uses(inst));
        let (written, read): (Vec<Operand>, Vec<_>) = uses.iter().partition(|it| it.marks().contains(RegMarks::DEF));
        let results = [defs, &written].concat();
        let (mut operands, mut registers) = (Vec::new(), Vec::new());
        let writes_memory =
            function.memory(inst).iter().any(|it| it.flags.contains(MemFlags::STORE) || it.is_ordered());
        let has_effect =
            data.opcode.is(Traits::EFFECT) && !data.flags.contains(Flags::PURE) || data.opcode == Opcode::COPY;
        let has_effect = has_effect || writes_memory || data.is_terminator();
        for operand in read {
            match operand {
                _ if operand.marks().contains(RegMarks::UNDEF) => {}
                Operand::Physical { name, .. } if function.text(name) == "noreg" => {}
                Operand::Physical { name, .. } if has_effect => registers.push(function.text(name).to_owned()),
                Operand::Physical { .. } | Operand::Reg(_) | Operand::MarkedReg { .. } => {
                    operands.push(self.operand(operand, Type::NONE))
                }
                _ => {}
            }
        }
        let (form, kind) = (self.form(inst), self.kind(inst));
        let mut key = form.clone();
        let mut arguments = Vec::new();
        if has_effect {
            let is_reached = self.is_reached;
            self.end_stretch(Some(Effect { inst, kind, form, operands, registers, is_reached }));
            self.registers.undergo_effect(self.moment(), kind == EffectKind::Call);
            _ = write!(key, " at {:?}", self.moment());
        } else {
            arguments = operands.into_iter().map(|it| self.undefined.seen(it)).collect();
            if data.has_memory() || data.opcode.is(Traits::UNIQUE) {
                // It depends on memory, or on the other threads that run this very block.
                let blocks = if stage.is_proving() { self.trace.blocks.len() } else { 0 };
                _ = write!(key, " at {:?} after {blocks} blocks", self.look());
            }
        }
        for (index, &def) in results.iter().enumerate() {
            let name = format!("{key} #{index}");
            let bits = match def {
                Operand::Physical { name, .. } => self.register_bits(function.text(name)),
                _ => def.reg().map_or(1, |reg| self.type_of(reg).bits()),
            };
            let value = match kind {
                EffectKind::Call => stage.input(Input::Outside(name), bits),
                _ => self.unknown_result(name, bits, &arguments),
            };
            if !has_effect {
                let (flags, operands) = (data.flags & (Flags::FAST_MATH | Flags::POISON), Default::default());
                self.stretch.claims.push(Claim { inst, flags, result: value.bits.id, operands });
            }
            match def {
                Operand::Physical { name, .. } if has_effect => _ = self.write_register(function.text(name), value),
                _ => self.define(inst, def, value)?,
            }
        }
        let mut targets = uses.iter().filter_map(Operand::block);
        Ok(match targets.next() {
            _ if targets.next().is_some() && !stage.is_proving() => {
                return Err(Halt::Unsupported(format!("{} has several targets", function.opcode_name(inst))));
            }
            target if data.is_barrier() => target.map_or(Flow::Leave, Flow::Jump),
            None if data.opcode == Opcode::G_TRAP && !stage.is_proving() => Flow::Leave,
            None if has_effect => self.unwind(),
            None => Flow::Next,
            target => self.branch(self.unknown_result(key, 1, &arguments).bits, target),
        })
    }

    /// A test takes it that poison spreads through the instruction, and that it makes none. A proof knows neither.
    fn unknown_result(&self, name: String, bits: u32, arguments: &[Value<'t>]) -> Value<'t> {
        let terms = self.stage.terms;
        let values: Vec<Term<'t>> = arguments.iter().map(|it| it.bits).collect();
        let guess = |what: &str, bits| terms.make(Op::Guess(format!("{name}{what}")), bits, &values);
        let mut is_poison = terms.any(arguments.iter().map(|it| it.is_poison()));
        if self.stage.is_proving() {
            is_poison = is_poison.under(guess(" passes poison on", 1)) | guess(" is poison", 1);
        }
        Value::plain(guess("", bits)).poison_if(is_poison)
    }

    /// Notes the instruction as one without a meaning, unless it calls a function of the program.
    fn kind(&mut self, inst: Inst) -> EffectKind {
        let (function, program) = (self.function, self.program);

        let routine = program
            .texts(function.uses(inst))
            .filter_map(|text| text.rsplit(' ').next())
            .find(|name| name.starts_with('&'));
        let is_call = function.register_mask(inst).is_some();
        if is_call && routine.is_none() {
            return EffectKind::Call;
        }
        let intrinsic = function.intrinsic_name(inst).filter(|_| function.insts[inst].opcode.is_intrinsic());
        let name = routine.or(intrinsic).unwrap_or(function.opcode_name(inst));
        self.trace.opaque.push((inst, name.to_owned()));
        let is_callees = self.flags.contains(Flags::IN_CALLEE) && function.insts[inst].is_terminator();
        if is_callees { EffectKind::TailReturn } else { EffectKind::Opaque }
    }

    /// All of an instruction that is neither a value nor a claim.
    fn form(&self, inst: Inst) -> String {
        let (function, program) = (self.function, self.program);
        let mut form = function.opcode_name(inst).to_owned();
        for (index, operand) in function.operands(inst).iter().enumerate() {
            let marks = operand.marks() - (RegMarks::DEAD | RegMarks::KILLED | RegMarks::RENAMABLE);
            form.push_str(if index == function.defs(inst).len() { " = " } else { " " });
            _ = match *operand {
                Operand::Reg(reg) | Operand::MarkedReg { reg, .. } => {
                    // A table may pass a pointer as an integer.
                    let (ty, marks) = (function.ty(reg), marks.bits());
                    write!(form, "%{marks}({} x {})", ty.lanes(), ty.element_bits())
                }
                Operand::Physical { name, .. } => write!(form, "${}({})", function.text(name), marks.bits()),
                Operand::Block(block) => write!(form, "block {}", program.positions[block]),
                Operand::Other(text) => write!(form, "{}", program.portable(function.text(text))),
                _ => write!(form, "{}", function.display_operand(inst, operand)),
            };
            if let Operand::MarkedReg { sub_register, tied_def, .. } = *operand {
                form.push_str(function.text(sub_register));
                tied_def.iter().for_each(|tied| _ = write!(form, " tied to {tied}"));
            }
        }
        let notes = function.text(function.insts[inst].trailer).split(", ");
        let symbols = notes.filter(|note| note.contains("instr-symbol") || note.starts_with("cfi-type"));
        let is_bundled = self.flags.contains(Flags::BUNDLED).then_some("bundled");
        symbols.chain(is_bundled).fold(form, |form, note| form + " " + note)
    }
}
