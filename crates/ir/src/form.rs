//! The shapes that values have, and the shape of each D type.

use martite_model::{Basic, Model, Param, Signature, Type, TypeKind};

/// What a value is. In memory it has the layout of the D types that it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `bool`, one of the eight integer types, `float`, `double` or `real`.
    Number(Basic),
    /// Also a class reference, an associative array and `typeof(null)`.
    Pointer,
    /// A length, then a pointer.
    Slice,
    /// A context, then a function.
    Delegate,
    /// The type of a lane, as in `Number`, and how many there are.
    Vector(Basic, u32),
    /// An exception in flight. It takes two pointers' room.
    Exception,
}

/// How the values of a D type are handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    /// `void` and `noreturn`.
    Nothing,
    Direct(Form),
    /// Structs, static arrays and complex numbers stay in memory, and an address stands for them.
    Memory,
}

impl Form {
    pub const BOOL: Form = Form::Number(Basic::Bool);

    /// The form of a basic type, or of a part of a complex one.
    pub fn number(basic: Basic) -> Form {
        Form::Number(plain_number(basic))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Form::Number(basic) if basic.is_integral())
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Form::Number(basic) if basic.is_floating())
    }
}

fn plain_number(basic: Basic) -> Basic {
    match basic {
        Basic::Void | Basic::Char => Basic::Ubyte,
        Basic::Wchar => Basic::Ushort,
        Basic::Dchar => Basic::Uint,
        other => other.component(),
    }
}

impl Handling {
    pub fn of(ty: Type) -> Handling {
        Handling::Direct(match ty.base_kind() {
            TypeKind::Basic(Basic::Void) | TypeKind::Noreturn => return Handling::Nothing,
            TypeKind::Basic(basic) if basic.is_complex() => return Handling::Memory,
            TypeKind::Basic(basic) => Form::number(basic),
            TypeKind::Null | TypeKind::Pointer(_) | TypeKind::Assoc { .. } | TypeKind::Class(_) => Form::Pointer,
            TypeKind::Slice(_) => Form::Slice,
            TypeKind::Delegate(_) => Form::Delegate,
            TypeKind::Vector(array) => {
                let lane = array.element().and_then(Type::basic).expect("a vector holds a basic type");
                Form::Vector(plain_number(lane), array.array_length().unwrap_or(0) as u32)
            }
            TypeKind::Array(..) | TypeKind::Struct(_) => return Handling::Memory,
            TypeKind::Enum(_) | TypeKind::Function(_) | TypeKind::Tuple(_) | TypeKind::Inferred => {
                return Handling::Nothing;
            }
        })
    }

    pub fn of_param(param: &Param) -> Handling {
        if param.is_lazy() {
            Handling::Direct(Form::Delegate)
        } else if param.is_reference() {
            Handling::Direct(Form::Pointer)
        } else {
            Handling::of(param.ty)
        }
    }

    pub fn of_result(signature: &Signature) -> Handling {
        if signature.returns_ref() { Handling::Direct(Form::Pointer) } else { Handling::of(signature.result) }
    }
}

/// A type that is passed as `param` is: a pointer for `ref` and `out`, a delegate for `lazy`.
pub fn passed_type(model: &Model, param: &Param) -> Type {
    if param.is_lazy() {
        any_delegate(model)
    } else if param.is_reference() {
        model.void_pointer()
    } else {
        param.ty
    }
}

pub(crate) fn any_delegate(model: &Model) -> Type {
    model.delegate_of(model.function_type(Signature {
        params: &[],
        variadic: martite_model::Variadic::None,
        result: model.void(),
        linkage: Default::default(),
        attributes: Default::default(),
        this: Default::default(),
    }))
}
