//! A C file as a module: what D sees in it, what is checked unasked, and what its object holds.

use martite_diagnostics::Severity;

use super::{C, c};
use crate::decl::members::Item;
use crate::prelude::*;

impl C<'_> {
    /// A tag is seen only where no ordinary identifier has its name. Macros wait until they are asked for.
    pub(super) fn declare_file(&mut self) {
        let (scope, unit) = (self.site.scope, self.site.file.unit);
        let mut symbols: Vec<Symbol> = unit.entities.iter().map(|entity| self.symbol(entity)).collect();
        symbols.extend(unit.tags.iter().map(|tag| self.tag_symbol(tag)));
        symbols.retain(|&symbol| {
            let is_new = scope.table.borrow().get(self.m, symbol.name).is_none();
            is_new && scope.table.borrow_mut().add(symbol).is_ok()
        });
        symbols.sort_by_key(|symbol| symbol.span);
        scope.members().expect("a module has members").extend(self.m, symbols.into_iter().map(Item::Symbol));
        scope.table.borrow_mut().extra().has_c_macros = true;
    }

    /// What system headers declare is checked only if it is used.
    pub(super) fn check_file(&mut self) {
        let unit = self.site.file.unit;
        for diagnostic in unit.diagnostics.iter().cloned() {
            match diagnostic.severity {
                Severity::Error => drop(self.sema.report_now(diagnostic)),
                severity => {
                    self.sema.warn(self.site.scope, severity, diagnostic.span, diagnostic.name, diagnostic.message)
                }
            }
        }
        for &item in &unit.items {
            let attrs = match item {
                c::Item::Declaration(_, declaration) => declaration.attrs,
                c::Item::Tag(tag) => tag.definition.get().map(|definition| definition.attrs).unwrap_or_default(),
                c::Item::StaticAssert(..) => c::Attributes::default(),
            };
            if !attrs.has(c::Flags::SYSTEM) {
                let _ = self.check_item(item);
                let _ = self.sema.verify_pending(0);
            }
        }
    }

    pub(super) fn check_item(&mut self, item: c::Item) -> Checked<()> {
        match item {
            c::Item::StaticAssert(condition, message) => {
                let value = self.condition(condition)?;
                if self.sema.evaluate(value)?.as_int() == Some(0) {
                    fail!(self, condition.span, "static-assert", "static assert failed: {message}");
                }
                Ok(())
            }
            c::Item::Tag(tag) => match self.tag_symbol(tag) {
                Symbol::Aggregate(aggregate) => self.sema.layout_of(aggregate).map(drop),
                other => self.sema.resolve_symbol(other).map(drop),
            },
            c::Item::Declaration(entity, declaration) => {
                self.check_redeclaration(entity, declaration)?;
                match self.symbol(entity) {
                    Symbol::Func(func) if declaration.body.is_some() => self.sema.verify_function(func),
                    Symbol::Func(func) => self.sema.declared_signature(func).map(drop),
                    Symbol::Var(var) if var.kind == VarKind::Global => self.sema.check_variable(var),
                    other => self.sema.resolve_symbol(other).map(drop),
                }
            }
        }
    }

    fn check_redeclaration(&mut self, entity: &'static c::Entity, declaration: &'static c::Declaration) -> Checked<()> {
        let all = entity.declarations();
        let earlier = &all[..all.iter().position(|&other| std::ptr::eq(other, declaration)).unwrap_or(0)];
        let Some(&first) = earlier.first() else { return Ok(()) };
        let defines =
            |it: &c::Declaration| it.init.is_some() || it.body.is_some() && !it.attrs.has(c::Flags::GNU_INLINE);
        let inherits_linkage =
            declaration.attrs.has(c::Flags::EXTERN) || matches!(entity.kind, c::EntityKind::Function);
        let (was_static, is_static) = (first.attrs.has(c::Flags::STATIC), declaration.attrs.has(c::Flags::STATIC));
        let (one, other) = (self.resolve(first.ty)?, self.resolve(declaration.ty)?);
        let problem = if defines(declaration) && earlier.iter().any(|&it| defines(it)) {
            "is defined twice"
        } else if was_static != is_static && (is_static || !inherits_linkage) {
            "is declared both with and without `static`"
        } else if !self.sema.are_compatible_in_c(one, other) {
            "is declared again with another type"
        } else {
            return Ok(());
        };
        Err(self.sema.report_lazily(move || {
            Diagnostic::error(declaration.span, "duplicate-declaration", format!("`{}` {problem}", entity.name))
                .with_note(first.span, "it is first declared here")
        }))
    }

    pub(super) fn definitions(&mut self) -> Checked<Vec<Symbol>> {
        let mut definitions = Vec::new();
        for entity in &self.site.file.unit.entities {
            let symbol = self.symbol(entity);
            let is_defined = match symbol {
                Symbol::Func(func) => func.has_body,
                Symbol::Var(var) => var.kind == VarKind::Global && !var.has(Storage::EXTERN),
                _ => false,
            };
            let linking = symbol.extras().linking;
            if is_defined && (linking.is_retained || matches!(linking.kind, LinkingKind::Usual | LinkingKind::Weak)) {
                symbol.as_func().map(|func| self.sema.declared_signature(func)).transpose()?;
                definitions.push(symbol);
            }
        }
        Ok(definitions)
    }
}
