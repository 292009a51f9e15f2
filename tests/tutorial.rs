//! Follows docs/add-a-target.md step by step, and starts a target with `gisel new-target`.

mod common;

use std::fs;
use std::path::Path;

use common::{gisel, outcome};

const TUTORIAL: &str = include_str!("../docs/add-a-target.md");

/// Runs a line that starts with `gisel`, which must succeed, and gives its output.
fn run(line: &str, folder: &Path) -> String {
    let quoted_parts = line.split('\'').enumerate();
    let words =
        quoted_parts.flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
    let (status, output, errors) = outcome(gisel().current_dir(folder).args(words.skip(1)));
    assert_eq!(status, 0, "{line}\n{output}{errors}");
    output
}

#[test]
fn the_tutorial_works_in_under_100_lines() {
    let folder = tempfile::tempdir().unwrap();
    let (mut rule_lines, mut commands, mut output) = (0, 0, String::new());
    let sections: Vec<&str> = TUTORIAL.split("```").collect();
    for pair in sections.chunks_exact(2) {
        match pair[1].split_once('\n').unwrap() {
            ("yaml", text) => {
                let name = pair[0].rsplit('`').nth(1).unwrap();
                let path = folder.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text).unwrap();
                rule_lines += if name.ends_with(".yaml") { text.lines().count() } else { 0 };
            }
            ("sh", text) => {
                text.lines().for_each(|line| output = run(line, folder.path()));
                commands += text.lines().count();
            }
            (_, expected) => assert_eq!(output, expected),
        }
    }
    assert!((1..100).contains(&rule_lines), "{rule_lines} lines of rules");
    assert_eq!(commands, 6);
}

#[test]
fn a_new_target_passes_the_commands_that_it_suggests() {
    let folder = tempfile::tempdir().unwrap();
    let advice = run("gisel new-target fresh", folder.path());
    let commands: Vec<&str> = advice.lines().skip(1).collect();
    assert_eq!(commands.len(), 3);
    commands.iter().for_each(|line| drop(run(line, folder.path())));
}

#[test]
fn new_target_keeps_an_existing_folder_and_refuses_a_bad_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("taken")).unwrap();
    for name in ["taken", "two words"] {
        let (status, _, errors) = outcome(gisel().current_dir(folder.path()).args(["new-target", name]));
        assert_ne!(status, 0, "{name}: {errors}");
    }
    assert_eq!(fs::read_dir(folder.path().join("taken")).unwrap().count(), 0);
}
