//! Draws in a text table: Stan CSV, and tables from anywhere else.

use std::path::Path;

use tailbound::{Error, Result};

use super::cosmology;
use super::stan::{self, Run};
use crate::WeightColumn;
use crate::frame::Frame;
use crate::frame::roles::Convention;
use crate::names::count;
use crate::source::{Source, plain_name, shown};
use crate::text::{Item, Routes, Text};

/// Appends a file's rows. `later_bytes` is the size of the files that will follow.
pub(crate) fn read(path: &Path, source: Source, later_bytes: u64, frame: &mut Frame) -> Result<()> {
    let mut text = Text::open(source, true)?;
    if text.expected_bytes > 0 {
        text.expected_bytes += later_bytes;
    }
    let width = text.layout.width;
    let name = shown(path);
    if width == 0 {
        let contents = if text.preamble.is_empty() { "is empty" } else { "has only comments" };
        // Among others, this is a chain that has not started.
        if later_bytes == 0 && frame.parts.is_empty() {
            return Err(Error::input(format!("the file {contents}, and holds no draws")));
        }
        frame.warn(format!("{name} {contents} and was left out."));
        return Ok(());
    }
    let sidecars = cosmology::Sidecars::find(path, text.layout.names.as_deref(), width)?;
    let is_bare = text.layout.names.is_none() && sidecars.names.is_none();
    let names = text.layout.names.take().or(sidecars.names).unwrap_or_else(|| {
        frame.note("There is no header, so each column is a variable named by its position.");
        (1..=width).map(|position| format!("column{position}")).collect()
    });
    frame.weighted_format |= sidecars.weighted;
    let run = Run::new(&text.preamble, &names);
    if run.configured && stan::is_diagnostic(&names) {
        return Err(Error::input(
            "this is Stan's diagnostic file, whose values are on the unconstrained scale; give the \
             output file instead",
        ));
    }
    frame.set_origin(run.origin.clone())?;
    let convention = if run.configured { Convention::Stan } else { Convention::Table };
    let routes = Routes::new(&frame.declare(&names, convention)?);
    describe(&text, &names, run.configured || sidecars.burn_in.is_some(), frame);

    let mut chain = Chain::new(&run);
    let mut joined = 0;
    while let Some(item) = text.next()? {
        match item {
            Item::Rows(mut rows) => {
                if let Some(line) = text.cut_line(&rows, run.kept_rows.is_some()) {
                    frame.warn(format!(
                        "{name} ends partway through line {line}, which was left out."
                    ));
                    rows.end -= 1;
                }
                let skipped = chain.to_skip.min(rows.len());
                chain.to_skip -= skipped;
                chain.skipped += skipped;
                text.parse(rows.start + skipped..rows.end, &routes, &mut frame.cells)?;
            }
            // Stan's own mark overrules the settings.
            Item::Comment(comment) if comment.starts_with("Adaptation terminated") => {
                chain.to_skip = 0;
                chain.skipped += frame.drop_rows(frame.open_rows());
            }
            Item::Comment(comment) => chain.timed |= comment.contains("Elapsed Time"),
            // A `chain` column tells joined files apart by itself.
            Item::Header if !run.configured && frame.has_chain_column() => {}
            Item::Header => {
                joined += 1;
                chain.end(&format!("{name} table {joined}"), &run, frame)?;
                chain = Chain::new(&run);
            }
        }
    }
    if let Some(burn_in) = sidecars.burn_in {
        let rows =
            if burn_in < 1.0 { (burn_in * frame.open_rows() as f64).round() } else { burn_in };
        let rows = count(frame.drop_rows(rows as usize), "row");
        frame.note(format!("Left out the first {rows} of {name}, as `ignore_rows` asks."));
    }
    if is_bare && !frame.columns.is_empty() {
        doubt_bare_table(path, width, frame);
    }
    if joined > 0 {
        frame.note(format!("The header of {name} repeats; each table under it is a chain."));
        return chain.end(&format!("{name} table {}", joined + 1), &run, frame);
    }
    chain.end(&name, &run, frame)
}

/// Warns if a table without a header may be something other than a column for each variable.
fn doubt_bare_table(path: &Path, width: usize, frame: &mut Frame) {
    let (name, file) = (shown(path), plain_name(path));
    let is_numbered = cosmology::root_of(&file).is_some_and(|root| format!("{root}.txt") != file);
    let may_be_weights = frame.columns[0].name != "column1"
        || frame.cells[0].values.iter().all(|&value| value > 0.0);
    if width > 20 && width > 5 * frame.open_rows() {
        frame.warn(format!(
            "{name} has far more columns than rows; if each row is a chain, transpose it."
        ));
    } else if is_numbered
        && width > 2
        && may_be_weights
        && frame.options.weights == WeightColumn::Customary
    {
        frame.warn(
            "These may be GetDist chains without their .paramnames file. If the first column holds \
             weights give --weights column1, and otherwise --weights none.",
        );
    }
}

/// The progress through one chain's rows.
struct Chain {
    to_skip: usize,
    skipped: usize,
    /// Whether Stan's footer was seen.
    timed: bool,
}

impl Chain {
    fn new(run: &Run) -> Self {
        Self {
            to_skip: run.warmup_rows + usize::from(run.leads_with_mean),
            skipped: 0,
            timed: false,
        }
    }

    fn end(&self, name: &str, run: &Run, frame: &mut Frame) -> Result<()> {
        let rows = frame.open_rows();
        if run.leads_with_mean {
            frame.note("The first row is the approximation's mean, not a draw, and was left out.");
        } else if self.skipped > 0 {
            frame.note(format!("Left out {} of warm-up per chain.", count(self.skipped, "row")));
        }
        match run.kept_rows {
            Some(planned) if rows < planned && !self.timed => frame.warn(format!(
                "{name} is from an unfinished run: it has {rows} of its {planned} draws."
            )),
            Some(planned) if rows != planned => frame.warn(format!(
                "{name} has {} where its settings give {planned}; it may have been edited.",
                count(rows, "draw")
            )),
            _ => {}
        }
        frame.end_part(name, run.max_depth)
    }
}

/// Says what the table's writer leaves to its reader.
fn describe(text: &Text, names: &[String], marks_warmup: bool, frame: &mut Frame) {
    let has = |name: &str| names.iter().any(|column| column == name);
    let is_mrbayes = names[0] == "Gen";
    if text.layout.titles > 0 && !is_mrbayes {
        frame.note(format!("Skipped {} above the table.", count(text.layout.titles, "line")));
    }
    let writer = match &*names[0] {
        _ if marks_warmup => return,
        "Gen" => "MrBayes",
        "Sample" | "state" if has("posterior") || has("likelihood") || has("joint") => "BEAST",
        "lp__" if has("stepsize__") && !has(".chain") => {
            "A file without Stan's comments, as from nuts-rs,"
        }
        "index" if has("LocalEnergy") => "QMCPACK",
        "weight" if frame.weighted_format => "A GetDist or Cobaya chain",
        _ => return,
    };
    frame.note(format!(
        "{writer} does not mark warm-up, so every row was read; --discard drops some."
    ));
}
