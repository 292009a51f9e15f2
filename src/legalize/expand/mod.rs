//! What an expansion does to the function. `rules::eval` runs its code, and `docs/expansions.md` describes that.

mod instruction;
mod primitives;

use cranelift_entity::EntityRef;

use super::op::Rewritten;
use super::pass::OpenLoop;
use super::{Emitter, Hook, Op, Results, hooks};
use crate::mir::{Function, Operand, Type, VReg};
use crate::rules::eval::{Call, Evaluated, Host, Operands, Rewriter, Template};
use crate::rules::{Deferred, DefinitionId, Primitive, Query, RuleId, Stop, Value};

/// The rewriting of one operation.
struct Expander<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    op: &'e Op,
    query: &'e Query,
    /// Whether it has made an instruction that stays even if nothing uses it.
    has_effect: bool,
    /// The loops that it is in, each with its condition once that is known.
    loops: Vec<(OpenLoop, Option<VReg>)>,
}

/// For each decision, if its expansion has run and is not running.
#[derive(Default)]
struct Rewriters(Vec<Option<Box<Rewriter>>>);

pub(super) fn expand(emitter: &mut Emitter, op: &Op, call: &Deferred) -> Rewritten {
    rewrite(emitter, op, Call::Deferred(call))
}

pub(super) fn expand_lowering(emitter: &mut Emitter, op: &Op, call: RuleId) -> Rewritten {
    rewrite(emitter, op, Call::Rule(call))
}

fn rewrite(emitter: &mut Emitter, op: &Op, call: Call) -> Rewritten {
    let ((decision, query), subtarget) = (emitter.decision(), emitter.subtarget());
    let Rewriters(rewriters) = emitter.lasting_notes();
    rewriters.resize_with(rewriters.len().max(decision.index() + 1), || None);
    let mut rewriter = rewriters[decision.index()].take().unwrap_or_default();

    // The name of an intrinsic is no operand to a pattern.
    let operands = &op.operands[op.intrinsic().is_some().into()..];
    rewriter.set_operands(operands.iter().map(|&operand| value_of(emitter.function(), operand)));
    let mut expander = Expander { emitter, op, query: &query, has_effect: false, loops: Vec::new() };
    let outcome = match rewriter.rewrite(subtarget.machine(), &query, call, (op.opcode, &op.results), &mut expander) {
        Ok(value) => expander.results(&value),
        Err(Stop::Keep | Stop::Decline) if expander.has_effect => {
            Err(Stop::mistake("the expansion leaves the instruction as it is, after making one with an effect"))
        }
        Err(stop) => Err(stop),
    };
    emitter.lasting_notes::<Rewriters>().0[decision.index()] = Some(rewriter);
    outcome
}

/// An operand as an expansion sees it.
#[inline(always)]
fn value_of(function: &Function, operand: Operand) -> Value {
    match operand {
        Operand::Reg(reg) => reg.into(),
        Operand::Imm(value) => value.into(),
        Operand::Predicate(predicate) => Value::Predicate(predicate),
        _ => function.constant(operand).map_or(Value::Operand(operand), Value::Int),
    }
}

impl Expander<'_, '_> {
    /// The registers for what the expansion gives.
    fn results(&mut self, value: &Value) -> Rewritten {
        let Op { opcode, results, .. } = self.op;
        if value.entries().len() != results.len() {
            return Err(Stop::mistake(format!(
                "{opcode} has {} results, but the expansion gives {value}",
                results.len()
            )));
        }
        let mut regs = Results::new();
        for (value, &ty) in value.entries().iter().zip(results) {
            regs.push(self.register(value, ty)?);
        }
        Ok(regs)
    }

    fn check_budget(&self) -> Result<(), Stop> {
        if self.emitter.is_over_budget() { Err(Stop::refuse("its expansion is too large")) } else { Ok(()) }
    }
}

impl Host for Expander<'_, '_> {
    fn type_of(&self, reg: VReg) -> Type {
        self.emitter.ty(reg)
    }

    fn is_legal(&mut self, query: &Query) -> bool {
        self.emitter.answers_legal(query)
    }

    fn primitive(&mut self, primitive: Primitive, arguments: &[Value]) -> Evaluated {
        self.check_budget().and_then(|()| self.call_primitive(primitive, arguments))
    }

    fn hook(&mut self, name: &str, arguments: &[Value]) -> Evaluated {
        let built_in = || hooks::BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, hook)| hook as &Hook);
        let hook = self.emitter.hook(name).or_else(built_in);
        hook.ok_or_else(|| Stop::mistake(format!("the program has registered no hook `{name}`")))?(
            self.emitter,
            self.op,
            arguments,
        )
    }

    fn emit(&mut self, template: &Template, operands: Operands) -> Rewritten {
        self.check_budget().and_then(|()| self.make(template, operands))
    }

    fn open_loop(&mut self, initial: &[VReg]) -> Rewritten {
        let (open, carried) = OpenLoop::new(self.emitter, initial)?;
        self.has_effect = true;
        self.loops.push((open, None));
        Ok(carried)
    }

    fn enter_loop(&mut self, condition: VReg) -> Result<(), Stop> {
        let Some((open, known)) = self.loops.last_mut() else { return Ok(()) };
        *known = Some(condition);
        open.enter_body(self.emitter)
    }

    fn close_loop(&mut self, next: &[VReg]) {
        if let Some((open, Some(condition))) = self.loops.pop() {
            open.close(self.emitter, condition, next);
        }
    }

    fn enter(&mut self, expansion: DefinitionId) {
        self.emitter.note_expansion(expansion);
    }
}
