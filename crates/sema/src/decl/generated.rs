//! The bodies of functions that have no source.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) enum Generated {
    /// Whoever makes the function gives it its body: a `lazy` argument, or a `foreach` body.
    Given,
    FieldDestructor,
    FieldPostblit,
    /// Calls these methods in order.
    Calls(&'static [Func]),
    Assign,
    CopyConstructor,
    MoveConstructor,
    Equals,
    Compare,
    Hash,
    /// Passes its arguments to a literal, whose type it adapts.
    Forward(Func),
}

/// The function being generated.
struct Draft {
    scope: Scope,
    span: Span,
    this: Option<Expr>,
    params: Vec<Expr>,
    statements: Vec<Stmt>,
}

impl Draft {
    fn this(&self) -> Expr {
        self.this.expect("the generated function is a method")
    }
}

impl Sema {
    pub(super) fn generate_body(&mut self, func: Func, generated: Generated) -> Checked<&'static Body> {
        let (scope, span) = (self.func_state(func).origin.scope.enter_generated(self.m, func), func.span);
        let (this, params) = (self.declare_this(scope, func), self.declare_parameters(scope, func)?);
        let as_expr = |&var: &Var| self.local_expr(span, var);
        let mut draft = Draft {
            scope,
            span,
            this: this.as_ref().map(as_expr),
            params: params.iter().map(as_expr).collect(),
            statements: Vec::new(),
        };
        let result = match generated {
            Generated::Given => {
                fail!(self, span, "circular-reference", "this code is needed before it has been checked")
            }
            _ if func.has(Storage::DISABLE) => None,
            Generated::FieldDestructor | Generated::FieldPostblit => {
                self.field_lifetimes(&mut draft, generated).map(|()| None)?
            }
            Generated::Calls(methods) => {
                for &method in methods {
                    self.use_function(scope, span, method)?;
                    self.emit(&mut draft.statements, self.direct_call(span, method, draft.this, &[]));
                }
                None
            }
            Generated::Assign => Some(self.generate_assignment(&mut draft, params[0])?),
            Generated::CopyConstructor => self.generate_copy(&mut draft).map(|()| None)?,
            Generated::MoveConstructor => self.generate_move(&mut draft, params[0]).map(|()| None)?,
            Generated::Equals => Some(self.binary(scope, span, ast::BinaryOp::Equal, draft.this(), draft.params[0])?),
            Generated::Compare => Some(self.call_method(scope, span, draft.this(), "opCmp", None, &draft.params)?),
            Generated::Hash => Some(self.generate_hash(&draft)?),
            Generated::Forward(target) => Some(self.generate_forward(&draft, target, params)?),
        };
        if let Some(result) = result {
            let ty = func.signature().result;
            let result = if ty.is_void() || func.signature().returns_ref() { result } else { self.coerce(result, ty) };
            let result = if ty.is_void() { self.m.expr(span, ty, ExprKind::Cast(result)) } else { result };
            draft.statements.push(self.m.stmt(span, StmtKind::Return(Some(result))));
        }
        let statement = self.m.stmt(span, StmtKind::Block(self.m.slice(&draft.statements)));
        Ok(self.m.alloc(self.simple_body(this, params, statement)))
    }

    pub(crate) fn simple_body(&self, this: Option<Var>, params: &'static [Var], statement: Stmt) -> Body {
        Body {
            this,
            params,
            variadic: None,
            statement,
            named_result: None,
            epilogue: None,
            result: None,
            label_count: 0,
            end: statement.span,
        }
    }

    fn emit(&self, statements: &mut Vec<Stmt>, expr: Expr) {
        statements.push(self.m.stmt(expr.span, StmtKind::Expr(expr)));
    }

    fn own_fields(&mut self, value: Expr) -> Checked<&'static [Var]> {
        self.fields(value.ty.aggregate().expect("members are generated for aggregates"))
    }

    fn field_lifetimes(&mut self, draft: &mut Draft, generated: Generated) -> Checked<()> {
        let (span, is_destructor) = (draft.span, matches!(generated, Generated::FieldDestructor));
        for &field in self.own_fields(draft.this())?.iter().filter(|field| !field.is(VarFlags::IN_UNION)) {
            let Some(special) = self.special_of(field.ty())? else { continue };
            let place = self.field_expr(span, draft.this(), field);
            let destroy = special.destructor.map(|_| self.m.expr(span, self.m.void(), ExprKind::Destroy(place)));
            if is_destructor {
                destroy.into_iter().for_each(|destroy| self.emit(&mut draft.statements, destroy));
            } else if special.postblit.is_some() {
                self.emit(&mut draft.statements, self.m.expr(span, self.m.void(), ExprKind::Postblit(place)));
                // The copy is complete, so it is destroyed if a later field's postblit throws.
                if let Some(destroy) = destroy.filter(|_| !self.m.options.better_c) {
                    let guard = self.m.stmt(span, StmtKind::Guard(GuardKind::Failure, self.expr_stmt(destroy)));
                    draft.statements.push(self.exempt_from_attributes(guard));
                }
            }
        }
        if is_destructor {
            draft.statements.reverse();
        }
        Ok(())
    }

    fn generate_assignment(&mut self, draft: &mut Draft, source: Var) -> Checked<Expr> {
        let (scope, span, this, ty) = (draft.scope, draft.span, draft.this(), source.ty());
        let assign_bits =
            |sema: &Self, target: Expr, value: Expr| sema.m.expr(span, ty, ExprKind::Assign(target, value));
        if self.needs_destructor(ty)? {
            // The old value changes places with the parameter, and ends with it.
            let old = self.temporary(scope, span, ty, Storage::empty());
            old.mark(VarFlags::NO_DESTROY);
            draft.statements.push(self.m.stmt(span, StmtKind::Declare(old, Some(this))));
            self.emit(&mut draft.statements, assign_bits(self, this, draft.params[0]));
            self.emit(&mut draft.statements, assign_bits(self, draft.params[0], self.local_expr(span, old)));
        } else if self.needs_copier(ty)? {
            self.emit(&mut draft.statements, assign_bits(self, this, draft.params[0]));
        } else {
            for &field in self.layout_of(ty.as_struct().expect("only structs are assigned"))?.fields {
                let (target, value) =
                    (self.field_expr(span, this, field), self.field_expr(span, draft.params[0], field));
                let assignment = if field.is(VarFlags::IN_UNION) {
                    self.m.expr(span, target.ty, ExprKind::Assign(target, value))
                } else {
                    self.assign(scope, span, target, value)?
                };
                self.emit(&mut draft.statements, assignment);
            }
        }
        Ok(this)
    }

    fn generate_copy(&mut self, draft: &mut Draft) -> Checked<()> {
        for &field in self.own_fields(draft.this())? {
            let (target, value) =
                (self.field_expr(draft.span, draft.this(), field), self.field_expr(draft.span, draft.params[0], field));
            let value =
                if field.is(VarFlags::IN_UNION) { value } else { self.pass_value(draft.scope, value, target.ty)? };
            self.emit(&mut draft.statements, self.m.expr(draft.span, target.ty, ExprKind::Construct(target, value)));
        }
        Ok(())
    }

    /// Each field is moved, so the source as a whole has nothing left to destroy.
    fn generate_move(&mut self, draft: &mut Draft, source: Var) -> Checked<()> {
        source.mark(VarFlags::NO_DESTROY);
        for &field in self.own_fields(draft.this())? {
            let [target, from] = [draft.this(), draft.params[0]].map(|whole| self.field_expr(draft.span, whole, field));
            let moved = self.m.expr(draft.span, from.ty, ExprKind::Move(from));
            let value = if field.is(VarFlags::IN_UNION) {
                moved
            } else {
                self.move_constructed(draft.scope, moved, target.ty)?
            };
            self.emit(&mut draft.statements, self.m.expr(draft.span, target.ty, ExprKind::Construct(target, value)));
            if matches!(value.kind, ExprKind::Move(_)) && self.needs_destructor(from.ty)? {
                // The caller still destroys what it gave with `__rvalue`.
                let blank = self.init_expr(draft.span, from.ty)?;
                self.emit(&mut draft.statements, self.m.expr(draft.span, from.ty, ExprKind::Construct(from, blank)));
            }
        }
        Ok(())
    }

    /// `h = h * 33 + typeid(field).getHash(&field)` over the fields.
    fn generate_hash(&mut self, draft: &Draft) -> Checked<Expr> {
        let (scope, span, size) = (draft.scope, draft.span, self.m.size_t());
        let mut hash = self.size_expr(span, 0);
        for &field in self.own_fields(draft.params[0])?.iter().filter(|field| field.bit_field.get().is_none()) {
            let place = self.field_expr(span, draft.params[0], field);
            let address =
                self.m.expr(span, self.m.pointer_to(self.m.const_of(self.m.void())), ExprKind::AddressOf(place));
            let type_info = self.type_info_expr(span, self.m.unqualified(place.ty))?;
            let part = self.call_method(scope, span, type_info, "getHash", None, &[address])?;
            let scaled = self.m.expr(span, size, ExprKind::Binary(BinaryOp::Multiply, hash, self.size_expr(span, 33)));
            hash = self.m.expr(span, size, ExprKind::Binary(BinaryOp::Add, scaled, part));
        }
        Ok(hash)
    }

    fn generate_forward(&mut self, draft: &Draft, target: Func, params: &[Var]) -> Checked<Expr> {
        self.use_function(draft.scope, draft.span, target)?;
        let mut arguments = Vec::new();
        for (&var, param) in params.iter().zip(target.signature().params) {
            var.mark(VarFlags::NO_DESTROY);
            let value = if param.is_lazy() {
                self.m.expr(draft.span, self.lazy_type(param.ty), ExprKind::Var(var))
            } else {
                self.local_expr(draft.span, var)
            };
            arguments.push(value);
        }
        Ok(self.direct_call(draft.span, target, None, &arguments))
    }
}
