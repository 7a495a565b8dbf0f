//! The members that an aggregate's TypeInfo refers to.

use super::generated::Generated;
use crate::prelude::*;

impl Sema {
    pub(crate) fn type_info_of(&mut self, aggregate: Aggregate) -> Checked<&'static TypeInfoMembers> {
        self.compute(&self.aggregate_state(aggregate).type_info, aggregate, "TypeInfo", |sema| {
            let members =
                if aggregate.is_opaque { TypeInfoMembers::default() } else { sema.find_type_info_members(aggregate)? };
            Ok(sema.m.alloc(members))
        })
    }

    fn find_type_info_members(&mut self, aggregate: Aggregate) -> Checked<TypeInfoMembers> {
        let special = self.special_members(aggregate)?;
        let enabled = |func: Option<Func>| func.filter(|func| !func.has(Storage::DISABLE));
        let mut members = TypeInfoMembers {
            postblit: self.typed(enabled(special.postblit))?,
            destructor: self.typed(enabled(special.destructor))?,
            invariant: self.typed(special.invariant)?,
            rt_info: self.runtime_type_info(aggregate)?,
            ..TypeInfoMembers::default()
        };
        if aggregate.is_reference() {
            members.default_constructor = self.method_where(aggregate, "__ctor", |signature| {
                signature.params.is_empty() && signature.variadic == Variadic::None
            })?;
            members.has_constructor = self.class_constructor(aggregate)?.is_some();
            return Ok(members);
        }
        let (constant, size, string) = (self.m.const_of(aggregate.ty()), self.m.size_t(), self.m.string());
        let other = Param::of(constant, Storage::REF);
        let is_getter = |signature: &Signature, result: Type| {
            signature.params.is_empty() && signature.result == result && !signature.returns_ref()
        };
        members.to_string = self.method_where(aggregate, "toString", |signature| is_getter(signature, string))?;
        members.to_hash = self.method_where(aggregate, "toHash", |signature| is_getter(signature, size))?;
        let has_equality = !self.is_bit_comparable(aggregate.ty())?;
        if has_equality {
            members.equals = self.comparison_member(aggregate, "__xopEquals", self.m.bool(), Generated::Equals)?;
        }
        if self.find_declared(aggregate.into(), self.names.op_cmp)?.is_some() {
            members.compare = self.comparison_member(aggregate, "__xopCmp", self.m.int(), Generated::Compare)?;
        }
        if members.to_hash.is_none() && (has_equality || self.has_field_with_hash(aggregate)?) {
            let signature =
                Signature { attributes: Storage::NOTHROW | Storage::TRUSTED, ..self.method_signature(size, &[other]) };
            members.to_hash = Some(self.generate_method(aggregate, "__xtoHash", signature, Generated::Hash)?);
        }
        Ok(members)
    }

    fn has_field_with_hash(&mut self, aggregate: Aggregate) -> Checked<bool> {
        let name = self.name("toHash");
        for field in self.fields(aggregate)?.iter().filter(|field| !field.is(VarFlags::OVERLAPPED)) {
            if let Some(inner) = field.ty().innermost().as_struct()
                && (self.find_declared(inner.into(), name)?.is_some() || self.has_field_with_hash(inner)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn method_where(
        &mut self,
        aggregate: Aggregate,
        name: &str,
        fits: impl Fn(&Signature) -> bool,
    ) -> Checked<Option<Func>> {
        let name = self.name(name);
        let Some(Entity::Symbol(symbol)) = self.find_declared(aggregate.into(), name)? else { return Ok(None) };
        for method in self.overloads(symbol)?.into_iter().filter_map(Symbol::as_func) {
            if method.this_aggregate().is_some()
                && !method.has(Storage::DISABLE)
                && self.signature_type(method)?.signature().is_some_and(&fits)
            {
                return Ok(Some(method));
            }
        }
        Ok(None)
    }

    /// A comparison of two `const` values; if there is none, the runtime's stand-in, which throws.
    fn comparison_member(
        &mut self,
        aggregate: Aggregate,
        name: &str,
        result: Type,
        generated: Generated,
    ) -> Checked<Option<Func>> {
        let other = Param::of(self.m.const_of(aggregate.ty()), Storage::REF);
        let signature = Signature { this: Qualifiers::CONST, ..self.method_signature(result, &[other]) };
        let fits = |own: &Signature| Signature { attributes: own.attributes & Storage::REF, ..*own } == signature;
        if let Some(written) = self.method_where(aggregate, &name["__x".len()..], fits)? {
            return Ok(Some(written));
        }
        let func = self.generate_method(aggregate, name, signature, generated)?;
        self.func_state(func).attributes_known.set(true);
        if self.speculate(|sema| sema.function_body(func)).is_some() {
            return Ok(Some(func));
        }
        let stand_in = self
            .runtime_operand(aggregate.span, &name[1..], None)?
            .callable()
            .and_then(|callable| callable.symbol.as_func());
        self.typed(stand_in)
    }

    fn runtime_type_info(&mut self, aggregate: Aggregate) -> Checked<Option<Expr>> {
        let (object, name) = (self.object_module(), self.name("RTInfo"));
        if aggregate.is_interface() || self.find_declared(object.into(), name)?.is_none() {
            return Ok(None);
        }
        let scope = self.object_scope()?.with(ScopeFlags::COMPILE_TIME);
        let operand = self.runtime_operand(aggregate.span, "RTInfo", Some(&[Entity::Type(aggregate.ty())]))?;
        let value = self.to_value(scope, aggregate.span, operand)?;
        self.evaluate(value).map(Some)
    }
}
