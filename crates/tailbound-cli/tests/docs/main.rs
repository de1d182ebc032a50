//! Runs every `console` block of the README and the manual, and compares what it shows.
//!
//! Each page's commands run in order, in a scratch copy of the repository, with standard error
//! among the output. Figures that they write under `docs/figures` must equal the committed ones.
//! With `UPDATE_DOCS=1` the pages and figures are rewritten instead; `DOCS_PAGE=check` picks a page.
#![cfg(unix)]

mod transcript;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// Cargo builds in the real repository, where its work is already done. `$?` carries over.
const PRELUDE: &str = r#"exec 2>&1
cargo() { action=$1; shift; "$REAL_CARGO" "$action" --quiet $FEATURES --manifest-path "$MANIFEST" "$@"; }
(exit "$STATUS")
"#;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Links to the repository's folders, and copies of those that a command may write into.
fn scratch_copy(root: &Path) -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    let copy = Command::new("cp")
        .args(["-R", "docs", "examples"])
        .arg(scratch.path())
        .current_dir(root)
        .status();
    assert!(copy.unwrap().success());
    for name in ["benchmarks", "crates", "tools"] {
        std::os::unix::fs::symlink(root.join(name), scratch.path().join(name)).unwrap();
    }
    scratch
}

/// The output and the exit status of a command.
fn run(command: &str, root: &Path, scratch: &Path, last_status: i32) -> (String, i32) {
    let programs = Path::new(env!("CARGO_BIN_EXE_tailbound")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{PRELUDE}{command}")).current_dir(scratch).stdin(Stdio::null());
    shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
    shell.env("REAL_CARGO", env!("CARGO")).env("MANIFEST", root.join("Cargo.toml"));
    shell.env("FEATURES", if cfg!(feature = "zarr") { "--all-features" } else { "" });
    // Build scripts watch some of the variables that Cargo sets for a test, and would run again.
    for (name, _) in env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        shell.env_remove(name);
    }
    let output = shell.env("STATUS", last_status.to_string()).output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap_or(-1))
}

/// Runs a page's commands that need Python, or the others. Gives their number and the faults.
fn check_page(root: &Path, page: &Path, with_python: bool) -> (usize, Vec<String>) {
    let is_update = env::var_os("UPDATE_DOCS").is_some();
    let text = fs::read_to_string(page).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let mut commands = transcript::commands(&lines);
    commands.retain(|shown| shown.command.starts_with("python") == with_python);
    let (scratch, mut status) = (scratch_copy(root), 0);
    let (mut faults, mut edits) = (Vec::new(), Vec::new());
    for shown in &commands {
        let output;
        (output, status) = run(&shown.command, root, scratch.path(), status);
        let real: Vec<&str> = output.lines().map(str::trim_end).collect();
        let expected: Vec<&str> = (lines[shown.output.clone()].iter())
            .map(|line| line.get(shown.indent..).unwrap_or("").trim_end())
            .collect();
        // Status 1 is a finding. Any other failure must be the point of the example.
        let is_meant = matches!(status, 0 | 1) && !output.contains("Traceback")
            || expected.iter().any(|line| line.starts_with("error"));
        if is_meant && transcript::agrees(&expected, &real) {
            continue;
        }
        if is_meant && is_update {
            let indented = |line| format!("{:1$}{line}", "", shown.indent).trim_end().to_owned();
            let new = transcript::rewritten(&expected, &real).into_iter().map(indented);
            edits.push((shown.output.clone(), new.collect::<Vec<_>>()));
        } else {
            faults.push(format!(
                "{}:{}\n$ {}\n--- shown\n{}\n--- real, with status {status}\n{output}",
                page.display(),
                shown.output.start,
                shown.command,
                expected.join("\n")
            ));
        }
    }
    if !edits.is_empty() {
        let mut lines: Vec<String> = lines.iter().map(|&line| line.into()).collect();
        edits.into_iter().rev().for_each(|(range, new)| drop(lines.splice(range, new)));
        fs::write(page, lines.join("\n") + "\n").unwrap();
    }
    for figure in entries(&scratch.path().join("docs/figures")) {
        let committed = root.join("docs/figures").join(figure.file_name().unwrap());
        if fs::read(&figure).ok() != fs::read(&committed).ok() {
            if is_update {
                fs::copy(figure, committed).unwrap();
            } else {
                faults.push(format!("{} is not what its command draws", committed.display()));
            }
        }
    }
    (commands.len(), faults)
}

fn check_pages(with_python: bool) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let wanted = env::var_os("DOCS_PAGE");
    let mut pages = [vec![root.join("README.md")], entries(&root.join("docs"))].concat();
    pages.retain(|page| page.extension().is_some_and(|ending| ending == "md"));
    pages.retain(|page| wanted.is_none() || page.file_stem() == wanted.as_deref());
    let (counts, faults): (Vec<_>, Vec<_>) =
        pages.iter().map(|page| check_page(root, page, with_python)).unzip();
    let (count, faults) = (counts.iter().sum::<usize>(), faults.concat());
    println!("ran {count} commands of {} pages", pages.len());
    assert!(count > 0, "no command was found");
    assert!(
        faults.is_empty(),
        "{}\n\nIf the new output is right, run this test again with UPDATE_DOCS=1.",
        faults.join("\n\n")
    );
}

#[test]
fn commands_print_what_the_manual_shows() {
    check_pages(false);
}

#[test]
#[ignore = "needs a `python` on the PATH that has the tailbound package"]
fn python_commands_print_what_the_manual_shows() {
    check_pages(true);
}
