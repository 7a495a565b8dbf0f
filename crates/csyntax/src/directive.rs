//! What the preprocessor leaves behind: line markers, pragmas and the definitions of macros.

use martite_diagnostics::{Diagnostic, Severity, Source, Span};
use martite_syntax::Interner;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::Flags;
use crate::lexer::{Kind, Lexer, Token};
use crate::literal;

/// What directives say about the declarations that follow them.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub pack: Option<u32>,
    /// From `#pragma attribute`, and whether this is a system header.
    pub flags: Flags,
    pub ignored_declarations: Vec<&'static str>,
    pub ignored_definitions: Vec<&'static str>,
}

/// The text of a `#define` after the macro's name, which is lexed only if D asks for the macro.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub name: Span,
    pub text: &'static str,
}

#[derive(Default)]
pub(crate) struct Scanned {
    /// The last is the end.
    pub tokens: Vec<Token>,
    /// Each with the offset from which it holds.
    pub settings: Vec<(u32, Settings)>,
    pub macros: FxHashMap<&'static str, Definition>,
    /// The files that were included, each once.
    pub headers: Vec<&'static str>,
    pub diagnostics: Vec<Diagnostic>,
}

struct Scanner {
    source: &'static Source,
    names: &'static Interner,
    out: Scanned,
    current: Settings,
    packs: Vec<(Option<&'static str>, Option<u32>)>,
    attributes: Vec<Flags>,
    seen_headers: FxHashSet<&'static str>,
}

type Outcome = Result<(), &'static str>;

pub(crate) fn scan(source: &'static Source, names: &'static Interner) -> Scanned {
    let (out, current, packs, attributes, seen_headers) = Default::default();
    let mut scanner = Scanner { source, names, out, current, packs, attributes, seen_headers };
    scanner.out.settings.push((0, Settings::default()));
    // Growing would copy, and so touch twice the memory. What is reserved and never used costs nothing.
    scanner.out.tokens.reserve(source.text.len() / 2);
    let mut lexer = Lexer::new(source.text, source.start);
    loop {
        let token = lexer.token();
        let outcome = match token.text {
            "#" if token.starts_line => scanner.directive(lexer.take_line()),
            "__pragma" => scanner.pragma(token.span, &parenthesized(&mut lexer)),
            _ => {
                scanner.out.tokens.push(token);
                if token.kind == Kind::End {
                    return scanner.out;
                }
                continue;
            }
        };
        if let Err(message) = outcome {
            scanner.out.diagnostics.push(Diagnostic::error(token.span, "bad-directive", message));
        }
    }
}

/// The tokens inside the parentheses that come next.
fn parenthesized(lexer: &mut Lexer) -> Vec<Token> {
    let (mut tokens, mut depth) = (Vec::new(), 0);
    loop {
        let token = lexer.token();
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        if depth <= 0 || token.kind == Kind::End {
            return tokens.into_iter().skip(1).collect();
        }
        tokens.push(token);
    }
}

/// The arguments of `(a, b)`, each of one token.
fn arguments(tokens: &[Token]) -> Result<Vec<Token>, &'static str> {
    let inside = tokens.split_first().filter(|(open, _)| open.text == "(").ok_or("expected `(` in this pragma")?.1;
    let end = inside.iter().position(|token| token.text == ")").ok_or("expected `)` in this pragma")?;
    let parts = inside[..end].split(|token| token.text == ",").filter(|part| !part.is_empty());
    let argument = |part: &[Token]| match *part {
        [token] if token.is_word() || token.kind == Kind::Number => Ok(token),
        _ => Err("this pragma takes names and numbers"),
    };
    parts.map(argument).collect()
}

impl Scanner {
    fn directive(&mut self, (line, start): (&'static str, u32)) -> Outcome {
        let mut lexer = Lexer::new(line, start);
        let (first, end) = (lexer.token(), start + line.len() as u32);
        match first.text {
            "define" => {
                let name = lexer.token();
                self.out.macros.insert(name.text, Definition { name: name.span, text: lexer.take_line().0 });
            }
            "undef" => drop(self.out.macros.remove(lexer.token().text)),
            "pragma" => return self.pragma(first.span, &lexer.tokens()),
            "line" => return self.line_marker(lexer.token(), &lexer.tokens()[..], end, false),
            "ident" if matches!(lexer.tokens()[..], [Token { kind: Kind::String, .. }]) => {}
            "ident" => return Err("`#ident` takes one string"),
            "" => {}
            _ if first.kind == Kind::Number => {
                return self.line_marker(first, &Lexer::new(line, start).tokens()[1..], end, true);
            }
            _ => return Err("this directive is for the preprocessor, which a `.i` file is not given to"),
        }
        Ok(())
    }

    fn line_marker(&mut self, number: Token, rest: &[Token], end: u32, has_flags: bool) -> Outcome {
        let line = number.text.parse().map_err(|_| "expected a line number")?;
        let file = match rest.first() {
            Some(name) if name.kind == Kind::String => Some(self.names.intern(&literal::text(name.text)?).as_str()),
            Some(_) => return Err("expected the name of a file"),
            None => None,
        };
        let flags = rest.get(1..).filter(|_| has_flags).unwrap_or_default();
        if !flags.iter().all(|flag| matches!(flag.text, "1" | "2" | "3" | "4")) {
            return Err("the flags of a line marker run from 1 to 4");
        }
        self.source.add_line_directive(end, Some(line), file);
        let has = |wanted| flags.iter().any(|flag| flag.text == wanted);
        self.out
            .headers
            .extend(file.filter(|file| has("1") && !file.starts_with('<') && self.seen_headers.insert(file)));
        if file.is_some() && has("3") != self.current.flags.contains(Flags::SYSTEM) {
            self.current.flags.toggle(Flags::SYSTEM);
            self.out.settings.push((end, self.current.clone()));
        }
        Ok(())
    }

    /// C has a compiler ignore the pragmas that it does not know.
    fn pragma(&mut self, span: Span, tokens: &[Token]) -> Outcome {
        let Some((name, rest)) = tokens.split_first() else { return Ok(()) };
        match name.text {
            "pack" => self.pack(span, &arguments(rest)?)?,
            "attribute" => self.default_attributes(&arguments(rest)?)?,
            "function_decl" => consider(&mut self.current.ignored_declarations, &arguments(rest)?)?,
            "function_def" => consider(&mut self.current.ignored_definitions, &arguments(rest)?)?,
            _ => return Ok(()),
        }
        self.out.settings.push((span.start, self.current.clone()));
        Ok(())
    }

    fn pack(&mut self, span: Span, arguments: &[Token]) -> Outcome {
        let label = arguments.iter().skip(1).find(|it| it.is_word()).map(|it| it.text);
        match arguments.first().map(|first| (first.text, first.kind)) {
            None => self.current.pack = None,
            Some(("show", _)) => {
                let pack = self.current.pack.map_or("the default".into(), |pack| pack.to_string());
                let message = format!("the packing here is {pack}");
                self.out.diagnostics.push(Diagnostic::new(Severity::Warning, span, "pack-shown", message));
            }
            Some(("push", _)) => self.packs.push((label, self.current.pack)),
            Some(("pop", _)) => {
                if let Some(index) = self.packs.iter().rposition(|saved| label.is_none() || saved.0 == label) {
                    self.current.pack = self.packs[index].1;
                    self.packs.truncate(index);
                }
            }
            Some((_, Kind::Number)) => {}
            Some(_) => return Err("`#pragma pack` takes `show`, `push`, `pop` or an alignment"),
        }
        if let Some(number) = arguments.iter().rfind(|it| it.kind == Kind::Number) {
            let pack = number.text.parse().ok().filter(|&it: &u32| it == 0 || it.is_power_of_two());
            self.current.pack = Some(pack.ok_or("an alignment must be a power of two")?).filter(|&pack| pack > 0);
        }
        Ok(())
    }

    fn default_attributes(&mut self, arguments: &[Token]) -> Outcome {
        let system = self.current.flags & Flags::SYSTEM;
        match arguments.first().map(|first| first.text) {
            Some("push") => self.attributes.push(self.current.flags - system),
            Some("pop") => self.current.flags = self.attributes.pop().unwrap_or_default() | system,
            _ => return Err("`#pragma attribute` takes `push` or `pop`"),
        }
        for argument in &arguments[1..] {
            self.current.flags |= match argument.text {
                "nothrow" => Flags::NOTHROW,
                "nogc" => Flags::NOGC,
                "pure" => Flags::PURE,
                _ => Flags::empty(),
            };
        }
        Ok(())
    }
}

fn consider(ignored: &mut Vec<&'static str>, arguments: &[Token]) -> Outcome {
    let names = || arguments.iter().skip(1).map(|name| name.text);
    match arguments.first().map(|first| first.text) {
        Some("ignore") => ignored.extend(names()),
        Some("consider") => ignored.retain(|&name| !names().any(|other| other == name)),
        _ => return Err("this pragma takes `ignore` or `consider`, and then names"),
    }
    Ok(())
}
