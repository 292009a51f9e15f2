//! What a table refuses, summed up by reason.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::samples::Case;
use crate::legalize::{Obstacle, Refusal};

/// The samples that are refused for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct Refused {
    /// The reason.
    pub reason: String,
    /// How many there are.
    pub count: usize,
    /// Their opcodes and intrinsics.
    pub subjects: BTreeSet<String>,
    /// The simplest of them.
    pub example: String,
    /// How far that is from single words, which is what makes a refusal hurt.
    #[serde(skip)]
    oddness: u32,
}

/// Refused samples, by reason.
#[derive(Clone, Debug, Default)]
pub struct Refusals(BTreeMap<String, Refused>);

impl Refusals {
    /// Adds a sample.
    pub fn note(&mut self, case: &Case, refusal: &Refusal) {
        let reason = refusal.message.split_once("`: ").map_or(&*refusal.message, |(_, reason)| reason);
        let is_scalable = refusal.obstacle != Obstacle::Deliberate && case.types().any(|ty| ty.is_scalable());
        let reason = if is_scalable { "no rule takes this scalable vector, and it cannot be split" } else { reason };
        let (subjects, example) = ([case.subject().to_owned()].into(), case.to_string());
        self.add(Refused { reason: reason.to_owned(), count: 1, subjects, example, oddness: case.oddness() });
    }

    /// Adds others.
    pub fn absorb(&mut self, other: Refusals) {
        other.0.into_values().for_each(|refused| self.add(refused));
    }

    fn add(&mut self, mut more: Refused) {
        if let Some(mut known) = self.0.remove(&more.reason) {
            if more.oddness < known.oddness {
                std::mem::swap(&mut known, &mut more);
            }
            known.subjects.append(&mut more.subjects);
            more = Refused { count: known.count + more.count, ..known };
        }
        self.0.insert(more.reason.clone(), more);
    }

    /// The reasons, the most frequent first.
    pub fn by_reason(&self) -> Vec<&Refused> {
        let mut all: Vec<&Refused> = self.0.values().collect();
        all.sort_by_key(|refused| std::cmp::Reverse(refused.count));
        all
    }
}

/// `12 samples of G_FADD, G_FSUB, such as `G_FADD s32`: the reason`, on two lines.
impl std::fmt::Display for Refused {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let subjects = abridged(self.subjects.iter(), 8);
        write!(out, "{}\n  {} samples of {subjects}, such as `{}`", self.reason, self.count, self.example)
    }
}

/// The first `most` entries, and the number of the others.
pub fn abridged(entries: impl ExactSizeIterator<Item = impl ToString>, most: usize) -> String {
    let others = entries.len().saturating_sub(most);
    let shown = entries.take(most).map(|entry| entry.to_string()).collect::<Vec<_>>().join(", ");
    if others == 0 { shown } else { format!("{shown} and {others} more") }
}
