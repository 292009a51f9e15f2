//! The YAML keys of a function other than its name, registers, live-ins and body.

use std::borrow::Cow;

use super::outline::{self, offset_in};
use super::{Function, Int, Opcode, Text, Type, VReg, float};

/// A function's header. It is kept as text, and printed back untouched except for what is set.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// Whole lines.
    pub(super) text: String,
    /// The entries of `registers` that say more than a class, as the fields after `class`.
    pub(super) register_notes: Vec<(VReg, Text)>,
    /// The entries that name an instruction by its position.
    pub(super) anchors: Vec<Anchor>,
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
    /// A collection is given as it is written.
    pub fn get(&self, path: &str) -> Option<Cow<'_, str>> {
        self.find(path).map(outline::scalar)
    }

    /// The number of items in the sequence at a dotted path.
    pub fn count(&self, path: &str) -> usize {
        self.find(path).map_or(0, |sequence| outline::items(sequence).count())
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
            let inside = &node[node.find(['{', '[']).map_or(0, |open| open + 1)..];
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

    /// The `id` of each item of a top-level sequence, with the item.
    pub(super) fn numbered(&self, key: &str) -> impl Iterator<Item = (u32, &str)> {
        let items = outline::items(self.find(key).unwrap_or_default());
        items.filter_map(|item| Some((outline::trim(outline::field(item, "id")?).parse().ok()?, item)))
    }

    /// The `id` above all those in a top-level sequence.
    pub fn next_id(&self, key: &str) -> u32 {
        self.numbered(key).map(|(id, _)| id.saturating_add(1)).max().unwrap_or(0)
    }

    /// Appends an item with the next free `id` to a top-level sequence.
    fn push_numbered(&mut self, key: &str, fields: &str) -> u32 {
        if self.find(key).is_none_or(outline::is_flow) {
            let items = outline::items(self.find(key).unwrap_or_default());
            let lines: String = items.map(|item| format!("\n  - {}", item.trim_ascii())).collect();
            self.set(key, "");
            let old = self.find(key).unwrap_or(&self.text);
            let start = offset_in(&self.text, old);
            self.text.replace_range(start..start + old.len(), &(lines + "\n"));
        }
        let id = self.next_id(key);
        let sequence = self.find(key).unwrap_or(&self.text);
        let indent = outline::items(sequence).next().map_or(2, |item| self.column_of(item) - 1);
        let end = offset_in(&self.text, sequence) + sequence.len();
        self.text.insert_str(end, &format!("{}- {{ id: {id}, {fields} }}\n", " ".repeat(indent)));
        id
    }
}

impl Function {
    /// Whether an earlier pass has given up on it.
    pub fn has_failed(&self) -> bool {
        self.header.get("failedISel").is_some_and(|value| value == "true")
    }

    /// Makes a stack object, and returns `N` of `%stack.N`.
    pub fn add_stack_object(&mut self, size_bytes: u64, align_bytes: u64) -> u32 {
        let largest = self.header.get("frameInfo.maxAlignment").and_then(|text| text.parse().ok());
        if largest.unwrap_or(0) < align_bytes {
            self.header.set("frameInfo.maxAlignment", align_bytes);
        }
        self.header.push_numbered("stack", &format!("size: {size_bytes}, alignment: {align_bytes}"))
    }

    /// Names a place among the arguments on the stack, and returns `N` of `%fixed-stack.N`.
    pub fn add_fixed_stack_object(&mut self, offset_bytes: u64, size_bytes: u64) -> u32 {
        self.header.push_numbered("fixedStack", &format!("offset: {offset_bytes}, size: {size_bytes}"))
    }

    /// The size and alignment of `%stack.N`, in bytes.
    pub fn stack_object(&self, id: u32) -> Option<(u64, u64)> {
        let (_, item) = self.header.numbered("stack").find(|&(each, _)| each == id)?;
        let number = |key| outline::trim(outline::field(item, key)?).parse().ok();
        Some((number("size").unwrap_or(0), number("alignment").unwrap_or(1)))
    }

    /// The bits, width and alignment in bytes of `%const.N`, if it is one integer or float.
    pub fn pool_constant(&self, id: u32) -> Option<(Int, u32, u64)> {
        let (_, item) = self.header.numbered("constants").find(|&(each, _)| each == id)?;
        let value = outline::scalar(outline::field(item, "value")?);
        let (ty, literal) = value.split_once(' ')?;
        let (pattern, bits) = match float::type_bits(ty) {
            Some(bits) => (float::parse(ty, literal)?.into(), bits),
            None => (literal.parse().ok()?, ty.strip_prefix('i')?.parse().ok()?),
        };
        let align = outline::field(item, "alignment").and_then(|text| outline::trim(text).parse().ok());
        Some((pattern, bits, align.unwrap_or(bits.div_ceil(8).into()))).filter(|_| (1..=Type::MAX_BITS).contains(&bits))
    }

    /// Puts an IR constant, such as `double 1.0`, into the constant pool, and returns `N` of `%const.N`.
    pub fn add_pool_constant(&mut self, ir_text: &str, align_bytes: u64) -> u32 {
        let says =
            |item, key, text: &str| outline::field(item, key).is_some_and(|found| outline::scalar(found) == text);
        let align = align_bytes.to_string();
        let is_same = |item| says(item, "value", ir_text) && says(item, "alignment", &align);
        let known = self.header.numbered("constants").find(|&(_, item)| is_same(item)).map(|(id, _)| id);
        known.unwrap_or_else(|| {
            self.header.push_numbered("constants", &format!("value: {}, alignment: {align}", outline::quote(ir_text)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        function.header = header("stack: [ { id: 3, size: 1 } ]\nconstants:       []\n");
        assert_eq!([function.add_stack_object(8, 8), function.add_stack_object(4, 4)], [4, 5]);
        assert_eq!(["i8 1", "i8 2", "i8 1"].map(|text| function.add_pool_constant(text, 1)), [0, 1, 0]);
        assert_eq!(function.header.get("frameInfo.maxAlignment").unwrap(), "8");
        assert_eq!(function.header.get("stack.2.size").unwrap(), "4");
    }
}
