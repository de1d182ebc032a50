//! A validated transition matrix.

use faer::{Accum, MatMut, MatRef};

use crate::numeric::sum;
use crate::{Error, Result};

/// The most states that a chain may have.
pub const MAX_STATES: usize = 5000;

/// Rows that were saved with six digits, or as 32-bit floats, sum to 1 this closely.
const ROW_TOLERANCE: f64 = 1e-5;

/// A transition matrix: row x holds the probabilities of the moves from state x.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(super) states: usize,
    entries: Vec<f64>,
    pub(super) labels: Option<Vec<String>>,
    /// The largest distance from 1 of a row's sum, before the rows were rescaled.
    pub(super) row_error: f64,
}

impl Kernel {
    /// From the entries, one row after another, and optional names for the states.
    ///
    /// # Errors
    /// Unless the matrix is square, has at most [`MAX_STATES`] rows, and each holds probabilities
    /// that sum to within 10⁻⁵ of 1. Rows are rescaled to sum to 1.
    pub fn new(states: usize, entries: Vec<f64>, labels: Option<Vec<String>>) -> Result<Self> {
        check_shape(states, entries.len())?;
        let labels = labels.filter(|labels| labels.len() == states);
        let mut kernel = Self { states, entries, labels, row_error: 0.0 };
        let sums: Vec<f64> = kernel.rows().map(|row| sum(row.iter().copied())).collect();
        if let Some(index) = kernel.entries.iter().position(|p| !(0.0..=f64::MAX).contains(p)) {
            return Err(kernel.bad_entry(index, &sums));
        }
        if let Some(row) = sums.iter().position(|sum| (sum - 1.0).abs() > ROW_TOLERANCE) {
            return Err(kernel.bad_row(row, sums[row]));
        }
        kernel.row_error = sums.iter().map(|sum| (sum - 1.0).abs()).fold(0.0, f64::max);
        kernel.rescale();
        Ok(kernel)
    }

    /// As [`new`](Self::new), for a matrix whose columns hold the moves from each state.
    ///
    /// # Errors
    /// Those of [`new`](Self::new).
    pub fn from_columns(
        states: usize,
        entries: &[f64],
        labels: Option<Vec<String>>,
    ) -> Result<Self> {
        check_shape(states, entries.len())?;
        let entry = |index: usize| entries[index % states * states + index / states];
        Self::new(states, (0..entries.len()).map(entry).collect(), labels)
            .map_err(|error| error.at("after transposing"))
    }

    /// (I + K)/2, the chain that stays put half of the time.
    #[must_use]
    pub fn lazy(mut self) -> Self {
        self.entries.iter_mut().for_each(|entry| *entry /= 2.0);
        self.entries.iter_mut().step_by(self.states + 1).for_each(|entry| *entry += 0.5);
        self
    }

    /// Kʲ, the chain of which every j-th step is kept.
    #[must_use]
    pub fn thinned(self, every: std::num::NonZeroU16) -> Self {
        (0..every.ilog2()).rev().fold(self.clone(), |power, bit| {
            let square = power.then(&power);
            if every.get() >> bit & 1 == 1 { square.then(&self) } else { square }
        })
    }

    fn then(&self, next: &Self) -> Self {
        let (mut product, n) = (self.clone(), self.states);
        let output = MatMut::from_row_major_slice_mut(&mut product.entries, n, n);
        let threads = faer::get_global_parallelism();
        faer::linalg::matmul::matmul(
            output,
            Accum::Replace,
            self.view(),
            next.view(),
            1.0,
            threads,
        );
        product.rescale();
        product
    }

    fn rescale(&mut self) {
        for row in self.entries.chunks_mut(self.states) {
            let total = sum(row.iter().copied());
            row.iter_mut().for_each(|entry| *entry /= total);
        }
    }

    pub(super) fn entries(&self) -> &[f64] {
        &self.entries
    }

    pub(super) fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.entries.chunks(self.states)
    }

    pub(super) fn get(&self, from: usize, to: usize) -> f64 {
        self.entries[from * self.states + to]
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.entries, self.states, self.states)
    }

    /// A state as messages name it: numbered from 1, with its label if it has one.
    pub(super) fn name(&self, state: usize) -> String {
        match &self.labels {
            Some(labels) => format!("{} (`{:.40}`)", state + 1, labels[state]),
            None => (state + 1).to_string(),
        }
    }

    fn bad_entry(&self, index: usize, sums: &[f64]) -> Error {
        let (row, column, value) = (index / self.states, index % self.states, self.entries[index]);
        let remedy = if row == column && sums[row].abs() < -ROW_TOLERANCE * value {
            "; the row sums to 0, as in a rate matrix Q, so pass I + Q/r with r above every rate"
        } else if value < 0.0 && value > -1e-9 {
            "; if this is rounding, set it to 0"
        } else {
            ""
        };
        Error::input(format!(
            "row {}, column {} is {value:?}, but a probability must be from 0 to 1{remedy}",
            self.name(row),
            self.name(column)
        ))
    }

    fn bad_row(&self, row: usize, total: f64) -> Error {
        let column_sum = |column| sum(self.rows().map(|row| row[column]));
        let remedy = if (0..self.states).all(|x| (column_sum(x) - 1.0).abs() <= ROW_TOLERANCE) {
            "the columns do, so the matrix is transposed: add --transpose"
        } else if total == 0.0 {
            "a state that is never left needs a 1 on the diagonal"
        } else if (total - 1.0).abs() < 0.02 {
            "if the entries were rounded, save more digits or divide each row by its sum"
        } else {
            "if these are counts or percentages, divide each row by its sum"
        };
        let total: f64 = format!("{total:.9e}").parse().unwrap_or(total);
        Error::input(format!(
            "row {} sums to {total:?}, but each row must sum to 1; {remedy}",
            self.name(row)
        ))
    }
}

fn check_shape(states: usize, entries: usize) -> Result<()> {
    if !(1..=MAX_STATES).contains(&states) {
        return Err(Error::input(format!(
            "the matrix has {states} rows, but must have from 1 to {MAX_STATES}; for a larger \
             chain, bound its gap by other means and use `plan`"
        )));
    }
    if entries != states * states {
        return Err(Error::input(format!(
            "the matrix is {states} by {}, but a transition matrix must be square, with one row \
             and one column for each state",
            entries / states
        )));
    }
    Ok(())
}
