//! Weights are honoured or refused by name, and never ignored.

use tailbound::draws::Weights;
use tailbound::{Error, Result};

use super::Frame;
use super::roles::Role;
use crate::names::{list, quote};
use crate::{WeightColumn, WeightKind};

impl Frame<'_> {
    /// The slot and kind of the weights, whose values are checked here.
    pub(super) fn weight_column(&mut self) -> Result<Option<(usize, WeightKind)>> {
        let stated = self.weighted_format
            || self.options.weights != WeightColumn::Customary
            || self.options.weight_kind.is_some();
        let mut found = Vec::new();
        for slot in 0..self.columns.len() {
            let Role::Weight(kind) = self.columns[slot].role else { continue };
            // A few negative values are faulty weights, and many are a variable.
            let values = &self.cells[slot].values;
            let negatives = values.iter().filter(|&&value| value < 0.0).count();
            if kind.is_none() && !stated && negatives > 1 + values.len() / 20 {
                self.columns[slot].role = Role::Variable;
                let name = quote(&self.columns[slot].name);
                self.note(format!(
                    "{name} is often negative, so it was read as a variable, not as weights."
                ));
            } else {
                found.push((slot, kind));
            }
        }
        let (slot, kind) = match found[..] {
            [] if self.options.weight_kind.is_some() => {
                return Err(Error::input(
                    "--weight-kind needs weights; name their column with --weights",
                ));
            }
            [] => return Ok(None),
            [only] => only,
            _ => {
                return Err(Error::input(format!(
                    "{} could each be the weights; choose with --weights NAME, or --weights none",
                    list(found.iter().map(|&(slot, _)| &self.columns[slot].name))
                )));
            }
        };
        let (values, name) = (&self.cells[slot].values, quote(&self.columns[slot].name));
        let whole = values.iter().all(|value| value.fract() == 0.0);
        if kind.is_none() && !stated {
            // A parameter may well be called `weight`, and a wrong guess would shift every mean.
            return Err(Error::input(format!(
                "{name} may be the weights of the rows, or a variable; give --weights {} or \
                 --weights none",
                self.columns[slot].name
            )));
        }
        let by_values = if whole { WeightKind::Repeat } else { WeightKind::Importance };
        let kind = self.options.weight_kind.or(kind).unwrap_or(by_values);
        let (requirement, allows): (_, fn(f64) -> bool) = match kind {
            WeightKind::Log => ("a number below infinity", |value| value < f64::INFINITY),
            WeightKind::Repeat => {
                ("a whole number from 0", |value| value >= 0.0 && value.fract() == 0.0)
            }
            _ => ("finite and at least 0", |value| value >= 0.0 && value.is_finite()),
        };
        if let Some(row) = values.iter().position(|&value| !allows(value)) {
            return Err(Error::input(format!(
                "{}: the weight {name} is {} but must be {requirement}; mend it, or give \
                 --weights none if the column is a variable",
                self.place(row),
                values[row]
            )));
        }

        Ok(Some((slot, kind)))
    }

    /// A row of the frame as a row of its part.
    fn place(&self, mut row: usize) -> String {
        for part in &self.parts {
            if row < part.rows {
                return format!("{} row {}", part.name, row + 1).trim_start().to_owned();
            }
            row -= part.rows;
        }
        String::new()
    }

    /// The weights of the arranged draws; repeat counts have been spent.
    pub(super) fn take_weights(
        &mut self,
        (slot, kind): (usize, WeightKind),
    ) -> Result<Option<Weights>> {
        if kind == WeightKind::Repeat {
            return Ok(None);
        }
        let (mut values, name) = (self.cells[slot].values.clone(), quote(&self.columns[slot].name));
        if kind == WeightKind::Log {
            let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            values.iter_mut().for_each(|value| *value = (*value - largest).exp());
        }
        if !values.iter().any(|&value| value > 0.0) {
            return Err(Error::input(format!(
                "the weights {name} are all zero; give --weights none if the column is a variable"
            )));
        }
        let (meaning, weights) = match kind {
            WeightKind::Block => ("block weights", Weights::Block(values)),
            WeightKind::Log => ("log importance weights", Weights::Importance(values)),
            _ => ("importance weights", Weights::Importance(values)),
        };
        self.note(format!("{name} was used as {meaning}."));
        Ok(Some(weights))
    }
}
