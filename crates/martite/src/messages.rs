//! Shows diagnostics as they come, or gathers them into a SARIF log.

use martite_diagnostics::tell;
use std::io::IsTerminal;

use martite_diagnostics::{Diagnostic, RenderOptions, Severity, SourceMap, Span};
use martite_vm::Progress;
use serde_json::{Value, json};

const DEFAULT_ERROR_LIMIT: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    DigitalMars,
    Gnu,
    Sarif,
}

#[derive(Debug, Default)]
pub struct Messages {
    /// How many errors end the run; 0 is no limit.
    pub limit: Option<usize>,
    /// How many notes each may have; 0 is no limit.
    pub note_limit: Option<usize>,
    pub omits_columns: bool,
    pub omits_context: bool,
    pub style: Style,
    pub colour: Option<bool>,
    pub shows_names: bool,
}

pub struct Printer {
    settings: &'static Messages,
    sources: &'static SourceMap,
    errors: usize,
    sarif_results: Vec<Value>,
}

impl Printer {
    pub fn new(settings: &'static Messages, sources: &'static SourceMap) -> Printer {
        Printer { settings, sources, errors: 0, sarif_results: Vec::new() }
    }

    /// Gives whether the run may go on.
    pub fn show(&mut self, mut diagnostic: Diagnostic) -> bool {
        let followers = std::mem::take(&mut diagnostic.followers);
        diagnostic.notes.truncate(self.settings.note_limit.filter(|&limit| limit != 0).unwrap_or(usize::MAX));
        match self.settings.style {
            Style::Sarif => self.sarif_results.push(self.sarif_result(&diagnostic)),
            _ => tell!("{}", self.text(&diagnostic).trim_end_matches('\n')),
        }
        if diagnostic.severity == Severity::Error {
            self.errors += 1;
            if self.errors == self.settings.limit.unwrap_or(DEFAULT_ERROR_LIMIT) {
                tell!("Stopping after {} errors; -verrors=0 shows them all.", self.errors);
                return false;
            }
        }
        followers.into_iter().all(|follower| self.show(follower))
    }

    fn text(&self, diagnostic: &Diagnostic) -> String {
        let settings = self.settings;
        let is_wanted = || std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let options = RenderOptions {
            columns: !settings.omits_columns,
            context: !settings.omits_context,
            gnu_style: settings.style == Style::Gnu,
            colour: settings.colour.unwrap_or_else(|| std::io::stderr().is_terminal() && is_wanted()),
        };
        let mut text = diagnostic.render_with(self.sources, options);
        if settings.shows_names {
            text.insert_str(text.find('\n').unwrap_or(text.len()), &format!(" [{}]", diagnostic.name));
        }
        text
    }

    fn sarif_location(&self, span: Span) -> Option<Value> {
        let place = (!span.is_none()).then(|| self.sources.location(span))?;
        let uri = percent_encoding::utf8_percent_encode(place.file, URI_PATH).to_string();
        Some(json!({
            "artifactLocation": { "uri": uri },
            "region": { "startLine": place.line, "startColumn": place.column },
        }))
    }

    fn sarif_result(&self, diagnostic: &Diagnostic) -> Value {
        let located = |span: Span| self.sarif_location(span).map_or(json!({}), |it| json!({ "physicalLocation": it }));
        let notes = diagnostic.notes.iter().map(|note| {
            let mut location = located(note.span);
            location["message"] = json!({ "text": note.message });
            location
        });
        json!({
            "ruleId": diagnostic.name,
            "level": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
            "message": { "text": diagnostic.message },
            "locations": [located(diagnostic.span)],
            "relatedLocations": notes.collect::<Vec<_>>(),
        })
    }

    /// Only a person who is waiting wants to know.
    pub fn show_progress(&self, Progress { expression, position, elapsed }: Progress) {
        if std::io::stderr().is_terminal() {
            let [whole, now] = [expression, position].map(|span| self.sources.location(span));
            let (place, seconds) = (format!("{}({},{})", whole.file, whole.line, whole.column), elapsed.as_secs());
            tell!("{place}: still evaluating this after {seconds} s, now at {}({},{})", now.file, now.line, now.column);
        }
    }

    pub fn finish(&self) -> Result<(), String> {
        if self.settings.style == Style::Sarif {
            let driver = json!({ "name": "martite", "version": env!("CARGO_PKG_VERSION") });
            let run = json!({
                "tool": { "driver": driver },
                "invocations": [{ "executionSuccessful": self.errors == 0 }],
                "results": self.sarif_results,
            });
            martite_link::print(&format!("{:#}\n", json!({ "version": "2.1.0", "runs": [run] })))?;
        }
        Ok(())
    }
}

const URI_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
