//! Runs expansions. `docs/expansions.md` describes the language.

mod instruction;
mod primitives;
mod replay;
mod script;
mod statement;

use std::sync::Arc;

use smallvec::SmallVec;

use super::op::Rewritten;
use super::{Builder, Op};
use crate::mir::Operand;
use crate::rules::{Context, Deferred, Host, RuleId, Stop, Value};
use replay::Progress;
pub(super) use script::{Met, Script};

/// The rewriting of one operation.
struct Expander<'e, 'a> {
    builder: &'e mut Builder<'a>,
    op: &'e Op,
    progress: Progress<'e>,
    statements_run: u32,
}

impl Builder<'_> {
    pub(super) fn expand(&mut self, op: &Op, call: &Deferred) -> Rewritten {
        self.run_expansion(op, None, &|context, expander| context.run_deferred(expander, call))
    }

    pub(super) fn expand_lowering(&mut self, op: &Op, call: RuleId) -> Rewritten {
        self.run_expansion(op, Some(call), &|context, expander| context.run_rule(expander, call))
    }

    /// `lowering` is the call that `interpret` runs, unless that is the decision's own.
    fn run_expansion(
        &mut self,
        op: &Op,
        lowering: Option<RuleId>,
        interpret: &dyn Fn(Context, &mut dyn Host) -> Result<Value, Stop>,
    ) -> Rewritten {
        let decision = self.state.steps[self.origin.step.unwrap()].decision;
        let (query, subtarget) = (self.decisions.all[decision].0, self.subtarget);
        let context = Context::new(subtarget, &query);
        // In a small file most expansions run only once, so the first run is not recorded.
        let known = &mut self.decisions.scripts[decision];
        let script = known.clone().or_else(|| known.replace(Arc::default()));

        let mut progress = Progress::default();
        progress.met = self.state.spare_met.pop().unwrap_or_default();
        let mut expander = Expander { builder: self, op, progress, statements_run: 0 };
        let replayed = script.as_ref().and_then(|script| {
            let mut subject = SmallVec::new();
            expander.describe_subject(lowering, &mut subject);
            expander.replay(context, &script.start, &subject)
        });
        let outcome = replayed.unwrap_or_else(|| {
            let outcome = interpret(context, &mut expander).and_then(|value| expander.results(&value));
            expander.finish(&outcome);
            outcome
        });
        let mut met = expander.progress.met;
        met.clear();
        self.state.spare_met.push(met);
        outcome
    }
}

impl Expander<'_, '_> {
    /// All that the interpreter reads of the operation without a request, and that its query does not settle.
    fn describe_subject(&self, lowering: Option<RuleId>, subject: &mut SmallVec<[Value; 8]>) {
        let op = self.op;
        let call = lowering.map_or(0, |rule| i64::from(rule.as_u32()) + 1);
        let form = call << 42 | (op.opcode as i64) << 32 | i64::from(op.flags.bits());
        subject.push(Value::Operand(Operand::Imm(form)));
        op.results.iter().for_each(|&ty| subject.push(ty.into()));
        self.operands().iter().for_each(|&operand| subject.push(self.value_of(operand)));
    }

    /// The operands that a pattern can name.
    fn operands(&self) -> &[Operand] {
        &self.op.operands[self.op.intrinsic().is_some().into()..]
    }

    #[inline]
    fn value_of(&self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => reg.into(),
            Operand::Imm(value) => value.into(),
            Operand::Predicate(predicate) => Value::Predicate(predicate),
            _ => self.builder.function.constant(operand).map_or(Value::Operand(operand), Value::Int),
        }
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
