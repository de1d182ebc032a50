//! Fewer points that draw the same picture.

/// The lowest and the highest point of each stretch, in their order, with the first and the last
/// point. A stretch that starts at `x` ends before `end(x)`. Points that are not finite are left out.
pub fn extremes(
    points: impl Iterator<Item = (f64, f64)>,
    end: impl Fn(f64) -> f64,
) -> Vec<(f64, f64)> {
    let mut points = points.filter(|point| point.1.is_finite()).peekable();
    let mut kept: Vec<_> = points.peek().copied().into_iter().collect();
    let mut last = None;
    while let Some(first) = points.next() {
        let (mut lowest, mut highest, end) = (first, first, end(first.0));
        last = Some(first);
        while let Some(point) = points.next_if(|point| point.0 < end) {
            lowest = if point.1 < lowest.1 { point } else { lowest };
            highest = if point.1 > highest.1 { point } else { highest };
            last = Some(point);
        }
        kept.extend(if lowest.0 < highest.0 { [lowest, highest] } else { [highest, lowest] });
    }
    kept.extend(last);
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_extreme_survives_wherever_it_is() {
        for at in 0..1000 {
            for spike in [-50.0, 50.0] {
                let value = |x: u32| if x == at { spike } else { f64::from(x).sin() };
                let kept = extremes((0..1000).map(|x| (f64::from(x), value(x))), |x| x + 64.0);
                assert!(kept.contains(&(f64::from(at), spike)));
                assert!(kept.len() <= 2 * 16 + 2 && kept.is_sorted_by(|a, b| a.0 < b.0));
            }
        }
    }
}
