//! One of several equal shares of a run.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tailbound::report::sheet::Sheet;
use tailbound::report::{Report, text};
use tailbound::{Error, Result};

/// Share `index` of `count`, counting from 1.
///
/// ```
/// let share: tailbound_io::parts::Share = "2/3".parse()?;
/// assert_eq!(share.blocks(16), 6..11);
/// # Ok::<(), tailbound::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    index: u32,
    count: u32,
}

impl Share {
    /// An undivided run.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// Which share this is, from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// This share of `total` blocks. The first share always has one, if there are any.
    pub fn blocks(self, total: usize) -> Range<usize> {
        let end = |index: u32| (total as u64 * u64::from(index)).div_ceil(self.count.into());
        end(self.index - 1) as usize..end(self.index) as usize
    }
}

impl FromStr for Share {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            Some((_, count @ 1..)) => Err(Error::input(format!(
                "shards count from 1/{count} to {count}/{count}; under Slurm use --array=1-{count}"
            ))),
            _ => Err(Error::input("expected a shard's number and their count, such as 3/40")),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// What a finished shard reports. Only the merged run has estimates.
#[derive(Clone, Debug, Serialize)]
pub struct Receipt {
    /// The shard's number, from 1.
    pub shard: u32,
    /// The number of shards.
    pub shards: u32,
    /// The blocks of chains that it holds.
    pub blocks: usize,
    /// Those of the whole run.
    pub total_blocks: usize,
    /// The file.
    pub output: String,
    /// What the user should know besides.
    pub warnings: Vec<String>,
}

impl Report for Receipt {
    fn table(&self) -> String {
        let Self { shard, shards, blocks, total_blocks, .. } = self;
        let output = text::printable(&self.output);
        format!("Shard {shard}/{shards} is in {output}, with {blocks} of {total_blocks} blocks.\n")
    }

    fn sheet(&self) -> Sheet {
        let counts =
            [self.shard.into(), self.shards.into(), self.blocks as f64, self.total_blocks as f64];
        let row = counts.map(Into::into).into_iter().chain([self.output.as_str().into()]);
        let columns = ["shard", "shards", "blocks", "total_blocks", "output"];
        Sheet { columns: columns.map(String::from).to_vec(), rows: vec![row.collect()] }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
