//! Writing results. A file is replaced whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::builder::styling::{AnsiColor, Style};

use super::destination::{self, Delivery, Worth};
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
    delivery: Delivery,
}

impl Output {
    /// `-` is the standard output.
    pub fn create(path: &Path) -> Outcome<Output> {
        let is_stdout = path == Path::new("-");
        let name = if is_stdout { "the standard output".into() } else { path.display().to_string() };
        let (writer, delivery): (Box<dyn Write + Send>, _) = if is_stdout {
            (Box::new(io::stdout()), Delivery::Direct)
        } else {
            let (file, delivery) = destination::open(path).map_err(|error| Failure::io("write", &name, error))?;
            (Box::new(file), delivery)
        };
        Ok(Output { name, writer: BufWriter::with_capacity(1 << 15, writer), delivery })
    }

    pub fn write(&mut self, text: &str) -> Outcome {
        written(&self.name, self.writer.write_all(text.as_bytes()))
    }

    pub fn finish(self) -> Outcome {
        self.finish_as(Worth::Original)
    }

    pub fn finish_as(mut self, worth: Worth) -> Outcome {
        written(&self.name, self.writer.flush().and_then(|()| self.delivery.finish(worth)))
    }
}

/// A reader that has gone away, as `head` does, is no error. The command goes on, since its exit status and the files
/// that it writes must not depend on who listens.
fn written(name: &str, result: io::Result<()>) -> Outcome {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::io("write", name, error)),
        _ => Ok(()),
    }
}

/// Prints to the standard output, without colours unless that is a terminal that wants them.
pub fn print(text: &str) -> Outcome {
    written("the standard output", anstream::stdout().write_all(text.as_bytes()))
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
