//! The rows in view, at a column a pixel.

use hashbrown::HashMap;
use jetlag_profile::{Id, MethodId, StackId, StringId};

use super::bands::bands;
use super::cells::{self, Cell};
use super::chosen::{Chosen, between};
use super::columns::Columns;
use super::lanes::{Event, Lane, Row};
use super::parallel;
use crate::base::{Analyzer, Categories, StackMarks, StackReader, View, marks_of};
use crate::request::{RequestError, Selection, ViewportOptions};
use crate::views::{
    Category, EventSort, Timeline, TimelineBlocks, TimelineMethod, TimelineRow, TimelineStack,
};

const DEFAULT_COLUMNS: usize = 1_000;
const MAX_COLUMNS: usize = 8_192;
const DEFAULT_DEPTH: usize = 12;

/// About as many as the largest screens have pixels.
const MAX_CELLS: usize = 1 << 25;

pub const TIMELINE: View<ViewportOptions, Timeline> =
    View { name: "timeline", compute: timeline, needs: |_, _| super::needs() };

pub fn timeline(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ViewportOptions,
) -> Result<Timeline, RequestError> {
    let count = options.columns.unwrap_or(DEFAULT_COLUMNS).clamp(1, MAX_COLUMNS);
    let depth = options.depth.unwrap_or(DEFAULT_DEPTH).max(1);
    if options.row.len().saturating_mul(count).saturating_mul(depth) > MAX_CELLS {
        return Err(RequestError::ViewportTooLarge(MAX_CELLS));
    }
    let columns = Columns::new(between(analyzer, options.zoom_from, options.zoom_to)?, count);
    let chosen = Chosen::new(analyzer, selection, options.events)?;
    let mut stacks = Stacks {
        analyzer,
        names: &options.coloured,
        coloured: StackMarks::new(analyzer, &options.coloured)?,
        categories: Categories::new(analyzer, selection),
        reader: StackReader::new(analyzer, selection),
        depth,
        method_positions: vec![None; analyzer.methods().len()],
        stack_positions: HashMap::new(),
        methods: Vec::new(),
        stacks: Vec::new(),
    };
    let coloured = &stacks.coloured;
    let swept = parallel::map(&options.row, |key| {
        let (row, events) = match chosen.row(key)? {
            Row::Lane(_) => thread_row(&chosen, columns, chosen.lane(key)?, coloured),
            Row::Pool(pool) => (pool_row(&chosen, columns, &chosen.lanes.pools[pool].lanes), Vec::new()),
        };
        Some((TimelineRow { key: key.clone(), ..row }, events))
    });
    let rows = swept.into_iter().flatten().map(|(mut row, events)| {
        row.blocks.stack = events.into_iter().map(|event| stacks.position(&chosen, event)).collect();
        row
    });
    Ok(Timeline {
        rows: rows.collect(),
        from: columns.range.start,
        to: columns.range.end,
        columns: count as u32,
        bands: bands(chosen.profile, &chosen.lanes.cpu_use, columns),
        stacks: stacks.stacks,
        methods: stacks.methods,
    })
}

fn pool_row(chosen: &Chosen, columns: Columns, members: &[usize]) -> TimelineRow {
    let lanes = members.iter().map(|lane| &chosen.lanes.lanes[*lane]);
    let lanes: Vec<&Lane> = lanes.filter(|lane| chosen.takes_lane(lane) && chosen.has_events(lane)).collect();
    let states = cells::pool_states(chosen, columns, &lanes);
    TimelineRow { threads: lanes.len() as u32, states, ..TimelineRow::default() }
}

/// The row without its blocks' stacks, which all rows share, and each block's event.
fn thread_row<'a>(
    chosen: &Chosen<'a>,
    columns: Columns,
    lane: &Lane,
    coloured: &StackMarks,
) -> (TimelineRow, Vec<&'a Event>) {
    let cells = cells::of_thread(chosen, columns, lane, coloured);
    let drawn: Vec<Option<usize>> = cells.iter().map(Cell::drawn).collect();
    let (mut blocks, mut events, mut column) = (TimelineBlocks::default(), Vec::new(), 0);
    for run in drawn.chunk_by(PartialEq::eq) {
        if let Some(position) = run[0] {
            blocks.column.push(column);
            blocks.width.push(run.len() as u32);
            events.push(&chosen.lanes.events(lane)[position]);
        }
        column += run.len() as u32;
    }
    let (states, counts) = (cells::thread_states(&cells), cells.iter().map(|cell| cell.count).collect());
    let colours =
        if coloured.is_empty() { Vec::new() } else { cells.iter().map(|cell| cell.colours).collect() };
    (TimelineRow { key: String::new(), threads: 1, states, counts, colours, blocks }, events)
}

/// The stacks and methods that the blocks refer to, each once.
struct Stacks<'a> {
    analyzer: &'a Analyzer,
    names: &'a [String],
    coloured: StackMarks,
    categories: Categories<'a>,
    reader: StackReader<'a>,
    depth: usize,
    method_positions: Vec<Option<u32>>,
    stack_positions: HashMap<(StackId, Option<StringId>), u32>,
    methods: Vec<TimelineMethod>,
    stacks: Vec<TimelineStack>,
}

impl Stacks<'_> {
    fn position(&mut self, chosen: &Chosen, event: &Event) -> u32 {
        let phase = (event.sort == EventSort::GcWork)
            .then(|| chosen.profile.attributes_of(&chosen.lanes.origin(chosen.profile, event).1).subject);
        *self.stack_positions.entry((event.stack, phase)).or_insert_with(|| {
            let mut add = |method: TimelineMethod| {
                self.methods.push(method);
                self.methods.len() as u32 - 1
            };
            let describe = |method: MethodId| TimelineMethod {
                name: self.analyzer.method_name(method).to_owned(),
                category: self.categories.of(method),
                colours: marks_of(self.analyzer, self.names, method),
            };
            let methods = match phase {
                Some(phase) => {
                    let name = format!("[GC: {}]", chosen.profile.symbols.strings[phase]);
                    vec![add(TimelineMethod { name, category: Category::Jvm, colours: 0 })]
                }
                None => {
                    let methods = self.reader.read(event.stack, self.depth).iter().map(|frame| frame.method);
                    methods
                        .map(|id| *self.method_positions[id.index()].get_or_insert_with(|| add(describe(id))))
                        .collect()
                }
            };
            self.stacks.push(TimelineStack { methods, colours: self.coloured.of(event.stack) });
            self.stacks.len() as u32 - 1
        })
    }
}
