//! `__traits(isSame)` of two function literals: the same expression, whatever their parameters are called.

use crate::prelude::*;

/// One piece of a literal, with its names resolved.
#[derive(PartialEq)]
enum Piece {
    Untyped,
    Parameter(usize),
    Entity(Entity),
    Member(Name),
    Unary(ast::UnaryOp),
    Binary(ast::BinaryOp),
    Call(usize),
}

impl Sema {
    pub(super) fn same_literal(&mut self, left: Symbol, right: Symbol) -> bool {
        self.pieces_of_literal(left).is_some_and(|own| Some(own) == self.pieces_of_literal(right))
    }

    /// `None` if it is no literal of one expression, or uses a variable.
    fn pieces_of_literal(&mut self, literal: Symbol) -> Option<Vec<Piece>> {
        let function = match literal {
            Symbol::Template(template) if template.is_literal => *self.eponymous_functions(template).first()?,
            Symbol::Func(func) if self.is_literal(func) => self.func_state(func).syntax?,
            _ => return None,
        };
        let ast::StmtKind::Block([ast::Stmt { kind: ast::StmtKind::Return(Some(result)), .. }]) =
            function.body?.get()?.kind
        else {
            return None;
        };
        let (scope, params) = (self.origin(literal)?.scope.with(ScopeFlags::UNEVALUATED), function.signature.params);
        let mut pieces = Vec::new();
        for written in params.iter().filter_map(|param| param.ty) {
            // The type of an untyped parameter is the template's own, and is not known here.
            pieces.push(match self.attempt(|sema| sema.resolve_type(scope, written)) {
                Some(ty) if self.instance_of(Entity::Type(ty)).is_some() => return None,
                Some(ty) => Piece::Entity(Entity::Type(ty)),
                None => Piece::Untyped,
            });
        }
        self.add_pieces(scope, params, result, &mut pieces).map(|()| pieces)
    }

    fn add_pieces(
        &mut self,
        scope: Scope,
        params: &[ast::Parameter],
        expr: &'static ast::Expr,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let (piece, parts): (_, SmallVec<[&'static ast::Expr; 2]>) = match expr.kind {
            ast::ExprKind::Paren(inner) => return self.add_pieces(scope, params, inner, out),
            ast::ExprKind::Ident(ident)
                if let Some(index) = params.iter().position(|param| param.name == Some(ident.name)) =>
            {
                (Piece::Parameter(index), SmallVec::new())
            }
            ast::ExprKind::Member(base, ident) if starts_at_parameter(base, params) => {
                (Piece::Member(ident.name), [base].into_iter().collect())
            }
            ast::ExprKind::Unary(op, operand) => (Piece::Unary(op), [operand].into_iter().collect()),
            ast::ExprKind::Binary(op, left, right) => (Piece::Binary(op), [left, right].into()),
            ast::ExprKind::Call(callee, arguments) => (
                Piece::Call(arguments.len()),
                std::iter::once(callee).chain(arguments.iter().map(|argument| &argument.value)).collect(),
            ),
            _ => (Piece::Entity(self.fixed_meaning(scope, expr)?), SmallVec::new()),
        };
        out.push(piece);
        parts.into_iter().try_for_each(|part| self.add_pieces(scope, params, part, out))
    }

    /// The constant, type or function that `expr` is.
    fn fixed_meaning(&mut self, scope: Scope, expr: &'static ast::Expr) -> Option<Entity> {
        let operand = self.attempt(|sema| sema.check_operand(scope, expr))?;
        if let Some(callable) = operand.callable() {
            return Some(Entity::Symbol(callable.symbol));
        }
        if let Operand::Type(ty) = operand {
            return Some(Entity::Type(ty));
        }
        let value =
            self.attempt(|sema| sema.to_value(scope, expr.span, operand)).filter(|&value| is_constant(value))?;
        Some(Entity::value(self.coerce(value, value.ty.base())))
    }
}

fn starts_at_parameter(expr: &ast::Expr, params: &[ast::Parameter]) -> bool {
    match expr.kind {
        ast::ExprKind::Ident(ident) => params.iter().any(|param| param.name == Some(ident.name)),
        ast::ExprKind::Member(base, _) => starts_at_parameter(base, params),
        _ => matches!(expr.kind, ast::ExprKind::Paren(_) | ast::ExprKind::Call(..)),
    }
}
