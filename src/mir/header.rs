//! The YAML keys of a function other than its name, registers, live-ins and body.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::outline::{self, offset_in};
use super::{Opcode, Text, VReg, scalar};

/// A function's header. It is kept as text, and printed back untouched except for what is set.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// Whole lines.
    pub(super) text: String,
    /// The entries of `registers` that say more than a class, as the fields after `class`.
    pub(super) register_notes: Vec<(VReg, Text)>,
    /// How many entries at the start of `registers` have their position for an `id`.
    pub(super) registers_in_order: u32,
    /// The entries that name an instruction by its position.
    pub(super) anchors: Vec<Anchor>,
    /// Numbered items are kept out of the text, which would else be searched again for each.
    appended: Vec<Appended>,
    /// The number of each entry of `constants` by its value and alignment, once one has been added.
    pub(super) pooled: HashMap<(String, u64), u32>,
}

/// The items that have been added to a top-level sequence.
#[derive(Clone, Debug)]
struct Appended {
    key: &'static str,
    first_id: u32,
    items: Vec<String>,
}

/// An entry of `callSites` or `calledGlobals`. It follows its call wherever that moves.
#[derive(Clone, Debug)]
pub(super) struct Anchor {
    pub key: &'static str,
    /// The call's line and opcode identify it even if it is made anew.
    pub line: u32,
    pub opcode: Opcode,
    /// The fields other than `bb` and `offset`, each with a comma before it.
    pub fields: String,
}

impl Header {
    /// The value at a dotted path, such as `machineFunctionInfo.mode.ieee` or `stack.0.size`, without quotes.
    /// A boolean is `true` or `false` and an integer is decimal, however they are spelled. A collection is given as it
    /// is written.
    pub fn get(&self, path: &str) -> Option<Cow<'_, str>> {
        match self.appended_to(path.split('.').next()?) {
            Some(_) => Some(self.merged().get(path)?.into_owned().into()),
            // A stack object may well be called `y`.
            None if path.ends_with(".name") => self.find(path).map(scalar::text),
            None => self.find(path).map(scalar::canonical),
        }
    }

    /// The number of items in the sequence at a dotted path.
    pub fn count(&self, path: &str) -> usize {
        let listed = self.find(path).map_or(0, |sequence| outline::items(sequence).count());
        listed + self.appended_to(path).map_or(0, |appended| appended.items.len())
    }

    /// Sets the value at a dotted path of keys, and makes those that are missing. `value` is YAML.
    pub fn set(&mut self, path: &str, value: impl std::fmt::Display) {
        let keys: Vec<&str> = path.split('.').collect();
        let (mut node, mut found) = (self.text.as_str(), 0);
        while let Some(child) = keys.get(found).and_then(|key| outline::entry(node, key)) {
            (node, found) = (child, found + 1);
        }
        let missing = &keys[found..];
        let (place, text) = if missing.is_empty() {
            let old = outline::trim(node);
            if old.is_empty() || old.contains('\n') {
                (node.trim_ascii_end(), format!(" {value}"))
            } else {
                (old, value.to_string())
            }
        } else if found > 0 && outline::is_flow(node) {
            let inside = &outline::trim(node)[1..];
            let comma = if outline::entries(node).next().is_some() { "," } else { " " };
            (&inside[..0], format!(" {}: {value}{}{comma}", missing.join(": { "), " }".repeat(missing.len() - 1)))
        } else {
            let sibling = outline::entries(node).next().map(|(key, _)| self.column_of(key));
            let indent = sibling.unwrap_or(2 * found);
            let line = |(depth, key)| format!("{}{key}:", " ".repeat(indent + 2 * depth));
            let lines: Vec<String> = missing.iter().enumerate().map(line).collect();
            (&node[node.len()..], format!("{} {value}\n", lines.join("\n")))
        };
        let start = offset_in(&self.text, place);
        self.text.replace_range(start..start + place.len(), &text);
    }

    fn find(&self, path: &str) -> Option<&str> {
        let (mut node, mut is_item) = (self.text.as_str(), false);
        for step in path.split('.') {
            (node, is_item) = match step.parse() {
                Ok(index) => (outline::items(node).nth(index)?, true),
                Err(_) if is_item => (outline::field(node, step)?, false),
                Err(_) => (outline::entry(node, step)?, false),
            };
        }
        Some(node)
    }

    fn column_of(&self, part: &str) -> usize {
        let before = &self.text[..offset_in(&self.text, part)];
        before.len() - before.rfind('\n').map_or(0, |end| end + 1)
    }

    fn appended_to(&self, key: &str) -> Option<&Appended> {
        self.appended.iter().find(|appended| appended.key == key)
    }

    /// The `id` of each item of a top-level sequence, with the item.
    pub(super) fn numbered(&self, key: &str) -> impl Iterator<Item = (u32, &str)> {
        let listed = outline::items(self.find(key).unwrap_or_default());
        let appended = self.appended_to(key).into_iter().flat_map(|it| &it.items).map(String::as_str);
        listed.chain(appended).filter_map(|item| Some((scalar::integer(outline::field(item, "id")?)?, item)))
    }

    /// The `id` above all those in a top-level sequence.
    pub fn next_id(&self, key: &str) -> u32 {
        match self.appended_to(key) {
            Some(appended) => appended.first_id.saturating_add(appended.items.len() as u32),
            None => self.numbered(key).map(|(id, _)| id.saturating_add(1)).max().unwrap_or(0),
        }
    }

    /// Appends an item with the next free `id` to a top-level sequence.
    pub(super) fn push_numbered(&mut self, key: &'static str, fields: &str) -> u32 {
        let id = self.next_id(key);
        let item = format!("{{ id: {id}, {fields} }}");
        match self.appended.iter_mut().find(|appended| appended.key == key) {
            Some(appended) => appended.items.push(item),
            None => {
                self.write_as_block(key);
                self.appended.push(Appended { key, first_id: id, items: vec![item] });
            }
        }
        id
    }

    /// Gives a top-level sequence a line for each item, or makes it.
    fn write_as_block(&mut self, key: &str) {
        if self.find(key).is_none_or(outline::is_flow) {
            let items = outline::items(self.find(key).unwrap_or_default());
            let lines: String = items.map(|item| format!("\n  - {}", outline::trim(item))).collect();
            self.set(key, "");
            let old = self.find(key).unwrap_or(&self.text);
            let start = offset_in(&self.text, old);
            self.text.replace_range(start..start + old.len(), &(lines + "\n"));
        }
    }

    /// Takes an edited form of its [merged](Header::merged) text.
    pub(super) fn set_text(&mut self, merged: String) {
        (self.text, self.appended) = (merged, Vec::new());
    }

    /// The same with all in its text.
    pub(super) fn merged(&self) -> Cow<'_, Header> {
        if self.appended.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut merged = Header { text: self.text.clone(), ..Header::default() };
        for Appended { key, items, .. } in &self.appended {
            let sequence = merged.find(key).unwrap_or(&merged.text);
            let indent = outline::items(sequence).next().map_or(2, |item| merged.column_of(item) - 1);
            let lines: String = items.iter().map(|item| format!("{:indent$}- {item}\n", "")).collect();
            merged.text.insert_str(offset_in(&merged.text, sequence) + sequence.len(), &lines);
        }
        Cow::Owned(merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Function;

    fn header(text: &str) -> Header {
        Header { text: text.into(), ..Header::default() }
    }

    #[test]
    fn reads_block_and_flow_values() {
        let header = header("a: 1 # one\nb:\n  c: { d: '$x', e: 2 }\n  f: true\ng:\n- id: 4\n  h: 5\n- { id: 6 }\n");
        let found = ["a", "b.c.d", "b.c.e", "b.f", "g.0.h", "g.1.id"].map(|path| header.get(path).unwrap());
        assert_eq!(found, ["1", "$x", "2", "true", "5", "6"]);
        assert_eq!((header.get("f"), header.count("g")), (None, 2));
    }

    #[test]
    fn sets_values_and_makes_missing_keys() {
        let mut header = header("a:    1 # one\nb:\n    c: {}\nd:\n");
        for (path, value) in [("a", 2), ("b.c.x", 3), ("b.c.y.z", 4), ("b.e", 5), ("d.f", 6), ("g.h", 7)] {
            header.set(path, value);
        }
        assert_eq!(header.text, "a:    2 # one\nb:\n    c: { y: { z: 4 }, x: 3 }\n    e: 5\nd:\n  f: 6\ng:\n  h: 7\n");
    }

    #[test]
    fn numbers_stack_objects_and_shares_constants() {
        let mut function = Function::new("f");
        *function.header = header("stack: [ { id: 3, size: 1 } ]\nconstants:       []\n");
        assert_eq!([function.add_stack_object(8, 8), function.add_stack_object(4, 4)], [4, 5]);
        assert_eq!(["i8 1", "i8 2", "i8 1"].map(|text| function.add_pool_constant(text, 1)), [0, 1, 0]);
        assert_eq!(function.header.get("frameInfo.maxAlignment").unwrap(), "8");
        assert_eq!(function.header.get("stack.2.size").unwrap(), "4");
    }
}
