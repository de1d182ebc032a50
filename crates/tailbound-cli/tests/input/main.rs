//! Standard input and the reading flags, through the command.

use assert_cmd::Command;
use serde_json::Value;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tailbound-io/tests/fixtures");

fn command(arguments: &str, input: impl Into<Vec<u8>>) -> assert_cmd::assert::Assert {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tailbound"));
    command.current_dir(FIXTURES).args(["check", "--format", "json"]).args(arguments.split(' '));
    command.write_stdin(input).assert()
}

fn check(arguments: &str, input: impl Into<Vec<u8>>) -> Value {
    serde_json::from_slice(&command(arguments, input).success().get_output().stdout).unwrap()
}

#[test]
fn standard_input_gives_what_the_file_gives() {
    for file in ["r_posterior/write_csv2.csv", "pandas/draws.parquet", "numpyro_netcdf/fit.nc"] {
        let bytes = std::fs::read(format!("{FIXTURES}/{file}")).unwrap();
        assert_eq!(check("-", bytes)["variables"], check(file, "")["variables"], "{file}");
    }
}

#[test]
fn each_flag_reaches_the_reader() {
    assert_eq!(check("forms/draw_first.npz --axes draw,chain", "")["draws"], 6);
    assert_eq!(check("forms/two_runs.h5 --group run2", "")["draws"], 6);
    let table = "x,weight,n\n1,3,1\n5,1,3\n";
    let mean = |flags: &str| check(flags, table)["variables"][0]["mean"].as_f64().unwrap();
    assert_eq!(
        [mean("- --weights weight"), mean("- --weights none"), mean("- --weights n")],
        [2.0, 3.0, 4.0]
    );
    assert_eq!(mean("- --weight-kind block"), 2.0);
    assert_eq!(check("- --weight-kind block", table)["draws"], 2);
}

#[test]
fn a_damaged_file_gives_status_2_and_one_line() {
    let bytes = std::fs::read(format!("{FIXTURES}/emcee/chain.h5")).unwrap();
    let outcome = command("-", &bytes[..5000]).code(2);
    let message = String::from_utf8_lossy(&outcome.get_output().stderr);
    assert!(message.contains("standard input") && message.contains("byte 5000"), "{message}");
    assert_eq!(message.lines().count(), 1);
}
