//! The operations of the garbage-collected heap, as calls to druntime.

use martite_ir::{self as ir, Form, Heap, Key, Placement};
use martite_machine::{self as machine, Value};
use martite_model::{Aggregate, Basic, Checked, Model, Qualifiers, Type, TypeKind};

use super::call::HookArgument::{self, Place};
use super::{Held, Translator};
use crate::item::Item;

/// `GC.BlkAttr`.
const FINALIZE: u32 = 1;
const NO_SCAN: u32 = 2;
const APPENDABLE: u32 = 8;

/// The hooks cast qualifiers away, all but `shared`, so one instance can serve every way of qualifying a type.
fn plain(model: &Model, ty: Type) -> Type {
    let ty = model.substitute_inout(ty, Qualifiers::CONST);
    if ty.qualifiers.contains(Qualifiers::SHARED) {
        model.requalify(ty, Qualifiers::SHARED)
    } else {
        model.unqualified(ty)
    }
}

fn plain_slice(model: &Model, slice: Type) -> Type {
    model.slice_of(plain(model, slice.element().expect("the operation is on a slice")))
}

/// The key and value types, and the array's type made of them.
fn plain_table(model: &Model, table: Type) -> ([Type; 2], Type) {
    let TypeKind::Assoc { key, value } = table.base_kind() else {
        unreachable!("the operation is on an associative array")
    };
    let [key, value] = [key, value].map(|ty| model.substitute_inout(ty, Qualifiers::CONST));
    let value = model.unqualified(value);
    ([key, value], model.assoc_of(key, value))
}

impl Translator<'_, '_> {
    pub(super) fn heap(&mut self, operation: &Heap) -> Checked<Held> {
        let model = self.emitter.model;
        if model.options.better_c && !matches!(operation, Heap::NewObject(_, Placement::Slot(_) | Placement::At(_))) {
            return Err(self
                .emitter
                .error("needs-collector", "this needs the garbage collector, which -betterC lacks"));
        }
        match *operation {
            Heap::NewValue(ty) => Ok(self.new_value(plain(model, ty))?.into()),
            Heap::NewObject(class, placement) => Ok(self.new_object(class, placement)?.into()),
            Heap::NewArray { ty, length, is_initialized } => {
                self.new_array(plain_slice(model, ty), length, is_initialized)
            }
            Heap::Extend { ty, target, count } => self.resize("_d_arrayappendcTX", ty, target, count),
            Heap::SetLength { ty, target, length } => self.resize("_d_arraysetlengthT", ty, target, length),
            Heap::AppendCodePoint { ty, target, code_point } => {
                let is_narrow = ty.element().is_some_and(|element| element.is(Basic::Char));
                let (arguments, slice) =
                    ([self.held(target)?, self.held(code_point)?], self.emitter.shape_of_form(Form::Slice)?);
                self.call_external(
                    if is_narrow { "_d_arrayappendcd" } else { "_d_arrayappendwd" },
                    &arguments,
                    slice,
                    false,
                )
            }
            Heap::AssocNew(ty) => self.call_hook("_d_aaNew", &plain_table(model, ty).0, &[]),
            Heap::AssocLiteral { ty, keys, values } => {
                let (types @ [key, value], _) = plain_table(model, ty);
                let arguments =
                    [self.by_value(keys, model.slice_of(key))?, self.by_value(values, model.slice_of(value))?];
                self.call_hook("_d_assocarrayliteralTX", &types, &arguments)
            }
            Heap::AssocLength { ty, array } => {
                let (types, ty) = plain_table(model, ty);
                let array = self.by_value(array, ty)?;
                self.call_hook("_d_aaLen", &types, &[array])
            }
            Heap::AssocEqual { ty, left, right } => {
                let (types, ty) = plain_table(model, ty);
                let arguments = [self.by_value(left, ty)?, self.by_value(right, ty)?];
                self.call_hook("_d_aaEqual", &types, &arguments)
            }
            Heap::AssocFind { ty, array, key } => self.look_up("_d_aaIn", ty, array, key),
            Heap::AssocRemove { ty, array, key } => self.look_up("_d_aaDel", ty, array, key),
            Heap::AssocSlot { ty, target, key, found } => {
                let (types, ty) = plain_table(model, ty);
                let arguments =
                    [Place(self.scalar(target)?, ty), self.key(key)?, Place(self.scalar(found)?, model.bool())];
                self.call_hook("_d_aaGetY", &types, &arguments)
            }
        }
    }

    pub(super) fn by_value(&mut self, value: ir::Value, ty: Type) -> Checked<HookArgument> {
        Ok(HookArgument::Value(self.held(value)?, ty))
    }

    fn key(&mut self, key: Key) -> Checked<HookArgument> {
        Ok(Place(self.scalar(key.address)?, self.emitter.model.substitute_inout(key.ty, Qualifiers::CONST)))
    }

    fn look_up(&mut self, hook: &'static str, ty: Type, array: ir::Value, key: Key) -> Checked<Held> {
        let arguments = [self.by_value(array, plain_table(self.emitter.model, ty).1)?, self.key(key)?];
        self.call_hook(hook, &[], &arguments)
    }

    fn resize(&mut self, hook: &'static str, ty: Type, target: ir::Value, amount: ir::Value) -> Checked<Held> {
        let model = self.emitter.model;
        let arguments = [Place(self.scalar(target)?, plain_slice(model, ty)), self.by_value(amount, model.size_t())?];
        self.call_hook(hook, &[], &arguments)
    }

    fn new_block(&mut self, element: Type, size: Value, attributes: u32) -> Checked<Value> {
        let scanning = if self.emitter.checker.has_pointers(element)? { 0 } else { NO_SCAN };
        let arguments = [
            size,
            self.builder.constant(machine::Type::I32, (attributes | scanning).into()),
            self.builder.address_of(self.emitter.type_info(element)?),
        ];
        let known_size = self.builder.constant_bits(size).unwrap_or(0) as u64;
        self.allocate("gc_malloc", &arguments.map(Held::from), known_size, attributes & FINALIZE != 0)
    }

    /// What the hooks do for plain elements, without asking their TypeInfo and in terms that the optimiser can see through.
    fn new_plain_array(&mut self, element: Type, length: Value, is_zeroed: bool) -> Checked<Option<Held>> {
        let (checker, innermost) = (&mut *self.emitter.checker, element.innermost());
        let destructor = innermost.as_struct().map(|it| checker.destructor(it)).transpose()?.flatten();
        let unit = checker.size_of(element)?;
        if unit == 0 || destructor.is_some() || innermost.is_void() {
            return Ok(None);
        }
        // The collector gives null for no bytes, and throws if it is asked for nearly all that there are.
        // Any more, and adding its own padding would wrap.
        let all = (u64::MAX >> (64 - 8 * self.emitter.target.word_size)) - 0xFFFF;
        let size = match self.builder.constant_bits(length) {
            Some(length) => self.builder.word(unit.saturating_mul(length as u64).min(all)),
            None => {
                let [most, unit, all] = [all / unit, unit, all].map(|number| self.builder.word(number));
                let overflows = self.builder.compare(machine::Comparison::Above, length, most);
                let product = self.builder.binary(machine::BinaryOp::Multiply, length, unit);
                self.builder.select(overflows, all, product)
            }
        };
        let to = self.new_block(element, size, APPENDABLE)?;
        if is_zeroed {
            let byte = self.builder.constant(machine::Type::I8, 0);
            self.builder.push(machine::Instruction::Fill { to, byte, size, align: 1 });
        }
        Ok(Some(Held::Pair(length, to)))
    }

    /// What `_d_newitemT` does, without an instance of it for each type.
    fn new_value(&mut self, ty: Type) -> Checked<Value> {
        let checker = &mut *self.emitter.checker;
        let destructor = ty.as_struct().map(|aggregate| checker.destructor(aggregate)).transpose()?.flatten();
        let size = self.builder.word(checker.size_of(ty)?.max(1));
        let memory = self.new_block(ty, size, destructor.map_or(0, |_| FINALIZE))?;
        // The collector finalises it even if building the value throws.
        if destructor.is_some() {
            self.initialize(memory.into(), ty)?;
        }
        Ok(memory)
    }

    fn new_array(&mut self, ty: Type, length: ir::Value, is_initialized: bool) -> Checked<Held> {
        let element = ty.element().expect("the operation is on a slice");
        let hook = match is_initialized {
            false => "_d_newarrayU",
            true if element.is_void() || self.emitter.checker.is_zero_initialized(element)? => "_d_newarrayT",
            true => "_d_newarrayiT",
        };
        let length = self.scalar(length)?;
        if self.emitter.settings.optimizes
            && hook != "_d_newarrayiT"
            && let Some(array) = self.new_plain_array(element, length, is_initialized)?
        {
            return Ok(array);
        }
        let arguments = [self.builder.address_of(self.emitter.type_info(ty)?).into(), length.into()];
        let slice = self.emitter.shape_of_form(Form::Slice)?;
        let (_, start) = self.call_external(hook, &arguments, slice, false)?.pair();
        // With the length that was asked for, the optimiser can drop bounds checks.
        Ok(Held::Pair(length, start))
    }

    fn new_object(&mut self, class: Aggregate, placement: Placement) -> Checked<Value> {
        let object = match placement {
            Placement::Slot(address) | Placement::At(address) => self.scalar(address)?,
            Placement::Heap => {
                let class_info = self.builder.address_of(self.emitter.symbol(Item::ClassInfo(class))?);
                let is_finalized = self.emitter.needs_finalizing(class)?;
                let size = self.emitter.checker.layout(class)?.size;
                self.allocate("_d_allocclass", &[class_info.into()], size, is_finalized)?
            }
        };
        let initializer = self.builder.address_of(self.emitter.symbol(Item::Initializer(class))?);
        self.builder.copy(object.into(), initializer.into(), self.emitter.checker.layout(class)?.size, 1);
        Ok(object)
    }
}
