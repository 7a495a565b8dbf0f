//! What makes a program invalid without changing what valid programs mean. The runtime is known to keep these rules.

mod aggregate;
pub(crate) mod cpp;
mod edition;
mod effect;
mod format;
mod function;
mod key;
mod overriding;
mod template;
mod variable;

pub(crate) use variable::is_in_inout_function;

use martite_diagnostics::Severity;

use crate::decl::members::Item;
use crate::prelude::*;

/// A rule: whether it is broken, its name, and what the message says of the declaration.
type Rule = (bool, &'static str, &'static str);

impl Sema {
    /// Holds a declaration, whose type is known, to the rules of its kind.
    pub(crate) fn check_rules(&mut self, symbol: Symbol) -> Checked<()> {
        let Some(origin) = self.origin(symbol).filter(|origin| !origin.scope.module.is_runtime.get()) else {
            return Ok(());
        };
        let own = match symbol {
            Symbol::Func(func) => self.check_function_rules(func),
            Symbol::Var(var) => self.check_variable_rules(var),
            Symbol::Aggregate(aggregate) => self.check_aggregate_rules(aggregate),
            Symbol::Template(template) => self.check_template_rules(template),
            Symbol::Enum(_) => {
                let is_reserved = self.has_core_attribute(symbol, "mustuse")?;
                self.enforce(
                    symbol,
                    &[(is_reserved, "misplaced-attribute", "is an enum, and `@mustuse` is for structs and unions")],
                )
            }
            _ => Ok(()),
        };
        let home = origin.scope.home();
        let is_stranger =
            |package: Module| home.module != package && !home.module.ancestors().any(|outer| outer == package.into());
        let is_misplaced =
            matches!(symbol.visibility.get(), Visibility::Package(Some(package)) if is_stranger(package));
        let is_property = matches!(symbol.name.as_str(), "sizeof" | "alignof" | "mangleof")
            && (symbol.as_aggregate().is_some_and(Aggregate::is_reference)
                || symbol.owner().and_then(Symbol::as_aggregate).is_some());
        own.and(self.enforce(
            symbol,
            &[
                (is_misplaced, "misplaced-attribute", "is visible to a package that its module is not in"),
                (is_property, "reserved-name", "is a property of every type, which cannot be redefined"),
            ],
        ))
        .and(self.check_imported_namesake(home, symbol))
        .and(self.check_namesakes(home, symbol))
        .and_then(|()| if matches!(symbol, Symbol::Template(_)) { Ok(()) } else { self.check_abi_tags(symbol) })
    }

    fn enforce(&mut self, symbol: Symbol, rules: &[Rule]) -> Checked<()> {
        match rules.iter().find(|rule| rule.0) {
            Some(&(_, name, text)) => Err(self.error(symbol.span, name, move || format!("`{symbol}` {text}"))),
            None => Ok(()),
        }
    }

    fn deprecate(&mut self, symbol: Symbol, rules: &[Rule]) {
        if let Some((&(_, name, text), origin)) = rules.iter().find(|rule| rule.0).zip(self.origin(symbol)) {
            self.warn(origin.scope, Severity::Deprecation, symbol.span, name, format!("`{symbol}` {text}"));
        }
    }

    /// Only functions and templates can share a name, and no two definitions can share a signature too.
    fn check_namesakes(&mut self, scope: Scope, symbol: Symbol) -> Checked<()> {
        let Some(Entity::Symbol(Symbol::Overloads(set))) = scope.table.borrow().get(self.m, symbol.name) else {
            return Ok(());
        };
        for &earlier in set.members.iter().take_while(|&&member| member != symbol) {
            let clashes = match (earlier, symbol) {
                (Symbol::Func(_), Symbol::Func(_)) if matches!(scope.kind, ScopeKind::Local) => true,
                (Symbol::Func(one), Symbol::Func(other)) => self.is_redefinition(one, other)?,
                (Symbol::Template(_), Symbol::Template(_)) => matches!(scope.kind, ScopeKind::Local),
                (Symbol::Template(_), Symbol::Alias(_))
                    if self.is_selective_import(Entity::Symbol(symbol))
                        && self.resolve_symbol(symbol)? != Entity::Symbol(earlier) =>
                {
                    true
                }
                (Symbol::Alias(_), _) | (_, Symbol::Alias(_)) => {
                    let is_imported = |member| matches!(member, Symbol::Alias(alias) if !matches!(self.alias_state(alias).syntax, AliasSyntax::Declared(_)));
                    let may_repeat = is_imported(earlier) || is_imported(symbol);
                    let (one, other) = (self.resolve_symbol(earlier)?, self.resolve_symbol(symbol)?);
                    !(may_repeat && one == other)
                        && [one, other].iter().any(|&target| self.entity_operand(target).callable().is_none())
                }
                _ => false,
            };
            if clashes {
                let error =
                    Diagnostic::error(symbol.span, "duplicate-declaration", format!("`{symbol}` is declared twice"))
                        .with_note(earlier.span, "the other declaration is here");
                return Err(match self.resolve_symbol(symbol)? {
                    Entity::Symbol(target) if target != symbol => {
                        self.report_now(error.with_note(target.span, "the alias stands for this, which is no overload"))
                    }
                    _ => self.report_now(error),
                });
            }
        }
        Ok(())
    }

    fn is_redefinition(&mut self, one: Func, other: Func) -> Checked<bool> {
        if !(one.has_body && other.has_body && matches!(one.kind, FuncKind::Plain | FuncKind::Postblit))
            || one.context.get() != other.context.get()
        {
            return Ok(false);
        }
        let (own, theirs) = (self.declared_signature(one)?, self.declared_signature(other)?);
        let written = |func: Func| func.signature().attributes - func.inferred.get() - Storage::DECORATION;
        let has_one_name = own.linkage == Linkage::C
            && theirs.linkage == Linkage::C
            && matches!(one.parent, Some(Symbol::Module(_)))
            && one.extras().mangled_name == other.extras().mangled_name;
        Ok(has_one_name
            || (own.params, own.variadic, own.this, own.linkage)
                == (theirs.params, theirs.variadic, theirs.this, theirs.linkage)
                && written(one) == written(other))
    }

    /// An import declares the first name of its module's path.
    fn check_imported_namesake(&mut self, scope: Scope, symbol: Symbol) -> Checked<()> {
        let imported = scope
            .table
            .borrow()
            .extra
            .as_ref()
            .and_then(|extra| extra.imports.iter().find(|it| it.root.name == symbol.name).map(|it| it.module));
        let Some(imported) =
            imported.filter(|&imported| self.resolve_symbol(symbol) != Ok(Entity::Symbol(imported.into())))
        else {
            return Ok(());
        };
        let error = Diagnostic::error(
            symbol.span,
            "duplicate-declaration",
            format!("`{symbol}` has the name of an imported module or package"),
        );
        let site = self.items_of(scope).into_iter().find_map(|item| match item {
            Item::Import(&(_, span, module)) if module == imported => Some(span),
            _ => None,
        });
        Err(self.report_now(site.into_iter().fold(error, |error, site| error.with_note(site, "it is imported here"))))
    }
}
