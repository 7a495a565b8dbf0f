//! Expanding the macros inside a macro, so that D can use it as the C that it stands for.

use rustc_hash::FxHashMap;

use crate::directive::Definition;
use crate::lexer::{Kind, Lexer, Token};

/// A macro that takes more tokens or more levels than these to expand is not offered to D.
const MOST_TOKENS: usize = 1 << 16;
const MOST_LEVELS: usize = 900;

pub(crate) struct Replacement {
    /// A variadic macro's last is `...`.
    pub params: Option<Vec<&'static str>>,
    pub tokens: Vec<Token>,
}

impl Replacement {
    pub fn of(definition: Definition) -> Option<Replacement> {
        let mut tokens = Lexer::new(definition.text, definition.name.end).tokens();
        let mut params = None;
        if definition.text.starts_with('(') {
            let end = tokens.iter().position(|token| token.text == ")")?;
            params =
                Some(tokens.drain(..=end).map(|it| it.text).filter(|it| !matches!(*it, "(" | "," | ")")).collect());
        }
        Some(Replacement { params, tokens })
    }
}

struct Expander<'a> {
    macros: &'a FxHashMap<&'static str, Definition>,
    /// A macro is not expanded inside itself.
    active: Vec<&'static str>,
    budget: usize,
}

/// The body of the macro `name`, with its own parameters left as they are.
pub(crate) fn expand(
    macros: &FxHashMap<&'static str, Definition>,
    name: &'static str,
    replacement: &Replacement,
) -> Option<Vec<Token>> {
    let active = replacement.params.iter().flatten().copied().chain([name]).collect();
    let mut expander = Expander { macros, active, budget: MOST_TOKENS };
    let mut out = Vec::new();
    expander.expand(&replacement.tokens, 0, &mut out)?;
    Some(out)
}

impl Expander<'_> {
    fn expand(&mut self, mut tokens: &[Token], level: usize, out: &mut Vec<Token>) -> Option<()> {
        self.budget = self.budget.checked_sub(tokens.len()).filter(|_| level < MOST_LEVELS)?;
        while let Some((&token, rest)) = tokens.split_first() {
            tokens = rest;
            let definition = self.macros.get(token.text).filter(|_| !self.active.contains(&token.text));
            let body = match definition.and_then(|&definition| Replacement::of(definition)) {
                Some(Replacement { params: None, tokens: body }) => self.substitute(&body, &[], &[], level)?,
                Some(Replacement { params: Some(params), tokens: body })
                    if rest.first().is_some_and(|it| it.text == "(") =>
                {
                    let arguments = take_arguments(&mut tokens, &params)?;
                    self.substitute(&body, &params, &arguments, level)?
                }
                _ => {
                    out.push(token);
                    continue;
                }
            };
            self.active.push(token.text);
            self.expand(&body, level + 1, out)?;
            self.active.pop();
        }
        Some(())
    }

    fn substitute(
        &mut self,
        body: &[Token],
        params: &[&str],
        arguments: &[&[Token]],
        level: usize,
    ) -> Option<Vec<Token>> {
        let argument = |token: &Token| {
            let name = if token.text == "__VA_ARGS__" { "..." } else { token.text };
            params.iter().position(|&param| param == name && token.is_word()).and_then(|at| arguments.get(at).copied())
        };
        let mut out: Vec<Token> = Vec::new();
        for (index, token) in body.iter().enumerate().filter(|(_, token)| !matches!(token.text, "#" | "##")) {
            let before = index.checked_sub(1).map_or("", |before| body[before].text);
            let written = argument(token).unwrap_or(std::slice::from_ref(token));
            match (before, written) {
                ("#", _) => {
                    let text = written.iter().map(|token| token.text).collect::<Vec<_>>().join(" ");
                    out.push(Token { kind: Kind::String, text: format!("{text:?}").leak(), ..*token });
                }
                ("##", [first, rest @ ..]) => {
                    let joined = format!("{}{}", out.pop().map_or("", |last| last.text), first.text).leak();
                    out.extend(Lexer::new(joined, 0).tokens().into_iter().map(|it| Token { span: token.span, ..it }));
                    out.extend(rest);
                }
                _ if argument(token).is_none() || body.get(index + 1).is_some_and(|next| next.text == "##") => {
                    out.extend(written);
                }
                _ => self.expand(written, level + 1, &mut out)?,
            }
        }
        Some(out)
    }
}

/// Takes `(a, b)` from the front of `tokens`.
fn take_arguments<'a>(tokens: &mut &'a [Token], params: &[&str]) -> Option<Vec<&'a [Token]>> {
    let (all, mut arguments, mut depth, mut start) = (*tokens, Vec::new(), 0, 1);
    for (index, token) in all.iter().enumerate() {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        if depth == 0 || depth == 1 && token.text == "," && params.get(arguments.len()) != Some(&"...") {
            arguments.push(&all[start..index]);
            start = index + 1;
        }
        if depth == 0 {
            *tokens = &all[start..];
            arguments.resize(arguments.len().max(params.len()), &[]);
            return Some(arguments);
        }
    }
    None
}
