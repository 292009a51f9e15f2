//! The `gisel` program.

fn main() -> std::process::ExitCode {
    gisel::cli::main()
}
