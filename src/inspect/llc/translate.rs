//! What `llc` shows of a target by translating a few lines of IR.

use super::{Llc, LlcError, Stage};
use crate::inspect::samples::Frame;
use crate::mir::{MirFile, Type};

/// The lines of the body of each function in a file, without the labels and the blank ones.
pub fn bodies(mir: &str) -> impl Iterator<Item = Vec<&str>> {
    mir.split("\nbody:").skip(1).map(|rest| {
        let lines = rest.lines().skip(1).take_while(|line| !line.starts_with("..."));
        lines.filter(|line| line.starts_with("    ") && !line.trim().is_empty()).collect()
    })
}

impl Llc {
    /// The MIR that its IR translator makes of a module, if it can.
    pub fn translate(&self, ir: &str) -> Result<Option<String>, LlcError> {
        let flags =
            ["-global-isel", "-global-isel-abort=1", "-stop-after=irtranslator", "-simplify-mir", "-", "-o", "-"];
        Ok(self.ask(&flags, ir)?.0.ok())
    }

    /// A frame around the first of these pointers through which `llc` can store, if it gets as far as assembly.
    pub fn frame(&self, pointers: &[Type]) -> Result<Option<Frame>, LlcError> {
        for &pointer in pointers {
            let ty = format!("ptr addrspace({})", pointer.address_space().unwrap_or(0));
            let ir = format!("define void @frame({ty} %p) {{\n  store volatile {ty} %p, {ty} %p\n  ret void\n}}\n");
            let Some(mir) = self.translate(&ir)? else { continue };
            let Ok(file) = MirFile::split(&mir) else { continue };
            let Some(Ok(legalized)) = self.run(Stage::Legalize, &file)?.pop() else { continue };
            let legalized = file.printed_module().collect::<String>() + &legalized;
            let Ok(file) = MirFile::split(&legalized) else { continue };
            if let [Ok(_)] = self.run(Stage::Finish, &file)?[..] {
                return Ok(around_store(&mir, pointer));
            }
        }
        Ok(None)
    }
}

fn around_store(mir: &str, pointer: Type) -> Option<Frame> {
    let (header, _) = mir.split_once("\nname:")?.1.split_once('\n')?.1.split_once("\nbody:")?;
    // These say what holds for the frame alone.
    let is_kept = |line: &&str| {
        !["noPhis", "registers:", "  - { id: ", "hasFakeUses"].iter().any(|it| line.starts_with(it))
            || line.contains("size:")
    };
    let lines = bodies(mir).next()?;
    let store = lines.iter().position(|line| line.contains("G_STORE"))?;
    let register = lines[store].split_whitespace().nth(1)?.split(['(', ',']).next()?;
    let joined = |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect();
    Some(Frame {
        header: joined(&header.lines().filter(is_kept).collect::<Vec<_>>()),
        prologue: joined(&lines[..store]),
        pointer: (register.to_owned(), pointer),
        epilogue: joined(&lines[store + 1..]),
    })
}
