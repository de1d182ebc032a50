//! Stretches of users' text, and errors that point at them.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Error;

#[derive(Debug)]
struct Document {
    name: String,
    text: String,
}

/// A stretch of a named text, such as one expression of a model file.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    document: Arc<Document>,
    range: Range<usize>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        let document = Arc::new(Document { name: name.into(), text: text.into() });
        Self { document, range: 0..text.len() }
    }

    pub fn name(&self) -> &str {
        &self.document.name
    }

    pub fn text(&self) -> &str {
        &self.document.text[self.range.clone()]
    }

    /// The part at byte offsets counted from this stretch's start.
    pub fn part(&self, range: Range<usize>) -> Self {
        let text = &self.document.text;
        let start = text.floor_char_boundary(self.range.start + range.start);
        let end = text.ceil_char_boundary(self.range.start + range.end).max(start);
        Self { document: self.document.clone(), range: start..end }
    }

    /// The message, then the line with this stretch underlined.
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        let mark = AnnotationKind::Primary.span(self.range.clone());
        let snippet = Snippet::source(&self.document.text).path(self.name()).annotation(mark);
        let report = [Level::ERROR.no_name().primary_title(message.as_ref()).element(snippet)];
        Error::input(Renderer::plain().term_width(100).render(&report))
    }
}
