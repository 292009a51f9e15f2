//! Which rules a set of functions exercises, and the table as a picture.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::{Setup, Survey};
use crate::legalize::{Legalizer, Obstacle, Step};
use crate::mir::{Module, Opcode, Type};
use crate::rules::{Action, Location, Query, Table};

/// The most steps that a cell lists.
const MAX_STEPS: usize = 16;

/// The places of the rules that have decided a query, and of the expansions that have run.
#[derive(Clone, Debug, Default)]
pub struct Exercised(BTreeSet<Location>);

/// A rule or an expansion.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// Where it is written.
    pub location: Location,
    /// The rule, or `expansion NAME`.
    pub text: String,
}

impl Exercised {
    /// All that a legalizer has used for the subtargets that it [remembers](Legalizer::limit_subtargets).
    pub fn by(legalizer: &Legalizer) -> Exercised {
        let rules = legalizer
            .decisions()
            .filter_map(|(subtarget, _, decision)| Some(subtarget.table().rule_location(decision.rule?)));
        Exercised(rules.chain(legalizer.expansions_run()).collect())
    }

    /// Adds another's.
    pub fn absorb(&mut self, other: Exercised) {
        self.0.extend(other.0);
    }

    /// Whether a rule or expansion is among them.
    pub fn contains(&self, entry: &Entry) -> bool {
        self.0.contains(&entry.location)
    }
}

impl Entry {
    /// Every rule of a table, and every expansion that they can lead to.
    pub fn all(table: &Table) -> impl Iterator<Item = Entry> {
        let rule = |rule| {
            let words: Vec<&str> = table.rule_text(rule).split_whitespace().collect();
            Entry { location: table.rule_location(rule), text: words.join(" ") }
        };
        let expansion = |(name, location)| Entry { location, text: format!("expansion {name}") };
        table.all_rules().into_iter().map(rule).chain(table.expansions().into_iter().map(expansion))
    }
}

/// What one family of CPUs does with one opcode at one type.
#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// The index of the family.
    pub family: usize,
    /// The type that tells the cells of a row apart.
    pub column: String,
    /// The first action's name, or `folded` for a cast that cancels. If the sample fails, `refused` where the table
    /// means that, and else `mistake`.
    pub action: String,
    /// The different steps taken, each with its rule.
    pub steps: Vec<String>,
}

impl Cell {
    /// The type under which a query is drawn. A comparison or a count is known by its operand.
    pub fn column_of(query: &Query) -> Type {
        let name = query.opcode.name();
        let is_by_operand = name.contains("CMP") && !name.contains("ATOMIC") || name.starts_with("G_CT");
        query.types[usize::from(is_by_operand || query.opcode == Opcode::G_IS_FPCLASS)]
    }
}

impl Survey {
    /// An opcode's cells: at each type and on each family, the first query of the space that is legal, or else the first.
    pub fn row(&self, opcode: Opcode) -> Vec<Cell> {
        let (module, mut legalizer, mut seen, mut cells) =
            (Module::default(), Legalizer::new(), HashMap::new(), Vec::new());
        self.for_each_sample(opcode, |family, query, sample| {
            let column = Cell::column_of(query);
            let subtarget = &self.families[family].subtarget;
            let decision = subtarget.decide(query);
            let index = *seen.entry((family, column)).or_insert(cells.len());
            let is_legal = matches!(decision.action, Action::Legal);
            if cells.get(index).is_some_and(|known: &Cell| known.action == "legal" || !is_legal) {
                return;
            }
            let outcome = Setup { module: &module, subtarget }.legalized(&mut legalizer, &sample.function);
            let first = Step { parent: None, line: sample.line, query, decision: &decision, strategy: None };
            let taken = legalizer
                .steps()
                .map(|(_, step)| step)
                .filter(|step| step.line == sample.line && step.decision.rule.is_some());
            let mut listed = HashSet::new();
            let mut steps: Vec<String> = [first]
                .into_iter()
                .chain(taken)
                .filter(|step| listed.insert(*step.query))
                .take(MAX_STEPS)
                .map(|step| step.describe(subtarget))
                .collect();
            let action = match (&outcome, &decision.action) {
                (Err(refusal), _) if refusal.obstacle == Obstacle::Deliberate => "refused".to_owned(),
                (Err(_), _) => "mistake".to_owned(),
                (Ok(_), Action::NoRule | Action::Unsupported(_)) => "folded".to_owned(),
                (_, action) => action.to_string().split(' ').next().unwrap_or_default().to_owned(),
            };
            steps.extend(outcome.err().map(|refusal| refusal.message));
            cells.splice(
                index..cells.len().min(index + 1),
                [Cell { family, column: column.to_string(), action, steps }],
            );
        });
        cells
    }
}
