//! Describes D's types and globals to a debugger, in the shapes that gdb's D mode knows.

use std::fmt::{self, Display, Write};
use std::sync::Arc;

use martite_machine::{Encoding, Field, Global, RecordKind, SourceType, Symbol, TypeId};
use martite_model::{
    self as model, Aggregate, AggregateKind, Basic, Checked, Enum, Module, Storage, Type, TypeKind, Var,
};
use rustc_hash::FxHashMap;

use crate::emitter::Emitter;

/// The name of a chain of ranges can double in length with each link, so it is cut here.
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Type(Type),
    Reference(TypeId),
    /// What a class reference points at.
    Instance(Aggregate),
}

#[derive(Default)]
pub(crate) struct Descriptions {
    pub types: Vec<SourceType>,
    ids: FxHashMap<Key, TypeId>,
    files: FxHashMap<&'static str, Arc<str>>,
    modules: FxHashMap<Module, Arc<str>>,
}

impl Descriptions {
    pub fn file(&mut self, name: &'static str, options: &model::Options) -> Arc<str> {
        self.files.entry(name).or_insert_with(|| options.debug_path(name).into()).clone()
    }

    pub fn module_of(&mut self, symbol: model::Symbol) -> Arc<str> {
        self.modules.entry(symbol.module()).or_insert_with_key(|module| module.qualified_name().into()).clone()
    }
}

/// Stops the printer once it has had enough.
struct Abridged(String);

impl Write for Abridged {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(&text[..text.floor_char_boundary(LONGEST_NAME)]);
        if self.0.len() < LONGEST_NAME { Ok(()) } else { Err(fmt::Error) }
    }
}

fn abridged(name: impl Display) -> String {
    let mut out = Abridged(String::new());
    if write!(out, "{name}").is_err() { out.0 + "..." } else { out.0 }
}

/// Without templates' arguments, so that one breakpoint serves every instance.
pub(crate) fn name_in_module(symbol: model::Symbol) -> String {
    let mut parts = vec![symbol.name.as_str()];
    for parent in symbol.ancestors() {
        match parent {
            model::Symbol::Module(_) => break,
            model::Symbol::Instance(instance) if instance.is_mixin || parts.last() == Some(&parent.name.as_str()) => {}
            _ => parts.push(parent.name.as_str()),
        }
    }
    parts.reverse();
    parts.join(".")
}

fn encoding_of(basic: Basic) -> Encoding {
    match basic {
        Basic::Bool => Encoding::Boolean,
        _ if basic.is_character() => Encoding::Character,
        _ if basic.is_complex() => Encoding::Complex,
        _ if basic.is_floating() => Encoding::Float,
        _ if basic.is_unsigned() => Encoding::Unsigned,
        _ => Encoding::Signed,
    }
}

impl Emitter<'_> {
    pub fn describe_global(&mut self, var: Var, symbol: Symbol) -> Checked<()> {
        let (location, ty) = (self.written_location(var.span), self.variable_type_id(var)?);
        if location.line != 0 {
            let descriptions = &mut self.memo.descriptions;
            let (module, file) =
                (descriptions.module_of(var.into()), descriptions.file(location.file, self.model.options));
            // A function's static variable is looked up by its plain name.
            let is_local = matches!(var.owner(), Some(model::Symbol::Func(_)));
            let name = if is_local { var.name.to_string() } else { name_in_module(var.into()) };
            self.program.debug.globals.push(Global { symbol, name, module, file, line: location.line, ty });
        }
        Ok(())
    }

    /// The type of what the variable's storage holds.
    pub fn variable_type_id(&mut self, var: Var) -> Checked<TypeId> {
        match var.has(Storage::LAZY) {
            true => self.type_id(martite_ir::storage_type(self.model, var)),
            false => self.passed_type_id(var.ty(), var.is_reference()),
        }
    }

    pub fn passed_type_id(&mut self, ty: Type, is_reference: bool) -> Checked<TypeId> {
        let id = self.type_id(ty)?;
        if is_reference { self.described(Key::Reference(id), |_| Ok(SourceType::Reference(id))) } else { Ok(id) }
    }

    /// The number is given out first, since a type can refer to itself.
    fn described(&mut self, key: Key, describe: impl FnOnce(&mut Self) -> Checked<SourceType>) -> Checked<TypeId> {
        let Descriptions { types, ids, .. } = &mut self.memo.descriptions;
        let next = TypeId(types.len() as u32);
        let id = *ids.entry(key).or_insert(next);
        if id == next {
            types.push(SourceType::Void);
            self.memo.descriptions.types[id.0 as usize] = describe(self)?;
        }
        Ok(id)
    }

    fn type_id(&mut self, ty: Type) -> Checked<TypeId> {
        let ty = self.model.unqualified(ty);
        self.described(Key::Type(ty), |this| this.describe_type(ty))
    }

    /// A debugger can show bytes, but not `void`.
    fn element_type(&self, element: Type) -> Type {
        if matches!(element.kind, TypeKind::Basic(Basic::Void)) {
            self.model.plain(TypeKind::Basic(Basic::Ubyte))
        } else {
            element
        }
    }

    fn describe_type(&mut self, ty: Type) -> Checked<SourceType> {
        let model = self.model;
        Ok(match ty.kind {
            TypeKind::Basic(Basic::Void) | TypeKind::Noreturn | TypeKind::Tuple(_) | TypeKind::Inferred => {
                SourceType::Void
            }
            TypeKind::Basic(basic) => SourceType::Basic {
                name: basic.keyword(),
                size: self.checker.size_of(ty)?,
                encoding: encoding_of(basic),
            },
            TypeKind::Null => SourceType::Pointer(self.type_id(model.void())?),
            TypeKind::Pointer(target) => SourceType::Pointer(self.type_id(target)?),
            TypeKind::Slice(element) => self.describe_words(
                ty,
                &[("length", model.size_t()), ("ptr", model.pointer_to(self.element_type(element)))],
            )?,
            TypeKind::Delegate(function) => {
                self.describe_words(ty, &[("ptr", model.void_pointer()), ("funcptr", model.pointer_to(function))])?
            }
            TypeKind::Assoc { .. } => self.describe_words(ty, &[("ptr", model.void_pointer())])?,
            TypeKind::Array(element, length) => self.describe_array(ty, element, length)?,
            TypeKind::Vector(array) => {
                self.describe_array(ty, array.next().unwrap_or(array), array.array_length().unwrap_or(1))?
            }
            TypeKind::Struct(aggregate) => self.describe_aggregate(aggregate)?,
            TypeKind::Class(class) => SourceType::Pointer(self.instance_id(class)?),
            TypeKind::Enum(declaration) => self.describe_enum(declaration)?,
            TypeKind::Function(signature) => {
                let fixed = signature.params.iter().filter(|param| !matches!(param.ty.kind, TypeKind::Tuple(_)));
                let parameters =
                    fixed.map(|param| self.passed_type_id(param.ty, param.is_reference())).collect::<Checked<_>>()?;
                SourceType::Function {
                    result: self.passed_type_id(signature.result, signature.returns_ref())?,
                    parameters,
                }
            }
        })
    }

    fn describe_array(&mut self, ty: Type, element: Type, length: u64) -> Checked<SourceType> {
        let (element, size) = (self.type_id(self.element_type(element))?, self.checker.size_of(ty)?);
        Ok(SourceType::Array { element, length, size, is_vector: matches!(ty.kind, TypeKind::Vector(_)) })
    }

    /// A built-in type as a struct of pointer-sized fields.
    fn describe_words(&mut self, ty: Type, words: &[(&'static str, Type)]) -> Checked<SourceType> {
        let (mut fields, word) = (Vec::new(), self.target.word_size);
        for &(name, ty) in words {
            fields.push(Field { name, ty: self.type_id(ty)?, offset: fields.len() as u64 * word, bits: None });
        }
        Ok(SourceType::Record {
            name: abridged(ty),
            kind: RecordKind::Struct,
            size: words.len() as u64 * word,
            base: None,
            fields,
        })
    }

    fn instance_id(&mut self, class: Aggregate) -> Checked<TypeId> {
        self.described(Key::Instance(class), |this| this.describe_aggregate(class))
    }

    fn describe_aggregate(&mut self, aggregate: Aggregate) -> Checked<SourceType> {
        let name = abridged(model::Symbol::from(aggregate).qualified());
        if aggregate.is_opaque {
            return Ok(SourceType::Opaque { name });
        }
        let layout = self.checker.layout(aggregate)?;
        let mut fields = Vec::with_capacity(layout.fields.len());
        for &field in layout.fields {
            let bits = field.bit_field.get().map(|bits| (bits.shift, bits.width));
            if bits.is_none_or(|(_, width)| width != 0) {
                fields.push(Field {
                    name: field.name.as_str(),
                    ty: self.type_id(field.ty())?,
                    offset: field.offset.get(),
                    bits,
                });
            }
        }
        let kind = match aggregate.kind {
            AggregateKind::Struct => RecordKind::Struct,
            AggregateKind::Union => RecordKind::Union,
            AggregateKind::Class | AggregateKind::Interface => RecordKind::Class,
        };
        let base = aggregate.base.get().map(|base| self.instance_id(base)).transpose()?;
        Ok(SourceType::Record { name, kind, size: layout.size, base, fields })
    }

    fn describe_enum(&mut self, declaration: Enum) -> Checked<SourceType> {
        let name = abridged(model::Symbol::from(declaration).qualified());
        let Some(base) = declaration.base.get().map(Type::base) else { return Ok(SourceType::Opaque { name }) };
        let target = self.type_id(base)?;
        if !matches!(base.kind, TypeKind::Basic(basic) if basic.is_integral()) {
            return Ok(SourceType::Alias { name, target });
        }
        let members =
            declaration.integer_members.borrow().iter().map(|&(name, value)| (name.as_str(), value as i64)).collect();
        Ok(SourceType::Enum { name, base: target, size: self.checker.size_of(base)?, members })
    }
}
