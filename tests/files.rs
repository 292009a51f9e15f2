//! No command loses a file or a failure.
#![cfg(unix)]

mod common;

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use common::{file_of, gisel, outcome};
use pretty_assertions::assert_eq;

const MULTIPLY: &str =
    "%0:_(s32) = COPY $vgpr0\n%1:_(s16) = G_TRUNC %0\n%2:_(s16) = G_MUL %1, %1\nS_NOP 0, implicit %2";

fn run_line(cpu: &str) -> String {
    format!("# RUN: llc -mtriple=amdgcn -mcpu={cpu} -run-pass=legalizer %s -o -\n")
}

/// A test whose result on `tahiti` differs from that on `fiji`.
fn test_on(cpus: &[&str]) -> String {
    cpus.iter().copied().map(run_line).collect::<String>() + &file_of(MULTIPLY)
}

/// Large enough to be mapped, and to fill a pipe.
fn large(body: &str) -> String {
    let function = |number| file_of(body).replace("name: f", &format!("name: f{number}"));
    run_line("fiji") + &(0..6000).map(function).collect::<String>()
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn run(&self, words: &str) -> (i32, String, String) {
        outcome(gisel().current_dir(self.0.path()).args(words.split(' ')))
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gisel"));
        command.current_dir(self.0.path()).args(words.split(' '));
        command
    }

    /// The exit status where nobody reads the output.
    fn run_unheard(&self, words: &str) -> i32 {
        let (_, writer) = std::io::pipe().unwrap();
        self.command(words).stdout(writer).stderr(Stdio::null()).status().unwrap().code().unwrap()
    }

    /// Starts to legalize `in.mir` into `out.mir`, and holds that up half way with warnings that fill a pipe.
    fn start_and_hold(&self) -> Child {
        self.write("in.mir", &large("G_BR %bb.4"));
        let mut command = self.command("legalize in.mir --on-failure warn --jobs 1 -o out.mir");
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        child
    }
}

#[test]
fn update_leaves_the_files_of_another_test() {
    let both = test_on(&["fiji", "tahiti"]);
    let folder = Folder::with(&[("x.mir", &both), ("x@v2.mir", &both), ("x@tahiti.mir", &test_on(&["gfx900"]))]);
    folder.write("x@notes.out.mir", "Not MIR.");
    assert_eq!(folder.run("test --update x@v2.mir x@tahiti.mir").0, 0);
    let others = folder.names().into_iter().map(|name| (folder.read(&name), name)).collect::<Vec<_>>();
    assert_eq!(folder.run("test --update x.mir").0, 0);
    others.iter().for_each(|(text, name)| assert_eq!(&folder.read(name), text));
    assert_eq!(folder.run("test .").1, "3 passed, 0 failed\n");

    // Its own file goes when its line does.
    assert!(folder.path("x@tahiti-2.out.mir").exists());
    folder.write("x.mir", &test_on(&["fiji"]));
    assert_eq!((folder.run("test --update x.mir").0, folder.names().len()), (0, others.len() + 1));
}

#[test]
fn expected_files_are_not_taken_for_tests() {
    let folder = Folder::with(&[("x.mir", &test_on(&["fiji", "tahiti"]))]);
    assert_eq!(folder.run("test --update x.mir").0, 0);
    let names = folder.names();
    assert_eq!(folder.run(&format!("test --update {}", names.join(" "))).1, "1 passed, 0 updated, 0 failed\n");
    assert_eq!((folder.run("test x.out.mir").0, folder.names()), (2, names));
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let wrong = test_on(&["fiji"]).replace("G_MUL", "G_ADD");
    let late_error = large(MULTIPLY) + &file_of("G_BR %bb.4");
    let folder = Folder::with(&[("x.mir", &test_on(&["fiji"])), ("wrong.mir", &wrong), ("late.mir", &late_error)]);
    for words in ["test x.mir", "verify x.mir --against wrong.mir", "diff x.mir --to-cpu tahiti", "legalize late.mir"] {
        assert_eq!(folder.run_unheard(words), 1, "{words}");
    }
    assert_eq!(folder.run_unheard("diff x.mir --to-cpu fiji"), 0);
}

#[test]
fn a_closed_pipe_does_not_stop_an_update() {
    let text = test_on(&["fiji"]);
    let folder = Folder::with(&["a.mir", "b.mir", "c.mir"].map(|name| (name, &*text)));
    assert_eq!(folder.run_unheard("test --update --jobs 1 ."), 0);
    assert_eq!(folder.run("test .").1, "3 passed, 0 failed\n");
}

#[test]
fn checking_nothing_is_an_error() {
    let folder =
        Folder::with(&[("empty/notes.txt", ""), ("blank.mir", &run_line("fiji")), ("x.mir", &test_on(&["fiji"]))]);
    for command in ["test", "test --update", "diff --to-cpu tahiti", "coverage --target amdgpu --need 0"] {
        for path in ["empty", "blank.mir"] {
            let (status, _, errors) = folder.run(&format!("{command} {path}"));
            assert!(status == 2 && errors.contains("nothing to check") && errors.contains(path), "{command}: {errors}");
        }
    }
    for words in ["explain blank.mir", "explain x.mir --function g", "run x.mir --function g"] {
        assert_eq!(folder.run(words).0, 2, "{words}");
    }
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = Folder::with(&[("x.mir", &test_on(&["fiji"])), ("out.mir", "old")]);
    fs::set_permissions(folder.path("out.mir"), fs::Permissions::from_mode(0o444)).unwrap();
    let (status, _, errors) = folder.run("legalize x.mir -o out.mir");
    assert!(status == 1 && errors.contains("cannot write out.mir"), "{errors}");
    assert_eq!((folder.read("out.mir"), folder.names().len()), ("old".into(), 2));
}

#[test]
fn hard_links_stay_one_file() {
    let folder =
        Folder::with(&[("x.mir", &test_on(&["fiji"])), ("bad.mir", &(run_line("fiji") + &file_of("G_BR %bb.4")))]);
    let result = folder.run("legalize x.mir").1;
    folder.write("out.mir", "");
    fs::hard_link(folder.path("out.mir"), folder.path("twin.mir")).unwrap();
    for old in ["short".to_owned(), "long".repeat(1000)] {
        folder.write("out.mir", &old);
        assert_eq!((folder.run("legalize bad.mir -o out.mir").0, folder.read("twin.mir")), (1, old));
        assert_eq!((folder.run("legalize x.mir -o out.mir").0, &folder.read("twin.mir")), (0, &result));
    }
}

#[test]
fn the_owner_and_the_mode_stay() {
    let folder = Folder::with(&[("x.mir", &test_on(&["fiji"])), ("out.mir", "old")]);
    let facts = || fs::metadata(folder.path("out.mir")).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    // Only the superuser can give a file away.
    if facts().0 == 0 {
        chown(folder.path("out.mir"), Some(1234), Some(4321)).unwrap();
    }
    fs::set_permissions(folder.path("out.mir"), fs::Permissions::from_mode(0o640)).unwrap();
    let before = facts();
    assert_eq!((folder.run("legalize x.mir -o out.mir").0, facts()), (0, before));
    assert!(folder.read("out.mir").contains("legalized: true"));
}

#[test]
fn a_dangling_link_gets_its_file() {
    let folder = Folder::with(&[("in/x.mir", &test_on(&["fiji"]))]);
    symlink("second", folder.path("in/first")).unwrap();
    symlink("../out.mir", folder.path("in/second")).unwrap();
    assert_eq!(folder.run("legalize in/x.mir -o in/first").0, 0);
    assert!(folder.path("in/first").is_symlink() && folder.read("out.mir").contains("legalized: true"));
    symlink("loop", folder.path("loop")).unwrap();
    assert_eq!(folder.run("legalize in/x.mir -o loop").0, 1);
}

#[test]
fn a_log_behind_dev_stdout_is_appended_to() {
    let folder = Folder::with(&[("x.mir", &test_on(&["fiji"])), ("log", "earlier\n")]);
    let log = File::options().append(true).open(folder.path("log")).unwrap();
    assert!(folder.command("legalize x.mir -o /dev/stdout").stdout(log).status().unwrap().success());
    assert_eq!(folder.read("log"), format!("earlier\n{}", folder.run("legalize x.mir").1));
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: this takes no handler away. The child inherits it, even where the tests run in the background.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        let folder = Folder::with(&[("out.mir", "old")]);
        let mut child = folder.start_and_hold();
        assert_eq!(folder.names().len(), 3);
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id() as _, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!((folder.names(), folder.read("out.mir")), (vec!["in.mir".into(), "out.mir".into()], "old".into()));
    }
}

#[test]
fn an_input_that_shrinks_is_an_error() {
    for kept in [|_| 0, |length| length - 5] {
        let folder = Folder::with(&[]);
        let child = folder.start_and_hold();
        let input = File::options().write(true).open(folder.path("in.mir")).unwrap();
        input.set_len(kept(input.metadata().unwrap().len())).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), folder.names()), (Some(1), vec!["in.mir".into()]));
        assert!(output.stderr.ends_with(b"cannot read in.mir: the file changed while it was being read\n"));
    }
}

/// A folder with a table `NAME` that widens a multiplication to `ty`, and a test that names it.
fn add_target(folder: &Folder, name: &str, ty: &str) {
    let table = format!("format: 1\nextends: [amdgpu]\nopcodes:\n  G_MUL:\n    - minScalar(0, {ty})\n    - legal()\n");
    folder.write(&format!("all/{name}/target.yaml"), &table);
    let run_line = format!("# RUN: gisel llc -mtriple=amdgcn -mcpu=fiji --target=%S/{name}\n");
    folder.write(&format!("all/{name}.mir"), &(run_line + &file_of(MULTIPLY)));
}

#[test]
fn diff_without_takes_the_table_of_the_run_line() {
    let folder = Folder::with(&[]);
    add_target(&folder, "mine", "s32");
    let (status, output, errors) = folder.run("diff all/mine.mir --without mine/target.yaml:5");
    assert!(status == 1 && output.contains("1 of 1 functions change"), "{output}{errors}");
}

#[test]
fn diff_without_works_on_a_folder_of_several_targets() {
    let other = "# RUN: llc -mtriple=aarch64\n".to_owned() + &file_of("%0:_(s32) = COPY $w0\n$w1 = COPY %0");
    let folder = Folder::with(&[("all/built-in.mir", &other)]);
    add_target(&folder, "mine", "s32");
    add_target(&folder, "yours", "s64");
    let (status, output, errors) = folder.run("diff all --without yours/target.yaml:5");
    assert!(status == 1 && output.contains("yours.mir") && output.contains("1 of 3 functions"), "{output}{errors}");
    assert_eq!(folder.run("diff all --without yours/target.yaml:1").0, 2);
}

#[test]
fn run_lines_are_read_as_lit_reads_them() {
    let lines = "# RUN: rm -f %t\n# RUN: llc -mtriple=amdgcn -pass-remarks='a|b' \\\n\
        # RUN:   -mcpu=\"tahiti\" %s 2>&1|FileCheck -mcpu=none %s\n";
    let folder = Folder::with(&[("x.mir", &(file_of(MULTIPLY) + lines + &run_line("fiji")))]);
    assert!(folder.run("legalize x.mir").1.contains("(s32) = G_MUL"));
    assert_eq!((folder.run("test --update x.mir").0, folder.run("test x.mir").0), (0, 0));
    assert_eq!(folder.names(), ["x.mir", "x.out.mir", "x@fiji.out.mir"]);
    folder.write("x.mir", &test_on(&["'fiji"]));
    assert!(folder.run("legalize x.mir").2.contains("x.mir: a quote is not closed"));
}

#[test]
fn an_expected_file_may_hold_a_continued_line_in_its_parts() {
    let parts = "# RUN: llc -mtriple=amdgcn -mcpu=tahiti %s -o - \\\n# RUN: | FileCheck %s\n";
    let folder = Folder::with(&[("x.mir", &(parts.to_owned() + &file_of(MULTIPLY)))]);
    folder.write("x.out.mir", &folder.run("legalize x.mir").1);
    assert!(folder.read("x.out.mir").starts_with(parts));
    assert_eq!(folder.run("test x.mir").1, "1 passed, 0 failed\n");
}

#[test]
fn a_function_that_has_failed_passes_through_unread() {
    let failed = "---\nname: f\nfailedISel: Yes\nbody: |\n  bb.0:\n    %0:_(s32) = G_PHI ; half done\n...\n";
    let text = run_line("fiji") + failed + "---\nname: bodiless\n...\n";
    let folder = Folder::with(&[("x.mir", &text)]);
    let (status, output, errors) = folder.run("legalize x.mir");
    assert!(status == 0 && output.contains(failed) && output.contains("bodiless"), "{output}{errors}");
    for words in ["test --update x.mir", "test x.mir", "diff x.mir --to-cpu tahiti", "coverage x.mir", "explain x.mir"]
    {
        assert_eq!(folder.run(words).0, 0, "{words}");
    }
}
