//! The arithmetic that turns draws into the estimate to which a plan's error belongs.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::numeric::sum;

/// centre + shift + the median over groups of the mean of clip(f − centre).
///
/// The centre is the c about which the tail was stated.
///
/// ```
/// let estimator = tailbound::plan::Estimator { clip: Some(2.0), shift: 0.25, groups: 3 };
/// let chains: [&[f64]; 3] = [&[1.0, 100.0], &[0.0, 1.0], &[5.0, 9.0]];
/// assert_eq!(estimator.estimate(1.0, &chains), 2.25);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimator {
    /// The level L at which f − centre is clipped on both sides, if it is.
    pub clip: Option<f64>,
    /// What is added to centre a bias whose sign is known.
    pub shift: f64,
    /// The odd number of equal groups of chains whose median is taken; 1 for a single mean.
    pub groups: u32,
}

impl Estimator {
    /// The plain mean of all kept draws.
    pub const MEAN: Self = Self { clip: None, shift: 0.0, groups: 1 };

    /// What one draw with the given `value` adds to its group's sum. NaN stays NaN.
    #[inline]
    pub fn term(&self, centre: f64, value: f64) -> f64 {
        self.clip.map_or(value - centre, |level| (value - centre).clamp(-level, level))
    }

    /// The estimate from each group's mean of [`term`](Self::term); NaN if any of those is.
    ///
    /// # Panics
    /// Unless there is one mean per group.
    pub fn combine(&self, centre: f64, group_means: &[f64]) -> f64 {
        assert_eq!(group_means.len(), self.groups as usize, "one mean per group");
        if group_means.iter().any(|mean| mean.is_nan()) {
            return f64::NAN;
        }
        let mut means = group_means.to_vec();
        let (_, median, _) = means.select_nth_unstable_by(group_means.len() / 2, f64::total_cmp);
        centre + (*median + self.shift)
    }

    /// The estimate from the kept draws of each chain. Consecutive chains form a group.
    ///
    /// # Panics
    /// Unless the chains divide evenly into the groups.
    pub fn estimate(&self, centre: f64, chains: &[&[f64]]) -> f64 {
        let mean = |group: &[&[f64]]| {
            let count = group.iter().map(|chain| chain.len() as f64).sum::<f64>();
            sum(group.iter().copied().flatten().map(|&value| self.term(centre, value) / count))
        };
        let means: Vec<f64> =
            chains.chunks(chains.len() / self.groups as usize).map(mean).collect();
        self.combine(centre, &means)
    }

    /// `mean`, `clipped_mean`, `median_of_means` or `median_of_clipped_means`.
    pub fn name(&self) -> &'static str {
        match (self.groups, self.clip) {
            (1, None) => "mean",
            (1, Some(_)) => "clipped_mean",
            (_, None) => "median_of_means",
            (_, Some(_)) => "median_of_clipped_means",
        }
    }
}

impl Serialize for Estimator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(4))?;
        map.serialize_entry("estimator", self.name())?;
        map.serialize_entry("clip", &self.clip)?;
        map.serialize_entry("shift", &self.shift)?;
        map.serialize_entry("groups", &self.groups)?;
        map.end()
    }
}
