//! Takes an array's values in any order, a block at a time, and keeps the selected series.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use tailbound::{Error, Result};

use crate::element::Element;

/// Values in a block: enough to give each of thousands of series a run of many cache lines.
const BLOCK: usize = 1 << 19;

/// A box within an array.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub start: Vec<usize>,
    pub size: Vec<usize>,
}

impl Block {
    pub(crate) fn values(&self) -> usize {
        self.size.iter().product()
    }
}

/// Cuts an array into blocks of whole chunks. With chunks of one value, the blocks follow one
/// another as the values of a row-major array do.
pub(crate) fn blocks(
    shape: &[usize],
    chunk: &[usize],
) -> impl Iterator<Item = Block> + Send + use<> {
    let mut size: Vec<usize> =
        shape.iter().zip(chunk).map(|(&all, &one)| one.min(all).max(1)).collect();
    // Joining chunks costs their reader a copy, which only small ones repay.
    let is_small = size.iter().product::<usize>() < BLOCK / 4;
    for axis in (0..shape.len()).rev().filter(|_| is_small) {
        let copies = (BLOCK / size.iter().product::<usize>()).max(1);
        size[axis] = (size[axis] * copies).min(shape[axis]).max(1);
        if size[axis] < shape[axis] {
            break;
        }
    }
    let grid: Vec<usize> = shape.iter().zip(&size).map(|(all, one)| all.div_ceil(*one)).collect();
    let shape = shape.to_vec();
    (0..grid.iter().product()).map(move |number| {
        let start: Vec<usize> =
            unravel(number, &grid).iter().zip(&size).map(|(at, one)| at * one).collect();
        let size = (0..shape.len()).map(|axis| size[axis].min(shape[axis] - start[axis])).collect();
        Block { start, size }
    })
}

/// The indices of the value at `position` in a row-major array.
pub(super) fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut indices = vec![0; shape.len()];
    for (index, size) in indices.iter_mut().zip(shape).rev() {
        (*index, position) = (position % size, position / size);
    }
    indices
}

/// The steps between neighbours along each axis of a row-major array.
pub(crate) fn row_major(shape: &[usize]) -> Vec<isize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect()
}

/// Which axes of an array count chains and draws, and which belong to the variable.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub chain: Option<usize>,
    pub draw: usize,
    pub own: Vec<usize>,
    pub chains: usize,
    pub draws: usize,
}

/// Where the values of one array go. [`Frame::arrays`](super::Frame::arrays) hands it out.
pub struct Sink<'a> {
    shape: &'a [usize],
    placement: &'a Placement,
    /// Each selected element's row-major position within the variable, in rising order.
    elements: &'a [usize],
    series: Vec<Mutex<Vec<f64>>>,
}

impl<'a> Sink<'a> {
    pub(super) fn new(
        shape: &'a [usize],
        placement: &'a Placement,
        elements: &'a [usize],
    ) -> Result<Self> {
        let length = placement.chains * placement.draws;
        let room = |_| {
            let mut series = Vec::new();
            series.try_reserve_exact(length).map(|()| Mutex::new(series))
        };
        let series = elements.iter().map(room).collect::<Result<_, _>>().map_err(|_| {
            Error::input(format!(
                "{} series of {length} draws do not fit in memory; choose fewer with --variables",
                elements.len()
            ))
        })?;
        Ok(Self { shape, placement, elements, series })
    }

    /// Takes the whole array from its values in row-major order.
    ///
    /// # Panics
    /// If there are fewer values than the array's shape says.
    pub fn fill(&self, values: &[f64]) {
        self.fill_strided(&row_major(self.shape), |offset| values[offset as usize]);
    }

    /// Takes the whole array, in which the value at indices `i` is `value(Σ i[axis] strides[axis])`.
    /// Only selected values are asked for.
    pub fn fill_strided(&self, strides: &[isize], value: impl Fn(isize) -> f64 + Sync) {
        blocks(self.shape, &vec![1; self.shape.len()]).par_bridge().for_each(|block| {
            let corner: isize =
                block.start.iter().zip(strides).map(|(&at, step)| at as isize * step).sum();
            self.put(&block, strides, |offset| value(corner + offset));
        });
    }

    /// Takes the whole array from memory that threads cannot share. `copy(start, piece)` fills
    /// `piece` with the values from row-major position `start` on, a few megabytes at a time.
    ///
    /// # Errors
    /// Those of `copy`.
    pub fn fill_in_pieces(
        &self,
        copy: impl Fn(usize, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (strides, spare) = (row_major(self.shape), Mutex::new(Vec::new()));
        let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
        self.for_blocks(&vec![1; self.shape.len()], |block, within| {
            let start = block.start.iter().zip(&strides).map(|(at, &step)| at * step as usize);
            // Fresh memory would cost more than the copy.
            let mut piece: Vec<f64> = spare().pop().unwrap_or_default();
            piece.resize(block.values(), 0.0);
            copy(start.sum(), &mut piece)?;
            self.put(block, within, |offset| piece[offset as usize]);
            spare().push(piece);
            Ok(())
        })
    }

    /// Calls `take`, on all threads, for each block of whole chunks that holds a selected value.
    /// It gets the strides of a row-major block too, and must put the block's values.
    pub(crate) fn for_blocks(
        &self,
        chunk: &[usize],
        take: impl Fn(&Block, &[isize]) -> Result<()> + Sync,
    ) -> Result<()> {
        blocks(self.shape, chunk).par_bridge().try_for_each(|block| {
            let strides = row_major(&block.size);
            let is_needed = self.series_in(&block, &strides).next().is_some();
            if is_needed { take(&block, &strides) } else { Ok(()) }
        })
    }

    /// Takes one block from its bytes.
    pub(crate) fn put_bytes(
        &self,
        block: &Block,
        strides: &[isize],
        element: Element,
        bytes: &[u8],
    ) {
        if element == Element::DOUBLE {
            let doubles = bytes.as_chunks().0;
            self.put(block, strides, |offset| f64::from_le_bytes(doubles[offset as usize]));
        } else {
            let numbers = element.decode(bytes);
            self.put(block, strides, |offset| numbers[offset as usize]);
        }
    }

    /// The selected series that cross a block, each with its offset there.
    fn series_in(&self, block: &Block, strides: &[isize]) -> impl Iterator<Item = (usize, isize)> {
        let own = &self.placement.own;
        let position = |index: &dyn Fn(usize) -> usize| {
            own.iter().fold(0, |at, &axis| at * self.shape[axis] + index(axis))
        };
        let first = position(&|axis| block.start[axis]);
        let last = position(&|axis| block.start[axis] + block.size[axis] - 1);
        let candidates = self.elements.partition_point(|&at| at < first)
            ..self.elements.partition_point(|&at| at <= last);
        // Threads that started at the same series would queue for its lock, and for each after it.
        let skip = candidates.len() * rayon::current_thread_index().unwrap_or(0)
            / rayon::current_num_threads();
        let middle = candidates.start + skip;
        (middle..candidates.end).chain(candidates.start..middle).filter_map(move |series| {
            let (mut rest, mut offset) = (self.elements[series], 0);
            for &axis in own.iter().rev() {
                let index = (rest % self.shape[axis]).checked_sub(block.start[axis]);
                offset += index.filter(|&index| index < block.size[axis])? as isize * strides[axis];
                rest /= self.shape[axis];
            }
            Some((series, offset))
        })
    }

    /// Takes one block, whose first value is `value(0)`.
    pub(crate) fn put(&self, block: &Block, strides: &[isize], value: impl Fn(isize) -> f64) {
        let Placement { chain, draw, draws, .. } = *self.placement;
        let (first_chain, chain_count, chain_step) =
            chain.map_or((0, 1, 0), |axis| (block.start[axis], block.size[axis], strides[axis]));
        let (first_draw, draw_count, draw_step) =
            (block.start[draw], block.size[draw], strides[draw]);
        for (series, offset) in self.series_in(block, strides) {
            let mut series = self.series[series].lock().unwrap_or_else(PoisonError::into_inner);

            for chain in 0..chain_count {
                let from = offset + chain as isize * chain_step;
                let start = (first_chain + chain) * draws + first_draw;
                let run = (0..draw_count as isize).map(|at| value(from + at * draw_step));
                if start >= series.len() {
                    series.resize(start, 0.0);
                    series.extend(run);
                } else {
                    series[start..][..draw_count]
                        .iter_mut()
                        .zip(run)
                        .for_each(|(slot, value)| *slot = value);
                }
            }
        }
    }

    /// Changes every value that has been taken.
    pub(crate) fn map(&self, change: impl Fn(f64) -> f64) {
        for series in &self.series {
            let mut series = series.lock().unwrap_or_else(PoisonError::into_inner);
            series.iter_mut().for_each(|value| *value = change(*value));
        }
    }

    pub(super) fn into_series(self) -> Vec<Vec<f64>> {
        let inner = |series: Mutex<_>| series.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.series.into_iter().map(inner).collect()
    }
}
