//! Plots as SVG.
//!
//! A plot uses no style sheet, identifier or clipping path, so that any editor or converter reads it
//! and any number can share a page. Its ink is the surrounding text's colour.

mod axis;
mod draw;

pub use axis::Axis;

type Point = (f64, f64);

/// A colour that is legible on white and on black.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Colour {
    Blue,
    Orange,
    Green,
    Purple,
    Red,
    Gold,
    /// That of the text.
    Ink,
}

/// How a series of points is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    /// A solid line.
    Line,
    /// A thin line, for dense series.
    Thin,
    /// A dashed line.
    Dashed,
    /// A dotted line.
    Dotted,
    /// A small disc at each point.
    Dots,
    /// A ring around each point.
    Rings,
    /// The outline of a shaded region.
    Shade,
}

#[derive(Clone, Debug)]
struct Layer {
    label: String,
    colour: Colour,
    stroke: Stroke,
    points: Vec<Point>,
}

/// Series over two axes, with a title and a legend.
///
/// ```
/// use tailbound_report::{Axis, Colour, Plot, Stroke};
///
/// let mut plot = Plot::new("Squares", Axis::log("n"), Axis::log("n²"));
/// plot.add("exact", Colour::Blue, Stroke::Line, [(1.0, 1.0), (100.0, 1e4)]);
/// assert!(plot.svg().starts_with("<svg"));
/// ```
#[derive(Clone, Debug)]
pub struct Plot {
    title: String,
    x: Axis,
    y: Axis,
    layers: Vec<Layer>,
}

impl Plot {
    /// An empty plot.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, layers: Vec::new() }
    }

    /// Widens the axes to show this point, as far as it is finite.
    pub fn include(&mut self, (x, y): Point) {
        self.x.include(x);
        self.y.include(y);
    }

    /// Adds a series, and widens the axes to show all of it. An empty label stays out of the legend.
    pub fn add(
        &mut self,
        label: &str,
        colour: Colour,
        stroke: Stroke,
        points: impl IntoIterator<Item = Point>,
    ) {
        let points: Vec<Point> = points.into_iter().collect();
        points.iter().for_each(|&point| self.include(point));
        self.guide(label, colour, stroke, points);
    }

    /// Adds a series that is cut off where it leaves the axes.
    pub fn guide(
        &mut self,
        label: &str,
        colour: Colour,
        stroke: Stroke,
        points: impl IntoIterator<Item = Point>,
    ) {
        let points: Vec<Point> = points.into_iter().collect();
        if !points.is_empty() {
            self.layers.push(Layer { label: label.into(), colour, stroke, points });
        }
    }

    /// Adds a line across the whole plot at the height `y`.
    pub fn level(&mut self, label: &str, colour: Colour, y: f64) {
        self.add(label, colour, Stroke::Dashed, [(f64::NEG_INFINITY, y), (f64::INFINITY, y)]);
    }

    /// The plot as an SVG file, dark on white or, on a dark screen, the reverse.
    pub fn svg(&self) -> String {
        Self::grid(std::slice::from_ref(self), 1)
    }

    /// Several plots as one SVG file, in rows of `columns`.
    pub fn grid(plots: &[Self], columns: usize) -> String {
        draw::file(plots, columns.max(1))
    }

    pub(crate) fn inline(&self) -> String {
        draw::inline(self)
    }
}

/// `count` numbers from `low` to `high` in equal ratios.
pub(crate) fn geometric(low: f64, high: f64, count: u32) -> impl Iterator<Item = f64> {
    let step = (high.ln() - low.ln()) / f64::from(count - 1);
    (0..count).map(move |at| (low.ln() + step * f64::from(at)).exp().max(low).min(high))
}
