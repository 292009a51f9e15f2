//! Target triples, read as LLVM normalizes them: a part may be left out or stand out of place, and has many spellings.

use std::fmt;

use strum::{EnumString, IntoStaticStr, VariantNames};

/// An operating system. Those that no table knows are named too, so that none is taken for a vendor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "each is named after its word in a triple")]
#[rustfmt::skip]
#[non_exhaustive]
pub enum Os {
    /// Bare metal.
    #[default]
    None,
    /// macOS, by either of its names.
    Darwin,
    Ios, Tvos, Watchos, Xros, Bridgeos, Driverkit,
    Linux, Freebsd, Kfreebsd, Netbsd, Openbsd, Dragonfly, Windows, Uefi,
    Amdhsa, Amdpal, Mesa3d, Cuda, Nvcl, Vulkan, Shadermodel, Chipstar,
    Aix, Cheriotrtos, Elfiamcu, Emscripten, Firmware, Fuchsia, Haiku, Hermit, Hurd, Liteos, Lv2, Managarm, Nacl, Ps4, Ps5,
    Qurt, Rtems, Serenity, Solaris, Wasi, Wasip, Zos,
    /// A word that LLVM does not know either.
    Other,
}

/// A C library or an ABI.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "each is named after its word in a triple")]
#[rustfmt::skip]
#[non_exhaustive]
pub enum Environment {
    /// The triple names none.
    #[default]
    None,
    Gnu, Gnuabi64, Gnuabin32, Gnueabi, Gnueabihf, Gnux32, GnuIlp32,
    Musl, Muslabi64, Muslabin32, Musleabi, Musleabihf, Muslx32,
    Android, Eabi, Eabihf, Msvc, Itanium, Cygnus, Coreclr, Simulator, Macabi, Code16, Llvm, Mlibc, Ohos, Opencl, Pauthtest,
    /// Any other word.
    Other,
}

/// The format of object files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "each is named after its word in a triple")]
#[rustfmt::skip]
#[non_exhaustive]
pub enum ObjectFormat { Elf, Macho, Coff, Xcoff, Goff, Wasm, Spirv }

/// What a triple says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triple {
    /// The first part, as it is written. A table lists the spellings that it serves.
    pub architecture: String,
    /// `unknown` if there is none.
    pub vendor: String,
    /// The operating system.
    pub os: Os,
    /// Its major and minor version, or Android's API level; zeros if there is none.
    pub version: (u32, u32),
    /// The environment.
    pub environment: Environment,
    /// The format that the triple names, or else that of its operating system.
    pub object_format: ObjectFormat,
}

impl Triple {
    /// Reads any text. What is not understood becomes [`Os::Other`] or [`Environment::Other`].
    pub fn parse(text: &str) -> Triple {
        let mut parts = text.split('-');
        let architecture = parts.next().unwrap_or_default().to_owned();
        let (mut vendor, mut system, mut stated_environment, mut format) = ("unknown", None, None, None);
        for (position, part) in parts.enumerate().filter(|(_, part)| !["", "unknown", "none"].contains(part)) {
            if let (None, Some(found)) = (&system, read_system(part)) {
                system = Some(found);
            } else if let (None, Some(found)) = (stated_environment, read_environment(part)) {
                stated_environment = Some(found);
            } else if let Ok(found) = part.parse() {
                format = Some(found);
            } else if position == 0 || ["apple", "pc", "amd"].contains(&part) {
                vendor = part;
            } else if system.is_none() && position == 1 {
                system = Some((Os::Other, (0, 0), Environment::None));
            } else {
                stated_environment = Some((Environment::Other, (0, 0)));
            }
        }
        let (os, os_version, usual_environment) = system.unwrap_or_default();
        let (environment, level) = stated_environment.unwrap_or((usual_environment, (0, 0)));
        let version = if environment == Environment::Android { level } else { os_version };
        let object_format = format.unwrap_or(os.object_format());
        Triple { architecture, vendor: vendor.to_owned(), os, version, environment, object_format }
    }

    /// Whether its object files are those that its operating system usually has.
    pub fn has_usual_format(&self) -> bool {
        self.object_format == self.os.object_format()
    }
}

/// `architecture-vendor-os`, and `-environment` if there is one.
impl fmt::Display for Triple {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{}-{}", self.architecture, self.vendor, <&str>::from(self.os))?;
        if self.environment == Environment::None { Ok(()) } else { write!(out, "-{}", <&str>::from(self.environment)) }
    }
}

impl Os {
    fn object_format(self) -> ObjectFormat {
        match self {
            Os::Darwin | Os::Ios | Os::Tvos | Os::Watchos | Os::Xros | Os::Bridgeos | Os::Driverkit => {
                ObjectFormat::Macho
            }
            Os::Windows | Os::Uefi => ObjectFormat::Coff,
            Os::Aix => ObjectFormat::Xcoff,
            Os::Zos => ObjectFormat::Goff,
            _ => ObjectFormat::Elf,
        }
    }
}

/// A word, and the version at its end.
fn split_version(part: &str) -> (&str, (u32, u32)) {
    let word = part.trim_end_matches(|each: char| each.is_ascii_digit() || each == '.');
    let mut numbers = part[word.len()..].split('.').map(|number| number.parse().unwrap_or(0));
    (word, (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
}

/// The operating system, its version, and the environment that its name implies.
fn read_system(part: &str) -> Option<(Os, (u32, u32), Environment)> {
    let (word, version) = split_version(part);
    let plain = |os, version| Some((os, version, Environment::None));
    match word {
        "win" | "windows" => Some((Os::Windows, (0, 0), Environment::Msvc)),
        "mingw" => Some((Os::Windows, (0, 0), Environment::Gnu)),
        "cygwin" | "msys" => Some((Os::Windows, (0, 0), Environment::Cygnus)),
        "macos" | "macosx" => plain(Os::Darwin, version),
        // The number is the kernel's: Darwin 10 is macOS 10.6, and Darwin 20 is macOS 11.
        "darwin" if version.0 < 20 => plain(Os::Darwin, (10, version.0.saturating_sub(4))),
        "darwin" => plain(Os::Darwin, (version.0 - 9, 0)),
        "visionos" => plain(Os::Xros, version),
        _ => part.parse().map_or_else(|_| plain(word.parse().ok()?, version), |os| plain(os, (0, 0))),
    }
}

fn read_environment(part: &str) -> Option<(Environment, (u32, u32))> {
    match (part.parse(), split_version(part)) {
        (Ok(environment), _) => Some((environment, (0, 0))),
        (_, ("androideabi", level)) => Some((Environment::Android, level)),
        (_, (word, version)) => Some((word.parse().ok()?, version)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn puts_each_part_in_its_place() {
        for (written, normal) in [
            ("toy", "toy-unknown-none"),
            ("toy--", "toy-unknown-none"),
            ("toy-amdhsa", "toy-unknown-amdhsa"),
            ("toy-mesa-mesa3d", "toy-mesa-mesa3d"),
            ("toy-linux-gnu", "toy-unknown-linux-gnu"),
            ("toy-none-linux-gnu_ilp32", "toy-unknown-linux-gnu_ilp32"),
            ("toy-gnu-linux", "toy-unknown-linux-gnu"),
            ("toy-eabi", "toy-unknown-none-eabi"),
            ("toy-esp-elf", "toy-esp-none"),
            ("toy-w64-mingw32", "toy-w64-windows-gnu"),
            ("toy-pc-win32", "toy-pc-windows-msvc"),
            ("toy-pc-windows-msvc19.29", "toy-pc-windows-msvc"),
            ("toy-cygwin", "toy-unknown-windows-cygnus"),
            ("toy-fuchsia", "toy-unknown-fuchsia"),
            ("toy-scei-ps4", "toy-scei-ps4"),
            ("toy-pc-plan9", "toy-pc-other"),
            ("toy-linux-uclibc", "toy-unknown-linux-other"),
        ] {
            assert_eq!(Triple::parse(written).to_string(), normal, "{written}");
        }
    }

    #[test]
    fn reads_versions_and_formats() {
        let version = |text| Triple::parse(text).version;
        let triples = ["t-apple-macosx10.15.2", "t-apple-darwin10", "t-darwin23", "t-apple-ios7", "t-linux-android29"];
        assert_eq!(triples.map(version), [(10, 15), (10, 6), (14, 0), (7, 0), (29, 0)]);
        let formats = ["t-apple", "t-ios", "t-uefi", "t-none-macho"].map(|text| Triple::parse(text).object_format);
        assert_eq!(formats, [ObjectFormat::Elf, ObjectFormat::Macho, ObjectFormat::Coff, ObjectFormat::Macho]);
        assert!(!Triple::parse("t-pc-windows-msvc-elf").has_usual_format());
    }
}
