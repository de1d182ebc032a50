//! The readers, on real samplers' files and on the awkward forms that files take.

mod samples;
mod support;
