//! Hooks that look at the rest of a block, replace its end, or add blocks.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::super::state::Status;
use super::{Builder, Op, arguments};
use crate::legalize::Obstacle;
use crate::mir::{Block, Flags, Inst, Opcode, Operand, Traits, Type, VReg};
use crate::rules::{Stop, Value};

/// `takeBranch()`: removes the branch on the instruction's first result, or on its negation, which must end the block.
/// Gives the blocks for true and for false, and a stand-in for that result which is an error to use.
pub(super) fn take_branch(builder: &mut Builder, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let misplaced = || Stop::refuse("the first result must be the condition of the branch that ends this block");
    let condition = builder.source_result(0).ok_or_else(misplaced)?;
    let function = &builder.function;
    let mut ending = SmallVec::<[Inst; 2]>::new();
    builder.rest_backwards().filter(|&inst| function.insts[inst].is_terminator()).for_each(|inst| ending.push(inst));
    ending.reverse();
    let is = |inst: Inst, opcode| function.insts[inst].opcode == opcode;
    let otherwise = match ending[..] {
        [test, jump] if is(test, Opcode::G_BRCOND) && is(jump, Opcode::G_BR) => function.uses(jump)[0],
        [test] if is(test, Opcode::G_BRCOND) => Operand::Block(builder.next_block().ok_or_else(misplaced)?),
        _ => return Err(misplaced()),
    };
    let function = &builder.function;
    let (tested, taken) = (function.uses(ending[0])[0].reg(), function.uses(ending[0])[1]);
    let targets = match tested {
        Some(tested) if tested == condition => [taken, otherwise],
        Some(tested) if builder.negated(tested) == Some(condition) => [otherwise, taken],
        _ => return Err(misplaced()),
    };
    builder.drop_input(&ending);
    let unusable = Op::new::<VReg>(Opcode::G_IMPLICIT_DEF, &[Type::scalar(1)], []);
    let unusable =
        builder.fail(&unusable, Obstacle::Deliberate, "only the branch that ends its block may use this condition")[0];
    Ok(Value::List([Value::Operand(targets[0]), Value::Operand(targets[1]), unusable.into()].into()))
}

/// `takeReturn(opcode, registers, values)`: removes the rest of the block if that only returns, by this opcode, what a
/// call leaves in these registers: the one value listed, or else the instruction's result. Gives whether it did.
pub(super) fn take_return(builder: &mut Builder, op: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [opcode, registers, echoed] = arguments(values)?;
    // A return takes at most two instructions.
    let (function, mut rest) = (&builder.function, Vec::from_iter(builder.rest_backwards().take(3)));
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
            let copied = function.uses(copy)[0].reg().map(|reg| builder.value_of(reg));
            let is_result = match echoed.entries() {
                [value] => copied == Some(value.reg()?),
                _ => copied.is_some() && copied == builder.source_result(0),
            };
            is_result && is_register(&function.defs(copy)[0]) && is_register(register)
        }
        _ => false,
    };
    let is_taken =
        builder.source_if_same(op).is_some() && passes_result_on && function.opcode_name(last) == opcode.text()?;
    if is_taken {
        builder.drop_input(&rest);
    }
    Ok(is_taken.into())
}

/// `asResult(index, %x)`: gives a result of the instruction the class of `%x`, so that `%x` can stand for it without
/// a copy. That matters where a terminator defines `%x`.
pub(super) fn as_result(builder: &mut Builder, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [index, value] = arguments(values)?;
    let result = builder.source_result(index.count()?).ok_or_else(|| index.expected("the index of a result"))?;
    builder.function.vregs[result].class = builder.function.vregs[value.reg()?].class;
    Ok(value.clone())
}

/// `endsFunction()`: whether nothing can follow the instruction.
pub(super) fn ends_function(builder: &mut Builder, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let has_successors = !builder.function.blocks[builder.origin.block].successors.is_empty();
    Ok((!has_successors && builder.rest_backwards().next().is_none()).into())
}

/// `newBlock()`: an empty block at the end of the function.
pub(super) fn new_block(builder: &mut Builder, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let function = &mut builder.function;
    if let Some(&last) = function.layout.last() {
        // Else it would seem to fall through into the new one.
        function.blocks[last].lists_successors = true;
    }
    let block = builder.create_block();
    builder.function.layout.push(block);
    Ok(Value::Operand(Operand::Block(block)))
}

/// `enter(block)`: the expansion goes on in a new block, which the last instruction made has branched to.
/// What follows the rewritten instruction stays where it was, after that branch.
pub(super) fn enter(builder: &mut Builder, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [Value::Operand(Operand::Block(block))] = *arguments(values)? else {
        return Err(values[0].expected("a block"));
    };
    let last = builder.function.blocks[builder.origin.block].insts.last().copied();
    let branch = last.ok_or_else(|| Stop::mistake("a branch must come before `enter`"))?;
    // Until its block is split, later instructions must be placed after it.
    builder.function.insts[branch].flags -= Flags::TERMINATOR;
    builder.state.side_exits.push((branch, block));
    builder.origin.block = block;
    Ok(Value::Nothing)
}

impl Builder<'_> {
    fn source_result(&self, index: u32) -> Option<VReg> {
        self.function.defs(self.source.expand()?).get(index as usize)?.reg()
    }

    /// The input instructions that follow the one being rewritten, last first, debug values aside.
    fn rest_backwards(&self) -> impl Iterator<Item = Inst> {
        let later = self.state.input_of(self.origin.block).iter().rev().take_while(|&&inst| self.source != inst.into());
        later.copied().filter(|&inst| !self.function.insts[inst].opcode.is(Traits::DEBUG))
    }

    fn drop_input(&mut self, insts: &[Inst]) {
        insts.iter().for_each(|&inst| self.state.insts[inst].status = Status::Dropped);
    }

    fn next_block(&mut self) -> Option<Block> {
        let next_blocks = &mut self.state.looked_up.next_blocks;
        if next_blocks.is_empty() {
            next_blocks.extend(self.function.layout.windows(2).map(|pair| (pair[0], pair[1])));
        }
        next_blocks.get(&self.origin.block).copied()
    }

    /// `x`, if the input defines `condition` as `x ^ true`.
    fn negated(&self, condition: VReg) -> Option<VReg> {
        let function = &self.function;
        let defined_by = |reg, opcode| function.def(reg).filter(|&def| function.insts[def].opcode == opcode);
        let operands = function.uses(defined_by(condition, Opcode::G_XOR)?);
        let constant = defined_by(operands[1].reg()?, Opcode::G_CONSTANT)?;
        operands[0].reg().filter(|_| function.uses(constant)[0] == Operand::Constant(-1))
    }

    fn create_block(&mut self) -> Block {
        let highest = || self.function.blocks.values().map(|block| block.number).max().unwrap_or(0);
        let number = self.state.looked_up.highest_block_number.unwrap_or_else(highest).saturating_add(1);
        self.state.looked_up.highest_block_number = Some(number);
        let block = self.function.create_block(number);
        self.function.blocks[block].lists_successors = true;
        block
    }

    /// Ends a block at each branch that `enter` has noted.
    pub(in crate::legalize) fn split_at_side_exits(&mut self) {
        let mut tails = HashMap::<Block, Vec<Block>>::new();
        // From the last to the first, so that each branch is still in the block where it was placed.
        while let Some((branch, exit)) = self.state.side_exits.pop() {
            let Some(block) = self.state.insts[branch].block.expand() else { continue };
            self.function.insts[branch].flags |= Flags::TERMINATOR;
            if self.function.blocks[block].insts.last() != Some(&branch) {
                tails.entry(block).or_default().push(self.split_after(block, branch));
            }
            self.add_edge(block, exit);
            let last = self.function.blocks[exit].insts.last();
            if last.is_some_and(|&last| self.function.uses(last).contains(&Operand::Block(exit))) {
                self.add_edge(exit, exit);
            }
        }
        if !tails.is_empty() {
            let with_tails =
                |&block: &Block| [block].into_iter().chain(tails.remove(&block).unwrap_or_default().into_iter().rev());
            self.function.layout = self.function.layout.iter().flat_map(with_tails).collect();
        }
    }

    /// Gives the new block, which is not in the layout yet.
    fn split_after(&mut self, block: Block, last: Inst) -> Block {
        let tail = self.create_block();
        let function = &mut self.function;
        let head = &mut function.blocks[block];
        let kept = head.insts.iter().rposition(|&inst| inst == last).map_or(0, |position| position + 1);
        let moved =
            (head.insts.split_off(kept), std::mem::take(&mut head.successors), std::mem::take(&mut head.probabilities));
        let data = &mut function.blocks[tail];
        (data.insts, data.successors, data.probabilities) = moved;
        for successor in data.successors.clone() {
            for phi in function.phis(successor).collect::<Vec<_>>() {
                let edges = function.uses_mut(phi).iter_mut().filter(|operand| **operand == Operand::Block(block));
                edges.for_each(|edge| *edge = Operand::Block(tail));
            }
        }
        self.add_edge(block, tail);
        tail
    }

    fn add_edge(&mut self, from: Block, to: Block) {
        let data = &mut self.function.blocks[from];
        data.successors.push(to);
        data.probabilities.clear();
        data.lists_successors = true;
    }
}
