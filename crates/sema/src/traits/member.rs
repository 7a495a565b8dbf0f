//! Traits that list members, or reach them by name.

use super::{Answer, Query};
use crate::prelude::*;

impl Sema {
    pub(super) fn member_trait(&mut self, query: Query) -> Answer {
        let scope = query.scope.with(ScopeFlags::IGNORE_VISIBILITY);
        match query.name {
            "hasMember" => {
                let (owner, name) = self.owner_and_name(query)?;
                let found = self.has_member(scope.with(ScopeFlags::UNEVALUATED), query.span, owner, name)?;
                self.verdict(query, found)
            }
            "getMember" => {
                let (owner, name) = self.owner_and_name(query)?;
                if let Operand::Symbol(Symbol::Module(module)) = owner
                    && let Some(package) = self.listed_import(query, module, name)?
                {
                    return Ok(Some(self.entity_operand(package)));
                }
                let member = self.member(scope, query.span, owner, name)?;
                // Where only its visibility is asked, an object's integer constant is a value, which has none.
                if let (Operand::Value(_), Some(Symbol::Var(var))) = (owner, self.symbol_of(member)?)
                    && scope.is(ScopeFlags::IGNORE_VISIBILITY)
                    && !matches!(var.kind, VarKind::Field | VarKind::Constant)
                    && let Some(value) = self.known_value(var).filter(|value| value.as_int().is_some())
                {
                    return Ok(Some(Operand::Value(value)));
                }
                Ok(Some(member))
            }
            "getOverloads" | "getVirtualFunctions" | "getVirtualMethods" => self.list_overloads(query),
            "allMembers" | "derivedMembers" => {
                let (owner, mut names) = (self.only_symbol(query)?, Vec::new());
                self.list_member_names(query, owner, &mut names)?;
                let mut seen = FxHashSet::default();
                self.texts_answer(query, names.into_iter().filter(|&name| seen.insert(name)).map(Name::as_str))
            }
            "getUnitTests" => {
                let owner = self.only_symbol(query)?;
                let members = self.declared_members(owner)?.into_iter();
                self.sequence_answer(
                    members
                        .filter(|member| member.as_func().is_some_and(|func| func.kind == FuncKind::Unittest))
                        .map(Entity::Symbol),
                )
            }
            "getAliasThis" => {
                let [operand] = self.exactly(query)?;
                let aggregate =
                    self.symbol_of(operand)?.and_then(Symbol::as_aggregate).filter(|aggregate| !aggregate.is_opaque);
                let name = aggregate.map(|aggregate| self.alias_this_name(aggregate)).transpose()?.flatten();
                self.texts_answer(query, name.map(Name::as_str))
            }
            "child" => self.child(Query { scope, ..query }),
            _ => Ok(None),
        }
    }

    fn owner_and_name(&mut self, query: Query) -> Checked<(Operand, Name)> {
        let [owner, name] = self.exactly(query)?;
        self.text_argument(query, name).map(|text| (owner, self.name(&text)))
    }

    fn has_member(&mut self, scope: Scope, span: Span, owner: Operand, name: Name) -> Checked<bool> {
        let holder = self
            .symbol_of(owner)?
            .filter(|holder| !matches!(holder, Symbol::Aggregate(aggregate) if aggregate.is_opaque));
        if let Some(holder) = holder
            && self.find_declared(holder, name)?.is_some()
        {
            return Ok(true);
        }
        // Properties, `alias this` and `opDispatch` count too.
        let subjects = [
            Some(owner),
            if let Operand::Type(ty) = owner { Some(Operand::Value(self.placeholder(span, ty, true))) } else { None },
        ];
        Ok(subjects
            .into_iter()
            .flatten()
            .any(|subject| self.speculate(|sema| sema.try_member(scope, span, subject, name)).flatten().is_some()))
    }

    /// `allMembers` lists what a module imports, so `getMember` finds that too, though no dot would.
    fn listed_import(&mut self, query: Query, module: Module, name: Name) -> Checked<Option<Entity>> {
        if !self.is_module(module.into())
            || self.module_member(Some(query.scope.module), query.span, module, name)?.is_some()
        {
            return Ok(None);
        }
        let (object, scope) = (self.object_module(), self.module_scope(module)?);
        Ok(if name == object.name { Some(Entity::Symbol(object.into())) } else { self.imported_package(scope, name) })
    }

    fn list_overloads(&mut self, query: Query) -> Answer {
        let (scope, span) = (query.scope.with(ScopeFlags::IGNORE_VISIBILITY | ScopeFlags::UNEVALUATED), query.span);
        let (arguments, with_templates) = match query.arguments {
            [arguments @ .., flag] if arguments.len() == 2 && query.name == "getOverloads" => {
                let flag = self.to_value(scope, span, *flag)?;
                (arguments, self.evaluate(flag)?.as_int() != Some(0))
            }
            arguments => (arguments, false),
        };
        let (owner, name) = self.owner_and_name(Query { arguments, ..query })?;
        let declared = self.symbol_of(owner)?.map(|holder| self.find_member(holder, name)).transpose()?.flatten();
        let member = match declared {
            Some(entity) => self.entity_operand(entity),
            None if let Operand::Symbol(Symbol::Module(module)) = owner
                && self.listed_import(query, module, name)?.is_some() =>
            {
                return self.sequence_answer([]);
            }
            None => self.member(scope, span, owner, name)?,
        };
        let mut overloads = member.callable().map_or(Ok(Vec::new()), |callable| self.overloads(callable.symbol))?;
        if let Operand::Type(ty) = owner
            && let Some(interface) = ty.as_class().filter(|class| class.is_interface())
        {
            self.add_interface_overloads(interface, name, &mut overloads)?;
        }
        overloads.retain(|overload| match (overload.as_func(), query.name) {
            (None, _) => with_templates,
            (Some(func), "getVirtualMethods") => self.is_virtual(func),
            (Some(func), "getVirtualFunctions") => self.could_be_virtual(func),
            _ => true,
        });
        overloads.sort_by_key(|overload| overload.as_func().is_none());
        self.sequence_answer(overloads.into_iter().map(Entity::Symbol))
    }

    /// An interface has the overloads of all its bases, each signature once.
    fn add_interface_overloads(
        &mut self,
        interface: Aggregate,
        name: Name,
        overloads: &mut Vec<Symbol>,
    ) -> Checked<()> {
        self.bases(interface)?;
        for &base in interface.interfaces.get() {
            let Some(Entity::Symbol(symbol)) = self.find_member(base.into(), name)? else { continue };
            for func in self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func) {
                let ty = self.signature_type(func)?;
                if !overloads
                    .iter()
                    .filter_map(|known| known.as_func())
                    .any(|known| self.signature_type(known) == Ok(ty))
                {
                    overloads.push(func.into());
                }
            }
            self.add_interface_overloads(base, name, overloads)?;
        }
        Ok(())
    }

    fn list_member_names(&mut self, query: Query, owner: Symbol, names: &mut Vec<Name>) -> Checked<()> {
        match owner {
            Symbol::Module(module)
                if module.path.get().is_none()
                    && module.parent.is_none()
                    && self.module_state(module).imported_at.get().is_none() =>
            {
                return Ok(());
            }
            Symbol::Module(module) if module != self.object_module() && !module.is_c.get() => {
                names.push(self.name("object"))
            }
            Symbol::Aggregate(aggregate) if aggregate.is_opaque => return Ok(()),
            Symbol::Var(_) | Symbol::Func(_) | Symbol::Alias(_) | Symbol::Overloads(_) | Symbol::Template(_) => {
                return self.wrong_argument(query, "a symbol that has members");
            }
            _ => {}
        }
        let members = self.declared_members(owner)?;
        let mut imports = self.imported_packages(owner)?.into_iter().peekable();
        for member in members {
            let is_earlier = |import: &(Span, Name)| import.0.start < member.span.start;
            names.extend(std::iter::from_fn(|| imports.next_if(is_earlier)).map(|import| import.1));
            let is_imported = matches!(member, Symbol::Alias(alias) if matches!(self.alias_state(alias).syntax, AliasSyntax::Imported(_, Some(_))));
            names.extend(
                (!is_imported && (is_listed(member.name) || matches!(owner, Symbol::Enum(_)))).then_some(member.name),
            );
        }
        names.extend(imports.map(|import| import.1));
        if let Symbol::Module(module) = owner
            && module.is_c.get()
        {
            names.extend(self.c_macro_names(module));
        }
        let Symbol::Aggregate(aggregate) = owner else { return Ok(()) };
        // A union gains no members from its fields, whose types need not be complete yet.
        let is_special = |member: &Symbol| {
            member.as_func().is_some_and(|func| matches!(func.kind, FuncKind::Destructor | FuncKind::Postblit))
        };
        let may_gain = aggregate.kind != martite_model::AggregateKind::Union
            || self.declared_members(aggregate.into())?.iter().any(is_special);
        if may_gain && !self.is_incomplete(aggregate) && !self.aggregate_state(aggregate).special.is_running() {
            names.extend(
                self.special_members(aggregate)?.named.iter().map(|named| named.0).filter(|&name| is_listed(name)),
            );
        }
        if query.name == "allMembers" && aggregate.is_reference() {
            self.bases(aggregate)?;
            for &base in aggregate.base.get().iter().chain(aggregate.interfaces.get()) {
                self.list_member_names(query, base.into(), names)?;
            }
        }
        Ok(())
    }

    /// The first name of each module that `owner` imports whole, which counts as a member of a module.
    fn imported_packages(&mut self, owner: Symbol) -> Checked<Vec<(Span, Name)>> {
        let Symbol::Module(module) = owner else { return Ok(Vec::new()) };
        let scope = self.module_scope(module)?;
        let root_of = |item| {
            let crate::decl::members::Item::Import(&(_, span, imported)) = item else { return None };
            let table = scope.table.borrow();
            table
                .extra
                .as_ref()?
                .imports
                .iter()
                .find(|import| import.module == imported)
                .map(|import| (span, import.root.name))
        };
        Ok(self.items_of(scope).into_iter().filter_map(root_of).collect())
    }

    fn child(&mut self, query: Query) -> Answer {
        let [parent, member] = self.exactly(query)?;
        let Some(symbol) = member.callable().map(|callable| callable.symbol).or(self.symbol_of(member)?) else {
            return self.wrong_argument(query, "a symbol as its second argument");
        };
        match member.callable() {
            Some(callable) if !matches!(parent, Operand::Type(_)) => {
                let object = self.to_value(query.scope, query.span, parent)?;
                let receiver = Receiver::This(match object.ty.pointee() {
                    Some(pointee) => self.m.expr(query.span, pointee, ExprKind::Deref(object)),
                    None => object,
                });
                Ok(Some(self.callable_operand(Callable { receiver, ..callable })))
            }
            None if matches!(symbol, Symbol::Instance(_)) && !matches!(parent, Operand::Type(_)) => {
                let receiver = Receiver::This(self.to_value(query.scope, query.span, parent)?);
                self.bind_member(query.scope, query.span, receiver, Entity::Symbol(symbol)).map(Some)
            }
            _ => self.member(query.scope, query.span, parent, symbol.name).map(Some),
        }
    }
}

/// Of the compiler's own names, only those that a program can call are listed.
fn is_listed(name: Name) -> bool {
    !name.as_str().starts_with("__")
        || matches!(name.as_str(), "__ctor" | "__dtor" | "__xdtor" | "__postblit" | "__xpostblit")
}
