//! Operators: assignment, binary, prefix and postfix.

use super::attribute::qualifier;
use super::cursor::{Cursor, fail};
use crate::ast::{Argument, BinaryOp, Expr, ExprKind, IndexArgument, TypeKind, UnaryOp};
use crate::lexer::Parsed;
use crate::token::Tok;

const COMPARISON: u8 = BinaryOp::Equal.precedence();

fn compound_assignment(kind: Tok) -> Option<BinaryOp> {
    Some(match kind {
        Tok::PlusAssign => BinaryOp::Add,
        Tok::MinusAssign => BinaryOp::Sub,
        Tok::StarAssign => BinaryOp::Mul,
        Tok::SlashAssign => BinaryOp::Div,
        Tok::PercentAssign => BinaryOp::Rem,
        Tok::AndAssign => BinaryOp::And,
        Tok::OrAssign => BinaryOp::Or,
        Tok::XorAssign => BinaryOp::Xor,
        Tok::TildeAssign => BinaryOp::Concat,
        Tok::ShlAssign => BinaryOp::Shl,
        Tok::ShrAssign => BinaryOp::Shr,
        Tok::UnsignedShrAssign => BinaryOp::UnsignedShr,
        Tok::PowAssign => BinaryOp::Pow,
        _ => return None,
    })
}

fn prefix_operator(kind: Tok) -> Option<UnaryOp> {
    Some(match kind {
        Tok::And => UnaryOp::AddressOf,
        Tok::Star => UnaryOp::Deref,
        Tok::Minus => UnaryOp::Negate,
        Tok::Plus => UnaryOp::Plus,
        Tok::Not => UnaryOp::Not,
        Tok::Tilde => UnaryOp::Complement,
        Tok::PlusPlus => UnaryOp::PreIncrement,
        Tok::MinusMinus => UnaryOp::PreDecrement,
        _ => return None,
    })
}

fn is_comparison(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Binary(op, ..) if op.precedence() == COMPARISON)
}

impl Cursor<'_> {
    #[inline]
    pub fn make_expr(&self, start: u32, kind: ExprKind) -> Expr {
        Expr { span: self.span_from(start), kind }
    }

    /// A whole expression, commas included.
    pub fn parse_expr_ref(&mut self) -> Parsed<&'static Expr> {
        let mut expr = self.parse_assign_ref()?;
        while self.eat(Tok::Comma) {
            let kind = ExprKind::Comma(expr, self.parse_assign_ref()?);
            expr = self.alloc(self.make_expr(expr.span.start, kind));
        }
        Ok(expr)
    }

    pub fn parse_assign_ref(&mut self) -> Parsed<&'static Expr> {
        self.parse_assign().map(|expr| self.alloc(expr))
    }

    pub fn parse_assign(&mut self) -> Parsed<Expr> {
        let target = self.parse_conditional()?;
        let op = compound_assignment(self.kind());
        if op.is_none() && !self.at(Tok::Assign) {
            return Ok(target);
        }
        if matches!(target.kind, ExprKind::Conditional(..)) {
            return fail(target.span, "needs-parentheses", "a `?:` to the left of an assignment needs parentheses");
        }
        self.advance();
        let (target, value) = (self.alloc(target), self.nested(Self::parse_assign_ref)?);
        let kind = op.map_or(ExprKind::Assign(target, value), |op| ExprKind::OpAssign(op, target, value));
        Ok(self.make_expr(target.span.start, kind))
    }

    pub fn parse_conditional_ref(&mut self) -> Parsed<&'static Expr> {
        self.parse_conditional().map(|expr| self.alloc(expr))
    }

    fn parse_conditional(&mut self) -> Parsed<Expr> {
        let condition = self.parse_binary(0)?;
        if !self.eat(Tok::Question) {
            return Ok(condition);
        }
        let then = self.nested(Self::parse_expr_ref)?;
        self.expect(Tok::Colon)?;
        let kind = ExprKind::Conditional(self.alloc(condition), then, self.nested(Self::parse_conditional_ref)?);
        Ok(self.make_expr(condition.span.start, kind))
    }

    #[inline]
    fn binary_operator(&mut self) -> Option<BinaryOp> {
        Some(match self.kind() {
            Tok::OrOr => BinaryOp::OrOr,
            Tok::AndAnd => BinaryOp::AndAnd,
            Tok::Or => BinaryOp::Or,
            Tok::Xor => BinaryOp::Xor,
            Tok::And => BinaryOp::And,
            Tok::Equal => BinaryOp::Equal,
            Tok::NotEqual => BinaryOp::NotEqual,
            Tok::Less => BinaryOp::Less,
            Tok::LessEqual => BinaryOp::LessEqual,
            Tok::Greater => BinaryOp::Greater,
            Tok::GreaterEqual => BinaryOp::GreaterEqual,
            Tok::Is => BinaryOp::Is,
            Tok::In => BinaryOp::In,
            Tok::Not if self.peek(1) == Tok::Is => BinaryOp::NotIs,
            Tok::Not if self.peek(1) == Tok::In => BinaryOp::NotIn,
            Tok::Shl => BinaryOp::Shl,
            Tok::Shr => BinaryOp::Shr,
            Tok::UnsignedShr => BinaryOp::UnsignedShr,
            Tok::Plus => BinaryOp::Add,
            Tok::Minus => BinaryOp::Sub,
            Tok::Tilde => BinaryOp::Concat,
            Tok::Star => BinaryOp::Mul,
            Tok::Slash => BinaryOp::Div,
            Tok::Percent => BinaryOp::Rem,
            _ => return None,
        })
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn parse_binary(&mut self, floor: u8) -> Parsed<Expr> {
        let (mut left, mut joins) = (self.parse_unary()?, 0);
        while let Some(op) = self.binary_operator().filter(|op| op.precedence() > floor) {
            joins += u32::from(op == BinaryOp::Concat);
            if joins > MOST_JOINS {
                return fail(
                    self.token.span,
                    "nesting-too-deep",
                    format!("one expression may have only {MOST_JOINS} `~` in a row"),
                );
            }
            self.eat(Tok::Not);
            self.advance();
            let right = self.parse_binary(op.precedence())?;
            let refuses_comparison =
                op.precedence() == COMPARISON || matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
            if refuses_comparison && let Some(operand) = [&left, &right].into_iter().find(|it| is_comparison(it)) {
                let message = format!("a comparison next to `{}` needs parentheses", op.spelling());
                return fail(operand.span, "needs-parentheses", message);
            }
            left = self.make_expr(left.span.start, ExprKind::Binary(op, self.alloc(left), self.alloc(right)));
        }
        Ok(left)
    }

    fn parse_unary_ref(&mut self) -> Parsed<&'static Expr> {
        self.parse_unary().map(|expr| self.alloc(expr))
    }

    fn parse_unary(&mut self) -> Parsed<Expr> {
        self.nested(|p| {
            let start = p.start();
            let kind = if let Some(op) = prefix_operator(p.kind()) {
                p.advance();
                ExprKind::Unary(op, p.parse_unary_ref()?)
            } else if p.eat(Tok::Cast) {
                p.parse_cast()?
            } else if p.eat(Tok::Throw) {
                ExprKind::Throw(p.parse_assign_ref()?)
            } else {
                let operand = p.parse_postfix()?;
                if !p.eat(Tok::Pow) {
                    return Ok(operand);
                }
                ExprKind::Binary(BinaryOp::Pow, p.alloc(operand), p.parse_unary_ref()?)
            };
            Ok(p.make_expr(start, kind))
        })
    }

    fn parse_cast(&mut self) -> Parsed<ExprKind> {
        self.expect(Tok::LeftParen)?;
        let mut end = 0;
        while qualifier(self.peek(end)).is_some() {
            end += 1;
        }
        if self.peek(end) == Tok::RightParen {
            let qualifiers = self.parse_qualifiers()?;
            self.advance();
            return Ok(ExprKind::CastQualifiers(qualifiers, self.parse_unary_ref()?));
        }
        let start = self.start();
        let is_ref = self.eat(Tok::Ref);
        let ty = self.parse_type_ref()?;
        self.expect(Tok::RightParen)?;
        let operand = self.parse_unary_ref()?;
        if !is_ref {
            return Ok(ExprKind::Cast(ty, operand));
        }
        // `cast(ref T) a` means `*cast(T*) &a`.
        let address = self.alloc(self.make_expr(start, ExprKind::Unary(UnaryOp::AddressOf, operand)));
        let pointer = self.make_type(start, TypeKind::Pointer(ty));
        Ok(ExprKind::Unary(UnaryOp::Deref, self.alloc(self.make_expr(start, ExprKind::Cast(pointer, address)))))
    }

    fn parse_postfix(&mut self) -> Parsed<Expr> {
        let mut expr = self.parse_primary()?;
        loop {
            let kind = match self.kind() {
                Tok::Dot => {
                    self.advance();
                    match self.kind() {
                        Tok::New => self.parse_new(Some(self.alloc(expr)))?,
                        _ => ExprKind::Member(self.alloc(expr), self.parse_ident()?),
                    }
                }
                Tok::LeftParen => ExprKind::Call(self.alloc(expr), self.parse_arguments()?),
                Tok::LeftBracket => {
                    self.advance();
                    ExprKind::Index(self.alloc(expr), self.list_until(Tok::RightBracket, Self::parse_index_argument)?)
                }
                step @ (Tok::PlusPlus | Tok::MinusMinus) => {
                    self.advance();
                    let op = if step == Tok::PlusPlus { UnaryOp::PostIncrement } else { UnaryOp::PostDecrement };
                    ExprKind::Unary(op, self.alloc(expr))
                }
                _ => return Ok(expr),
            };
            expr = self.make_expr(expr.span.start, kind);
        }
    }

    fn parse_index_argument(&mut self) -> Parsed<IndexArgument> {
        let first = self.parse_expr_or_evident_type().map(|expr| self.alloc(expr))?;
        let upper = self.after(Tok::DotDot, Self::parse_assign_ref)?;
        Ok(upper.map_or(IndexArgument::Single(first), |upper| IndexArgument::Range(first, upper)))
    }

    pub fn parse_arguments(&mut self) -> Parsed<&'static [Argument]> {
        self.list_in_parens(|p| Ok(Argument { name: p.eat_name_before(Tok::Colon), value: p.parse_assign()? }))
    }
}

/// Each step of such a chain holds all the pieces before it.
const MOST_JOINS: u32 = 10_000;
