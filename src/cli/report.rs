//! A function that fails, as a file that is ready to send.

use std::path::Path;

use crate::inspect::{Case, Fault, Judge, Symptom};
use crate::rules::{Table, TargetOptions};

/// Whose legalizer is at fault, and how to call it.
pub struct Accused<'a> {
    /// The `llc`, or else it is ours.
    pub program: Option<&'a Path>,
    /// What `--target` was, if it must be given again.
    pub table: Option<&'a str>,
    pub options: &'a TargetOptions,
    /// Flags beyond the options.
    pub flags: Vec<String>,
}

/// Text that a shell takes as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./+,=".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub fn heading(fault: Fault) -> &'static str {
    match fault {
        Fault::Wrong => "The result is wrong",
        Fault::Poison => "The result is poison where the input is not",
        Fault::Invalid => "The result is invalid",
        Fault::Crash => "The legalizer crashes",
        Fault::Hang => "The legalizer hangs",
        Fault::Cycle => "The rules go in a cycle",
        Fault::Fixpoint => "The result is no fixpoint",
        _ => "The legalizer gives up",
    }
}

impl Accused<'_> {
    /// Each with a space after it.
    pub fn flags(&self) -> String {
        let TargetOptions { triple, cpu, features, options, .. } = self.options;
        // A folder is named in full, since the report is kept in another.
        let table = self.table.filter(|_| self.program.is_none()).map(|name| match std::fs::canonicalize(name) {
            Ok(folder) if !Table::built_in_names().any(|it| it == name) => format!("--target={}", folder.display()),
            _ => format!("--target={name}"),
        });
        let named =
            [("mtriple", triple), ("mcpu", cpu), ("mattr", features)].into_iter().filter(|(_, it)| !it.is_empty());
        let flags = named.chain(options.iter().map(|(name, value)| (name.as_str(), value)));
        let flags = table.into_iter().chain(flags.map(|(name, value)| format!("-{name}={value}")));
        let release = self.options.release.filter(|_| self.program.is_none()).map(|it| format!("--llvm={it}"));
        flags.chain(release).chain(self.flags.iter().cloned()).map(|flag| shell_word(&flag) + " ").collect()
    }

    fn command(&self, own_flags: &str) -> String {
        let program = self.program.and_then(Path::file_name).map(|name| shell_word(&name.to_string_lossy()));
        let command = format!(
            "{} {}{own_flags}-run-pass=legalizer %s -o -",
            program.as_deref().unwrap_or("gisel llc"),
            self.flags()
        );
        command.replace(char::is_control, " ")
    }

    /// The case under its `RUN` line and an account of what goes wrong.
    pub fn report(&self, judge: &Judge, case: &Case, symptom: &Symptom) -> String {
        let checks_fixpoint = judge.llc.is_none() && symptom.fault == Fault::Fixpoint;
        let own_flags = [("--split-phis ", judge.splits_phis), ("--verify-fixpoint ", checks_fixpoint)];
        let own_flags: String =
            own_flags.into_iter().filter_map(|(flag, is_needed)| is_needed.then_some(flag)).collect();
        // `lit` would run whatever follows that keyword.
        let comment = |line: &str| format!("#   {}\n", line.replace("RUN:", "RUN :"));
        let account: String = symptom.lines.iter().flat_map(|text| text.lines()).map(comment).collect();
        format!("# RUN: {}\n#\n# {}:\n{account}{}", self.command(&own_flags), heading(symptom.fault), case.text())
    }
}
