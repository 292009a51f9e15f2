//! Turns `hook("name", arguments)` into `name(arguments)`, and declares the hooks that are not built in.

use std::collections::BTreeSet;

use super::super::compile::{HOOK_PREFIX, Heading, Input, Kind, Section, Span, Token, conditional_actions};
use super::super::program::{ActionName, Function, Primitive};
use super::draft::Draft;
use super::inherited::{Inherited, code_of, definitions_of};

/// Gives the section with the declarations.
pub fn declare(own: &Input, inherited: &Inherited, draft: &mut Draft) -> String {
    let is_function = |name: &str| {
        name.parse::<Function>().is_ok() || name.parse::<Primitive>().is_ok() || name.parse::<ActionName>().is_ok()
    };
    let declared = own.entries(0, Section::Hooks).chain(inherited.entries(Section::Hooks));
    let declared: BTreeSet<&str> =
        declared.map(|it| Heading::of(it.key()).name.text).filter(|name| !is_function(name)).collect();
    let features =
        own.entries(1, Section::Features).chain(inherited.entries(Section::Features)).map(|it| it.key().text);
    let taken: BTreeSet<&str> = definitions_of(own, 1).map(|(it, _)| it.name.text).chain(features).collect();
    let is_hidden = |name: &str| {
        taken.contains(name)
            || inherited.definitions.contains_key(name)
            || is_function(name)
            || conditional_actions().any(|(_, action)| action == name)
            || !name.starts_with(|first: char| first.is_ascii_lowercase())
    };

    let mut foreign = BTreeSet::new();
    for tokens in own.all_entries(1).flat_map(code_of) {
        for (name, head) in (0..tokens.len()).filter_map(|at| call_at(&tokens[at..])) {
            draft.replace(head, &format!("{}{name}(", if is_hidden(name) { HOOK_PREFIX } else { "" }));
            foreign.extend(Some(name).filter(|name| !declared.contains(name)));
        }
    }
    let declarations: String = foreign.iter().map(|name| format!("  {name}(arguments ...): any\n")).collect();
    if declarations.is_empty() { declarations } else { format!("hooks:\n{declarations}") }
}

/// The name of the hook that these tokens start to call, and what stands before its first argument.
fn call_at<'a>(tokens: &[Token<'a>]) -> Option<(&'a str, Span)> {
    let [hook, open, name, after, rest @ ..] = tokens else { return None };
    let (Kind::Text(text), "hook", "(") = (name.kind, hook.text, open.text) else { return None };
    let end = match (after.text, rest.first()) {
        (",", Some(argument)) if argument.span.start == after.span.end + 1 => argument.span.start,
        (",", _) => after.span.end,
        (")", _) => after.span.start,
        _ => return None,
    };
    Some((text, Span { end, ..hook.span }))
}
