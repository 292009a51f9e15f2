//! Which features make which instructions legal, and which CPUs have them.
//!
//! `llc` lists the names but not what they imply, so both are inferred from what changes when one feature is switched.

use std::collections::{BTreeMap, BTreeSet};

use crate::inspect::llc::{Baseline, Catalogue, Llc, LlcError, Response};
use crate::rules::TargetOptions;

/// A feature that matters.
pub struct Feature {
    pub name: String,
    /// Whether it is on for the CPU and features that are imported.
    is_on: bool,
    /// The probes whose legality changes when it is switched.
    flips: BTreeSet<usize>,
    /// Indices of features.
    pub implied: BTreeSet<usize>,
}

pub struct Features {
    pub relevant: Vec<Feature>,
    /// The indices of the features of each CPU.
    pub cpus: BTreeMap<String, BTreeSet<usize>>,
    /// CPUs that are left out, since they lack something that their features would make legal.
    pub unexplained: Vec<String>,
}

fn switch(name: &str, is_on: bool) -> String {
    format!("{}{name}", if is_on { '+' } else { '-' })
}

impl Features {
    /// `plain` makes the `llc` for other options.
    pub fn infer(
        baseline: &Baseline<'_>,
        catalogue: &Catalogue,
        options: &TargetOptions,
        plain: impl Fn(&TargetOptions) -> Llc,
    ) -> Result<Features, LlcError> {
        let mut features = Features { relevant: Vec::new(), cpus: BTreeMap::new(), unexplained: Vec::new() };
        features.find_relevant(baseline, &catalogue.features)?;
        features.find_implications(baseline)?;
        let on_cpu = |cpu: &str| {
            let cpu = if cpu == "generic" { "" } else { cpu }.to_owned();
            plain(&TargetOptions { cpu, features: String::new(), ..options.clone() })
        };
        features.find_cpus(baseline, &catalogue.cpus, on_cpu)?;
        Ok(features)
    }

    fn find_relevant(&mut self, baseline: &Baseline<'_>, names: &[String]) -> Result<(), LlcError> {
        let everything = Vec::from_iter(0..baseline.probes.len());
        for is_on in [false, true] {
            let open = names.iter().filter(|&name| self.relevant.iter().all(|known| known.name != *name));
            let switches: Vec<String> = open.map(|name| switch(name, !is_on)).collect();
            for (switch, _) in baseline.influential(&switches)? {
                let name = switch[1..].to_owned();
                let flips = baseline.changes_under(&[switch], &everything)?.into_iter().flatten().collect();
                self.relevant.push(Feature { name, is_on, flips, implied: BTreeSet::new() });
            }
        }
        Ok(())
    }

    /// To turn a feature on turns on what it implies, and to turn one off turns off what implies it. Either way, a
    /// switch that flips all that another flips has switched that other.
    fn find_implications(&mut self, baseline: &Baseline<'_>) -> Result<(), LlcError> {
        let mut roots = Vec::new();
        for feature in &self.relevant {
            // Among features that flip the same, the one that they all switch is the one whose return undoes it.
            let ties =
                self.relevant.iter().filter(|other| (other.is_on, &other.flips) == (feature.is_on, &feature.flips));
            let mut switches: Vec<String> = ties.map(|tie| switch(&tie.name, !tie.is_on)).collect();
            switches.push(switch(&feature.name, feature.is_on));
            let witness = Vec::from_iter(feature.flips.first().copied());
            roots.push(switches.len() > 2 && baseline.changes_under(&switches, &witness)? == Some(Vec::new()));
        }
        for first in 0..self.relevant.len() {
            for second in 0..self.relevant.len() {
                let (one, other) = (&self.relevant[first], &self.relevant[second]);
                let is_tied = one.flips == other.flips && (!roots[second] || roots[first] && first <= second);
                if one.is_on == other.is_on && other.flips.is_subset(&one.flips) && !is_tied {
                    let (from, to) = if one.is_on { (second, first) } else { (first, second) };
                    self.relevant[from].implied.insert(to);
                }
            }
        }
        Ok(())
    }

    fn find_cpus(
        &mut self,
        baseline: &Baseline<'_>,
        names: &[String],
        on_cpu: impl Fn(&str) -> Llc,
    ) -> Result<(), LlcError> {
        let everything = Vec::from_iter(0..baseline.probes.len());
        // One probe stands for all that the same features flip.
        let classes: BTreeMap<Vec<usize>, usize> =
            everything.iter().map(|&it| (self.flipping(it).collect(), it)).collect();
        let witnesses: BTreeSet<usize> = classes.into_values().collect();
        let mut is_explained = BTreeMap::new();
        for name in names.iter().map(String::as_str).chain(["generic"]).collect::<BTreeSet<_>>() {
            let Some(flipped) = baseline.changes(&on_cpu(name), &Vec::from_iter(witnesses.clone()))? else { continue };
            let is_switched = |feature: &Feature| feature.flips.intersection(&witnesses).all(|it| flipped.contains(it));
            let mut set: BTreeSet<usize> = (0..self.relevant.len())
                .filter(|&it| self.relevant[it].is_on != is_switched(&self.relevant[it]))
                .collect();
            // Of features that no probe tells apart, the table needs only the one that its rules name.
            let has_rule = |&feature: &usize| witnesses.iter().any(|&probe| self.deciding(probe).contains(&feature));
            set.retain(has_rule);
            // Where the want of one feature explains a change, there is no ground to suppose another.
            let wanting = (0..self.relevant.len()).filter(|it| self.relevant[*it].is_on && !set.contains(it));
            let explained: BTreeSet<usize> = wanting.flat_map(|it| self.relevant[it].flips.clone()).collect();
            set.retain(|&it| self.relevant[it].is_on || !self.relevant[it].flips.is_subset(&explained));
            if !is_explained.contains_key(&set) {
                let flipped = baseline.changes(&on_cpu(name), &everything)?.unwrap_or_default();
                let was_legal = |probe: usize| baseline.probes[probe].1 == Response::Legal;
                let is_safe = |&probe: &usize| {
                    let is_flipped =
                        self.deciding(probe).iter().any(|&it| set.contains(&it) != self.relevant[it].is_on);
                    was_legal(probe) == is_flipped || was_legal(probe) != flipped.binary_search(&probe).is_ok()
                };
                is_explained.insert(set.clone(), everything.iter().all(is_safe));
            }
            if is_explained[&set] {
                self.cpus.insert(name.to_owned(), set);
            } else {
                self.unexplained.push(name.to_owned());
            }
        }
        Ok(())
    }

    fn flipping(&self, probe: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.relevant.len()).filter(move |&index| self.relevant[index].flips.contains(&probe))
    }

    /// The features that flip a probe by themselves, rather than by switching another.
    fn deciding(&self, probe: usize) -> Vec<usize> {
        let switches = |one: usize, other: usize| {
            let (from, to) = if self.relevant[one].is_on { (other, one) } else { (one, other) };
            self.relevant[from].implied.contains(&to)
        };
        let all = self.flipping(probe);
        all.clone().filter(|&one| !all.clone().any(|other| switches(one, other))).collect()
    }

    /// The condition under which a probe is legal: empty if it always is, and `None` if it never is.
    pub fn guard(&self, probe: usize, is_legal: bool) -> Option<String> {
        let term = |index: usize| {
            let feature = &self.relevant[index];
            format!("{}{}", if feature.is_on == is_legal { "" } else { "not " }, feature.name)
        };
        let terms: Vec<String> = self.deciding(probe).into_iter().map(term).collect();
        (is_legal || !terms.is_empty()).then(|| terms.join(if is_legal { " and " } else { " or " }))
    }
}
