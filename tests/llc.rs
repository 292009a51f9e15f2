//! Running `llc` on batches of functions.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use gisel::inspect::llc::{Complaint, Llc, Stage, machine_instructions};
use gisel::mir::MirFile;
use gisel::rules::TargetOptions;

fn function(name: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!("---\nname: {name}\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n")
}

#[test]
fn a_silent_crash_or_hang_costs_only_its_own_function() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("llc");
    let script = "#!/bin/sh\ninput=$(cat)\n\
        case $input in *crashes*) exit 139;; *hangs*) while :; do :; done;; esac\nprintf '%s\\n' \"$input\"\n";
    std::fs::write(&program, script).unwrap();
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let text = ["a", "crashes", "b", "hangs", "c"].map(|name| function(name, "")).concat();
    let replies = Llc::new(program, &TargetOptions::default()).run(Stage::Legalize, &MirFile::split(&text).unwrap());
    let (kept, crashed) = (|name| Ok(function(name, "")), Err(Complaint::Crashed("llc crashes".into())));
    assert_eq!(replies.unwrap(), [kept("a"), crashed, kept("b"), Err(Complaint::Hung), kept("c")]);
}

#[test]
#[ignore = "needs llc-22"]
fn each_function_gets_its_own_assembly_or_complaint() {
    let sum = "liveins: $w0\n%0:_(s32) = COPY $w0\n%1:_(s32) = G_ADD %0, %0\n$w0 = COPY %1\nRET_ReallyLR implicit $w0";
    let bodies = [sum.to_owned(), sum.replace("G_ADD", "G_NONE"), sum.replace("G_ADD", "G_FREM"), sum.to_owned()];
    let names = ["a", "b", "c", "d"];
    let module = names.map(|name| format!("  define void @{name}() {{ unreachable }}\n")).concat();
    let functions: String = names.iter().zip(&bodies).map(|(name, body)| function(name, body)).collect();
    let text = format!("--- |\n{module}...\n{functions}");
    let llc = Llc::new("llc-22", &TargetOptions { triple: "aarch64".into(), ..TargetOptions::default() });
    assert_eq!(llc.release().unwrap(), 22);
    let replies = llc.run(Stage::Finish, &MirFile::split(&text).unwrap()).unwrap();
    let [Ok(first), Err(Complaint::Invalid(_)), Err(Complaint::Refused(why)), Ok(last)] = &replies[..] else {
        panic!("{replies:?}")
    };
    assert!(why.contains("G_FREM"), "{why}");
    assert_eq!([first, last].map(|assembly| machine_instructions(assembly).count()), [2, 2]);

    let wrong = Llc::new("llc-22", &TargetOptions { triple: "nothing".into(), ..TargetOptions::default() });
    assert!(wrong.run(Stage::Legalize, &MirFile::split(&text).unwrap()).is_err());
}
