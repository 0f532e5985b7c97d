//! `jetlag explain`.

use jetlag_analysis::format::inert;
use jetlag_analysis::views::{
    BlindSpot, BlindTopic, Category, Conclusion, Explanation, Finding, FindingLink,
};

use super::word;

const MOST_CALLERS: usize = 3;

/// `arguments` are the command's own, so that the commands that it suggests read the same source and range.
pub fn explain(view: &Explanation, limit: usize, arguments: &[String]) -> String {
    if let Some(evidence) = &view.evidence {
        return super::evidence(evidence);
    }
    let range = super::range(view.from, view.to);
    let heading = match view.conclusion {
        Conclusion::Faults => format!("Findings in {range}, the most costly first."),
        Conclusion::HiddenByFilters => format!(
            "The selection, of {range}, leaves out what was found: {}. Remove the filters or widen the range.",
            inert(&view.hidden.join("; "))
        ),
        Conclusion::Inconclusive => {
            format!("Inconclusive: nothing stands out in {range}, but the evidence is incomplete.")
        }
        Conclusion::NoneFound => format!("No fault found in {range}, of the kinds that could be checked."),
    };
    let findings: Vec<String> = (1..)
        .zip(&view.findings)
        .take(limit)
        .map(|(number, each)| finding(number, each, arguments))
        .collect();
    let omitted = super::omitted(findings.len(), view.findings.len() as u64, "findings");
    let unchecked = view
        .unchecked
        .iter()
        .map(|each| format!("Not checked, {}: {}", word(&each.kind), inert(&each.reason)));
    // With faults to read, the reader draws no conclusion from silence. A gap also lowers their figures.
    let matters = |spot: &&BlindSpot| view.conclusion != Conclusion::Faults || spot.topic == BlindTopic::Gaps;
    let spots = view.blind_spots.iter().filter(matters).filter(|spot| !view.notes.contains(&spot.reason));
    let spots = spots.map(|spot| format!("Not checked, {}: {}", word(&spot.topic), inert(&spot.reason)));
    let end = [omitted, Vec::from_iter(unchecked.chain(spots)).join("\n"), super::notes(&view.notes)];
    super::paragraphs([heading].into_iter().chain(findings).chain(end))
}

fn place(method: &str, line: Option<u32>) -> String {
    line.map_or(method.to_owned(), |line| format!("{method}:{line}"))
}

fn finding(number: u32, finding: &Finding, arguments: &[String]) -> String {
    let callers = finding.stack.iter().filter(|frame| frame.method.category == Category::Application).skip(1);
    let callers = callers.take(MOST_CALLERS).map(|frame| place(&frame.method.name, frame.line));
    let lines = [
        ("Where", finding.method.as_ref().map(|method| place(method, finding.line)).unwrap_or_default()),
        ("From", Vec::from_iter(callers).join(" < ")),
        ("Pod", finding.target.clone().unwrap_or_default()),
        ("What", finding.detail.clone()),
        (
            "Cause",
            finding.caused_by.map(|cause| format!("Probably finding {}.", cause + 1)).unwrap_or_default(),
        ),
        ("Trust", format!("{}. {}", word(&finding.trust), finding.basis)),
        ("Try", finding.advice.clone()),
        ("See", command(finding, arguments)),
    ];
    let lines = lines
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| format!("\n   {label:5}  {}", inert(text)));
    format!("{number}. {} ({}){}", inert(&finding.title), word(&finding.kind), String::from_iter(lines))
}

fn command(finding: &Finding, arguments: &[String]) -> String {
    let (name, kind, is_by_method) = match finding.link {
        FindingLink::Profile { kind } => ("top", Some(word(&kind)), true),
        FindingLink::Threads => ("threads", None, true),
        FindingLink::Gc => ("gc", None, false),
        FindingLink::Deadlocks => ("deadlocks", None, false),
        FindingLink::Flow => ("flow", None, false),
        FindingLink::Fidelity => ("fidelity", None, false),
    };
    let mut words = vec!["jetlag", name];
    words.extend(kind.iter().flat_map(|kind| ["--kind", kind]));
    words.extend(finding.method.iter().filter(|_| is_by_method).flat_map(|method| ["--contains", method]));
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        // The finding's kind takes the place of the user's.
        match argument {
            "--kind" => _ = arguments.next(),
            _ if argument.starts_with("--kind=") => {}
            _ => words.push(argument),
        }
    }
    shlex::try_join(words).unwrap_or_default()
}
