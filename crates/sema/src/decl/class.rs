//! Inheritance: bases, overriding and vtables.

use crate::prelude::*;

impl Sema {
    /// Sets `base` and `interfaces`, here and all the way up.
    pub(crate) fn bases(&mut self, class: Aggregate) -> Checked<()> {
        let state = self.aggregate_state(class);
        if !class.is_reference() || state.bases.is_running() {
            return Ok(());
        }
        self.compute(&state.bases, class, "list of bases", |sema| sema.resolve_bases(class, state))
    }

    fn resolve_bases(&mut self, class: Aggregate, state: &'static AggregateState) -> Checked<()> {
        let mut interfaces = Vec::new();
        for written in state.syntax.bases {
            let ty = self.resolve_type(state.origin.scope.without(ScopeFlags::all()), written)?;
            let single = [Param::of(ty, Storage::empty())];
            for &Param { ty, .. } in if let TypeKind::Tuple(elements) = ty.kind { elements } else { &single } {
                let Some(base) = ty.as_class() else {
                    fail!(self, written.span, "bad-base", "`{ty}` is neither a class nor an interface")
                };
                self.bases(base)?;
                if base.derives_from(class) {
                    return Err(self.report_lazily(move || {
                        let error = Diagnostic::error(
                            written.span,
                            "circular-reference",
                            format!("`{}` inherits from itself", class.name),
                        );
                        let between = base
                            .lineage()
                            .chain(base.interfaces.get().iter().copied())
                            .filter(|&other| other != class && other.derives_from(class));
                        between.fold(error, |error, other| {
                            error.with_note(other.span, format!("by way of `{}`", other.name))
                        })
                    }));
                }
                if base.is_interface() {
                    interfaces.push(base);
                    class.interfaces.set(self.m.slice(&interfaces));
                } else if class.is_interface() || class.base.get().is_some() || !interfaces.is_empty() {
                    fail!(self, written.span, "bad-base", "`{ty}` is a class, and only a class's first base can be");
                } else if base.has(Storage::FINAL) {
                    fail!(self, written.span, "bad-base", "`{ty}` is final");
                } else {
                    class.base.set(Some(base));
                }
            }
        }
        if class.base.get().is_some_and(Aggregate::is_cpp)
            || class.is_interface() && interfaces.iter().any(|base| base.is_cpp())
        {
            class.linkage.set(Linkage::Cpp);
        }
        let is_object = class.name.as_str() == "Object" && class.parent == Some(self.object_module().into());
        if class.kind == AggregateKind::Class
            && class.base.get().is_none()
            && !class.is_cpp()
            && !is_object
            && self.runtime_declares("Object")?
        {
            class.base.set(Some(self.object_class("Object", class.span)?));
        }
        Ok(())
    }

    /// The virtual methods of `class`'s bases that have the name and the parameters of `func`, nearest first.
    fn methods_like(&mut self, class: Aggregate, func: Func, out: &mut Vec<Func>) -> Checked<()> {
        self.bases(class)?;
        for &base in class.base.get().iter().chain(class.interfaces.get()) {
            let scope = self.aggregate_scope(base)?;
            if let Some(Entity::Symbol(symbol)) = self.own_member(scope, func.name, false)? {
                for other in self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func) {
                    if self.is_virtual(other) && !out.contains(&other) && !self.func_state(other).signature.is_running()
                    {
                        let (own, theirs) = (func.signature(), self.declared_signature(other)?);
                        out.extend((own.params.len() == theirs.params.len()).then_some(other));
                    }
                }
            }
            self.methods_like(base, func, out)?;
        }
        Ok(())
    }

    /// An override is as pure, safe, `nothrow` and `@nogc` as what it overrides, without saying so.
    pub(super) fn inherit_attributes(&mut self, func: Func) -> Checked<()> {
        let class = func.this_aggregate().expect("it is a method");
        if func.parent.map(super::past_mixins) != Some(class.into()) {
            return Ok(());
        }
        let mut candidates = Vec::new();
        self.methods_like(class, func, &mut candidates)?;
        let is_exact = |other: &Func| {
            other.signature().this == func.signature().this && other.signature().params == func.signature().params
        };
        if candidates.iter().any(is_exact) {
            candidates.retain(is_exact);
        }
        for other in candidates {
            let (own, theirs) = (*func.signature(), other.signature());
            let mut inherited = theirs.attributes & Storage::INFERABLE;
            if theirs.attributes.contains(Storage::TRUSTED) {
                inherited |= Storage::SAFE;
            }
            if own.attributes.contains(Storage::TRUSTED) || func.has(Storage::SYSTEM) {
                inherited -= Storage::SAFE;
            }
            let widened = Signature { attributes: own.attributes | inherited, ..own };
            let comparable = Signature { result: theirs.result, ..widened };
            if widened.attributes != own.attributes && self.is_covariant(&comparable, theirs) {
                func.ty.set(Some(self.m.function_type(widened)));
            }
        }
        Ok(())
    }

    /// What `func` overrides or implements, nearest first.
    pub(crate) fn overridden_functions(&mut self, func: Func) -> Checked<Vec<Func>> {
        let mut candidates = Vec::new();
        if let Some(class) = func.this_aggregate().filter(|class| {
            class.is_reference()
                && func.kind == FuncKind::Plain
                && func.parent.map(super::past_mixins) == Some((*class).into())
        }) {
            self.methods_like(class, func, &mut candidates)?;
        }
        candidates.retain(|other| self.is_covariant(func.signature(), other.signature()));
        Ok(candidates)
    }

    /// The interface that a method which `func` overrides returns, if `func` returns something with another address.
    pub(crate) fn introduced_result(&mut self, func: Func) -> Checked<Option<Aggregate>> {
        let Some(own) = func.signature().result.as_class().filter(|_| !func.signature().returns_ref()) else {
            return Ok(None);
        };
        let Some(&overridden) = self.overridden_functions(func)?.first() else { return Ok(None) };
        let inherited = self.introduced_result(overridden)?.or(overridden.signature().result.as_class());
        Ok(inherited.filter(|&interface| interface.is_interface() && !self.is_base_at_same_address(own, interface)))
    }

    pub(crate) fn shape_of(&mut self, class: Aggregate) -> Checked<&'static ClassShape> {
        self.compute(&self.aggregate_state(class).shape, class, "vtable", |sema| sema.build_shape(class))
    }

    fn build_shape(&mut self, class: Aggregate) -> Checked<&'static ClassShape> {
        self.bases(class)?;
        let mut vtable: Vec<Option<Func>> = match class.base.get() {
            Some(base) => self.shape_of(base)?.vtable.to_vec(),
            // A C++ class with no base shares its table with its first interface.
            None if class.is_cpp() => match class.interfaces.get().first().filter(|_| !class.is_interface()) {
                Some(&first) => self.shape_of(first)?.vtable.to_vec(),
                None => Vec::new(),
            },
            None => vec![None],
        };
        if class.is_interface() {
            for &base in class.interfaces.get() {
                vtable.extend(self.shape_of(base)?.vtable.iter().filter(|slot| slot.is_some()));
            }
        }
        let inherited = slots_by_name(if class.is_interface() { &[] } else { &vtable });
        for method in self.declared_members(class.into())?.into_iter().filter_map(Symbol::as_func) {
            self.place_method(class, method, &mut vtable, &inherited)?;
        }
        if class.is_cpp() && !class.is_interface() {
            self.place_destructor(class, &mut vtable, false)?;
        }
        let mut interface_tables = Vec::new();
        if !class.is_interface() {
            for ancestor in class.lineage().collect::<Vec<_>>().into_iter().rev() {
                for &(interface, offset) in self.layout_of(ancestor)?.interface_pointers {
                    let methods = self.implementations(class, &vtable, interface)?;
                    interface_tables.push(InterfaceTable { interface, offset, methods });
                }
            }
        }
        let is_abstract = class.has(Storage::ABSTRACT)
            || !class.is_interface() && vtable.iter().flatten().any(|method| method.has(Storage::ABSTRACT));
        Ok(self.m.alloc(ClassShape {
            vtable: self.m.slice(&vtable),
            interface_tables: self.m.collect(interface_tables),
            is_abstract,
        }))
    }

    /// Puts the whole destructor of a C++ class into its two slots, which a declared destructor introduces.
    fn place_destructor(&mut self, class: Aggregate, vtable: &mut Vec<Option<Func>>, is_declared: bool) -> Checked<()> {
        let is_destructor = |slot: &Option<Func>| slot.is_some_and(|func| func.kind != FuncKind::Plain);
        let known = vtable.iter().position(is_destructor);
        let Some(first) = known.or(is_declared.then_some(vtable.len())) else { return Ok(()) };
        let Some(destructor) = self.special_members(class)?.destructor else { return Ok(()) };
        self.signature_type(destructor)?;
        destructor.vtable_slot.set(Some(first as u32));
        vtable.resize(vtable.len().max(first + 2), None);
        vtable[first..first + 2].fill(Some(destructor));
        Ok(())
    }

    fn place_method(
        &mut self,
        class: Aggregate,
        method: Func,
        vtable: &mut Vec<Option<Func>>,
        inherited: &Slots,
    ) -> Checked<()> {
        if method.kind == FuncKind::Destructor && class.is_cpp() && !method.has(Storage::FINAL) {
            return self.place_destructor(class, vtable, true);
        }
        if method.kind != FuncKind::Plain
            || method.this_aggregate().is_none()
            || matches!(method.visibility.get(), Visibility::Private | Visibility::Package(_))
        {
            return Ok(());
        }
        let slots = inherited.get(&method.name).map_or(&[][..], |slots| slots);
        let overridable: SmallVec<[Option<Func>; 4]> = slots.iter().map(|&slot| vtable[slot]).collect();
        let namesakes = overridable.iter().flatten();
        // A result is inferred only where it decides the slot, since the body may itself need the vtable.
        if namesakes.clone().next().is_some() {
            for &func in namesakes.chain([&method]) {
                self.signature_type(func)?;
            }
        } else if self.is_virtual(method) {
            self.declared_signature(method)?;
        } else {
            return Ok(());
        }
        let slot = self.best_slot(
            &overridable,
            method.name,
            |sema, other| {
                // A `@__future` method is overridden only on request.
                (!other.has(Storage::FUTURE) || method.has(Storage::OVERRIDE))
                    && (!class.is_cpp() || method.has(Storage::OVERRIDE) || overrides_in_cpp(sema.m, method, other))
                    && sema.is_covariant(method.signature(), other.signature())
            },
            method,
        );
        match slot.map(|namesake| slots[namesake]) {
            // Of two mixins' methods, or two that differ in qualifiers, the first keeps the slot.
            Some(slot)
                if vtable[slot].is_some_and(|other| {
                    other.this_aggregate() != Some(class)
                        || other.parent != Some(class.into()) && method.parent == Some(class.into())
                        || other.signature().this != method.signature().this
                            && method.signature().this == self.slot_qualifiers(class, slot)
                }) =>
            {
                if let Some(other) =
                    vtable[slot].filter(|other| other.has(Storage::FINAL) && other.this_aggregate() != Some(class))
                {
                    fail!(
                        self,
                        method.span,
                        "overrides-final",
                        "`{}` is final, and cannot be overridden",
                        Symbol::from(other).qualified()
                    );
                }
                if let Some(displaced) =
                    vtable[slot].replace(method).filter(|other| other.this_aggregate() == Some(class))
                {
                    displaced.vtable_slot.set(Some(vtable.len() as u32));
                    vtable.push(Some(displaced));
                }
                method.vtable_slot.set(Some(slot as u32));
            }
            _ if self.is_virtual(method) && !(method.has(Storage::FINAL) || class.has(Storage::FINAL)) => {
                method.vtable_slot.set(Some(vtable.len() as u32));
                vtable.push(Some(method));
            }
            _ => {}
        }
        Ok(())
    }

    fn slot_qualifiers(&self, class: Aggregate, slot: usize) -> Qualifiers {
        let shape = class.base.get().and_then(|base| self.aggregate_state(base).shape.get());
        shape.and_then(|shape| shape.vtable[slot]).map_or(Qualifiers::MUTABLE, |method| method.signature().this)
    }

    /// The method of that name that `fits`; one with exactly the parameters and qualifiers of `model` is preferred.
    fn best_slot(
        &mut self,
        methods: &[Option<Func>],
        name: Name,
        fits: impl Fn(&mut Self, Func) -> bool,
        model: Func,
    ) -> Option<usize> {
        let mut best = None;
        for (slot, other) in methods.iter().enumerate() {
            if let Some(other) = other.filter(|other| other.name == name)
                && fits(self, other)
            {
                let (own, theirs) = (model.signature(), other.signature());
                if own.this == theirs.this && own.params == theirs.params {
                    return Some(slot);
                }
                best = best.or(Some(slot));
            }
        }
        best
    }

    fn implementations(
        &mut self,
        class: Aggregate,
        vtable: &[Option<Func>],
        interface: Aggregate,
    ) -> Checked<&'static [Option<Func>]> {
        let (mut methods, slots) = (Vec::new(), slots_by_name(vtable));
        for &wanted in self.shape_of(interface)?.vtable {
            let Some(wanted) = wanted else {
                methods.push(None);
                continue;
            };
            // Final methods implement an interface without having a slot.
            let mut candidates = Vec::new();
            for ancestor in class.lineage() {
                let scope = self.aggregate_scope(ancestor)?;
                if let Some(Entity::Symbol(symbol)) = self.own_member(scope, wanted.name, false)? {
                    for method in self
                        .overloads(symbol)?
                        .into_iter()
                        .filter_map(Symbol::as_func)
                        .filter(|method| method.this_aggregate().is_some())
                    {
                        self.signature_type(method)?;
                        candidates.push(
                            method.vtable_slot.get().and_then(|slot| *vtable.get(slot as usize)?).or(Some(method)),
                        );
                    }
                }
            }
            // A mixin's method does too, although one of the class hides its name.
            candidates.extend(slots.get(&wanted.name).into_iter().flatten().map(|&slot| vtable[slot]));
            let slot = self.best_slot(
                &candidates,
                wanted.name,
                |sema, method| sema.is_covariant(method.signature(), wanted.signature()),
                wanted,
            );
            methods.push(slot.and_then(|slot| candidates[slot]));
        }
        Ok(self.m.slice(&methods))
    }

    /// The rules that only a class which is checked in full is held to.
    pub(crate) fn check_class(&mut self, class: Aggregate) -> Checked<()> {
        let shape = self.shape_of(class)?;
        let mut outcome = Ok(());
        for table in shape.interface_tables.iter().filter(|_| !shape.is_abstract) {
            let wanted = self.shape_of(table.interface)?.vtable;
            if let Some((Some(missing), _)) =
                wanted.iter().zip(table.methods).find(|pair| pair.0.is_some() && pair.1.is_none())
            {
                outcome = Err(error!(
                    self,
                    class.span,
                    "unimplemented-method",
                    "`{}` does not implement `{}`",
                    class.name,
                    Symbol::from(*missing).qualified()
                ));
                break;
            }
        }
        for method in self.declared_members(class.into())?.into_iter().filter_map(Symbol::as_func) {
            let is_written_on_it = method.has(Storage::OVERRIDE) && self.is_virtual(method);
            if is_written_on_it && self.overridden_functions(method)?.is_empty() {
                outcome = Err(error!(self, method.span, "overrides-nothing", "`{}` overrides no method", method.name));
            }
        }
        outcome
    }
}
type Slots = rustc_hash::FxHashMap<Name, SmallVec<[usize; 2]>>;

fn slots_by_name(vtable: &[Option<Func>]) -> Slots {
    let mut slots = Slots::with_capacity_and_hasher(vtable.len(), Default::default());
    for (slot, method) in vtable.iter().enumerate() {
        method.inspect(|method| slots.entry(method.name).or_default().push(slot));
    }
    slots
}

/// C++ takes a method that differs in `const`, on `this` or in a parameter, for an overload.
pub(crate) fn overrides_in_cpp(model: &Model, method: Func, inherited: Func) -> bool {
    let (own, theirs) = (method.signature(), inherited.signature());
    own.this == theirs.this
        && own
            .params
            .iter()
            .zip(theirs.params)
            .all(|(own, theirs)| model.unqualified(own.ty) == model.unqualified(theirs.ty))
}
