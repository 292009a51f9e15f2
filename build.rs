//! Reads the tables in `rules/` at build time, so that a built-in table costs no YAML parsing at start-up.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[allow(dead_code, reason = "the library uses the rest")]
#[path = "src/rules/source.rs"]
mod source;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut folders: Vec<PathBuf> = fs::read_dir("rules")?.flatten().map(|entry| entry.path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();

    let mut code = String::from("&[\n");
    for folder in folders {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        writeln!(code, "({name:?}, &[")?;
        for file in source::read_folder(&folder).map_err(|errors| format!("{}", errors[0]))? {
            let source::SourceFile { path, text, entries, items } = file;
            let path = path.replace('\\', "/");
            writeln!(code, "SourceFile {{ path: Borrowed({path:?}), text: Borrowed({text:?}),")?;
            writeln!(code, "entries: Borrowed(&{entries:?}), items: Borrowed(&{items:?}) }},")?;
        }
        code.push_str("]),\n");
    }
    code.push_str("]\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in.rs"), code)?)
}
