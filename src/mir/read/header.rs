//! Reading the top-level keys of a function.

use super::Reader;
use super::syntax::{self, Fault, RegName};
use crate::mir::header::Anchor;
use crate::mir::outline::{self, dedent, offset_in};
use crate::mir::{Text, VReg, scalar};

/// The keys whose entries name a call by its block and offset.
const ANCHORED_KEYS: [&str; 2] = ["callSites", "calledGlobals"];

impl<'a> Reader<'a> {
    pub(super) fn keys(&mut self) {
        let (mut seen, mut anchored) = (Vec::new(), Vec::new());
        self.function.header.text.reserve(self.rest.len().min(4096));
        while let Some(line) = self.next_line() {
            let line = dedent(line, self.indent);
            let is_key = |&(key, _): &(&str, _)| !key.is_empty() && syntax::name_prefix(key).len() == key.len();
            let Some((key, value)) = outline::split_entry(line).filter(is_key) else {
                return self.report(line, "expected a key of a machine function, such as `name:` or `body:`");
            };
            if seen.contains(&key) {
                return self.report(line, format!("`{key}` is given twice"));
            }
            if seen.len() < 64 {
                seen.push(key);
            }
            match (key, ANCHORED_KEYS.into_iter().find(|&each| each == key)) {
                ("name", _) => self.function.name = scalar::text(self.whole_value(value)).into(),
                ("body", _) => self.body(value),
                ("registers", _) => self.registers(value),
                ("liveins", _) => self.live_ins(value),
                (_, Some(key)) if outline::trim(value) != "[]" => anchored.push((key, self.whole_value(value))),
                _ => self.keep(line),
            }
        }
        if self.function.name.is_empty() {
            self.report(self.document.text, "the function has no `name`");
        }
        self.finish_body();
        anchored.into_iter().for_each(|(key, entries)| self.anchors(key, entries));
    }

    /// Takes the lines that continue the value which starts at `start`, and returns all of it.
    fn whole_value(&mut self, start: &'a str) -> &'a str {
        while self.key_goes_on() {
            self.next_line();
        }
        let text = self.document.text;
        &text[offset_in(text, start)..offset_in(text, self.rest)]
    }

    /// Keeps a key as text, and notes the registers and blocks that it names.
    fn keep(&mut self, first_line: &'a str) {
        let mut next = Some(first_line);
        while let Some(line) = next {
            self.function.header.text.push_str(line);
            self.function.header.text.push('\n');
            next = self.key_goes_on().then(|| self.next_line()).flatten().map(|line| dedent(line, self.indent));
        }
        let text = self.whole_value(first_line);
        if memchr::memchr(b'%', text.as_bytes()).is_some() {
            text.lines()
                .filter(|line| line.contains('%'))
                .for_each(|line| self.note_names(outline::before_comment(line)));
        }
    }

    fn note_names(&mut self, text: &'a str) {
        for at in memchr::memchr_iter(b'%', text.as_bytes()).filter(|&at| text[..at].ends_with(['\'', '"'])) {
            if let Some(Ok((_, number))) = text[at..].strip_prefix("%bb.").map(syntax::index) {
                self.block(number, &text[at..]);
            } else if let Ok((_, name @ RegName::Number(_))) = syntax::register_name(&text[at + 1..]) {
                let reg = self.register(name);
                self.function.vregs[reg].pinned = true;
            }
        }
    }

    fn registers(&mut self, value: &'a str) {
        // Most of what `llc` prints is entries that say nothing. They differ only in their number.
        const LONG_END: &str = ", class: _, preferred-register: '', flags: [  ] }\n";
        const SHORT_END: &str = ", class: _ }\n";
        let (is_block, mut position) = (value.is_empty(), 0);
        while is_block && let Some(entry) = self.rest.strip_prefix("  - { id: ") {
            let (id, after_id) = entry.split_at(entry.bytes().take_while(u8::is_ascii_digit).count());
            let in_order = &mut self.function.header.registers_in_order;
            if let Some(rest) = after_id.strip_prefix(LONG_END).or_else(|| after_id.strip_prefix(SHORT_END))
                && *in_order == position
                && id.parse() == Ok(position)
            {
                (self.rest, self.line, position) = (rest, self.line + 1, position + 1);
                *in_order = position;
                continue;
            }
            let (line, _) = outline::split_line(self.rest);
            if !line.ends_with("}\n") || line.contains('#') {
                break;
            }
            self.next_line();
            self.register_entry(&line["  - ".len()..], position).unwrap_or_else(|fault| self.report_fault(fault));
            position += 1;
        }
        for (item, position) in
            outline::items(self.whole_value(if is_block { self.rest } else { value })).zip(position..)
        {
            self.register_entry(item, position).unwrap_or_else(|fault| self.report_fault(fault));
        }
        self.function.header.register_notes.sort_by_key(|&(reg, _)| reg);
    }

    fn register_entry(&mut self, item: &'a str, position: u32) -> Result<(), Fault<'a>> {
        let (mut reg, mut class, mut notes) = (None, None, String::new());
        for (key, written) in outline::fields(item) {
            let value = outline::trim(written);
            let plain = value.trim_matches(['\'', '"']);
            match key {
                "id" => match scalar::integer::<i32>(value).and_then(|number| number.try_into().ok()) {
                    Some(number) => reg = Some(self.register(RegName::Number(number))),
                    None => return Err(Fault::new(value, "expected the number of a register")),
                },
                "class" => class = Some(plain),
                _ if plain.trim_matches(['[', ']', ' ']).is_empty() => {}
                _ => {
                    if plain.starts_with('%') {
                        self.pinned_register(plain)?;
                    }
                    notes.extend([", ", key, ": ", &as_flow(written)]);
                }
            }
        }
        let (Some(reg), Some(class)) = (reg, class) else {
            return Err(Fault::new(item.trim_ascii_start(), "an entry of `registers` needs an `id` and a `class`"));
        };
        if self.function.header.registers_in_order == position && self.function.vregs[reg].number == Some(position) {
            self.function.header.registers_in_order += 1;
        }
        if !notes.is_empty() {
            let notes = self.function.add_text(&notes);
            self.function.header.register_notes.push((reg, notes));
            self.function.vregs[reg].pinned = true;
        }
        self.set_class(reg, class)
    }

    fn pinned_register(&mut self, text: &'a str) -> Result<VReg, Fault<'a>> {
        let Some(Ok(("", name))) = text.strip_prefix('%').map(syntax::register_name) else {
            return Err(Fault::new(text, "expected a virtual register"));
        };
        let reg = self.register(name);
        self.function.vregs[reg].pinned = true;
        Ok(reg)
    }

    fn live_ins(&mut self, value: &'a str) {
        for item in outline::items(self.whole_value(value)) {
            match self.live_in(item) {
                Ok(live_in) => self.function.live_ins.push(live_in),
                Err(fault) => self.report_fault(fault),
            }
        }
    }

    fn live_in(&mut self, item: &'a str) -> Result<(Text, Option<VReg>), Fault<'a>> {
        let field = |key| outline::field(item, key).map(|value| outline::trim(value).trim_matches(['\'', '"']));
        let Some(physical) = field("reg").and_then(|name| name.strip_prefix('$')) else {
            return Err(Fault::new(item.trim_ascii_start(), "an entry of `liveins` needs a `reg` such as '$r0'"));
        };
        let copy = field("virtual-reg").filter(|name| !name.is_empty()).map(|name| self.pinned_register(name));
        Ok((self.function.add_text(physical), copy.transpose()?))
    }

    fn anchors(&mut self, key: &'static str, entries: &'a str) {
        for item in outline::items(entries) {
            let index = |key| scalar::integer::<usize>(outline::field(item, key)?);
            let call = || self.function.blocks[*self.function.layout.get(index("bb")?)?].insts.get(index("offset")?);
            let Some(call) = call().map(|&inst| self.function.insts[inst]) else {
                self.report(item.trim_ascii_start(), format!("this entry of `{key}` names no instruction"));
                continue;
            };
            let others = outline::fields(item).filter(|(key, _)| !matches!(*key, "bb" | "offset"));
            let fields = others.map(|(key, value)| format!(", {key}: {}", as_flow(value))).collect();
            self.function.header.anchors.push(Anchor { key, line: call.line, opcode: call.opcode, fields });
        }
    }
}

/// A value on one line. `llc` writes a block sequence even inside braces.
fn as_flow(value: &str) -> String {
    let on_one_line = |text: &str| {
        let lines = outline::trim(text).lines().map(|line| outline::before_comment(line).trim_ascii());
        lines.collect::<Vec<_>>().join(" ")
    };
    if !outline::trim(value).starts_with("- ") {
        return on_one_line(value);
    }
    let item = |item| {
        let fields: Vec<_> =
            outline::fields(item).map(|(key, value)| format!("{key}: {}", on_one_line(value))).collect();
        if fields.is_empty() { on_one_line(item) } else { format!("{{ {} }}", fields.join(", ")) }
    };
    format!("[ {} ]", outline::items(value).map(item).collect::<Vec<_>>().join(", "))
}
