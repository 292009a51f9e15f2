//! Compiles the tables in `rules/`, so that a run reads no rule of theirs.

use std::error::Error;
use std::fmt::Write;
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

/// The parts of the library that the front end of the rule language needs.
#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "src/mir"]
mod mir {
    mod flags;
    mod opcode;
    mod predicate;
    mod suggest;
    mod types;

    pub(crate) use {flags::*, opcode::*, predicate::*, suggest::*, types::*};
}

#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "src/rules"]
mod rules {
    pub mod compile;
    mod program;
    mod triple;
}

use rules::compile::Compilation;
use rules::compile::layers::{Layers, rule_files};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut compiled = String::new();
    for name in tables_in("rules")? {
        let mut layers = Layers::new(&[], &[]).of_name(&format!("rules/{name}")).map_err(report)?;
        layers.iter_mut().flat_map(|layer| &mut layer.files).for_each(|file| file.path = file.path.replace('\\', "/"));
        let archive = out.join(&name);
        fs::write(&archive, Compilation::of(&layers).finish().map_err(report)?.archive())?;
        writeln!(compiled, "({name:?}, &Aligned(*include_bytes!({archive:?}))),")?;
    }
    fs::write(out.join("compiled.rs"), format!("&[{compiled}]"))?;
    fs::write(out.join("sources.rs"), library("rules")?)?;
    Ok(fs::write(out.join("released.rs"), library("src/rules/migrate/released")?)?)
}

fn tables_in(folder: &str) -> io::Result<Vec<String>> {
    let folders = fs::read_dir(folder)?.flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<String> = folders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Ok(names)
}

/// The expression for a `Library` of the tables in a folder.
fn library(folder: &str) -> Result<String, Box<dyn Error>> {
    let mut code = String::new();
    for name in tables_in(folder)? {
        writeln!(code, "({name:?}, &[")?;
        for file in rule_files(&Path::new(folder).join(&name))? {
            let shown = format!("rules/{name}/{}", file.file_name().unwrap_or_default().display());
            writeln!(code, "({shown:?}, include_str!({:?})),", path::absolute(&file)?)?;
        }
        code.push_str("]),\n");
    }
    Ok(format!("&[{code}]"))
}

fn report(errors: Vec<impl std::fmt::Display>) -> &'static str {
    errors.iter().for_each(|error| println!("cargo::error={error}"));
    "a table in rules/ has mistakes"
}
