//! Keeps `without RULE` and `replace RULE with RULE` working where a built-in rule has been rewritten since.

use std::collections::BTreeSet;

use super::super::compile::{Edit, Input, Listed, Section, squeeze};
use super::draft::Draft;
use super::inherited::Inherited;

/// How alike a new rule must be to an old one to count as its successor.
const MIN_LIKENESS: f64 = 0.4;

const SECTIONS: [Section; 2] = [Section::Opcodes, Section::Intrinsics];

pub fn follow_changes(own: &Input, inherited: &Inherited, draft: &mut Draft) {
    for entry in SECTIONS.iter().flat_map(|&section| own.entries(1, section)) {
        for line in entry.values() {
            let Edit::Change { old, new } = Edit::of(line.text) else { continue };
            let successor_for = |name: &str| {
                let now = rules_of(name, SECTIONS.iter().flat_map(|&section| inherited.entries(section)));
                let then = rules_of(name, inherited.released.iter().flat_map(|table| table.all_entries(1)));
                successor(old, &now, &then)
            };
            let successors: BTreeSet<_> = entry.key().names().map(|name| successor_for(name.text)).collect();
            match (Vec::from_iter(successors).as_slice(), new) {
                ([Some(only)], _) if *only == old => {}
                ([Some(only)], _) => draft.replace(line.part(old).span(), only),
                (_, Some(new)) => draft.replace(line.part(&line.text[..line.text.len() - new.len()]).span(), ""),
                (_, None) => draft.replace(line.span(), "legalIf(false)"),
            }
        }
    }
}

/// The rules of an opcode or an intrinsic.
fn rules_of<'a>(name: &str, entries: impl Iterator<Item = Listed<'a>>) -> Vec<&'a str> {
    let own = entries.filter(|it| {
        it.section().is_some_and(|it| SECTIONS.contains(&it)) && it.key().names().any(|it| it.text == name)
    });
    own.flat_map(Listed::values).map(|rule| rule.text).collect()
}

/// The rule that stands for `old` now; `None` if it is gone. One that never was stays as it is, and is reported.
fn successor<'r>(old: &'r str, now: &[&'r str], then: &[&str]) -> Option<&'r str> {
    let is_among = |rules: &[&str], rule: &str| rules.iter().any(|each| squeeze(each) == squeeze(rule));
    if is_among(now, old) || !is_among(then, old) {
        return Some(old);
    }
    let likeness = |rule: &&str| strsim::sorensen_dice(old, rule);
    // The text goes into a scalar of any style.
    let candidates =
        now.iter().copied().filter(|rule| !is_among(then, rule) && !rule.contains(['"', '\'', '#', ':', '\n']));
    // A new rule stands for one old rule only, the most alike of those that are gone.
    let has_closer = |rule: &&str| {
        then.iter().any(|other| !is_among(now, other) && strsim::sorensen_dice(other, rule) > likeness(rule))
    };
    candidates
        .filter(|rule| likeness(rule) >= MIN_LIKENESS && !has_closer(rule))
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
