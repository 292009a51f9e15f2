//! The oracle says what becomes of a query. It puts each to the table once, and remembers the answer.

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use hashbrown::HashMap;
use strum::EnumCount;

use super::notes::Notes;
use super::op::{Op, is_large_constant, query_with};
use crate::mir::{Flags, Function, Inst, Opcode, Operand, Predicate, Traits, Type};
use crate::rules::{Action, Decision, DefinitionId, Location, Query, RuleId, RuleSet, Subtarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct DecisionId(u32);
entity_impl!(DecisionId);

/// A subtarget and its answers.
pub(super) struct Oracle {
    subtarget: Arc<Subtarget>,
    decisions: PrimaryMap<DecisionId, (Query, Arc<Decision>)>,
    /// The first decision on each query.
    first: HashMap<Query, Answer>,
    /// What follows a decision whose expansion declines.
    next: HashMap<DecisionId, DecisionId>,
    /// The last answer for each [`Query::fingerprint`].
    recent: [Option<Answer>; 256],
    /// For each row of [`ShortQuery`], the entries last found legal.
    known_legal: Vec<Option<Box<[[u64; 2]; 4]>>>,
    intrinsics: HashMap<String, Option<RuleSet>>,
    expansions_run: EntitySet<DefinitionId>,
    notes: Notes,
    allows_all: bool,
}

/// A decision, and whether it is "legal".
type Answer = (DecisionId, bool);

/// Stands for a query without memory operand, immediate or third type, as nine in ten are. It is cheaper to make.
#[derive(Clone, Copy)]
struct ShortQuery {
    row: usize,
    /// The types, of which the first is inverted so that no entry is zero. A large constant has 1 for its second.
    entry: [u64; 2],
}

impl ShortQuery {
    /// `result` is the type of the first result.
    #[inline(always)]
    fn of(
        function: &Function,
        (opcode, flags, has_memory): (Opcode, Flags, bool),
        result: Type,
        operands: &[Operand],
    ) -> Option<ShortQuery> {
        let position = opcode.signature().other_type.filter(|_| !has_memory && !flags.contains(Flags::BFLOAT))?;
        let other =
            operands.get(usize::from(position)).and_then(Operand::reg).map_or(0, |reg| function.ty(reg).to_bits());
        let (row, other) = match operands.first() {
            // A predicate tells only the two plain comparisons apart.
            Some(Operand::Predicate(_)) if !matches!(opcode, Opcode::G_ICMP | Opcode::G_FCMP) => return None,
            Some(&Operand::Predicate(predicate)) => (Opcode::COUNT + predicate as usize, other),
            Some(constant) if is_large_constant(constant) => (opcode as usize, 1),
            _ => (opcode as usize, other),
        };
        Some(ShortQuery { row, entry: [!result.to_bits(), other] })
    }
}

impl Oracle {
    pub fn new(subtarget: Arc<Subtarget>) -> Oracle {
        Oracle {
            subtarget,
            decisions: PrimaryMap::new(),
            first: HashMap::new(),
            next: HashMap::new(),
            recent: [None; _],
            known_legal: vec![None; Opcode::COUNT + Predicate::COUNT],
            intrinsics: HashMap::new(),
            expansions_run: EntitySet::new(),
            notes: Notes::default(),
            allows_all: false,
        }
    }

    /// One that answers "legal" to everything, without asking the table.
    pub fn allowing_all(subtarget: Arc<Subtarget>) -> Oracle {
        Oracle { allows_all: true, ..Oracle::new(subtarget) }
    }

    pub fn subtarget(&self) -> &Arc<Subtarget> {
        &self.subtarget
    }

    /// The decision on an operation, unless it is legal.
    #[inline(always)]
    pub fn objection(&mut self, function: &Function, op: &Op) -> Option<DecisionId> {
        let result = op.results.first().copied().unwrap_or_default();
        let short = ShortQuery::of(function, (op.opcode, op.flags, !op.memory.is_empty()), result, &op.operands);
        if self.is_known_legal(op.opcode, short) {
            return None;
        }
        self.ask_in_full(short, |oracle| op.query(function, |name| oracle.intrinsic_rules(name)))
    }

    /// The same for an instruction.
    #[inline(always)]
    pub fn objection_to(&mut self, function: &Function, inst: Inst) -> Option<DecisionId> {
        let data = &function[inst];
        let first = data.only_result().or_else(|| function.defs(inst).first()?.reg());
        let result = first.map_or(Type::NONE, |reg| function.ty(reg));
        let short = ShortQuery::of(function, (data.opcode, data.flags, data.has_memory()), result, function.uses(inst));
        if self.is_known_legal(data.opcode, short) {
            return None;
        }
        self.ask_in_full(short, |oracle| query_with(function, inst, |name| oracle.intrinsic_rules(name)))
    }

    #[inline]
    pub fn is_legal(&mut self, query: &Query) -> bool {
        self.ask(query).1
    }

    /// Whether the table has an expansion for it.
    pub fn is_expanded(&mut self, query: &Query) -> bool {
        let (decision, _) = self.ask(query);
        self.expands(decision)
    }

    /// Whether a decision is to run an expansion, which may still keep the instruction or decline.
    pub fn expands(&self, decision: DecisionId) -> bool {
        matches!(self.decision(decision).action, Action::Expand(_))
    }

    /// The decision of the rules that follow one whose expansion has declined.
    pub fn after(&mut self, declined: DecisionId) -> DecisionId {
        if let Some(&next) = self.next.get(&declined) {
            return next;
        }
        let query = *self.query(declined);
        let next = self.record(query, self.subtarget.decide_after(&query, self.decision(declined).tried));
        self.next.insert(declined, next);
        next
    }

    /// A decision to run `call`, whatever the rules say.
    pub fn lower_by(&mut self, query: Query, call: RuleId) -> DecisionId {
        self.record(query, Decision { action: Action::Lower, rule: Some(call), tried: 0 })
    }

    pub fn query(&self, id: DecisionId) -> &Query {
        &self.decisions[id].0
    }

    pub fn decision(&self, id: DecisionId) -> &Arc<Decision> {
        &self.decisions[id].1
    }

    pub fn decisions(&self) -> impl Iterator<Item = (&Query, &Decision)> {
        self.decisions.values().map(|(query, decision)| (query, &**decision))
    }

    pub fn note_expansion(&mut self, id: DefinitionId) {
        self.expansions_run.insert(id);
    }

    /// Where the expansions that have been noted are written.
    pub fn expansions_run(&self) -> impl Iterator<Item = Location> {
        self.expansions_run.iter().map(|id| self.subtarget.table().definition_location(id))
    }

    /// What others keep for as long as the decisions last.
    pub fn notes(&mut self) -> &mut Notes {
        &mut self.notes
    }

    #[inline(always)]
    fn is_known_legal(&self, opcode: Opcode, short: Option<ShortQuery>) -> bool {
        let is_listed = |ShortQuery { row, entry }| {
            self.known_legal[row]
                .as_ref()
                .is_some_and(|row| row.iter().any(|it| it[0] == entry[0] && it[1] == entry[1]))
        };
        short.map_or(opcode.is(Traits::EXEMPT), is_listed)
    }

    /// `query` gives the query that `short` stands for, or `None` if no rules apply.
    #[inline(never)]
    fn ask_in_full(
        &mut self,
        short: Option<ShortQuery>,
        query: impl FnOnce(&mut Oracle) -> Option<Query>,
    ) -> Option<DecisionId> {
        let query = query(self)?;
        let (decision, is_legal) = self.ask(&query);
        if let (true, Some(ShortQuery { row, entry })) = (is_legal, short) {
            let row = self.known_legal[row].get_or_insert_default();
            **row = [entry, row[0], row[1], row[2]];
        }
        (!is_legal).then_some(decision)
    }

    #[inline(always)]
    fn ask(&mut self, query: &Query) -> Answer {
        match self.recent[usize::from(query.fingerprint())] {
            Some(answer) if self.query(answer.0) == query => answer,
            _ => self.recall(*query),
        }
    }

    #[cold]
    fn recall(&mut self, query: Query) -> Answer {
        let answer = self.first.get(&query).copied().unwrap_or_else(|| self.ask_table(&query));
        self.recent[usize::from(query.fingerprint())] = Some(answer);
        answer
    }

    fn intrinsic_rules(&mut self, name: &str) -> Option<RuleSet> {
        *self.intrinsics.entry_ref(name).or_insert_with(|| self.subtarget.table().intrinsic_rules(name))
    }

    fn ask_table(&mut self, query: &Query) -> Answer {
        let allowed = Decision { action: Action::Legal, rule: None, tried: 0 };
        let id = self.record(*query, if self.allows_all { allowed } else { self.subtarget.decide(query) });
        let answer = (id, matches!(self.decision(id).action, Action::Legal));
        self.first.insert(*query, answer);
        answer
    }

    fn record(&mut self, query: Query, mut decision: Decision) -> DecisionId {
        if query.opcode.is_intrinsic() && matches!(decision.action, Action::NoRule) {
            decision.action = Action::Unsupported(Some("no rule of this intrinsic matches".into()));
        }
        self.decisions.push((query, Arc::new(decision)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::legalize::testing::{function, toy};

    #[test]
    fn a_query_is_put_to_the_table_once() {
        let mut oracle = Oracle::new(toy());
        let answers =
            [Type::S32, Type::S8, Type::S32, Type::S8].map(|ty| oracle.is_legal(&Query::new(Opcode::G_ADD, &[ty])));
        assert_eq!((answers, oracle.decisions().count()), ([true, false, true, false], 2));
    }

    #[test]
    fn a_legal_answer_does_not_stand_for_other_types() {
        let function = function(
            "%0:_(s32) = COPY $r0
             %1:_(s8) = COPY $r1
             %2:_(s32) = G_SHL %0, %0
             %3:_(s32) = G_SHL %0, %1
             %4:_(s8) = G_SHL %1, %0",
        );
        let mut oracle = Oracle::new(toy());
        for _ in 0..2 {
            let legal = function.instructions().map(|inst| {
                let objection = oracle.objection_to(&function, inst);
                assert_eq!(objection, oracle.objection(&function, &Op::of(&function, inst)));
                objection.is_none()
            });
            assert_eq!(legal.collect::<Vec<_>>(), [true, true, true, false, false]);
        }
    }
}
