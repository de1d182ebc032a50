//! The layers under the curve exp(−z²/2), and a cover of what they leave, for z ≥ 0.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use pxfm::{f_exp, f_log, f_log1p};

pub(super) const LAYERS: usize = 1024;

/// The width of the top layer. Any value is exact; this one leaves about the least uncovered.
const TOP_WIDTH: f64 = 0.1;

/// The area of a layer, a little under the most at which all of them fit.
const AREA: f64 = 0.001_221_125_6;

pub(super) static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(Ziggurat::new);

pub(super) struct Ziggurat {
    pub widths: [f64; LAYERS],
    /// The logarithm of the probability that a draw comes from the layers.
    pub log_coverage: f64,
    /// Disjoint pieces that cover the rest of the area under the curve.
    pieces: Vec<Piece>,
    /// Walker's alias table, which chooses a piece in proportion to its area.
    aliases: Vec<Alias>,
}

enum Piece {
    Rectangle {
        left: f64,
        width: f64,
        bottom: f64,
        height: f64,
    },
    /// The region beyond `start` under height · exp(−start (z − start)), which is above the curve.
    Tail {
        start: f64,
        height: f64,
    },
}

#[derive(Clone, Copy)]
struct Alias {
    /// The share of this slot, out of 2⁶⁴, that stays with its own piece.
    keep: u64,
    other: usize,
}

impl Piece {
    fn area(&self) -> f64 {
        match *self {
            Self::Rectangle { width, height, .. } => width * height,
            Self::Tail { start, height } => height / start,
        }
    }
}

impl Ziggurat {
    /// Stacks the layers downwards, each with its upper corner on the curve. The functions are
    /// correctly rounded, so every platform builds the same table.
    fn new() -> Self {
        let mut widths = [0.0; LAYERS];
        let mut pieces = Vec::with_capacity(LAYERS + 2);
        let (mut left, mut top) = (0.0, 1.0);
        let mut bottom = f_exp(-TOP_WIDTH * TOP_WIDTH / 2.0);
        for width in &mut widths {
            *width = (-2.0 * f_log(bottom)).sqrt();
            // The wedge that rests on this layer, beside the one above.
            pieces.push(Piece::Rectangle {
                left,
                width: *width - left,
                bottom,
                height: top - bottom,
            });
            (left, top, bottom) = (*width, bottom, bottom - AREA / *width);
        }
        pieces.push(Piece::Rectangle { left: 0.0, width: left, bottom: 0.0, height: bottom });
        pieces.push(Piece::Tail { start: left, height: top });
        let log_coverage = f_log1p(LAYERS as f64 * AREA / FRAC_PI_2.sqrt() - 1.0);
        Self { widths, log_coverage, aliases: aliases(&pieces), pieces }
    }

    /// A uniform point (z, height) of the cover, from a random word and two uniforms on (0, 1).
    #[inline(always)]
    pub fn cover_point(&self, word: u64, across: f64, up: f64) -> (f64, f64) {
        let product = u128::from(word) * self.aliases.len() as u128;
        let (slot, fraction) = ((product >> 64) as usize, product as u64);
        let Alias { keep, other } = self.aliases[slot];
        match self.pieces[std::hint::select_unpredictable(fraction < keep, slot, other)] {
            Piece::Rectangle { left, width, bottom, height } => {
                (left + across * width, bottom + up * height)
            }
            Piece::Tail { start, height } => (start - f_log(across) / start, up * across * height),
        }
    }
}

/// Vose's construction: each slot that is short of the mean area is topped up from a larger one.
fn aliases(pieces: &[Piece]) -> Vec<Alias> {
    let mean = pieces.iter().map(Piece::area).sum::<f64>() / pieces.len() as f64;
    let mut shares: Vec<f64> = pieces.iter().map(|piece| piece.area() / mean).collect();
    let mut aliases: Vec<_> = (0..pieces.len()).map(|other| Alias { keep: 0, other }).collect();
    let (mut small, mut large): (Vec<_>, Vec<_>) =
        (0..pieces.len()).partition(|&slot| shares[slot] < 1.0);
    while let (Some(slot), Some(other)) = (small.pop(), large.pop()) {
        aliases[slot] = Alias { keep: (shares[slot] * u64::MAX as f64) as u64, other };
        shares[other] -= 1.0 - shares[slot];
        if shares[other] < 1.0 { small.push(other) } else { large.push(other) }
    }
    aliases
}

#[cfg(test)]
mod tests {
    use std::f64::consts::SQRT_2;

    use pxfm::f_erfc;

    use super::*;

    fn area_beyond(z: f64) -> f64 {
        FRAC_PI_2.sqrt() * f_erfc(z / SQRT_2)
    }

    #[test]
    fn the_pieces_hold_exactly_what_the_layers_leave() {
        let under_curve = |piece: &Piece| match *piece {
            Piece::Rectangle { width, bottom: 0.0, height, .. } => width * height,
            Piece::Rectangle { left, width, bottom, .. } => {
                area_beyond(left) - area_beyond(left + width) - width * bottom
            }
            Piece::Tail { start, .. } => area_beyond(start),
        };
        for piece in &ZIGGURAT.pieces {
            assert!(0.0 < under_curve(piece) && under_curve(piece) <= piece.area());
        }
        let left = ZIGGURAT.pieces.iter().map(under_curve).sum::<f64>() / area_beyond(0.0);
        assert!((left + ZIGGURAT.log_coverage.exp() - 1.0).abs() < 1e-13);
    }

    #[test]
    fn pieces_are_chosen_in_proportion_to_their_areas() {
        let Ziggurat { pieces, aliases, .. } = &*ZIGGURAT;
        let mut shares = vec![0.0; pieces.len()];
        for (slot, alias) in aliases.iter().enumerate() {
            let keep = alias.keep as f64 / u64::MAX as f64;
            shares[slot] += keep;
            shares[alias.other] += 1.0 - keep;
        }
        let mean = pieces.iter().map(Piece::area).sum::<f64>() / pieces.len() as f64;
        for (piece, share) in pieces.iter().zip(shares) {
            assert!((share - piece.area() / mean).abs() < 1e-11);
        }
    }
}
