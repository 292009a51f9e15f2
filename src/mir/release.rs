//! The releases of LLVM whose MIR can be read and printed.

use strum::{Display, EnumString};

use super::{Opcode, Traits};

/// A release of LLVM. It is parsed from its number, and displayed as that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_release)]
#[non_exhaustive]
pub enum Release {
    /// LLVM 22
    #[default]
    #[strum(serialize = "22")]
    Llvm22 = 22,
    /// LLVM 23
    #[strum(serialize = "23")]
    Llvm23 = 23,
}

fn unknown_release(text: &str) -> String {
    format!("LLVM `{text}` is not supported; give 22 or 23")
}

/// What LLVM 23 prints and LLVM 22 does not.
const SIGNS_OF_23: [&str; 4] = ["framePointerPolicy:", "_ZERO_POISON ", ":_(i32)", ":_(i64)"];

impl Release {
    /// Its major number.
    pub fn number(self) -> u8 {
        self as u8
    }

    /// The release that the name of a program such as `/usr/bin/llc-23` gives, if it gives one.
    pub fn of_program(path: &str) -> Option<Result<Release, String>> {
        let number = path.rsplit(['/', '\\']).next()?.trim_end_matches(".exe").strip_prefix("llc-")?;
        number.parse::<u32>().is_ok().then(|| number.parse())
    }

    /// The release that must have printed a file, if the text gives that away.
    pub fn of_text(text: &str) -> Option<Release> {
        let shows = |sign: &&str| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some();
        SIGNS_OF_23.iter().any(shows).then_some(Release::Llvm23)
    }

    /// Whether it has an opcode, by whatever name.
    pub fn has(self, opcode: Opcode) -> bool {
        self >= Release::Llvm23 || !opcode.is(Traits::SINCE_23)
    }

    /// What it calls an opcode.
    pub fn name_of(self, opcode: Opcode) -> &'static str {
        let renamed = Opcode::RENAMED_IN_23.iter().find(|&&(each, _)| self >= Release::Llvm23 && each == opcode);
        renamed.map_or(opcode.name(), |&(_, name)| name)
    }
}
