//! The calling convention: System V AMD64, with D's rules for what is not plain data.

use martite_ir::{Form, Handling};
use martite_machine::{Lane, Parameter, Passing, Signature, Type};
use martite_model::{self as model, Basic, Checked, TypeKind};
use smallvec::SmallVec;

use crate::emitter::Emitter;
use crate::target::Family;

const SYSTEM_V_INTEGER_REGISTERS: usize = 6;
const SYSTEM_V_VECTOR_REGISTERS: usize = 8;
const EIGHT_REGISTERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub size: u64,
    pub align: u32,
}

/// How a value travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Not at all: it has no bytes.
    Nothing,
    Scalar(Parameter),
    /// A slice or a delegate, in two registers.
    Pair([Type; 2]),
    /// The same, copied onto the stack because the registers have run out.
    StackedPair([Type; 2]),
    /// An aggregate in one or two registers.
    Parts(Type, Option<Type>, Extent),
    /// An aggregate that is copied onto the stack, or returned through a hidden pointer.
    Memory(Extent),
    /// An aggregate that must not move: its address is passed, and it is returned through a hidden pointer.
    Indirect(Extent),
}

impl Shape {
    pub const POINTER: Shape = Shape::Scalar(Parameter { ty: Type::Pointer, passing: Passing::Plain });

    /// The registers of `Parts`, each with its offset in the aggregate.
    pub fn parts(first: Type, second: Option<Type>) -> impl Iterator<Item = (Type, u64)> {
        [(first, 0)].into_iter().chain(second.map(|second| (second, if first == Type::F80 { 16 } else { 8 })))
    }

    pub fn is_returned_in_memory(self) -> bool {
        matches!(self, Shape::Memory(_) | Shape::Indirect(_))
    }

    /// How many of the machine's parameters an argument takes.
    pub fn parameter_count(self) -> usize {
        if matches!(self, Shape::StackedPair(_) | Shape::Memory(_)) { 1 } else { self.registers().len() }
    }

    fn registers(self) -> SmallVec<[Parameter; 2]> {
        match self {
            Shape::Scalar(parameter) => [parameter].into_iter().collect(),
            Shape::Pair(types) => types.into_iter().map(Parameter::plain).collect(),
            Shape::Parts(first, second, _) => Shape::parts(first, second).map(|(ty, _)| Parameter::plain(ty)).collect(),
            Shape::Indirect(_) => [Parameter::plain(Type::Pointer)].into_iter().collect(),
            Shape::Nothing | Shape::StackedPair(_) | Shape::Memory(_) => SmallVec::new(),
        }
    }
}

/// A signature with registers assigned.
pub(crate) struct Convention {
    /// If it is returned in memory, the hidden pointer is the first of the machine's parameters.
    pub result: Shape,
    pub arguments: SmallVec<[Shape; 6]>,
    pub signature: Signature,
}

/// The class of an eightbyte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Empty,
    Integer,
    /// An `Integer` that holds one pointer.
    Pointer,
    /// `Sse` with single-precision numbers.
    Floats,
    Sse,
    SseUpper,
    X87,
    X87Upper,
    Memory,
}

impl Class {
    fn merge(self, other: Class) -> Class {
        use Class::*;
        match (self, other) {
            _ if self == other => self,
            (Empty, only) | (only, Empty) => only,
            (Memory, _) | (_, Memory) => Memory,
            (Integer | Pointer, _) | (_, Integer | Pointer) => Integer,
            (X87 | X87Upper, _) | (_, X87 | X87Upper) => Memory,
            _ => Sse,
        }
    }
}

impl Emitter<'_> {
    pub fn number_type(&mut self, basic: Basic) -> Checked<Type> {
        Ok(match basic.component() {
            Basic::Bool => Type::Bool,
            Basic::Float => Type::F32,
            Basic::Double => Type::F64,
            Basic::Real => match self.target.real {
                Some(real) => real,
                None => return Err(self.error("unsupported-target", "`real` is not supported on this target")),
            },
            integer => Type::integer((integer.bits() / 8).into()).expect("integers have whole sizes"),
        })
    }

    /// The machine types of a value of this form: one, or two in their order in memory.
    pub fn types_of(&mut self, form: Form) -> Checked<(Type, Option<Type>)> {
        Ok(match form {
            Form::Number(basic) => (self.number_type(basic)?, None),
            Form::Pointer => (Type::Pointer, None),
            Form::Slice => (self.target.word, Some(Type::Pointer)),
            Form::Delegate => (Type::Pointer, Some(Type::Pointer)),
            Form::Exception => (Type::Pointer, Some(Type::I32)),
            Form::Vector(lane, count) => {
                let lane = match self.number_type(lane)? {
                    Type::I16 => Lane::I16,
                    Type::I32 => Lane::I32,
                    Type::I64 => Lane::I64,
                    Type::F32 => Lane::F32,
                    Type::F64 => Lane::F64,
                    Type::Bool | Type::I8 => Lane::I8,
                    _ => return Err(self.error("unsupported-vector", "vectors of `real` are not supported")),
                };
                let count = u16::try_from(count).ok().filter(|&count| count != 0);
                let count =
                    count.ok_or_else(|| self.error("unsupported-vector", "a vector has 1 to 65535 elements"))?;
                (Type::Vector(lane, count), None)
            }
        })
    }

    pub fn shape_of_form(&mut self, form: Form) -> Checked<Shape> {
        Ok(match (self.types_of(form)?, form) {
            ((first, Some(second)), _) => Shape::Pair([first, second]),
            ((ty, None), Form::Number(basic)) if basic.is_integral() && basic.bits() < 32 => {
                let passing = if basic.is_unsigned() { Passing::ZeroExtended } else { Passing::SignExtended };
                Shape::Scalar(Parameter { ty, passing })
            }
            ((ty, None), _) => Shape::Scalar(Parameter::plain(ty)),
        })
    }

    /// The shape of a parameter or result of type `ty`, which is handled as `handling` says.
    pub fn shape(&mut self, handling: Handling, ty: model::Type) -> Checked<Shape> {
        match handling {
            Handling::Nothing => Ok(Shape::Nothing),
            Handling::Direct(form) => self.shape_of_form(form),
            Handling::Memory => {
                if let Some(&shape) = self.memo.shapes.get(&ty) {
                    return Ok(shape);
                }
                let shape = self.shape_of_aggregate(ty)?;
                self.memo.shapes.insert(ty, shape);
                Ok(shape)
            }
        }
    }

    pub fn extent(&mut self, ty: model::Type) -> Checked<Extent> {
        Ok(Extent { size: self.checker.size_of(ty)?, align: self.checker.align_of(ty)?.max(1) })
    }

    fn shape_of_aggregate(&mut self, ty: model::Type) -> Checked<Shape> {
        let extent = self.extent(ty)?;
        if extent.size == 0 && ty.array_length().is_some() {
            return Ok(Shape::Nothing);
        }
        if let Some(aggregate) = ty.innermost().as_struct()
            && !self.checker.is_plain_data(aggregate)?
        {
            return Ok(Shape::Indirect(extent));
        }
        if ty.is(Basic::Creal) {
            return Ok(Shape::Parts(Type::F80, Some(Type::F80), extent));
        }
        if extent.size > 16 || extent.size == 0 {
            return Ok(Shape::Memory(extent));
        }
        let mut classes = [Class::Empty; 2];
        self.classify(ty, 0, &mut classes)?;
        let register = |class, bytes: u64| match class {
            Class::Pointer => Type::Pointer,
            Class::Floats if bytes <= 4 => Type::F32,
            Class::Floats => Type::Vector(Lane::F32, 2),
            Class::Sse | Class::SseUpper => Type::F64,
            _ => Type::integer(bytes.min(8).next_power_of_two()).expect("an eightbyte fits an integer"),
        };
        Ok(match classes {
            [Class::X87, Class::X87Upper] => Shape::Parts(Type::F80, None, extent),
            [Class::Sse, Class::SseUpper] => Shape::Parts(Type::Vector(Lane::F64, 2), None, extent),
            [Class::Memory | Class::X87 | Class::Empty, _] | [_, Class::Memory | Class::X87Upper] => {
                Shape::Memory(extent)
            }
            [first, Class::Empty] => Shape::Parts(register(first, extent.size), None, extent),
            [first, second] => Shape::Parts(register(first, 8), Some(register(second, extent.size - 8)), extent),
        })
    }

    /// Merges into `classes` those of a value that lies at `offset` in an aggregate of at most 16 bytes.
    fn classify(&mut self, ty: model::Type, offset: u64, classes: &mut [Class; 2]) -> Checked<()> {
        let Extent { size, align } = self.extent(ty)?;
        let own = match ty.base_kind() {
            _ if size == 0 => return Ok(()),
            TypeKind::Array(element, length) => {
                return (0..length)
                    .try_for_each(|index| self.classify(element, offset + index * (size / length), classes));
            }
            TypeKind::Struct(aggregate) => match self.checker.layout(aggregate)?.fields {
                [] => [Class::Memory; 2],
                fields => {
                    return fields.iter().try_for_each(|field| match field.bit_field.get() {
                        Some(bits) => {
                            let byte = offset + field.offset.get() + u64::from(bits.shift / 8);
                            self.classify(self.model.basic(Basic::Ubyte), byte, classes)
                        }
                        None => self.classify(field.ty(), offset + field.offset.get(), classes),
                    });
                }
            },
            _ if !offset.is_multiple_of(align.into()) => [Class::Memory; 2],
            TypeKind::Basic(basic) => match basic.component() {
                Basic::Float => [Class::Floats; 2],
                Basic::Double => [Class::Sse; 2],
                Basic::Real => [Class::X87, Class::X87Upper],
                _ => [Class::Integer; 2],
            },
            TypeKind::Vector(_) => [Class::Sse, Class::SseUpper],
            TypeKind::Slice(_) => [Class::Integer, Class::Pointer],
            _ => [Class::Pointer; 2],
        };
        let covered = classes.iter_mut().take((offset + size).div_ceil(8) as usize).skip((offset / 8) as usize);
        covered.zip(own).for_each(|(class, own)| *class = class.merge(own));
        Ok(())
    }

    /// The convention of a function of this signature, with the types of any variadic arguments.
    pub fn convention(
        &mut self,
        signature: &model::Signature,
        has_context: bool,
        variadic_arguments: impl Iterator<Item = model::Type>,
    ) -> Checked<Convention> {
        let mut arguments = SmallVec::new();
        arguments.extend(has_context.then_some(Shape::POINTER));
        if signature.is_d_variadic() {
            arguments.push(self.shape_of_form(Form::Slice)?);
        }
        for param in signature.params {
            arguments.push(self.shape(Handling::of_param(param), param.ty)?);
        }
        let fixed = (signature.variadic == model::Variadic::Untyped).then_some(arguments.len());
        for ty in variadic_arguments {
            arguments.push(self.shape(Handling::of(ty), ty)?);
        }
        let result = self.shape(Handling::of_result(signature), signature.result)?;
        let mut convention = self.assign_registers(result, arguments, fixed)?;
        convention.signature.never_returns = signature.result.is_noreturn() && !signature.returns_ref();
        Ok(convention)
    }

    /// `fixed` is the number of arguments before the variadic ones, if the function takes any.
    pub fn assign_registers(
        &mut self,
        result: Shape,
        mut arguments: SmallVec<[Shape; 6]>,
        fixed: Option<usize>,
    ) -> Checked<Convention> {
        let mut signature = Signature::default();
        match result {
            Shape::Memory(Extent { size, align }) | Shape::Indirect(Extent { size, align }) => {
                signature
                    .parameters
                    .push(Parameter { ty: Type::Pointer, passing: Passing::ResultAddress { size, align } });
            }
            _ => signature.results.extend(result.registers()),
        }
        let integer_registers =
            if self.target.family == Family::SystemV { SYSTEM_V_INTEGER_REGISTERS } else { EIGHT_REGISTERS };
        let (mut integers, mut vectors) = (integer_registers - signature.parameters.len(), SYSTEM_V_VECTOR_REGISTERS);
        let mut starts = SmallVec::<[usize; 8]>::new();
        for shape in &mut arguments {
            starts.push(signature.parameters.len());
            let registers = shape.registers();
            let count = |test: fn(Type) -> bool| registers.iter().filter(|register| test(register.ty)).count();
            let x87 = count(|ty| ty == Type::F80);
            let sse = count(|ty| matches!(ty, Type::F32 | Type::F64 | Type::Vector(..)));
            let integer = registers.len() - sse - x87;
            // An aggregate is never split between registers and the stack.
            let fits = integer <= integers && sse <= vectors && x87 == 0;
            *shape = match *shape {
                Shape::Pair(types) if !fits => Shape::StackedPair(types),
                Shape::Parts(_, _, extent) if !fits => Shape::Memory(extent),
                shape => shape,
            };
            let on_stack = |size, align: u32| Parameter {
                ty: Type::Pointer,
                passing: Passing::CopiedToStack { size, align: align.max(8) },
            };
            match *shape {
                Shape::StackedPair(_) => signature.parameters.push(on_stack(16, 8)),
                Shape::Memory(Extent { size, align }) => signature.parameters.push(on_stack(size, align)),
                _ => {
                    (integers, vectors) = (integers.saturating_sub(integer), vectors.saturating_sub(sse));
                    signature.parameters.extend(registers);
                }
            }
        }
        signature.variadic_after = fixed.map(|fixed| starts.get(fixed).copied().unwrap_or(signature.parameters.len()));
        if !arguments.iter().chain([&result]).all(|&shape| self.is_implemented(shape)) {
            let triple = &self.model.options.target.triple;
            let message = format!("passing structs, arrays or delegates by value here is not supported for `{triple}`");
            return Err(self.error("unsupported-target", message));
        }
        Ok(Convention { result, arguments, signature })
    }

    fn is_implemented(&self, shape: Shape) -> bool {
        match (self.target.family, shape) {
            (Family::SystemV, _) | (Family::EightRegisters, Shape::Pair(_)) | (_, Shape::Nothing) => true,
            (_, Shape::Scalar(parameter)) => !matches!(parameter.ty, Type::Vector(..)),
            _ => false,
        }
    }

    /// The types that describe a struct's eightbytes to `va_arg`. One that travels in memory has none.
    pub fn eightbyte_types(&mut self, ty: model::Type) -> Checked<[Option<model::Type>; 2]> {
        let Shape::Parts(first, second, extent) = self.shape(Handling::Memory, ty)? else { return Ok([None; 2]) };
        let model = self.model;
        let describe = |register| match register {
            Type::I8 => model.basic(Basic::Byte),
            Type::I16 => model.basic(Basic::Short),
            Type::I32 => model.int(),
            Type::F32 => model.basic(Basic::Float),
            Type::F80 => model.basic(Basic::Real),
            Type::Vector(Lane::F64, _) if extent.size > 8 => {
                model.plain(TypeKind::Vector(model.array_of(model.basic(Basic::Double), 2)))
            }
            Type::F64 | Type::Vector(..) => model.basic(Basic::Double),
            _ => model.basic(Basic::Long),
        };
        Ok([Some(describe(first)), second.map(describe)])
    }
}
