//! Hooks that look at the rest of a block, replace its end, or add blocks.

use smallvec::SmallVec;

use super::arguments::arguments;
use super::{Emitter, Op};
use crate::mir::{Function, Inst, Opcode, Operand, Type, VReg};
use crate::rules::{Stop, Value};

/// `takeBranch()`: removes the branch on the instruction's first result, or on its negation, which must end the block.
/// Gives the blocks for true and for false, and a stand-in for that result which is an error to use.
pub(super) fn take_branch(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let misplaced = || Stop::refuse("the first result must be the condition of the branch that ends this block");
    let condition = emitter.source_result(0).ok_or_else(misplaced)?;
    let function = emitter.function();
    let mut ending = SmallVec::<[Inst; 2]>::new();
    emitter.rest_backwards().filter(|&inst| function.insts[inst].is_terminator()).for_each(|inst| ending.push(inst));
    ending.reverse();
    let is = |inst: Inst, opcode| function.insts[inst].opcode == opcode;
    let otherwise = match ending[..] {
        [test, jump] if is(test, Opcode::G_BRCOND) && is(jump, Opcode::G_BR) => function.uses(jump)[0],
        [test] if is(test, Opcode::G_BRCOND) => Operand::Block(emitter.next_block().ok_or_else(misplaced)?),
        _ => return Err(misplaced()),
    };
    let function = emitter.function();
    let (tested, taken) = (function.uses(ending[0])[0].reg(), function.uses(ending[0])[1]);
    let targets = match tested {
        Some(tested) if tested == condition => [taken, otherwise],
        Some(tested) if negated(function, tested) == Some(condition) => [otherwise, taken],
        _ => return Err(misplaced()),
    };
    emitter.drop_input(&ending);
    let unusable = emitter.forbidden(Type::S1, "only the branch that ends its block may use this condition");
    Ok(Value::List([Value::Operand(targets[0]), Value::Operand(targets[1]), unusable.into()].into()))
}

/// `takeReturn(opcode, registers, values)`: removes the rest of the block if that only returns, by this opcode, what a
/// call leaves in these registers: the one value listed, or else the instruction's result. Gives whether it did.
pub(super) fn take_return(emitter: &mut Emitter, op: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [opcode, registers, echoed] = arguments(values)?;
    // A return takes at most two instructions.
    let (function, mut rest) = (emitter.function(), Vec::from_iter(emitter.rest_backwards().take(3)));
    rest.reverse();
    let Some((&last, before)) = rest.split_last() else { return Ok(false.into()) };
    let is_register = |operand: &Operand| match (operand, registers.entries()) {
        (Operand::Physical { name, .. }, [Value::Physical(wanted, _)]) => function.text(*name) == &**wanted,
        _ => false,
    };
    let returned: Vec<&Operand> = function.uses(last).iter().filter(|operand| operand.imm().is_none()).collect();
    let passes_result_on = match (before, &returned[..]) {
        ([], []) => true,
        (&[copy], &[register]) if function.insts[copy].opcode == Opcode::COPY => {
            let copied = function.uses(copy)[0].reg().map(|reg| emitter.value_of(reg));
            let is_result = match echoed.entries() {
                [value] => copied == Some(value.reg()?),
                _ => copied.is_some() && copied == emitter.source_result(0),
            };
            is_result && is_register(&function.defs(copy)[0]) && is_register(register)
        }
        _ => false,
    };
    let is_taken =
        emitter.source_if_same(op).is_some() && passes_result_on && function.opcode_name(last) == opcode.text()?;
    if is_taken {
        emitter.drop_input(&rest);
    }
    Ok(is_taken.into())
}

/// `asResult(index, %x)`: gives a result of the instruction the class of `%x`, so that `%x` can stand for it without
/// a copy. That matters where a terminator defines `%x`.
pub(super) fn as_result(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [index, value] = arguments(values)?;
    let result = emitter.source_result(index.count()?).ok_or_else(|| index.expected("the index of a result"))?;
    emitter.function_mut().vregs[result].class = emitter.function().vregs[value.reg()?].class;
    Ok(value.clone())
}

/// `endsFunction()`: whether nothing can follow the instruction.
pub(super) fn ends_function(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let has_successors = !emitter.function().blocks[emitter.block()].successors.is_empty();
    Ok((!has_successors && emitter.rest_backwards().next().is_none()).into())
}

/// `newBlock()`: an empty block at the end of the function.
pub(super) fn new_block(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    Ok(Value::Operand(Operand::Block(emitter.add_block())))
}

/// `enter(block)`: the expansion goes on in a new block, which the last instruction made has branched to.
/// What follows the rewritten instruction stays where it was, after that branch.
pub(super) fn enter(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [Value::Operand(Operand::Block(block))] = *arguments(values)? else {
        return Err(values[0].expected("a block"));
    };
    emitter.enter(block)?;
    Ok(Value::Nothing)
}

/// `x`, if the input defines `condition` as `x ^ true`.
fn negated(function: &Function, condition: VReg) -> Option<VReg> {
    let defined_by = |reg, opcode| function.def(reg).filter(|&def| function.insts[def].opcode == opcode);
    let operands = function.uses(defined_by(condition, Opcode::G_XOR)?);
    let constant = defined_by(operands[1].reg()?, Opcode::G_CONSTANT)?;
    operands[0].reg().filter(|_| function.uses(constant)[0] == Operand::Constant(-1))
}
