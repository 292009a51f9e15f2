//! Says of each name that a layer shares with those it extends, whether it replaces theirs or is its own.

use std::collections::BTreeSet;

use super::super::compile::{Heading, Input, squeeze};
use super::draft::Draft;
use super::inherited::{Inherited, definitions_of, names_in};

/// Gives the section that lists the private names which the layer relies on.
pub fn mark(own: &Input, inherited: &Inherited, draft: &mut Draft) -> String {
    let used: BTreeSet<&str> = own.all_entries(1).flat_map(names_in).collect();
    let mut relied_on = used.clone();
    for (Heading { name, parameters, .. }, entry) in definitions_of(own, 1) {
        let Some(theirs) = inherited.definitions.get(name.text) else { continue };
        // In format 1 each such definition replaced the other. Of a private name that is taken to be an accident if
        // the parameters differ, unless the definition can have no other purpose.
        let has_same_parameters = squeeze(Heading::of(theirs.entry.key()).parameters.text) == squeeze(parameters.text);
        let has_no_other_use = !used.contains(name.text) && theirs.entry.section() == entry.section();
        if theirs.is_old && (theirs.is_exported || has_same_parameters || has_no_other_use) {
            draft.insert_before(name.span(), "replace ");
            relied_on.insert(name.text);
            continue;
        } else if theirs.is_exported {
            draft.insert_before(name.span(), "private ");
        }
        relied_on.remove(name.text);
    }
    let is_internal = |name: &&str| {
        inherited.definitions.get(name).is_some_and(|it| it.is_old && it.is_of_ancestor && !it.is_exported)
    };
    let internals: String = relied_on.into_iter().filter(is_internal).map(|name| format!("  - {name}\n")).collect();
    if internals.is_empty() { internals } else { format!("internals:\n{internals}") }
}
