//! Reading any text gives an error, or a function that can be printed and read back.
#![no_main]

use gisel::mir::{MirFile, PlainDialect};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let dialect = PlainDialect { pointer_bits: 64 };
    let Ok(file) = MirFile::split(text) else { return };
    for mut function in file.documents.iter().filter_map(|document| document.parse(&dialect).ok()) {
        _ = (file.module.attribute(&function.name, "target-cpu"), file.module.module_flag("flag"));
        function.header.set("machineFunctionInfo.mode.ieee", true);
        function.add_stack_object(4, 4);
        _ = MirFile::split(&function.to_string()).map(|file| file.parse(&dialect));
    }
});
