//! Any bytes as a shard or checkpoint, with the checksum put right so that the body is read.
#![no_main]

use sha2::{Digest, Sha256};
use tailbound_io::parts::{Part, unpack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = unpack::<Part>(&[bytes, &Sha256::digest(bytes)[..]].concat());
});
