//! Branches, jumps and unwinding.

use crate::mir::{Block, Inst, Type};
use crate::semantics::state::{Aim, EffectKind, Exit, Halt, State, Value};
use crate::semantics::terms::{Input, Term};

/// Where control goes after an instruction.
pub enum Flow {
    Next,
    Jump(Block),
    Leave,
}

pub fn branch<'t>(state: &mut State<'t>, condition: Term<'t>, target: Option<Block>) -> Flow {
    let Some(to) = target else { return Flow::Next };
    match condition.as_constant().map(|it| !it.is_zero()).or_else(|| state.stage.guide.decide(condition)) {
        Some(is_taken) => {
            state.trace.path.push(if is_taken { condition } else { !condition });
            if is_taken { Flow::Jump(to) } else { Flow::Next }
        }
        None => {
            state.trace.exits.push(Exit { to, when: state.is_reached & condition });
            state.is_reached = state.is_reached & !condition;
            Flow::Next
        }
    }
}

fn successors<'t>(state: &State<'t>) -> &'t [Block] {
    state.trace.blocks.last().map_or(&[], |&block| &state.function.blocks[block].successors)
}

/// A test lets a call throw now and then. A proof looks at each landing pad by itself.
pub fn unwind<'t>(state: &mut State<'t>) -> Flow {
    let pad = successors(state).iter().copied().find(|&block| state.program.is_landing_pad(block));
    let Some(pad) = pad.filter(|_| state.stage.aim == Aim::Test) else { return Flow::Next };
    branch(state, state.stage.terms.input(Input::Outside(format!("throws at {:?}", state.moment())), 1), Some(pad))
}

pub fn jump<'t>(state: &mut State<'t>, inst: Inst, address: Term<'t>) -> Flow {
    if state.stage.is_proving() {
        state.trace.jump = Some(state.is_reached.select(address, address.like(0)));
        return Flow::Leave;
    }
    for &block in successors(state) {
        let is_it = address.equals(state.frame.block_address(block, address.bits()));
        if let flow @ Flow::Jump(_) = branch(state, is_it, Some(block)) {
            return flow;
        }
    }
    state.known_effect(inst, EffectKind::Call, "an indirect jump", vec![Value::plain(address)]);
    Flow::Leave
}

/// It jumps to where the entry says, as its lowering does.
pub fn jump_through_table<'t>(state: &mut State<'t>, inst: Inst) -> Result<Flow, Halt> {
    let uses = state.function.uses(inst);
    let [pointer, index] = [uses[0], uses[2]].map(|operand| state.operand(operand, Type::NONE));
    let table = state.program.symbol(uses).and_then(|name| state.frame.address(name, pointer.width()));
    let Some((table, object)) = table.and_then(|table| Some((table.bits, table.pointee?.object))) else {
        return Err(Halt::Unsupported("the header lacks a jump table".into()));
    };
    let (entries, bits) = (&state.frame.objects[object].entries, pointer.width());
    let (size_bytes, entry_bytes) = (state.frame.objects[object].size_bytes, entries[0].bits() / 8);
    let offset = index.bits.zext(bits) << table.like(entry_bytes.ilog2());
    let is_outside = !index.bits.is_below(entries.len() as u64) | !offset.is_below(size_bytes);
    state.add_hazard(inst, pointer.is_poison() | index.is_poison() | pointer.bits.differs(table) | is_outside);
    let entry = state.frame.entry(object, offset).sext(bits);
    Ok(jump(state, inst, if state.frame.entry_format.is_relative { table + entry } else { entry }))
}
