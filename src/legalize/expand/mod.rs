//! Runs expansions. `docs/expansions.md` describes the language.

mod instruction;
mod primitives;
mod replay;
mod script;
mod statement;

use cranelift_entity::EntityRef;

use super::op::Rewritten;
use super::{Emitter, Op};
use crate::mir::{Function, Operand};
use crate::rules::{Context, Deferred, Host, RuleId, Stop, Value};
use replay::Progress;
use script::{Met, Script};

/// The rewriting of one operation.
struct Expander<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    op: &'e Op,
    progress: Progress<'e>,
    statements_run: u32,
}

#[derive(Default)]
struct Scripts {
    /// For each decision, if its expansion has run and is not running.
    by_decision: Vec<Option<Box<Script>>>,
    node_count: usize,
    #[expect(clippy::vec_box, reason = "each moves in and out for every expansion")]
    spare_met: Vec<Box<Met>>,
}

pub(super) fn expand(emitter: &mut Emitter, op: &Op, call: &Deferred) -> Rewritten {
    run_expansion(emitter, op, None, &|context, expander| context.run_deferred(expander, call))
}

pub(super) fn expand_lowering(emitter: &mut Emitter, op: &Op, call: RuleId) -> Rewritten {
    run_expansion(emitter, op, Some(call), &|context, expander| context.run_rule(expander, call))
}

/// `lowering` is the call that `interpret` runs, unless that is the decision's own.
fn run_expansion(
    emitter: &mut Emitter,
    op: &Op,
    lowering: Option<RuleId>,
    interpret: &dyn Fn(Context, &mut dyn Host) -> Result<Value, Stop>,
) -> Rewritten {
    let ((decision, query), subtarget) = (emitter.decision(), emitter.subtarget());
    let context = Context::new(subtarget, &query);
    // In a small file most expansions run only once, so the first run is not recorded. Nor is one within another.
    let scripts = emitter.lasting_notes::<Scripts>();
    scripts.by_decision.resize_with(scripts.by_decision.len().max(decision.index() + 1), || None);
    let mut script = scripts.by_decision[decision.index()].take();
    let start = script.as_mut().and_then(|script| script.start(op, lowering));

    let progress = Progress::new(scripts.spare_met.pop().unwrap_or_default());
    let mut expander = Expander { emitter, op, progress, statements_run: 0 };
    let replayed = start.and_then(|start| expander.replay(context, start));
    let outcome = replayed.unwrap_or_else(|| {
        let outcome = interpret(context, &mut expander).and_then(|value| expander.results(&value));
        expander.finish(&outcome);
        outcome
    });
    let mut met = expander.progress.met;
    met.clear();
    let scripts = emitter.lasting_notes::<Scripts>();
    scripts.spare_met.push(met);
    scripts.by_decision[decision.index()] = Some(script.unwrap_or_default());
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

impl<'e> Expander<'e, '_> {
    /// The operands that a pattern can name.
    fn operands(&self) -> &'e [Operand] {
        &self.op.operands[self.op.intrinsic().is_some().into()..]
    }

    fn value_of(&self, operand: Operand) -> Value {
        value_of(self.emitter.function(), operand)
    }

    /// The registers for what the expansion gives.
    fn results(&mut self, value: &Value) -> Rewritten {
        let Op { opcode, results, .. } = self.op;
        if value.entries().len() != results.len() {
            return Err(Stop::mistake(format!(
                "{opcode} has {} results, but the expansion gives {value}",
                results.len()
            )));
        }
        value.entries().iter().zip(results).map(|(value, &ty)| self.request_register(value, ty)).collect()
    }
}
