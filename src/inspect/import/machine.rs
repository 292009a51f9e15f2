//! What a table says of a machine besides its rules: pointers, byte order, and the instructions that return.

use std::collections::{BTreeMap, BTreeSet};

use crate::inspect::llc::{Llc, LlcError, bodies};
use crate::mir::{Dialect, Flags, Release, Type};

/// The ways to leave a function. Each is translated alone, since `llc` may fail on any.
const EXITS: [&str; 5] = [
    "define void @f() {\n  ret void\n}\n",
    "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n",
    "define i32 @f(i32 %x, i32 %y) noinline optnone {\n  ret i32 %y\n}\n",
    "declare dso_local void @g()\ndefine void @f() {\n  tail call void @g()\n  ret void\n}\n",
    "define void @f(ptr %g) {\n  tail call void %g()\n  ret void\n}\n",
];

pub struct Machine {
    pub release: Release,
    pub is_big_endian: bool,
    /// The width of a pointer and of its index, by address space.
    pub pointers: BTreeMap<u32, (u32, u32)>,
    /// The target opcodes after which control does not go on.
    pub exits: BTreeSet<String>,
}

impl Machine {
    pub fn ask(llc: &Llc) -> Result<Machine, LlcError> {
        let mut machine = Machine {
            release: llc.nearest_release()?,
            is_big_endian: false,
            pointers: [(0, (64, 64))].into(),
            exits: BTreeSet::new(),
        };
        let (empty, _) = llc.ask(&["-run-pass=none", "-x=mir", "-", "-o", "-"], "---\nname: f\n...\n")?;
        let empty = empty.map_err(|complaint| llc.error(&complaint.to_string()))?;
        let layout = empty.split("target datalayout = \"").nth(1).and_then(|rest| rest.split('"').next());
        layout.unwrap_or_default().split('-').for_each(|entry| machine.read_layout(entry));

        for ir in EXITS {
            // The IR translator refuses some targets that have a legalizer. The older selector returns in the same way.
            let selected = || Ok(llc.ask(&["-stop-after=finalize-isel", "-", "-o", "-"], ir)?.0.ok());
            let mir = llc.translate(ir)?.map_or_else(selected, |mir| Ok(Some(mir)))?.unwrap_or_default();
            let last = bodies(&mir).next().and_then(|lines| lines.last()?.split_whitespace().next());
            let is_name = |name: &&str| name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
            machine.exits.extend(last.filter(is_name).map(str::to_owned));
        }
        Ok(machine)
    }

    /// `E`, or `pSPACE:WIDTH:ALIGNMENT:PREFERRED:INDEX`, where letters may stand before the space.
    fn read_layout(&mut self, entry: &str) {
        self.is_big_endian |= entry == "E";
        let fields = entry.trim_start_matches(char::is_alphabetic).split(':');
        let numbers: Vec<u32> = fields.map(|field| field.parse().unwrap_or(0)).collect();
        if let (true, &[space, bits, ref rest @ ..]) = (entry.starts_with('p'), &numbers[..]) {
            self.pointers.insert(space, (bits, rest.get(2).copied().unwrap_or(bits)));
        }
    }

    pub fn pointer_types(&self) -> Vec<Type> {
        self.pointers.iter().map(|(&space, &(bits, _))| Type::pointer(space, bits)).collect()
    }
}

impl Dialect for Machine {
    fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointers.get(&address_space).unwrap_or(&self.pointers[&0]).0
    }

    fn release(&self) -> Release {
        self.release
    }

    fn target_flags(&self, _: &str) -> Flags {
        Flags::empty()
    }
}
