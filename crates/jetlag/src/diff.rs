//! `jetlag diff`.

use std::path::PathBuf;

use clap::Args;
use jetlag_analysis::request::{DiffOptions, Normalisation, Selection, TopOrder};
use jetlag_analysis::views::Diff;
use jetlag_analysis::{self as analysis, Analyzer, Side};
use jetlag_batch::{Label, Scope};
use jetlag_profile::{Id, Query, Samples, TimeSpec};
use jetlag_server::Before;

use crate::arguments::{SelectionFlags, choice};
use crate::listening::BadUsage;
use crate::source::{self, ScopeFlags, Trust};
use crate::{commands, inputs, render};

/// The exit status of a failed gate.
const GATE_FAILED: i32 = 3;

#[derive(Args)]
pub struct DiffArguments {
    /// A recording. With --server: pod=NAME, service=NAME, LABEL=VALUE, or `all` for the whole scope
    #[arg(required_unless_present = "runs_before")]
    before: Option<PathBuf>,
    /// The one to compare with it, written in the same way
    #[arg(required_unless_present = "runs_before")]
    after: Option<PathBuf>,
    /// Several runs in place of BEFORE. How much they differ among themselves counts as noise
    #[arg(long = "before", value_name = "FILE", num_args = 1.., requires = "runs_after")]
    #[arg(conflicts_with_all = ["before", "after", "server"])]
    runs_before: Vec<PathBuf>,
    /// Several runs in place of AFTER
    #[arg(long = "after", value_name = "FILE", num_args = 1.., requires = "runs_before")]
    #[arg(conflicts_with_all = ["before", "after", "server"])]
    runs_after: Vec<PathBuf>,
    /// Exit with status 3 if an application method rises beyond noise, by more than this percentage of BEFORE's total
    #[arg(long, value_name = "POINTS", value_parser = points)]
    fail_above: Option<f64>,
    /// Judge a method against the methods that did not change, or by its weight for each second of one JVM
    #[arg(long, alias = "normalize", default_value = "share", value_parser = choice::<Normalisation>(&["share", "time"]))]
    normalise: Normalisation,
    /// The figure to compare in the table
    #[arg(long, default_value = "app_self", value_parser = choice::<TopOrder>(&["app_self", "self", "total"]))]
    sort: TopOrder,
    /// Print the view as JSON
    #[arg(long)]
    json: bool,
    /// The most rows to print [default: 20, and all in JSON]
    #[arg(long, value_name = "ROWS")]
    limit: Option<usize>,
    #[command(flatten)]
    selection: SelectionFlags,
    /// Give BEFORE a range of its own. --from and --to then apply to AFTER alone
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    before_from: Option<TimeSpec>,
    /// The end of that range
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    before_to: Option<TimeSpec>,
    /// Ask this server, for its last 15 minutes by default. The token comes from JETLAG_TOKEN
    #[arg(long, value_name = "URL", requires = "namespace", help_heading = "A server")]
    server: Option<String>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    scope: ScopeFlags,
}

fn points(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|points| (0.0..100.0).contains(points))
        .ok_or("give percentage points from 0 to under 100, such as 5")
}

pub fn run(arguments: &DiffArguments) -> anyhow::Result<()> {
    let DiffArguments { fail_above, normalise, sort, json, limit, .. } = *arguments;
    let options = DiffOptions {
        normalise,
        sort,
        fail_above,
        limit: limit.or((!json).then_some(20)),
        ..DiffOptions::default()
    };
    let view = match &arguments.server {
        Some(url) => of_server(arguments, url, &options)?,
        None => of_files(arguments, &options)?,
    };
    view.check_sides()?;
    view.warnings.iter().for_each(|warning| render::complain("warning", warning));
    let printed = commands::print(&view, json, |view| render::diff(view, sort));
    // Even when `head` has closed the pipe.
    if view.gate.is_some_and(|gate| gate.failed) {
        std::process::exit(GATE_FAILED);
    }
    printed
}

fn of_files(arguments: &DiffArguments, options: &DiffOptions) -> anyhow::Result<Diff> {
    let after = arguments.selection.selection();
    let before = match (arguments.before_from, arguments.before_to) {
        (None, None) => after.clone(),
        (from, to) => Selection { from, to, ..after.clone() },
    };
    let query = after.refine(analysis::diff_query(after.kind));
    let (Some(first), Some(second)) = (&arguments.before, &arguments.after) else {
        let earlier = load_runs(&arguments.runs_before, &query, &before)?;
        let later = load_runs(&arguments.runs_after, &query, &after)?;
        let selection = &Selection { from: None, to: None, ..after };
        let [before, after] = [&earlier, &later].map(|analyzer| Side { analyzer, selection });
        return Ok(analysis::diff(before, after, options)?);
    };
    let load = |path: &PathBuf| inputs::load(std::slice::from_ref(path), &query);
    let earlier = load(first)?;
    let later = (second != first).then(|| load(second)).transpose()?;
    let after = Side { analyzer: later.as_ref().unwrap_or(&earlier), selection: &after };
    Ok(analysis::diff(Side { analyzer: &earlier, selection: &before }, after, options)?)
}

/// Cuts each run to the selection's range. An offset counts from the run's own start, so it can skip each warm-up.
fn load_runs(paths: &[PathBuf], query: &Query, selection: &Selection) -> anyhow::Result<Analyzer> {
    let mut profile = inputs::profile(paths, query)?;
    for series in profile.series.iter_mut().filter(|_| selection.from.or(selection.to).is_some()) {
        let range = selection.range(profile.jvms[series.source.jvm.index()].range().start)?;
        series.samples =
            Samples::pack(&Vec::from_iter(series.samples.iter().filter_map(|row| row.clipped(range))));
        series.source.range = series.source.range.held_to(range);
    }
    Ok(Analyzer::new(profile))
}

fn of_server(arguments: &DiffArguments, url: &str, options: &DiffOptions) -> anyhow::Result<Diff> {
    let [before, after] = [&arguments.before, &arguments.after]
        .map(|side| narrowed(arguments.scope.scope(), &side.clone().unwrap_or_default().to_string_lossy()));
    let (before, after) = (before?, after?);
    let is_replaced = |label: &Label| before.label.iter().any(|other| other.name == label.name);
    if before.service.is_none() && after.service.is_some()
        || before.pod.is_none() && after.pod.is_some()
        || !after.label.iter().all(is_replaced)
    {
        let message = "BEFORE must name what AFTER names, as in `pod=a pod=b` or `version=1 version=2`";
        return Err(BadUsage(message.to_owned()).into());
    }
    let before = Before {
        before_recording: None,
        before_from: arguments.before_from,
        before_to: arguments.before_to,
        before_service: before.service,
        before_pod: before.pod,
        before_label: before.label,
    };
    let parameters = source::parameters(&after, &arguments.selection.selection(), options)?;
    Ok(arguments
        .trust
        .client(url)?
        .view("diff", &format!("{parameters}&{}", serde_html_form::to_string(before)?))?)
}

fn narrowed(mut scope: Scope, side: &str) -> Result<Scope, BadUsage> {
    match side.split_once('=') {
        None if side == "all" => {}
        Some(("pod", name)) => scope.pod = Some(name.to_owned()),
        Some(("service", name)) => scope.service = Some(name.to_owned()),
        _ => scope.label.push(side.parse().map_err(|_| {
            BadUsage(format!(
                "with --server, {side:?} is no side. Write pod=NAME, service=NAME, LABEL=VALUE or all"
            ))
        })?),
    }
    Ok(scope)
}
