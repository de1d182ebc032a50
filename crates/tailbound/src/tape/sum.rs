//! Takes out of a sum over rows whatever does not depend on the row, or depends only on data.

use super::simplify::Simplifier;
use crate::expr::{Binary, Node, NodeId, Reduction, Unary};

/// A product, sorted by what each factor depends on.
struct Factors {
    scalar: NodeId,
    data: Option<NodeId>,
    rest: Vec<NodeId>,
}

impl Simplifier {
    pub fn sum(&mut self, x: NodeId) -> NodeId {
        self.weighted_sum(None, x, self.graph.shape(x).length())
    }

    /// Σ weights × x over `rows` rows, where x may be a scalar and the weights are data.
    fn weighted_sum(&mut self, weights: Option<NodeId>, x: NodeId, rows: usize) -> NodeId {
        let mut factors =
            Factors { scalar: self.graph.number(1.0), data: weights, rest: Vec::new() };
        self.factorise(x, &mut factors);
        let Factors { scalar, data, mut rest } = factors;
        rest.sort_unstable();
        let total = match (rest.as_slice(), data) {
            ([], None) => self.graph.number(rows as f64),
            ([], Some(data)) => self.plain(Node::Reduce(Reduction::Sum, data)),
            (&[single], _) => self.sum_one_factor(data, single, rows),
            (&[x, y], _)
                if x == y
                    && let Some(short) = self.least_squares(data, x) =>
            {
                self.sum_as_written(None, &[short, short])
            }
            _ => self.sum_as_written(data, &rest),
        };
        self.multiply(scalar, total)
    }

    fn factorise(&mut self, x: NodeId, factors: &mut Factors) {
        match self.graph.node(x).clone() {
            _ if self.is_scalar(x) => factors.scalar = self.multiply(factors.scalar, x),
            Node::Data(_) => {
                factors.data = Some(factors.data.map_or(x, |data| self.multiply(data, x)));
            }
            Node::Binary(Binary::Multiply, left, right) if self.spend() => {
                self.factorise(left, factors);
                self.factorise(right, factors);
            }
            _ => factors.rest.push(x),
        }
    }

    fn sum_one_factor(&mut self, weights: Option<NodeId>, x: NodeId, rows: usize) -> NodeId {
        let weight_values = |simplifier: &Self| {
            weights.map_or_else(|| vec![1.0; rows], |data| simplifier.graph.evaluate(data, &[]))
        };
        match self.graph.node(x).clone() {
            _ if !self.spend() => self.sum_as_written(weights, &[x]),
            Node::Binary(Binary::Add, left, right) => {
                let [left, right] =
                    [left, right].map(|term| self.weighted_sum(weights, term, rows));
                self.add(left, right)
            }
            Node::Select(condition, then, otherwise) if self.is_scalar(condition) => {
                let [then, otherwise] =
                    [then, otherwise].map(|branch| self.weighted_sum(weights, branch, rows));
                self.select(condition, then, otherwise)
            }
            // Σ w (X b) = (Xᵀw)·b, and likewise when X picks elements.
            Node::MatrixProduct(matrix, vector) => {
                let weights = weight_values(self);
                let total = |column| matrix.column(column).zip(&weights).map(|(x, w)| x * w).sum();
                let totals = self.graph.add(Node::Data((0..matrix.columns()).map(total).collect()));
                self.weighted_sum(Some(totals), vector, matrix.columns())
            }
            // Only a parameter is certain to be defined at the elements that are never picked.
            Node::Gather(vector, positions)
                if matches!(self.graph.node(vector), Node::Input { .. }) =>
            {
                let mut totals = vec![0.0; self.graph.shape(vector).length()];
                for (&position, weight) in positions.iter().zip(weight_values(self)) {
                    totals[position] += weight;
                }
                let totals = self.graph.add(Node::Data(totals.into()));
                self.sum_as_written(Some(totals), &[vector])
            }
            Node::Unary(function, argument)
                if let Some((distinct, totals)) =
                    self.tabulate(function, argument, &weight_values(self)) =>
            {
                self.sum_as_written(Some(totals), &[distinct])
            }
            _ => self.sum_as_written(weights, &[x]),
        }
    }

    /// For f(data + scalar) on data with many repeats, such as counts: f at each distinct value,
    /// and the total weight of that value.
    fn tabulate(
        &mut self,
        function: Unary,
        argument: NodeId,
        weights: &[f64],
    ) -> Option<(NodeId, NodeId)> {
        let Node::Binary(operation, data, scalar) = *self.graph.node(argument) else { return None };
        let values = self.graph.constant(data).filter(|_| self.is_scalar(scalar))?;
        let mut totals = indexmap::IndexMap::<u64, f64>::new();
        for (value, weight) in values.iter().zip(weights) {
            *totals.entry(value.to_bits()).or_default() += weight;
        }
        if 2 * totals.len() > values.len() {
            return None;
        }
        let distinct =
            self.graph.add(Node::Data(totals.keys().map(|&at| f64::from_bits(at)).collect()));
        let argument = self.plain(Node::Binary(operation, distinct, scalar));
        let totals = self.graph.add(Node::Data(totals.into_values().collect()));
        Some((self.plain(Node::Unary(function, argument)), totals))
    }

    fn sum_as_written(&mut self, weights: Option<NodeId>, factors: &[NodeId]) -> NodeId {
        let product = self.product(factors);
        let terms = weights.map_or(product, |weights| self.multiply(weights, product));
        self.plain(Node::Reduce(Reduction::Sum, terms))
    }

    /// Multiplies by halves, so that x x x x shares x x.
    fn product(&mut self, factors: &[NodeId]) -> NodeId {
        if let [single] = factors {
            return *single;
        }
        let (left, right) = factors.split_at(factors.len() / 2);
        let (left, right) = (self.product(left), self.product(right));
        self.multiply(left, right)
    }
}
