//! Destructors, postblits, copy constructors, assignment and invariants: which an aggregate has, written or generated.

use super::generated::Generated;
use crate::expr::Arguments;
use crate::prelude::*;
use crate::scope::overloads_of;

impl Sema {
    pub(crate) fn special_members(&mut self, aggregate: Aggregate) -> Checked<&'static SpecialMembers> {
        let state = self.aggregate_state(aggregate);
        let find = |sema: &mut Self| sema.find_special_members(aggregate).map(|special| sema.m.alloc(special));
        let scope = self.aggregate_scope(aggregate)?;
        if scope.members().is_some_and(|members| members.is_expanding()) {
            return find(self);
        }
        self.expand_all(scope)?;
        self.compute(&state.special, aggregate, "destructor and copying", find)
    }

    /// The special members of the struct under any static arrays and enums.
    pub(crate) fn special_of(&mut self, ty: Type) -> Checked<Option<&'static SpecialMembers>> {
        match ty.innermost().as_struct() {
            Some(aggregate) if ty.array_length() != Some(0) && !aggregate.is_opaque => {
                self.special_members(aggregate).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn needs_destructor(&mut self, ty: Type) -> Checked<bool> {
        Ok(self.special_of(ty)?.is_some_and(|special| special.destructor.is_some()))
    }

    pub(crate) fn needs_copier(&mut self, ty: Type) -> Checked<bool> {
        Ok(self
            .special_of(ty)?
            .is_some_and(|special| special.postblit.is_some() || !special.copy_constructors.is_empty()))
    }

    /// A member that the language adds, if `name` can only be one.
    pub(crate) fn generated_member(&mut self, aggregate: Aggregate, name: Name) -> Checked<Option<Symbol>> {
        let may_be_generated = name == self.names.op_assign
            || name == self.names.constructor
            || name.as_str().starts_with("__")
                && matches!(
                    name.as_str(),
                    "__xdtor" | "__xpostblit" | "__fieldDtor" | "__aggrDtor" | "__fieldPostblit" | "__aggrPostblit"
                );
        if !may_be_generated
            || aggregate.is_opaque
            || aggregate.is_reference() && !name.as_str().ends_with("tor")
            || aggregate.is_reference() && name == self.names.constructor
        {
            return Ok(None);
        }
        let state = self.aggregate_state(aggregate);
        if state.fields.is_running() || state.special.is_running() {
            return Ok(None);
        }
        Ok(self.special_members(aggregate)?.named.iter().find(|named| named.0 == name).map(|named| named.1))
    }

    fn find_special_members(&mut self, aggregate: Aggregate) -> Checked<SpecialMembers> {
        let mut special = SpecialMembers::default();
        let members = self.declared_members(aggregate.into())?;
        let written = |kind: FuncKind| {
            members.iter().filter_map(|member| member.as_func()).filter(|func| func.kind == kind).collect::<Vec<_>>()
        };
        let (mut of_fields, mut overlays_copier) = (Vec::new(), false);
        for &field in self.fields(aggregate)? {
            let has_initializer = self
                .var_state(field)
                .is_some_and(|state| matches!(state.syntax, VarSyntax::Declared(syntax) if syntax.init.is_some()));
            self.add_field_hazards(&mut special.hazards, field, has_initializer)?;
            let Some(inner) = self.special_of(field.ty())? else { continue };
            special.disables_default_construction |=
                inner.disables_default_construction && !has_initializer && !aggregate.is_reference();
            overlays_copier |= aggregate.kind == AggregateKind::Union && !inner.copy_constructors.is_empty();
            if !field.is(VarFlags::IN_UNION) && aggregate.kind != AggregateKind::Union {
                of_fields.push(inner);
            }
        }

        let field_destructors: Vec<Func> = of_fields.iter().filter_map(|inner| inner.destructor).collect();
        special.field_destructor = self.lifetime_member(
            aggregate,
            "__fieldDtor",
            &field_destructors,
            Generated::FieldDestructor,
            &mut special,
        )?;
        let mut destructors = written(FuncKind::Destructor);
        destructors.reverse();
        // A destructor that C++ defines does everything; one that D defines for C++ must do as much.
        if aggregate.linkage.get() != Linkage::Cpp || destructors.iter().all(|destructor| destructor.has_body) {
            destructors.extend(special.field_destructor);
            if aggregate.is_reference() {
                self.bases(aggregate)?;
                if let Some(base) = aggregate.base.get().filter(|base| base.is_cpp()) {
                    destructors.extend(self.special_members(base)?.destructor);
                }
            }
        }
        special.destructor = self.combined(aggregate, "__aggrDtor", "__xdtor", &destructors, &mut special)?;
        let invariants = written(FuncKind::Invariant);
        if !invariants.is_empty() {
            special.hazards.invariant = true;
            let signature = Signature { this: Qualifiers::CONST, ..self.method_signature(self.m.void(), &[]) };
            special.invariant = Some(self.generate_method(
                aggregate,
                "__invariant",
                signature,
                Generated::Calls(self.m.slice(&invariants)),
            )?);
        }
        if aggregate.is_reference() {
            return Ok(special);
        }

        self.classify_constructors(aggregate, &written(FuncKind::Constructor), &mut special)?;
        let field_postblits: Vec<Func> = of_fields.iter().filter_map(|inner| inner.postblit).collect();
        let mut own_postblits = written(FuncKind::Postblit);
        own_postblits.retain(|postblit| special.copy_constructors.is_empty() || !postblit.has(Storage::DISABLE));
        // A struct's own copy constructor takes the place of its fields' postblits.
        if special.copy_constructors.is_empty() || !own_postblits.is_empty() {
            special.field_postblit = self.lifetime_member(
                aggregate,
                "__fieldPostblit",
                &field_postblits,
                Generated::FieldPostblit,
                &mut special,
            )?;
        }
        let postblits: Vec<Func> = special.field_postblit.into_iter().chain(own_postblits).collect();
        special.postblit = self.combined(aggregate, "__aggrPostblit", "__xpostblit", &postblits, &mut special)?;
        if special.postblit.is_none()
            && special.copy_constructors.is_empty()
            && (overlays_copier || of_fields.iter().any(|inner| !inner.copy_constructors.is_empty()))
        {
            self.add_copy_constructor(aggregate, &mut special)?;
        }
        if special.move_constructors.is_empty() && of_fields.iter().any(|inner| !inner.move_constructors.is_empty()) {
            let signature = Signature {
                attributes: Storage::REF,
                ..self.method_signature(aggregate.ty(), &[Param::of(aggregate.ty(), Storage::empty())])
            };
            special.move_constructors.push(self.generate_method(
                aggregate,
                "__ctor",
                signature,
                Generated::MoveConstructor,
            )?);
        }
        self.add_assignment(aggregate, &mut special)?;
        Ok(special)
    }

    pub(super) fn method_signature(&self, result: Type, params: &[Param]) -> Signature {
        Signature {
            params: self.m.slice(params),
            variadic: Variadic::None,
            result,
            linkage: Linkage::D,
            attributes: Storage::empty(),
            this: Qualifiers::MUTABLE,
        }
    }

    pub(super) fn generate_method(
        &mut self,
        aggregate: Aggregate,
        name: &str,
        signature: Signature,
        generated: Generated,
    ) -> Checked<Func> {
        let (scope, name) = (self.aggregate_scope(aggregate)?, self.name(name));
        let kind = if let Generated::CopyConstructor | Generated::MoveConstructor = generated {
            FuncKind::Constructor
        } else {
            FuncKind::Generated
        };
        let context = if let Generated::Hash = generated { Context::None } else { Context::This(aggregate) };
        Ok(self.generate_function(scope, aggregate.span, name, kind, signature, context, generated))
    }

    /// A generated destructor or postblit that runs `parts`, if there are any.
    fn lifetime_member(
        &mut self,
        aggregate: Aggregate,
        name: &str,
        parts: &[Func],
        generated: Generated,
        special: &mut SpecialMembers,
    ) -> Checked<Option<Func>> {
        if parts.is_empty() {
            return Ok(None);
        }
        let mut signature = self.method_signature(self.m.void(), &[]);
        if aggregate.is_reference() || name == "__fieldPostblit" && self.holds_pointers(aggregate.ty())? {
            signature.attributes |= Storage::SCOPE;
        }
        let func = self.generate_method(aggregate, name, signature, generated)?;
        if parts.iter().any(|part| part.has(Storage::DISABLE)) {
            func.add_storage(Storage::DISABLE);
        }
        special.named.push((func.name, func.into()));
        Ok(Some(func))
    }

    /// The one function that runs all of `parts`, made known as `alias`.
    fn combined(
        &mut self,
        aggregate: Aggregate,
        name: &str,
        alias: &str,
        parts: &[Func],
        special: &mut SpecialMembers,
    ) -> Checked<Option<Func>> {
        let whole = match parts {
            [] | [_] => parts.first().copied(),
            _ => self.lifetime_member(aggregate, name, parts, Generated::Calls(self.m.slice(parts)), special)?,
        };
        if let Some(whole) = whole {
            let (scope, name) = (self.aggregate_scope(aggregate)?, self.name(alias));
            let alias =
                self.new_alias(Origin { scope, attrs: Attrs::NONE }, name, aggregate.span, AliasSyntax::Generated);
            self.alias_state(alias).target.set(Entity::Symbol(whole.into()));
            special.named.push((name, alias.into()));
        }
        Ok(whole)
    }

    fn classify_constructors(
        &mut self,
        aggregate: Aggregate,
        constructors: &[Func],
        special: &mut SpecialMembers,
    ) -> Checked<()> {
        for &constructor in constructors {
            let state = self.func_state(constructor);
            let params = state.syntax.map_or(&[][..], |syntax| syntax.signature.params);
            if params.is_empty() && constructor.has(Storage::DISABLE) {
                special.disables_default_construction = true;
            }
            // Only a constructor that can take one argument is resolved, since others may mention anything.
            let is_candidate = |first: &ast::Parameter| {
                !matches!(
                    first.ty.map(|ty| ty.kind),
                    Some(ast::TypeKind::Basic(_) | ast::TypeKind::Array(_) | ast::TypeKind::Pointer(_))
                )
            };
            if !params.first().is_some_and(is_candidate)
                || params[1..].iter().any(|param| param.default.is_none())
                || state.signature.is_running()
            {
                continue;
            }
            if let Some(first) = self.declared_signature(constructor)?.params.first()
                && matches!(first.ty.kind, TypeKind::Struct(source) if source == aggregate)
            {
                if first.storage.contains(Storage::REF) {
                    special.copy_constructors.push(constructor);
                } else {
                    special.move_constructors.push(constructor);
                }
            }
        }
        Ok(())
    }

    fn add_copy_constructor(&mut self, aggregate: Aggregate, special: &mut SpecialMembers) -> Checked<()> {
        let ty = self.m.qualify(aggregate.ty(), Qualifiers::INOUT);
        let source = Param::of(ty, Storage::REF | Storage::RETURN | Storage::SCOPE);
        let signature =
            Signature { this: Qualifiers::INOUT, attributes: Storage::REF, ..self.method_signature(ty, &[source]) };
        let constructor = self.generate_method(aggregate, "__ctor", signature, Generated::CopyConstructor)?;
        // A union cannot know which of its fields to copy.
        if aggregate.kind == AggregateKind::Union {
            constructor.add_storage(Storage::DISABLE);
        }
        special.copy_constructors.push(constructor);
        self.name_overload(aggregate, constructor, special)
    }

    /// Makes a generated member known, beside those written with its name.
    fn name_overload(&mut self, aggregate: Aggregate, func: Func, special: &mut SpecialMembers) -> Checked<()> {
        let scope = self.aggregate_scope(aggregate)?;
        let symbol = match self.own_member(scope, func.name, false)? {
            Some(Entity::Symbol(written)) => overloads_of(self.m, &[written, func.into()], false).into(),
            _ => func.into(),
        };
        special.named.push((func.name, symbol));
        Ok(())
    }

    fn add_assignment(&mut self, aggregate: Aggregate, special: &mut SpecialMembers) -> Checked<()> {
        // As in ldc2, a copy constructor alone leaves assignment a copy of the bits.
        let mut is_needed = special.destructor.is_some() || special.postblit.is_some();
        let (mut is_disabled, ty) = (false, aggregate.ty());
        for &field in self.fields(aggregate)?.iter().filter(|field| !field.is(VarFlags::IN_UNION)) {
            if let Some(inner) = field.ty().innermost().as_struct().filter(|inner| !inner.is_opaque)
                && let Some(assign) = self.identity_assignment(inner)?
            {
                is_needed = true;
                is_disabled |= assign.has(Storage::DISABLE)
                    || !field.ty().qualifiers.converts_to(assign.signature().this) && !field.ty().is_mutable();
            } else {
                is_disabled |= !field.ty().is_mutable();
            }
        }
        if !is_needed || self.written_assignment(aggregate)?.is_some() {
            return Ok(());
        }
        let signature = Signature {
            attributes: Storage::REF | Storage::RETURN,
            ..self.method_signature(ty, &[Param::of(ty, Storage::empty())])
        };
        let assign = self.generate_method(aggregate, "opAssign", signature, Generated::Assign)?;
        if is_disabled {
            assign.add_storage(Storage::DISABLE);
        }
        special.assign = Some(assign);
        self.name_overload(aggregate, assign, special)
    }

    /// The `opAssign` that assigns a struct from its own type.
    pub(crate) fn identity_assignment(&mut self, aggregate: Aggregate) -> Checked<Option<Func>> {
        match self.special_members(aggregate)?.assign {
            Some(generated) => Ok(Some(generated)),
            None => self.written_assignment(aggregate),
        }
    }

    fn written_assignment(&mut self, aggregate: Aggregate) -> Checked<Option<Func>> {
        let (scope, span) = (self.aggregate_scope(aggregate)?, aggregate.span);
        let Some(Entity::Symbol(symbol)) = self.own_member(scope, self.names.op_assign, false)? else {
            return Ok(None);
        };
        let this = self.placeholder(span, aggregate.ty(), true);
        let callable = Callable { receiver: Receiver::This(this), ..Callable::of(symbol) };
        let scope = scope.with(ScopeFlags::UNEVALUATED);
        Ok([false, true].into_iter().find_map(|is_lvalue| {
            let source = [self.placeholder(span, aggregate.ty(), is_lvalue)];
            let func =
                self.attempt(|sema| sema.choose_overload(scope, span, callable, Arguments::positional(&source)))?;
            // One that takes only what `alias this` gives does not count.
            func.signature().params.first().is_none_or(|param| param.ty.aggregate() == Some(aggregate)).then_some(func)
        }))
    }

    pub(crate) fn find_copier(&mut self, span: Span, from: Type, to: Type) -> Checked<Option<Copier>> {
        let Some(special) = self.special_of(from)? else { return Ok(None) };
        let (from, to) = (from.innermost(), to.innermost());
        let span = if span.is_none() { from.as_struct().map_or(span, |aggregate| aggregate.span) } else { span };
        let copier = match special.postblit {
            Some(postblit) => Copier::Postblit(postblit),
            None if special.copy_constructors.is_empty() => return Ok(None),
            None => match self.copy_constructor(span, special, from, to) {
                Some(constructor) => Copier::Constructor(constructor),
                None => fail!(self, span, "not-copyable", "no copy constructor makes a `{to}` from a `{from}`"),
            },
        };
        let (Copier::Postblit(func) | Copier::Constructor(func)) = copier;
        if func.has(Storage::DISABLE) {
            fail!(self, span, "not-copyable", "`{}` cannot be copied", from.as_struct().map_or(from, Aggregate::ty));
        }
        self.signature_type(func)?;
        Ok(Some(copier))
    }

    pub(crate) fn copy_constructor(
        &mut self,
        span: Span,
        special: &SpecialMembers,
        from: Type,
        to: Type,
    ) -> Option<Func> {
        if let Some(&known) = self.copy_constructors.get(&(from, to)) {
            return known;
        }
        let candidates: Vec<Symbol> = special.copy_constructors.iter().map(|&func| func.into()).collect();
        let scope = self.func_state(special.copy_constructors[0]).origin.scope.with(ScopeFlags::UNEVALUATED);
        let (source, this) = ([self.placeholder(span, from, true)], self.placeholder(span, to, true));
        let callable = Callable {
            receiver: Receiver::This(this),
            ..Callable::of(overloads_of(self.m, &candidates, false).into())
        };
        let chosen = self.attempt(|sema| sema.choose_overload(scope, span, callable, Arguments::positional(&source)));

        self.copy_constructors.insert((from, to), chosen);
        chosen
    }

    pub(crate) fn is_plain_struct(&mut self, aggregate: Aggregate) -> Checked<bool> {
        if aggregate.is_opaque {
            return Ok(true);
        }
        if self.aggregate_context(aggregate)? != Context::None
            || self.needs_destructor(aggregate.ty())?
            || self.needs_copier(aggregate.ty())?
        {
            return Ok(false);
        }
        for field in self.fields(aggregate)? {
            if let Some(inner) = field.ty().innermost().as_struct()
                && !self.is_plain_struct(inner)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
