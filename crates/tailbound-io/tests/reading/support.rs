//! Shared by the tests.

use std::path::{Path, PathBuf};

use tailbound::draws::Draws;
use tailbound_io::{ReadOptions, read_draws};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn read(paths: &[impl AsRef<Path>]) -> Draws {
    read_draws(paths, &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn names(draws: &Draws) -> Vec<&str> {
    draws.variables().iter().map(|variable| variable.name.as_str()).collect()
}

pub fn values<'a>(draws: &'a Draws, name: &str) -> &'a [f64] {
    let found = draws.variables().iter().find(|variable| variable.name == name);
    &found.unwrap_or_else(|| panic!("no {name} in {:?}", names(draws))).values
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
