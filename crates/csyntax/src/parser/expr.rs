//! Expressions.

use martite_diagnostics::Span;

use super::{Parsed, Parser};
use crate::ast::*;
use crate::lexer::Kind;
use crate::literal;

type Node = &'static Expr;

/// With its precedence; higher binds tighter.
fn binary_operator(text: &str) -> Option<(BinaryOp, u8)> {
    use BinaryOp::*;
    Some(match text {
        "||" => (OrOr, 1),
        "&&" => (AndAnd, 2),
        "|" => (Or, 3),
        "^" => (Xor, 4),
        "&" => (And, 5),
        "==" => (Equal, 6),
        "!=" => (NotEqual, 6),
        "<" => (Less, 7),
        "<=" => (LessEqual, 7),
        ">" => (Greater, 7),
        ">=" => (GreaterEqual, 7),
        "<<" => (Shl, 8),
        ">>" => (Shr, 8),
        "+" => (Add, 9),
        "-" => (Sub, 9),
        "*" => (Mul, 10),
        "/" => (Div, 10),
        "%" => (Rem, 10),
        _ => return None,
    })
}

fn prefix_operator(text: &str) -> Option<UnaryOp> {
    Some(match text {
        "&" => UnaryOp::AddressOf,
        "*" => UnaryOp::Deref,
        "-" => UnaryOp::Negate,
        "+" => UnaryOp::Plus,
        "!" => UnaryOp::Not,
        "~" => UnaryOp::Complement,
        "++" => UnaryOp::PreIncrement,
        "--" => UnaryOp::PreDecrement,
        _ => return None,
    })
}

impl Parser<'_> {
    fn expr(&self, start: Span, kind: ExprKind) -> Node {
        self.alloc(Expr { span: self.since(start), kind })
    }

    pub(super) fn parse_expr(&mut self) -> Parsed<Node> {
        let mut left = self.parse_assignment()?;
        while self.eat(",") {
            let right = self.parse_assignment()?;
            left = self.expr(left.span, ExprKind::Comma(left, right));
        }
        Ok(left)
    }

    pub(super) fn parse_assignment(&mut self) -> Parsed<Node> {
        let target = self.parse_conditional()?;
        let Some(operator) = self.peek().text.strip_suffix('=').filter(|_| self.peek().kind == Kind::Punctuation)
        else {
            return Ok(target);
        };
        self.bump();
        let value = self.nested(Self::parse_assignment)?;
        Ok(self.expr(target.span, ExprKind::Assign(binary_operator(operator).map(|(op, _)| op), target, value)))
    }

    pub(super) fn parse_conditional(&mut self) -> Parsed<Node> {
        let condition = self.parse_binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = (!self.at(":")).then(|| self.nested(Self::parse_expr)).transpose()?;
        self.expect(":")?;
        let otherwise = self.nested(Self::parse_conditional)?;
        Ok(self.expr(condition.span, ExprKind::Conditional(condition, then, otherwise)))
    }

    /// Takes the operators that bind tighter than `floor`.
    fn parse_binary(&mut self, floor: u8) -> Parsed<Node> {
        let mut left = self.parse_unary()?;
        while let Some((op, precedence)) = binary_operator(self.peek().text).filter(|it| it.1 > floor) {
            self.bump();
            let right = self.parse_binary(precedence)?;
            left = self.expr(left.span, ExprKind::Binary(op, left, right));
        }
        Ok(left)
    }

    fn parse_unary(&mut self) -> Parsed<Node> {
        self.nested(|parser| {
            while parser.eat("__extension__") {}
            let token = parser.peek();
            if parser.at_cast() {
                let ty = parser.parenthesized(Self::parse_type_name)?;
                if parser.at("{") {
                    return parser.parse_compound_literal(token.span, ty);
                }
                let operand = parser.parse_unary()?;
                return Ok(parser.expr(token.span, ExprKind::Cast(ty, operand)));
            }
            if prefix_operator(token.text).is_none()
                && !matches!(token.text, "sizeof" | "_Alignof" | "&&" | "__real__" | "__imag__")
            {
                let primary = parser.parse_primary()?;
                return parser.parse_postfix(primary);
            }
            parser.bump();
            let kind = match (prefix_operator(token.text), token.text) {
                (Some(op), _) => ExprKind::Unary(op, parser.parse_unary()?),
                (_, "sizeof") => ExprKind::SizeOf(parser.parse_measured()?),
                (_, "_Alignof") => ExprKind::AlignOf(parser.parse_measured()?),
                (_, "&&") => ExprKind::LabelAddress(parser.parse_name()?),
                _ => ExprKind::ComplexPart(token.text == "__imag__", parser.parse_unary()?),
            };
            Ok(parser.expr(token.span, kind))
        })
    }

    fn at_cast(&self) -> bool {
        // No expression goes on with an operand, so `(name) 1` casts to a type that is declared later, or imported.
        let is_unbound_cast = || {
            self.ahead(1).kind == Kind::Name
                && self.ahead(2).text == ")"
                && matches!(self.ahead(3).kind, Kind::Name | Kind::Number | Kind::Character | Kind::String)
                && self.lookup(self.name_of(self.ahead(1))).is_none()
        };
        self.at("(") && (self.at_type(1) || is_unbound_cast())
    }

    /// The operand of `sizeof` or `_Alignof`.
    fn parse_measured(&mut self) -> Parsed<TypeOrExpr> {
        let start = self.peek().span;
        if !self.at_cast() {
            return self.parse_unary().map(TypeOrExpr::Expr);
        }
        let ty = self.parenthesized(Self::parse_type_name)?;
        if self.at("{") {
            self.parse_compound_literal(start, ty).map(TypeOrExpr::Expr)
        } else {
            Ok(TypeOrExpr::Type(ty))
        }
    }

    fn parse_compound_literal(&mut self, start: Span, ty: &'static Type) -> Parsed<Node> {
        let init = self.parse_initializer()?;
        self.parse_postfix(self.expr(start, ExprKind::CompoundLiteral(ty, self.alloc(init))))
    }

    fn parse_postfix(&mut self, mut base: Node) -> Parsed<Node> {
        while matches!(self.peek().text, "[" | "(" | "." | "->" | "++" | "--") {
            let kind = match self.bump().text {
                "[" => {
                    let index = self.parse_expr()?;
                    self.expect("]").map(|()| ExprKind::Index(base, index))?
                }
                "(" => ExprKind::Call(base, self.parse_arguments()?),
                "." => ExprKind::Dot(base, self.parse_name()?),
                "->" => ExprKind::Arrow(base, self.parse_name()?),
                "++" => ExprKind::Unary(UnaryOp::PostIncrement, base),
                _ => ExprKind::Unary(UnaryOp::PostDecrement, base),
            };
            base = self.expr(base.span, kind);
        }
        Ok(base)
    }

    fn parse_arguments(&mut self) -> Parsed<&'static [Node]> {
        let mut arguments = Vec::new();
        while if arguments.is_empty() { !self.at(")") } else { self.eat(",") } {
            arguments.push(self.parse_assignment()?);
        }
        self.expect(")").map(|()| self.slice(&arguments))
    }

    fn parse_primary(&mut self) -> Parsed<Node> {
        let token = self.peek();
        let kind = match (token.kind, token.text) {
            (Kind::Number | Kind::Character, text) => {
                self.bump();
                let decode = if token.kind == Kind::Number { literal::number } else { literal::character };
                decode(text, self.dialect).or_else(|problem| self.malformed(token.span, problem))?
            }
            (Kind::String, _) => self.parse_string().map(|(bytes, unit)| ExprKind::String(bytes, unit))?,
            (_, "(") if self.ahead(1).text == "{" => self.parenthesized(Self::parse_statement_expr)?,
            (_, "(") => return self.parenthesized(Self::parse_expr),
            (_, "_Generic" | "__builtin_va_arg" | "__builtin_offsetof" | "__builtin_types_compatible_p") => {
                self.bump();
                self.parenthesized(|parser| parser.parse_operands_with_types(token.text))?
            }
            (Kind::Name, _) => {
                let name = self.name_of(token);
                let entity = self.lookup(name);
                if entity.is_some_and(|entity| matches!(entity.kind, EntityKind::Typedef { .. })) {
                    return self.expected("an expression");
                }
                self.bump();
                entity.map_or(ExprKind::Unbound(name), ExprKind::Name)
            }
            _ => return self.expected("an expression"),
        };
        Ok(self.expr(token.span, kind))
    }

    fn parse_statement_expr(&mut self) -> Parsed<ExprKind> {
        if !self.is_in_function {
            return self.malformed(self.peek().span, "only in a function can an expression hold statements");
        }
        self.scoped(Self::parse_statements).map(ExprKind::Statements)
    }

    fn parse_operands_with_types(&mut self, keyword: &str) -> Parsed<ExprKind> {
        if matches!(keyword, "_Generic" | "__builtin_va_arg") {
            let value = self.parse_assignment()?;
            self.expect(",")?;
            return if keyword == "_Generic" {
                self.parse_associations(value)
            } else {
                Ok(ExprKind::VaArg(value, self.parse_type_name()?))
            };
        }
        let ty = self.parse_type_name()?;
        self.expect(",")?;
        if keyword == "__builtin_types_compatible_p" {
            return Ok(ExprKind::TypesCompatible(ty, self.parse_type_name()?));
        }
        // `(size_t) &((T *) 0)->member`
        let zero = self.expr(ty.span, ExprKind::Integer(0, BasicType::Int));
        let null = self.expr(ty.span, ExprKind::Cast(self.ty(ty.span, TypeKind::Pointer(ty)), zero));
        let first = self.parse_name()?;
        let member = self.parse_postfix(self.expr(ty.span, ExprKind::Arrow(null, first)))?;
        let size_t = self.ty(ty.span, TypeKind::Typeof(self.expr(ty.span, ExprKind::SizeOf(TypeOrExpr::Expr(zero)))));
        Ok(ExprKind::Cast(size_t, self.expr(ty.span, ExprKind::Unary(UnaryOp::AddressOf, member))))
    }

    fn parse_associations(&mut self, subject: Node) -> Parsed<ExprKind> {
        let mut associations: Vec<(Option<&'static Type>, Node)> = Vec::new();
        while associations.is_empty() || self.eat(",") {
            let span = self.peek().span;
            let ty = (!self.eat("default")).then(|| self.parse_type_name()).transpose()?;
            if ty.is_none() && associations.iter().any(|association| association.0.is_none()) {
                self.complain(span, "bad-generic", "`_Generic` can have only one `default`");
            }
            self.expect(":")?;
            associations.push((ty, self.parse_assignment()?));
        }
        Ok(ExprKind::Generic(subject, self.slice(&associations)))
    }

    /// Adjacent literals are one, as wide as any of them.
    fn parse_string(&mut self) -> Parsed<(&'static [u8], BasicType)> {
        let parts = self.tokens[self.position..].iter().take_while(|token| token.kind == Kind::String);
        let mut units = parts.map(|token| literal::unit_type(token.text, self.dialect));
        let unit = units.find(|&unit| unit != BasicType::Char).unwrap_or(BasicType::Char);
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            let token = self.bump();
            literal::append_string(token.text, unit, &mut bytes)
                .or_else(|problem| self.malformed(token.span, problem))?;
        }
        Ok((self.slice(&bytes), unit))
    }

    /// A string that is meant for the compiler.
    pub(super) fn parse_text(&mut self) -> Parsed<&'static str> {
        if self.peek().kind != Kind::String {
            return self.expected("a string");
        }
        let bytes = self.parse_string()?.0;
        Ok(self.arena.alloc_str(&String::from_utf8_lossy(bytes)))
    }
}
