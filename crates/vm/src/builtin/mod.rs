//! The functions that the machine runs itself: those with no source, and those whose source needs the real runtime.

mod math;
mod transcode;

use std::io::Write;

use martite_ir::{Handling, passed_type};
use martite_model::{Func, Symbol};
use smallvec::SmallVec;

use crate::access::Slice;
use crate::bytecode::{pair, register_size, unpair};
use crate::fault::Outcome;
use crate::machine::Machine;
use crate::memory::{Kind, Pointer};
use crate::operation::unavailable;
use math::Math;

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Math(Math),
    /// Locks, and hints to the optimiser.
    FirstArgument,
    Write,
    /// `foreach` over a string in another encoding.
    Transcode,
    AssocKeys,
    AssocValues,
    AssocDuplicate,
    AssocClear,
    AssocRequire,
    TypeInfoMethod,
}

impl Builtin {
    pub fn of(func: Func) -> Option<Builtin> {
        let name = func.name.as_str();
        if let Some(("LDC_intrinsic", intrinsic)) = func.extras().ldc_pragma {
            let stem = intrinsic.strip_prefix("llvm.")?.split('.').next()?;
            return if stem == "expect" {
                Some(Builtin::FirstArgument)
            } else {
                Math::of(stem, func).map(Builtin::Math)
            };
        }
        if !func.has_body {
            match name {
                "_d_monitorenter" | "_d_monitorexit" | "_d_criticalenter2" | "_d_criticalexit" => {
                    return Some(Builtin::FirstArgument);
                }
                _ if name.starts_with("_aApply") => return Some(Builtin::Transcode),
                _ => {}
            }
        }
        let module = match func.owner()? {
            Symbol::Module(module) if module.parent.is_some() => module.qualified_name(),
            Symbol::Aggregate(class) if class.lineage().any(|it| it.name.as_str() == "TypeInfo") => {
                let is_runtime = Symbol::from(class).module().is_runtime.get();
                return (is_runtime && func.this_aggregate().is_some()).then_some(Builtin::TypeInfoMethod);
            }
            _ => return None,
        };
        Some(match (module.as_str(), name) {
            ("core.builtins", "__ctfeWrite") => Builtin::Write,
            ("core.internal.newaa", "_aaKeys") => Builtin::AssocKeys,
            ("core.internal.newaa", "_aaValues") => Builtin::AssocValues,
            ("core.internal.newaa", "_aaDup") => Builtin::AssocDuplicate,
            ("core.internal.newaa", "_aaClear") => Builtin::AssocClear,
            ("core.internal.newaa", "_aaRehash") => Builtin::FirstArgument,
            ("core.internal.newaa", "_aaGetX") => Builtin::AssocRequire,
            (module, _) if ["core.math", "core.bitop"].contains(&module) || module.starts_with("std.math.") => {
                Builtin::Math(Math::of(name, func)?)
            }
            _ => return None,
        })
    }
}

impl Machine<'_> {
    /// `inputs` are the result's address, the context, then the arguments.
    pub(crate) fn run_builtin(&mut self, builtin: Builtin, func: Func, inputs: &[u64]) -> Outcome<u128> {
        let mut words = inputs.iter().copied().skip(2);
        let mut next = || words.next().unwrap_or(0);
        let mut arguments: SmallVec<[u128; 4]> = (func.signature().params.iter())
            .map(|param| match Handling::of(passed_type(self.model, param)) {
                Handling::Direct(form) if register_size(form) > 8 => pair(next(), next()),
                _ => next().into(),
            })
            .collect();
        arguments.resize(arguments.len().max(4), 0);
        let first = arguments[0] as u64;
        Ok(match builtin {
            Builtin::Math(math) => math.apply(func, &arguments)?,
            Builtin::FirstArgument => arguments[0],
            Builtin::Write => {
                let text = Slice::from(arguments[0]);
                // Like `pragma(msg)`, it has nowhere to say that it could not be heard.
                let _ = std::io::stderr().write_all(self.bytes(text.start, text.length)?);
                0
            }
            Builtin::Transcode => self.transcode(func.name.as_str(), arguments[0].into(), unpair(arguments[1]))?,
            Builtin::AssocKeys => self.assoc_column(first, |shape| (shape.key, 0))?.into(),
            Builtin::AssocValues => self.assoc_column(first, |shape| (shape.value, shape.value_offset))?.into(),
            Builtin::AssocDuplicate => self.assoc_duplicate(first)?.into(),
            Builtin::AssocClear => self.assoc_clear(first).map(|()| 0)?,
            Builtin::AssocRequire => self.require(func, &arguments)?.into(),
            Builtin::TypeInfoMethod => match (func.name.as_str(), self.state.memory.kind(inputs[1])) {
                ("opEquals", _) => (inputs[1] == first).into(),
                ("toString" | "name", Some(&Kind::TypeInfo(ty))) => self.type_name(ty).into(),
                ("tsize", Some(&Kind::TypeInfo(ty))) => self.size_of(ty)?.into(),
                (name, _) => return unavailable(&format!("`TypeInfo.{name}`")),
            },
        })
    }

    /// `_aaGetX(auto ref array, auto ref key, out found, lazy value)`.
    fn require(&mut self, func: Func, arguments: &[u128]) -> Outcome<Pointer> {
        let [array, key, _, value] = func.signature().params else { return unavailable("this `_aaGetX`") };
        let [target, key] =
            [(array, arguments[0]), (key, arguments[1])].map(|(param, argument)| match Handling::of_param(param) {
                Handling::Direct(form) if !param.is_reference() => {
                    let address = self.allocate(Kind::Value(None), 16)?;
                    self.store(address, form, argument).map(|()| address)
                }
                _ => Ok(argument as u64),
            });
        let (array, key) = (self.assoc_at(array.ty, target?)?, key?);
        let found = self.assoc_find(array, key)?;
        self.write(arguments[2] as u64, found != 0)?;
        if found != 0 {
            return Ok(found);
        }
        let ((context, function), size) = (unpair(arguments[3]), self.size_of(value.ty)?);
        let made = self.allocate(Kind::Value(None), size)?;
        let result = self.call(function, &[made, context])?;
        if let Handling::Direct(form) = Handling::of(value.ty) {
            self.store(made, form, result)?;
        }
        let (slot, stored) = (self.assoc_slot(array, key)?.0, self.shape(array)?.value);
        match (value.ty.basic(), stored.basic()) {
            (Some(from), Some(to)) if !to.is_complex() => {
                self.store(
                    slot,
                    martite_ir::Form::number(to),
                    crate::number::convert(result, from.component(), to.component()),
                )?;
            }
            _ => self.copy(slot, made, size)?,
        }
        Ok(slot)
    }
}
