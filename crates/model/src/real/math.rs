//! Transcendental functions of `real`, from the C library and the x87 unit, as programs get them at run time.

use std::arch::asm;

use super::Real;

// Rust has no `long double`, so these are only ever called through `call`.
#[link(name = "m")]
unsafe extern "C" {
    fn sqrtl();
    fn sinl();
    fn cosl();
    fn tanl();
    fn expl();
    fn exp2l();
    fn expm1l();
    fn logl();
    fn log2l();
    fn log10l();
    fn powl();
}

/// Calls a function of one or two `long double`s.
fn call(function: unsafe extern "C" fn(), first: Real, second: Real) -> Real {
    let mut values = [first.to_bits(), second.to_bits()];
    // SAFETY: System V passes `long double` in 16-byte stack slots and returns it in ST0. The stack is aligned for a
    // call on entry to the block, and r12 survives the call.
    unsafe {
        asm!(
            "push qword ptr [r12 + 24]",
            "push qword ptr [r12 + 16]",
            "push qword ptr [r12 + 8]",
            "push qword ptr [r12]",
            "call rax",
            "add rsp, 32",
            "fstp tbyte ptr [r12]",
            in("rax") function,
            in("r12") values.as_mut_ptr(),
            clobber_abi("C"),
        );
    }
    Real::from_bits(values[0])
}

macro_rules! library_functions {
    ($($method:ident $function:ident)*) => {$(
        pub fn $method(self) -> Real {
            call($function, self, Real::ZERO)
        }
    )*};
}

macro_rules! logarithm_instruction {
    ($(#[$doc:meta])* $method:ident $instruction:literal) => {
        $(#[$doc])*
        pub fn $method(self, y: Real) -> Real {
            let mut values = [self.to_bits(), y.to_bits()];
            // SAFETY: touches only `values`, and leaves the x87 stack empty.
            unsafe {
                asm!(
                    "fld tbyte ptr [rax + 16]",
                    "fld tbyte ptr [rax]",
                    $instruction,
                    "fstp tbyte ptr [rax]",
                    in("rax") values.as_mut_ptr(),
                    clobber_abi("C"),
                );
            }
            Real::from_bits(values[0])
        }
    };
}

impl Real {
    library_functions! {
        sqrt sqrtl  sin sinl  cos cosl  tan tanl  exp expl  exp2 exp2l  expm1 expm1l  log logl  log2 log2l  log10 log10l
    }

    logarithm_instruction! {
        /// `y * log2(self)`.
        yl2x "fyl2x"
    }

    logarithm_instruction! {
        /// `y * log2(self + 1)`.
        yl2xp1 "fyl2xp1"
    }

    pub fn pow(self, exponent: Real) -> Real {
        call(powl, self, exponent)
    }
}
