//! `tailbound check` on real sampler output.

mod flags;
mod reference;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tailbound-io/tests/fixtures")
}

struct Outcome {
    status: i32,
    stdout: String,
    /// With its lines joined, since warnings are wrapped.
    stderr: String,
}

/// Runs `tailbound check` in the folder of fixtures.
fn run(arguments: &[&str]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tailbound"));
    let output = command.current_dir(fixtures()).arg("check").args(arguments).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: stderr.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

fn json(arguments: &[&str]) -> Value {
    let outcome = run(&[arguments, &["--format", "json"]].concat());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}
