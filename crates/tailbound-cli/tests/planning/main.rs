//! `tailbound plan` and `tailbound chain`.

mod chain;
mod plan;

use std::path::Path;
use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;

/// Runs a command line beside the example chains and the given files.
fn run(line: &str, files: &[(&str, &str)]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/chain");
    for name in ["weather.csv", "damage.csv", "shift_register.csv"] {
        std::fs::copy(examples.join(name), folder.path().join(name)).unwrap();
    }
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_tailbound"));
    command.current_dir(folder.path()).args(line.split_whitespace()).output().unwrap()
}

/// Text with its lines joined, since messages are wrapped.
fn joined(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn json(line: &str, files: &[(&str, &str)]) -> Value {
    let output = run(&format!("{line} --format json"), files);
    assert!(output.status.success(), "{}", joined(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn refuses(line: &str, files: &[(&str, &str)], status: i32, words: &[&str]) {
    let output = run(line, files);
    let message = joined(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{line}: {message}");
    assert!(
        output.stdout.is_empty() && words.iter().all(|word| message.contains(word)),
        "{message}"
    );
}

#[track_caller]
fn assert_close(actual: &Value, expected: f64, tolerance: f64) {
    assert!(
        (actual.as_f64().unwrap() / expected - 1.0).abs() <= tolerance,
        "{actual} ≠ {expected}"
    );
}
