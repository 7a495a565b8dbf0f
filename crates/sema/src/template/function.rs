//! Instantiating a function template from the arguments of a call.

use ast::{StorageClasses as Written, TemplateParameterKind as Kind};

use super::deduce::Deduction;
use crate::expr::Arguments;
use crate::prelude::*;

/// A call, as a template sees it.
#[derive(Clone, Copy)]
pub(crate) struct TemplateCall<'a> {
    pub scope: Scope,
    pub span: Span,
    pub explicit: &'a [Entity],
    pub this: Option<Expr>,
    pub arguments: Arguments<'a>,
}

/// The walk over a function's written parameters and a call's arguments.
struct Walk<'a> {
    call: TemplateCall<'a>,
    function: &'static ast::Function,
    /// The arguments that are not yet used; named ones go to their parameters first.
    positional: SmallVec<[Expr; 8]>,
    next: usize,
    /// How many parameters have been passed, with sequences expanded.
    position: usize,
    by_reference: u64,
    /// Arguments that can say nothing until the others have spoken.
    deferred: SmallVec<[(&'static ast::Parameter, Expr); 2]>,
}

impl Walk<'_> {
    fn pass(&mut self, param: &ast::Parameter, argument: Option<Expr>) -> bool {
        let is_auto_ref = param.attrs.storage.contains(Written::AUTO | Written::REF);
        let is_ref = if is_auto_ref {
            argument.is_some_and(binds_by_reference)
        } else {
            param.attrs.storage.intersects(Written::REF | Written::OUT)
        };
        self.by_reference |= u64::from(is_auto_ref && is_ref) << self.position.min(63);
        self.position += 1;
        is_ref
    }

    fn take(&mut self) -> Option<Expr> {
        let argument = self.positional.get(self.next).copied();
        self.next += usize::from(argument.is_some());
        argument
    }
}

fn binds_by_reference(argument: Expr) -> bool {
    match argument.kind {
        ExprKind::Field(_, field) if field.bit_field.get().is_some() => false,
        ExprKind::Var(var) if var.is(VarFlags::THIS) => var.is_reference(),
        ExprKind::Paint(inner) => binds_by_reference(inner),
        _ => argument.is_referable(),
    }
}

fn written_qualifiers(param: &ast::Parameter) -> Qualifiers {
    let constancy = if param.attrs.storage.contains(Written::IN) { Qualifiers::CONST } else { Qualifiers::MUTABLE };
    qualifiers_of(param.attrs.storage).with(constancy)
}

impl Sema {
    /// The instance of `function` that `call` asks for, with how well the template's arguments fit, and how well the
    /// call's do at best.
    pub(crate) fn deduce_function(
        &mut self,
        template: Template,
        function: &'static ast::Function,
        call: TemplateCall<'_>,
    ) -> Checked<Option<(Match, Match, Func)>> {
        let mut deduction = self.start_template(template);
        let level = self.bind_explicit(&mut deduction, call.scope, call.span, call.explicit);
        if level == Match::None {
            return Ok(None);
        }
        let sequence = deduction.params.iter().position(|param| matches!(param.kind, Kind::Sequence));
        deduction.given = call.explicit.len().min(sequence.unwrap_or(usize::MAX));
        deduction.is_call = true;
        for (param, value) in deduction.params.iter().zip(deduction.values).skip(deduction.given) {
            if let (Kind::This, Some(this)) = (param.kind, call.this) {
                value.set(Some(Entity::Type(this.ty)));
            }
        }
        let Some(by_reference) = self.deduce_arguments(&mut deduction, function, call) else { return Ok(None) };
        deduction.is_call = false;
        let given = std::mem::take(&mut deduction.given);
        let level = level.min(self.check_deduced(&mut deduction, call.scope, call.span, given));
        if level == Match::None {
            return Ok(None);
        }
        let level = level.min(self.bind_defaults(&mut deduction, call.scope, call.span)?);
        if level == Match::None {
            return Ok(None);
        }
        let mark = self.log.mark();
        let instance = self.instance_for(call.span, template, deduction.scope, by_reference);
        // A constraint only has to be valid if the arguments fit.
        if instance.is_err()
            && self.log.mark() > mark
            && !self.fits_unconstrained(deduction.scope, function, by_reference, call)
        {
            self.log.discard(mark);
            return Ok(None);
        }
        let Some(instance) = instance? else { return Ok(None) };
        let scope = self.expanded_instance(instance)?;
        let Some(Entity::Symbol(symbol)) = self.own_member(scope, template.name, false)? else { return Ok(None) };
        let func = match symbol {
            Symbol::Func(func) => Some(func),
            _ => self
                .overloads(symbol)?
                .into_iter()
                .filter_map(Symbol::as_func)
                .find(|&func| self.func_state(func).syntax.is_some_and(|syntax| std::ptr::eq(syntax, function))),
        };
        let ceiling = if deduction.has_conversion { Match::Convert } else { Match::Exact };
        Ok(func.map(|func| (level, ceiling, func)))
    }

    fn fits_unconstrained(
        &mut self,
        scope: Scope,
        function: &'static ast::Function,
        by_reference: u64,
        call: TemplateCall<'_>,
    ) -> bool {
        let inputs = self.m.alloc(ast::Signature { return_type: None, ..function.signature });
        let context = crate::decl::signature::SignatureContext {
            linkage: Linkage::D,
            storage: Written::NONE,
            by_reference,
            this: None,
        };
        let resolved = self.attempt(|sema| sema.resolve_signature(scope, inputs, context));
        resolved.is_some_and(|resolved| {
            self.match_signature(call.scope, &resolved.signature, None, call.arguments).is_some()
        })
    }

    /// Gives what `auto ref` makes of the parameters, or `None` if the arguments cannot fit.
    fn deduce_arguments(
        &mut self,
        deduction: &mut Deduction,
        function: &'static ast::Function,
        call: TemplateCall<'_>,
    ) -> Option<u64> {
        let Arguments { values, names, .. } = call.arguments;
        let params = function.signature.params;
        let named = |param: &ast::Parameter| {
            names.iter().position(|&name| name.is_some() && name == param.name).map(|index| values[index])
        };
        let positional = values
            .iter()
            .enumerate()
            .filter(|(index, _)| names.get(*index).is_none_or(Option::is_none))
            .map(|(_, &value)| value)
            .collect();
        let mut walk =
            Walk { call, function, positional, next: 0, position: 0, by_reference: 0, deferred: SmallVec::new() };
        for (place, param) in params.iter().enumerate() {
            let pattern = param.ty?;
            let required_after =
                params[place + 1..].iter().filter(|later| later.default.is_none() && named(later).is_none()).count();
            if let Some(index) =
                deduction.named_by(pattern).filter(|&index| matches!(deduction.params[index].kind, Kind::Sequence))
            {
                self.deduce_sequence(deduction, &mut walk, param, index, required_after)?;
            } else if let Some(length) = self.fixed_sequence_length(deduction, pattern) {
                for _ in 0..length {
                    let argument = walk.take();
                    walk.pass(param, argument);
                }
            } else if function.signature.variadic == ast::Variadic::Typesafe && place + 1 == params.len() {
                self.deduce_variadic_array(deduction, &mut walk, param, pattern)?;
            } else {
                match named(param).or_else(|| walk.take()) {
                    Some(argument) => self.deduce_from_argument(deduction, &mut walk, param, argument)?,
                    None => self.deduce_from_default(deduction, &mut walk, param)?,
                }
            }
        }
        if walk.next < walk.positional.len()
            && walk.function.signature.variadic == ast::Variadic::None
            && !params.iter().any(|param| param.ty.is_some_and(|ty| may_be_sequence(deduction, ty)))
        {
            return None;
        }
        for (param, argument) in walk.deferred {
            self.deduce_deferred(deduction, call.scope, param, argument);
        }
        Some(walk.by_reference)
    }

    /// How many parameters a written one stands for, if its type is a sequence that this call does not deduce.
    fn fixed_sequence_length(&mut self, deduction: &Deduction, pattern: &'static ast::Type) -> Option<usize> {
        if !may_be_sequence(deduction, pattern) || deduction.mentions_unbound(pattern) {
            return None;
        }
        // Instantiating with a parameter that may still widen would be wasted, or worse.
        let is_instance = matches!(
            pattern.kind,
            ast::TypeKind::Named(_, [.., ast::Segment::Ident(ast::Ident { args: Some(_), .. })])
        );
        if is_instance
            && deduction.mentions_deducible(pattern)
            && deduction.params.iter().all(|param| !matches!(param.kind, Kind::Sequence))
        {
            return None;
        }
        match self.attempt(|sema| sema.resolve_type(deduction.scope, pattern))?.kind {
            TypeKind::Tuple(elements) => Some(elements.len()),
            _ => None,
        }
    }

    fn deduce_sequence(
        &mut self,
        deduction: &mut Deduction,
        walk: &mut Walk<'_>,
        param: &'static ast::Parameter,
        index: usize,
        required_after: usize,
    ) -> Option<()> {
        let known: &[Entity] =
            if let Some(Entity::Sequence(known)) = deduction.values[index].get() { known } else { &[] };
        let is_settled = deduction.values[index].get().is_some() && walk.call.explicit.len() <= index;
        let available = (walk.positional.len() - walk.next).saturating_sub(required_after);
        let has_defaults_after = walk.function.signature.params.last().is_some_and(|last| last.default.is_some());
        let count = if is_settled || !known.is_empty() && has_defaults_after {
            known.len()
        } else {
            available.max(known.len())
        };
        let mut types = SmallVec::<[Entity; 8]>::new();
        for place in 0..count {
            let argument = walk.take();
            let is_ref = walk.pass(param, argument);
            types.push(match (known.get(place), argument) {
                (Some(&given), _) => given,
                (None, argument) => {
                    let argument = self.attempt(|sema| sema.settle(argument.ok_or(Reported)?))?;
                    if argument.ty.is_void() && !param.attrs.storage.contains(Written::LAZY) {
                        return None;
                    }
                    let (ty, written) = (self.decayed(argument.ty, is_ref), written_qualifiers(param));
                    Entity::Type(if written.is_empty() {
                        ty
                    } else {
                        self.m.requalify(ty, (ty.qualifiers & Qualifiers::SHARED) - written)
                    })
                }
            });
        }
        deduction.values[index].set(Some(Entity::Sequence(self.m.slice(&types))));
        Some(())
    }

    /// A slice or a pointer that is passed by value is itself a mutable copy.
    fn decayed(&self, ty: Type, is_ref: bool) -> Type {
        if !is_ref && matches!(ty.kind, TypeKind::Slice(_) | TypeKind::Pointer(_)) {
            self.m.unqualified(ty)
        } else {
            ty
        }
    }

    fn deduce_variadic_array(
        &mut self,
        deduction: &mut Deduction,
        walk: &mut Walk<'_>,
        param: &'static ast::Parameter,
        pattern: &'static ast::Type,
    ) -> Option<()> {
        let rest: SmallVec<[Expr; 8]> = std::iter::from_fn(|| walk.take()).collect();
        if !deduction.mentions_deducible(pattern) {
            return Some(());
        }
        let mut qualifiers = written_qualifiers(param);
        if let [whole] = rest[..]
            && self.deduce(deduction, self.decayed(whole.ty, false), pattern, qualifiers, Some(whole)) != Match::None
        {
            return Some(());
        }
        let mut array = pattern;
        while let ast::TypeKind::Qualified(more, inner) = array.kind {
            (qualifiers, array) = (qualifiers.with(qualifiers_of(more)), inner);
        }
        let (ast::TypeKind::Array(element) | ast::TypeKind::Index(element, _)) = array.kind else { return Some(()) };
        if let ast::TypeKind::Index(_, length) = array.kind
            && self.deduce_length(deduction, length, rest.len() as u64) == Match::None
        {
            return None;
        }
        rest.into_iter()
            .all(|value| self.deduce(deduction, value.ty, element, qualifiers, Some(value)) != Match::None)
            .then_some(())
    }

    fn deduce_from_argument(
        &mut self,
        deduction: &mut Deduction,
        walk: &mut Walk<'_>,
        param: &'static ast::Parameter,
        argument: Expr,
    ) -> Option<()> {
        let (pattern, is_ref) = (param.ty?, walk.pass(param, Some(argument)));
        if !deduction.mentions_deducible(pattern) {
            deduction.has_conversion |= argument.ty.kind == TypeKind::Null && deduction.mentions(pattern, &|_| true);
            return Some(());
        }
        let is_bare = deduction.named_by(pattern).is_some();
        let argument = match argument.kind {
            ExprKind::Unresolved((Symbol::Overloads(_), _)) if is_bare => self.attempt(|sema| sema.settle(argument))?,
            ExprKind::Unresolved(_) => {
                walk.deferred.push((param, argument));
                return Some(());
            }
            _ if argument.ty.is_void() && !param.attrs.storage.contains(Written::LAZY) => return None,
            _ => argument,
        };
        if is_ref
            && !argument.is_referable()
            && argument.ty.aggregate().is_none()
            && self.known_length(argument).is_none()
            && !self.m.options.previews.contains(Previews::RVALUE_REF_PARAM)
        {
            return None;
        }
        let level = self.deduce(
            deduction,
            self.decayed(argument.ty, is_ref),
            pattern,
            written_qualifiers(param),
            Some(argument).filter(|_| !is_ref || !argument.is_referable()),
        );
        // These may still fit once other arguments have bound the parameters; the call itself is matched in the end.
        let may_fit_later = matches!(argument.ty.kind, TypeKind::Null | TypeKind::Noreturn)
            || matches!(argument.kind, ExprKind::ArrayLiteral(_) | ExprKind::String(_))
            || !deduction.mentions_unbound(pattern)
            || self.is_undeducible(deduction, pattern);
        (level != Match::None || may_fit_later).then_some(())
    }

    /// Whether the pattern names its type through an alias or a member, so that no argument could be matched to it.
    fn is_undeducible(&mut self, deduction: &Deduction, pattern: &'static ast::Type) -> bool {
        match pattern.kind {
            ast::TypeKind::Qualified(_, inner) | ast::TypeKind::Pointer(inner) | ast::TypeKind::Array(inner) => {
                self.is_undeducible(deduction, inner)
            }
            ast::TypeKind::Named(root, &[ast::Segment::Ident(&ast::Ident { span, name, args: Some(_) })]) => {
                let template = self.attempt(|sema| sema.resolve_template_name(deduction.scope, span, root, &[], name));
                let Some(Symbol::Template(template)) = template else { return true };
                let syntax = self.template_state(template).syntax;
                !(syntax.form == ast::TemplateForm::Short
                    && matches!(syntax.members[0].kind, ast::DeclKind::Aggregate(_)))
            }
            ast::TypeKind::Named(..) => pattern.as_identifier().is_none(),
            _ => false,
        }
    }

    /// With no argument, a parameter's own default can say what its type is.
    fn deduce_from_default(
        &mut self,
        deduction: &mut Deduction,
        walk: &mut Walk<'_>,
        param: &'static ast::Parameter,
    ) -> Option<()> {
        let (pattern, Some(default)) = (param.ty?, param.default) else {
            // Its type may turn out to be an empty sequence.
            return param
                .ty
                .is_some_and(|ty| may_be_sequence(deduction, ty) && deduction.mentions_unbound(ty))
                .then_some(());
        };
        deduction.keep_parameter_names();
        let has_no_default = |(param, value): (&ast::TemplateParameter, &Cell<Option<Entity>>)| {
            value.get().is_none() && param.default.is_none()
        };
        let is_wanted =
            deduction.mentions_unbound(pattern) && deduction.params.iter().zip(deduction.values).any(has_no_default);
        let is_auto_ref = param.attrs.storage.contains(Written::AUTO | Written::REF);
        let scope = deduction.scope.on_behalf_of(self.m, walk.call.scope, walk.call.span).with(ScopeFlags::UNEVALUATED);
        let value = if is_wanted || is_auto_ref { self.attempt(|sema| sema.check_expr(scope, default)) } else { None };
        let is_ref = walk.pass(param, value);
        if let Some(value) = value.filter(|_| is_wanted) {
            self.deduce(deduction, self.decayed(value.ty, is_ref), pattern, written_qualifiers(param), Some(value));
        }
        Some(())
    }

    /// A literal with untyped parameters takes them from the pattern, and then says what the result is.
    fn deduce_deferred(
        &mut self,
        deduction: &mut Deduction,
        scope: Scope,
        param: &'static ast::Parameter,
        argument: Expr,
    ) {
        let Some(pattern) = param.ty.filter(|pattern| deduction.mentions_unbound(pattern)) else { return };
        let typed = self.attempt(|sema| {
            let (
                ExprKind::Unresolved(&(Symbol::Template(literal), _)),
                ast::TypeKind::Delegate(written) | ast::TypeKind::FunctionPointer(written),
            ) = (argument.kind, pattern.kind)
            else {
                return sema.settle(argument);
            };
            let inputs = sema.m.alloc(ast::Signature { return_type: None, ..*written });
            let context = crate::decl::signature::SignatureContext {
                linkage: Linkage::D,
                storage: Written::NONE,
                by_reference: 0,
                this: None,
            };
            let signature = sema.resolve_signature(deduction.scope, inputs, context)?.signature;
            let func = sema.instantiate_literal(argument.span, literal, &signature)?;
            sema.function_value(scope.with(ScopeFlags::UNEVALUATED), argument.span, func)
        });
        if let Some(typed) = typed {
            self.deduce(deduction, typed.ty, pattern, Qualifiers::MUTABLE, Some(typed));
        }
    }

    /// The instance of a literal with untyped parameters that has the parameters of `wanted`.
    pub(crate) fn instantiate_literal(&mut self, span: Span, literal: Template, wanted: &Signature) -> Checked<Func> {
        let deduction = self.start_template(literal);
        let written = self.eponymous_functions(literal)[0].signature.params;
        if written.len() != wanted.params.len() {
            let count = wanted.params.len();
            fail!(
                self,
                span,
                "cannot-convert",
                "this literal takes {} parameters, where {count} are expected",
                written.len()
            );
        }
        let mut by_reference = 0;
        for (place, (written, wanted)) in written.iter().zip(wanted.params).enumerate() {
            by_reference |=
                u64::from(written.attrs.storage.contains(Written::AUTO) && wanted.is_reference()) << place.min(63);
            if let Some(index) = written.ty.and_then(|ty| deduction.named_by(ty)) {
                deduction.bind(index, Entity::Type(wanted.ty));
            }
        }
        let instance =
            self.instance_for(span, literal, deduction.scope, by_reference)?.expect("a literal has no constraint");
        match self.instance_entity(instance)? {
            Entity::Symbol(Symbol::Func(func)) => self.take_storage_classes(func, written, wanted).map(|()| func),
            _ => unreachable!("a literal's template holds one function"),
        }
    }

    /// A literal's parameter that is written with no storage class has those of the one that it stands for.
    fn take_storage_classes(&mut self, literal: Func, written: &[ast::Parameter], wanted: &Signature) -> Checked<()> {
        let own = self.declared_signature(literal)?;
        if self.func_state(literal).body.is_untouched() && wanted.params.iter().any(|param| !param.storage.is_empty()) {
            let params = own.params.iter().zip(wanted.params).zip(written).map(|((&own, wanted), written)| {
                if written.attrs.storage.is_empty() { Param { storage: wanted.written_storage(), ..own } } else { own }
            });
            literal.ty.set(Some(self.m.function_type(Signature { params: self.m.collect(params), ..*own })));
        }
        Ok(())
    }
}

fn may_be_sequence(deduction: &Deduction, pattern: &ast::Type) -> bool {
    match pattern.kind {
        ast::TypeKind::Qualified(_, inner) => may_be_sequence(deduction, inner),
        ast::TypeKind::Named(..) => {
            deduction.named_by(pattern).is_none_or(|index| matches!(deduction.params[index].kind, Kind::Sequence))
        }
        ast::TypeKind::Slice(..) => true,
        _ => false,
    }
}
