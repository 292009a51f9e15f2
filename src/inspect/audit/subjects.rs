//! Choosing few subtargets on which each feature that a rule names is both on and off.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::inspect::Family;
use crate::rules::{Subtarget, TargetOptions};

/// A subtarget, and what is to be tried on it.
pub struct Subject {
    /// Its CPU and features.
    pub label: String,
    /// The subtarget.
    pub subtarget: Arc<Subtarget>,
    /// Whether odd types are tried too.
    pub is_thorough: bool,
    /// The signs with which the features that no rule names are switched.
    pub switches: &'static [char],
}

/// What rules can see of a subtarget's features.
fn seen(subtarget: &Subtarget) -> BTreeSet<(String, bool)> {
    let tested = subtarget.table().tested_features().into_iter();
    tested.map(|name| (name.to_owned(), subtarget.has_feature(name))).collect()
}

fn switched(subtarget: &Subtarget, switch: &str) -> Option<Subtarget> {
    let features = [&*subtarget.options().features, switch].join(",").trim_matches(',').to_owned();
    Subtarget::new(subtarget.table().clone(), &TargetOptions { features, ..subtarget.options().clone() }).ok()
}

/// Whether the table gives the same answers under a switch such as `+a`.
pub(super) fn is_ignored(subtarget: &Subtarget, switch: &str) -> bool {
    switched(subtarget, switch).is_none_or(|other| seen(&other) == seen(subtarget))
}

/// A CPU of the family that `llc` takes, with its name. A table pairs every CPU with every architecture.
fn usable(family: &Family, works: &impl Fn(&Subtarget) -> bool) -> Option<(String, Arc<Subtarget>)> {
    family.names.iter().find_map(|name| {
        let (triple, cpu) = name.split_once(' ').unwrap_or((&family.subtarget.options().triple, name));
        let options = TargetOptions { triple: triple.into(), cpu: cpu.into(), ..family.subtarget.options().clone() };
        let subtarget = Subtarget::new(family.subtarget.table().clone(), &options).ok().filter(works)?;
        Some((name.clone(), Arc::new(subtarget)))
    })
}

/// The family with the most features and the one with the fewest; then those that show a feature in a state in which
/// none has yet; and then the first with each switch that is still wanting. If `is_quick`, only the first.
pub fn subjects(families: &[Family], is_quick: bool, works: impl Fn(&Subtarget) -> bool) -> Vec<Subject> {
    let states = |subtarget: &Subtarget| {
        let width = (format!("{} bits", subtarget.settings().register_bits), true);
        seen(subtarget).into_iter().chain([width]).collect::<BTreeSet<_>>()
    };
    let mut open: Vec<_> = families.iter().map(|family| (family, states(&family.subtarget))).collect();
    // `llc` finishes little big-endian code, so that comes last.
    open.sort_by_key(|(family, states)| {
        (family.subtarget.settings().is_big_endian, std::cmp::Reverse(states.iter().filter(|it| it.1).count()))
    });
    let (mut subjects, mut shown) = (Vec::<Subject>::new(), BTreeSet::new());
    while !open.is_empty() && (subjects.is_empty() || !is_quick) {
        let gain = |index: &usize| open[*index].1.difference(&shown).count();
        let index = [0, open.len() - 1].get(subjects.len()).copied().or_else(|| (0..open.len()).max_by_key(gain));
        let Some(index) = index.filter(|index| gain(index) > 0) else { break };
        let (family, states) = open.remove(index);
        if let Some((label, subtarget)) = usable(family, &works) {
            shown.extend(states);
            let switches: &[char] = match subjects.len() {
                _ if is_quick => &[],
                0 if families.len() == 1 => &['-', '+'],
                0 => &['-'],
                1 => &['+'],
                _ => &[],
            };
            subjects.push(Subject { label, subtarget, is_thorough: subjects.len() < 2, switches });
        }
    }
    let Some(Subject { label, subtarget, .. }) = subjects.first().filter(|_| !is_quick) else { return subjects };
    let (label, richest) = (label.clone(), subtarget.clone());
    for (name, is_on) in seen(&richest) {
        let switch = format!("{}{name}", if is_on { '-' } else { '+' });
        let other = (!shown.contains(&(name, !is_on))).then(|| switched(&richest, &switch)).flatten();
        if let Some(other) = other.filter(&works) {
            shown.extend(seen(&other));
            let (label, subtarget) = (format!("{label} {switch}"), Arc::new(other));
            subjects.push(Subject { label, subtarget, is_thorough: false, switches: &[] });
        }
    }
    subjects
}
