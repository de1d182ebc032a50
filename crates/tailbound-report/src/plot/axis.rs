//! Ranges, positions and ticks.

use tailbound::report::number::{Round, leading_place, significant, to_place};

/// The share of the range that is left free at each end.
const MARGIN: f64 = 0.04;

/// A labelled axis, whose range grows with what is plotted.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    is_log: bool,
    /// The least and greatest coordinates so far.
    low: f64,
    high: f64,
}

/// A marked place on an axis.
pub(super) struct Tick {
    /// From 0 to 1.
    pub position: f64,
    pub text: String,
    /// What is raised after the text.
    pub exponent: String,
}

impl Axis {
    /// An axis on which equal differences look equal.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_log: false, low: f64::INFINITY, high: f64::NEG_INFINITY }
    }

    /// An axis on which equal ratios look equal.
    pub fn log(label: impl Into<String>) -> Self {
        Self { is_log: true, ..Self::linear(label) }
    }

    /// A quarter of a linear value, so that no difference overflows.
    fn coordinate(&self, value: f64) -> f64 {
        match value {
            ..=0.0 if self.is_log => f64::NEG_INFINITY,
            _ if self.is_log => value.log10(),
            _ => value / 4.0,
        }
    }

    pub(super) fn include(&mut self, value: f64) {
        let coordinate = self.coordinate(value);
        if coordinate.is_finite() {
            (self.low, self.high) = (self.low.min(coordinate), self.high.max(coordinate));
        }
    }

    fn range(&self) -> (f64, f64) {
        let (low, high) = if self.low <= self.high { (self.low, self.high) } else { (0.0, 0.0) };
        let margin = match high - low {
            0.0 if self.is_log || low == 0.0 => 0.25,
            0.0 => low.abs() / 10.0,
            width => MARGIN * width,
        };
        ((low - margin).next_down(), (high + margin).next_up())
    }

    /// Where `value` lies: from 0 to 1 if it is in view. Only NaN gives a result that is not finite.
    pub(super) fn position(&self, value: f64) -> f64 {
        let (low, high) = self.range();
        ((self.coordinate(value) - low) / (high - low)).clamp(-1e6, 1e6)
    }

    /// Round values in view, at most about `most` of them.
    pub(super) fn ticks(&self, most: f64) -> Vec<Tick> {
        let (low, high) = self.range();
        let plain = |value: f64, text| Tick {
            position: self.position(value),
            text,
            exponent: String::new(),
        };
        let power = |exponent: i32| format!("1e{exponent}").parse::<f64>().expect("a number");
        let mut ticks: Vec<Tick> = if !self.is_log || high - low < 0.7 {
            let value = |end: f64| {
                if self.is_log { 10f64.powf(end) } else { 4.0 * end }.clamp(f64::MIN, f64::MAX)
            };
            let (low, high) = (value(low), value(high));
            let least = (high / most - low / most).max(low.abs() * 1e-15).max(1e-322);
            let place = leading_place(least);
            let steps = [(1.0, place), (2.0, place), (5.0, place), (1.0, place + 1)];
            let mut steps = steps.into_iter().map(|(digit, place)| (digit * power(place), place));
            let (step, place) = steps.find(|(step, _)| *step >= least).unwrap_or((least, place));
            let values = (0..=most as u32).map(|at| ((low / step).ceil() + f64::from(at)) * step);
            values.map(|value| plain(value, to_place(value, place, Round::Nearest))).collect()
        } else {
            let decades = low.floor() as i32..=high.ceil() as i32;
            if high - low < most / 3.0 {
                let values =
                    decades.flat_map(|decade| [1.0, 2.0, 5.0].map(|digit| digit * power(decade)));
                values.map(|value| plain(value, significant(value, 1, Round::Nearest))).collect()
            } else {
                let stride = ((high - low) / (most + 1.0)).ceil() as i32;
                let is_plain = -3.0 < low && high < 5.0;
                let tick = |decade: i32| match power(decade) {
                    value if is_plain => plain(value, value.to_string()),
                    value => Tick { exponent: decade.to_string(), ..plain(value, "10".into()) },
                };
                decades.filter(|decade| decade % stride == 0).map(tick).collect()
            }
        };
        ticks.retain(|tick| (0.0..=1.0).contains(&tick.position));
        ticks.dedup_by(|a, b| a.position == b.position);
        // One notation for the whole axis: not 500000 beside 1.0e6.
        if ticks.iter().any(|tick| tick.text.contains('e')) {
            for tick in &mut ticks {
                if let Some(value) = tick.text.parse::<f64>().ok().filter(|value| *value != 0.0) {
                    tick.text = format!("{value:e}");
                }
            }
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(mut axis: Axis, values: [f64; 2]) -> Vec<String> {
        values.into_iter().for_each(|value| axis.include(value));
        let label = |tick: Tick| {
            format!("{}^{}", tick.text, tick.exponent).trim_end_matches('^').to_owned()
        };
        axis.ticks(6.0).into_iter().map(label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(labels(Axis::linear(""), [-0.31, 0.52]), ["-0.2", "0.0", "0.2", "0.4"]);
        assert_eq!(labels(Axis::linear(""), [0.0, 1.6e6]), ["0", "5e5", "1e6", "1.5e6"]);
        assert_eq!(labels(Axis::log(""), [3.0, 60.0]), ["5", "10", "20", "50"]);
        assert_eq!(labels(Axis::log(""), [0.5, 2000.0]), ["1", "10", "100", "1000"]);
        assert_eq!(labels(Axis::log(""), [1e-4, 1e4]), ["10^-4", "10^-2", "10^0", "10^2", "10^4"]);
    }

    #[test]
    fn any_range_shows_its_ends_and_has_a_few_ticks() {
        let ranges = [
            [f64::MIN, f64::MAX],
            [1e-310, 3e-310],
            [0.0, 0.0],
            [7.0, 7.0],
            [1e9, 1e9 + 1e-4],
            [1e-300, 1e300],
        ];
        for range in ranges {
            for mut axis in [Axis::linear(""), Axis::log("")].into_iter().take(if range[0] > 0.0 {
                2
            } else {
                1
            }) {
                let count = labels(axis.clone(), range).len();
                assert!((1..=8).contains(&count), "{count} ticks for {range:?} on {axis:?}");
                range.into_iter().for_each(|value| axis.include(value));
                assert!(range.iter().all(|&end| (0.0..=1.0).contains(&axis.position(end))));
            }
        }
    }
}
