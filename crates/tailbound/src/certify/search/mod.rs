//! Branch and bound: divide the cell that leaves the most in doubt, until the bounds are tight.
//!
//! Every division keeps a cover of the region, so the order of work affects tightness only. Work is
//! counted in operations, never in time.

mod hunt;
mod mass;
mod supremum;
mod tail;

use std::cmp::Ordering;
use std::collections::BinaryHeap;

pub(super) use hunt::{Fault, hunt};
pub(super) use mass::mass;
pub(super) use supremum::supremum;
pub(super) use tail::{Tail, tail};

use super::program::Status;
use super::space::{Cell, Orders, View};
use crate::expr::NodeId;
use crate::numeric::ln_add;

/// How many times its work a search may spend while its bounds are missing or loose.
const OVERTIME: usize = 5;

/// Where a search found no finite bound.
#[derive(Clone, Debug)]
pub(super) struct Obstacle {
    /// Such as "at x = 0".
    pub place: String,
    pub is_far: bool,
    /// Whether a formula could not be shown to be defined there, and which.
    pub undefined: Option<Option<NodeId>>,
}

impl Obstacle {
    fn at(cell: &Cell) -> Self {
        let (place, is_far) = cell.place(&cell.symbols());

        let undefined =
            cell.view().filter(|view| view.status != Status::Defined).map(|view| view.culprit);
        Self { place, is_far, undefined }
    }
}

/// What a search is after.
trait Goal {
    type Bound;

    fn bound(&mut self, cell: &Cell, view: &View) -> Self::Bound;

    /// Whether a cell that has a bound matters less and less as it shrinks towards its corner.
    fn fades(&self, _bound: &Self::Bound, _orders: &Orders) -> bool {
        true
    }

    /// The logarithm of what dividing the cell might gain; infinite while it has no bound.
    fn priority(&self, bound: &Self::Bound) -> f64;

    /// How tight these bounds are, all of them finite. Priorities may change.
    fn review(&mut self, bounds: &[&Self::Bound]) -> Grade;
}

#[derive(Clone, Copy, PartialEq)]
enum Grade {
    Tight,
    Fair,
    /// So loose that more work is allowed.
    Loose,
}

impl Grade {
    fn new(doubt: f64, tight: f64, fair: f64) -> Self {
        if doubt <= tight {
            Self::Tight
        } else if doubt <= fair {
            Self::Fair
        } else {
            Self::Loose
        }
    }
}

/// How a cell is best divided.
#[derive(Clone, Copy)]
enum Advice {
    Cut(usize),
    BlowUp(usize),
    /// Try each variable. If that does not help, the mask may be blown up.
    Try(Option<usize>),
}

impl Advice {
    fn new(cell: &Cell, view: &View) -> Self {
        match view.orders.as_ref().filter(|orders| orders.surface.is_none()) {
            Some(Orders { tangle: Some(mask), .. }) => Self::BlowUp(*mask),
            Some(Orders { corner, mass, size, .. }) => {
                Self::Try(mass.mixed_logarithms().or_else(|| mass.plus(size, corner).tangle()))
            }
            None => Self::Cut(view.steepest.unwrap_or_else(|| least_cut(cell))),
        }
    }
}

fn least_cut(cell: &Cell) -> usize {
    (0..cell.cuts.len()).min_by_key(|&variable| cell.cuts[variable]).unwrap_or(0)
}

/// A symbol that leads to the pole or to infinity, unless it has been cut far more than the rest.
fn innermost(cell: &Cell, orders: &Orders) -> Option<usize> {
    let [density, size] =
        [&orders.density, &orders.size].map(|series| series.majorant(&orders.corner));
    let leads = |&(symbol, variable): &(usize, usize)| {
        cell.reaches_infinity(variable)
            || density.is_none_or(|bound| bound.slopes[symbol] != 0.0)
            || size.is_none_or(|bound| bound.slopes[symbol] > 0.0)
    };
    let variables =
        cell.symbols().into_iter().enumerate().filter(leads).map(|(_, variable)| variable);
    let variable = variables
        .min_by_key(|&variable| (!cell.reaches_infinity(variable), cell.cuts[variable]))?;
    (cell.cuts[variable] <= 3 * cell.cuts[least_cut(cell)] + 8).then_some(variable)
}

/// How deep a cell may lie and still have no bound, before the search gives up.
fn depth_limit(cell: &Cell) -> usize {
    24 + 10 * cell.cuts.len().min(8)
}

struct Leaf<B> {
    cell: Cell,
    bound: B,
    advice: Advice,
    priority: f64,
}

impl<B> Ord for Leaf<B> {
    /// Among cells without a bound the deepest goes first, so that a hopeless search ends soon.
    fn cmp(&self, other: &Self) -> Ordering {
        let depths = self.cell.depth.cmp(&other.cell.depth);
        self.priority.total_cmp(&other.priority).then(if self.priority == f64::INFINITY {
            depths
        } else {
            depths.reverse()
        })
    }
}

impl<B> PartialOrd for Leaf<B> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<B> PartialEq for Leaf<B> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<B> Eq for Leaf<B> {}

struct Search<'a, G> {
    goal: &'a mut G,
    spent: usize,
}

impl<G: Goal> Search<'_, G> {
    fn leaves(&mut self, cells: Vec<Cell>) -> Vec<Leaf<G::Bound>> {
        let leaf = |cell: Cell| {
            let Some(view) = cell.view() else {
                self.spent += cell.cost();
                return None;
            };
            self.spent += view.cost;
            let bound = self.goal.bound(&cell, &view);
            let (mut advice, priority) = (Advice::new(&cell, &view), self.goal.priority(&bound));
            if let (Advice::Try(_), Some(orders)) = (advice, &view.orders)
                && priority < f64::INFINITY
                && self.goal.fades(&bound, orders)
            {
                advice = innermost(&cell, orders).map_or(advice, Advice::Cut);
            }
            Some(Leaf { cell, bound, advice, priority })
        };
        cells.into_iter().filter_map(leaf).collect()
    }

    fn divide(&mut self, leaf: &Leaf<G::Bound>) -> Option<Vec<Leaf<G::Bound>>> {
        let (cell, is_open) = (&leaf.cell, leaf.priority == f64::INFINITY);
        let fewest = cell.cuts[least_cut(cell)];
        let parts = match leaf.advice {
            Advice::Cut(variable) => return cell.cut(variable).map(|parts| self.leaves(parts)),
            Advice::BlowUp(mask) => cell.blow_up(mask),
            Advice::Try(mask) => {
                mask.filter(|_| is_open && fewest > 0).and_then(|mask| cell.blow_up(mask))
            }
        };
        if let Some(parts) = parts {
            return Some(self.leaves(parts));
        }
        // No variable is cut much more often than the rest, since one cut may show no gain.
        let most = if is_open { 2 * fewest + 2 } else { fewest + 2 };
        let mut variables: Vec<usize> =
            (0..cell.cuts.len()).filter(|&variable| cell.cuts[variable] <= most).collect();
        variables.sort_by_key(|&variable| !cell.reaches_infinity(variable));
        let mut best: Option<((usize, f64), _)> = None;
        for variable in variables {
            let Some(leaves) = cell.cut(variable).map(|parts| self.leaves(parts)) else { continue };
            let open = leaves.iter().filter(|leaf| leaf.priority == f64::INFINITY).count();
            let left = if open > 0 {
                cell.cuts[variable].into()
            } else {
                leaves.iter().map(|leaf| leaf.priority).fold(f64::NEG_INFINITY, ln_add)
            };
            if open == 0 && left < leaf.priority - 0.7 {
                return Some(leaves);
            }
            if best.as_ref().is_none_or(|best| (open, left) < best.0) {
                best = Some(((open, left), leaves));
            }
        }
        best.map(|best| best.1)
    }
}

/// Cells with finite bounds that cover all the mass, and whether they met the goal.
type Cover<B> = (Vec<(Cell, B)>, bool);

/// Refines cells for about `work` operations, or longer while the bounds are missing or loose.
fn refine<G: Goal>(
    goal: &mut G,
    cells: Vec<Cell>,
    work: usize,
) -> Result<Cover<G::Bound>, Obstacle> {
    let mut search = Search { goal, spent: 0 };
    let longest = if cells.iter().any(Cell::is_plain) { work } else { OVERTIME * work };
    let mut heap = BinaryHeap::from(search.leaves(cells));
    let (mut until_review, mut grade) = (0, Grade::Fair);
    while let Some(top) = heap.peek() {
        let is_open = top.priority == f64::INFINITY;
        if is_open && (top.cell.depth > depth_limit(&top.cell) || search.spent > longest) {
            return Err(Obstacle::at(&top.cell));
        }
        let is_late = |grade| search.spent > if grade == Grade::Loose { longest } else { work };
        if !is_open && (until_review == 0 || is_late(grade)) {
            grade = search.goal.review(&heap.iter().map(|leaf| &leaf.bound).collect::<Vec<_>>());
            if grade == Grade::Tight || is_late(grade) {
                break;
            }
            until_review = 2 + heap.len() / 5;
            heap = heap
                .into_iter()
                .map(|leaf| Leaf { priority: search.goal.priority(&leaf.bound), ..leaf })
                .collect();
        }
        let Some(leaf) = heap.pop() else { break };
        until_review = until_review.saturating_sub(1);
        match search.divide(&leaf) {
            // The parts of a cell can lose a bound that it had, and then it stays whole.
            Some(parts) if is_open || parts.iter().all(|part| part.priority < f64::INFINITY) => {
                heap.extend(parts)
            }
            None if is_open => return Err(Obstacle::at(&leaf.cell)),
            parts => {
                search.spent += leaf.cell.cost();
                let repaired = parts.and_then(|parts| search.close(parts, longest));
                heap.extend(
                    repaired.unwrap_or_else(|| vec![Leaf { priority: f64::NEG_INFINITY, ..leaf }]),
                );
            }
        }
    }
    Ok((heap.into_iter().map(|leaf| (leaf.cell, leaf.bound)).collect(), grade == Grade::Tight))
}

impl<G: Goal> Search<'_, G> {
    /// Divides those of some cells that have no bound, if a few divisions give all of them one.
    fn close(
        &mut self,
        mut leaves: Vec<Leaf<G::Bound>>,
        work: usize,
    ) -> Option<Vec<Leaf<G::Bound>>> {
        const MOST_DIVISIONS: usize = 40;
        for _ in 0..MOST_DIVISIONS {
            let Some(open) = leaves.iter().position(|leaf| leaf.priority == f64::INFINITY) else {
                return Some(leaves);
            };
            let leaf = leaves.swap_remove(open);
            leaves.extend(self.divide(&leaf).filter(|_| self.spent <= work)?);
        }
        None
    }
}

/// The logarithm of a sum of exponentials, for judging progress.
fn ln_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    if largest.is_finite() {
        largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln()
    } else {
        largest
    }
}
