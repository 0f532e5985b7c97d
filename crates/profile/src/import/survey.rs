//! One quick pass over a chunk, which counts its events and sorts out those that we understand.

use jetlag_jfr::{Chunk, Record, Value};

use super::event_types::EventType;
use crate::time::{Nanos, TimeRange, Timestamp};

pub(super) struct Survey<'a> {
    /// By the position of the type in the chunk's metadata.
    pub counts: Vec<u64>,
    events: [Vec<Record<'a>>; EventType::COUNT],
    /// The time that the header states.
    pub stated: TimeRange,
    /// The same, reaching to the last event: OpenJ9 states no duration, and some clocks run fast.
    pub observed: TimeRange,
    pub warnings: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn of(chunk: &'a Chunk<'a>, known_bytes: usize) -> Self {
        let types: Vec<Option<EventType>> =
            chunk.metadata().types().map(|(_, described)| EventType::named(&described.name)).collect();
        let start = Timestamp(chunk.header().clock.start_nanos);
        let duration = Nanos(chunk.header().duration_nanos as u64);
        // An event later than this has a damaged time, and would stretch every chart.
        let horizon = start.plus(if duration == Nanos(0) {
            Nanos::SECOND.times(31 * 86_400)
        } else {
            duration.times(2)
        });
        let mut end = start.plus(duration);
        let mut counts = vec![0; types.len()];
        let mut sorted: [Vec<Record>; EventType::COUNT] = std::array::from_fn(|_| Vec::new());

        let mut events = chunk.events_from(known_bytes);
        for event in &mut events {
            counts[event.type_index().position()] += 1;
            if let Some(event_type) = types[event.type_index().position()] {
                sorted[event_type as usize].push(event);
                let time = event.get("startTime").interval(Value::ABSENT).map(|(time, _)| Timestamp(time));
                end = time.filter(|time| *time < horizon).map_or(end, |time| end.max(time.plus(Nanos(1))));
            }
        }

        let observed = TimeRange { start, end };
        let stated =
            if duration == Nanos(0) { observed } else { TimeRange { start, end: start.plus(duration) } };
        let mut survey = Self { counts, events: sorted, stated, observed, warnings: Vec::new() };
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

    pub fn events(&self, event_type: EventType) -> &[Record<'a>] {
        &self.events[event_type as usize]
    }
}
