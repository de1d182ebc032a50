//! Powers with a known exponent or base become products, roots, or an exponential.

use super::simplify::Simplifier;
use crate::expr::{Binary, Node, NodeId, Reduction, Unary};

/// Beyond this exponent repeated squaring loses more digits than `pow`.
const MOST_FACTORS: f64 = 64.0;

impl Simplifier {
    pub fn power(&mut self, base: NodeId, exponent: NodeId) -> NodeId {
        match (self.as_number(base), self.as_number(exponent)) {
            (_, Some(number)) if number != 0.0 && number.abs() <= MOST_FACTORS => {
                self.known_power(base, number)
            }
            (Some(number), _) if number > 0.0 && number != 1.0 && number.is_finite() => {
                let scaled = self.scale(number.ln(), exponent);
                self.plain(Node::Unary(Unary::Exp, scaled))
            }
            _ => self.plain(Node::Binary(Binary::Power, base, exponent)),
        }
    }

    fn known_power(&mut self, base: NodeId, exponent: f64) -> NodeId {
        let is_half_whole = (2.0 * exponent).fract() == 0.0;
        match self.graph.node(base).clone() {
            // The root of a negative number must stay undefined, even when it is squared.
            Node::Unary(Unary::Sqrt, square) if self.is_sum_of_squares(square) => {
                self.known_power(square, exponent / 2.0)
            }
            Node::Unary(Unary::Abs, x) if exponent % 2.0 == 0.0 && self.spend() => {
                self.known_power(x, exponent)
            }
            _ if is_half_whole && exponent < 0.0 => {
                let positive = self.known_power(base, -exponent);
                self.reciprocal(positive)
            }
            _ if exponent == 1.0 => base,
            _ if exponent == 0.5 => self.plain(Node::Unary(Unary::Sqrt, base)),
            _ if is_half_whole => {
                let first =
                    if exponent % 2.0 == 0.0 { exponent / 2.0 } else { exponent.ceil() - 1.0 };
                let left = self.known_power(base, first);
                let is_square = exponent == 2.0 * first;
                let right = if is_square { left } else { self.known_power(base, exponent - first) };
                self.multiply(left, right)
            }
            _ => {
                let logarithm = match *self.graph.node(base) {
                    Node::Unary(Unary::Exp, logarithm) => logarithm,
                    _ => self.plain(Node::Unary(Unary::Log, base)),
                };
                let scaled = self.scale(exponent, logarithm);
                self.plain(Node::Unary(Unary::Exp, scaled))
            }
        }
    }

    fn is_sum_of_squares(&mut self, id: NodeId) -> bool {
        match self.graph.node(id).clone() {
            _ if !self.spend() => false,
            Node::Binary(Binary::Multiply, x, y) => x == y,
            Node::Binary(Binary::Add, x, y) => {
                self.is_sum_of_squares(x) && self.is_sum_of_squares(y)
            }
            Node::Reduce(Reduction::Sum, x) => self.is_sum_of_squares(x),
            Node::Number(value) => value >= 0.0,
            _ => false,
        }
    }
}
