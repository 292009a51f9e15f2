//! The physical registers at the end of a stretch.
//!
//! Those that its effect lists must be the same. So must those that either side has written, since a test of a
//! legalizer leaves its results in registers that nothing reads; but there a routine may overwrite them afterwards.

use hashbrown::HashMap;

use super::Comparison;
use crate::semantics::state::{RegisterWrite, State, Stretch, is_model_register};

impl<'a, 't> Comparison<'a, 't> {
    pub(super) fn registers(&mut self, old: &'a Stretch<'t>, new: &'a Stretch<'t>) {
        let (wanted, got) = (self.wanted, self.got);
        let copies = new.writes.iter().filter(|write| !write.is_side_effect && !write.is_consumed);
        let copies: HashMap<&str, &RegisterWrite<'t>> = copies.map(|write| (&*write.name, write)).collect();
        let side_effects = new.writes.iter().filter(|write| write.is_side_effect);
        let side_effects: HashMap<String, u32> = side_effects.map(|it| (got.root_of(&it.name), it.time)).collect();
        let routine_follows = |side: &State<'t>, stretch: &Stretch<'t>, write: &RegisterWrite<'t>| {
            side.registers
                .last_routine(&side.root_of(&write.name), stretch.register_time)
                .is_some_and(|at| at > write.time)
        };
        let is_overwritten = |write: &RegisterWrite<'t>| {
            let root = got.root_of(&write.name);
            let has_side_effect = side_effects.get(&root).is_some_and(|&at| at > write.time);
            routine_follows(got, new, write) || has_side_effect && !got.registers.is_kept(&root)
        };

        let mut compared = HashMap::new();
        for write in old.last_writes() {
            let (name, bits) = (&*write.name, write.value.width());
            compared.insert(name, bits);
            match copies.get(name).filter(|copy| is_overwritten(copy)) {
                Some(copy) if !write.is_side_effect && copy.value.width() == bits => {
                    self.values(write.value, copy.value, || format!("${name}"));
                }
                _ if routine_follows(wanted, old, write) => {}
                _ => self.register(name, bits, old, new),
            }
        }
        for write in new.last_writes() {
            let (name, bits) = (&*write.name, write.value.width());
            let is_kept = !is_model_register(name) && got.registers.is_kept(&got.root_of(name));
            let matters = is_kept || !write.is_side_effect && !is_overwritten(write);
            if matters && compared.get(name).is_none_or(|&known| known < bits) {
                self.register(name, bits, old, new);
            }
        }
        for name in old.effect.iter().flat_map(|effect| &effect.registers) {
            // A register that the table does not describe is as wide as what was written to it.
            let is_described = !self.stage.conventions.hardware.register_parts(name).is_empty();
            let bits = compared.get(&**name).copied().filter(|_| !is_described);
            let start = self.checks.len();
            self.register(name, bits.unwrap_or_else(|| wanted.register_bits(name)), old, new);
            let root = got.root_of(name);
            let is_passed_on = !old.writes.iter().any(|write| got.root_of(&write.name) == root);
            if is_passed_on && got.registers.last_routine(&root, new.register_time).is_some() {
                self.doubt_since(start, &format!("the input keeps ${name} across an instruction that becomes a call"));
            }
        }
        if old.denormals != new.denormals {
            self.fail("the mode for denormals is left changed".into());
        }
    }

    fn register(&mut self, name: &str, bits: u32, old: &Stretch<'t>, new: &Stretch<'t>) {
        let got = self.got.registers.read(name, bits, new.register_time);
        let wanted = self.wanted.registers.read(name, bits, old.register_time);
        self.values(wanted, got, || format!("${name}"));
    }
}
