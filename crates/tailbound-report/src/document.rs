//! What every report consists of, and its forms.

use crate::Plot;
use crate::markup::{escape, shorten};

const STYLE: &str = include_str!("assets/report.css");
const PAGE_STYLE: &str = include_str!("assets/page.css");
/// The browser itself then refuses any request, whatever a name in the page may say.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// What a document is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Page,
    Notebook,
    /// The plots of the page, without its tables.
    Figures,
}

impl Medium {
    /// The number of variables or expectations that get a section with plots.
    pub fn most_sections(self) -> usize {
        if self == Self::Notebook { 3 } else { 12 }
    }
}

/// A result that can be laid out as a document.
pub trait Describe {
    fn describe(&self, medium: Medium) -> Document;
}

/// A report. The fields that hold HTML say so; all others are plain text.
pub struct Document {
    pub title: &'static str,
    /// HTML before the sections.
    pub opening: String,
    pub sections: Vec<Section>,
    /// HTML after the sections.
    pub closing: String,
}

/// The part about one variable, expectation or plan.
pub struct Section {
    pub heading: String,
    /// What the names of its plots begin with.
    pub stem: String,
    /// HTML between the heading and the plots.
    pub text: String,
    pub plots: Vec<(&'static str, Plot)>,
}

impl Section {
    /// The section at `position`, from 0, about something that the user has named.
    pub fn about(
        position: usize,
        name: &str,
        text: String,
        plots: Vec<(&'static str, Plot)>,
    ) -> Self {
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.fold(format!("{:02}", position + 1), |stem, word| stem + "-" + word);
        stem.truncate(60);
        Self { heading: shorten(name, 200), stem, text, plots }
    }
}

impl Document {
    fn body(&self, has_anchors: bool) -> String {
        let mut body = self.opening.clone();
        for (position, Section { heading, text, plots, .. }) in (1..).zip(&self.sections) {
            let anchor =
                if has_anchors { format!(" id=\"section-{position}\"") } else { String::new() };
            let plots: String = plots.iter().map(|(_, plot)| plot.inline()).collect();
            body += &format!(
                "<section{anchor}><h2>{}</h2>\n{text}<div class=\"plots\">{plots}</div></section>\n",
                escape(heading)
            );
        }
        body + &self.closing
    }

    pub fn page(&self) -> String {
        format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <link rel=\"icon\" href=\"data:,\"><title>{title}</title>\n\
             <style>\n{PAGE_STYLE}{STYLE}</style></head>\n\
             <body><main class=\"tailbound\"><h1>{title}</h1>\n{body}</main>\n\
             <footer>tailbound {version}</footer></body></html>\n",
            title = self.title,
            body = self.body(true),
            version = env!("CARGO_PKG_VERSION"),
        )
    }

    pub fn fragment(&self) -> String {
        // These classes keep Jupyter from reading the dollar signs in names as mathematics.
        let classes = "tailbound tex2jax_ignore mathjax_ignore";
        format!("<div class=\"{classes}\"><style>\n{STYLE}</style>\n{}</div>\n", self.body(false))
    }

    pub fn into_plots(self) -> Vec<(String, Plot)> {
        let named = |Section { stem, plots, .. }| {
            plots.into_iter().map(move |(kind, plot)| (format!("{stem}-{kind}"), plot))
        };
        self.sections.into_iter().flat_map(named).collect()
    }
}
