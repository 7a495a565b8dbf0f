//! The parser's entry points. It descends recursively; after an error it resumes at the next statement or declaration.

mod aggregate;
mod asm;
mod attribute;
mod cursor;
mod decl;
mod expr;
mod function;
mod initializer;
mod lookahead;
mod primary;
mod recovery;
mod stmt;
mod template;
#[cfg(test)]
mod tests;
mod ty;

use bumpalo::Bump;
use cursor::Cursor;
use martite_diagnostics::{Diagnostic, Source, SourceMap, Span};

use crate::ast::{Decl, Expr, LazyBlock, Module, Stmt, TypeOrExpr};
use crate::lexer::{Lexer, Parsed, Words};
use crate::token::{Tok, Token};
use crate::{Interner, Name};

/// Enough stack for a thread to reach the parser's limit on nesting.
pub const STACK_SIZE: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions {
    /// Without this, unittests are left out of the tree.
    pub unittests: bool,
    /// `-preview=in`, under which `in` decides for itself whether it is `ref`.
    pub in_takes_references: bool,
}

/// When the bodies of functions are parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bodies {
    Eager,
    /// On the first [`Parser::force`].
    Lazy,
}

/// One thread's means of parsing. Keep it: it owns an arena and a cache of names.
pub struct Parser {
    sources: &'static SourceMap,
    options: ParseOptions,
    arena: &'static Bump,
    words: Words,
    tokens: Vec<Token>,
    /// Those of the last text that was not a whole module.
    pub warnings: Vec<Diagnostic>,
    focus: &'static martite_diagnostics::Focus,
}

impl Parser {
    pub fn new(interner: &'static Interner, sources: &'static SourceMap, options: ParseOptions) -> Parser {
        Parser {
            sources,
            options,
            arena: Box::leak(Box::default()),
            words: Words::new(interner),
            tokens: Vec::new(),
            warnings: Vec::new(),
            focus: sources.focuses.own(),
        }
    }

    /// As [`Interner::intern`], but takes no lock for a text that this parser has seen.
    pub fn intern(&mut self, text: &str) -> Name {
        self.words.get(text).name
    }

    pub fn parse_module(&mut self, source: &'static Source, bodies: Bodies) -> Result<&'static Module, Diagnostic> {
        self.run(source, source.span(), bodies, |cursor| cursor.parse_module(source.span()))
    }

    /// The block statement of a function's body, parsed now unless it already was.
    pub fn force(&mut self, block: &LazyBlock) -> Result<&'static Stmt, Diagnostic> {
        let parsed = block.parsed.get_or_init(|| {
            let source = self.sources.source(block.span).expect("a block lies in a source");
            self.run(source, block.span, Bodies::Eager, |cursor| cursor.parse_block_ref())
                .map_err(|error| &*self.arena.alloc(error))
        });
        parsed.map_err(Diagnostic::clone)
    }

    pub fn parse_decls(&mut self, source: &'static Source) -> Result<&'static [Decl], Diagnostic> {
        self.run(source, source.span(), Bodies::Eager, |cursor| cursor.parse_decls())
    }

    pub fn parse_stmts(&mut self, source: &'static Source) -> Result<&'static [Stmt], Diagnostic> {
        self.run(source, source.span(), Bodies::Eager, |cursor| cursor.parse_stmts())
    }

    pub fn parse_expr(&mut self, source: &'static Source) -> Result<&'static Expr, Diagnostic> {
        self.run(source, source.span(), Bodies::Eager, |cursor| cursor.parse_expr_ref())
    }

    pub fn parse_type_or_expr(&mut self, source: &'static Source) -> Result<TypeOrExpr, Diagnostic> {
        self.run(source, source.span(), Bodies::Eager, |cursor| match cursor.at_whole_type() {
            true => cursor.parse_type_ref().map(TypeOrExpr::Type),
            false => cursor.parse_expr_ref().map(TypeOrExpr::Expr),
        })
    }

    fn run<T>(
        &mut self,
        source: &'static Source,
        span: Span,
        bodies: Bodies,
        parse: impl FnOnce(&mut Cursor<'_>) -> Parsed<T>,
    ) -> Result<T, Diagnostic> {
        let outer_focus = self.focus.get();
        self.focus.set(span);
        let lexer = Lexer::new(source, span, self.arena, &mut self.words);
        let mut cursor = Cursor::new(lexer, &mut self.tokens, self.options, bodies);
        let result = parse(&mut cursor).and_then(|tree| match cursor.kind() {
            Tok::End => Ok(tree),
            _ => cursor.expected("the end of the text"),
        });
        self.focus.set(outer_focus);
        let tree = result.map_err(|error| cursor.record(*error));
        self.warnings = std::mem::take(&mut cursor.warnings);
        let mut errors = cursor.take_errors().into_iter();
        match errors.next() {
            Some(mut first) => {
                if matches!(
                    errors.as_slice().last().unwrap_or(&first).name,
                    "unclosed-brace" | "unterminated-string" | "unterminated-comment"
                ) {
                    first = first.with_note(Span::new(span.end, span.end), "the text ends here");
                }
                Err(Diagnostic { followers: errors.collect(), ..first })
            }
            None => Ok(tree.expect("a failure is recorded")),
        }
    }
}
