//! Expressions: names, literals, members and elements.

use super::symbol::{attributes_of, is_unsized};
use super::{C, c};
use crate::prelude::*;

impl C<'_> {
    /// The expression as an operand: no longer an array, a function or qualified.
    pub(super) fn value(&mut self, expr: &'static c::Expr) -> Checked<Expr> {
        let checked = self.expr(expr)?;
        self.refuse_register(checked, checked.ty.array_length().is_some())?;
        Ok(self.decay(checked))
    }

    pub(super) fn condition(&mut self, expr: &'static c::Expr) -> Checked<Expr> {
        let value = self.value(expr)?;
        self.truth(value)
    }

    pub(super) fn expr(&mut self, expr: &'static c::Expr) -> Checked<Expr> {
        use c::ExprKind::*;
        let span = expr.span;
        match expr.kind {
            Name(entity) => self.name(span, entity),
            Unbound(name) => {
                let operand = self.unbound(span, name)?;
                self.operand_expr(span, operand)
            }
            Integer(value, ty) => self.basic(span, ty).map(|ty| self.sema.int_expr(span, ty, value)),
            Character(byte) => Ok(self.promote(self.sema.int_expr(span, self.m.basic(Basic::Char), byte.into()))),
            Float(digits, ty) => self.float_literal(span, digits, ty),
            String(bytes, unit) => self.basic(span, unit).map(|unit| self.string(span, bytes, unit)),
            Unary(op, operand) => self.unary(span, op, operand),
            ComplexPart(is_imaginary, operand) => self.complex_part(span, is_imaginary, operand),
            Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.binary(span, op, left?, right?)
            }
            Assign(op, target, value) => self.assign(span, op, target, value),
            Conditional(condition, then, otherwise) => self.conditional(span, condition, then, otherwise),
            Comma(left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                Ok(self.sema.after(Some(left), right))
            }
            Cast(ty, operand) => {
                let (ty, value) = (self.resolve(ty)?, self.value(operand)?);
                self.cast(span, value, ty)
            }
            CompoundLiteral(ty, &init) => self.compound_literal(span, ty, init),
            Call(callee, arguments) => self.call(span, callee, arguments),
            Index(left, right) => self.index(span, left, right),
            Dot(base, name) => self.expr(base).and_then(|base| self.member(span, base, name)),
            Arrow(base, name) => {
                let base = self.value(base)?;
                let base = if base.ty.as_struct().is_some() { base } else { self.deref(span, base)? };
                self.member(span, base, name)
            }
            SizeOf(operand) => {
                let ty = match operand {
                    c::TypeOrExpr::Type(ty) => self.resolve(ty)?,
                    c::TypeOrExpr::Expr(operand) => self.type_of(operand)?,
                };
                let size = if ty.is_function() { 1 } else { self.size_of(span, ty)? };
                Ok(self.sema.size_expr(span, size))
            }
            AlignOf(operand) => self.alignment_of(operand).map(|align| self.sema.size_expr(span, align.into())),
            Generic(subject, associations) => self.select(subject, associations).and_then(|chosen| self.expr(chosen)),
            Statements(stmts) => self.statement_expr(span, stmts),
            LabelAddress(name) => self.label_address(span, name),
            VaArg(list, ty) => self.va_arg(span, list, ty),
            TypesCompatible(left, right) => {
                let (left, right) = (self.resolve(left)?, self.resolve(right)?);
                let answer = self.sema.are_compatible_in_c(self.m.unqualified(left), self.m.unqualified(right));
                Ok(self.sema.int_expr(span, self.m.int(), answer.into()))
            }
        }
    }

    fn name(&mut self, span: Span, entity: &'static c::Entity) -> Checked<Expr> {
        let symbol = self.symbol(entity);
        if let (c::EntityKind::Enumerator(tag), Symbol::Var(var)) = (entity.kind, symbol) {
            return self.enumerator(span, var, tag);
        }
        if symbol.as_var().is_some() {
            self.sema.check_usable(self.site.scope, span, symbol)?;
        }
        self.operand_expr(span, Operand::Symbol(symbol))
    }

    /// A name that the parser could not bind: one declared further on, imported, or built in.
    pub(super) fn unbound(&mut self, span: Span, name: Name) -> Checked<Operand> {
        let scope = self.home(false).0.scope;
        // Macros have had their turn, in the preprocessor.
        let is_macro = |operand: &Operand| matches!(*operand, Operand::Symbol(symbol) if self.site.file.tried_macros.borrow().contains(&name) && symbol.module() == scope.module);
        let declared = self.sema.lookup(scope, span, name)?.filter(|operand| !is_macro(operand));
        match declared {
            Some(Operand::Symbol(Symbol::Module(_))) | None => {
                self.builtin(span, name)?.ok_or_else(|| self.sema.undefined_name(span, name))
            }
            Some(operand) => Ok(operand),
        }
    }

    pub(super) fn operand_expr(&mut self, span: Span, operand: Operand) -> Checked<Expr> {
        match operand {
            Operand::Symbol(Symbol::Func(func)) => {
                let ty = self.sema.use_function(self.site.scope, span, func)?;
                let address = self.m.expr(span, self.m.pointer_to(ty), ExprKind::FunctionAddress(func));
                Ok(self.m.expr(span, ty, ExprKind::Deref(address)))
            }
            Operand::Symbol(Symbol::Var(var)) if var.kind != VarKind::Constant => {
                let is_provisional =
                    var.ty.get().is_some() && self.sema.var_state(var).is_some_and(|it| it.ty.is_running());
                if !is_provisional {
                    self.sema.type_of_variable(var)?;
                }
                Ok(self.sema.local_expr(span, var))
            }
            _ => self.sema.to_value(self.site.scope, span, operand),
        }
    }

    fn float_literal(&mut self, span: Span, digits: &'static str, written: c::BasicType) -> Checked<Expr> {
        let ty = self.basic(span, written)?;
        let basic = ty.basic().expect("a literal has a basic type");
        // Decimal digits are rounded once, straight to the literal's type.
        let exact = match basic.component() {
            Basic::Float => digits.parse().ok().map(Real::from_f32),
            Basic::Double => digits.parse().ok().map(Real::from_f64),
            _ => None,
        };
        let Some(value) = exact.or_else(|| Real::parse(digits)) else {
            fail!(self, span, "c-syntax", "this number is malformed")
        };
        let literal = self.float(span, ty, value);
        Ok(self.cast_to(literal, self.common_type(ty, ty)))
    }

    /// An array, with its terminator.
    pub(super) fn string(&self, span: Span, bytes: &'static [u8], unit: Type) -> Expr {
        let length = bytes.len() as u64 * 8 / u64::from(unit.basic().map_or(8, Basic::bits));
        let text = self.m.alloc(Text { bytes, is_committed: true, is_hex: false });
        self.m.expr(span, self.m.array_of(unit, length + 1), ExprKind::String(text))
    }

    /// A place that holds `value` until the function returns.
    pub(super) fn in_temporary(&mut self, value: Expr) -> Expr {
        let var = self.sema.temporary(self.site.scope, value.span, value.ty, Storage::empty());
        self.m.expr(value.span, value.ty, ExprKind::Construct(self.sema.local_expr(value.span, var), value))
    }

    fn compound_literal(&mut self, span: Span, written: &'static c::Type, init: c::Initializer) -> Checked<Expr> {
        let ty = self.resolve(written)?;
        let value = self.initializer(ty, is_unsized(written), init)?;
        if self.site.function.is_some() && !self.is_static {
            return Ok(self.in_temporary(value));
        }
        let value = self.constant(value)?;
        let var =
            Var::new(self.m, self.head(self.site, self.m.name("__literal"), span), VarKind::Global, Some(value.ty));
        var.add_storage(Storage::GSHARED);
        var.mark(VarFlags::TEMPORARY);
        let linking = Linking { kind: LinkingKind::Private, ..Linking::default() };
        let mangled_name = Some(self.private_name(var.into()));
        var.extras.set(Some(self.m.alloc(Extras { linking, mangled_name, ..Extras::default() })));
        let state = self.sema.attach_variable(var, Origin { scope: self.site.scope, attrs: Attrs::NONE }, VarSyntax::C);
        state.ty.set(value.ty);
        state.initializer.set(Some(value));
        Ok(self.sema.local_expr(span, var))
    }

    fn alignment_of(&mut self, operand: c::TypeOrExpr) -> Checked<u32> {
        let expr = match operand {
            c::TypeOrExpr::Type(ty) => return self.alignment(ty),
            c::TypeOrExpr::Expr(expr) => expr,
        };
        let ty = self.type_of(expr)?;
        let natural = self.sema.size_and_alignment(expr.span, ty)?.1;
        let declared = match expr.kind {
            c::ExprKind::Name(_) | c::ExprKind::Dot(..) | c::ExprKind::Arrow(..) => self.expr(expr)?.kind,
            _ => ExprKind::Null,
        };
        Ok(if let ExprKind::Var(var) | ExprKind::Field(_, var) = declared {
            var.extras().align.unwrap_or(natural)
        } else {
            natural
        })
    }

    /// `_Generic`. `long` and `long long` may be one type here, so the first that matches is chosen.
    pub(super) fn select(
        &mut self,
        subject: &'static c::Expr,
        associations: &'static [(Option<&'static c::Type>, &'static c::Expr)],
    ) -> Checked<&'static c::Expr> {
        let (subject_type, mut chosen, mut seen) = (self.value(subject)?.ty, None, Vec::new());
        for &(written, expr) in associations {
            let Some(written) = written else { continue };
            let ty = self.resolve(written)?;
            let has_twin =
                ty.innermost().pointee().is_some() || ty.is_integral() || ty.is(Basic::Real) || ty.is(Basic::Creal);
            if seen.contains(&ty) && !has_twin {
                fail!(self, subject.span, "bad-generic", "`_Generic` names the type `{ty}` twice");
            }
            seen.push(ty);
            chosen = chosen.or(self.sema.are_compatible_in_c(subject_type, ty).then_some(expr));
        }
        let default = associations.iter().find(|association| association.0.is_none()).map(|association| association.1);
        chosen
            .or(default)
            .ok_or_else(|| error!(self, subject.span, "bad-generic", "`_Generic` has nothing for a `{subject_type}`"))
    }

    pub(super) fn deref(&mut self, span: Span, pointer: Expr) -> Checked<Expr> {
        match pointer.ty.pointee() {
            Some(pointee) => Ok(self.m.expr(span, pointee, ExprKind::Deref(pointer))),
            None => fail!(self, span, "not-a-pointer", "this needs a pointer, not a `{}`", pointer.ty),
        }
    }

    fn index(&mut self, span: Span, left: &'static c::Expr, right: &'static c::Expr) -> Checked<Expr> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let (base, index) = if left.ty.is_integral() { (right, left) } else { (left, right) };
        self.refuse_register(base, base.ty.array_length().is_some())?;
        let pointer = match base.ty.lanes() {
            Some((lane, _)) => {
                let address = self.m.expr(span, self.m.pointer_to(base.ty), ExprKind::AddressOf(base));
                self.cast_to(address, self.m.pointer_to(lane))
            }
            None => self.decay(base),
        };
        let (Some(element), true) = (pointer.ty.pointee(), index.ty.is_integral()) else {
            fail!(self, span, "bad-index", "a `{}` cannot be indexed by a `{}`", base.ty, index.ty)
        };
        self.size_of(span, element)?;
        let index = self.cast_to(index, self.m.size_t());
        Ok(self.m.expr(span, element, ExprKind::Index(pointer, index)))
    }

    /// A `register` variable has no address.
    pub(super) fn refuse_register(&mut self, place: Expr, needs_address: bool) -> Checked<()> {
        match place.kind {
            _ if !needs_address => Ok(()),
            ExprKind::Field(base, _) | ExprKind::Paint(base) => self.refuse_register(base, true),
            ExprKind::Var(var)
                if let Some(&(_, super::Source::Entity(entity))) = self.sema.c.sources.get(&var.into())
                    && attributes_of(entity).0.contains(c::Flags::REGISTER) =>
            {
                fail!(self, place.span, "no-address", "`{}` is `register`, so it has no address", var.name)
            }
            _ => Ok(()),
        }
    }

    fn member(&mut self, span: Span, base: Expr, name: Name) -> Checked<Expr> {
        let ty = base.ty;
        let Some(aggregate) = ty.as_struct() else {
            let hint = if ty.pointee().is_some() { "; a pointer takes `->`" } else { "" };
            fail!(self, span, "no-member", "a `{ty}` has no field `{name}`{hint}")
        };
        self.size_of(span, ty)?;
        let scope = self.sema.aggregate_scope(aggregate)?;
        match self.sema.own_member(scope, name, false)? {
            Some(Entity::Symbol(Symbol::Var(field))) if field.kind == VarKind::Field => {
                let own = if ty.is_mutable() { field.ty() } else { self.constant_type(field.ty()) };
                Ok(self.m.expr(span, own, ExprKind::Field(base, field)))
            }
            _ => fail!(self, span, "no-member", "`{ty}` has no field `{name}`"),
        }
    }
}
