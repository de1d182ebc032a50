//! The one reader of text tables, under Stan CSV, plain draws, a model's data and a matrix.
//!
//! A block of lines is parsed on all threads and then appended to the wanted columns, so memory
//! holds the kept values and one block.

mod cell;
mod layout;
mod lines;

use std::ops::Range;

use rayon::prelude::*;
use tailbound::{Error, Result};

pub(crate) use cell::{Cell, Dialect};
pub(crate) use layout::Layout;
pub(crate) use lines::Lines;

use crate::cells::Cells;
use crate::frame::MOST_COLUMNS;
use crate::names::count;
use crate::source::Source;
use lines::Line;

/// Bytes that one task parses.
const PIECE: usize = 64 << 10;

/// What comes next in a table's body.
pub(crate) enum Item {
    /// Consecutive rows, for [`Text::parse`].
    Rows(Range<usize>),
    Comment(String),
    /// The header again, as where files were joined.
    Header,
}

/// Where the cells of a row go.
pub(crate) struct Routes {
    /// For each cell of a row, whether it is kept.
    kept: Vec<bool>,
    /// For each column of the destination, its position among the kept cells.
    positions: Vec<usize>,
    /// For each kept cell, its column in the destination.
    columns: Vec<usize>,
}

impl Routes {
    /// From each cell's column in the destination. Every column must be fed by exactly one cell.
    pub(crate) fn new(slots: &[Option<usize>]) -> Self {
        let columns: Vec<usize> = slots.iter().flatten().copied().collect();
        let mut positions = vec![0; columns.len()];
        for (position, &column) in columns.iter().enumerate() {
            positions[column] = position;
        }
        Self { kept: slots.iter().map(Option::is_some).collect(), positions, columns }
    }
}

/// A table whose header has been read.
pub(crate) struct Text {
    pub layout: Layout,
    /// The comments above the header or the first row, without their `#`.
    pub preamble: Vec<String>,
    /// Bytes of text that are still to come, in this file and others; 0 if unknown.
    pub expected_bytes: u64,
    header: Option<Vec<u8>>,
    block: Lines,
    next: usize,
}

/// The kept cells of some rows, one row after another.
#[derive(Default)]
struct Piece<'a> {
    values: Vec<f64>,
    /// Cells that are not numbers: position in `values`, line, and text unless missing.
    odd: Vec<(usize, usize, Option<&'a [u8]>)>,
}

impl Text {
    /// Reads up to the first row. For `numbered`, see [`layout::detect`].
    pub(crate) fn open(source: Source, numbered: bool) -> Result<Self> {
        let expected_bytes = source.length.unwrap_or(0);
        let mut block = Lines::new(source);
        let rows = |block: &Lines| block.lines.iter().filter(|line| !line.is_comment).count();
        while !block.finished && rows(&block) < layout::FEWEST_LINES {
            block.extend()?;
        }
        let mut lines =
            block.lines.iter().filter(|line| !line.is_comment).take(layout::FEWEST_LINES);
        let cells = |line: &Line| {
            let starts =
                |pair: &&[u8]| b",;|".contains(&pair[0]) || (pair[0] <= b' ' && pair[1] > b' ');
            block.bytes(line).windows(2).filter(starts).count()
        };
        if let Some(line) =
            lines.find(|line| block.bytes(line).len() > MOST_COLUMNS && cells(line) > MOST_COLUMNS)
        {
            return Err(Error::input(format!(
                "line {} has more than {MOST_COLUMNS} cells, the limit; write each draw on a line of its own",
                line.number
            )));
        }
        let layout = layout::detect(&block, numbered)?;
        let above = block.lines[..layout.body].iter().filter(|line| line.is_comment);
        Ok(Self {
            preamble: above.map(|line| comment(block.bytes(line))).collect(),
            header: layout.header.map(|at| block.bytes(&block.lines[at]).to_vec()),
            next: layout.body,
            expected_bytes,
            layout,
            block,
        })
    }

    /// Moves on. Rows must be parsed before the next call.
    pub(crate) fn next(&mut self) -> Result<Option<Item>> {
        if self.next == self.block.lines.len() {
            self.next = 0;
            if !self.block.advance()? {
                return Ok(None);
            }
        }
        let (start, lines) = (self.next, &self.block.lines);
        let is_row = |line: &&Line| {
            !line.is_comment && Some(self.block.bytes(line)) != self.header.as_deref()
        };
        let rows = lines[start..].iter().take_while(is_row).count();
        self.next += rows.max(1);
        if rows > 0 && self.block.finished {
            self.refuse_summary(&lines[self.next - 1])?;
        }
        Ok(Some(match rows {
            0 if lines[start].is_comment => Item::Comment(comment(self.block.bytes(&lines[start]))),
            0 => Item::Header,
            _ => Item::Rows(start..self.next),
        }))
    }

    /// A spreadsheet's last row may sum up the others, and would pass for one of them.
    fn refuse_summary(&self, line: &Line) -> Result<()> {
        const LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
        let mut cells = self.layout.dialect.split(self.block.bytes(line));
        let label = cell::text(cells.find(|cell| !cell.is_empty()).unwrap_or_default());
        if LABELS.contains(&label.to_lowercase().trim_end_matches(':')) {
            return Err(Error::input(format!(
                "line {}: the row `{label}` seems to sum up the others; remove it",
                line.number
            )));
        }
        Ok(())
    }

    /// The number of the file's last line, if it ends `rows` and its writer stopped partway.
    ///
    /// A line without an ending may be whole, as editors save it. Unless `always_terminated`, it
    /// counts as cut only if its last cell is shorter than that of every row before it.
    pub(crate) fn cut_line(&self, rows: &Range<usize>, always_terminated: bool) -> Option<usize> {
        if !self.block.finished || rows.end != self.block.lines.len() {
            return None;
        }
        let (last, earlier) = self.block.lines[rows.clone()].split_last()?;
        let dialect = self.layout.dialect;
        let cell = |line: &Line| dialect.split(self.block.bytes(line)).nth(self.layout.width - 1);
        let looks_cut = |end: &[u8]| {
            let recent = || earlier.iter().rev().take(200).filter_map(cell);
            let is_number = |cell: &[u8]| matches!(dialect.read(cell), Cell::Number(_));
            recent().all(is_number)
                && ((dialect.read(end) == Cell::Text && !earlier.is_empty())
                    || (earlier.len() >= 20 && recent().all(|whole| whole.len() > end.len())))
        };
        let is_cut = cell(last).is_none_or(|end| {
            self.block.is_unterminated(last) && (always_terminated || looks_cut(end))
        });
        is_cut.then_some(last.number)
    }

    /// Appends the kept cells of `rows` to `columns`.
    pub(crate) fn parse(
        &mut self,
        rows: Range<usize>,
        routes: &Routes,
        columns: &mut [Cells],
    ) -> Result<()> {
        let lines = &self.block.lines[rows];
        if lines.is_empty() {
            return Ok(());
        }
        let bytes: usize = lines.iter().map(|line| self.block.bytes(line).len() + 1).sum();
        let pieces: Vec<Result<Piece>> = lines
            .par_chunks((PIECE * lines.len()).div_ceil(bytes))
            .map(|lines| self.parse_piece(lines, routes))
            .collect();
        let pieces = pieces.into_iter().collect::<Result<Vec<_>>>()?;

        // Room for all rows at once spares the copies and the gaps that growing would leave.
        let expected =
            (self.expected_bytes as f64 / bytes as f64 * lines.len() as f64 * 1.03) as usize;

        let kept = routes.columns.len();
        let mut row = columns.first().map_or(0, |column| column.values.len());
        let per_task = (4096 / lines.len()).max(1);
        columns.par_iter_mut().zip(&routes.positions).with_min_len(per_task).for_each(
            |(column, &at)| {
                column.make_room(lines.len(), expected);
                for piece in &pieces {
                    column.values.extend(piece.values.chunks_exact(kept).map(|row| row[at]));
                }
            },
        );
        for piece in &pieces {
            for &(at, line, text) in &piece.odd {
                let column = &mut columns[routes.columns[at % kept]];
                match text {
                    Some(text) => column.mark_text(row + at / kept, line, &cell::text(text)),
                    None => column.mark_missing(line),
                }
            }
            row += piece.values.len() / kept.max(1);
        }
        self.expected_bytes = self.expected_bytes.saturating_sub(bytes as u64);
        Ok(())
    }

    fn parse_piece(&self, lines: &[Line], routes: &Routes) -> Result<Piece<'_>> {
        let mut piece = Piece::default();
        piece.values.reserve((lines.len() * routes.columns.len()).min(PIECE));
        let mut swapped = Vec::new();
        for line in lines {
            let mut with_points = self.block.bytes(line);
            if self.layout.dialect.decimal_comma {
                // Swapping the marks lets the quick parser take commas and pass over points.
                swapped.clear();
                swapped.extend(with_points.iter().map(|&byte| match byte {
                    b',' if self.layout.dialect.separator != b',' => b'.',
                    b'.' => b'?',
                    _ => byte,
                }));
                with_points = &swapped;
            }
            if self.parse_row(line, with_points, &routes.kept, &mut piece).is_none() {
                return Err(Error::input(format!(
                    "line {} has {} where the table has {}; mend or remove the line",
                    line.number,
                    count(self.layout.dialect.split(self.block.bytes(line)).count(), "cell"),
                    count(routes.kept.len(), "column")
                )));
            }
        }
        Ok(piece)
    }

    /// `None` if the row has too few cells, or too many that are not empty.
    fn parse_row<'a>(
        &'a self,
        line: &Line,
        with_points: &[u8],
        kept: &[bool],
        piece: &mut Piece<'a>,
    ) -> Option<()> {
        let (dialect, bytes) = (self.layout.dialect, self.block.bytes(line));
        let mut at = 0;
        for &keep in kept {
            at = dialect.skip_padding(bytes, at);
            let rest = with_points.get(at..)?;
            if keep
                && let Ok((number, length)) = fast_float2::parse_partial(rest)
                && rest.get(length).is_none_or(|&byte| dialect.separates(byte))
            {
                piece.values.push(number);
                at += length + 1;
                continue;
            }
            if rest.is_empty() && dialect.separator == b' ' {
                return None;
            }
            let end = dialect.cell_end(bytes, at);
            if keep {
                let cell = cell::unwrap(&bytes[at..end]);
                let number = match dialect.read(cell) {
                    Cell::Number(number) => number,
                    odd => {
                        let text = (odd == Cell::Text).then_some(cell);
                        piece.odd.push((piece.values.len(), line.number, text));
                        f64::NAN
                    }
                };
                piece.values.push(number);
            }
            at = end + 1;
        }
        (at >= bytes.len() || dialect.split(&bytes[at..]).all(<[u8]>::is_empty)).then_some(())
    }
}

/// A comment's words, without the quotes and empty cells that a spreadsheet adds.
fn comment(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(&line[..line.len().min(1000)]);
    line.trim_start_matches(['"', '#', ' ', '\t'])
        .trim_end_matches(['"', ',', ';', ' ', '\t'])
        .into()
}
