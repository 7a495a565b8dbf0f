//! Rules for variables, fields and constants.

use ast::StorageClasses as Written;

use crate::prelude::*;

/// Whether a constant is a reference to an object that could be modified through it.
fn is_mutable_object(value: Expr) -> bool {
    matches!(value.kind, ExprKind::Object(_)) && value.ty.pointee().unwrap_or(value.ty).is_mutable()
}

impl Sema {
    pub(super) fn check_variable_rules(&mut self, var: Var) -> Checked<()> {
        let Some(&VarState { syntax: VarSyntax::Declared(syntax), .. }) = self.var_state(var) else { return Ok(()) };
        let (written, ty) = (syntax.prefix, var.ty());
        let owner = var.owner().and_then(Symbol::as_aggregate);
        let (is_field, is_bit_field) = (var.kind == VarKind::Field, syntax.bit_width.is_some());
        let is_public = matches!(var.visibility.get(), Visibility::Public | Visibility::Export);
        let is_scope_class = ty.as_class().is_some_and(|class| class.has(Storage::SCOPE));
        let is_literal =
            matches!(syntax.init, Some(ast::Initializer::Expr(ast::Expr { kind: ast::ExprKind::Function(_), .. })));
        let has_no_width = matches!(syntax.bit_width, Some(ast::Expr { kind: ast::ExprKind::Integer(0, _), .. }))
            && syntax.name.is_some();
        let misplaced = "misplaced-attribute";
        self.enforce(
            var.into(),
            &[
                (
                    written.intersects(Written::FINAL | Written::ABSTRACT | Written::OVERRIDE | Written::SYNCHRONIZED),
                    misplaced,
                    "is a variable, and cannot be `final`, `abstract`, `override` or `synchronized`",
                ),
                (
                    written.contains(Written::AUTO) && !written.contains(Written::REF) && syntax.ty.is_some(),
                    misplaced,
                    "has a type, so `auto` means nothing",
                ),
                (
                    written.contains(Written::SCOPE) && var.kind != VarKind::Local,
                    misplaced,
                    "is not a local, so it cannot be `scope`",
                ),
                (
                    is_scope_class && !var.has(Storage::SCOPE),
                    "scope-class",
                    "refers to a `scope` class, so it must be a `scope` local",
                ),
                (
                    is_field && owner.is_some_and(Aggregate::is_interface),
                    "misplaced-declaration",
                    "is a field, which an interface cannot have",
                ),
                (
                    is_field && is_public && owner.is_some_and(|class| class.has(Storage::SYNCHRONIZED)),
                    misplaced,
                    "is a field of a `synchronized` class, so it cannot be public",
                ),
                (
                    is_bit_field && (!is_field || !ty.is_integral()),
                    "bad-bit-field",
                    "has a width, so it must be a field of an integral type",
                ),
                (
                    var.kind == VarKind::Local && ty.has_inout() && !is_in_inout_function(var),
                    "misplaced-inout",
                    "can be `inout` only in a function that has an `inout` parameter",
                ),
                (
                    var.kind == VarKind::Local
                        && syntax.init.is_none()
                        && ty.array_length().is_some_and(|length| length > 0)
                        && ty.innermost().is_void(),
                    "no-default-value",
                    "is an array of `void`, which has no default value",
                ),
                (
                    var.has(Storage::EXTERN) && syntax.init.is_some(),
                    "bad-initializer",
                    "is `extern`, so its value is given elsewhere",
                ),
                (
                    written.contains(Written::RETURN) && var.kind != VarKind::Local,
                    misplaced,
                    "is not a parameter, so it cannot be `return`",
                ),
                (has_no_width, "bad-bit-field", "has a name, so it needs at least one bit"),
                (
                    is_field && is_literal && matches!(ty.kind, TypeKind::Delegate(_)),
                    "bad-initializer",
                    "is a field, so it cannot start as a delegate literal",
                ),
                (
                    ty.signature().is_some_and(|it| !it.returns_ref() && super::function::is_opaque(it.result)),
                    "opaque-by-value",
                    "would return an opaque type by value",
                ),
                (owner.is_some() && var.name == self.names.constructor, "reserved-name", "is the name of constructors"),
            ],
        )?;
        if let (TypeKind::Assoc { key, .. }, Some(origin)) =
            (ty.kind, self.origin(var.into()).filter(|_| syntax.ty.is_some()))
        {
            self.check_key(origin.scope, var.span, key)?;
        }
        if var.kind == VarKind::Local {
            return Ok(());
        }
        let value = self.var_state(var).and_then(|state| state.initializer.get()).flatten();
        let is_object = value.is_some_and(|value| {
            value.any(&mut |part| {
                matches!(part.kind, ExprKind::Object(_))
                    && part.ty.pointee().is_none_or(|it| it.is_mutable() || it.as_struct().is_some())
            })
        });
        let is_in_cpp = var.linkage.get() == Linkage::Cpp
            && var.kind == VarKind::Global
            && !var.has(Storage::GSHARED | Storage::EXTERN)
            && ty.is_mutable();
        self.enforce(
            var.into(),
            &[
                (
                    var.is_thread_local() && value.is_some_and(is_mutable_object),
                    "shared-initializer",
                    "is thread-local, so it cannot start as one mutable object; use `static this()`",
                ),
                (
                    var.kind == VarKind::Constant && is_object,
                    "object-as-constant",
                    "cannot be an `enum`, because it refers to an object; use `static immutable`",
                ),
                (
                    is_in_cpp && !matches!(var.owner(), Some(Symbol::Func(_))),
                    "no-cpp-mangling",
                    "is a C++ global, so it must be `__gshared`",
                ),
            ],
        )
    }
}

pub(crate) fn is_in_inout_function(var: Var) -> bool {
    let mut around = var.ancestors().filter_map(Symbol::as_func);
    around.any(|func| func.ty.get().and_then(Type::signature).is_none_or(Signature::takes_inout))
}
