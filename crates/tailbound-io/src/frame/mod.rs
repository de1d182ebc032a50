//! From named columns to [`Draws`], whatever format the columns came in.

mod arrange;
mod arrays;
pub(crate) mod roles;
pub(crate) mod sink;
mod weights;

use std::collections::{HashMap, HashSet};

use tailbound::draws::{Context, Draws, Origin, Variable};
use tailbound::{Error, Result, did_you_mean};

use crate::cells::Cells;
use crate::names::{Selection, list, quote};
use crate::{ReadOptions, WeightColumn};
pub use arrays::Array;
use roles::{Convention, Role};
pub use sink::Sink;

/// The most columns in a table, or elements in the arrays that variables are chosen from.
pub(crate) const MOST_COLUMNS: usize = 2_000_000;

/// A column that is kept.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub role: Role,
    /// Whether the user named it.
    pub named: bool,
}

impl Column {
    fn is_shown(&self, takes_all: bool) -> bool {
        self.named || (self.role == Role::Variable && takes_all)
    }
}

/// Consecutive rows from one file or array: a chain, unless a column divides them further.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    /// The file; empty when there is none.
    pub name: String,
    /// Which chain of an array this is.
    pub within: Option<String>,
    pub rows: usize,
    /// How many of the last rows are only space for draws that were never made.
    pub unwritten: usize,
    /// The sampler's limit on the depth of a tree.
    pub max_depth: Option<f64>,
}

/// Rows of draws under named columns, which may say which chain and draw each row is, how the
/// sampler fared, and what the row weighs.
///
/// ```
/// use tailbound_io::{Frame, ReadOptions};
///
/// let options = ReadOptions::default();
/// let mut frame = Frame::new(&options);
/// let slots = frame.columns(&["chain".into(), "mu".into()])?;
/// frame.set_text(slots[0].unwrap(), ["a", "b", "a", "b"]);
/// frame.set_numbers(slots[1].unwrap(), vec![1.0, 10.0, 2.0, 20.0]);
/// let draws = frame.finish()?;
/// assert_eq!(draws.chains(), 2);
/// assert_eq!(draws.variables()[0].values, [1.0, 2.0, 10.0, 20.0]);
/// # Ok::<(), tailbound::Error>(())
/// ```
pub struct Frame<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) selection: Selection<'a>,
    pub(crate) columns: Vec<Column>,
    pub(crate) cells: Vec<Cells>,
    pub(crate) parts: Vec<Part>,
    pub(crate) context: Context,
    /// Whether the format itself says that its `weight` column holds weights.
    pub(crate) weighted_format: bool,
}

impl<'a> Frame<'a> {
    /// A frame without columns.
    pub fn new(options: &'a ReadOptions) -> Self {
        Self {
            options,
            selection: Selection::new(options),
            columns: Vec::new(),
            cells: Vec::new(),
            parts: Vec::new(),
            context: Context::default(),
            weighted_format: false,
        }
    }

    /// Declares the columns, and returns the slot of each that is needed. Fill every slot.
    ///
    /// # Errors
    /// When a variable or a column of weights that the options name is not among them.
    pub fn columns(&mut self, names: &[String]) -> Result<Vec<Option<usize>>> {
        self.declare(names, Convention::Table)
    }

    /// Fills a slot with numbers; a missing one is NaN.
    pub fn set_numbers(&mut self, slot: usize, values: Vec<f64>) {
        self.cells[slot].values = values;
    }

    /// Fills a slot with text, which can label chains and is otherwise left out with a note.
    pub fn set_text(&mut self, slot: usize, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            self.cells[slot].push_text(text.as_ref());
        }
    }

    /// Declares the columns of one more source, which must agree with those of earlier ones.
    pub(crate) fn declare(
        &mut self,
        names: &[String],
        convention: Convention,
    ) -> Result<Vec<Option<usize>>> {
        let mut seen = HashMap::with_capacity(names.len());
        let mut taken = Vec::new();
        let mut columns = Vec::with_capacity(names.len());
        for (mut name, mut role) in roles::assign(names, convention, self.options) {
            let copies = *seen.entry(name.clone()).and_modify(|copies| *copies += 1).or_insert(1);
            if copies > 1 && role != Role::Unused {
                self.warn(format!(
                    "Several columns are called {}; the later ones are numbered.",
                    quote(&name)
                ));
                name = format!("{name}#{copies}");
            }
            if !matches!(role, Role::Variable | Role::Unused | Role::Weight(_)) {
                if taken.contains(&role) {
                    role = Role::Unused;
                } else {
                    taken.push(role);
                }
            }
            columns.push(self.choose(name, role));
        }
        self.verify_selection(names)?;
        let slots = self.slots(columns.iter().flatten())?;
        let mut slots = slots.into_iter();
        Ok(columns.iter().map(|column| column.as_ref().and_then(|_| slots.next())).collect())
    }

    /// The column, if it is to be kept.
    pub(crate) fn choose(&mut self, name: String, role: Role) -> Option<Column> {
        let named = self.selection.names(&name);
        let kept = match role {
            Role::Variable => self.selection.takes_all(),
            role => role != Role::Unused,
        };
        (named || kept).then_some(Column { name, role, named })
    }

    pub(crate) fn verify_selection(&self, names: &[String]) -> Result<()> {
        match &self.options.weights {
            WeightColumn::Named(name) if !names.contains(name) => Err(Error::input(format!(
                "there is no column {} to take weights from{}",
                quote(name),
                did_you_mean(name, names.iter().map(String::as_str))
            ))),
            _ => self.selection.verify(),
        }
    }

    /// The slot of each of a source's columns. The first source makes the slots.
    pub(crate) fn slots<'c>(
        &mut self,
        columns: impl Iterator<Item = &'c Column>,
    ) -> Result<Vec<usize>> {
        let Some(first) = self.parts.first() else {
            self.columns = columns.cloned().collect();
            let cells = |column: &Column| match column.role {
                Role::Chain => Cells::labelled(),
                _ => Cells::default(),
            };
            self.cells = self.columns.iter().map(cells).collect();
            return Ok((0..self.columns.len()).collect());
        };
        let differ = |this: &str, name: &str, that: &str| {
            Error::input(format!(
                "this {this} {}, which {} {that}; give only chains of one model, or choose shared \
                 variables with --variables",
                quote(name),
                first.name
            ))
        };
        let mut unused: HashMap<&str, usize> =
            self.columns.iter().enumerate().map(|(slot, column)| (&*column.name, slot)).collect();
        let slots = columns
            .map(|column| {
                unused.remove(&*column.name).ok_or_else(|| differ("has", &column.name, "lacks"))
            })
            .collect::<Result<_>>()?;
        match unused.into_iter().min_by_key(|&(_, slot)| slot) {
            Some((name, _)) => Err(differ("lacks", name, "has")),
            None => Ok(slots),
        }
    }

    /// Rows in the parts that have ended.
    pub(crate) fn closed_rows(&self) -> usize {
        self.parts.iter().map(|part| part.rows).sum()
    }

    /// Rows since the last part ended.
    pub(crate) fn open_rows(&self) -> usize {
        self.cells.first().map_or(0, |cells| cells.values.len() - self.closed_rows())
    }

    /// Removes up to `rows` from the start of the open part, and says how many.
    pub(crate) fn drop_rows(&mut self, rows: usize) -> usize {
        let (start, rows) = (self.closed_rows(), rows.min(self.open_rows()));
        self.cells.iter_mut().for_each(|cells| drop(cells.values.drain(start..start + rows)));
        rows
    }

    pub(crate) fn has_chain_column(&self) -> bool {
        self.slot_of(Role::Chain).is_some()
    }

    /// Ends a part. A column of numbers may hold no text.
    pub(crate) fn end_part(&mut self, name: &str, max_depth: Option<f64>) -> Result<()> {
        self.parts.push(Part {
            name: name.to_owned(),
            rows: self.open_rows(),
            max_depth,
            ..Part::default()
        });
        let slips = self.columns.iter().zip(&self.cells).filter(|(column, cells)| {
            cells.texts > 0 && !cells.is_text() && column.role != Role::Chain
        });
        let first = slips.min_by_key(|(_, cells)| cells.first_text.as_ref().map(|text| text.0));
        first.and_then(|(column, cells)| cells.text_error(&column.name)).map_or(Ok(()), Err)
    }

    /// Records how the next part came about, which must be as the earlier ones did.
    pub(crate) fn set_origin(&mut self, origin: Origin) -> Result<()> {
        let describe = |origin: &Origin| match origin {
            Origin::Chains => "Markov chains".to_owned(),
            Origin::Ensemble { walkers } => format!("an ensemble of {walkers} walkers"),
            Origin::NotMcmc { method } => format!("{method} output"),
        };
        match self.parts.first() {
            Some(first) if origin != self.context.origin => Err(Error::input(format!(
                "this holds {} but {} holds {}; check them separately",
                describe(&origin),
                first.name,
                describe(&self.context.origin)
            ))),
            _ => {
                self.context.origin = origin;
                Ok(())
            }
        }
    }

    /// Adds a remark on how the draws were read.
    pub fn note(&mut self, note: impl Into<String>) {
        self.context.notes.push(note.into());
    }

    /// Adds a warning about the source.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.context.warnings.push(warning.into());
    }

    fn slot_of(&self, role: Role) -> Option<usize> {
        self.columns.iter().position(|column| column.role == role)
    }

    /// Sorts the rows into chains of equal length and applies the weights.
    ///
    /// # Errors
    /// When no variable or no row is left, a draw appears twice, or a weight is impossible.
    pub fn finish(mut self) -> Result<Draws> {
        let rows = self.cells.first().map_or(0, |cells| cells.values.len());
        if let Some(odd) = self.cells.iter().position(|cells| cells.values.len() != rows) {
            return Err(Error::input(format!(
                "{} has {} rows but {} has {rows}; every column needs the same number",
                quote(&self.columns[odd].name),
                self.cells[odd].values.len(),
                quote(&self.columns[0].name)
            )));
        }
        if self.parts.is_empty() {
            self.parts.push(Part { rows, ..Part::default() });
        }
        let source = self.parts[0].name.clone();
        let is_one_source = self.parts.iter().all(|part| part.name == self.parts[0].name);
        for part in &mut self.parts {
            part.name = match part.within.take() {
                Some(within) if is_one_source => within,
                Some(within) => format!("{} {within}", part.name),
                None => std::mem::take(&mut part.name),
            };
        }
        self.confirm_roles()?;
        let weights = self.weight_column()?;
        let takes_all = self.selection.takes_all();
        if !self.columns.iter().any(|column| column.is_shown(takes_all)) {
            let error = Error::input(match takes_all {
                true => "there is no column of numbers to check",
                false => "none of the variables asked for is in the draws",
            });
            return Err(at_source(error, &source));
        }
        self.mark_saturation();
        let chains = self.arrange(weights)?;
        self.context.weights = weights.map_or(Ok(None), |weights| self.take_weights(weights))?;

        let mut variables = Vec::with_capacity(self.columns.len());
        let mut context = self.context;
        for (column, Cells { values, .. }) in self.columns.into_iter().zip(self.cells) {
            let flags = || values.iter().map(|&value| value > 0.0).collect();
            match column.role {
                Role::Divergent => context.divergent = flags(),
                Role::Saturated => context.saturated = flags(),
                Role::Energy if !column.named => {
                    context.energy = values;
                    continue;
                }
                Role::Energy => context.energy.clone_from(&values),
                _ => {}
            }
            if column.is_shown(takes_all) {
                variables.push(Variable { name: column.name, values });
            }
        }
        for messages in [&mut context.notes, &mut context.warnings] {
            let mut seen = HashSet::new();
            messages.retain(|message| seen.insert(message.clone()));
        }
        Draws::new(chains, variables, context)
    }

    /// Leaves out text, and makes a variable of each column whose values belie its name.
    fn confirm_roles(&mut self) -> Result<()> {
        let mut left_out = Vec::new();
        for (column, cells) in self.columns.iter_mut().zip(&self.cells) {
            let values = &cells.values;
            let whole = || values.iter().all(|value| value.fract() == 0.0 || value.is_nan());
            let is_blank = cells.missing == values.len() && column.name.starts_with("column");
            column.role = match column.role {
                Role::Chain if whole() => Role::Chain,
                Role::Weight(_)
                    if cells.is_text() && self.options.weights != WeightColumn::Customary =>
                {
                    return Err(Error::input(format!(
                        "the weights {} are text",
                        quote(&column.name)
                    )));
                }
                _ if cells.is_text() && column.named && !self.selection.takes_all() => {
                    let text = cells.first_text.as_ref().map_or("", |(_, text)| text);
                    return Err(Error::input(format!(
                        "{} holds text such as {}; only numbers can be checked",
                        quote(&column.name),
                        quote(text)
                    )));
                }
                _ if cells.is_text() || is_blank => {
                    match &cells.first_text {
                        Some((_, text)) if is_dressed_number(text) => self.context.warnings.push(format!(
                            "{} was left out: it holds text such as {}. Write it as plain numbers.",
                            quote(&column.name),
                            quote(text)
                        )),
                        Some(_) => left_out.push(column.name.clone()),
                        None => {}
                    }
                    column.named = false;
                    Role::Unused
                }
                Role::Draw if whole() => Role::Draw,
                Role::Counter if whole() && arrange::counts_rows(values) => Role::Counter,
                Role::Warmup if values.iter().all(|&value| value == 0.0 || value == 1.0) => {
                    Role::Warmup
                }
                Role::Chain | Role::Draw | Role::Counter | Role::Warmup => Role::Variable,
                role => role,
            };
        }
        if !left_out.is_empty() {
            self.note(format!("Columns of text were left out: {}.", list(left_out)));
        }
        Ok(())
    }

    /// Turns tree depths into flags, where every part knows its limit.
    fn mark_saturation(&mut self) {
        let limits: Option<Vec<f64>> = self.parts.iter().map(|part| part.max_depth).collect();
        if let (Some(slot), Some(limits), None) =
            (self.slot_of(Role::TreeDepth), limits, self.slot_of(Role::Saturated))
        {
            let limits = self
                .parts
                .iter()
                .zip(limits)
                .flat_map(|(part, limit)| std::iter::repeat_n(limit, part.rows));
            if self.columns[slot].named {
                self.columns.push(self.columns[slot].clone());
                self.cells.push(self.cells[slot].clone());
            }
            let slot = if self.columns[slot].named { self.columns.len() - 1 } else { slot };
            for (depth, limit) in self.cells[slot].values.iter_mut().zip(limits) {
                *depth = f64::from(*depth >= limit);
            }
            self.columns[slot] =
                Column { name: String::new(), role: Role::Saturated, named: false };
        }
    }
}

/// Names the source of an error, if it has a name.
fn at_source(error: Error, source: &str) -> Error {
    if source.is_empty() { error } else { error.at(source) }
}

/// Whether text is a number with something around it, as in `(1.5)`, `12%` or `1+2i`.
fn is_dressed_number(text: &str) -> bool {
    let is_date = text.matches(['-', '/', ':']).count() > 1;
    2 * text.matches(char::is_numeric).count() >= text.chars().count()
        && !is_date
        && !text.starts_with(char::is_alphabetic)
}
