//! Any bytes as a file of draws, a table of data and a matrix.
#![no_main]

use tailbound_io::{ReadOptions, read_draws, read_matrix, read_table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::with_suffix(".csv").expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for it");
    let _ = read_draws(&[&file], &ReadOptions::default());
    let _ = read_table(&file);
    let _ = read_matrix(&file, 100);
});
