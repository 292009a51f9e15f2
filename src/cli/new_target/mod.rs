//! `gisel new-target`: write the folder that a new table starts from.

use std::fs;
use std::path::{Path, PathBuf};

use super::failure::{Failure, Outcome};
use super::output;

/// The files to write, in which `NAME` stands for the target's name.
const FILES: [(&str, &str); 2] =
    [("target.yaml", include_str!("target.yaml")), ("tests/add.mir", include_str!("add.mir"))];

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel new-target rules/toy")]
pub struct Arguments {
    /// The folder to make. Its last part names the target and its triple
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

/// The name of the target that a new folder holds.
pub fn name_of(folder: &Path) -> Outcome<&str> {
    let is_word = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let name = folder.file_name().and_then(|name| name.to_str()).filter(is_word);
    name.ok_or_else(|| Failure::usage("a target's name is a letter, and then letters, digits or `_`"))
}

/// The folder as `--target` takes it. A bare name could be taken for that of a built-in table.
pub fn as_target(folder: &Path) -> String {
    format!("{}{}", if folder.components().count() == 1 { "./" } else { "" }, folder.display())
}

pub fn run(Arguments { folder }: Arguments) -> Outcome {
    let name = name_of(&folder)?;
    for path in [folder.clone(), folder.join("tests")] {
        fs::create_dir(&path).map_err(|error| Failure::io("create", path.display(), error))?;
    }
    for (file, text) in FILES {
        let path = folder.join(file);
        fs::write(&path, text.replace("NAME", name)).map_err(|error| Failure::io("write", path.display(), error))?;
    }
    let target = as_target(&folder);
    output::print(&format!(
        "Wrote {target}. Edit target.yaml, and then:\n  gisel check --target {target}\n  \
         gisel test --update --target {target} {target}/tests\n  gisel verify --target {target} {target}/tests\n"
    ))
}
