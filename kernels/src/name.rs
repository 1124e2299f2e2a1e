//! The names of kernel instances.

use core::fmt;

use crate::Kind;

/// Identifies one compiled instance of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    /// The kernel, in snake case.
    pub family: &'static str,
    /// Its element type.
    pub element: Kind,
    /// Its constant parameters, if it has any.
    pub variant: &'static [usize],
}

impl Name {
    /// What the instance's entry point and module are called, such as `gemm_f32_8_4`.
    pub const fn symbol(self) -> Symbol {
        let mut symbol = Symbol { bytes: [0; _], len: 0 };
        symbol.push_str(self.family);
        symbol.push_str(match self.element {
            Kind::F32 => "_f32",
            Kind::F64 => "_f64",
            Kind::C32 => "_c32",
            Kind::C64 => "_c64",
            Kind::F16 => "_f16",
            Kind::Bf16 => "_bf16",
            Kind::U32 => "_u32",
            Kind::U64 => "_u64",
        });
        let mut constants = self.variant;
        while let [constant, rest @ ..] = constants {
            symbol.push(b'_');
            symbol.push_decimal(*constant);
            constants = rest;
        }
        symbol
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.symbol().as_str())
    }
}

/// A [`Name`] spelled out, in a form that can be made at compile time.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    bytes: [u8; 96],
    len: usize,
}

impl Symbol {
    /// The text.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    const fn push(&mut self, byte: u8) {
        self.bytes[self.len] = byte;
        self.len += 1;
    }

    const fn push_str(&mut self, text: &str) {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            self.push(*byte);
            bytes = rest;
        }
    }

    const fn push_decimal(&mut self, number: usize) {
        if number >= 10 {
            self.push_decimal(number / 10);
        }
        self.push(b'0' + (number % 10) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_spells_family_element_and_constants() {
        let name = |element, variant| Name { family: "small_gemm", element, variant };
        assert_eq!(name(Kind::Bf16, &[]).symbol().as_str(), "small_gemm_bf16");
        assert_eq!(name(Kind::C64, &[0, 10, 128]).symbol().as_str(), "small_gemm_c64_0_10_128");
    }
}
