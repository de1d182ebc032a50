//! The draws in order.

use super::Subject;
use super::thin::extremes;
use crate::{Axis, Colour, Plot, Stroke};

/// About one for each pixel.
const STRETCHES: f64 = 300.0;
/// More chains than this are too narrow to tell apart.
const MOST_COLOURED: usize = 64;
const COLOURS: [Colour; 4] = [Colour::Blue, Colour::Green, Colour::Purple, Colour::Gold];

/// The chains side by side, so that none covers another's extremes.
pub fn plot(subject: &Subject) -> Plot {
    let Subject { check, values, .. } = *subject;
    let label = if check.chains == 1 { "draw" } else { "draw, one chain after another" };
    let mut plot = Plot::new(subject.title("Traces"), Axis::linear(label), Axis::linear("value"));
    let width = values.len() as f64 / STRETCHES;
    let numbered = |from: usize, to: usize| (from..to).map(|at| ((at + 1) as f64, values[at]));
    let length = if check.chains <= MOST_COLOURED { check.draws } else { values.len() };
    for (start, colour) in (0..values.len()).step_by(length).zip(COLOURS.into_iter().cycle()) {
        let points = extremes(numbered(start, start + length), |x| x + width);
        plot.add("", colour, if points.len() == 1 { Stroke::Dots } else { Stroke::Thin }, points);
    }
    if subject.summary.non_finite > 0 {
        let top = values.iter().copied().filter(|value| value.is_finite()).reduce(f64::max);
        let faults = numbered(0, values.len()).filter(|(_, value)| !value.is_finite());
        let marks = extremes(faults.map(|(x, _)| (x, top.unwrap_or(0.0))), |x| x + width);
        plot.add("where a draw is NaN or infinite", Colour::Red, Stroke::Dots, marks);
    }
    plot
}
