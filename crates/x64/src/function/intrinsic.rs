//! The intrinsics of LLVM that druntime and Phobos use on scalars.

use martite_machine::{Type, Value};

use super::{Compiler, Outcome, Unsupported, float, real};
use crate::encode::{Arithmetic, Condition, Operand, RAX, RBP, RCX, RDX, Shift, Sign, Unary, Width};

/// The C functions that do an intrinsic's work on `float`, `double` and `real`.
fn library_functions(name: &str) -> Option<[&'static str; 3]> {
    macro_rules! table {
        ($($name:literal),*) => {
            match name {
                $($name => [concat!($name, "f"), $name, concat!($name, "l")],)*
                "minnum" => ["fminf", "fmin", "fminl"],
                "maxnum" => ["fmaxf", "fmax", "fmaxl"],
                "powi" => ["__powisf2", "__powidf2", "__powixf2"],
                _ => return None,
            }
        };
    }
    Some(table!(
        "sin",
        "cos",
        "exp",
        "exp2",
        "log",
        "log2",
        "log10",
        "pow",
        "fma",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "nearbyint",
        "round",
        "lround",
        "llround",
        "lrint",
        "llrint",
        "copysign"
    ))
}

impl Compiler<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Value], results: &[Value]) -> Outcome {
        if arguments.iter().any(|&argument| matches!(self.type_of(argument), Type::Vector(..))) {
            return Err(Unsupported);
        }
        let stem = name.split('.').nth(1).ok_or(Unsupported)?;
        match (stem, arguments, results) {
            (_, &[first, ..], &[result]) if self.type_of(first).is_float() => {
                return self.float_intrinsic(stem, arguments, result);
            }
            _ if arguments.iter().chain(results).any(|&value| self.type_of(value).is_float()) => {
                return Err(Unsupported);
            }
            ("memcpy", &[to, from, size, _], []) if self.width(size) == Width::Quad => {
                return self.copy(to, from, size);
            }
            ("memset", &[to, byte, size, _], []) if self.width(size) == Width::Quad => {
                return self.fill(to, byte, size);
            }
            ("memmove", &[to, from, size, _], []) if self.width(size) == Width::Quad => {
                return self.call_library("memmove", &[to, from, size], &[]);
            }
            ("assume" | "prefetch" | "sideeffect", _, []) => {}
            ("trap", [], []) => self.asm.trap(),
            ("debugtrap", [], []) => self.asm.raw(&[0xCC]),
            ("expect", &[value, _], &[result]) => {
                let register = self.take(value);
                self.define(result, register);
            }
            ("frameaddress", &[level], &[result]) if self.constant(level) == Some(0) => self.define_from(result, RBP),
            ("returnaddress", &[level], &[result]) if self.constant(level) == Some(0) => {
                self.asm.load_word(RAX, Operand::Memory(RBP, 8));
                self.define_from(result, RAX);
            }
            ("ctlz" | "cttz", &[value, _], &[result]) => self.count_zeros(result, value, stem == "ctlz"),
            ("ctpop", &[value], &[result]) => self.count_ones(result, value),
            ("bswap", &[value], &[result]) => self.swap_bytes(result, value),
            (_, &[left, right], &[result, overflowed]) if name.contains(".with.overflow.") => {
                return self.with_overflow(stem, [left, right], [result, overflowed]);
            }
            _ => return Err(Unsupported),
        }
        Ok(())
    }

    fn float_intrinsic(&mut self, name: &str, arguments: &[Value], result: Value) -> Outcome {
        let ty = self.type_of(arguments[0]);
        match (name, ty, arguments) {
            ("fabs", Type::F80, [_]) => self.real_operation(result, real::ABSOLUTE, arguments),
            ("sqrt", Type::F80, [_]) => self.real_operation(result, real::SQUARE_ROOT, arguments),
            ("fabs", _, &[value]) => self.mask(result, float::AND, value, float::sign_bit(ty) - 1),
            ("sqrt", _, &[value]) => {
                let register = self.take(value);
                self.asm.sse(float::prefix_of(ty), float::SQUARE_ROOT, register, register);
                self.define(result, register);
            }
            _ => {
                let names = library_functions(name).ok_or(Unsupported)?;
                return self.call_library(
                    names[usize::from(ty != Type::F32) + usize::from(ty == Type::F80)],
                    arguments,
                    &[result],
                );
            }
        }
        Ok(())
    }

    fn count_zeros(&mut self, result: Value, value: Value, from_top: bool) {
        let bits = self.width(value).bits();
        self.extend_to(RDX, value, Sign::Unsigned);
        self.asm.load_immediate(RCX, if from_top { u64::MAX } else { bits.into() });
        // bsr or bsf, which find nothing in zero
        self.asm.integer(Width::Quad, if from_top { 0x0FBD } else { 0x0FBC }, RAX, RDX);
        self.asm.move_if(Condition::EQUAL, RAX, RCX);
        if from_top {
            self.asm.unary(Unary::Negate, Width::Quad, RAX);
            self.asm.arithmetic_immediate(Arithmetic::Add, Width::Quad, RAX, bits as i32 - 1);
        }
        self.define_from(result, RAX);
    }

    /// The baseline has no `popcnt`, so this adds neighbouring fields of 1, 2 and 4 bits, then all the bytes.
    fn count_ones(&mut self, result: Value, value: Value) {
        self.extend_to(RAX, value, Sign::Unsigned);
        let asm = &mut self.asm;
        for (count, mask) in [(1, 0x55), (2, 0x33), (4, 0x0F)] {
            asm.load_immediate(RDX, u64::from_le_bytes([mask; 8]));
            asm.copy(RCX, RAX);
            asm.shift(Shift::RightUnsigned, Width::Quad, RCX, count);
            asm.arithmetic(Arithmetic::And, Width::Quad, RCX, RDX);
            asm.arithmetic(Arithmetic::And, Width::Quad, RAX, RDX);
            asm.arithmetic(Arithmetic::Add, Width::Quad, RAX, RCX);
        }
        asm.load_immediate(RDX, u64::from_le_bytes([1; 8]));
        asm.multiply(Width::Quad, RAX, RDX);
        asm.shift(Shift::RightUnsigned, Width::Quad, RAX, 56);
        self.define_from(result, RAX);
    }

    fn swap_bytes(&mut self, result: Value, value: Value) {
        self.copy_to(RAX, value);
        match self.width(value) {
            Width::Byte => {}
            Width::Word => self.asm.shift(Shift::RotateLeft, Width::Word, RAX, 8),
            Width::Double => self.asm.raw(&[0x0F, 0xC8]),
            Width::Quad => self.asm.raw(&[0x48, 0x0F, 0xC8]),
        }
        self.define_from(result, RAX);
    }

    fn with_overflow(&mut self, name: &str, [left, right]: [Value; 2], [result, overflowed]: [Value; 2]) -> Outcome {
        let (width, right) = (self.width(left), self.read(right));
        self.copy_to(RAX, left);
        match name {
            "sadd" | "uadd" => self.asm.arithmetic(Arithmetic::Add, width, RAX, right),
            "ssub" | "usub" => self.asm.arithmetic(Arithmetic::Subtract, width, RAX, right),
            "smul" => self.asm.unary(Unary::Multiply, width, right),
            "umul" => self.asm.unary(Unary::MultiplyUnsigned, width, right),
            _ => return Err(Unsupported),
        }
        self.define_condition(overflowed, if name.starts_with('s') { Condition::OVERFLOW } else { Condition::BELOW });
        self.define_from(result, RAX);
        Ok(())
    }
}
