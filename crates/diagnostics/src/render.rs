//! Diagnostics as text, in the form that editors and build tools know from other D compilers.

use std::fmt::Write;

use crate::{Diagnostic, Severity, SourceMap, Span};

/// How many characters of a long line are shown on either side of the place.
const CONTEXT_WIDTH: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RenderOptions {
    pub columns: bool,
    /// Show the source line with the span marked.
    pub context: bool,
    /// `file:line:column:` in place of `file(line,column):`.
    pub gnu_style: bool,
    pub colour: bool,
}

impl Default for RenderOptions {
    fn default() -> RenderOptions {
        RenderOptions { columns: true, context: true, gnu_style: false, colour: false }
    }
}

impl RenderOptions {
    /// `style` is a list of ECMA-48's graphic renditions.
    fn painted(self, style: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

impl Diagnostic {
    /// The whole message, ending in a newline.
    pub fn render(&self, sources: &SourceMap) -> String {
        self.render_with(sources, RenderOptions::default())
    }

    pub fn render_with(&self, sources: &SourceMap, options: RenderOptions) -> String {
        let mut out = String::new();
        let label = match self.severity {
            Severity::Deprecation => options.painted("1;36", "Deprecation:"),
            Severity::Warning => options.painted("1;33", "Warning:"),
            Severity::Error => options.painted("1;31", "Error:"),
        };
        write_place(&mut out, sources, self.span, options);
        let _ = writeln!(out, "{label} {}", options.painted("1", &self.message));
        if options.context {
            write_context(&mut out, sources, self.span, options);
        }
        for note in &self.notes {
            write_place(&mut out, sources, note.span, options);
            let _ = writeln!(out, "       {}", note.message);
        }
        out.extend(self.followers.iter().map(|follower| follower.render_with(sources, options)));
        out
    }
}

fn write_place(out: &mut String, sources: &SourceMap, span: Span, options: RenderOptions) {
    if span.is_none() {
        return;
    }
    let crate::Location { file, line, column } = sources.location(span);
    let _ = match (options.gnu_style, options.columns) {
        (false, true) => write!(out, "{file}({line},{column}): "),
        (false, false) => write!(out, "{file}({line}): "),
        (true, true) => write!(out, "{file}:{line}:{column}: "),
        (true, false) => write!(out, "{file}:{line}: "),
    };
}

fn write_context(out: &mut String, sources: &SourceMap, span: Span, options: RenderOptions) {
    let Some(source) = sources.source(span) else { return };
    let (line, position) = source.line_around(span.start);
    let Some((before, after)) = line.split_at_checked(position) else { return };
    if line.trim().is_empty() {
        return;
    }
    let before = before.char_indices().nth_back(CONTEXT_WIDTH).map_or(before, |(cut, _)| &before[cut..]);
    let after = after.char_indices().nth(CONTEXT_WIDTH).map_or(after, |(cut, _)| &after[..cut]);
    // Control characters from a source file must not reach the terminal.
    out.extend(before.chars().chain(after.chars()).map(|c| if c.is_control() && c != '\t' { ' ' } else { c }));
    out.push('\n');
    out.extend(before.chars().map(|c| if c == '\t' { c } else { ' ' }));
    let length = span.end.saturating_sub(span.start) as usize;
    let marked = after.char_indices().take_while(|&(at, _)| at < length).count();
    out.push_str(&options.painted("1;32", &format!("{:~<marked$}", "^")));
    out.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_the_span_and_lists_notes() {
        let sources = SourceMap::new();
        let start = sources.add_file("a.d", "int x;\n\té = yy;\n".into()).unwrap().start;
        let diagnostic = Diagnostic::error(Span::new(start + 13, start + 15), "test", "bad")
            .with_note(Span::new(start + 4, start + 5), "see here");
        assert_eq!(
            diagnostic.render(&sources),
            "a.d(2,7): Error: bad\n\té = yy;\n\t    ^~\na.d(1,5):        see here\n"
        );
    }
}
