//! `gisel llc`: the flags of `llc`.

use std::ffi::OsString;

use super::failure::{Failure, Outcome};
use super::flags::{CHANGE_NOTHING, Flags};
use super::legalize::legalize_files;
use super::output;
use super::target::{Request, load_table};
use crate::mir::Release;

const HELP: &str = "\
Legalize MIR under the flags of llc

Usage: gisel llc [FLAGS] -run-pass=legalizer [FILE] [-o OUT]

  -mtriple=T, -march=A, -mcpu=C, -mattr=+a,-b   The target. A function's \"target-cpu\" wins over -mcpu
  -run-pass=legalizer|none                      Legalize, or only read and print
  -global-isel-abort=0|1|2                      On failure: mark the function, stop, or mark it and warn
  -pass-remarks-missed=REGEX                    Give llc's remark for a marked function, if this matches gisel-legalize
  -simplify-mir                                 Leave out the successors that follow from the branches
  -o OUT                                        The output file [default: -]
  --target=TARGET                               A built-in table, or a folder of rules
  --llvm=22|23                                  The release, if the name of the program or the file does not give it
  --time, --jobs=N, --split-phis,               As for gisel legalize
  --verify-fixpoint

A value may also follow a space. Any other flag must be among the options of the target's table, or among these, which
change nothing:
  -O0 to -O3
  -x=mir
";

/// `called_as` is the release that the name of the program gives.
pub fn run(words: &[OsString], called_as: Option<Release>) -> Outcome {
    if words.iter().any(|word| ["-h", "-help", "--help"].iter().any(|flag| word == flag)) {
        let ignored: Vec<String> = CHANGE_NOTHING.iter().map(|flag| format!("  -{flag}\n")).collect();
        return output::print(&(HELP.to_owned() + &ignored.concat()));
    }
    if words.iter().any(|word| word == "-version" || word == "--version") {
        return output::print(concat!("gisel ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    let mut flags = Flags::parse(words.iter().cloned())?;
    flags.options.release = flags.options.release.or(called_as);
    if !flags.has_pass {
        return Err(Failure::usage("give -run-pass=legalizer or -run-pass=none: gisel runs no other part of llc"));
    }
    let [input, output] = [&flags.input, &flags.output].map(|path| path.clone().unwrap_or_else(|| "-".into()));
    let table = flags.table.as_deref().map(load_table).transpose()?;
    let request = Request { table, options: flags.options, as_llc: true, ..Request::default() };
    legalize_files(&[input], &output, request, flags.settings)
}
