//! One quick pass over a chunk, which counts its events and sorts out those that we understand.

use jetlag_jfr::{Chunk, Record};

use super::event_types::EventType;
use super::imprint::Portion;
use crate::query::Query;
use crate::time::{Nanos, TimeRange, Timestamp};

pub(super) struct Survey<'a> {
    /// By the position of the type in the chunk's metadata.
    pub counts: Vec<u64>,
    /// Each type's first event and its last, by the same position.
    pub ends: Vec<Option<[Record<'a>; 2]>>,
    events: [Vec<Record<'a>>; EventType::COUNT],
    /// The time that the header states.
    pub stated: TimeRange,
    /// The same, reaching to the last event: OpenJ9 states no duration, and some clocks run fast.
    pub observed: TimeRange,
    pub warnings: Vec<String>,
}

impl<'a> Survey<'a> {
    /// Of a type that only tracks outside `query` are made from, it keeps the first event alone.
    pub fn of(chunk: &'a Chunk<'a>, query: &Query) -> Self {
        let types = chunk.metadata().types().map(|(_, described)| {
            EventType::named(&described.name).map(|event_type| (event_type, event_type.is_needed(query)))
        });
        let types: Vec<Option<(EventType, bool)>> = types.collect();
        let mut counts = vec![0; types.len()];
        let mut ends: Vec<Option<[Record; 2]>> = vec![None; types.len()];
        let mut sorted: [Vec<Record>; EventType::COUNT] = std::array::from_fn(|_| Vec::new());
        let mut events = chunk.events();
        for event in &mut events {
            let position = event.type_index().position();
            counts[position] += 1;
            ends[position].get_or_insert([event; 2])[1] = event;
            if let Some((event_type, is_needed)) = types[position]
                && (is_needed || counts[position] == 1)
            {
                sorted[event_type as usize].push(event);
            }
        }

        let start = Timestamp(chunk.header().clock.start_nanos);
        let stated = TimeRange { start, end: start.plus(Nanos(chunk.header().duration_nanos as u64)) };
        let mut observed = reaching(stated, ends.iter().flatten().map(|[_, last]| *last));
        // Each type's last event shows whether the header is far enough off to be worth reading them all.
        if observed.duration().0 > stated.duration().0 + stated.duration().0 / 20 {
            observed = reaching(stated, chunk.events());
        }
        let stated = if stated.duration() == Nanos(0) { observed } else { stated };
        let mut survey = Self { counts, ends, events: sorted, stated, observed, warnings: Vec::new() };
        if events.unread_bytes() > 0 {
            let bytes = events.unread_bytes();
            survey.warnings.push(format!(
                "the events in its last {bytes} bytes were lost, because one has a damaged size"
            ));
        }
        if events.undescribed() > 0 {
            let count = events.undescribed();
            survey.warnings.push(format!(
                "{count} events were lost, because its metadata does not describe their types"
            ));
        }
        let dropped =
            survey.events(EventType::DataLoss).iter().filter_map(|event| event.get("amount").unsigned());
        if let Some(bytes) = dropped.reduce(u64::saturating_add) {
            survey.warnings.push(format!(
                "the JVM dropped {bytes} bytes of events, because its buffers were full. \
                 Record fewer events, or raise `-XX:FlightRecorderOptions:memorysize`"
            ));
        }
        survey
    }

    /// Leaves it the events of `portion` alone.
    pub fn narrow(&mut self, portion: &Portion) {
        for (count, numbers) in self.counts.iter_mut().zip(&portion.numbers) {
            *count = numbers.end - numbers.start;
        }
        for events in &mut self.events {
            let mut numbers = 0..;
            events.retain(|event| {
                numbers
                    .next()
                    .is_some_and(|number| portion.numbers[event.type_index().position()].contains(&number))
            });
        }
        if portion.is_empty() {
            self.warnings.clear();
        }
    }

    pub fn events(&self, event_type: EventType) -> &[Record<'a>] {
        &self.events[event_type as usize]
    }
}

/// `stated`, lengthened to hold the start of each event.
fn reaching<'a>(stated: TimeRange, events: impl Iterator<Item = Record<'a>>) -> TimeRange {
    // An event later than this has a damaged time, and would stretch every chart.
    let horizon = stated.end.plus(if stated.duration() == Nanos(0) {
        Nanos::SECOND.times(31 * 86_400)
    } else {
        stated.duration()
    });
    let starts = events.filter_map(|event| event.interval()).map(|(start, _)| Timestamp(start));
    let ends = starts.filter(|start| *start < horizon).map(|start| start.plus(Nanos(1)));
    TimeRange { end: ends.fold(stated.end, Timestamp::max), ..stated }
}
