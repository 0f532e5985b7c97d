//! One event with its whole stack, found by its id, by its neighbour or by its place.

use jetlag_profile::{StringId, TimeRange, Timestamp};

use super::cells;
use super::chosen::{Chosen, between};
use super::columns::Columns;
use super::lanes::{Event, Lane};
use crate::base::{Analyzer, Categories, StackMarks, StackReader, View, marks_of};
use crate::request::{EventOptions, RequestError, Selection, Step};
use crate::views::{EventFrame, EventSort, TimelineEvent, Unit};

pub const TIMELINE_EVENT: View<EventOptions, Option<TimelineEvent>> =
    View { name: "timeline/event", compute: timeline_event, needs: |_, _| super::needs() };

/// None when the selection has no such event.
pub fn timeline_event(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &EventOptions,
) -> Result<Option<TimelineEvent>, RequestError> {
    let chosen = Chosen::new(analyzer, selection, options.events)?;
    StackMarks::new(analyzer, &options.coloured)?;
    let found = match (&options.id, &options.row) {
        (Some(id), _) => by_id(&chosen, id, options.step),
        (None, row) => {
            let near = between(analyzer, options.near_from, options.near_to)?;
            let lane = row.as_ref().and_then(|key| chosen.lane(key));
            lane.and_then(|lane| Some((lane, nearest(&chosen, lane, near)?)))
        }
    };
    Ok(found.map(|(lane, position)| describe(analyzer, selection, options, &chosen, lane, position)))
}

fn is_shown(chosen: &Chosen, event: &Event) -> bool {
    chosen.takes(event) && chosen.draws(event)
}

fn first_at(events: &[Event], time: Timestamp) -> usize {
    events.partition_point(|event| event.start < time)
}

/// An id is the row's key, the Unix nanoseconds, and how many of the thread's events begin then too and come first.
fn by_id<'a>(chosen: &Chosen<'a>, id: &str, step: Option<Step>) -> Option<(&'a Lane, usize)> {
    let mut parts = id.split('.');
    let (lane, time) = (chosen.lane(parts.next()?)?, Timestamp(parts.next()?.parse().ok()?));
    let events = chosen.lanes.events(lane);
    let named = first_at(events, time).checked_add(parts.next()?.parse().ok()?)?;
    events.get(named).filter(|event| event.start == time)?;
    let shows = |position: &usize| is_shown(chosen, &events[*position]);
    let position = match step {
        None => Some(named).filter(shows),
        Some(Step::Previous) => (0..named).rfind(shows),
        Some(Step::Next) => (named + 1..events.len()).find(shows),
    };
    Some((lane, position?))
}

fn nearest(chosen: &Chosen, lane: &Lane, near: TimeRange) -> Option<usize> {
    let columns = cells::of_thread(chosen, Columns::new(near, 1), lane, &StackMarks::default());
    columns[0].drawn().or_else(|| {
        let events = chosen.lanes.events(lane);
        let (split, shows) =
            (first_at(events, near.start), |position: &usize| is_shown(chosen, &events[*position]));
        let beside = (0..split).rfind(shows).into_iter().chain((split..events.len()).find(shows));
        beside.min_by_key(|position| {
            let span = events[*position].span();
            span.start.since(near.end).max(near.start.since(span.end))
        })
    })
}

fn describe(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &EventOptions,
    chosen: &Chosen,
    lane: &Lane,
    position: usize,
) -> TimelineEvent {
    let (profile, events) = (chosen.profile, chosen.lanes.events(lane));
    let (event, categories) = (&events[position], Categories::new(analyzer, selection));
    let (series, row) = chosen.lanes.origin(profile, event);
    let mut reader = StackReader::new(analyzer, selection);
    let frames = if event.sort == EventSort::GcWork { &[] } else { reader.read(event.stack, usize::MAX) };
    let frames = frames.iter().map(|frame| EventFrame {
        name: analyzer.method_name(frame.method).to_owned(),
        category: categories.of(frame.method),
        line: Some(frame.line).filter(|line| *line > 0),
        frame_type: frame.frame_type,
        colours: marks_of(analyzer, &options.coloured, frame.method),
    });
    TimelineEvent {
        id: format!("{}.{}.{}", lane.key, event.start.0, position - first_at(events, event.start)),
        row: lane.key.to_string(),
        thread: lane.thread.display_name(&profile.symbols).into_owned(),
        sort: event.sort,
        source: series.source.source_type.title().to_owned(),
        time: event.start,
        duration_ns: if event.is_instant { event.span().duration() } else { row.duration }.0,
        state: event.state,
        weight: row.weight,
        unit: match event.sort {
            EventSort::Allocation => Unit::Bytes,
            _ if series.source.is_weighed => Unit::Ns,
            _ => Unit::Samples,
        },
        samples: row.count,
        subject: (profile.attributes_of(&row).subject != StringId::EMPTY)
            .then(|| profile.symbols.strings[profile.attributes_of(&row).subject].to_string()),
        holder: profile
            .attributes_of(&row)
            .holder
            .map(|holder| profile.threads[holder].display_name(&profile.symbols).into_owned()),
        frames: frames.collect(),
    }
}
