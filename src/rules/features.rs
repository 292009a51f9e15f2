//! Works out which features a CPU, a triple and `-mattr` turn on.

use super::program::{ArchivedMember, ArchivedVariants};
use crate::mir::Release;

pub struct Features<'v> {
    variants: &'v ArchivedVariants,
    release: Release,
    pub on: Vec<bool>,
}

impl<'v> Features<'v> {
    pub fn new(variants: &'v ArchivedVariants, release: Release) -> Features<'v> {
        Features { variants, release, on: vec![false; variants.features.len()] }
    }

    /// Applies the members of a CPU, a triple or a feature in their order, and theirs in turn. Each listing is applied
    /// once, so that cycles end.
    pub fn take(&mut self, members: &'v [ArchivedMember]) {
        if members.is_empty() {
            return;
        }
        let ArchivedVariants { features, cpus, .. } = self.variants;
        let (mut open, mut is_seen) = (vec![members.iter()], vec![false; features.len() + cpus.len()]);
        while let Some(members) = open.last_mut() {
            let (identity, inner) = match members.next().map(|member| (member, position(member))) {
                Some((&ArchivedMember::OnSince(_, first), _)) if self.release.number() < first => continue,
                Some((ArchivedMember::On(_) | ArchivedMember::OnSince(..), feature)) => {
                    self.on[feature] = true;
                    (feature, &features[feature].listing)
                }
                Some((ArchivedMember::Cpu(_), cpu)) => (features.len() + cpu, &cpus[cpu]),
                Some((ArchivedMember::Off(_), feature)) => {
                    self.on[feature] = false;
                    continue;
                }
                None => {
                    open.pop();
                    continue;
                }
            };
            if !std::mem::replace(&mut is_seen[identity], true) {
                open.push(inner.members.iter());
            }
        }
    }

    /// Turns on a feature, and each that it implies.
    pub fn set(&mut self, feature: usize) {
        self.on[feature] = true;
        self.take(&self.variants.features[feature].listing.members);
    }

    /// Turns off a feature, and each that implies it.
    pub fn clear(&mut self, feature: usize) {
        let mut pending = vec![feature];
        while let Some(feature) = pending.pop() {
            if std::mem::take(&mut self.on[feature]) {
                pending.extend(self.variants.features[feature].implied_by.iter().map(|it| it.to_native() as usize));
            }
        }
    }
}

fn position(member: &ArchivedMember) -> usize {
    use ArchivedMember::*;
    let (On(position) | OnSince(position, _) | Off(position) | Cpu(position)) = member;
    position.to_native() as usize
}
