//! Traits of declarations of any kind.

use super::{Answer, Query};
use crate::decl::past_mixins;
use crate::prelude::*;

fn has_storage(symbol: Symbol, storage: Storage) -> bool {
    symbol.as_var().is_some_and(|var| var.has(storage) && !var.is(VarFlags::THIS))
}

impl Sema {
    pub(super) fn symbol_trait(&mut self, query: Query) -> Answer {
        let test: fn(&mut Sema, Symbol) -> Checked<bool> = match query.name {
            "isRef" => |_, symbol| Ok(has_storage(symbol, Storage::REF)),
            "isOut" => |_, symbol| Ok(has_storage(symbol, Storage::OUT)),
            "isLazy" => |_, symbol| Ok(has_storage(symbol, Storage::LAZY)),
            "isDeprecated"
                if let [Operand::Type(ty)] = query.arguments
                    && let TypeKind::Basic(basic) = ty.kind =>
            {
                return self.verdict(query, basic.is_complex() || basic.is_imaginary());
            }
            "isDeprecated" => |_, symbol| Ok(symbol.has(Storage::DEPRECATED)),
            "isDisabled" => {
                |_, symbol| Ok(symbol.has(Storage::DISABLE) && matches!(symbol, Symbol::Func(_) | Symbol::Var(_)))
            }
            "isFuture" => |_, symbol| Ok(symbol.has(Storage::FUTURE)),
            "isModule" => |sema, symbol| Ok(sema.is_module(symbol)),
            "isPackage" => |sema, symbol| Ok(sema.is_package(symbol)),
            "isNested" => self.only_symbol(query).map(|_| Self::is_nested)?,
            "isBitfield" => {
                |sema, symbol| Ok(sema.placed_field(symbol)?.is_some_and(|field| field.bit_field.get().is_some()))
            }
            "isOverlapped" => {
                |sema, symbol| Ok(sema.placed_field(symbol)?.is_some_and(|field| field.is(VarFlags::OVERLAPPED)))
            }
            "isTemplate" => return self.verdict_on_each(query, Self::names_template),
            _ => return self.symbol_property(query),
        };
        self.verdict_on_each(query, |sema, argument| {
            sema.symbol_of(argument)?.map_or(Ok(false), |symbol| test(sema, symbol))
        })
    }

    fn names_template(&mut self, operand: Operand) -> Checked<bool> {
        let overloads = match operand.callable() {
            Some(Callable { symbol, explicit: None, .. }) => self.overloads(symbol)?,
            _ => self.symbol_of(operand)?.into_iter().collect(),
        };
        Ok(overloads.iter().any(|symbol| matches!(symbol, Symbol::Template(_))))
    }

    pub(super) fn is_module(&mut self, symbol: Symbol) -> bool {
        let Symbol::Module(module) = symbol else { return false };
        module.path.get().is_some() || self.attempt(|sema| sema.module_scope(module)).is_some()
    }

    pub(crate) fn is_package(&mut self, symbol: Symbol) -> bool {
        let Symbol::Module(module) = symbol else { return false };
        !self.is_module(symbol)
            || module
                .path
                .get()
                .is_some_and(|path| std::path::Path::new(path).file_stem().is_some_and(|stem| stem == "package"))
    }

    /// A second handle on a package, with the same members, that stands for its `package.d`.
    pub(crate) fn package_source(&mut self, package: Module) -> Module {
        let state = self.module_state(package);
        state.as_source.get().unwrap_or_else(|| {
            let source = Module(self.m.alloc(ModuleData {
                head: Head::new(self.m, package.name, package.span, package.parent),
                path: package.path.clone(),
                is_root: package.is_root.clone(),
                is_c: package.is_c.clone(),
                is_runtime: package.is_runtime.clone(),
            }));
            self.set_state(source, State::Module(state));
            state.as_source.set(Some(source));
            source
        })
    }

    pub(crate) fn is_spelt_as_module(&mut self, module: Module) -> bool {
        let state = self.module_state(module);
        state.as_source.get() == Some(module) || state.imported_at.get().is_some() && !self.is_package(module.into())
    }

    fn is_nested(&mut self, symbol: Symbol) -> Checked<bool> {
        match symbol {
            Symbol::Aggregate(aggregate) => {
                Ok(!aggregate.is_opaque && self.aggregate_context(aggregate)? != Context::None)
            }
            Symbol::Func(func) => Ok(matches!(func.context.get(), Context::Frame(_) | Context::Unused)),
            _ => Ok(false),
        }
    }

    /// The field, once its aggregate has a layout.
    fn placed_field(&mut self, symbol: Symbol) -> Checked<Option<Var>> {
        match (symbol, symbol.owner()) {
            (Symbol::Var(field), Some(Symbol::Aggregate(aggregate))) if field.kind == VarKind::Field => {
                self.layout(aggregate).map(|_| Some(field))
            }
            _ => Ok(None),
        }
    }

    fn symbol_property(&mut self, query: Query) -> Answer {
        match (query.name, query.arguments) {
            ("isSame", _) => self
                .exactly(query)
                .and_then(|[left, right]| self.is_same(query, left, right))
                .and_then(|same| self.verdict(query, same)),
            ("identifier", [Operand::Type(ty)]) if let TypeKind::Tuple(&[Param { name, .. }, ..]) = ty.kind => {
                match name {
                    Some(name) => self.text_answer(query, name.as_str()),
                    None => self.wrong_argument(query, "a parameter that has a name"),
                }
            }
            ("identifier", _) => {
                self.only_symbol(query).and_then(|symbol| self.text_answer(query, symbol.name.as_str()))
            }
            ("fullyQualifiedName", [Operand::Type(ty)])
                if ty.as_enum().is_none() && ty.aggregate().is_none() || !ty.qualifiers.is_empty() =>
            {
                self.text_answer(query, &ty.qualified().to_string())
            }
            ("fullyQualifiedName", _) => {
                self.only_symbol(query).and_then(|symbol| self.text_answer(query, &symbol.qualified().to_string()))
            }
            ("parent", _)
                if let Symbol::Aggregate(inner) = self.only_symbol(query)?
                    && let Some(Symbol::Instance(instance)) = inner.parent
                    && let Some(Symbol::Aggregate(outer)) = instance.template.parent
                    && instance.name == inner.name
                    && self.is_nested(inner.into())? =>
            {
                Ok(Some(Operand::Type(outer.ty())))
            }
            ("parent", _) => match self.only_symbol(query)?.parent.map(past_mixins) {
                // A generic literal can call itself with other types.
                Some(parent @ Symbol::Func(func))
                    if self.is_literal(func)
                        && let Some(instance) = self.instance_of(Entity::Symbol(parent)) =>
                {
                    Ok(Some(Operand::Symbol(instance.template.into())))
                }
                Some(Symbol::Instance(parent)) if !self.instance_state(parent).expanded.is_running() => {
                    self.instance_entity(parent).map(|parent| Some(self.entity_operand(parent)))
                }
                Some(Symbol::Module(parent))
                    if !matches!(self.only_symbol(query)?, Symbol::Module(_)) && self.is_package(parent.into()) =>
                {
                    Ok(Some(Operand::Symbol(self.package_source(parent).into())))
                }
                Some(parent) => self.resolve_symbol(parent).map(|parent| Some(self.entity_operand(parent))),
                None => self.wrong_argument(query, "a symbol that has a parent"),
            },
            ("getAttributes", [Operand::Type(ty)]) if let TypeKind::Tuple(&[Param { attributes, .. }]) = ty.kind => {
                Ok(Some(Operand::Sequence(attributes.map_or(Ok(&[][..]), |key| self.parameter_attributes(key))?)))
            }
            ("getAttributes", [Operand::Type(ty)]) if ty.aggregate().is_none() && ty.as_enum().is_none() => {
                self.sequence_answer([])
            }
            ("getAttributes", _) => self
                .only_symbol(query)
                .and_then(|symbol| self.user_attributes(symbol))
                .map(|all| Some(Operand::Sequence(all))),
            ("getVisibility" | "getProtection", _) => {
                let keyword = match self.only_symbol(query)?.visibility.get() {
                    Visibility::Private => "private",
                    Visibility::Package(_) => "package",
                    Visibility::Protected => "protected",
                    Visibility::Public => "public",
                    Visibility::Export => "export",
                };
                self.text_answer(query, keyword)
            }
            ("getLinkage", [Operand::Type(ty)]) if let Some(signature) = ty.signature() => {
                self.text_answer(query, signature.linkage.spelling())
            }
            ("getLinkage", _) => {
                let symbol = self.only_symbol(query)?;
                let is_system = self.origin(symbol).is_some_and(|origin| origin.attrs.rest.is_system_linkage);
                self.text_answer(query, if is_system { "System" } else { symbol.linkage.get().spelling() })
            }
            ("getLocation", _) => self.location(query),
            ("getCppNamespaces", _) => {
                let symbol = self.only_symbol(query)?;
                let mut names = Vec::new();
                for owner in
                    std::iter::once(symbol).chain(symbol.ancestors().filter(|owner| owner.as_aggregate().is_some()))
                {
                    names.splice(..0, self.extras(owner)?.cpp_namespaces.iter().copied());
                }
                // Those that are D scopes too come first.
                let is_scope = |name: Name| {
                    symbol.ancestors().any(|outer| matches!(outer, Symbol::Namespace(_)) && outer.name == name)
                };
                names.sort_by_key(|&name| !is_scope(name));
                self.texts_answer(query, names.into_iter().map(Name::as_str))
            }
            ("getBitfieldOffset" | "getBitfieldWidth", _) => {
                let symbol = self.only_symbol(query)?;
                let Some(field) = self.placed_field(symbol)? else { return self.wrong_argument(query, "a field") };
                let whole = (0, self.size_of(field.ty())? * 8);
                let (shift, width) = field.bit_field.get().map_or(whole, |bits| (bits.shift.into(), bits.width.into()));
                let value = if query.name == "getBitfieldOffset" { shift } else { width };
                Ok(Some(Operand::Value(self.int_expr(query.span, self.m.basic(Basic::Uint), value))))
            }
            _ => Ok(None),
        }
    }

    fn location(&mut self, query: Query) -> Answer {
        let symbol = self.only_symbol(query)?;
        if matches!(symbol, Symbol::Module(_)) {
            return self.wrong_argument(query, "a symbol that is not a module");
        }
        let place = self.m.sources.location(symbol.span);
        let numbers = [place.line, place.column].map(|number| self.int_expr(query.span, self.m.int(), number.into()));
        self.sequence_answer([self.string_expr(query.span, place.file)].into_iter().chain(numbers).map(Entity::value))
    }

    fn is_same(&mut self, query: Query, left: Operand, right: Operand) -> Checked<bool> {
        let elements = |sema: &Self, operand: Operand| match operand {
            Operand::Sequence(elements) => Some(elements),
            Operand::Type(ty) if let Entity::Sequence(elements) = sema.type_entity(ty) => Some(elements),
            _ => None,
        };
        match (elements(self, left), elements(self, right)) {
            (Some(left), Some(right)) => {
                let mut pairs = left.iter().zip(right);
                return pairs.try_fold(left.len() == right.len(), |same, (&left, &right)| {
                    Ok(same && self.is_same(query, self.entity_operand(left), self.entity_operand(right))?)
                });
            }
            (Some(&[only]), None) => return self.is_same(query, self.entity_operand(only), right),
            (None, Some(&[only])) => return self.is_same(query, left, self.entity_operand(only)),
            (None, None) => {}
            _ => return Ok(false),
        }
        Ok(match (self.symbol_of(left)?, self.symbol_of(right)?, left, right) {
            (Some(one), Some(other), ..) if one == other || self.same_literal(one, other) => true,
            _ if let Some((one @ Symbol::Overloads(_), other @ Symbol::Overloads(_))) =
                left.callable().zip(right.callable()).map(|(one, other)| (one.symbol, other.symbol)) =>
            {
                let (one, other) = (self.overloads(one)?, self.overloads(other)?);
                one.len() == other.len() && one.iter().all(|member| other.contains(member))
            }
            (_, _, Operand::Type(one), Operand::Type(other)) => one == other,
            _ => self
                .constant_argument(query, left)
                .zip(self.constant_argument(query, right))
                .is_some_and(|(one, other)| one.is_same_constant(other)),
        })
    }

    fn constant_argument(&mut self, query: Query, operand: Operand) -> Option<Expr> {
        match operand {
            Operand::Value(value) => Some(value),
            Operand::Symbol(Symbol::Var(var)) if var.kind == VarKind::Constant && !var.is_enum_member() => {
                self.attempt(|sema| sema.to_value(query.scope, query.span, operand))
            }
            _ => None,
        }
    }
}
