//! Turning a call's arguments into what the chosen function takes.

use super::Arguments;
use super::rank::{assign, lazy_element};
use crate::prelude::*;

impl Sema {
    /// The arguments as they are passed, and what `inout` stands for. They are known to fit.
    pub(super) fn pass_arguments(
        &mut self,
        scope: Scope,
        span: Span,
        signature: &Signature,
        this: Option<Qualifiers>,
        arguments: Arguments<'_>,
    ) -> Checked<(&'static [Expr], Qualifiers)> {
        let mut assignment = assign(signature, arguments).expect("the arguments fit");
        let inout = self.inout_of_call(signature, this, &assignment).unwrap_or(Qualifiers::MUTABLE);
        let packs = self.packs_variadic(scope, signature, inout, &mut assignment);
        let mut passed = SmallVec::<[Expr; 8]>::new();
        for (param, &argument) in signature.params.iter().zip(&assignment.fixed) {
            let argument = argument.map_or_else(|| self.default_argument(scope, span, param), Ok)?;
            passed.push(self.pass_argument(scope, param, inout, argument)?);
        }
        if packs {
            let array = self.m.substitute_inout(signature.params[passed.len()].ty, inout);
            passed.push(self.pack_variadic(scope, span, array, &assignment.rest)?);
        } else {
            let fixed = passed.len();
            let rest: Vec<_> = assignment
                .rest
                .iter()
                .map(|&value| self.pass_untyped(scope, value, signature.is_d_variadic()))
                .collect();
            passed.extend(rest.into_iter().collect::<Checked<Vec<_>>>()?);
            if signature.is_d_variadic() {
                let class = self.object_class("TypeInfo", span)?.ty();
                let types = passed[fixed..]
                    .iter()
                    .map(|value| self.m.expr(span, class, ExprKind::TypeInfo(value.ty)))
                    .collect::<Vec<_>>();
                passed.insert(0, self.stack_array(span, self.m.slice_of(class), &types));
            }
        }
        Ok((self.m.slice(&passed), inout))
    }

    fn pass_argument(&mut self, scope: Scope, param: &Param, inout: Qualifiers, argument: Expr) -> Checked<Expr> {
        let ty = self.m.substitute_inout(param.ty, inout);
        if param.is_reference() {
            let Some((_, place)) = self.reference_argument(scope, ty, argument) else {
                if param.storage.contains(Storage::IN) {
                    return self.convert(scope, argument, ty);
                }
                fail!(self, argument.span, "not-an-lvalue", "`{argument}` cannot be passed as a `ref {ty}`");
            };
            self.note_lent(scope, place)?;
            if ty.is_mutable() {
                self.check_safe_write(scope, place)?;
            }
            return Ok(self.paint(place, ty));
        }
        if param.is_lazy() {
            return self.lazy_argument(scope, argument, ty, self.lazy_type(ty));
        }
        let value = self.pass_value(scope, argument, ty)?;
        if !param.storage.contains(Storage::SCOPE) || param.storage.contains(Storage::RETURN) {
            return Ok(value);
        }
        self.mark_scoped(value);
        Ok(match value.kind {
            ExprKind::ArrayLiteral(elements) if ty.is_slice() && !scope.is(ScopeFlags::COMPILE_TIME) => {
                self.stack_array(value.span, ty, elements)
            }
            _ => value,
        })
    }

    /// A slice over elements that live until the end of the full expression.
    pub(crate) fn stack_array(&self, span: Span, slice: Type, elements: &[Expr]) -> Expr {
        if elements.is_empty() {
            return self.m.expr(span, slice, ExprKind::Null);
        }
        let array = self.m.array_of(slice.element().expect("it is a slice"), elements.len() as u64);
        self.m.expr(
            span,
            slice,
            ExprKind::Slice(self.m.expr(span, array, ExprKind::ArrayLiteral(self.m.slice(elements))), None),
        )
    }

    fn pack_variadic(&mut self, scope: Scope, span: Span, array: Type, values: &[Expr]) -> Checked<Expr> {
        if let Some(class) = array.as_class() {
            return self.new_object(scope, span, (class, array), (None, None), Arguments::positional(values));
        }
        let element = array.element().expect("the arguments fit an array");
        let mut elements = Vec::with_capacity(values.len());
        for &value in values {
            elements.push(match lazy_element(element) {
                Some(result)
                    if value.ty.kind == TypeKind::Null && self.expr_converts(scope, value, result).is_some()
                        || self.expr_converts(scope, value, element) == Match::None
                            && (!result.is_void() || value.ty.is_void() || value.ty.is_noreturn()) =>
                {
                    self.lazy_argument(scope, value, result, element)?
                }
                _ => self.pass_value(scope, value, element)?,
            });
        }
        Ok(if array.is_slice() {
            self.stack_array(span, array, &elements)
        } else {
            self.m.expr(span, array, ExprKind::ArrayLiteral(self.m.slice(&elements)))
        })
    }

    /// An argument for `...`.
    fn pass_untyped(&mut self, scope: Scope, value: Expr, is_d_style: bool) -> Checked<Expr> {
        let value = self.settle_alone(value)?;
        match value.ty.base_kind() {
            TypeKind::Basic(Basic::Void) | TypeKind::Function(_) => {
                fail!(self, value.span, "bad-variadic-argument", "this has no value to pass")
            }
            _ if !scope.module.is_runtime.get()
                && (self.needs_destructor(value.ty)? || self.needs_copier(value.ty)?) =>
            {
                fail!(
                    self,
                    value.span,
                    "bad-variadic-argument",
                    "a `{}` runs code when it is copied or destroyed, so it cannot be passed to `...`",
                    value.ty
                )
            }
            TypeKind::Array(..) if is_d_style => Ok(self.as_slice(value)),
            _ if is_d_style => self.pass_value(scope, value, value.ty),
            TypeKind::Basic(Basic::Float) => Ok(self.coerce(value, self.m.basic(Basic::Double))),
            TypeKind::Slice(element) if matches!(value.kind, ExprKind::String(_)) => {
                Ok(self.coerce(value, self.m.pointer_to(element)))
            }
            TypeKind::Slice(_) | TypeKind::Array(..) => fail!(
                self,
                value.span,
                "bad-variadic-argument",
                "a `{}` cannot be passed to a C variadic function",
                value.ty
            ),
            _ => Ok(self.promote(value)),
        }
    }

    /// A delegate of type `delegate` that evaluates `value` as a `result`.
    fn lazy_argument(&mut self, scope: Scope, value: Expr, result: Type, delegate: Type) -> Checked<Expr> {
        let span = value.span;
        if let ExprKind::Call(&Call {
            callee: Callee::Indirect(forwarded @ Expr(&ExprData { kind: ExprKind::Var(var), .. })),
            ..
        }) = value.kind
            && var.has(Storage::LAZY)
            && self.m.unqualified(value.ty) == self.m.unqualified(result)
        {
            return Ok(self.paint(forwarded, delegate));
        }
        let value = if result.is_void() {
            self.discard(value).map(|value| self.coerce(value, result))?
        } else {
            self.pass_value(scope, value, result)?
        };
        let stem = self.name("__dgliteral");
        let name = self.positional_name(scope.owner, stem, span);
        let signature = Signature { attributes: Storage::empty(), ..*delegate.signature().expect("it is a delegate") };
        let func = self.new_function(
            scope,
            span,
            name,
            FuncKind::Literal,
            signature,
            scope.function.map_or(Context::Unused, Context::Frame),
        );
        let statement = self.m.stmt(span, StmtKind::Return(Some(value)));
        self.define_body(func, self.simple_body(None, &[], statement));
        if !scope.is(ScopeFlags::UNEVALUATED) {
            self.capture_for_lazy(func, value);
        }
        Ok(self.m.expr(span, delegate, ExprKind::Delegate { func, this: None, is_virtual: false }))
    }
}
