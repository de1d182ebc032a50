//! One module per format. Each format's crate appears only in its module.

pub(crate) mod coda;
pub(crate) mod cosmology;
pub(crate) mod delimited;
pub(crate) mod hdf5;
mod inference;
pub(crate) mod market;
pub(crate) mod netcdf_writer;
pub(crate) mod npy;
pub(crate) mod numpy;
pub(crate) mod parquet;
mod stan;
#[cfg(feature = "zarr")]
pub(crate) mod zarr;
