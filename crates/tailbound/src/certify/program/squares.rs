//! Sums of squared residuals as sufficient statistics, so that their cost does not grow with the data.

use std::collections::{BTreeMap, HashMap};

use super::{Id, Program, Step};
use crate::certify::number::Number;

/// The most unknowns that residuals may be linear in.
const MOST_UNKNOWNS: usize = 16;

/// A term as `base² · weight^power`; the power is 0 where there is no weight.
type Reading = (Id, (Id, i64));

impl Program {
    /// The same sum, with many squares that share a weight completed into a few.
    pub(super) fn condense(&mut self, sum: Id) -> Id {
        let (constant, terms) = self.as_sum(sum);
        let readings: Vec<Vec<Reading>> = terms.iter().map(|term| self.readings(term.1)).collect();
        let mut counts = HashMap::<_, usize>::new();
        readings.iter().flatten().for_each(|reading| *counts.entry(reading.1).or_default() += 1);
        let (mut families, mut kept) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (&term, own) in terms.iter().zip(&readings) {
            match own
                .iter()
                .max_by_key(|reading| counts[&reading.1])
                .filter(|_| !term.0.range.contains(0.0))
            {
                Some(&(base, weight)) => families
                    .entry((weight, term.0.range.hi() < 0.0))
                    .or_default()
                    .push((term, base)),
                None => kept.push(term),
            }
        }
        let mut has_changed = false;
        for (((weight, power), is_negative), family) in families {
            let sign = if is_negative { -Number::ONE } else { Number::ONE };
            let squares: Vec<_> =
                family.iter().map(|&(term, base)| (sign * term.0, base)).collect();
            let Some(mut total) = self.complete_squares(&squares) else {
                kept.extend(family.iter().map(|own| own.0));
                continue;
            };
            if power != 0 {
                let weight = self.power(weight, Number::whole(power));
                total = self.product(total, weight);
            }
            kept.push((sign, total));
            has_changed = true;
        }
        if has_changed { self.sum(constant, &kept) } else { sum }
    }

    fn readings(&self, term: Id) -> Vec<Reading> {
        let base = |id| match *self.step(id) {
            Step::Power(base, power) if power.as_whole() == Some(2) => Some(base),
            _ => None,
        };
        let mut readings = Vec::new();
        if let Some(base) = base(term) {
            match *self.step(base) {
                Step::Product(x, y) => readings.extend([(x, (y, 2)), (y, (x, 2))]),
                _ => readings.push((base, (0, 0))),
            }
        } else if let Step::Product(x, y) = *self.step(term) {
            readings.extend(
                [(x, y), (y, x)]
                    .into_iter()
                    .filter_map(|(square, weight)| Some((base(square)?, (weight, 1)))),
            );
        }
        readings.retain(|_| self.value(term).is_real());
        readings
    }

    /// Σ factor·base² for positive factors, by the LDLᵀ factorisation of its Gram matrix.
    fn complete_squares(&mut self, squares: &[(Number, Id)]) -> Option<Id> {
        let rows: Vec<_> =
            squares.iter().map(|&(factor, base)| (factor, self.as_sum(base))).collect();
        let mut unknowns: Vec<Id> =
            rows.iter().flat_map(|row| row.1.1.iter().map(|term| term.1)).collect();
        unknowns.sort_unstable();
        unknowns.dedup();
        let size = unknowns.len();
        (size <= MOST_UNKNOWNS
            && size < rows.len()
            && unknowns.iter().all(|&id| self.value(id).is_real()))
        .then_some(())?;
        // The last row and column belong to the constant.
        let mut gram = vec![vec![Number::ZERO; size + 1]; size + 1];
        for (factor, (constant, terms)) in &rows {
            let entries: Vec<_> = terms
                .iter()
                .map(|term| (unknowns.partition_point(|&id| id < term.1), term.0))
                .chain([(size, *constant)])
                .collect();
            for (position, &(row, one)) in entries.iter().enumerate() {
                entries[position..].iter().for_each(|&(column, other)| {
                    gram[row][column] = gram[row][column] + *factor * one * other
                });
            }
        }
        let is_sharp =
            |pivot: Number| pivot.is_zero() || pivot.range.width() < 1e-6 * pivot.range.lo();
        let mut terms = Vec::new();
        for axis in 0..size {
            let pivot = Some(gram[axis][axis]).filter(|&pivot| is_sharp(pivot))?;
            // The matrix is semidefinite, so a pivot of 0 has a row of zeros.
            if pivot.is_zero() {
                continue;
            }
            let slopes: Vec<Number> =
                gram[axis].iter().map(|&entry| entry * pivot.recip()).collect();
            for (row, column) in
                (axis + 1..=size).flat_map(|row| (row..=size).map(move |column| (row, column)))
            {
                gram[row][column] = gram[row][column] - slopes[row] * gram[axis][column];
            }
            let others = (axis + 1..size).map(|other| (slopes[other], unknowns[other]));
            let base = self.sum(
                slopes[size],
                &others.chain([(Number::ONE, unknowns[axis])]).collect::<Vec<_>>(),
            );
            terms.push((pivot, self.power(base, Number::whole(2))));
        }
        is_sharp(gram[size][size]).then(|| self.sum(gram[size][size], &terms))
    }
}
