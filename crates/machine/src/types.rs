//! Types of values, and signatures with the calling convention applied.

/// The type of one element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

/// The type of a value. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The result of a comparison. It is never stored.
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    Pointer,
    F32,
    F64,
    /// The x87 extended format.
    F80,
    Vector(Lane, u16),
}

impl Lane {
    pub fn scalar(self) -> Type {
        match self {
            Lane::Bool => Type::Bool,
            Lane::I8 => Type::I8,
            Lane::I16 => Type::I16,
            Lane::I32 => Type::I32,
            Lane::I64 => Type::I64,
            Lane::F32 => Type::F32,
            Lane::F64 => Type::F64,
        }
    }
}

impl Type {
    /// The integer type of exactly `bytes` bytes.
    pub fn integer(bytes: u64) -> Option<Type> {
        match bytes {
            1 => Some(Type::I8),
            2 => Some(Type::I16),
            4 => Some(Type::I32),
            8 => Some(Type::I64),
            16 => Some(Type::I128),
            _ => None,
        }
    }

    /// The type itself, or a vector's element type.
    pub fn element(self) -> Type {
        match self {
            Type::Vector(lane, _) => lane.scalar(),
            scalar => scalar,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.element(), Type::F32 | Type::F64 | Type::F80)
    }

    /// The width of the value, or `None` for a pointer, whose width is the target's.
    pub fn bits(self) -> Option<u32> {
        Some(match self {
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
            Type::F80 => 80,
            Type::I128 => 128,
            Type::Pointer => return None,
            Type::Vector(lane, count) => lane.scalar().bits()? * u32::from(count),
        })
    }

    /// What comparing two values of this type gives.
    pub fn comparison_result(self) -> Type {
        match self {
            Type::Vector(_, count) => Type::Vector(Lane::Bool, count),
            _ => Type::Bool,
        }
    }
}

/// How one argument or result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    /// In the next register of its class, or else on the stack.
    Plain,
    /// Like `Plain`, widened to 32 bits by whoever provides it.
    SignExtended,
    ZeroExtended,
    /// Like `Plain`, for a pointer to at least `size` bytes, which is not zero, that may be read.
    Reference {
        size: u64,
    },
    /// The hidden pointer to where the result goes.
    ResultAddress {
        size: u64,
        align: u32,
    },
    /// The value is an address; the bytes there are copied onto the stack, and the callee sees the copy's address.
    CopiedToStack {
        size: u64,
        align: u32,
    },
    /// The value is the address of an inline assembly's memory operand.
    MemoryOperand {
        size: u64,
    },
    /// A result that points at memory which nothing else points at. If no pointer to it is kept, the call may be dropped.
    FreshMemory {
        /// Zero if it is not known.
        size: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub ty: Type,
    pub passing: Passing,
}

impl Parameter {
    pub fn plain(ty: Type) -> Self {
        Parameter { ty, passing: Passing::Plain }
    }
}

/// What a function takes and gives. A call's signature also lists its variadic arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub results: Vec<Parameter>,
    /// For a C-style variadic function, how many parameters are fixed.
    pub variadic_after: Option<usize>,
    pub never_returns: bool,
}

impl Signature {
    /// A signature whose values all travel plainly.
    pub fn plain(parameters: &[Type], results: &[Type]) -> Self {
        let plain = |types: &[Type]| types.iter().copied().map(Parameter::plain).collect();
        Signature { parameters: plain(parameters), results: plain(results), ..Signature::default() }
    }

    pub fn fixed_parameters(&self) -> &[Parameter] {
        &self.parameters[..self.variadic_after.unwrap_or(self.parameters.len())]
    }
}
