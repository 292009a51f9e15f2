//! Edits of what stays text: the header, the IR module, and the mentions of that in the body.
//!
//! gisel reads much that `llc` would not, such as the name of metadata that is missing. So nothing is removed here while
//! something still mentions it.

use std::sync::LazyLock;

use hashbrown::HashMap;
use regex_lite::Regex;

use crate::inspect::judge::Case;
use crate::mir::{Function, MirFile};

/// The keys of a header that `llc` needs for as long as the body holds some text.
const NEEDED_FOR: [(&str, &str); 5] = [
    ("stack", "%stack."),
    ("fixedStack", "%fixed-stack."),
    ("constants", "%const."),
    ("jumpTable", "%jump-table."),
    ("tracksRegLiveness", "PHI "),
];

/// Mentions of the IR that a function can do without, each with what takes its place.
const ANNOTATIONS: [(&str, &str); 8] = [
    (r"(?m)^ *DBG_.*\n", ""),
    (r",? debug-location !(\d+|DILocation\([^)]*\))", ""),
    (r#" (from|into|on) (%ir\.("[^"]*"|[\w.$-]+)|@[\w.$-]+|`[^`]*`)( [+-] \d+)?"#, ""),
    (r", !(tbaa|range|alias\.scope|noalias|noalias\.addrspace) !\d+", ""),
    (r"(?m)^( +bb\.\d+)[. ].*:$", "$1:"),
    (r"(%stack\.\d+)\.[\w.$-]+", "$1"),
    (r"(\{ id: \d+, )name: [^,]*, ", "$1"),
    (r"debug-info-(variable|expression|location): '[^']*'", "debug-info-$1: ''"),
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns of this file are valid")
}

static PATTERNS: LazyLock<[Regex; 8]> = LazyLock::new(|| ANNOTATIONS.map(|(pattern, _)| regex(pattern)));
/// A mention of a value or block in the function's IR.
static LOCAL: LazyLock<Regex> = LazyLock::new(|| regex(r"%ir[.-]|bb\.\d+\.|%stack\.\d+\.|\{ id: \d+, name: [^']"));
/// The name of an entity of the module.
static GLOBAL: LazyLock<Regex> = LazyLock::new(|| regex(r#"[@%$]("[^"]*"|[\w.$-]+)|[#!]\d+"#));
/// A mention of one in a function. `llc` knows the intrinsics by itself.
static NEEDS_MODULE: LazyLock<Regex> = LazyLock::new(|| regex(r"[^(]@|blockaddress\(|!\d"));

impl Case {
    /// A function, with what it needs of the document of its module.
    pub fn alone(module: &str, function: &Function) -> Case {
        let function = function.to_string();
        // A module in an unusual layout is not taken apart rightly, and stays whole.
        let module =
            Some(pruned(module, &function, None)).filter(|it| MirFile::split(it).is_ok()).unwrap_or(module.into());
        Case { module, function }
    }
}

/// The edits that remove much at once, and so make all later ones cheaper.
pub fn coarse_edits(case: &Case) -> impl Iterator<Item = Case> {
    let plain = (0..ANNOTATIONS.len()).fold(case.function.clone(), |text, index| without_annotation(&text, index));
    let bare = keys(&plain).fold(plain.clone(), |text, key| without_key(&text, key));
    [bare, plain, case.function.clone()].into_iter().flat_map(move |function| {
        let is_alone = !LOCAL.is_match(&function) && !NEEDS_MODULE.is_match(&function);
        let modules = is_alone.then(String::new).into_iter().chain(std::iter::once_with({
            let function = function.clone();
            move || pruned(&case.module, &function, None)
        }));
        modules.map(move |module| Case { module, function: function.clone() })
    })
}

/// The edits that remove one key, kind of mention, entity or attribute.
pub fn fine_edits(case: &Case) -> impl Iterator<Item = Case> {
    let Case { module, function } = case;
    let functions = (0..ANNOTATIONS.len()).map(|index| without_annotation(function, index));
    let functions = functions.chain(keys(function).map(|key| without_key(function, key)));
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| regex(r#" (#\d+|![\w.]+ !\d+|"[^"]*"="[^"]*")|(?:, )!\d+"#));
    let modules = (0..entities(module).len()).map(|index| pruned(module, function, Some(index)));
    let attributes = ATTRIBUTE.find_iter(module).filter(|found| !module[..found.start()].ends_with("attributes"));
    let attributes =
        attributes.filter(|found| !found.as_str().starts_with(',') || is_in_named_list(module, found.start()));
    let attributes =
        attributes.map(|found| pruned(&[&module[..found.start()], &module[found.end()..]].concat(), function, None));
    (functions.map(|function| Case { module: module.clone(), function }))
        .chain(modules.chain(attributes).map(|module| Case { module, function: function.clone() }))
}

/// Whether a place is on a line such as `!llvm.module.flags = !{!0, !1}`, whose entries are independent.
fn is_in_named_list(module: &str, place: usize) -> bool {
    module[..place].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with("!llvm."))
}

fn without_annotation(document: &str, index: usize) -> String {
    PATTERNS[index].replace_all(document, ANNOTATIONS[index].1).into_owned()
}

fn key_of(line: &str) -> Option<&str> {
    Some(line.split_once(':')?.0).filter(|key| key.starts_with(char::is_alphabetic))
}

fn keys(document: &str) -> impl Iterator<Item = &str> {
    document.lines().filter_map(key_of).filter(|key| !matches!(*key, "name" | "body"))
}

/// The document without a key of its header, unless the rest needs that.
pub fn without_key(document: &str, unwanted: &str) -> String {
    let mut is_inside = false;
    let is_kept = |line: &&str| {
        is_inside = key_of(line).map_or(is_inside, |key| key == unwanted);
        !is_inside
    };
    let rest: String = document.split_inclusive('\n').filter(is_kept).collect();
    if NEEDED_FOR.iter().any(|&(key, mention)| key == unwanted && rest.contains(mention)) {
        document.to_owned()
    } else {
        rest
    }
}

/// The top-level entities of a module's document, without its markers, comments and blank lines.
fn entities(module: &str) -> Vec<String> {
    let (mut all, mut is_in_body) = (Vec::<String>::new(), false);
    for line in module.lines().filter(|line| line.starts_with(' ')) {
        let content = line.trim();
        match all.last_mut().filter(|_| is_in_body) {
            _ if content.is_empty() || content.starts_with(';') => {}
            Some(last) => last.extend([line, "\n"]),
            None => all.push(format!("{line}\n")),
        }
        is_in_body = if is_in_body { content != "}" } else { content.starts_with("define ") && content.ends_with('{') };
    }
    all
}

/// The name by which others mention an entity. Those that have none, such as the triple, are always needed.
fn defined_name(entity: &str) -> Option<&str> {
    let entity = entity.trim_start();
    let mut names = GLOBAL.find_iter(entity);
    match entity.split(' ').next()? {
        "define" | "declare" => names.find(|name| name.as_str().starts_with('@')),
        "attributes" => names.next(),
        _ => names.next().filter(|name| name.start() == 0),
    }
    .map(|name| name.as_str())
}

/// The module with only what a function needs, and without the nameless entity at `unwanted`.
fn pruned(module: &str, function: &str, unwanted: Option<usize>) -> String {
    let name = function
        .lines()
        .find_map(|line| line.strip_prefix("name:"))
        .unwrap_or_default()
        .trim()
        .trim_matches(['\'', '"']);
    let is_own = |entity: &str| defined_name(entity).is_some_and(|it| it[1..].trim_matches('"') == name);
    let mut all = entities(module);
    // Other functions would need machine functions of their own.
    for entity in all.iter_mut().filter(|entity| entity.trim_start().starts_with("define ")) {
        let indent = &entity[..entity.len() - entity.trim_start().len()];
        let Some((heading, _)) = entity.lines().next().and_then(|line| line.rsplit_once(" {")) else { continue };
        *entity = match (is_own(entity), defined_name(entity)) {
            (true, _) if LOCAL.is_match(function) || function.contains("blockaddress(") => continue,
            (true, _) => format!("{heading} {{ unreachable }}\n"),
            (false, name) => format!("{indent}declare void {}()\n", name.unwrap_or_default()),
        };
    }
    let by_name: HashMap<&str, usize> =
        all.iter().enumerate().filter_map(|(index, it)| Some((defined_name(it)?, index))).collect();
    let is_root =
        |(index, entity): (usize, &String)| is_own(entity) || defined_name(entity).is_none() && Some(index) != unwanted;
    let mut is_needed: Vec<bool> = all.iter().enumerate().map(is_root).collect();
    let roots = all.iter().zip(&is_needed).filter(|(_, is_needed)| **is_needed).map(|(entity, _)| entity.as_str());
    let mut pending: Vec<&str> = roots.chain([function]).collect();
    while let Some(text) = pending.pop() {
        for &index in GLOBAL.find_iter(text).filter_map(|name| by_name.get(name.as_str())) {
            pending.extend((!std::mem::replace(&mut is_needed[index], true)).then_some(all[index].as_str()));
        }
    }
    let kept: String =
        all.iter().zip(is_needed).filter(|(_, is_needed)| *is_needed).map(|(entity, _)| entity.as_str()).collect();
    if kept.is_empty() { kept } else { format!("--- |\n{kept}...\n") }
}
