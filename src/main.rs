//! The `gisel` program.

// As `-static-libgcc` does. Loading the shared unwinder takes a tenth of a run on a small file.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    gisel::run_program()
}
