//! Writes pieces, reads them, and has ClickHouse add them up.

use bytes::Bytes;
use clickhouse::Row;
use hashbrown::HashMap;
use jetlag_profile::{Nanos, Source, TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use super::fault::Fault;
use super::ledger::{self, Kind, Line};
use super::nodes::{Nodes, floor, numbers, set};
use super::survey::Listed;
use crate::error::Result;
use crate::format::{self, part::Part, part::Piece};
use crate::random;
use crate::request::TargetId;

/// A row under its hashes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub context: u64,
    pub time: i64,
    pub stack: u64,
    pub duration: u64,
    pub weight: u64,
    pub count: u32,
}

#[derive(Default, Row, Deserialize, Serialize)]
pub struct Page {
    shard: i64,
    day: u16,
    part: u8,
    level: u8,
    time: i64,
    id: u64,
    pub blob: Bytes,
    contexts: Vec<u64>,
    stacks: Vec<u64>,
    times: Vec<i64>,
    durations: Vec<u64>,
    weights: Vec<u64>,
    counts: Vec<u32>,
}

impl Page {
    /// Of a piece of rows. In a batch's, each source has the next so many.
    pub fn sources(&self) -> Result<Vec<(Source, usize)>> {
        format::decode(&self.blob)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        (0..self.contexts.len()).map(|index| Cell {
            context: self.contexts[index],
            time: self.times[index],
            stack: self.stacks[index],
            duration: self.durations[index],
            weight: self.weights[index],
            count: self.counts[index],
        })
    }
}

/// A page that is yet to be written, and the line that will name it.
pub struct Draft {
    page: Page,
    line: Line,
}

/// What the pieces of one batch or rollup share.
pub struct Place<'a> {
    pub target: TargetId,
    pub level: usize,
    pub time: Timestamp,
    pub key: u64,
    pub dictionaries: &'a [i64],
}

impl Draft {
    pub fn of_blob(piece: Piece) -> Self {
        let line = Line { part: piece.part.number(), count: piece.rows, ..Line::of(Kind::Piece) };
        Self { page: Page { blob: piece.blob.into(), ..Page::default() }, line: line.during(piece.range) }
    }

    pub fn of_rows(
        part: Part,
        range: TimeRange,
        sources: &[(Source, usize)],
        cells: &[Cell],
    ) -> Result<Self> {
        fn column<T>(cells: &[Cell], field: impl Fn(&Cell) -> T) -> Vec<T> {
            cells.iter().map(field).collect()
        }
        let Self { page, line } =
            Self::of_blob(Piece { part, range, rows: cells.len() as u64, blob: format::encode(&sources)? });
        let page = Page {
            contexts: column(cells, |cell| cell.context),
            stacks: column(cells, |cell| cell.stack),
            times: column(cells, |cell| cell.time),
            durations: column(cells, |cell| cell.duration),
            weights: column(cells, |cell| cell.weight),
            counts: column(cells, |cell| cell.count),
            ..page
        };
        Ok(Self { page, line })
    }

    pub fn at(self, place: &Place) -> Self {
        let (shard, level, time, key) = (place.target.0, place.level as u8, place.time.0, place.key);
        let page =
            Page { shard, day: ledger::day(place.time), part: self.line.part, level, time, ..self.page };
        let line =
            Line { owner: shard, level, time, key, dictionaries: place.dictionaries.to_vec(), ..self.line };
        Self { page, line: line.placed(shard, place.time) }
    }
}

/// Each try has ids of its own, so the pages of one that got no answer are never taken for more of the next.
pub fn commit(nodes: &Nodes, mut drafts: Vec<Draft>, lines: &[Line]) -> Result<()> {
    nodes.ask(async |node| {
        for (draft, id) in drafts.iter_mut().zip(random() >> 1..) {
            (draft.page.id, draft.line.id) = (id, id);
        }
        node.insert("pages_all", drafts.iter().map(|draft| &draft.page)).await?;
        let lines = Vec::from_iter(drafts.iter().map(|draft| &draft.line).chain(lines));
        node.insert("ledger_all", lines.into_iter()).await
    })
}

/// It takes [`names`].
fn is_named() -> String {
    format!("(shard, part, level, time, id) IN {}", set(&["Int64", "UInt8", "UInt8", "Int64", "UInt64"]))
}

fn names(pieces: &[&Listed]) -> Bytes {
    numbers(pieces.iter().flat_map(|piece| {
        [piece.target.0, piece.part.number().into(), piece.level as i64, piece.time.0, piece.id as i64]
    }))
}

/// In the order of `pieces`.
pub fn read(nodes: &Nodes, pieces: &[&Listed], with_cells: bool) -> Result<Vec<Page>> {
    if pieces.is_empty() {
        return Ok(Vec::new());
    }
    let arrays = match with_cells {
        true => "contexts, stacks, times, durations, weights, counts".to_owned(),
        false => ["emptyArrayUInt8()"; 6].join(", "),
    };
    let sql = format!(
        "SELECT shard, day, part, level, time, id, blob, {arrays} FROM pages_all WHERE {}",
        is_named()
    );
    let pages = nodes.rows::<Page>(|node| node.query(&sql).bind(names(pieces)))?;
    let mut pages: HashMap<u64, Page> = pages.into_iter().map(|page| (page.id, page)).collect();
    pieces.iter().map(|piece| Ok(pages.remove(&piece.id).ok_or(Fault::Incomplete)?)).collect()
}

/// What the rows of one context and stack add up to.
#[derive(Clone, Copy, Row, Deserialize)]
pub struct Sum {
    context: u64,
    stack: u64,
    weight: u64,
    count: u32,
    /// The rows that went into it.
    rows: u32,
}

impl Sum {
    pub fn during(self, span: TimeRange) -> Cell {
        let Self { context, stack, weight, count, .. } = self;
        Cell { context, time: span.start.0, stack, duration: span.duration().0, weight, count }
    }
}

/// Sums are kept apart by these.
#[derive(Clone, Copy, Default)]
pub struct Apart {
    /// Each target's and part's stretches of this length. A sum's lane is then [`lane`].
    pub span: Option<Nanos>,
    /// Slices of this length. A row goes to the slice of its middle, and one that is longer keeps its times.
    pub step: Option<Nanos>,
}

pub fn lane(piece: &Listed, span: Nanos) -> u64 {
    let stretch = (piece.time.floor(span).0 as u64).wrapping_add(piece.part.number().into());
    stretch ^ piece.target.0 as u64
}

/// Gives `take` each sum, its lane and its slice. False, with none given, if there are more than `most`.
pub fn sum(
    nodes: &Nodes,
    pieces: &[&Listed],
    apart: Apart,
    most: u64,
    mut take: impl FnMut(Sum, u64, TimeRange),
) -> Result<bool> {
    let expected: u64 = pieces.iter().map(|piece| piece.rows).sum();
    if expected == 0 {
        return Ok(true);
    }
    let (mut arrays, mut keys, mut extras) =
        (String::new(), String::new(), ["toUInt64(0)".to_owned(), "toInt64(0), toUInt64(0)".to_owned()]);
    if let Some(span) = apart.span {
        extras[0] = format!("bitXor(toUInt64({}) + part, toUInt64(shard)) AS lane", floor("time", span));
        keys += ", lane";
    }
    if let Some(Nanos(step)) = apart.step {
        let slice = floor("began + toInt64(intDiv(lasted, 2))", Nanos(step));
        extras[1] =
            format!("if(lasted > {step}, began, {slice}) AS slice, greatest(lasted, {step}) AS length");
        (arrays, keys) = (", times AS began, durations AS lasted".into(), keys + ", slice, length");
    }
    let sql = |extras: &str| {
        format!(
            "SELECT context, stack, sum(weight), toUInt32(least(sum(samples), 4294967295)), toUInt32(count()){extras}
             FROM pages_all ARRAY JOIN contexts AS context, stacks AS stack, weights AS weight, counts AS samples{arrays}
             WHERE {} GROUP BY context, stack{keys} LIMIT {}",
            is_named(),
            most.saturating_add(1)
        )
    };
    let is_whole = |sums: usize, rows: u64| match sums as u64 > most {
        false if rows != expected => Err(Fault::Incomplete),
        is_cut => Ok(!is_cut),
    };
    // Totals are the common case and the largest answers, and go without the other columns.
    if keys.is_empty() {
        let sums = nodes.rows::<Sum>(|node| node.query_shards_apart(&sql("")).bind(names(pieces)))?;
        let is_whole = is_whole(sums.len(), sums.iter().map(|sum| u64::from(sum.rows)).sum())?;
        sums.into_iter().filter(|_| is_whole).for_each(|sum| take(sum, 0, TimeRange::ALL));
        return Ok(is_whole);
    }
    let sql = sql(&format!(", {}", extras.join(", ")));
    let sums =
        nodes.rows::<(Sum, u64, i64, u64)>(|node| node.query_shards_apart(&sql).bind(names(pieces)))?;
    let is_whole = is_whole(sums.len(), sums.iter().map(|(sum, ..)| u64::from(sum.rows)).sum())?;
    for (sum, lane, start, length) in sums.into_iter().filter(|_| is_whole) {
        let slice = TimeRange { start: Timestamp(start), end: Timestamp(start).plus(Nanos(length)) };
        take(sum, lane, apart.step.map_or(TimeRange::ALL, |_| slice));
    }
    Ok(is_whole)
}

/// Runs of `items` whose sizes add up to about `most`, so that no request or answer grows without bound.
pub fn portions<T>(items: &[T], most: u64, size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    let mut total = 0;
    items.chunk_by(move |one, next| {
        total += size(one);
        let fits = total + size(next) <= most;
        total *= u64::from(fits);
        fits
    })
}
