//! The `gisel` program.

// As `-static-libgcc` does. Loading the shared unwinder takes a tenth of a run on a small file.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// All that the dependencies take from the C library's mathematics, which would cost as much again to load.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod mathematics {
    #[unsafe(no_mangle)]
    extern "C" fn exp2(x: f64) -> f64 {
        libm::exp2(x)
    }

    #[unsafe(no_mangle)]
    extern "C" fn pow(x: f64, y: f64) -> f64 {
        libm::pow(x, y)
    }
}

fn main() -> std::process::ExitCode {
    gisel::run_program()
}
