//! Expressions.

mod address;
mod alias_this;
mod array_operation;
mod assert;
mod assign;
mod binary;
mod call;
mod compare;
mod concat;
mod identifier;
mod index;
mod lambda;
mod literal;
mod member;
mod moving;
mod new;
mod overload;
mod spelling;
mod unary;
mod value;

pub(crate) use call::Arguments;
pub(crate) use index::Brackets;

use crate::prelude::*;

impl Sema {
    pub(crate) fn check_operand(&mut self, scope: Scope, expr: &'static ast::Expr) -> Checked<Operand> {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        let value = match expr.kind {
            Syntax::Ident(ident) => return self.check_identifier(scope, scope, ident),
            Syntax::ModuleIdent(ident) => return self.check_module_identifier(scope, ident),
            Syntax::Paren(inner) => return self.check_operand(scope, inner),
            Syntax::Type(ty) => return self.resolve_operand(scope, ast::TypeOrExpr::Type(ty)),
            Syntax::Member(base, ident) => return self.check_member_syntax(scope, base, ident),
            // One of an object's overloads is still that object's.
            Syntax::Index(base @ ast::Expr { kind: Syntax::Traits(traits), .. }, arguments)
                if traits.name.as_str() == "getOverloads" =>
            {
                let overloads = self.check_operand(scope, base)?;
                let overload = self.index_operand(scope, span, overloads, arguments)?;
                let owner = self.resolve_operand(scope, traits.args[0])?;
                let (Operand::Symbol(method), Operand::Value(_) | Operand::Symbol(Symbol::Var(_))) = (overload, owner)
                else {
                    return Ok(overload);
                };
                let this = self.to_value(scope, span, owner)?;
                return self.bind_member(scope, span, Receiver::This(this), Entity::Symbol(method));
            }
            Syntax::Index(base, arguments) => {
                let base = self.check_operand(scope, base)?;
                return self.index_operand(scope, span, base, arguments);
            }
            Syntax::Function(function) => return self.check_function_literal(scope, function),
            Syntax::Traits(traits) => return self.check_traits(scope, traits),
            Syntax::Mixin(arguments) => {
                let source = self.mixin_source(scope, span, arguments)?;
                let parsed = self
                    .parser
                    .parse_expr(source)
                    .map(ast::TypeOrExpr::Expr)
                    .or_else(|_| self.parser.parse_type_or_expr(source));
                let parsed = self.accept_parsed(scope, parsed)?;
                return self.nested(span, |sema| sema.resolve_operand(scope, parsed));
            }
            Syntax::This => self.this_expr(scope, span),
            Syntax::Super => self.super_expr(scope, span),
            Syntax::Dollar => self.check_dollar(scope, span),
            Syntax::Null
            | Syntax::Bool(_)
            | Syntax::Integer(..)
            | Syntax::Float(..)
            | Syntax::String(_)
            | Syntax::Interpolated(_)
            | Syntax::Special(_)
            | Syntax::Array(_)
            | Syntax::AssocArray(_)
            | Syntax::Import(_)
            | Syntax::Typeid(_) => self.check_literal(scope, expr),
            Syntax::Call(callee, arguments) => self.check_call(scope, span, callee, arguments),
            Syntax::Unary(op, operand) => self.check_unary(scope, span, op, operand),
            Syntax::Binary(op, left, right) => self.check_binary(scope, span, op, left, right),
            Syntax::Assign(target, value) => self.check_assign(scope, span, target, value),
            Syntax::OpAssign(op, target, value) => self.check_compound_assign(scope, span, op, target, value),
            Syntax::Conditional(condition, then, otherwise) => {
                self.check_conditional(scope, span, condition, then, otherwise)
            }
            Syntax::Comma(..) => fail!(self, span, "comma-result", "the result of a comma expression cannot be used"),
            Syntax::Cast(ty, operand) => {
                let ty = self.without_lost_qualifiers(scope, ty);
                let ty = self.resolve_type(scope, ty)?;
                let operand = if ty.is_arithmetic() {
                    self.check_inspected(scope, operand)?
                } else {
                    self.check_expr(scope, operand)?
                };
                self.cast(scope, span, operand, ty).map(|cast| self.note_cast(cast))
            }
            Syntax::CastQualifiers(qualifiers, operand) => {
                let operand = self.check_expr(scope, operand)?;
                let operand = match self.split_tuple(operand) {
                    Some((prefix, &[only])) => self.after(prefix, only),
                    _ => operand,
                };
                self.cast_qualifiers(scope, span, operand, qualifiers_of(qualifiers)).map(|cast| self.note_cast(cast))
            }
            Syntax::New(new) => self.check_new(scope, span, new),
            Syntax::Assert(condition, message) => self.check_assert(scope, span, condition, message),
            Syntax::Throw(thrown) => self.check_expr(scope, thrown).and_then(|thrown| self.throw(scope, span, thrown)),
            Syntax::Is(is) => self.check_is(scope, span, is),
            Syntax::Rvalue(operand) => self.check_expr(scope, operand).map(|value| {
                if value.is_lvalue() { self.m.expr(span, value.ty, ExprKind::Move(value)) } else { value }
            }),
        };
        value.map(Operand::Value)
    }

    pub(crate) fn check_expr(&mut self, scope: Scope, expr: &'static ast::Expr) -> Checked<Expr> {
        match self.check_operand(scope, expr)? {
            Operand::Value(value) => Ok(value),
            operand => self.to_value(scope, expr.span, operand),
        }
    }

    /// A list of values, with sequences opened up.
    pub(crate) fn check_arguments_of(&mut self, scope: Scope, written: &'static [ast::Expr]) -> Checked<Vec<Expr>> {
        let mut values = Vec::with_capacity(written.len());
        for expr in written {
            let value = self.check_expr(scope, expr)?;
            self.expand_tuple(value, &mut values);
        }
        Ok(values)
    }

    fn check_conditional(
        &mut self,
        scope: Scope,
        span: Span,
        condition: &'static ast::Expr,
        then: &'static ast::Expr,
        otherwise: &'static ast::Expr,
    ) -> Checked<Expr> {
        let condition = self.check_test(scope, condition);
        let Ok(condition) = condition else {
            return self
                .both(condition, |sema| sema.check_expr(scope, then).and(sema.check_expr(scope, otherwise)))
                .map(|both| both.0);
        };
        let before = self.fields_on_path(scope);
        let is_in_constructor = before.is_some();
        let branch = |is_taken: bool| {
            if !is_in_constructor && condition.as_int().is_some_and(|value| (value != 0) != is_taken) {
                scope.with(ScopeFlags::UNEVALUATED)
            } else {
                scope
            }
        };
        // Each branch may initialise the same fields.
        let then = self.check_expr(branch(true), then);
        let after_then = self.switch_path(scope, before);
        let (then, otherwise) = self.both(then, |sema| sema.check_expr(branch(false), otherwise))?;
        self.join_paths(scope, span, after_then, !then.ty.is_noreturn() && !otherwise.ty.is_noreturn())?;
        self.conditional(scope, span, condition, then, otherwise)
    }

    pub(crate) fn conditional(
        &mut self,
        scope: Scope,
        span: Span,
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    ) -> Checked<Expr> {
        let written = [then.ty, otherwise.ty];
        let is_void = |branch: Expr| branch.ty.is_void() && !matches!(branch.kind, ExprKind::Unresolved(_));
        let (mut then, mut otherwise) = match (then.kind, otherwise.kind) {
            (ExprKind::Unresolved(_), ExprKind::Unresolved(_)) => (self.settle(then)?, self.settle(otherwise)?),
            (ExprKind::Unresolved(_), _) => (self.convert(scope, then, otherwise.ty)?, otherwise),
            (_, ExprKind::Unresolved(_)) => (then, self.convert(scope, otherwise, then.ty)?),
            _ if is_void(then) || is_void(otherwise) => {
                (self.coerce(then, self.m.void()), self.coerce(otherwise, self.m.void()))
            }
            _ => match self.common_type(scope, then, otherwise) {
                Some(both) => both,
                None => fail!(
                    self,
                    span,
                    "incompatible-types",
                    "the branches of `?:` have no common type: `{}` and `{}`",
                    then.ty,
                    otherwise.ty
                ),
            },
        };
        let ty = then.ty;
        // Assigning to the result must not store a pointer to `const` in a branch that points to what is mutable.
        for (branch, written) in [&mut then, &mut otherwise].into_iter().zip(written) {
            if ty.is_mutable()
                && ty.next().is_some()
                && ty.array_length().is_none()
                && written.next() != ty.next()
                && branch.is_lvalue()
            {
                *branch = self.m.expr(branch.span, ty, ExprKind::Cast(*branch));
            }
        }
        if !(then.is_lvalue() && otherwise.is_lvalue()) {
            (then, otherwise) = (self.pass_value(scope, then, ty)?, self.pass_value(scope, otherwise, ty)?);
        }
        let chosen =
            self.fold(self.m.expr(span, ty, ExprKind::Conditional(self.m.alloc([condition, then, otherwise]))));
        // Neither branch's default arguments hold for both.
        Ok(if std::ptr::eq(&*ty, &*otherwise.ty) {
            chosen
        } else {
            self.m.expr(chosen.span, ty.canonical(), chosen.kind)
        })
    }
}
