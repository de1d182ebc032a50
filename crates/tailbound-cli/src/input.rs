//! The flags that say how draws are read.

use tailbound_io::{Axes, ReadOptions, WeightColumn, WeightKind};

/// How to read the files, where they do not say so themselves
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct InputFlags {
    /// The group of a NetCDF, Zarr or emcee file [default: posterior, or emcee's only one]
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// The order of the axes of an npy or npz array, such as draw,chain [default: chain,draw]
    #[arg(long, value_name = "ORDER")]
    pub axes: Option<Axes>,
    /// The column that holds weights, or none [default: weight, .log_weight or BlockWeight]
    #[arg(long, value_name = "NAME")]
    pub weights: Option<String>,
    /// What the weights are [default: by their name, else repeat counts if all are whole]
    #[arg(long, value_name = "KIND")]
    weight_kind: Option<Kind>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    /// The chain stayed at the row for so many steps
    Repeat,
    /// The row is an average of so many samples
    Block,
    /// Importance weights
    Importance,
    /// Logarithms of importance weights
    Log,
}

impl InputFlags {
    /// The reader's options, with every variable selected.
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            group: self.group.clone(),
            axes: self.axes,
            weights: match self.weights.as_deref() {
                None => WeightColumn::Customary,
                Some("none") => WeightColumn::Absent,
                Some(name) => WeightColumn::Named(name.to_owned()),
            },
            weight_kind: self.weight_kind.map(|kind| match kind {
                Kind::Repeat => WeightKind::Repeat,
                Kind::Block => WeightKind::Block,
                Kind::Importance => WeightKind::Importance,
                Kind::Log => WeightKind::Log,
            }),
            ..ReadOptions::default()
        }
    }
}
