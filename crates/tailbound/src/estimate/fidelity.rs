//! Checks that double precision can follow the model where its chains go.
//!
//! Proofs and intervals are about the formulas over the real numbers. Cancellation, overflow, or
//! mass closer to a limit than any double would make the engine sample something else, silently.

use fearless_simd::Level;

use super::options::proceed;
use super::{Job, Monitor};
use crate::expr::{Graph, NodeId, Rounding};
use crate::lanes::{LANES, Stream, lane};
use crate::model::Model;
use crate::{Error, Result};

/// The stream of the chains that are looked at, which no block uses.
const STREAM: u64 = 1;
/// Operations spent on the check, and the most points that it takes.
const WORK: usize = 400_000;
const MOST_POINTS: usize = 32 * LANES;
/// A log density that is this uncertain is no longer the model's.
const RUINED: f64 = 0.05;

/// Refuses a job whose density or integrands are spoilt by rounding on a visible share of the mass.
pub(super) fn check(model: &Model, job: &Job, monitor: &dyn Monitor) -> Result<()> {
    let Some(sampler) = job.sampler.as_ref().filter(|_| model.functions().is_none()) else {
        return Ok(());
    };
    // Priors that are drawn from and never evaluated cannot be spoilt.
    let (mut graph, inside) = model.log_weight(sampler.reference());
    let density = model.restrict(&mut graph, inside, None);
    let integrands: Vec<NodeId> =
        job.design.tasks.iter().map(|task| model.expectations()[task.position].node).collect();
    let mut rounding = Rounding::new(&graph, &[&[density], &integrands[..]].concat());
    let wanted = (WORK / rounding.work().max(1)).clamp(4, MOST_POINTS);

    let stream = Stream::new(Level::new(), job.design.options.seed, STREAM);
    let mut chains = sampler.start(stream, LANES, true)?;
    let affordable = (1e6 / sampler.cost()) as u64;
    chains.advance((job.design.layout.burn_in as u64).min(affordable), &mut [])?;
    let mut points: Vec<Vec<f64>> = Vec::new();
    while points.len() < wanted {
        proceed(monitor)?;
        chains.advance((affordable / 32).min(16), &mut [])?;
        points.extend((0..LANES).map(|at| chains.point().iter().map(|x| lane(x, at)).collect()));
    }
    points.truncate(wanted);

    let mut ranges = vec![Vec::new(); 1 + integrands.len()];
    for point in &points {
        rounding.visit(point);
        for (ranges, &root) in ranges.iter_mut().zip([inside].iter().chain(&integrands)) {
            ranges.push(rounding.range(root, 0));
        }
    }
    let refuse = |rounding: &mut Rounding, root: NodeId, point: &[f64]| {
        rounding.visit(point);
        Err(spoilt(model, &graph, rounding.culprit(root), point))
    };
    // Chains that are still on their way may stand where the density is far too low to matter.
    let best = ranges[0].iter().map(|range| range[0]).fold(f64::NEG_INFINITY, f64::max);
    let floor = best - 1000.0 - 10.0 * model.dimension() as f64;
    let is_ruined = |[low, high]: [f64; 2]| high - low > RUINED && high > floor;
    let ruined: Vec<usize> = (0..wanted).filter(|&at| is_ruined(ranges[0][at])).collect();
    if ruined.len() > 1 {
        return refuse(&mut rounding, inside, &points[ruined[0]]);
    }
    for (ranges, &root) in ranges[1..].iter().zip(&integrands) {
        if let Some(worst) = blurred(ranges) {
            return refuse(&mut rounding, root, &points[worst]);
        }
    }
    // Overflow leaves no trace on this side of it, so look a little beyond the farthest points.
    for (from, beyond) in outposts(&points).take(wanted) {
        rounding.visit(&beyond);
        let [low, high] = rounding.range(density, 0);
        let is_cut = low == f64::NEG_INFINITY && high > ranges[0][from][0] - 10.0;
        if is_cut && graph.evaluate(density, &beyond)[0] == f64::NEG_INFINITY {
            return refuse(&mut rounding, inside, &beyond);
        }
    }
    Ok(())
}

/// The worst point, if an integrand's rounding is over a thousandth of its spread on average.
fn blurred(ranges: &[[f64; 2]]) -> Option<usize> {
    let mut values: Vec<f64> =
        ranges.iter().map(|[low, high]| low / 2.0 + high / 2.0).filter(|x| x.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let (least, greatest) =
        (values.get(values.len() / 50)?, values[values.len() - 1 - values.len() / 50]);
    let spread = (greatest - least).max(1e-6 * greatest.abs());
    let blur = |at: &usize| ((ranges[*at][1] - ranges[*at][0]) / spread).clamp(0.0, 1.0);
    let total: f64 = (0..ranges.len()).map(|at| blur(&at)).filter(|blur| !blur.is_nan()).sum();
    let is_blurred = greatest > *least && total > 1.0 + 1e-3 * ranges.len() as f64;
    (0..ranges.len()).filter(|_| is_blurred).max_by(|a, b| blur(a).total_cmp(&blur(b)))
}

/// For both ends of each coordinate: the farthest point, and one four times as far out.
fn outposts(points: &[Vec<f64>]) -> impl Iterator<Item = (usize, Vec<f64>)> {
    (0..points[0].len()).flat_map(move |axis| {
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_unstable_by(|&a, &b| points[a][axis].total_cmp(&points[b][axis]));
        let centre = points[order[order.len() / 2]][axis];
        [order[0], order[order.len() - 1]].map(|from| {
            let mut beyond = points[from].clone();
            beyond[axis] = centre + 4.0 * (beyond[axis] - centre);
            (from, beyond)
        })
    })
}

fn spoilt(model: &Model, graph: &Graph, culprit: NodeId, point: &[f64]) -> Error {
    let what = graph.text(culprit).map_or("the density".into(), |text| format!("`{text}`"));
    graph.error_at(
        culprit,
        &format!(
            "rounding ruins {what} at {}, where the target has mass, so any result would be wrong. \
             Work on the log scale (a sum of logs, `log1p`, `expm1`, `log_sum_exp`, the `_lpdf` \
             functions); if mass piles up at a limit, make its logarithm or logit the parameter",
            model.describe_point(point)
        ),
    )
}
