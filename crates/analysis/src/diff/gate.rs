//! The regression gate.

use hashbrown::HashSet;

use super::Judged;
use super::chance::{critical, critical_for, risk_of};
use super::estimate::Estimate;
use super::measured::Measured;
use super::noise::Noise;
use crate::base::Node;
use crate::request::RequestError;
use crate::views::{Category, Gate, Regression};

/// The chance that two runs of one program fail by a method's own weight, and by its total. The gate promises
/// 1 in 50, and leaves a quarter of that for a speed-up that is too slight to be found, which lifts the other methods.
const OWN_RISK: f64 = 0.014;
const TOTAL_RISK: f64 = 0.001;

pub fn judge(noise: &Noise, rows: &mut [Judged], fail_above: f64) -> Result<Gate, RequestError> {
    if !(0.0..100.0).contains(&fail_above) {
        return Err(RequestError::Points(fail_above));
    }
    // A gate that could not fail must not pass. With fewer samples, not even a method that goes from nothing to all of
    // the profile is beyond noise.
    for (name, side) in ["before", "after"].iter().zip(noise.sides) {
        if side.samples < critical_for(0.5).powi(2) {
            return Err(RequestError::Incomparable(format!(
                "`{name}` has too few samples to judge by. Record for longer"
            )));
        }
    }
    let mut rows = Vec::from_iter(rows.iter_mut().filter(|each| each.row.category == Category::Application));
    if rows.iter().all(|each| each.total.0[1] == 0) {
        let message =
            "`after` has no application method to judge. Name the application's packages with --app";
        return Err(RequestError::Incomparable(message.to_owned()));
    }
    let threshold = fail_above / 100.0;
    let (mut regressions, highest_bar) = risen(noise, &mut rows, threshold, false);
    // Every caller of a method that rose has a higher total, which would only repeat it.
    if regressions.is_empty() {
        rows.retain(|each| each.total.0 != each.app_self.0);
        regressions = innermost(&noise.sides[1], risen(noise, &mut rows, threshold, true).0);
    }
    regressions.sort_by(|one, other| other.difference.change.total_cmp(&one.difference.change));
    let blind_below = Some((highest_bar * 1000.0).round() / 10.0).filter(|points| *points > fail_above);
    Ok(Gate { fail_above, failed: !regressions.is_empty(), regressions, blind_below })
}

/// Those that fail by one figure, and the greatest noise that any was held to.
fn risen(noise: &Noise, rows: &mut [&mut Judged], threshold: f64, is_total: bool) -> (Vec<Regression>, f64) {
    let figure = |each: &Judged| if is_total { each.total } else { each.app_self };
    let estimates = Vec::from_iter(rows.iter().map(|each| figure(each).1));
    let allowance = allowance(&estimates, threshold, if is_total { TOTAL_RISK } else { OWN_RISK });
    let (mut regressions, mut highest_bar) = (Vec::new(), 0.0f64);
    for each in rows {
        let (weights, estimate) = figure(each);
        let bar = estimate.noise(critical(allowance * estimate.share));
        highest_bar = highest_bar.max(bar - estimate.doubt);
        let difference = noise.difference_beyond(weights, estimate, bar);
        if difference.significant && estimate.change - estimate.doubt > threshold {
            // The table must not call noise what fails the gate.
            let shown = if is_total { &mut each.row.total } else { &mut each.row.app_self };
            if !shown.significant {
                *shown = difference;
            }
            regressions.push(Regression { name: each.row.name.clone(), is_total, difference: *shown });
        }
    }
    (regressions, highest_bar)
}

/// The risk that a method may take for each unit of its share, so that all together take `risk`.
///
/// Chance seldom lifts a small method over the threshold, so it takes less than its part, and leaves the rest to others.
fn allowance(estimates: &[Estimate], threshold: f64, risk: f64) -> f64 {
    let varying = estimates.iter().filter(|each| each.error > 0.0 && each.share > 0.0);
    let mut needs = Vec::from_iter(varying.map(|each| (risk_of(threshold / each.error), each.share)));
    needs.sort_by(|one, other| (one.0 / one.1).total_cmp(&(other.0 / other.1)));
    let (mut left, mut shares) = (risk, needs.iter().map(|(_, share)| share).sum::<f64>());
    let mut allowance = risk;
    for (need, share) in needs {
        allowance = left / shares.max(share);
        if need > allowance * share {
            break;
        }
        (left, shares) = (left - need, shares - share);
    }
    allowance
}

/// Without those that call another of them, unless all do.
fn innermost(
    Measured { analyzer, weights, .. }: &Measured,
    mut regressions: Vec<Regression>,
) -> Vec<Regression> {
    let names: HashSet<String> = regressions.iter().map(|each| each.name.clone()).collect();
    // The risen methods on the current path, each with where its subtree ends.
    let (mut path, mut callers) = (Vec::<(&str, Node)>::new(), HashSet::new());
    weights.walk(Node::ROOT, |node| {
        let name = analyzer.method_name(weights.tree.method(node));
        if names.contains(name) {
            while path.pop_if(|(_, end)| node >= *end).is_some() {}
            callers.extend(path.last().map(|(caller, _)| *caller).filter(|caller| *caller != name));
            path.push((name, weights.tree.subtree(node).end));
        }
        !names.is_empty()
    });
    if callers.len() < names.len() {
        regressions.retain(|each| !callers.contains(each.name.as_str()));
    }
    regressions
}
