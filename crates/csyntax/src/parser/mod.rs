//! The parser's entry points and its cursor. After a syntax error it resumes at the next statement or declaration.

mod attribute;
mod decl;
mod declarator;
mod expr;
mod scope;
mod specifier;
mod stmt;
mod tag;
#[cfg(test)]
mod tests;

use bumpalo::Bump;
use martite_diagnostics::{Diagnostic, Severity, Source, Span};
use martite_syntax::{Interner, Name};
use rustc_hash::FxHashMap;
use scope::Scope;

use crate::ast::{Entity, EntityKind, Item, Macro, Tag, TypeOrExpr};
use crate::directive::{Definition, Settings, scan};
use crate::lexer::{Kind, Token};
use crate::literal;
use crate::macros::{Replacement, expand};

/// How deep expressions, statements and declarators may nest.
const MAX_DEPTH: u32 = 1000;

/// What the target decides.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub has_wide_long: bool,
    pub has_narrow_wchar: bool,
}

/// A C file, with what it includes.
pub struct Unit {
    pub span: Span,
    /// From `__module`.
    pub module_path: Option<&'static [Name]>,
    /// The text after each `__import`, which is D.
    pub imports: Vec<Span>,
    pub items: Vec<Item>,
    /// What the file's scope holds at its end, in the order of declaration.
    pub entities: Vec<&'static Entity>,
    pub tags: Vec<&'static Tag>,
    pub headers: Vec<&'static str>,
    /// Warnings, and the errors that leave the tree whole.
    pub diagnostics: Vec<Diagnostic>,
    scope: Scope,
    macros: FxHashMap<&'static str, Definition>,
    names: &'static Interner,
    dialect: Dialect,
}

/// A syntax error, which has been recorded.
pub(crate) struct Malformed;

type Parsed<T> = Result<T, Malformed>;

struct Parser<'a> {
    tokens: &'a [Token],
    position: usize,
    settings: &'a [(u32, Settings)],
    names: &'static Interner,
    dialect: Dialect,
    arena: &'static Bump,
    /// The scope of the file, where this parser reads one of its macros.
    outer: Option<&'a Scope>,
    scopes: Vec<Scope>,
    /// The functions and objects that have linkage, wherever they were declared.
    linked: FxHashMap<Name, &'static Entity>,
    /// What the declaration being parsed has declared so far.
    items: Vec<Item>,
    is_in_function: bool,
    depth: u32,
    diagnostics: Vec<Diagnostic>,
    is_malformed: bool,
}

pub fn parse(source: &'static Source, names: &'static Interner, dialect: Dialect) -> Result<Unit, Diagnostic> {
    let scanned = scan(source, names);
    let mut parser = Parser::new(&scanned.tokens, &scanned.settings, names, dialect);
    parser.diagnostics = scanned.diagnostics;
    let (mut module_path, mut imports) = (None, Vec::new());
    while parser.peek().kind != Kind::End {
        parser.recovering(|parser| match parser.peek().text {
            "__module" => parser.parse_module_path().map(|path| module_path = Some(path)),
            "__import" => parser.parse_import().map(|span| imports.push(span)),
            _ => parser.parse_declaration(),
        });
    }
    let Parser { mut scopes, items, mut diagnostics, is_malformed, .. } = parser;
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    if is_malformed {
        let mut errors = diagnostics.into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        let first = errors.next().expect("a syntax error is recorded");
        return Err(Diagnostic { followers: errors.collect(), ..first });
    }
    let scope = scopes.swap_remove(0);
    let (entities, tags) = scope.in_order();
    let (span, headers, macros) = (source.span(), scanned.headers, scanned.macros);
    Ok(Unit { span, module_path, imports, items, entities, tags, headers, diagnostics, scope, macros, names, dialect })
}

impl Unit {
    /// Of the macros that are defined at the end of the file, in source order.
    pub fn macro_names(&self) -> Vec<&'static str> {
        let mut macros: Vec<_> = self.macros.iter().map(|(&name, definition)| (definition.name, name)).collect();
        macros.sort_unstable();
        macros.into_iter().map(|(_, name)| name).collect()
    }

    /// The macro of that name, if it stands for an expression or a type.
    pub fn parse_macro(&self, name: Name) -> Option<Macro> {
        let &definition = self.macros.get(name.as_str())?;
        let replacement = Replacement::of(definition)?;
        let mut tokens = expand(&self.macros, name.as_str(), &replacement)?;
        let span = definition.name;
        tokens.push(Token { kind: Kind::End, text: "", span, starts_line: false });
        let settings = [(0, Settings::default())];
        let mut parser = Parser::new(&tokens, &settings, self.names, self.dialect);
        (parser.outer, parser.is_in_function) = (Some(&self.scope), true);
        parser.scopes.push(Scope::default());
        let mut params = Vec::new();
        for &param in replacement.params.iter().flatten() {
            let name = Some(param).filter(|&param| param != "...").map(|param| self.names.intern(param))?;
            params.push(parser.declare(name, span, EntityKind::Parameter));
        }
        let body = match replacement.params.is_none() && parser.at_type(0) {
            true => TypeOrExpr::Type(parser.parse_type_name().ok()?),
            false => TypeOrExpr::Expr(parser.parse_expr().ok()?),
        };
        let params = replacement.params.map(|_| parser.slice(&params));
        (parser.peek().kind == Kind::End && parser.diagnostics.is_empty()).then_some(Macro { span, params, body })
    }
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token], settings: &'a [(u32, Settings)], names: &'static Interner, dialect: Dialect) -> Self {
        Parser {
            tokens,
            position: 0,
            settings,
            names,
            dialect,
            arena: Box::leak(Box::default()),
            outer: None,
            scopes: vec![Scope::default()],
            linked: FxHashMap::default(),
            items: Vec::new(),
            is_in_function: false,
            depth: 0,
            diagnostics: Vec::new(),
            is_malformed: false,
        }
    }

    fn alloc<T>(&self, value: T) -> &'static T {
        self.arena.alloc(value)
    }

    fn slice<T: Copy>(&self, values: &[T]) -> &'static [T] {
        self.arena.alloc_slice_copy(values)
    }

    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn bump(&mut self) -> Token {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.at(text);
        self.position += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// From `start` to the last token that was taken.
    fn since(&self, start: Span) -> Span {
        Span::new(start.start, self.tokens[self.position.saturating_sub(1)].span.end.max(start.start))
    }

    fn name_of(&self, token: Token) -> Name {
        self.names.intern(&literal::identifier(token.text))
    }

    fn parse_name(&mut self) -> Parsed<Name> {
        if self.peek().kind != Kind::Name {
            return self.expected("a name");
        }
        let token = self.bump();
        Ok(self.name_of(token))
    }

    fn settings(&self, span: Span) -> &'a Settings {
        &self.settings[self.settings.partition_point(|&(from, _)| from <= span.start) - 1].1
    }

    /// A broken rule that leaves the tree whole.
    fn complain(&mut self, span: Span, name: &'static str, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(span, name, message));
    }

    fn malformed<T>(&mut self, span: Span, message: impl Into<String>) -> Parsed<T> {
        self.complain(span, "c-syntax", message);
        self.is_malformed = true;
        Err(Malformed)
    }

    fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let token = self.peek();
        let found = match (token.kind, token.text.chars().next()) {
            (Kind::End, _) => "the end of the file".into(),
            (Kind::Invalid, Some('/')) => "a comment that never ends".into(),
            _ => format!("`{}`", token.text.chars().take(40).flat_map(char::escape_debug).collect::<String>()),
        };
        self.malformed(token.span, format!("expected {what}, not {found}"))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            let span = self.peek().span;
            self.position = self.tokens.len() - 1;
            return self.malformed(span, format!("this is nested more than {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// On an error, skips to the end of the statement or declaration.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (start, scopes) = (self.position, self.scopes.len());
        if let Ok(value) = parse(self) {
            return Some(value);
        }
        self.scopes.truncate(scopes);
        let level = |token: &Token| i32::from(token.text == "{") - i32::from(token.text == "}");
        let mut depth: i32 = self.tokens[start..self.position].iter().map(level).sum();
        while self.peek().kind != Kind::End && !(depth <= 0 && self.at("}") && self.position > start) {
            let token = self.bump();
            depth += level(&token);
            if depth <= 0 && (token.text == ";" || token.text == "}" && self.peek().starts_line) {
                break;
            }
        }
        None
    }

    /// Whether braces have more in them. It takes the closing one.
    fn is_block_open(&mut self) -> Parsed<bool> {
        match self.peek().kind {
            Kind::End if self.is_malformed => Err(Malformed),
            Kind::End => self.expected("`}`"),
            _ => Ok(!self.eat("}")),
        }
    }

    fn parse_module_path(&mut self) -> Parsed<&'static [Name]> {
        self.bump();
        let mut path = vec![self.parse_name()?];
        while self.eat(".") {
            path.push(self.parse_name()?);
        }
        self.eat(";");
        Ok(self.slice(&path))
    }

    fn parse_import(&mut self) -> Parsed<Span> {
        self.bump();
        let start = self.peek().span;
        while self.peek().is_word() || matches!(self.peek().text, "." | "," | ":" | "=") {
            self.bump();
        }
        let span = self.since(start);
        self.expect(";").map(|()| span)
    }
}
