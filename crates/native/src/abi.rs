//! The calling convention: System V AMD64, with D's rules for what is not plain data.

use martite_ir::{Form, Handling};
use martite_machine::{Lane, Parameter, Passing, Signature, Type};
use martite_model::{self as model, Basic, Checked, Register, registers_of};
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
        let mut registers = registers_of(self.checker, ty)?.into_iter().map(|register| match register {
            Register::Integer(bytes) => Type::integer(bytes).expect("an eightbyte fits an integer"),
            Register::Pointer => Type::Pointer,
            Register::Float => Type::F32,
            Register::FloatPair => Type::Vector(Lane::F32, 2),
            Register::Double => Type::F64,
            Register::Vector => Type::Vector(Lane::F64, 2),
            Register::Extended => Type::F80,
        });
        Ok(registers.next().map_or(Shape::Memory(extent), |first| Shape::Parts(first, registers.next(), extent)))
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
}
