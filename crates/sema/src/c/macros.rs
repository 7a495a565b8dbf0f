//! Macros as D sees them: a constant, another name for a declaration or a type, or else a function template.

use super::{C, Source, c};
use crate::prelude::*;

impl C<'_> {
    pub(super) fn declare_macro(&mut self, name: Name) -> Option<Entity> {
        let (site, scope) = (self.site, self.site.scope);
        let known = scope.table.borrow().get(self.m, name);
        if known.is_some() || !site.file.tried_macros.borrow_mut().insert(name) {
            return known;
        }
        let syntax = self.m.alloc(site.file.unit.parse_macro(name)?);
        let symbol = match (syntax.params, syntax.body) {
            (None, c::TypeOrExpr::Type(ty)) => {
                let ty = self.sema.attempt(|sema| sema.c_at(site).resolve(ty))?;
                self.macro_alias(name, syntax.span, Entity::Type(ty))
            }
            (None, c::TypeOrExpr::Expr(&c::Expr { kind: c::ExprKind::Name(entity), .. })) => {
                let target = Entity::Symbol(self.symbol(entity));
                self.macro_alias(name, syntax.span, target)
            }
            (None, c::TypeOrExpr::Expr(expr)) => match self.sema.attempt(|sema| sema.c_at(site).macro_value(expr)) {
                Some(Some(value)) => self.macro_constant(name, syntax.span, value),
                None if !matches!(expr.kind, c::ExprKind::Statements(_)) => return None,
                _ => self.macro_template(name, syntax)?,
            },
            _ => self.macro_template(name, syntax)?,
        };
        scope.bind(name, Entity::Symbol(symbol));
        Some(Entity::Symbol(symbol))
    }

    /// The value of an object-like macro, if that is a constant. Strings and characters have D's types.
    fn macro_value(&mut self, expr: &'static c::Expr) -> Checked<Option<Expr>> {
        let span = expr.span;
        Ok(match expr.kind {
            c::ExprKind::Character(byte) => Some(self.sema.int_expr(span, self.m.basic(Basic::Char), byte.into())),
            c::ExprKind::String(bytes, unit) => {
                let unit = self.basic(span, unit)?.basic().expect("a code unit has a basic type");
                let text = self.m.alloc(Text { bytes, is_committed: unit != Basic::Char, is_hex: false });
                Some(self.m.expr(span, self.m.string_of(unit), ExprKind::String(text)))
            }
            c::ExprKind::Statements(_) => None,
            _ => Some(self.value(expr)?).filter(|&value| is_constant(value)),
        })
    }

    fn macro_alias(&mut self, name: Name, span: Span, target: Entity) -> Symbol {
        let alias =
            self.sema.new_alias(Origin { scope: self.site.scope, attrs: Attrs::NONE }, name, span, AliasSyntax::C);
        self.sema.alias_state(alias).target.set(target);
        alias.into()
    }

    fn macro_constant(&mut self, name: Name, span: Span, value: Expr) -> Symbol {
        let var = Var::new(self.m, self.head(self.site, name, span), VarKind::Constant, Some(value.ty));
        let state = self.sema.attach_variable(var, Origin { scope: self.site.scope, attrs: Attrs::NONE }, VarSyntax::C);
        state.ty.set(value.ty);
        state.initializer.set(Some(value));
        var.into()
    }

    /// `auto name(T0, T1)(T0 a0, T1 a1)`, whose body is the macro's.
    fn macro_template(&mut self, name: Name, syntax: &'static c::Macro) -> Option<Symbol> {
        let list = |part: fn(usize) -> String| {
            (0..syntax.params.map_or(0, <[_]>::len)).map(part).collect::<Vec<_>>().join(", ")
        };
        let text = format!("auto {name}({})({}) {{}}", list(|at| format!("T{at}")), list(|at| format!("T{at} a{at}")));
        let source = self.m.sources.add_mixin(syntax.span, text).ok()?;
        let [ast::Decl { kind: ast::DeclKind::Template(outline), .. }] = self.sema.parser.parse_decls(source).ok()?
        else {
            return None;
        };
        let outline = self.m.alloc(ast::Template { span: syntax.span, ..**outline });
        let template = self.sema.new_template(Origin { scope: self.site.scope, attrs: Attrs::NONE }, outline, false);
        self.sema.c.sources.insert(template.into(), (self.site, Source::Macro(syntax)));
        Some(template.into())
    }

    pub(super) fn macro_body(&mut self, func: Func, syntax: &'static c::Macro) -> Checked<&'static Body> {
        let c::TypeOrExpr::Expr(expr) = syntax.body else { unreachable!("a macro for a type is an alias") };
        let function = self.enter_function(func);
        let params = self.sema.declare_parameters(self.site.scope, func)?;
        function.body.params.set(params);
        for (&entity, &var) in syntax.params.unwrap_or_default().iter().zip(params) {
            self.bind_parameter(function, entity, var);
        }
        let value = self.value(expr)?;
        self.sema.set_result(func, value.ty, false);
        // C's rules do not say what is safe to do with a pointer.
        if value.any(&mut |part| part.ty.pointee().is_some() || matches!(part.kind, ExprKind::Statements(_))) {
            self.sema.func_state(func).violated.update(|violated| violated | Storage::SAFE);
        }
        self.finish_body(syntax.span, vec![self.m.stmt(expr.span, StmtKind::Return(Some(value)))])
    }
}
