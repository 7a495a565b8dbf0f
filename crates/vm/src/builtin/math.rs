//! The mathematical functions and bit operations that are evaluated by name. Floats are worked on at 80 bits.

use martite_model::{Basic, Func, RealFunction, Type};

use crate::fault::{Outcome, fault};
use crate::number;

#[derive(Clone, Copy)]
pub(crate) enum Math {
    Real(RealFunction),
    /// Of an integer's bits and their number. `None` is an undefined result.
    Bits(fn(u64, u32) -> Option<u64>),
}

impl Math {
    /// Only the overloads that take and give plain numbers of the right kind are built in.
    pub fn of(name: &str, func: Func) -> Option<Math> {
        let signature = func.ty.get()?.signature()?;
        let is_plain = |ty: Type| ty.basic().is_some_and(|basic| basic.is_real() || basic.is_integral());
        let first = signature.params.first()?.ty.basic()?;
        if !is_plain(signature.result)
            || !signature.params.iter().all(|param| is_plain(param.ty) && !param.is_reference())
        {
            return None;
        }
        if first.is_integral() {
            return Some(Math::Bits(match name {
                "ctpop" | "_popcnt" => |bits, _| Some(bits.count_ones().into()),
                "ctlz" => |bits, width| Some((bits.leading_zeros() + width - 64).into()),
                "cttz" => |bits, width| Some(bits.trailing_zeros().min(width).into()),
                "bsf" => |bits, _| (bits != 0).then(|| bits.trailing_zeros().into()),
                "bsr" => |bits, _| bits.checked_ilog2().map(u64::from),
                "bswap" => |bits, width| Some(bits.swap_bytes() >> (64 - width)),
                "bitreverse" => |bits, width| Some(bits.reverse_bits() >> (64 - width)),
                _ => return None,
            }));
        }
        RealFunction::named(name, signature.params.len()).map(Math::Real)
    }

    pub fn apply(self, func: Func, arguments: &[u128]) -> Outcome<u128> {
        let signature = func.signature();
        let basic = |ty: Type| ty.basic().unwrap_or(Basic::Real);
        let real = |index: usize| number::to_real(arguments[index], basic(signature.params[index].ty));
        let result = match self {
            Math::Real(function) => function.apply(real),
            Math::Bits(function) => {
                let width = basic(signature.params[0].ty).bits();
                return match function(arguments[0] as u64 & u64::MAX >> (64 - width), width) {
                    Some(result) => Ok(basic(signature.result).wrap(result).into()),
                    None => fault("ctfe-undefined", format!("`{}(0)` is undefined", func.name)),
                };
            }
        };
        Ok(number::from_real(result, basic(signature.result)))
    }
}
