//! Random functions on every family of CPUs must legalize, be legal, be a fixpoint and pass `verify`.

mod common;

use common::{gisel, outcome};
use gisel::rules::Table;

#[test]
fn random_functions() {
    for (name, release) in Table::built_in_names().flat_map(|name| [(name, "22"), (name, "23")]) {
        let folder = tempfile::tempdir().unwrap();
        let flags = ["--json", "--functions", "160", "--target", name, "--llvm", release, "--seed", release, "-o"];
        let fuzz = gisel().arg("fuzz").args(flags).arg(folder.path());
        let (status, output, errors) = outcome(fuzz);
        let reports = folder.path().read_dir().unwrap().map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap());
        assert_eq!(status, 0, "{errors}{}", reports.collect::<String>());
        let totals: serde_json::Value = output.parse().unwrap();
        assert!(totals["sound"].as_u64().unwrap() >= 140, "most must be checked: {totals}");
        // Without a solver, a few have no defined result on any input, or a freeze or a phi that cannot be matched.
        let reasons = || totals["unknown"].as_object().unwrap().keys();
        assert!(!reasons().any(|reason| reason.contains("known meaning")), "{totals}");
        assert!(reasons().filter(|reason| !reason.starts_with("no input that was tried")).count() <= 3, "{totals}");
    }
}

/// Functions on which a property once failed.
#[test]
fn past_findings() {
    let (_, verdicts, errors) =
        outcome(gisel().args(["verify", "tests/findings", "--quiet", "--solver-time=0", "--trials=100"]));
    assert!(verdicts.ends_with(" 0 refuted, 0 unknown, 0 skipped\n"), "{verdicts}{errors}");
    let paths = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/findings")).unwrap();
    let (status, _, errors) =
        outcome(gisel().args(["legalize", "--verify-fixpoint"]).args(paths.map(|it| it.unwrap().path())));
    assert_eq!(status, 0, "{errors}");
}
