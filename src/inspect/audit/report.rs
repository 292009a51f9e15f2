//! Sorting disagreements into those that the table declares and those that are findings.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::rules::Table;

/// A way in which a table and `llc` disagree. `docs/commands.md` says what to do about each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Discord {
    /// The table calls it legal, and `llc` does not.
    Illegal,
    /// It reaches assembly after the legalizer of `llc`, and not after the table.
    Lost,
    /// It reaches assembly after the legalizer of `llc`, and the table refuses it.
    Refused,
    /// `llc` calls it legal and selects it, and the table does not keep it.
    Legal,
    /// A feature changes the answers of `llc`, and not those of the table.
    Feature,
    /// The table leads to much more assembly.
    Longer,
    /// It reaches assembly after neither. That is no finding.
    Stranded,
}

/// One sample on which they disagree.
#[derive(Clone, Debug, Serialize)]
pub struct Disagreement {
    /// How.
    #[serde(skip)]
    pub discord: Discord,
    /// The opcode, the intrinsic or the feature.
    #[serde(skip)]
    pub subject: String,
    /// The sample in short.
    pub case: String,
    /// Where.
    pub cpu: String,
    /// What each side does.
    pub detail: String,
    /// The sample as MIR.
    #[serde(skip)]
    pub sample: String,
    #[serde(skip)]
    pub(super) oddness: u32,
}

/// The disagreements of one kind on one opcode, intrinsic or feature.
#[derive(Clone, Debug, Serialize)]
pub struct Topic {
    /// The kind.
    pub kind: Discord,
    /// The opcode, the intrinsic or the feature.
    pub subject: String,
    /// The simplest sample, as MIR.
    pub sample: String,
    /// The samples, the simplest first.
    pub cases: Vec<Disagreement>,
}

/// The result of an audit.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdicts {
    /// What the table does not declare.
    pub findings: Vec<Topic>,
    /// How many samples differ for each reason that it declares.
    pub declared: BTreeMap<String, usize>,
    /// How many samples reach assembly after neither legalizer, by the opcode at which `llc` stops.
    pub stranded: BTreeMap<String, usize>,
}

impl Verdicts {
    /// Sorts them by the table's `differences`.
    pub fn of(mut disagreements: Vec<Disagreement>, table: &Table) -> Verdicts {
        let (mut verdicts, mut topics) = (Verdicts::default(), BTreeMap::new());
        disagreements.sort_by_key(|disagreement| disagreement.oddness);
        for disagreement in disagreements {
            let Disagreement { discord, subject, case, cpu, detail, sample, .. } = &disagreement;
            let texts = [format!("{discord} {case}"), format!("{discord} {case} on {cpu}")];
            if let Some(reason) = texts.iter().find_map(|text| table.reason_to_differ(text)) {
                *verdicts.declared.entry(reason.to_owned()).or_default() += 1;
            } else if *discord == Discord::Stranded {
                let opcode = detail.split_whitespace().find(|word| word.starts_with("G_"));
                *verdicts.stranded.entry(opcode.unwrap_or("a crash").to_owned()).or_default() += 1;
            } else {
                let new =
                    || Topic { kind: *discord, subject: subject.clone(), sample: sample.clone(), cases: Vec::new() };
                let topic = topics.entry((*discord, subject.clone())).or_insert_with(new);
                topic.cases.push(disagreement);
            }
        }
        Verdicts { findings: topics.into_values().collect(), ..verdicts }
    }
}
