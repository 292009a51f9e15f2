//! Turning a change of MIR into the change of the final code.

use std::path::Path;

use crate::cli::failure::{Failure, Outcome};
use crate::cli::input::Input;
use crate::inspect::Version;
use crate::inspect::llc::{Llc, Stage};
use crate::mir::MirFile;

/// The same versions as assembly. Each is that of the input's function of the same name.
pub fn finish(program: &Path, input: &Input<'_>, versions: Vec<(&str, &mut Version)>) -> Outcome {
    let mut text: String = input.file.printed_module().collect();
    if input.targets.overrides_cpu() {
        // In `llc`, a function's own CPU would win.
        text = text.replace("\"target-cpu\"=", "\"overridden-cpu\"=");
    }
    let mut wanted: Vec<_> = versions.into_iter().filter(|(_, version)| version.output.is_ok()).collect();
    text.extend(wanted.iter().flat_map(|(_, version)| &version.output).map(ToString::to_string));
    let names: hashbrown::HashSet<&str> = wanted.iter().map(|&(name, _)| name).collect();
    let others = input.file.documents.iter().filter(|document| !names.contains(&*document.name()));
    others.for_each(|document| document.print(&mut text));

    let file = MirFile::split(&text).map_err(|error| Failure::refused(error.message))?;
    let replies = Llc::new(program, input.targets.options()).run_first(Stage::Finish, &file, wanted.len())?;
    wanted.iter_mut().zip(replies).for_each(|((_, version), reply)| version.assembly = Some(reply));
    Ok(())
}
