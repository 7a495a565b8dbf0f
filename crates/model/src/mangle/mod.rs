//! The names that the linker sees, as the D ABI spells them.

mod cpp;
mod types;
mod value;

use std::fmt::Write;

pub use cpp::cpp_type_info;
use rustc_hash::FxHashMap;

use crate::{
    Checked, Checker, Context, Entity, Func, Head, Instance, Linkage, Name, Qualifiers, Signature, Storage, Symbol,
    Type, TypeKind,
};

/// The symbol's name in an object file, and its `.mangleof`.
pub fn symbol(checker: &mut dyn Checker, symbol: Symbol) -> Checked<String> {
    match external_name(checker, symbol)? {
        Some(name) => Ok(name),
        None => mangle(checker, |mangler| mangler.symbol(symbol)),
    }
}

pub fn ty(checker: &mut dyn Checker, ty: Type) -> Checked<String> {
    mangle(checker, |mangler| mangler.ty(ty, Qualifiers::MUTABLE))
}

/// The `Q` of `_DQ6__initZ`.
pub fn qualified_name(checker: &mut dyn Checker, symbol: Symbol) -> Checked<String> {
    mangle(checker, |mangler| mangler.qualified_name(symbol))
}

fn mangle(checker: &mut dyn Checker, write: impl FnOnce(&mut Mangler<'_>) -> Checked<()>) -> Checked<String> {
    let mut mangler =
        Mangler { checker, out: String::with_capacity(128), names: FxHashMap::default(), types: FxHashMap::default() };
    write(&mut mangler)?;
    Ok(mangler.out)
}

/// The name of a function or variable that D's scheme does not decide.
fn external_name(checker: &mut dyn Checker, symbol: Symbol) -> Checked<Option<String>> {
    let is_linked = match symbol {
        Symbol::Func(func) if func.is_d_main() => return Ok(Some("_Dmain".to_owned())),
        Symbol::Func(_) => true,
        Symbol::Var(var) => var.kind == crate::VarKind::Global,
        _ => return Ok(None),
    };
    if let Some(name) = checker.extras(symbol)?.mangled_name {
        return Ok(Some(name.to_owned()));
    }
    let is_transparent = |parent: &Symbol| match parent {
        Symbol::Instance(instance) => instance.is_mixin,
        other => matches!(other, Symbol::Namespace(_)),
    };
    let parent = symbol.ancestors().find(|parent| !is_transparent(parent));
    // A generated destructor is the one that C++ calls.
    let linkage = match (symbol, parent) {
        (Symbol::Func(func), Some(Symbol::Aggregate(owner)))
            if owner.linkage.get() == Linkage::Cpp
                && func.kind == crate::FuncKind::Generated
                && checker.destructor(owner)? == Some(func) =>
        {
            Linkage::Cpp
        }
        _ => symbol.linkage.get(),
    };
    Ok(match linkage {
        Linkage::D => None,
        Linkage::Cpp if is_linked && !symbol.ancestors().any(|it| it.as_func().is_some()) => {
            Some(cpp::symbol(checker, symbol)?)
        }
        Linkage::Cpp => None,
        _ => matches!(parent, Some(Symbol::Module(_))).then(|| symbol.name.to_string()),
    })
}

struct Mangler<'a> {
    checker: &'a mut dyn Checker,
    out: String,
    /// Where each name and each type that is not basic first appeared.
    names: FxHashMap<Name, usize>,
    types: FxHashMap<Type, usize>,
}

impl Mangler<'_> {
    fn write(&mut self, value: impl std::fmt::Display) {
        let _ = write!(self.out, "{value}");
    }

    fn back_reference(&mut self, target: usize) {
        let distance = self.out.len() - target;
        self.out.push('Q');
        for place in (0..=distance.ilog(26)).rev() {
            let digit = (distance / 26usize.pow(place) % 26) as u8;
            self.out.push(char::from(digit + if place == 0 { b'a' } else { b'A' }));
        }
    }

    fn identifier(&mut self, name: Name) {
        let here = self.out.len();
        match *self.names.entry(name).or_insert(here) {
            first if first < here => self.back_reference(first),
            _ => self.counted(name.as_str()),
        }
    }

    fn counted(&mut self, text: &str) {
        self.write(text.len());
        self.out.push_str(text);
    }

    /// Functions and variables get a prefix and their type; anything else is only its qualified name.
    fn symbol(&mut self, symbol: Symbol) -> Checked<()> {
        match symbol {
            Symbol::Func(func) => {
                let ty = self.checker.function_type(func)?;
                let ty = self.with_linked_attributes(func, ty)?;
                self.out.push_str("_D");
                self.qualified_name(symbol)?;
                self.context_marker(func);
                self.ty(ty, Qualifiers::MUTABLE)
            }
            Symbol::Var(var) => {
                let ty = self.checker.variable_type(var)?;
                self.out.push_str("_D");
                self.qualified_name(symbol)?;
                self.ty(ty, Qualifiers::MUTABLE)
            }
            _ => self.qualified_name(symbol),
        }
    }

    fn qualified_name(&mut self, symbol: Symbol) -> Checked<()> {
        if !loses_module(symbol) {
            self.parents(&symbol)?;
        }
        self.component(symbol)
    }

    fn parents(&mut self, child: &Head) -> Checked<()> {
        let Some(parent) = child.parent else { return Ok(()) };
        // A type of C is the same whichever file declares it. A macro is not.
        if matches!(parent, Symbol::Module(module) if module.is_c.get()) && child.linkage.get() == Linkage::C {
            let name = self.checker.model().name("__C");
            self.identifier(name);
            return Ok(());
        }
        self.parents(&parent)?;
        self.component(parent)?;
        let mut local_number = child.local_number.get();
        match parent {
            Symbol::Func(func) => self.parent_function(func)?,
            Symbol::Instance(instance) if !instance.is_mixin => local_number = instance.template.local_number.get(),
            _ => {}
        }
        if local_number != 0 {
            self.counted(&format!("__S{local_number}"));
        }
        Ok(())
    }

    fn component(&mut self, symbol: Symbol) -> Checked<()> {
        match symbol {
            Symbol::Instance(instance) if !instance.is_mixin => return self.instance(instance),
            _ if symbol.name.as_str().is_empty() => self.out.push('0'),
            _ => self.identifier(symbol.name),
        }
        Ok(())
    }

    fn context_marker(&mut self, func: Func) {
        if func.context.get() != Context::None {
            self.out.push('M');
        }
    }

    /// A method's name has `scope` and `return` only where ldc2 finds that they say something about `this`.
    fn with_linked_attributes(&mut self, func: Func, ty: Type) -> Checked<Type> {
        let Some((signature, this)) = ty.signature().zip(func.this_aggregate()) else { return Ok(ty) };
        let mut attributes = signature.attributes;
        let is_plain_return = attributes.contains(Storage::RETURN) && !attributes.contains(Storage::RETURN_SCOPE);
        if is_plain_return && this.is_reference() {
            attributes |= Storage::SCOPE;
        }
        if is_plain_return && !self.may_return_address(signature)? {
            attributes -= Storage::RETURN;
        }
        if attributes.contains(Storage::SCOPE) && !self.checker.has_pointers(this.ty())? {
            attributes -= if is_plain_return { Storage::SCOPE } else { Storage::ESCAPE };
        }
        Ok(if attributes == signature.attributes {
            ty
        } else {
            self.checker.model().function_type(Signature { attributes, ..*signature })
        })
    }

    fn may_return_address(&mut self, signature: &Signature) -> Checked<bool> {
        let result = signature.result;
        let is_unknown = result.kind == TypeKind::Inferred || result.as_struct().is_some_and(|it| it.is_opaque);
        Ok(signature.returns_ref() || is_unknown || !result.is_void() && self.checker.has_pointers(result)?)
    }

    /// A parent shows its written attributes only, so that names inside it do not wait for inference.
    fn parent_function(&mut self, func: Func) -> Checked<()> {
        let Some(ty) = func.ty.get() else { return Ok(()) };
        let Some(signature) = self.with_linked_attributes(func, ty)?.signature() else { return Ok(()) };
        self.context_marker(func);
        self.qualifiers(signature.this);
        self.signature_head(signature, signature.attributes - func.inferred.get())
    }

    fn instance(&mut self, instance: Instance) -> Checked<()> {
        self.out.push_str("__T");
        self.identifier(instance.name);
        for (index, &argument) in instance.arguments.iter().enumerate() {
            if instance.specialized.get(index) == Some(&true) {
                self.out.push('H');
            }
            self.argument(argument)?;
        }
        self.out.push('Z');
        Ok(())
    }

    fn argument(&mut self, argument: Entity) -> Checked<()> {
        match argument {
            Entity::Type(ty) => {
                self.out.push('T');
                self.ty(ty, Qualifiers::MUTABLE)
            }
            Entity::Value(value) => {
                self.out.push('V');
                self.ty(value.0.ty, Qualifiers::MUTABLE)?;
                self.value(value.0)
            }
            Entity::Symbol(symbol) => match external_name(self.checker, symbol)? {
                Some(name) => {
                    self.out.push('X');
                    self.counted(&name);
                    Ok(())
                }
                None => {
                    self.out.push('S');
                    self.symbol(symbol)
                }
            },
            Entity::Sequence(items) => items.iter().try_for_each(|&item| self.argument(item)),
        }
    }
}

/// The runtime's oldest classes are named without their module.
fn loses_module(symbol: Symbol) -> bool {
    let name = symbol.name.as_str();
    symbol.as_aggregate().is_some_and(|aggregate| aggregate.is_reference())
        && (matches!(name, "Object" | "Exception" | "TypeInfo") || name.starts_with("TypeInfo_"))
        && symbol.parent.is_some_and(|module| module.parent.is_none() && module.name.as_str() == "object")
}
