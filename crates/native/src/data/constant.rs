//! Constants as bytes.

use martite_machine as machine;
use martite_model::{Checked, Expr, ExprKind, Object, Real, Reported, Type, TypeKind, Var};

use super::{Image, Pointer};
use crate::abi::Extent;
use crate::emitter::Emitter;
use crate::item::Item;

impl Emitter<'_> {
    pub fn float_bits(value: Real, ty: machine::Type) -> u128 {
        match ty {
            machine::Type::F32 => value.to_f32().to_bits().into(),
            machine::Type::F64 => value.to_f64().to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn not_static(&mut self, expr: Expr) -> Reported {
        self.error("not-static-data", format!("`{expr}` cannot be worked out before the program runs"))
    }

    pub fn constant_image(&mut self, expr: Expr) -> Checked<Image> {
        let extent = self.extent(expr.ty)?;
        let mut image = self.image(extent);
        self.write_constant(&mut image, 0, expr)?;
        Ok(image)
    }

    /// What an array literal's slice points at.
    pub fn elements_image(&mut self, literal: Expr) -> Checked<Image> {
        let (ExprKind::ArrayLiteral(elements), Some(element)) = (literal.kind, literal.ty.next()) else {
            return Err(self.not_static(literal));
        };
        // The elements of a `void[]` keep their own type.
        let Extent { size, align } = self.extent(elements.first().map_or(element, |first| first.ty))?;
        let mut image = self.image(Extent { size: size * elements.len() as u64, align });
        self.write_elements(&mut image, 0, elements)?;
        Ok(image)
    }

    pub fn object_image(&mut self, object: &'static Object) -> Checked<Image> {
        match (object.ty.kind, object.values.get()) {
            (TypeKind::Class(class), values) => self.instance_image(class, Some(values)),
            (_, &[Some(pointee)]) => self.constant_image(pointee),
            _ => self.extent(object.ty).map(|extent| self.image(extent)),
        }
    }

    pub fn write_constant(&mut self, image: &mut Image, offset: u64, expr: Expr) -> Checked<()> {
        let ty = expr.ty;
        match (expr.kind, ty.base_kind()) {
            (ExprKind::Null, _) | (_, TypeKind::Noreturn) => {}
            (ExprKind::Int(value), _) => image.write_bits(offset, self.checker.size_of(ty)?, value.into()),
            (ExprKind::Float(&value), _) => self.write_floats(image, offset, ty, &[value])?,
            (ExprKind::Complex(parts), _) => self.write_floats(image, offset, ty, parts)?,
            (ExprKind::Init, _) if self.checker.is_zero_initialized(ty)? => {}
            (ExprKind::Init, _) => {
                let value = self.checker.default_value(ty)?;
                self.write_constant(image, offset, value)?;
            }
            (ExprKind::Paint(operand), _) => self.write_constant(image, offset, operand)?,
            (ExprKind::String(text), TypeKind::Array(..) | TypeKind::Vector(_)) => {
                image.write_bytes(offset, &text.bytes[..text.bytes.len().min(self.checker.size_of(ty)? as usize)]);
            }
            (ExprKind::ArrayLiteral(elements), TypeKind::Array(..) | TypeKind::Vector(_)) => {
                self.write_elements(image, offset, elements)?;
            }
            (ExprKind::ArrayFill(element), _) => self.write_fill(image, offset, ty, element)?,
            (ExprKind::Cast(operand), TypeKind::Vector(_)) => self.write_fill(image, offset, ty, operand)?,
            (ExprKind::StructLiteral(values), TypeKind::Struct(aggregate)) => {
                let fields = self.checker.layout(aggregate)?.fields;
                self.write_fields(image, offset, fields, values)?;
            }
            (ExprKind::Delegate { func, this, is_virtual }, _) => {
                if let Some(this) = this {
                    image.write_pointer(
                        offset,
                        if this.ty.as_class().is_some() { self.pointer(this)? } else { self.place(this)? },
                    );
                }
                let func = match this.filter(|_| is_virtual) {
                    Some(this) => self.overrider(func, this)?,
                    None => func,
                };
                image.write_pointer(offset + self.target.word_size, self.symbol(Item::Function(func))?);
            }
            (_, TypeKind::Slice(_)) => {
                let (length, pointer) = self.slice(expr)?;
                image.write_slice(offset, length, pointer);
            }
            (_, TypeKind::Pointer(_) | TypeKind::Class(_) | TypeKind::Assoc { .. } | TypeKind::Null) => {
                image.write_pointer(offset, self.pointer(expr)?);
            }
            (ExprKind::Cast(operand), _) if self.keeps_bits(operand.ty, ty)? => {
                self.write_constant(image, offset, operand)?
            }
            _ => return Err(self.not_static(expr)),
        }
        Ok(())
    }

    fn keeps_bits(&mut self, from: Type, to: Type) -> Checked<bool> {
        Ok(!from.is_floating() && !to.is_floating() && self.checker.size_of(from)? == self.checker.size_of(to)?)
    }

    fn write_floats(&mut self, image: &mut Image, offset: u64, ty: Type, parts: &[Real]) -> Checked<()> {
        let part = ty.basic().expect("a floating-point constant has a basic type").component();
        let (format, size) = (self.number_type(part)?, self.checker.size_of(self.model.basic(part))?);
        for (index, &value) in parts.iter().enumerate() {
            image.write_bits(offset + index as u64 * size, size, Self::float_bits(value, format));
        }
        Ok(())
    }

    fn write_elements(&mut self, image: &mut Image, offset: u64, elements: &[Expr]) -> Checked<()> {
        let Some(first) = elements.first() else { return Ok(()) };
        let size = self.checker.size_of(first.ty)?;
        let mut indexed = elements.iter().enumerate();
        indexed.try_for_each(|(index, &element)| self.write_constant(image, offset + index as u64 * size, element))
    }

    fn write_fill(&mut self, image: &mut Image, offset: u64, ty: Type, element: Expr) -> Checked<()> {
        let (part, size) = (self.constant_image(element)?, self.checker.size_of(ty)?);
        if !part.is_zero() {
            (0..size).step_by(part.extent.size as usize).for_each(|start| image.write_image(offset + start, &part));
        }
        Ok(())
    }

    pub fn write_fields(
        &mut self,
        image: &mut Image,
        base: u64,
        fields: &[Var],
        values: &[Option<Expr>],
    ) -> Checked<()> {
        for (field, &value) in fields.iter().zip(values) {
            let (Some(value), offset) = (value, base + field.offset.get()) else { continue };
            match field.bit_field.get() {
                Some(bits) => {
                    let Pointer { offset: value, .. } = self.pointer(value)?;
                    image.write_bits(offset, 16, (u128::from(value) & ((1 << bits.width) - 1)) << bits.shift);
                }
                None => self.write_constant(image, offset, value)?,
            }
        }
        Ok(())
    }
}
