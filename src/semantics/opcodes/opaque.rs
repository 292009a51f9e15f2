//! Instructions without a definition. Their results are unknown functions of all their operands, each in its place.
//! One that has an effect may also change any memory and any register.

use std::fmt::Write;

use super::branches::{Flow, branch, unwind};
use crate::mir::{Flags, Inst, MemFlags, Opcode, Operand, RegMarks, Traits, Type};
use crate::semantics::state::{Claim, Effect, EffectKind, Halt, State, Value};
use crate::semantics::terms::{Input, Op, Term};

pub fn opaque<'t>(state: &mut State<'t>, inst: Inst) -> Result<Flow, Halt> {
    let (function, stage) = (state.function, state.stage);
    let (data, (defs, uses)) = (&function.insts[inst], function.defs_and_uses(inst));
    let (written, read): (Vec<Operand>, Vec<_>) = uses.iter().partition(|it| it.marks().contains(RegMarks::DEF));
    let results = [defs, &written].concat();
    let (mut operands, mut registers) = (Vec::new(), Vec::new());
    let writes_memory = function.memory(inst).iter().any(|it| it.flags.contains(MemFlags::STORE) || it.is_ordered());
    let has_effect = data.opcode.is(Traits::EFFECT) && !data.flags.contains(Flags::PURE) || data.opcode == Opcode::COPY;
    let has_effect = has_effect || writes_memory || data.is_terminator();
    for operand in read {
        match operand {
            _ if operand.marks().contains(RegMarks::UNDEF) => {}
            Operand::Physical { name, .. } if function.text(name) == "noreg" => {}
            Operand::Physical { name, .. } if has_effect => registers.push(function.text(name).to_owned()),
            Operand::Physical { .. } | Operand::Reg(_) | Operand::MarkedReg { .. } => {
                operands.push(state.operand(operand, Type::NONE))
            }
            _ => {}
        }
    }
    let (form, kind) = (form(state, inst), kind(state, inst));
    let mut key = form.clone();
    let mut arguments = Vec::new();
    if has_effect {
        let is_reached = state.is_reached;
        state.end_stretch(Some(Effect { inst, kind, form, operands, registers, is_reached }));
        state.registers.undergo_effect(state.moment(), kind == EffectKind::Call);
        _ = write!(key, " at {:?}", state.moment());
    } else {
        arguments = operands.into_iter().map(|it| state.undefined.seen(it)).collect();
        if data.has_memory() || data.opcode.is(Traits::UNIQUE) {
            // It depends on memory, or on the other threads that run this very block.
            let blocks = if stage.is_proving() { state.trace.blocks.len() } else { 0 };
            _ = write!(key, " at {:?} after {blocks} blocks", state.look());
        }
    }
    for (index, &def) in results.iter().enumerate() {
        let name = format!("{key} #{index}");
        let bits = match def {
            Operand::Physical { name, .. } => state.register_bits(function.text(name)),
            _ => def.reg().map_or(1, |reg| state.type_of(reg).bits()),
        };
        let value = match kind {
            EffectKind::Call => stage.input(Input::Outside(name), bits),
            _ => unknown_result(state, name, bits, &arguments),
        };
        if !has_effect {
            let (flags, operands) = (data.flags & (Flags::FAST_MATH | Flags::POISON), Default::default());
            state.stretch.claims.push(Claim { inst, flags, result: value.bits.id, operands });
        }
        match def {
            Operand::Physical { name, .. } if has_effect => _ = state.write_register(function.text(name), value),
            _ => state.define(inst, def, value)?,
        }
    }
    let mut targets = uses.iter().filter_map(Operand::block);
    Ok(match targets.next() {
        _ if targets.next().is_some() && !stage.is_proving() => {
            return Err(Halt::Unsupported(format!("{} has several targets", function.opcode_name(inst))));
        }
        target if data.is_barrier() => target.map_or(Flow::Leave, Flow::Jump),
        None if data.opcode == Opcode::G_TRAP && !stage.is_proving() => Flow::Leave,
        None if has_effect => unwind(state),
        None => Flow::Next,
        target => branch(state, unknown_result(state, key, 1, &arguments).bits, target),
    })
}

/// A test takes it that poison spreads through the instruction, and that it makes none. A proof knows neither.
fn unknown_result<'t>(state: &State<'t>, name: String, bits: u32, arguments: &[Value<'t>]) -> Value<'t> {
    let terms = state.stage.terms;
    let values: Vec<Term<'t>> = arguments.iter().map(|it| it.bits).collect();
    let guess = |what: &str, bits| terms.make(Op::Guess(format!("{name}{what}")), bits, &values);
    let mut is_poison = terms.any(arguments.iter().map(|it| it.is_poison()));
    if state.stage.is_proving() {
        is_poison = is_poison.under(guess(" passes poison on", 1)) | guess(" is poison", 1);
    }
    Value::plain(guess("", bits)).poison_if(is_poison)
}

/// Notes the instruction as one without a meaning, unless it calls a function of the program.
fn kind<'t>(state: &mut State<'t>, inst: Inst) -> EffectKind {
    let (function, program) = (state.function, state.program);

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
    state.trace.opaque.push((inst, name.to_owned()));
    let is_callees = state.flags.contains(Flags::IN_CALLEE) && function.insts[inst].is_terminator();
    if is_callees { EffectKind::TailReturn } else { EffectKind::Opaque }
}

/// All of an instruction that is neither a value nor a claim.
fn form<'t>(state: &State<'t>, inst: Inst) -> String {
    let (function, program) = (state.function, state.program);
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
    let is_bundled = state.flags.contains(Flags::BUNDLED).then_some("bundled");
    symbols.chain(is_bundled).fold(form, |form, note| form + " " + note)
}
