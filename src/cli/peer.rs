//! Calling a real `llc` as a file's `RUN` line does.

use std::path::Path;

use hashbrown::HashMap;

use super::failure::{Failure, Outcome};
use super::input::{Input, Source};
use crate::inspect::llc::{Complaint, Llc, Stage};
use crate::rules::TargetOptions;

/// The flags that bear on what `llc`'s legalizer does, those that no table knows included.
pub struct Peer {
    pub options: TargetOptions,
    pub flags: Vec<String>,
}

impl Peer {
    /// With the triple, CPU and features of `target`.
    pub fn of(input: &Input<'_>, target: &TargetOptions) -> Peer {
        let flags = input.flags();
        Peer { options: TargetOptions { options: flags.options.options, ..target.clone() }, flags: flags.only_for_llc }
    }

    pub fn llc(&self, program: &Path) -> Llc {
        self.flags.iter().fold(Llc::new(program, &self.options), |llc, flag| llc.with_flag(flag))
    }
}

/// What an `llc` makes of a file under one `RUN` line.
pub struct Results {
    /// The functions that it legalizes.
    pub source: Source,
    /// Why it gives nothing for the others, by their names.
    pub complaints: HashMap<String, Complaint>,
}

impl Results {
    pub fn of(input: &Input<'_>, program: &Path) -> Outcome<Results> {
        let (llc, name) = (Peer::of(input, input.targets.options()).llc(program), &input.source.name);
        let failure = |error| Failure::refused(format!("{name}: {error}"));
        let (mut text, mut complaints) = (llc.printed_module(&input.file).map_err(failure)?, HashMap::new());
        for (document, reply) in
            input.file.documents.iter().zip(llc.run(Stage::Legalize, &input.file).map_err(failure)?)
        {
            match reply {
                Ok(function) => text += &function,
                Err(complaint) => _ = complaints.insert(document.name().into_owned(), complaint),
            }
        }
        Ok(Results { source: Source { name: format!("llc's result for {name}"), text: text.into() }, complaints })
    }
}
