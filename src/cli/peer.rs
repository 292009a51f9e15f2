//! Calling a real `llc` as a file's `RUN` line does.

use std::path::Path;

use super::input::Input;
use crate::inspect::llc::Llc;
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
