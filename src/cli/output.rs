//! Writing results. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::builder::styling::{AnsiColor, Style};
use tempfile::TempPath;

use super::failure::{Failure, Outcome};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTE: Style = AnsiColor::Yellow.on_default();
pub const STRONG: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Where a result goes. Dropped without [`Output::finish`], it leaves a file as it was.
pub struct Output {
    name: String,
    writer: BufWriter<Box<dyn Write + Send>>,
    /// The file being written, and the one that it will replace.
    staged: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// `-` is the standard output.
    pub fn create(path: &Path) -> Outcome<Output> {
        let is_stdout = path == Path::new("-");
        let name = if is_stdout { "the standard output".into() } else { path.display().to_string() };
        let opened = if is_stdout { Ok((Box::new(io::stdout()) as _, None)) } else { open(path) };
        let (writer, staged) = opened.map_err(|error| Failure::io("write", &name, error))?;
        Ok(Output { name, writer: BufWriter::with_capacity(1 << 15, writer), staged })
    }

    pub fn write(&mut self, text: &str) -> Outcome {
        self.writer.write_all(text.as_bytes()).map_err(|error| Failure::io("write", &self.name, error))
    }

    pub fn finish(mut self) -> Outcome {
        let replace = |(staged, path): (TempPath, PathBuf)| staged.persist(path).map_err(|failure| failure.error);
        let done = self.writer.flush().and_then(|()| self.staged.take().map_or(Ok(()), replace));
        done.map_err(|error| Failure::io("write", &self.name, error))
    }
}

type Opened = (Box<dyn Write + Send>, Option<(TempPath, PathBuf)>);

fn open(path: &Path) -> io::Result<Opened> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe cannot be replaced.
        return Ok((Box::new(File::create(path)?), None));
    }
    let path = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(Path::new("."));
    let (file, staged) =
        tempfile::Builder::new().prefix(".gisel").make_in(folder, |path| File::create_new(path))?.into_parts();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    Ok((Box::new(file), Some((staged, path))))
}

/// Prints to the standard output, without colours unless that is a terminal that wants them.
pub fn print(text: &str) -> Outcome {
    anstream::stdout().write_all(text.as_bytes()).map_err(|error| Failure::io("write", "the standard output", error))
}

/// Prints a value on one line.
pub fn print_json(value: &serde_json::Value) -> Outcome {
    print(&format!("{value}\n"))
}

pub fn coloured_diff(lines: &[String]) -> String {
    let coloured = |line: &String| {
        let style = match line.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => Style::new(),
        };
        format!("{style}{line}{style:#}\n")
    };
    lines.iter().map(coloured).collect()
}
