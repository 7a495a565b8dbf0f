//! The operands of DMD's assembly: expressions over numbers, registers and names.

use ast::{AsmToken, AsmTokenKind};

use super::Draft;
use crate::prelude::*;

/// Loosest first.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];

const PLAIN_REGISTERS: &str = "AL AH AX EAX RAX BL BH BX EBX RBX CL CH CX ECX RCX DL DH DX EDX RDX BPL BP EBP RBP \
    SPL SP ESP RSP DIL DI EDI RDI SIL SI ESI RSI RIP ES CS SS DS GS FS ST";

/// The words before `ptr`, and the sizes that they stand for.
const SIZES: [(&str, u64); 17] = [
    ("byte", 1),
    ("ubyte", 1),
    ("char", 1),
    ("bool", 1),
    ("word", 2),
    ("short", 2),
    ("ushort", 2),
    ("wchar", 2),
    ("dword", 4),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("qword", 8),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
    ("real", 10),
];

/// What an address is relative to.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Variable(Expr),
    Function(Expr),
    Label(Name),
    /// `$`
    NextInstruction,
}

/// A sum of a number, scaled registers and at most one anchor.
#[derive(Default)]
pub(super) struct Term {
    pub offset: i64,
    pub registers: Vec<(String, i64)>,
    pub anchor: Option<Anchor>,
    pub float: Option<Real>,
    pub is_bracketed: bool,
    pub size: Option<u64>,
    pub segment: Option<String>,
}

impl Term {
    fn number(offset: i64) -> Term {
        Term { offset, ..Term::default() }
    }

    fn at(anchor: Anchor) -> Term {
        Term { anchor: Some(anchor), ..Term::default() }
    }

    fn is_address(&self) -> bool {
        self.is_bracketed || self.anchor.is_some() || self.segment.is_some()
    }

    pub fn as_number(&self) -> Option<i64> {
        (!self.is_address() && self.registers.is_empty() && self.float.is_none()).then_some(self.offset)
    }

    pub fn as_register(&self) -> Option<&str> {
        if let ([(register, 1)], 0, false) = (&self.registers[..], self.offset, self.is_address()) {
            Some(register)
        } else {
            None
        }
    }

    fn plus(mut self, other: Term) -> Option<Term> {
        if self.anchor.is_some() && other.anchor.is_some() || self.float.or(other.float).is_some() {
            return None;
        }
        self.registers.extend(other.registers);
        Some(Term {
            offset: self.offset.wrapping_add(other.offset),
            anchor: self.anchor.or(other.anchor),
            is_bracketed: self.is_bracketed || other.is_bracketed,
            size: self.size.or(other.size),
            segment: self.segment.or(other.segment),
            ..self
        })
    }

    fn times(mut self, factor: i64) -> Option<Term> {
        self.registers.iter_mut().for_each(|(_, scale)| *scale = scale.wrapping_mul(factor));
        self.anchor.is_none().then_some(Term { offset: self.offset.wrapping_mul(factor), ..self })
    }

    fn combine(self, operator: &str, other: Term) -> Option<Term> {
        let (left, right) = match (operator, self.as_number(), other.as_number()) {
            ("+", ..) => return self.plus(other),
            ("-", _, Some(right)) => return self.plus(Term::number(right.wrapping_neg())),
            ("*", _, Some(factor)) => return self.times(factor),
            ("*", Some(factor), _) => return other.times(factor),
            (_, left, right) => left.zip(right)?,
        };
        Some(Term::number(match operator {
            "/" => left.checked_div(right)?,
            "%" => left.checked_rem(right)?,
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            ">>>" => (left as u64).wrapping_shr(right as u32) as i64,
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "&&" => (left != 0 && right != 0).into(),
            "||" => (left != 0 || right != 0).into(),
            "!=" => (left != right).into(),
            _ => operator.contains(['<', '=', '>'][(left.cmp(&right) as i8 + 1) as usize]).into(),
        }))
    }
}

fn is_register(name: &str) -> bool {
    let is_numbered = |stem: &str, text: &str| {
        text.strip_prefix(stem).is_some_and(|number| number.parse::<u8>().is_ok_and(|it| it < 16))
    };
    PLAIN_REGISTERS.split_whitespace().any(|known| known == name)
        || ["XMM", "YMM", "MM", "CR", "DR", "TR"].iter().any(|stem| is_numbered(stem, name))
        || name
            .strip_suffix(['B', 'W', 'D'])
            .unwrap_or(name)
            .strip_prefix('R')
            .is_some_and(|number| matches!(number.parse(), Ok(8..=15)))
}

/// The rest of an instruction's tokens.
pub(super) struct Cursor {
    tokens: &'static [AsmToken],
    last: Span,
}

impl Cursor {
    pub fn new(tokens: &'static [AsmToken], last: Span) -> Self {
        Cursor { tokens, last }
    }

    pub fn span(&self) -> Span {
        self.tokens.first().map_or(self.last, |token| token.span)
    }

    /// A word or a punctuation mark.
    fn peek(&self, ahead: usize) -> &'static str {
        match self.tokens.get(ahead).map(|token| token.kind) {
            Some(AsmTokenKind::Word(word)) => word.as_str(),
            Some(AsmTokenKind::Punctuation(mark)) => mark,
            _ => "",
        }
    }

    fn next(&mut self) -> Option<AsmTokenKind> {
        let token = self.tokens.split_off_first()?;
        self.last = token.span;
        Some(token.kind)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek(0) == text && self.next().is_some()
    }

    fn expect(&mut self, sema: &mut Sema, text: &'static str) -> Checked<()> {
        if self.eat(text) { Ok(()) } else { Err(error!(sema, self.span(), "bad-asm", "expected `{text}`")) }
    }

    /// Whether another operand follows. Takes the comma before it.
    pub fn has_more(&mut self, sema: &mut Sema, is_first: bool) -> Checked<bool> {
        if self.tokens.is_empty() || is_first {
            Ok(!self.tokens.is_empty())
        } else {
            self.expect(sema, ",").map(|()| true)
        }
    }

    pub fn take_string(&mut self) -> Option<&'static [u8]> {
        let AsmTokenKind::Literal(&ast::Expr { kind: ast::ExprKind::String(text), .. }) = self.tokens.first()?.kind
        else {
            return None;
        };
        self.next().map(|_| text.bytes)
    }
}

impl Sema {
    pub(super) fn asm_operand(&mut self, draft: &mut Draft, cursor: &mut Cursor) -> Checked<Term> {
        let condition = self.asm_binary(draft, cursor, 0)?;
        if !cursor.eat("?") {
            return Ok(condition);
        }
        let then = self.asm_operand(draft, cursor)?;
        cursor.expect(self, ":")?;
        let otherwise = self.asm_operand(draft, cursor)?;
        self.valid_term(cursor, condition.as_number().map(|value| if value != 0 { then } else { otherwise }))
    }

    fn valid_term(&mut self, cursor: &Cursor, term: Option<Term>) -> Checked<Term> {
        term.ok_or_else(|| error!(self, cursor.last, "bad-asm", "these parts of an operand cannot be combined so"))
    }

    fn asm_binary(&mut self, draft: &mut Draft, cursor: &mut Cursor, level: usize) -> Checked<Term> {
        let Some(operators) = OPERATORS.get(level) else { return self.asm_indexed(draft, cursor) };
        let mut term = self.asm_binary(draft, cursor, level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| cursor.eat(operator)) {
            let right = self.asm_binary(draft, cursor, level + 1)?;
            term = self.valid_term(cursor, term.combine(operator, right))?;
        }
        Ok(term)
    }

    fn asm_indexed(&mut self, draft: &mut Draft, cursor: &mut Cursor) -> Checked<Term> {
        let mut term = if cursor.peek(0) == "[" { Term::default() } else { self.asm_unary(draft, cursor)? };
        while cursor.eat("[") {
            let inside = self.asm_operand(draft, cursor)?;
            cursor.expect(self, "]")?;
            term = self.valid_term(cursor, term.plus(Term { is_bracketed: true, ..inside }))?;
        }
        Ok(term)
    }

    fn asm_unary(&mut self, draft: &mut Draft, cursor: &mut Cursor) -> Checked<Term> {
        let word = cursor.peek(0);
        let size = SIZES.iter().find(|(name, _)| *name == word).map(|&(_, size)| size);
        // The assembler picks the length of a jump itself.
        let is_distance = matches!(word, "short" | "near" | "far") && !matches!(cursor.peek(1), "" | "." | ",");
        if is_distance || size.is_some() && cursor.peek(1) == "ptr" {
            cursor.next();
            let size = size.filter(|_| cursor.eat("ptr"));
            cursor.eat("ptr");
            return self.asm_operand(draft, cursor).map(|term| Term { size: size.or(term.size), ..term });
        }
        if !matches!(word, "+" | "-" | "!" | "~" | "offsetof") {
            return self.asm_primary(draft, cursor);
        }
        cursor.next();
        let term = self.asm_unary(draft, cursor)?;
        let result = match (word, term.float, term.as_number()) {
            ("+", ..) => Some(term),
            ("-", Some(value), _) => Some(Term { float: Some(-value), ..term }),
            ("-", _, value) => value.map(|value| Term::number(value.wrapping_neg())),
            ("!", _, value) => value.map(|value| Term::number((value == 0).into())),
            ("~", _, value) => value.map(|value| Term::number(!value)),
            (_, _, value) => value.map(Term::number),
        };
        self.valid_term(cursor, result)
    }

    fn asm_primary(&mut self, draft: &mut Draft, cursor: &mut Cursor) -> Checked<Term> {
        let span = cursor.span();
        match cursor.next() {
            Some(AsmTokenKind::Literal(literal)) => {
                let value = self.check_literal(draft.scope, literal)?;
                self.constant_term(value)
            }
            Some(AsmTokenKind::Punctuation("$")) => Ok(Term::at(Anchor::NextInstruction)),
            Some(AsmTokenKind::Punctuation("(")) => {
                let inside = self.asm_operand(draft, cursor)?;
                cursor.expect(self, ")").map(|()| inside)
            }
            Some(AsmTokenKind::Word(word)) if is_register(word.as_str()) => {
                self.asm_register(draft, cursor, word.as_str().to_lowercase())
            }
            Some(AsmTokenKind::Word(word)) if word.as_str() == "__LOCAL_SIZE" => match draft.is_naked() {
                true => Ok(Term::number(0)),
                false => fail!(self, span, "unsupported", "`__LOCAL_SIZE` is known only in a `naked` function"),
            },
            Some(AsmTokenKind::Word(word)) => self.asm_name(draft, cursor, span, word),
            _ => fail!(self, span, "bad-asm", "expected an operand"),
        }
    }

    fn asm_register(&mut self, draft: &mut Draft, cursor: &mut Cursor, mut register: String) -> Checked<Term> {
        if matches!(&*register, "es" | "cs" | "ss" | "ds" | "gs" | "fs") && cursor.eat(":") {
            return self.asm_operand(draft, cursor).map(|term| Term { segment: Some(register), ..term });
        }
        if register == "st" && cursor.eat("(") {
            let index = self.asm_operand(draft, cursor)?.as_number().filter(|index| (0..8).contains(index));
            cursor.expect(self, ")")?;
            register = format!("st({})", self.valid_term(cursor, index.map(Term::number))?.offset);
        }
        Ok(Term { registers: vec![(register, 1)], ..Term::default() })
    }

    /// A dotted name: a label, a variable, a function, a field's offset or a constant.
    fn asm_name(&mut self, draft: &mut Draft, cursor: &mut Cursor, span: Span, first: Name) -> Checked<Term> {
        let scope = draft.scope;
        let found = match Basic::ALL.into_iter().find(|basic| basic.keyword() == first.as_str()) {
            Some(basic) => Some(Operand::Type(self.m.basic(basic))),
            None if first == self.names.this => Some(Operand::Value(self.this_expr(scope, span)?)),
            None if draft.labels.contains(&first) => None,
            None => self.lookup(scope, span, first)?,
        };
        let Some(mut operand) = found else { return Ok(Term::at(Anchor::Label(first))) };
        while cursor.eat(".") {
            let Some(AsmTokenKind::Word(name)) = cursor.next() else {
                fail!(self, cursor.last, "bad-asm", "expected a name after `.`")
            };
            operand = self.member(scope, span, operand, name)?;
        }
        if let Some(func) = operand.callable().and_then(|callable| callable.symbol.as_func()) {
            let ty = self.use_function(scope, span, func)?;
            return Ok(Term::at(Anchor::Function(self.m.expr(
                span,
                self.m.pointer_to(ty),
                ExprKind::FunctionAddress(func),
            ))));
        }
        if let Operand::Symbol(Symbol::Var(var)) = operand {
            if let (VarKind::Field, Some(Symbol::Aggregate(owner))) = (var.kind, var.owner()) {
                return self.layout_of(owner).map(|_| Term::number(var.offset.get() as i64));
            }
            if let Some(value) = self.known_value(var).filter(|value| value.as_int().is_some()) {
                return self.constant_term(value);
            }
        }
        let value = self.to_value(scope, span, operand)?;
        match value.kind {
            // A `ref` variable stands for the address that it holds.
            ExprKind::Var(var) if var.is_reference() => {
                let address = self.m.expr(span, self.m.pointer_to(value.ty), ExprKind::AddressOf(value));
                Ok(Term::at(Anchor::Variable(self.hold(scope, address, Storage::empty(), &mut draft.setup))))
            }
            _ if value.ty.is_void() => fail!(self, span, "bad-asm", "`{value}` cannot be an operand"),
            _ if value.is_lvalue() => Ok(Term::at(Anchor::Variable(value))),
            _ => self.evaluate(value).and_then(|value| self.constant_term(value)),
        }
    }

    fn constant_term(&mut self, value: Expr) -> Checked<Term> {
        match value.kind {
            ExprKind::Int(number) => Ok(Term::number(number as i64)),
            ExprKind::Null => Ok(Term::number(0)),
            ExprKind::Float(&number) => Ok(Term { float: Some(number), ..Term::default() }),
            _ => fail!(self, value.span, "bad-asm", "`{value}` cannot be an operand"),
        }
    }
}
