//! What follows from which moves are possible at all, and so is free of rounding.

use super::Kernel;
use crate::numeric::DisjointSets;
use crate::{Error, Result};

/// The states reachable from state 0 in the order of discovery, each with its predecessor.
pub(super) fn spanning_tree(
    states: usize,
    linked: impl Fn(usize, usize) -> bool,
) -> Vec<[usize; 2]> {
    let (mut tree, mut unseen) = (vec![[0, 0]], (1..states).collect::<Vec<_>>());
    let mut next = 0;
    while let Some(&[from, _]) = tree.get(next) {
        tree.extend(unseen.extract_if(.., |to| linked(from, *to)).map(|to| [to, from]));
        next += 1;
    }
    tree
}

/// Checks that every state can reach every other.
pub(super) fn require_irreducible(kernel: &Kernel) -> Result<()> {
    let missed = |tree: Vec<[usize; 2]>| {
        let mut seen = vec![false; kernel.states];
        tree.iter().for_each(|&[state, _]| seen[state] = true);
        seen.iter().position(|seen| !seen)
    };
    let forward = || missed(spanning_tree(kernel.states, |x, y| kernel.get(x, y) > 0.0));
    let backward = || missed(spanning_tree(kernel.states, |x, y| kernel.get(y, x) > 0.0));
    match forward().map(|to| (0, to)).or_else(|| backward().map(|from| (from, 0))) {
        None => Ok(()),
        Some((from, to)) => Err(Error::no_answer(format!(
            "the chain is reducible: state {} cannot be reached from state {}, so it has no unique \
             stationary law that covers every state; keep one closed class of states, or add moves \
             between the classes",
            kernel.name(to),
            kernel.name(from)
        ))),
    }
}

/// The least j for which Kʲ has a positive gap, for an irreducible chain.
///
/// That is when (Kʲ)*Kʲ is irreducible: when "two states can be reached in j steps from a common
/// one" links all states. The classes for j + 1 join the successors of each class for j. If they
/// stop merging before one is left, they are the chain's cyclic classes.
pub(super) fn least_thinning(kernel: &Kernel) -> Result<usize> {
    let (mut classes, mut count) = (DisjointSets::new(kernel.states), kernel.states);
    let first_move = |row: &[f64]| row.iter().position(|&p| p > 0.0).expect("rows sum to 1");
    let successor: Vec<usize> = kernel.rows().map(first_move).collect();
    for (row, &first) in kernel.rows().zip(&successor) {
        for to in (0..kernel.states).filter(|&to| row[to] > 0.0) {
            count -= usize::from(classes.join(first, to));
        }
        if count == 1 {
            return Ok(1);
        }
    }
    for steps in 2.. {
        let roots: Vec<usize> = (0..kernel.states).map(|state| classes.first(state)).collect();
        let merges =
            |&(state, &root): &(usize, &usize)| classes.join(successor[root], successor[state]);
        match roots.iter().enumerate().filter(merges).count() {
            0 => break,
            merged if count - merged == 1 => return Ok(steps),
            merged => count -= merged,
        }
    }
    Err(Error::no_answer(format!(
        "the chain is periodic with period {count}, so its gap is 0 and it never converges; make it \
         lazy with --lazy, which keeps its stationary law"
    )))
}
