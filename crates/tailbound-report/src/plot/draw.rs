//! From a plot to SVG elements.

use super::axis::Tick;
use super::{Colour, Layer, Plot, Point, Stroke};
use crate::markup::escape;

const WIDTH: f64 = 380.0;
/// The edges of the data's frame. The left one follows the tick labels.
const TOP: f64 = 28.0;
const BOTTOM: f64 = 228.0;
const RIGHT: f64 = 366.0;
const LEGEND_TOP: f64 = 284.0;
const LINE_HEIGHT: f64 = 17.0;
/// A generous width for an average character, as no font can be measured here.
const CHARACTER: f64 = 6.3;
const FONT: &str = r#"font-family="Helvetica,Arial,sans-serif" font-size="12" fill="currentColor""#;
const DARK: &str = "@media screen and (prefers-color-scheme:dark){\
                    .tailbound-figure{color:#e6edf3}.tailbound-paper{fill:#0d1117}}";

impl Colour {
    fn code(self) -> &'static str {
        match self {
            Self::Blue => "#2f81de",
            Self::Orange => "#e0700d",
            Self::Green => "#199e73",
            Self::Purple => "#a967d6",
            Self::Red => "#e04f5f",
            Self::Gold => "#ad8f00",
            Self::Ink => "currentColor",
        }
    }
}

pub fn inline(plot: &Plot) -> String {
    let (body, height) = panel(plot);
    format!(
        "<svg viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" role=\"img\" aria-label=\"{}\" {FONT}>\n{body}</svg>\n",
        escape(&plot.title)
    )
}

pub fn file(plots: &[Plot], columns: usize) -> String {
    let (mut body, mut height) = (String::new(), 4.0);
    for row in plots.chunks(columns) {
        let top = height;
        for (column, (panel, own)) in row.iter().map(panel).enumerate() {
            body += &format!(
                "<g transform=\"translate({} {top})\">\n{panel}</g>\n",
                column as f64 * WIDTH
            );
            height = (top + own + 4.0).max(height);
        }
    }
    let width = WIDTH * columns.min(plots.len()) as f64;
    let titles: Vec<&str> = plots.iter().map(|plot| plot.title.as_str()).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"tailbound-figure\" viewBox=\"0 0 {width} {height}\" \
         width=\"{width}\" height=\"{height}\" role=\"img\" color=\"#1f2328\" {FONT}>\n\
         <title>{}</title><style>{DARK}</style>\n\
         <rect class=\"tailbound-paper\" width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{body}</svg>\n",
        escape(&titles.join("; "))
    )
}

fn text((x, y): Point, attributes: &str, content: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\"{attributes}>{content}</text>\n")
}

fn tick_label(Tick { text, exponent, .. }: &Tick) -> String {
    let signed = |number: &str| number.replace('-', "−");
    if exponent.is_empty() {
        return signed(text);
    }
    format!("{text}<tspan dy=\"-5\" font-size=\"9\">{}</tspan>", signed(exponent))
}

/// The elements of one plot, and their height.
fn panel(plot: &Plot) -> (String, f64) {
    const CENTRED: &str = " text-anchor=\"middle\"";
    let widest = |ticks: &[Tick]| {
        let length = |tick: &Tick| tick.text.len() + tick.exponent.len();
        6.7 * ticks.iter().map(length).max().unwrap_or(0) as f64
    };
    let y_ticks = plot.y.ticks(7.0);
    let left = (28.0 + widest(&y_ticks)).max(56.0);
    let room = (RIGHT - left) / (widest(&plot.x.ticks(7.0)) + 12.0);
    let place = |(x, y): Point| (left + x * (RIGHT - left), BOTTOM - y * (BOTTOM - TOP));

    let mut body =
        text((8.0, 16.0), " font-size=\"13\" font-weight=\"bold\"", &escape(&plot.title));
    let mut rules = String::new();
    for tick in plot.x.ticks(room.floor().clamp(2.0, 7.0)) {
        let x = place((tick.position, 0.0)).0;
        rules += &format!("M{x:.1} {TOP}V{BOTTOM}");
        let x = x.min(WIDTH - widest(std::slice::from_ref(&tick)) / 2.0);
        body += &text((x, BOTTOM + 17.0), CENTRED, &tick_label(&tick));
    }
    for tick in y_ticks {
        let y = place((0.0, tick.position)).1;
        rules += &format!("M{left:.1} {y:.1}H{RIGHT}");
        body += &text((left - 5.0, y + 4.0), " text-anchor=\"end\"", &tick_label(&tick));
    }
    body += &text((left.midpoint(RIGHT), BOTTOM + 34.0), CENTRED, &escape(&plot.x.label));
    let turned = format!("{CENTRED} transform=\"rotate(-90)\"");
    body += &text((-TOP.midpoint(BOTTOM), 16.0), &turned, &escape(&plot.y.label));
    for (path, opacity) in [(rules, 0.12), (format!("M{left:.1} {TOP}V{BOTTOM}H{RIGHT}"), 0.6)] {
        body += &format!(
            "<path d=\"{path}\" fill=\"none\" stroke=\"currentColor\" stroke-opacity=\"{opacity}\"/>\n"
        );
    }

    for layer in &plot.layers {
        let points = layer.points.iter().map(|&(x, y)| (plot.x.position(x), plot.y.position(y)));
        let pieces = visible(layer.stroke, &points.collect::<Vec<_>>());
        body += &mark(layer, pieces.iter().map(|piece| piece.iter().map(|&point| place(point))));
    }
    let (legend, bottom) = legend(plot);
    (body + &legend, bottom)
}

/// The legend in as many lines as it needs, and where it ends.
fn legend(plot: &Plot) -> (String, f64) {
    let (mut body, mut x, mut y) = (String::new(), WIDTH, LEGEND_TOP - LINE_HEIGHT);
    for layer in plot.layers.iter().filter(|layer| !layer.label.is_empty()) {
        let width = 25.0 + CHARACTER * layer.label.chars().count() as f64;
        if x + width > RIGHT {
            (x, y) = (10.0, y + LINE_HEIGHT);
        }
        let sample = match layer.stroke {
            Stroke::Dots | Stroke::Rings => vec![(10.0, -4.0)],
            Stroke::Shade => vec![(0.0, -9.0), (20.0, -9.0), (20.0, 1.0), (0.0, 1.0)],
            _ => vec![(0.0, -4.0), (20.0, -4.0)],
        };
        body += &mark(layer, [sample.iter().map(|(right, down)| (x + right, y + down))]);
        body += &text((x + 25.0, y), "", &escape(&layer.label));
        x += width + 12.0;
    }
    (body, y + 8.0)
}

/// The parts of a series that lie in the unit square. NaN breaks a line.
fn visible(stroke: Stroke, points: &[Point]) -> Vec<Vec<Point>> {
    let is_inside = |&(x, y): &Point| (0.0..=1.0).contains(&x) && (0.0..=1.0).contains(&y);
    match stroke {
        Stroke::Dots | Stroke::Rings => vec![points.iter().copied().filter(is_inside).collect()],
        Stroke::Shade => {
            let clamped = points.iter().map(|&(x, y)| (x.clamp(0.0, 1.0), y.clamp(0.0, 1.0)));
            vec![clamped.filter(is_inside).collect()]
        }
        _ => {
            let mut pieces: Vec<Vec<Point>> = Vec::new();
            for [from, to] in points.windows(2).filter_map(|pair| clip(pair[0], pair[1])) {
                match pieces.last_mut() {
                    Some(piece) if piece.last() == Some(&from) => piece.push(to),
                    _ => pieces.push(vec![from, to]),
                }
            }
            pieces
        }
    }
}

/// The part of a segment within the unit square, by the method of Liang and Barsky.
fn clip(from: Point, to: Point) -> Option<[Point; 2]> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for (start, change) in [(from.0, to.0 - from.0), (from.1, to.1 - from.1)] {
        if change.is_nan() || change == 0.0 && !(0.0..=1.0).contains(&start) {
            return None;
        }
        if change != 0.0 {
            let (at_zero, at_one) = (-start / change, (1.0 - start) / change);
            (enter, leave) = (enter.max(at_zero.min(at_one)), leave.min(at_zero.max(at_one)));
        }
    }
    let along = |t: f64| ((1.0 - t) * from.0 + t * to.0, (1.0 - t) * from.1 + t * to.1);
    (enter <= leave).then(|| [along(enter), along(leave)])
}

/// One path in a layer's style, through pieces that are given in pixels.
fn mark(layer: &Layer, pieces: impl IntoIterator<Item = impl Iterator<Item = Point>>) -> String {
    let mut path = String::new();
    for (at, (x, y)) in pieces.into_iter().flat_map(Iterator::enumerate) {
        let circle = |r: f64| {
            format!("M{:.1} {y:.1}a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0-{d} 0", x - r, d = 2.0 * r)
        };
        path += &match layer.stroke {
            Stroke::Dots => circle(2.0),
            Stroke::Rings => circle(4.5),
            _ => format!("{}{x:.1} {y:.1}", if at == 0 { 'M' } else { 'L' }),
        };
    }
    let colour = layer.colour.code();
    let line = |width: f64, dashes: &str| {
        format!(
            r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round" stroke-linecap="round" stroke-dasharray="{dashes}""#
        )
    };
    let style = match layer.stroke {
        Stroke::Line | Stroke::Rings => line(1.6, "none"),
        Stroke::Thin => line(0.9, "none"),
        Stroke::Dashed => line(1.3, "5 4"),
        Stroke::Dotted => line(1.4, "0.5 3.5"),
        Stroke::Dots => format!(r#"fill="{colour}""#),
        Stroke::Shade => format!(r#"fill="{colour}" fill-opacity="0.3""#),
    };
    format!("<path d=\"{path}\" {style}/>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_cut_at_the_frame_and_keep_their_slope() {
        let points = [(-0.5, 0.0), (0.5, 0.5), (0.5, 2.5), (f64::NAN, 0.0), (0.0, 0.0), (1.0, 1.0)];
        let expected = [vec![(0.0, 0.25), (0.5, 0.5), (0.5, 1.0)], vec![(0.0, 0.0), (1.0, 1.0)]];
        assert_eq!(visible(Stroke::Line, &points), expected);
    }
}
