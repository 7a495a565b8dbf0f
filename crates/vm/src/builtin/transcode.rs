//! `_aApplycd1` and its family: `foreach` over a string, in units of another width.

use crate::access::Slice;
use crate::array::encode;
use crate::fault::{Outcome, fault};
use crate::machine::Machine;
use crate::memory::{Kind, Pointer};
use crate::operation::unavailable;

impl Machine<'_> {
    /// The name goes on with `R` for backwards, the letters of the two encodings, and the number of loop variables.
    pub(super) fn transcode(&mut self, name: &str, text: Slice, (context, body): (Pointer, Pointer)) -> Outcome<u128> {
        let width_of = |letter| match letter {
            b'c' => 1,
            b'w' => 2,
            _ => 4,
        };
        let &[.., from, to, variables] = name.as_bytes() else { return unavailable(name) };
        let (from, to, is_backwards) = (width_of(from), width_of(to), name.starts_with("_aApplyR"));
        let unit = self.allocate(Kind::Value(None), 16)?;
        let position = unit + 8;
        let inputs = if variables == b'2' { [0, context, position, unit] } else { [0, context, unit, 0] };
        let mut rest = 0..text.length;
        while !rest.is_empty() {
            let start = if is_backwards { self.start_of_last(text, rest.end, from)? } else { rest.start };
            let (character, length) = self.decode(text.start + start * from, rest.end - start, from)?;
            rest = if is_backwards { 0..start } else { start + length..rest.end };
            for code_unit in encode(character, to)? {
                self.write(unit, [code_unit.into(), start])?;
                match self.call(body, &inputs)? {
                    0 => {}
                    result => return Ok(result),
                }
            }
        }
        Ok(0)
    }

    fn start_of_last(&mut self, text: Slice, end: u64, width: u64) -> Outcome<u64> {
        let mut start = end - 1;
        while start > 0
            && matches!(
                (width, self.load_integer(text.start + start * width, width)?),
                (1, 0x80..0xC0) | (2, 0xDC00..0xE000)
            )
        {
            start -= 1;
        }
        Ok(start)
    }

    /// The first character of `available` units, and how many it takes.
    fn decode(&mut self, start: Pointer, available: u64, width: u64) -> Outcome<(u32, u64)> {
        let bytes = self.bytes(start, available.min(4 / width) * width)?;
        let decoded = match width {
            1 => {
                bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()).map(|it| (it, it.len_utf8()))
            }
            2 => {
                let units = bytes.chunks_exact(2).map(|unit| u16::from_le_bytes([unit[0], unit[1]]));
                char::decode_utf16(units).next().and_then(Result::ok).map(|it| (it, it.len_utf16()))
            }
            _ => bytes.first_chunk().and_then(|&unit| char::from_u32(u32::from_le_bytes(unit))).map(|it| (it, 1)),
        };
        decoded.map_or_else(|| fault("ctfe-utf", "invalid UTF sequence"), |(it, length)| Ok((it.into(), length as u64)))
    }
}
