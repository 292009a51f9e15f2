//! Rewrites tables of format 1 in the current format. No other code knows format 1.
//!
//! In format 1 all names shared one space, hooks were called through `hook("name")`, every platform counted as known,
//! and nothing checked that each path binds a name or gives a result. The migration edits the text, so comments stay.

mod conventions;
mod draft;
mod hooks;
mod inherited;
mod names;
mod released;
mod rules;

use super::compile::{Compilation, FORMAT, Input, Layer, Remedy, Section, Span};
use super::program::TableError;
use draft::Draft;
use inherited::Inherited;

const OLD_FORMAT: &str = "1";

fn is_old(layer: &Layer) -> bool {
    layer.entries(Section::Format).flat_map(|(_, entry)| &entry.items).any(|item| item.value.text == OLD_FORMAT)
}

/// Migrates each layer that needs it. Its places stay those of its files as they are stored.
pub(super) fn in_memory(layers: &mut [Layer]) -> Result<(), Vec<TableError>> {
    migrate(layers).map(|_| ()).map_err(|error| vec![error])
}

/// The path and new text of each file that the migration of a folder changes or adds.
#[cfg(feature = "cli")]
pub fn folder(path: &str) -> Result<Vec<(String, String)>, Vec<TableError>> {
    let mut layers = super::compile::Layers::new(super::built_in::SOURCES, &[]).of_name(path)?;
    let own = migrate(&mut layers).map_err(|error| vec![error])?.pop().flatten();
    Compilation::of(&layers).finish()?;
    Ok(own.map(|draft| draft.changed_files()).unwrap_or_default())
}

/// Gives the draft of each layer that was migrated.
fn migrate(layers: &mut [Layer]) -> Result<Vec<Option<Draft>>, TableError> {
    let (were_old, mut drafts) = (layers.iter().map(is_old).collect::<Vec<_>>(), Vec::new());
    for at in 0..layers.len() {
        let draft =
            were_old[at].then(|| first_draft(&layers[at], &Inherited::new(&layers[..=at], &were_old))).transpose()?;
        if let Some(draft) = &draft {
            layers[at].files = draft.files()?;
        }
        drafts.push(draft);
    }
    if were_old.contains(&true) {
        add_remedies(layers, &mut drafts)?;
    }
    Ok(drafts)
}

fn first_draft(layer: &Layer, inherited: &Inherited) -> Result<Draft, TableError> {
    let mut draft = Draft::new(layer.clone());
    let stored = Input::new(std::slice::from_ref(layer));
    let ways = conventions::ways_for(&stored, inherited);
    let also_used = if ways.is_some() { &conventions::SWITCHES[..] } else { &[] };
    draft.add_to_own_file(&inherited.retired_definitions(&stored, also_used))?;
    let own = [draft.layer().clone()];
    let own = Input::new(&own);
    for format in own.entries(1, Section::Format).flat_map(|entry| entry.values()) {
        draft.replace(format.span(), FORMAT);
    }
    let mut sections = names::mark(&own, inherited, &mut draft) + &hooks::declare(&own, inherited, &mut draft);
    // A document of its own, since the file may have a `define` already.
    sections.extend(ways.map(|ways| format!("---\n{ways}")));
    rules::follow_changes(&own, inherited, &mut draft);
    if !inherited.lists_platforms() && own.entries(1, Section::Platforms).next().is_none() {
        sections +=
            "# List those that the table is right for, and what depends on the platform is refused on others.\n";
        sections += "platforms:\n  \"*\": [\"*\"]\n";
    }
    draft.add_to_own_file(&sections).map(|()| draft)
}

/// In format 1 a name that no path had bound was nothing, and so was the result of a path without `return`.
fn add_remedies(layers: &mut [Layer], drafts: &mut [Option<Draft>]) -> Result<(), TableError> {
    let compilation = Compilation::of(layers);
    let mut remedies: Vec<&Remedy> =
        compilation.findings.faults.iter().filter_map(|fault| fault.remedy.as_ref()).collect();
    remedies.sort();
    remedies.dedup();
    for remedy in remedies {
        let (Remedy::Bind { first, .. } | Remedy::Return { first, .. }) = remedy;
        let layer = compilation.input.layer_of(first.file);
        let Some(draft) = &mut drafts[layer - 1] else { continue };
        // A draft numbers its files as if it were the only layer.
        let own = |span: &Span| Span { file: span.file + 1 - compilation.input.first_file(layer) as u32, ..*span };
        match remedy {
            Remedy::Bind { name, .. } => draft.add_line_before(own(first), &format!("let {name} = nothing")),
            Remedy::Return { last, .. } => draft.add_line_after(own(first), own(last), "return nothing"),
        }
    }
    for (layer, draft) in layers.iter_mut().zip(drafts) {
        layer.files = draft.as_ref().map_or_else(|| Ok(std::mem::take(&mut layer.files)), Draft::files)?;
    }
    Ok(())
}
