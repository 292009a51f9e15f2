//! Suggestions for misspelt names.

/// The known name that is nearest to `name`, if at most `max_edits` edits away.
pub(super) fn closest<'a>(name: &str, known: impl Iterator<Item = &'a str>, max_edits: usize) -> Option<&'a str> {
    let near = known.filter(|known| known.len().abs_diff(name.len()) <= max_edits);
    let (edits, nearest) = near.map(|known| (strsim::osa_distance(name, known), known)).min()?;
    (edits <= max_edits).then_some(nearest)
}

/// The end of a message that names the nearest known name, or nothing if none is near.
pub(crate) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    closest(name, known, (1 + name.len() / 4).min(8))
        .map_or_else(String::new, |near| format!("; did you mean `{near}`?"))
}
