//! Checking declarations whether or not anything uses them.

use std::path::Path;

use martite_diagnostics::Severity;

use crate::decl::members::Item;
use crate::prelude::*;

/// How much of a declaration is checked unasked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thoroughness {
    /// `static assert`s and the types of fields: the runtime's instances, and imported modules.
    Outline,
    Full,
}

impl Sema {
    pub(super) fn check_module(&mut self, module: Module) -> Checked<()> {
        let scope = self.module_scope(module)?;
        for warning in self.module_state(module).syntax.get().map_or(&[][..], |syntax| syntax.warnings) {
            self.warn(scope, warning.severity, warning.span, warning.name, warning.message.clone());
        }
        if module.is_c.get() {
            let imports = self.items_of(scope).into_iter().filter(|item| matches!(item, Item::Import(_)));
            imports.map(|import| self.check_item(import, Thoroughness::Full)).fold(Ok(()), Result::and)?;
            self.check_c_file(module);
            return Ok(());
        }
        let _ = self.attributes_of(module.into());
        // A mistake in one member does not stop the others from being checked.
        let _ = self.expand_all(scope);
        for item in self.items_of(scope) {
            let _ = self.check_item(item, Thoroughness::Full);
            let _ = self.verify_pending(0);
        }
        match self.main_of(module)? {
            Some(main) => self.add_entry_point(scope, main),
            None => Ok(()),
        }
    }

    pub(super) fn check_imported_module(&mut self, module: Module) -> Checked<()> {
        let scope = self.module_scope(module)?;
        if module.is_root.get() || module.is_runtime.get() {
            return Ok(());
        }
        self.expand_all(scope)?;
        let asserts = self.items_of(scope).into_iter().filter(|item| matches!(item, Item::StaticAssert(..)));
        asserts.into_iter().try_for_each(|item| self.check_item(item, Thoroughness::Outline))
    }

    pub(super) fn main_of(&mut self, module: Module) -> Checked<Option<Func>> {
        let (scope, name) = (self.module_scope(module)?, self.name("main"));
        let Some(Entity::Symbol(symbol @ (Symbol::Func(_) | Symbol::Overloads(_)))) =
            self.own_member(scope, name, false)?
        else {
            return Ok(None);
        };
        let mut functions = self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func);
        Ok(functions.find(|&func| func.is_d_main() && func.has_body && Symbol::from(func).module() == module))
    }

    /// The C `main` that starts the runtime.
    fn add_entry_point(&mut self, scope: Scope, main: Func) -> Checked<()> {
        let signature = *self.signature_type(main)?.signature().expect("`main` is a function");
        let takes_arguments = |param: &Param| {
            !param.is_lazy()
                && !param.is_reference()
                && param.ty.element().and_then(Type::element).is_some_and(|unit| unit.is(Basic::Char))
        };
        let result = signature.result;
        if signature.params.len() > 1
            || !signature.params.iter().all(takes_arguments)
            || signature.variadic != Variadic::None
        {
            fail!(self, main.span, "bad-main", "`main` takes either nothing or a `string[]`");
        }
        if !(result.is_void() || result.is(Basic::Int) || result.is_noreturn()) {
            fail!(self, main.span, "bad-main", "`main` returns `int`, `void` or `noreturn`, not `{result}`");
        }
        let name = self.name("_d_cmain");
        let object = self.object_module();
        if self.m.options.better_c || self.module_member(None, main.span, object, name)?.is_none() {
            return Ok(());
        }
        let source = self.add_generated_source(main.span, "mixin object._d_cmain!();".into())?;
        let decls = self.parser.parse_decls(source).map_err(|error| self.report_now(error))?;
        let known = self.items_of(scope).len();
        self.declare_members(scope, Attrs::NONE, decls);
        self.expand_all(scope)?;
        self.items_of(scope).into_iter().skip(known).try_for_each(|item| self.check_item(item, Thoroughness::Full))
    }

    pub(crate) fn check_members(&mut self, scope: Scope, thoroughness: Thoroughness) -> Checked<()> {
        let mut result = self.expand_all(scope);
        for item in self.items_of(scope) {
            if result.is_err() && self.is_speculating() {
                break;
            }
            result = result.and(self.check_item(item, thoroughness));
        }
        result
    }

    pub(crate) fn check_item(&mut self, item: Item, thoroughness: Thoroughness) -> Checked<()> {
        match item {
            Item::Symbol(symbol) => self.m.focus.set(symbol.span),
            Item::StaticAssert(assert) => self.m.focus.set(assert.1),
            Item::Pragma(pragma) => self.m.focus.set(pragma.1.span),
            _ => {}
        }
        match item {
            Item::Symbol(Symbol::Aggregate(aggregate)) => self.check_aggregate(aggregate, thoroughness),
            Item::Symbol(symbol @ (Symbol::Instance(_) | Symbol::Namespace(_))) => match self.member_scope(symbol)? {
                Some(scope) => self.check_members(scope, thoroughness),
                None => Ok(()),
            },
            Item::NamespaceBlock(&(scope, decl)) if thoroughness == Thoroughness::Full => {
                self.check_namespace_block(scope, decl)
            }
            Item::Symbol(symbol) if thoroughness == Thoroughness::Full => self.check_symbol(symbol),
            Item::StaticAssert(&(scope, span, assert, ref is_checked)) if !is_checked.get() => {
                self.check_static_assert(scope, span, assert).map(|()| is_checked.set(true))
            }
            Item::Pragma(&(scope, pragma, ref is_checked)) if !is_checked.replace(true) => {
                self.run_pragma(scope, pragma)
            }
            Item::Import(&(scope, span, module)) if thoroughness == Thoroughness::Full => {
                self.module_scope(module)?;
                let is_package = |path: &str| Path::new(path).file_stem().is_some_and(|stem| stem == "package");
                let has_modules =
                    self.module_state(module).children.borrow().values().any(|child| child.path.get().is_some());
                if has_modules && module.path.get().is_some_and(|path| !is_package(path)) {
                    fail!(
                        self,
                        span,
                        "duplicate-module",
                        "`{}` is a package, so its module must be a `package.d`",
                        module.qualified_name()
                    );
                }
                if module.has(Storage::DEPRECATED) && !scope.is_inside(Storage::DEPRECATED) {
                    let header = self.module_state(module).syntax.get().and_then(|syntax| syntax.header);
                    let mut text = format!("module `{}` is deprecated", module.qualified_name());
                    if let Some(message) = header.and_then(|header| {
                        crate::decl::attributes::Attrs::NONE.and(self.m, header.attrs).rest.deprecation
                    }) {
                        let inside = self.module_scope(module)?;
                        text = format!(
                            "{text}: {}",
                            self.evaluate_expr(inside, message).and_then(|value| self.evaluate_text(
                                inside,
                                message.span,
                                Operand::Value(value)
                            ))?
                        );
                    }
                    self.warn(scope, Severity::Deprecation, span, "deprecated", text);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_symbol(&mut self, symbol: Symbol) -> Checked<()> {
        match symbol {
            Symbol::Var(var) if var.is(VarFlags::DYNAMIC) => self.check_dynamic(var)?,
            Symbol::Var(var) => self.check_variable(var)?,
            // An instance's unittests wait until a root module adopts it.
            Symbol::Func(func) if func.kind == FuncKind::Unittest && func.instance().is_some() => return Ok(()),
            Symbol::Func(func) => {
                self.declared_signature(func)?;
                self.pending.push(Need::Body(func));
            }
            Symbol::Alias(alias) => drop(self.alias_target(alias)?),
            Symbol::Enum(declaration) => {
                self.enum_type(declaration)?;
                let members = self.enum_members(declaration)?;
                members
                    .iter()
                    .map(|&member| self.check_variable(member).and(self.attributes_of(member.into()).map(drop)))
                    .fold(Ok(()), Result::and)?;
            }
            Symbol::Template(_) => return self.check_rules(symbol),
            _ => return Ok(()),
        }
        self.check_rules(symbol)?;
        self.attributes_of(symbol).map(drop)
    }

    fn check_aggregate(&mut self, aggregate: Aggregate, thoroughness: Thoroughness) -> Checked<()> {
        if aggregate.is_opaque {
            return Ok(());
        }
        let scope = self.aggregate_scope(aggregate)?;
        self.bases(aggregate)?;
        let mut result = self.check_members(scope, thoroughness);
        if result.is_ok() {
            self.fields(aggregate)?;
        }
        if thoroughness == Thoroughness::Full && result.is_ok() {
            self.layout_of(aggregate)?;
            self.special_members(aggregate)?;
            if aggregate.is_reference() {
                result = self.check_class(aggregate);
            }
            self.attributes_of(aggregate.into())?;
            self.check_rules(aggregate.into())?;
        } else if thoroughness == Thoroughness::Full && aggregate.is_reference() && !self.is_speculating() {
            let _ = self.check_class(aggregate);
        }
        result
    }

    pub(crate) fn run_pragma(&mut self, scope: Scope, pragma: &'static ast::Pragma) -> Checked<()> {
        let module = self.module_state(self.modules.current_root.unwrap_or(scope.module));
        match pragma.name.as_str() {
            "msg" => return self.pragma_msg(scope, pragma),
            "lib" => {
                let library = self.pragma_text(scope, pragma)?;
                module.libraries.borrow_mut().push(library);
            }
            "LDC_no_moduleinfo" => module.omits_module_info.set(true),
            "linkerDirective" | "startaddress" | "LDC_no_typeinfo" | "LDC_profile_instr" | "LDC_allow_inline"
            | "LDC_never_inline" => {}
            name if crate::decl::attributes::is_declaration_pragma(name) => {
                fail!(self, pragma.span, "bad-pragma", "`pragma({name})` needs a declaration to apply to")
            }
            // One of LDC's or martite's own would have had an effect.
            name if !self.m.options.refuses_unknown_pragmas
                && !name.starts_with("LDC_")
                && !name.starts_with("Martite_") => {}
            name => fail!(self, pragma.span, "unknown-pragma", "`pragma({name})` is not known"),
        }
        Ok(())
    }
}
