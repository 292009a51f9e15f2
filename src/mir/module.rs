//! The LLVM IR module at the top of a MIR file, of which only single lines are ever read.

use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashMap;

/// An IR module. It is indexed when it is first asked for something.
#[derive(Debug, Default)]
pub struct Module<'a> {
    pub(super) text: &'a str,
    index: OnceLock<Index>,
}

/// Ranges of the text rather than slices, so that a `Module` can be lent out under a shorter lifetime.
#[derive(Debug, Default)]
struct Index {
    triple: Range<usize>,
    data_layout: Range<usize>,
    /// The line of each `@global`, `%type`, `!metadata` and `#attributes`, by its sigil and its name without quotes.
    lines: HashMap<Box<str>, Range<usize>>,
}

impl<'a> Module<'a> {
    /// The module that `text` spells.
    pub fn new(text: &'a str) -> Module<'a> {
        Module { text, index: OnceLock::new() }
    }

    /// The target triple; empty if there is none.
    pub fn triple(&self) -> &'a str {
        &self.text[self.index().triple.clone()]
    }

    /// The data layout; empty if there is none.
    pub fn data_layout(&self) -> &'a str {
        &self.text[self.index().data_layout.clone()]
    }

    /// The line that defines or declares `@global`, `%type`, `!metadata` or `#attributes`.
    /// A name without a sigil is that of a global or a function.
    pub fn definition(&self, name: &str) -> Option<&'a str> {
        let (sigil, name) = match name.as_bytes().first()? {
            &sigil @ (b'@' | b'%' | b'!' | b'#') => (sigil, name[1..].trim_matches('"')),
            _ => (b'@', name),
        };
        self.index().lines.get(&*key_of(sigil, name)).map(|line| &self.text[line.clone()])
    }

    /// The value of a function's attribute; empty for one that has no value.
    pub fn attribute(&self, function: &str, name: &str) -> Option<&'a str> {
        let (_, after_name) = self.definition(function)?.split_once('@')?;
        let mut own = words(after_name).skip(1);
        own.find_map(|word| match word.strip_prefix('#') {
            Some(_) => {
                let (_, group) = self.definition(word)?.split_once('{')?;
                words(group.trim_ascii_end().trim_end_matches('}')).find_map(|word| attribute_value(word, name))
            }
            None => attribute_value(word, name),
        })
    }

    /// The value of an entry of `!llvm.module.flags`, without its type or quotes.
    pub fn module_flag(&self, name: &str) -> Option<&'a str> {
        let operands = |line: &'a str| line.split_once('{').map_or("", |(_, rest)| rest).trim_end_matches('}');
        operands(self.definition("!llvm.module.flags")?).split(',').find_map(|node| {
            let mut fields = operands(self.definition(node.trim_ascii())?).splitn(3, ',').skip(1).map(unquote_metadata);
            let value = (fields.next()? == name).then(|| fields.next())??;
            let is_integer = |ty: &str| ty.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
            Some(value.split_once(' ').filter(|(ty, _)| is_integer(ty)).map_or(value, |(_, number)| number))
        })
    }

    /// A function's calling convention, such as `amdgpu_kernel`; empty for the default one.
    pub fn calling_convention(&self, function: &str) -> &'a str {
        const BEFORE: &str = "define declare private internal available_externally linkonce weak common appending \
            extern_weak linkonce_odr weak_odr external dso_local dso_preemptable default hidden protected dllimport \
            dllexport";
        let line = self.definition(function).unwrap_or_default();
        let word = words(line).find(|word| !word.starts_with('!') && !BEFORE.split(' ').any(|each| each == *word));
        // Nothing else that may stand here has an underscore or ends in `cc`, except for two types.
        let is_type = |word: &str| word.starts_with(['%', '{', '<', '[']) || word.contains("_fp");
        let is_convention = |word: &&str| (word.contains('_') || word.contains("cc")) && !is_type(word);
        word.filter(is_convention).filter(|&word| word != "ccc" && !word.contains('(')).unwrap_or_default()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (mut index, mut rest) = (Index::default(), self.text);
            while !rest.is_empty() {
                let line;
                (line, rest) = super::outline::split_line(rest);
                let line = line.trim_ascii();
                index.add(self.text, line);
                if line.starts_with("define ") && !line.ends_with('}') {
                    rest = after_body(rest);
                }
            }
            index
        })
    }
}

/// What follows the body of a function, which is most of a module. It ends at a brace that starts its line, or that
/// follows `void`.
fn after_body(text: &str) -> &str {
    let closes = |&at: &usize| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n') || before.ends_with(" void")
    };
    memchr::memchr_iter(b'}', text.as_bytes()).find(closes).map_or("", |end| &text[end + 1..])
}

fn key_of(sigil: u8, name: &str) -> Box<str> {
    [char::from(sigil).encode_utf8(&mut [0; 4]), name].concat().into()
}

impl Index {
    fn add(&mut self, text: &str, line: &str) {
        let range_of = |part: &str| {
            let start = part.as_ptr() as usize - text.as_ptr() as usize;
            start..start + part.len()
        };
        let quoted = || line.split('"').nth(1).map(range_of).unwrap_or_default();
        let symbol = match line.split_ascii_whitespace().next().unwrap_or_default() {
            "target" if line.contains("triple") => return self.triple = quoted(),
            "target" => return self.data_layout = quoted(),
            "define" | "declare" => line.find('@').map(|at| &line[at..]),
            "attributes" => line.find('#').map(|at| &line[at..]),
            _ => line.starts_with(['@', '%', '!']).then_some(line),
        };
        let Some(symbol) = symbol else { return };
        let name = match symbol[1..].strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => symbol[1..].split([' ', '\t', '(', '=']).next(),
        };
        self.lines.insert(key_of(symbol.as_bytes()[0], name.unwrap_or_default()), range_of(line));
    }
}

/// Splits at the spaces that are outside quotes and parentheses.
pub(super) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let (mut depth, mut quoted) = (0, false);
        let end = text.bytes().position(|byte| {
            match byte {
                // Most bytes lie above all those that matter.
                b'*'.. => return false,
                b'"' => quoted = !quoted,
                b'(' if !quoted => depth += 1,
                b')' if !quoted => depth -= 1,
                _ => {}
            }
            byte.is_ascii_whitespace() && !quoted && depth <= 0
        });
        let word;
        (word, text) = text.split_at(end.unwrap_or(text.len()));
        Some(word).filter(|word| !word.is_empty())
    })
}

/// The value in `name`, `name(value)`, `"name"` or `"name"="value"`.
fn attribute_value<'a>(word: &'a str, name: &str) -> Option<&'a str> {
    let value = match word.strip_prefix('"') {
        Some(quoted) => quoted.strip_prefix(name)?.strip_prefix('"')?,
        None => word.strip_prefix(name)?,
    };
    match value.strip_prefix('=') {
        Some(value) => Some(value.trim_matches('"')),
        None if value.is_empty() => Some(value),
        None => value.strip_prefix('(')?.strip_suffix(')'),
    }
}

fn unquote_metadata(operand: &str) -> &str {
    let operand = operand.trim_ascii();
    operand.strip_prefix("!\"").map_or(operand, |text| text.trim_end_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"
  target triple = "toy-none"
  %pair = type { i32, i32 }
  @"a b" = global i32 0
  define hidden toy_kernel void @f(ptr noundef %pair, i32 %minsize) optsize #0 {
    %pair = add i32 1, 2
  }
  define noundef i32 @g() { ret i32 0 }
  attributes #0 = { nounwind memory(argmem: read) "bare" "target-cpu"="toy2" }
  !llvm.module.flags = !{!0, !1}
  !0 = !{i32 1, !"wchar_size", i32 4}
  !1 = !{i32 1, !"target-abi", !"lp64d"}
"#;

    #[test]
    fn finds_attributes() {
        let module = Module::new(TEXT);
        let names = ["optsize", "nounwind", "memory", "bare", "target-cpu", "target", "minsize"];
        let expected = [Some(""), Some(""), Some("argmem: read"), Some(""), Some("toy2"), None, None];
        assert_eq!(names.map(|name| module.attribute("f", name)), expected);
    }

    #[test]
    fn finds_definitions_and_flags() {
        let module = Module::new(TEXT);
        assert_eq!(module.triple(), "toy-none");
        assert_eq!(module.definition("%pair"), Some("%pair = type { i32, i32 }"));
        assert_eq!(module.definition("@\"a b\""), Some("@\"a b\" = global i32 0"));
        assert_eq!(["f", "g"].map(|name| module.calling_convention(name)), ["toy_kernel", ""]);
        assert_eq!(["wchar_size", "target-abi"].map(|name| module.module_flag(name)), [Some("4"), Some("lp64d")]);
    }
}
