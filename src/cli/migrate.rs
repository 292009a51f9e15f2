//! `gisel migrate`: rewrite a table in the current format.

use std::path::{Path, PathBuf};

use super::failure::{Failure, Outcome};
use super::output::{self, Output};
use crate::mir::Errors;
use crate::rules::editor::FORMAT;
use crate::rules::migrate;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel migrate rules/toy")]
pub struct Arguments {
    /// The folder of the table. Its files are rewritten in place, and keep their comments
    folder: PathBuf,
}

pub fn run(Arguments { folder }: Arguments) -> Outcome {
    if !folder.is_dir() {
        return Err(Failure::usage(format!("{} is not a folder", folder.display())));
    }
    // A bare name could be taken for that of a built-in table.
    let files = migrate::folder(&Path::new(".").join(&folder).display().to_string()).map_err(Errors::from)?;
    if files.is_empty() {
        return output::print(&format!("{} is in format {FORMAT} already\n", folder.display()));
    }
    // All files are written before any is replaced, since half a migration is a table of neither format.
    let prepare = |(path, text): &(String, String)| {
        Output::create(Path::new(path)).and_then(|mut output| output.write(text).map(|()| output))
    };
    files.iter().map(prepare).collect::<Outcome<Vec<_>>>()?.into_iter().try_for_each(Output::finish)?;
    output::print(&files.iter().map(|(path, _)| format!("wrote {path}\n")).collect::<String>())
}
