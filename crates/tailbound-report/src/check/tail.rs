//! Both tails on logarithmic axes, where a power law is a straight line.

use tailbound::report::number::{Round, significant};
use tailbound::summary::Tail;

use super::{Subject, weights};
use crate::plot::geometric;
use crate::{Axis, Colour, Plot, Stroke};

/// The share of the draws that each side shows, unless its fit goes deeper.
const SHOWN: f64 = 0.3;

/// The distance of the k-th farthest draw with k, for every small k and then ever more sparsely.
fn ranked(distances: impl Iterator<Item = f64>, deepest: usize) -> Vec<(f64, usize)> {
    let mut distances: Vec<f64> = distances.filter(|distance| *distance > 0.0).collect();
    let first = distances.len().min(deepest);
    let ranks = std::iter::successors(Some(first), |&rank| rank.checked_sub(1 + rank / 12));
    let select = |rank: usize| {
        distances.select_nth_unstable_by(rank - 1, |a, b| b.total_cmp(a));
        distances.truncate(rank);
        (distances[rank - 1], rank)
    };
    ranks.take_while(|&rank| rank > 0).map(select).collect()
}

pub fn plot(subject: &Subject) -> Option<Plot> {
    let Subject { check, summary, values } = *subject;
    let (interval, total) = (summary.interval?, values.len() as f64);
    // The fits measure from the mean, which a heavy tail drags far from the bulk of the draws.
    let (label, offset, deviations): (_, _, Vec<f64>) = match weights(check)
        .filter(|all| all.iter().any(|weight| *weight != all[0]))
    {
        Some(weights) => {
            let average: f64 = weights.iter().map(|weight| weight / total).sum();
            let terms = values.iter().zip(weights).map(|(x, w)| w / average * (x - interval.mean));
            ("weight × distance from the mean", 0.0, terms.collect())
        }
        None => {
            let median = summary.median?;
            let deviations = values.iter().map(|value| value - median);
            ("distance from the median", interval.mean - median, deviations.collect())
        }
    };
    let mut plot =
        Plot::new(subject.title("Tails"), Axis::log(label), Axis::log("share of draws beyond"));
    let fitted = |sign: f64, tail: &Tail, rarity: f64| {
        (tail.height(rarity) + sign * offset, tail.exceedances() / rarity / total)
    };
    let sides = [
        ("upper tail", 1.0, interval.right, Colour::Blue),
        ("lower tail", -1.0, interval.left, Colour::Green),
    ];
    let mut farthest = None;
    for (side, sign, tail, colour) in sides {
        let deepest = (SHOWN * total).max(tail.exceedances().min(0.4 * total)) as usize;
        let ranked = ranked(deviations.iter().map(|deviation| sign * deviation), deepest);
        let Some(&(reach, _)) = ranked.last() else { continue };
        let points: Vec<_> =
            ranked.iter().map(|&(distance, rank)| (distance, rank as f64 / total)).collect();
        // Nearer in, the body of any law bends as a heavy tail would.
        let anchor = *points.iter().find(|point| point.1 * total.sqrt() <= 1.0)?;
        farthest = farthest.filter(|&(other, _)| other > reach).or(Some((reach, anchor)));
        let unfitted = if tail.scale > 0.0 { "" } else { side };
        plot.add(unfitted, colour, Stroke::Dots, points);
        if tail.scale > 0.0 {
            let index = match 1.0 / tail.shape {
                index @ 0.0..=10.0 => significant(index, 2, Round::Nearest),
                _ => "> 10".into(),
            };
            let fit = geometric(1.0, 2.0 * tail.exceedances(), 40)
                .map(|rarity| fitted(sign, &tail, rarity));
            plot.guide(
                &format!("{side}, index {index}"),
                colour,
                Stroke::Line,
                fit.filter(|point| point.0 > 0.0),
            );
        }
    }
    let (reach, (distance, share)) = farthest?;
    plot.include((2.0 * reach, 0.7 / total));
    for (slope, label, colour, stroke) in [
        (2, "slope 2: no variance", Colour::Orange, Stroke::Dashed),
        (1, "slope 1: no mean", Colour::Red, Stroke::Dotted),
    ] {
        let factor = (4.0 * (reach / distance)).min(1e100);
        plot.guide(
            label,
            colour,
            stroke,
            [(distance, share), (distance * factor, share / factor.powi(slope))],
        );
    }
    Some(plot)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_farthest_draws_are_all_kept_with_their_ranks() {
        let shuffled = (0..100_000).map(|at| f64::from(at * 7919 % 100_000) - 50_000.0);
        let kept = ranked(shuffled, 30_000);
        assert!(kept.len() < 130 && kept[0].1 == 30_000);
        assert!(kept.iter().all(|&(distance, rank)| distance == 50_000.0 - rank as f64));
        assert!(kept.iter().rev().map(|point| point.1).take(10).eq(1..=10));
    }
}
