//! Constants of the typed tree, written into the machine's memory.

use martite_ir::{Form, Handling};
use martite_model::{Aggregate, Expr, ExprKind, Object, Type, Var};

use crate::access::Slice;
use crate::array::element_of;
use crate::bytecode::{lane_size, pair};
use crate::fault::Outcome;
use crate::machine::{Image, Machine, State};
use crate::memory::{Kind, Pointer};
use crate::number;
use crate::operation::unavailable;

impl Machine<'_> {
    /// Stores `ty.init`.
    pub(crate) fn initialize(&mut self, to: Pointer, ty: Type) -> Outcome<()> {
        self.store_image(
            to,
            Image::Default(ty),
            |machine| machine.size_of(ty),
            |machine| {
                let default = machine.ask(|checker| checker.default_value(ty))?;
                machine.import(to, default)
            },
        )
    }

    pub(crate) fn store_constant(&mut self, to: Pointer, constant: Expr) -> Outcome<()> {
        let size = |machine: &mut Self| machine.size_of(constant.ty);
        self.store_image(to, Image::Constant(constant.0), size, |machine| machine.import(to, constant))
    }

    /// Has `write` fill zeroed memory, unless it is known what that gives.
    pub(crate) fn store_image(
        &mut self,
        to: Pointer,
        image: Image,
        size: impl FnOnce(&mut Self) -> Outcome<u64>,
        write: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        if let Some(&bytes) = self.cache().images.get(&image) {
            return self.write_bytes(to, bytes);
        }
        let (size, allocations, model) = (size(self)?, self.state.memory.owned.len(), self.model);
        self.bytes_mut(to, size)?.fill(0);
        write(self)?;
        // The constants of a lone expression are not met again.
        let is_reusable = self.depth > 1 || !matches!(image, Image::Constant(_));
        if is_reusable && self.state.memory.owned.len() == allocations {
            let bytes = model.slice(self.bytes(to, size)?);
            self.cache().images.insert(image, bytes);
        }
        Ok(())
    }

    /// The memory is zero.
    pub(crate) fn import(&mut self, to: Pointer, constant: Expr) -> Outcome<()> {
        let ty = constant.ty;
        match (constant.kind, Handling::of(ty)) {
            (ExprKind::Null, _) | (_, Handling::Nothing) => Ok(()),
            (ExprKind::Init, _) => self.initialize(to, ty),
            (ExprKind::Paint(operand), _) => self.import(to, operand),
            (ExprKind::Complex(parts), _) => {
                let basic = ty.basic().expect("a complex constant has a basic type").component();
                let size = self.size_of(ty)? / 2;
                self.store(to, Form::Number(basic), number::from_real(parts[0], basic))?;
                self.store(to + size, Form::Number(basic), number::from_real(parts[1], basic))
            }
            (ExprKind::StructLiteral(values), _) => {
                let aggregate = ty.as_struct().expect("a struct literal is of a struct");
                let layout = self.ask(|checker| checker.layout(aggregate))?;
                self.import_fields(to, layout.fields, values)
            }
            (ExprKind::String(text), Handling::Memory) => self.write_bytes(to, text.bytes),
            (ExprKind::ArrayLiteral(values), Handling::Memory) => self.import_elements(to, element_of(ty), values),
            (ExprKind::ArrayLiteral(values), Handling::Direct(Form::Vector(lane, _))) => values
                .iter()
                .zip(0..)
                .try_for_each(|(&value, index)| self.import(to + index * u64::from(lane_size(lane)), value)),
            (
                ExprKind::ArrayFill(value) | ExprKind::Cast(value),
                Handling::Memory | Handling::Direct(Form::Vector(..)),
            ) => {
                let (size, total) = (self.size_of(value.ty)?, self.size_of(ty)?);
                if total > 0 {
                    self.import(to, value)?;
                }
                self.repeat_first(Slice { length: total.checked_div(size).unwrap_or(0), start: to }, size)
            }
            (_, Handling::Direct(form)) => self.constant_value(constant).and_then(|value| self.store(to, form, value)),
            (_, Handling::Memory) => unavailable("this constant"),
        }
    }

    fn import_elements(&mut self, to: Pointer, element: Type, values: &[Expr]) -> Outcome<()> {
        let size = self.size_of(element)?;
        values.iter().zip(0..).try_for_each(|(&value, index)| self.import(to + index * size, value))
    }

    pub(crate) fn import_fields(&mut self, to: Pointer, fields: &[Var], values: &[Option<Expr>]) -> Outcome<()> {
        for (field, value) in fields.iter().zip(values).filter_map(|(field, &value)| Some((field, value?))) {
            let address = to + field.offset.get();
            if let Some(bits) = field.bit_field.get() {
                let value = self.constant_value(value)?;
                for (offset, piece, position) in bits.pieces() {
                    let byte = (value >> position & u128::from(piece.mask())) << piece.shift
                        | self.load_integer(address + offset, 1)?;
                    self.store_integer(address + offset, 1, byte)?;
                }
            } else {
                self.import(address, value)?;
            }
        }
        Ok(())
    }

    /// Of a constant whose type is handled directly.
    fn constant_value(&mut self, constant: Expr) -> Outcome<u128> {
        Ok(match (constant.kind, constant.ty.basic()) {
            (ExprKind::Int(bits), _) => bits.into(),
            (ExprKind::Float(&real), Some(basic)) => number::from_real(real, basic.component()),
            (ExprKind::Null, _) => 0,
            (ExprKind::Cast(operand) | ExprKind::Paint(operand), _) => self.constant_value(operand)?,
            (ExprKind::FunctionAddress(func), _) => self.function_pointer(func).into(),
            (ExprKind::Delegate { func, this, is_virtual }, _) => {
                let context = match this {
                    Some(this) => self.object_address(this)?,
                    None => 0,
                };
                pair(context, if is_virtual { self.overrider(context, func)? } else { self.function_pointer(func) })
            }
            (ExprKind::AddressOf(place), _) => self.constant_address(place)?.into(),
            (ExprKind::Slice(base, bounds), _) => {
                let (size, whole) = (self.size_of(element_of(constant.ty))?, self.constant_elements(base)?);
                let [lower, upper] =
                    bounds.map_or([0, whole.length], |bounds| bounds.map(|it| it.as_int().unwrap_or(0)));
                Slice { length: upper - lower, start: whole.start + lower * size }.into()
            }
            (ExprKind::ArrayLiteral(values), _) => {
                let slice = self.new_array(constant.ty, values.len() as u64, false)?;
                self.import_elements(slice.start, element_of(constant.ty), values).map(|()| slice.into())?
            }
            (ExprKind::AssocLiteral([]), _) => 0,
            (ExprKind::AssocLiteral(pairs), _) => self.import_assoc(constant.ty, pairs)?.into(),
            _ => self.static_value(constant)?,
        })
    }

    /// Of the constants that [`martite_ir::Op::Constant`] takes.
    pub(crate) fn static_value(&mut self, constant: Expr) -> Outcome<u128> {
        match constant.kind {
            ExprKind::String(text) => Ok(self.text_value(constant.ty, text.bytes)),
            ExprKind::ArrayLiteral(values) => self.table(constant, values),
            ExprKind::Object(object) => self.import_object(object, constant.ty.as_class()).map(u128::from),
            ExprKind::TypeInfo(ty) => self.type_info(ty).map(u128::from),
            ExprKind::InitSymbol(aggregate) => self.initializer_bytes(aggregate).map(u128::from),
            _ => unavailable("this constant"),
        }
    }

    fn table(&mut self, literal: Expr, values: &[Expr]) -> Outcome<u128> {
        let (image, length) = (Image::Constant(literal.0), values.len() as u64);
        let bytes = match self.cache().images.get(&image) {
            Some(&bytes) => bytes,
            None => {
                let (built, size) = (Slice::from(self.constant_value(literal)?), self.size_of(element_of(literal.ty))?);
                let bytes = self.model.slice(self.bytes(built.start, length * size)?);
                *self.cache().images.entry(image).or_insert(bytes)
            }
        };
        Ok(Slice { length, ..self.text_value(literal.ty, bytes).into() }.into())
    }

    /// A slice of, or a pointer to, a literal.
    pub(crate) fn text_value(&mut self, ty: Type, bytes: &'static [u8]) -> u128 {
        let State { memory, cache, .. } = &mut self.state;
        let texts = &mut cache.get_or_insert_default().texts;
        let start = *texts.entry(bytes).or_insert_with(|| memory.constant(Kind::Text(bytes), bytes));
        match ty.element() {
            Some(element) => pair(bytes.len() as u64 / u64::from(element.basic().map_or(1, lane_size)), start),
            None => start.into(),
        }
    }

    fn initializer_bytes(&mut self, aggregate: Aggregate) -> Outcome<Slice> {
        let length = self.ask(|checker| checker.layout(aggregate))?.size;
        if aggregate.is_reference() {
            return Ok(Slice { length, start: self.new_object(aggregate)? });
        }
        if self.ask(|checker| checker.is_zero_initialized(aggregate.ty()))? {
            return Ok(Slice { length, start: 0 });
        }
        let start = self.allocate(Kind::Value(Some(aggregate.ty())), length)?;
        self.initialize(start, aggregate.ty()).map(|()| Slice { length, start })
    }

    fn import_assoc(&mut self, ty: Type, pairs: &[(Expr, Expr)]) -> Outcome<Pointer> {
        let array = self.new_assoc(ty)?;
        for &(key, value) in pairs {
            let address = self.constant_address(key)?;
            let (slot, size) = (self.assoc_slot(array, address)?.0, self.size_of(value.ty)?);
            self.bytes_mut(slot, size)?.fill(0);
            self.import(slot, value)?;
        }
        Ok(array)
    }

    /// What an earlier evaluation allocated is shared by all later ones, so they cannot change it.
    fn import_object(&mut self, object: &'static Object, reference: Option<Aggregate>) -> Outcome<Pointer> {
        if let Some(&pointer) = self.cache().objects.get(&std::ptr::from_ref(object)) {
            return Ok(pointer);
        }
        let (mark, values) = (self.state.memory.owned.len(), object.values.get());
        let class = reference.and(object.ty.as_class());
        let pointer = match class {
            Some(class) => self
                .ask(|checker| checker.layout(class))
                .map_err(Into::into)
                .and_then(|it| self.allocate(Kind::Instance, it.size))?,
            None => self.size_of(object.ty).and_then(|size| self.allocate(Kind::Value(Some(object.ty)), size))?,
        };
        self.cache().objects.insert(object, pointer);
        let outcome = match class {
            Some(class) => (self.set_class(pointer, class).and_then(|()| self.all_fields(class)))
                .and_then(|fields| self.import_fields(pointer, &fields, values)),
            None => values.iter().flatten().try_for_each(|&value| self.import(pointer, value)),
        };
        self.state.memory.keep_since(mark);
        outcome.map(|()| pointer)
    }

    fn object_address(&mut self, object: Expr) -> Outcome<Pointer> {
        if Handling::of(object.ty) == Handling::Memory {
            self.constant_address(object)
        } else {
            Ok(self.constant_value(object)? as u64)
        }
    }

    fn constant_elements(&mut self, array: Expr) -> Outcome<Slice> {
        match array.ty.array_length() {
            Some(length) => Ok(Slice { length, start: self.constant_address(array)? }),
            None if array.ty.is_slice() => self.constant_value(array).map(Slice::from),
            None => Ok(Slice { length: 0, start: self.constant_value(array)? as u64 }),
        }
    }

    fn constant_address(&mut self, place: Expr) -> Outcome<Pointer> {
        Ok(match place.kind {
            ExprKind::Var(var) => self.global_pointer(var),
            ExprKind::Deref(pointer) => self.constant_value(pointer)? as u64,
            ExprKind::Field(base, field) => self.object_address(base)?.wrapping_add(field.offset.get()),
            ExprKind::Index(base, index) => {
                let distance = index.as_int().unwrap_or(0).wrapping_mul(self.size_of(place.ty)?);
                self.constant_elements(base)?.start.wrapping_add(distance)
            }
            ExprKind::Paint(operand) | ExprKind::Cast(operand) if operand.is_lvalue() => {
                self.constant_address(operand)?
            }
            _ => {
                let address =
                    self.size_of(place.ty).and_then(|size| self.allocate(Kind::Value(Some(place.ty)), size))?;
                self.import(address, place).map(|()| address)?
            }
        })
    }
}
