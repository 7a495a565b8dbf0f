//! All source texts of a run, and the way from an offset to a file, line and column.

use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use crate::Span;

/// The text of one file or one string mixin.
#[derive(Debug)]
pub struct Source {
    pub text: &'static str,
    /// The offset of the text's first byte.
    pub start: u32,
    origin: Origin,
    /// The name and the number of the first line. For a mixin they are worked out only when asked for.
    identity: OnceLock<(&'static str, u32)>,
    line_starts: OnceLock<Box<[u32]>>,
    directives: Mutex<Vec<LineDirective>>,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    File(&'static str),
    Mixin(Span),
}

#[derive(Clone, Copy, Debug)]
struct LineDirective {
    offset: u32,
    next_line: Option<u32>,
    file: Option<&'static str>,
}

/// A place as the user knows it. Lines and columns count from 1, columns in bytes. No place is all empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

/// The sources together no longer fit 32-bit offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourcesTooLarge;

impl fmt::Display for SourcesTooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the source files and mixins of one compilation may not exceed 4 GiB together")
    }
}

/// Sources in order of their offsets. Which file gets which offsets depends on the order of loading.
#[derive(Debug, Default)]
pub struct SourceMap {
    pub focuses: crate::Focuses,
    sources: RwLock<Vec<&'static Source>>,
    /// The file in which mixins will be listed, and so are said to stand, and its text so far with its count of lines.
    listing: Option<(&'static str, Mutex<(String, u32)>)>,
}

impl SourceMap {
    pub fn new() -> SourceMap {
        SourceMap::default()
    }

    pub fn with_mixin_listing(file: Option<&'static str>) -> SourceMap {
        SourceMap { listing: file.map(|file| (file, Mutex::default())), ..SourceMap::default() }
    }

    pub fn mixin_listing(&self) -> String {
        self.listing.iter().map(|(_, text)| text.lock().unwrap_or_else(PoisonError::into_inner).0.clone()).collect()
    }

    pub fn all(&self) -> Vec<&'static Source> {
        self.sources.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn add_file(&self, name: &str, text: String) -> Result<&'static Source, SourcesTooLarge> {
        self.add(Origin::File(name.to_owned().leak()), text)
    }

    /// Adds the text that the mixin at `site` generated.
    pub fn add_mixin(&self, site: Span, text: String) -> Result<&'static Source, SourcesTooLarge> {
        let source = self.add(Origin::Mixin(site), text)?;
        if let Some((name, listing)) = &self.listing {
            let Location { file, line, .. } = self.location(site);
            let (text, lines) = &mut *listing.lock().unwrap_or_else(PoisonError::into_inner);
            source.identity.get_or_init(|| (name, *lines + 2));
            text.push_str(&format!("// expansion at {file}({line})\n{}\n\n", source.text));
            // A final carriage return joins the line feed after it.
            *lines += source.line_count() as u32 + 2 - u32::from(source.text.ends_with('\r'));
        }
        Ok(source)
    }

    fn add(&self, origin: Origin, text: String) -> Result<&'static Source, SourcesTooLarge> {
        let mut sources = self.sources.write().unwrap_or_else(PoisonError::into_inner);
        // One spare offset after each text gives its end a place of its own.
        let start = sources.last().map_or(1, |last| last.span().end + 1);
        if u64::from(start) + text.len() as u64 >= u64::from(u32::MAX) {
            return Err(SourcesTooLarge);
        }
        let source = Box::leak(Box::new(Source {
            text: text.leak(),
            start,
            origin,
            identity: OnceLock::new(),
            line_starts: OnceLock::new(),
            directives: Mutex::default(),
        }));
        sources.push(source);
        Ok(source)
    }

    /// The source in which `span` starts.
    pub fn source(&self, span: Span) -> Option<&'static Source> {
        let sources = self.sources.read().unwrap_or_else(PoisonError::into_inner);
        let after = sources.partition_point(|source| source.start <= span.start);
        after.checked_sub(1).map(|index| sources[index])
    }

    pub fn text(&self, span: Span) -> &'static str {
        let text = self.source(span).and_then(|source| {
            source.text.get((span.start - source.start) as usize..span.end.checked_sub(source.start)? as usize)
        });
        text.unwrap_or_default()
    }

    /// Where `span` starts, as `#line` directives would have it.
    pub fn location(&self, span: Span) -> Location {
        let Some(source) = self.source(span) else { return Location::default() };
        let (mut file, first_line) = *source.identity.get_or_init(|| self.identify(source.origin));
        let index = source.line_index(span.start);
        let column = span.start - source.start - source.line_starts()[index as usize] + 1;
        let mut line = first_line.wrapping_add(index);

        let directives = source.directives.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = &directives[..directives.partition_point(|directive| directive.offset < span.start)];
        if let Some(renamed) = earlier.iter().rev().find_map(|directive| directive.file) {
            file = renamed;
        }
        if let Some((offset, next_line)) = earlier.iter().rev().find_map(|it| Some((it.offset, it.next_line?))) {
            line = next_line.wrapping_add(index - source.line_index(offset)).wrapping_sub(1);
        }
        Location { file, line, column }
    }

    pub fn is_same_line(&self, one: Span, other: Span) -> bool {
        let [one, other] = [one, other].map(|span| Location { column: 0, ..self.location(span) });
        one == other
    }

    fn identify(&self, origin: Origin) -> (&'static str, u32) {
        match origin {
            Origin::File(name) => (name, 1),
            Origin::Mixin(site) => {
                let Location { file, line, .. } = self.location(site);
                (format!("{file}-mixin-{line}").leak(), line)
            }
        }
    }
}

impl Source {
    pub fn span(&self) -> Span {
        Span::new(self.start, self.start + self.text.len() as u32)
    }

    pub fn file_name(&self) -> Option<&'static str> {
        if let Origin::File(name) = self.origin { Some(name) } else { None }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    /// The index of the line on which `span` starts, if that is in this text. `#line` does not change it.
    pub fn line_of(&self, span: Span) -> Option<usize> {
        (self.start..self.span().end).contains(&span.start).then(|| self.line_index(span.start) as usize)
    }

    /// The mixin that generated this text, unless it is a file's.
    pub fn mixin_site(&self) -> Option<Span> {
        match self.origin {
            Origin::File(_) => None,
            Origin::Mixin(site) => Some(site),
        }
    }

    /// Records a `#line` that ends at `offset`. `next_line` is absent for `#line __LINE__`. Recording twice is harmless.
    pub fn add_line_directive(&self, offset: u32, next_line: Option<u32>, file: Option<&'static str>) {
        let mut directives = self.directives.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(index) = directives.binary_search_by_key(&offset, |directive| directive.offset) {
            directives.insert(index, LineDirective { offset, next_line, file });
        }
    }

    /// The line that holds `offset`, without its ending, and the offset's position in it.
    pub(crate) fn line_around(&self, offset: u32) -> (&'static str, usize) {
        let index = self.line_index(offset) as usize;
        let start = self.line_starts()[index] as usize;
        let end = self.line_starts().get(index + 1).map_or(self.text.len(), |&next| next as usize);
        let line = self.text[start..end].trim_end_matches(['\n', '\r', '\u{2028}', '\u{2029}']);
        (line, ((offset - self.start) as usize - start).min(line.len()))
    }

    fn line_index(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset - self.start) as u32 - 1
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let starts = memchr::memchr3_iter(b'\n', b'\r', 0xE2, bytes).filter_map(|at| match bytes[at..] {
                [b'\r', b'\n', ..] => None,
                [0xE2, 0x80, 0xA8 | 0xA9, ..] => Some(at as u32 + 3),
                [0xE2, ..] => None,
                _ => Some(at as u32 + 1),
            });
            std::iter::once(0).chain(starts).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span_of(source: &Source, needle: &str) -> Span {
        let start = source.start + source.text.find(needle).unwrap() as u32;
        Span::new(start, start + needle.len() as u32)
    }

    #[test]
    fn every_line_ending_counts_once() {
        let sources = SourceMap::new();
        let file = sources.add_file("a.d", "a\r\nb\rc\n d\u{2028}e".into()).unwrap();
        let place = |needle| sources.location(span_of(file, needle));
        assert_eq!(["a", "b", "c", "d", "e"].map(|needle| place(needle).line), [1, 2, 3, 4, 5]);
        assert_eq!(place("d").column, 2);
    }

    #[test]
    fn a_mixin_is_named_and_numbered_after_its_site() {
        let sources = SourceMap::new();
        let file = sources.add_file("a.d", "\n\nmixin".into()).unwrap();
        let mixin = sources.add_mixin(span_of(file, "mixin"), "x\ny".into()).unwrap();
        assert_eq!(sources.location(span_of(mixin, "y")), Location { file: "a.d-mixin-3", line: 4, column: 1 });
        assert_eq!(sources.text(span_of(mixin, "y")), "y");
    }

    #[test]
    fn a_line_directive_renumbers_what_follows() {
        let sources = SourceMap::new();
        let file = sources.add_file("a.d", "x\n#line 40\n\ny".into()).unwrap();
        file.add_line_directive(span_of(file, "40").end, Some(40), Some("b.d"));
        assert_eq!(sources.location(span_of(file, "x")), Location { file: "a.d", line: 1, column: 1 });
        assert_eq!(sources.location(span_of(file, "y")), Location { file: "b.d", line: 41, column: 1 });
    }
}
