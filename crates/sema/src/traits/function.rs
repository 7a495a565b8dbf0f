//! Traits of functions.

use super::{Answer, Query};
use crate::prelude::*;

impl Sema {
    pub(super) fn function_trait(&mut self, query: Query) -> Answer {
        let test: fn(&mut Sema, Func) -> bool = match query.name {
            "isAbstractFunction" => |sema, func| {
                func.has(Storage::ABSTRACT)
                    || sema.is_virtual(func)
                        && !func.has_body
                        && func.this_aggregate().is_some_and(Aggregate::is_interface)
            },
            "isFinalFunction" => |_, func| {
                func.this_aggregate().is_some_and(|class| {
                    class.is_reference() && (func.has(Storage::FINAL) || class.has(Storage::FINAL))
                })
            },
            "isOverrideFunction" => |_, func| func.has(Storage::OVERRIDE),
            "isStaticFunction" => |_, func| func.context.get() == Context::None,
            "isVirtualFunction" => |sema, func| sema.could_be_virtual(func),
            "isVirtualMethod" => |sema, func| {
                sema.is_virtual(func)
                    || sema
                        .attempt(|sema| sema.signature_type(func).and_then(|_| sema.overridden_functions(func)))
                        .is_some_and(|others| !others.is_empty())
            },
            _ => return self.signature_trait(query),
        };
        self.verdict_on_each(query, |sema, argument| {
            Ok(sema.symbol_of(argument)?.and_then(Symbol::as_func).is_some_and(|func| test(sema, func)))
        })
    }

    /// As `is_virtual`, but `final` does not count against it.
    pub(super) fn could_be_virtual(&self, func: Func) -> bool {
        self.is_virtual(func)
            || func.kind == FuncKind::Plain
                && func.this_aggregate().is_some_and(Aggregate::is_reference)
                && !matches!(func.visibility.get(), Visibility::Private | Visibility::Package(_))
    }

    fn signature_argument(&mut self, query: Query, operand: Operand) -> Checked<&'static Signature> {
        if let Operand::Value(Expr(&ExprData { kind: ExprKind::Call(call), .. })) = operand
            && query.name == "getParameterStorageClasses"
        {
            return Ok(call.signature());
        }
        let ty = match self.symbol_of(operand)? {
            Some(Symbol::Func(func)) => self.function_type(func)?,
            _ => self.type_of_argument(query, operand)?,
        };
        ty.signature().map_or_else(|| self.wrong_argument(query, "a function, a function pointer or a delegate"), Ok)
    }

    fn only_signature(&mut self, query: Query) -> Checked<&'static Signature> {
        self.exactly(query).and_then(|[operand]| self.signature_argument(query, operand))
    }

    fn signature_trait(&mut self, query: Query) -> Answer {
        match query.name {
            "getFunctionAttributes" => {
                let signature = self.only_signature(query)?;
                let system = (!signature.attributes.intersects(Storage::SAFETY)).then_some("@system");
                self.texts_answer(query, signature.this.keywords().chain(signature.attribute_keywords()).chain(system))
            }
            "getFunctionVariadicStyle" => {
                let signature = self.only_signature(query)?;
                let style = match signature.variadic {
                    Variadic::None => "none",
                    Variadic::Untyped if signature.is_d_variadic() => "argptr",
                    Variadic::Untyped => "stdarg",
                    Variadic::Typesafe => "typesafe",
                };
                self.text_answer(query, style)
            }
            "getParameterStorageClasses" => {
                let [function, index] = self.exactly(query)?;
                let signature = self.signature_argument(query, function)?;
                let index = self.to_value(query.scope.with(ScopeFlags::COMPILE_TIME), query.span, index)?;
                match signature.params.get(self.evaluate_size(query.scope, index)? as usize) {
                    Some(param) => self.texts_answer(
                        query,
                        param.storage_keywords().filter(|&word| {
                            word != "ref"
                                || !param.storage.contains(Storage::IN)
                                || !self.m.options.previews.contains(Previews::IN)
                        }),
                    ),
                    None => self.wrong_argument(query, "the index of a parameter"),
                }
            }
            "isReturnOnStack" => {
                let signature = self.only_signature(query)?;
                let is_aggregate = signature.result.as_struct().is_some() || signature.result.array_length().is_some();
                let in_memory =
                    !signature.returns_ref() && is_aggregate && registers_of(self, signature.result)?.is_empty();
                self.verdict(query, in_memory)
            }
            "getVirtualIndex" => {
                let Symbol::Func(func) = self.only_symbol(query)? else {
                    return self.wrong_argument(query, "a function");
                };
                if let Some(class) = func.this_aggregate().filter(|aggregate| aggregate.is_reference()) {
                    self.class_shape(class)?;
                }
                let index = func.vtable_slot.get().map_or(u64::MAX, u64::from);
                Ok(Some(Operand::Value(self.int_expr(query.span, self.m.ptrdiff_t(), index))))
            }
            "parameters" => {
                let [] = self.exactly(query)?;
                let Some(body) = query.scope.chain().find_map(Scope::body) else {
                    return self.wrong_argument(query, "to be inside a function");
                };
                self.sequence_answer(body.host().params.get().iter().map(|&param| Entity::Symbol(param.into())))
            }
            _ => Ok(None),
        }
    }
}
