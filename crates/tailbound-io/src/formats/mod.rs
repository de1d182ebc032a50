//! One module per format. Each format's crate appears only in its module.

pub(crate) mod cosmology;
pub(crate) mod delimited;
pub(crate) mod market;
pub(crate) mod npy;
mod stan;
