//! CODA, as JAGS and BUGS write it: an index of line ranges, and a file of `iteration value` lines
//! for each chain.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tailbound::{Error, Result};

use crate::cells::Cells;
use crate::frame::Frame;
use crate::frame::roles::Convention;
use crate::names::{count, quote};
use crate::source::{Source, damaged, plain_name, shown};
use crate::text::{Item, Lines, Routes, Text};

/// A variable's name and lines, counted from 0.
fn entry(line: &[u8]) -> Option<(String, Range<usize>)> {
    let line = String::from_utf8_lossy(line);
    let (rest, last) = line.trim().rsplit_once([' ', '\t'])?;
    let (name, first) = rest.trim_end().rsplit_once([' ', '\t'])?;
    let lines = first.parse::<usize>().ok()?.checked_sub(1)?..last.parse().ok()?;
    let name = name.trim().trim_matches('"');
    (!lines.is_empty() && name.starts_with(char::is_alphabetic)).then(|| (name.to_owned(), lines))
}

/// Whether a file starts as an index does. A table would start with a header.
pub(crate) fn is_index(path: &Path) -> bool {
    let mut start = Vec::new();
    let opened = path.is_file()
        && Source::open(path)
            .is_ok_and(|source| source.reader.take(500).read_to_end(&mut start).is_ok());
    let mut lines = start
        .trim_ascii_start()
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(&start)
        .split(|&byte| byte == b'\n' || byte == b'\r');
    let name = plain_name(path).to_lowercase();
    opened
        && (name.ends_with("codaindex.txt")
            || lines
                .next()
                .and_then(entry)
                .is_some_and(|(_, lines)| lines.start == 0 && lines.end > 1))
}

/// The part of a name that an index shares with its chains: `CODA` in `CODAindex.txt` and
/// `CODAchain1.txt`, or `jags` in `jags.ind` and `jags.out`.
pub(crate) fn stem(path: &Path) -> Option<String> {
    let name = plain_name(path).to_lowercase();
    let base = [".txt", ".ind", ".out"].iter().find_map(|ending| name.strip_suffix(ending))?;
    let base = base.trim_end_matches(|c: char| c.is_ascii_digit());
    Some(base.trim_end_matches("index").trim_end_matches("chain").to_owned())
}

fn read_index(path: &Path) -> Result<Vec<(String, Range<usize>)>> {
    let mut block = Lines::new(Source::open(path)?);
    let mut entries: Vec<(String, Range<usize>)> = Vec::new();
    while block.advance()? {
        for line in block.lines.iter().filter(|line| !line.is_comment) {
            let follows = |(_, lines): &(_, Range<usize>)| {
                entries.last().is_none_or(|last| last.1.end <= lines.start)
            };
            entries.push(entry(block.bytes(line)).filter(follows).ok_or_else(|| {
                Error::input(format!(
                    "line {}: {} must be a name and its first and last line, after those of the name before",
                    line.number,
                    quote(&String::from_utf8_lossy(block.bytes(line)))
                ))
            })?);
        }
    }
    if entries.is_empty() { Err(Error::input("the index is empty")) } else { Ok(entries) }
}

/// The evenly spaced iterations at which a variable was recorded.
#[derive(Clone, Copy, Default, PartialEq)]
struct Schedule {
    first: f64,
    step: f64,
    count: usize,
}

impl Schedule {
    fn at(self, position: usize) -> f64 {
        self.first + self.step * position as f64
    }

    fn position(self, iteration: f64) -> Option<usize> {
        let position = ((iteration - self.first) / self.step) as usize;
        (position < self.count && self.at(position) == iteration).then_some(position)
    }

    fn push(&mut self, iteration: f64) -> bool {
        match self.count {
            0 => self.first = iteration,
            1 => self.step = iteration - self.first,
            _ => {}
        }
        self.count += 1;
        self.at(self.count - 1) == iteration && (self.step > 0.0 || self.count == 1)
    }
}

pub(crate) fn read(index: &Path, chains: &[PathBuf], frame: &mut Frame) -> Result<()> {
    let at_index = |error: Error| error.at(shown(index));
    let entries = read_index(index).map_err(at_index)?;
    if chains.is_empty() {
        return Err(at_index(Error::input(
            "this CODA index has no chain files beside it; give them too",
        )));
    }
    let names: Vec<String> = entries.iter().map(|(name, _)| name.clone()).collect();
    let slots = frame.declare(&names, Convention::Plain).map_err(at_index)?;
    let mut wanted: Vec<_> =
        entries.iter().zip(slots).filter_map(|(entry, slot)| Some((entry, slot?))).collect();
    wanted.sort_by_key(|(entry, _)| entry.1.start);
    let total = entries.last().map_or(0, |(_, lines)| lines.end);
    for (done, path) in chains.iter().enumerate() {
        let read = read_chain(path, &wanted, total, chains.len() - done, frame);
        read.and_then(|()| frame.end_part(&shown(path), None))
            .map_err(|error| error.at(shown(path)))?;
    }
    frame.note("CODA does not mark warm-up, so every row was read; --discard drops some.");
    Ok(())
}

type Wanted<'a> = (&'a (String, Range<usize>), usize);

fn read_chain(
    path: &Path,
    wanted: &[Wanted],
    total: usize,
    chains_left: usize,
    frame: &mut Frame,
) -> Result<()> {
    let mut text = Text::open(Source::open(path)?, false)?;
    // A line takes four bytes or more, which bounds what the index may claim.
    let most_lines = std::mem::take(&mut text.expected_bytes) as usize / 4;
    if text.layout.width != 2 || text.layout.names.is_some() || text.layout.titles > 0 {
        return Err(Error::input(
            "from line 1, each line of a CODA chain must be an iteration and a value",
        ));
    }
    let (routes, mut pair) =
        (Routes::new(&[Some(0), Some(1)]), [Cells::default(), Cells::default()]);
    let mut schedules = vec![Schedule::default(); wanted.len()];
    let (start, mut seen) = (frame.closed_rows(), 0);
    while let Some(item) = text.next()? {
        let Item::Rows(rows) = item else { continue };
        if let Some(line) = text.cut_line(&rows, false) {
            return Err(damaged(format!("it ends partway through line {line}")));
        }
        let block = seen..seen + rows.len();
        seen = block.end;
        let within = wanted.partition_point(|(entry, _)| entry.1.end <= block.start)
            ..wanted.partition_point(|(entry, _)| entry.1.start < block.end);
        if within.is_empty() {
            continue;
        }
        pair.iter_mut().for_each(|cells| cells.values.clear());
        text.parse(rows, &routes, &mut pair)?;
        pair[0].gap_error("iteration").or(pair[1].text_error("value")).map_or(Ok(()), Err)?;
        for (&((name, lines), slot), schedule) in
            wanted[within.clone()].iter().zip(&mut schedules[within])
        {
            let span =
                lines.start.max(block.start) - block.start..lines.end.min(block.end) - block.start;
            if let Some(odd) = span.clone().find(|&row| !schedule.push(pair[0].values[row])) {
                return Err(Error::input(format!(
                    "line {}: iteration {} breaks the even spacing of {}; use the index that was written with this chain",
                    block.start + odd + 1,
                    pair[0].values[odd],
                    quote(name)
                )));
            }
            frame.cells[slot].make_room(span.len(), lines.len().min(most_lines) * chains_left);
            frame.cells[slot].values.extend_from_slice(&pair[1].values[span]);
        }
    }
    if seen != total {
        return Err(Error::input(format!(
            "there are {} but the index describes {total}; one of the two is cut short, or they are from different runs",
            count(seen, "line")
        )));
    }
    if schedules.iter().all(|schedule| *schedule == schedules[0]) {
        return Ok(());
    }
    let shared: Vec<f64> = (0..schedules[0].count)
        .into_par_iter()
        .map(|position| schedules[0].at(position))
        .filter(|&iteration| {
            schedules.iter().all(|schedule| schedule.position(iteration).is_some())
        })
        .collect();
    if shared.is_empty() {
        return Err(Error::input(
            "the variables share no iteration; choose some that do with --variables",
        ));
    }
    for (&(_, slot), schedule) in wanted.iter().zip(&schedules) {
        let values = &mut frame.cells[slot].values;
        for (to, from) in
            shared.iter().filter_map(|&iteration| schedule.position(iteration)).enumerate()
        {
            values[start + to] = values[start + from];
        }
        values.truncate(start + shared.len());
    }
    let shared = count(shared.len(), "iteration");
    frame.warn(format!("The variables were recorded at different iterations; only the {shared} that all share were used."));
    Ok(())
}
