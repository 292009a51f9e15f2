//! The things whose addresses an operand can name.

use std::borrow::Cow;
use std::fmt;

use super::lexer::string;

/// What an operand such as `@table + 8` or `%stack.0` names. It is displayed as MIR writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symbol<'a> {
    /// A global of the IR module, by its name without quotes or escapes, and an offset in bytes.
    Global(Cow<'a, str>, i64),
    /// The same for one that has only a number.
    UnnamedGlobal(u32, i64),
    /// A name that is left to the linker, such as that of a library routine.
    External(Cow<'a, str>),
    /// An object of the frame.
    Stack(u32),
    /// A place among the arguments on the stack.
    FixedStack(u32),
    /// An entry of the constant pool.
    Constant(u32),
    /// A jump table.
    JumpTable(u32),
}

impl<'a> Symbol<'a> {
    /// The symbol that an operand spells, after any `target-flags(...)`.
    pub(in crate::mir) fn parse(operand: &'a str) -> Option<Symbol<'a>> {
        let text = operand.strip_prefix("target-flags(").map_or(Some(operand), |rest| Some(rest.split_once(')')?.1))?;
        let (sigil, rest) = text.trim_start().split_at_checked(1)?;
        let end = match rest.strip_prefix('"') {
            Some(inside) => inside.find('"')? + 2,
            None => rest.find(' ').unwrap_or(rest.len()),
        };
        let (name, offset) = rest.split_at(end);
        let offset = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
        Some(match (sigil, offset) {
            ("@", _) => name
                .parse()
                .map_or_else(|_| Symbol::Global(string(name), offset), |number| Symbol::UnnamedGlobal(number, offset)),
            ("&", 0) => Symbol::External(string(name)),
            ("%", 0) => {
                let mut fields = name.split('.');
                match (fields.next()?, fields.next()?.parse().ok()?) {
                    ("stack", number) => Symbol::Stack(number),
                    ("fixed-stack", number) => Symbol::FixedStack(number),
                    ("const", number) => Symbol::Constant(number),
                    ("jump-table", number) => Symbol::JumpTable(number),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Symbol::Global(name, _) => write_name(out, '@', name),
            Symbol::UnnamedGlobal(number, _) => write!(out, "@{number}"),
            Symbol::External(name) => write_name(out, '&', name),
            Symbol::Stack(number) => write!(out, "%stack.{number}"),
            Symbol::FixedStack(number) => write!(out, "%fixed-stack.{number}"),
            Symbol::Constant(number) => write!(out, "%const.{number}"),
            Symbol::JumpTable(number) => write!(out, "%jump-table.{number}"),
        }?;
        match *self {
            Symbol::Global(_, offset) | Symbol::UnnamedGlobal(_, offset) if offset != 0 => {
                write!(out, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs())
            }
            _ => Ok(()),
        }
    }
}

fn write_name(out: &mut fmt::Formatter<'_>, sigil: char, name: &str) -> fmt::Result {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._".contains(&byte);
    if name.bytes().all(is_plain) && name.starts_with(|first: char| !first.is_ascii_digit()) {
        return write!(out, "{sigil}{name}");
    }
    write!(out, "{sigil}\"")?;
    for byte in name.bytes() {
        let needs_escape = !(b' '..=b'~').contains(&byte) || b"\"\\".contains(&byte);
        if needs_escape { write!(out, "\\{byte:02X}") } else { write!(out, "{}", char::from(byte)) }?;
    }
    out.write_str("\"")
}

#[cfg(test)]
mod tests {
    use super::Symbol::{self, *};

    #[test]
    fn every_symbol_is_read_as_it_is_written() {
        let names = ["g", "0", "", "a \"b\" + 8\n\\", "é"];
        let globals = names.into_iter().flat_map(|name| [0, 8, i64::MIN].map(|offset| Global(name.into(), offset)));
        let others = [UnnamedGlobal(0, -4), External("a b".into()), Stack(1), FixedStack(2), Constant(3), JumpTable(4)];
        for symbol in globals.chain(others) {
            assert_eq!(Symbol::parse(&symbol.to_string()).as_ref(), Some(&symbol));
        }
    }

    #[test]
    fn flags_and_names_of_objects_are_passed_over() {
        assert_eq!(Symbol::parse("target-flags(a, b) &memcpy"), Some(External("memcpy".into())));
        assert_eq!(Symbol::parse("%stack.2.buffer"), Some(Stack(2)));
        assert_eq!(["csr_all", "%ir-block.0", "!3", ""].map(Symbol::parse), [const { None }; 4]);
    }
}
