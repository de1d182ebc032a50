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

/// A temporary folder of files.
pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

pub fn try_text(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> tailbound::Result<Draws> {
    read_draws(&[Folder::new().file("draws.csv", bytes)], options)
}

pub fn text(bytes: impl AsRef<[u8]>) -> Draws {
    read(&[Folder::new().file("draws.csv", bytes)])
}

pub fn only(names: &[&str]) -> ReadOptions {
    ReadOptions {
        variables: Some(names.iter().map(|&name| name.into()).collect()),
        ..ReadOptions::default()
    }
}

/// Asserts a refusal of the input whose message has all the `words`.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: tailbound::Result<T>, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), tailbound::ErrorKind::Input);
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[track_caller]
pub fn said(remarks: &[String], words: &str) {
    assert!(remarks.iter().any(|remark| remark.contains(words)), "{remarks:?}");
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(bytes, flate2::Compression::fast());
    std::io::Read::read_to_end(&mut encoder, &mut packed).unwrap();
    packed
}

/// An npy file of doubles whose header says `shape`.
pub fn npy(shape: &str, values: &[f64]) -> Vec<u8> {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({shape}), }}\n");
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    start.concat().into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
}
