//! Reads what tells subtargets apart: triples, platforms, CPUs, features, attributes and options.

use std::collections::BTreeMap;

use strum::VariantNames;

use super::super::program::{Feature, FeatureId, Listing, Member, Variants};
use super::super::triple::{Environment, Os};
use super::fault::Checked;
use super::input::{Input, Listed};
use super::scalar::Snippet;
use super::scope::{Declaration, Scope, Symbol};
use super::section::Section;
use crate::mir::suggestion;

/// An entry replaces an earlier one of the same name.
pub fn read<'a>(input: &Input<'a>, scope: &mut Scope<'a>, report: &mut impl FnMut(Checked<()>)) -> Variants {
    let mut variants = Variants::default();
    let features = latest(input, Section::Features, &mut variants.feature_names);
    let cpus = latest(input, Section::Cpus, &mut variants.cpu_names);
    for name in input.merged(Section::Features).map(Listed::key) {
        let symbol = Symbol::Feature(FeatureId::at(variants.feature_names[name.text] as usize));
        let declaration = Declaration { symbol, is_exported: true, span: name.span() };
        scope.layers[input.layer_of(name.span().file)].features.insert(name.text, declaration);
    }

    let mut listing = |entry: Listed| {
        let members = entry.values().filter_map(|name| member(&variants, name).map_err(|it| report(Err(it))).ok());
        Listing { name: entry.key().text.to_owned(), members: members.collect() }
    };
    let mut triples = Vec::new();
    for entry in input.merged(Section::Triples) {
        let members = listing(entry).members;
        triples
            .extend(entry.key().names().map(|name| Listing { name: name.text.to_owned(), members: members.clone() }));
    }
    let attributes = input.merged(Section::Attributes).map(&mut listing).collect();
    let cpus = cpus.into_iter().map(&mut listing).collect();
    let feature = |entry| Feature { listing: listing(entry), implied_by: Vec::new(), is_tested: false };
    let mut features: Vec<Feature> = features.into_iter().map(feature).collect();
    for implier in 0..features.len() {
        for member in features[implier].listing.members.clone() {
            if let Member::On(implied) = member {
                features[implied as usize].implied_by.push(implier as u32);
            }
        }
    }

    for entry in input.merged(Section::Options) {
        let default = entry.values().next().map_or("", |value| value.text);
        variants.options.insert(entry.key().text.to_owned(), default.to_owned());
    }
    for entry in input.merged(Section::Platforms) {
        entry.key().names().for_each(|os| report(check_word(os, "an operating system", Os::VARIANTS)));
        entry.values().for_each(|it| report(check_word(it, "an environment", Environment::VARIANTS)));
        let environments = || entry.values().map(|environment| environment.text.to_owned()).collect();
        variants.platforms.extend(entry.key().names().map(|os| (os.text.to_owned(), environments())));
    }
    Variants { triples, attributes, cpus, features, ..variants }
}

/// The last entry for each name, in the order in which the names first stand. Notes their positions in `names`.
fn latest<'a>(input: &Input<'a>, section: Section, names: &mut BTreeMap<String, u32>) -> Vec<Listed<'a>> {
    let mut entries = Vec::new();
    for entry in input.merged(section) {
        match *names.entry(entry.key().text.to_owned()).or_insert(entries.len() as u32) as usize {
            known if known < entries.len() => entries[known] = entry,
            _ => entries.push(entry),
        }
    }
    entries
}

fn member(variants: &Variants, written: Snippet<'_>) -> Checked<Member> {
    if let Some((name, release)) = written.text.split_once(" since ") {
        let fault = || written.span().fault("expected a feature, `since`, and the number of a release");
        let both = variants.feature_names.get(name).zip(release.parse().ok());
        return both.map(|(&feature, release)| Member::OnSince(feature, release)).ok_or_else(fault);
    }
    let name = written.text.trim_start_matches('-');
    match (variants.feature_names.get(name), variants.cpu_names.get(name)) {
        (Some(&feature), _) => Ok(if name == written.text { Member::On(feature) } else { Member::Off(feature) }),
        (None, Some(&cpu)) => Ok(Member::Cpu(cpu)),
        (None, None) => {
            let hint = suggestion(name, variants.feature_names.keys().chain(variants.cpu_names.keys()).map(|it| &**it));
            Err(written.span().fault(format!("`{name}` is neither a feature nor a CPU{hint}")))
        }
    }
}

fn check_word(word: Snippet<'_>, what: &str, known: &[&str]) -> Checked<()> {
    if word.text == "*" || known.contains(&word.text) {
        return Ok(());
    }
    Err(word.span().fault(format!("`{}` is not {what}{}", word.text, suggestion(word.text, known.iter().copied()))))
}
