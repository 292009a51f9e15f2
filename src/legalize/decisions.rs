//! A subtarget's answers, kept so that each query is put to the table once.

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use hashbrown::HashMap;
use strum::EnumCount;

use super::notes::Notes;
use super::op::is_large_constant;
use crate::mir::{Flags, Function, Opcode, Operand, Predicate, Traits, Type};
use crate::rules::{Action, Decision, MacroId, Query, RuleId, RuleSet, Subtarget};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DecisionId(u32);
entity_impl!(DecisionId);

#[derive(Default)]
pub(super) struct Decisions {
    first: HashMap<Query, Answer>,
    recent: Recent,
    legal_briefs: LegalBriefs,
    intrinsics: HashMap<String, Option<RuleSet>>,
    /// What follows a decision whose expansion declines.
    next: HashMap<DecisionId, DecisionId>,
    pub all: PrimaryMap<DecisionId, (Query, Arc<Decision>)>,
    pub expansions_run: EntitySet<MacroId>,
    pub notes: Notes,
    allows_all: bool,
}

/// A decision, and whether it is "legal".
type Answer = (DecisionId, bool);

/// Stands for a query without memory operand, immediate or third type, as nine in ten are.
#[derive(Clone, Copy)]
pub(super) struct Brief {
    row: usize,
    /// The types, of which the first is inverted so that no entry is zero. A large constant has 1 for its second.
    entry: [u64; 2],
}

impl Brief {
    /// For an operation without memory operands, whose first result is a `result`.
    #[inline(always)]
    pub fn of(
        function: &Function,
        (opcode, flags): (Opcode, Flags),
        result: Type,
        operands: &[Operand],
    ) -> Option<Brief> {
        let position = opcode.signature().other_type.filter(|_| !flags.contains(Flags::BFLOAT))?;
        let other =
            operands.get(usize::from(position)).and_then(Operand::reg).map_or(0, |reg| function.ty(reg).to_bits());
        let (row, other) = match operands.first() {
            Some(&Operand::Predicate(predicate)) => (Opcode::COUNT + predicate as usize, other),
            Some(constant) if is_large_constant(constant) => (opcode as usize, 1),
            _ => (opcode as usize, other),
        };
        Some(Brief { row, entry: [!result.to_bits(), other] })
    }
}

/// For each row of [`Brief`], the entries last found legal.
struct LegalBriefs(Vec<[[u64; 2]; 4]>);

impl Default for LegalBriefs {
    fn default() -> LegalBriefs {
        LegalBriefs(vec![[[0; 2]; 4]; Opcode::COUNT + Predicate::COUNT])
    }
}

/// The last answer for each [`Query::fingerprint`].
struct Recent(Box<[Option<(Query, Answer)>; 256]>);

impl Default for Recent {
    fn default() -> Recent {
        Recent(Box::new([None; _]))
    }
}

impl Decisions {
    /// Answers "legal" to everything, without asking a table.
    pub fn allowing_all() -> Decisions {
        Decisions { allows_all: true, ..Decisions::default() }
    }

    /// The decision to run `call`.
    pub fn lower_by(&mut self, query: Query, call: RuleId) -> DecisionId {
        self.record(query, Decision { action: Action::Lower, rule: Some(call), tried: 0 })
    }

    #[inline(always)]
    pub fn is_known_legal(&self, opcode: Opcode, brief: Option<Brief>) -> bool {
        let is_listed =
            |Brief { row, entry }| self.legal_briefs.0[row].iter().any(|it| it[0] == entry[0] && it[1] == entry[1]);
        brief.map_or(opcode.is(Traits::EXEMPT), is_listed)
    }

    /// The decision, unless it is "legal". `brief` stands for the same query.
    #[inline(always)]
    pub fn objection(&mut self, subtarget: &Subtarget, query: &Query, brief: Option<Brief>) -> Option<DecisionId> {
        let (decision, is_legal) = self.ask(subtarget, query);
        if let (true, Some(Brief { row, entry })) = (is_legal, brief) {
            let [first, second, third, _] = self.legal_briefs.0[row];
            self.legal_briefs.0[row] = [entry, first, second, third];
        }
        (!is_legal).then_some(decision)
    }

    #[inline(always)]
    pub fn ask(&mut self, subtarget: &Subtarget, query: &Query) -> Answer {
        match &self.recent.0[usize::from(query.fingerprint())] {
            Some((recent, answer)) if recent == query => *answer,
            _ => self.recall(subtarget, *query),
        }
    }

    #[cold]
    fn recall(&mut self, subtarget: &Subtarget, query: Query) -> Answer {
        let answer = self.first.get(&query).copied().unwrap_or_else(|| self.ask_table(subtarget, &query));
        self.recent.0[usize::from(query.fingerprint())] = Some((query, answer));
        answer
    }

    pub fn intrinsic_rules(&mut self, subtarget: &Subtarget, name: &str) -> Option<RuleSet> {
        *self.intrinsics.entry_ref(name).or_insert_with(|| subtarget.table().intrinsic_rules(name))
    }

    fn ask_table(&mut self, subtarget: &Subtarget, query: &Query) -> Answer {
        let allowed = Decision { action: Action::Legal, rule: None, tried: 0 };
        let id = self.record(*query, if self.allows_all { allowed } else { subtarget.decide(query) });
        let answer = (id, matches!(self.all[id].1.action, Action::Legal));
        self.first.insert(*query, answer);
        answer
    }

    pub fn after(&mut self, subtarget: &Subtarget, declined: DecisionId) -> DecisionId {
        if let Some(&next) = self.next.get(&declined) {
            return next;
        }
        let (query, tried) = (self.all[declined].0, self.all[declined].1.tried);
        let next = self.record(query, subtarget.decide_after(&query, tried));
        self.next.insert(declined, next);
        next
    }

    fn record(&mut self, query: Query, mut decision: Decision) -> DecisionId {
        if query.opcode.is_intrinsic() && matches!(decision.action, Action::NoRule) {
            decision.action = Action::Unsupported(Some("no rule of this intrinsic matches".into()));
        }
        self.all.push((query, Arc::new(decision)))
    }
}
