//! The binary numbers of NumPy, HDF5 and Zarr arrays.

/// How the bits of a number are to be understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Float,
    Signed,
    Unsigned,
}

/// A real type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    class: Class,
    /// In bytes.
    pub size: usize,
    big_endian: bool,
}

impl Element {
    pub(crate) const DOUBLE: Self = Self { class: Class::Float, size: 8, big_endian: false };

    pub(crate) fn new(class: Class, size: usize, big_endian: bool) -> Option<Self> {
        let known = match class {
            Class::Float => matches!(size, 2 | 4 | 8 | 16),
            _ => matches!(size, 1 | 2 | 4 | 8),
        };
        known.then_some(Self { class, size, big_endian })
    }

    /// From NumPy's spelling, such as `<f8`.
    pub(crate) fn from_numpy(code: &str) -> Option<Self> {
        let bare = code.trim_start_matches(['<', '>', '|', '=']);
        let class = match bare.as_bytes().first()? {
            b'f' => Class::Float,
            b'i' => Class::Signed,
            b'u' | b'b' => Class::Unsigned,
            _ => return None,
        };
        Self::new(class, bare[1..].parse().ok()?, code.starts_with('>'))
    }

    /// The numbers in `bytes`.
    pub(crate) fn decode(self, bytes: &[u8]) -> Vec<f64> {
        fn each<const N: usize>(
            bytes: &[u8],
            swap: bool,
            read: impl Fn([u8; N]) -> f64,
        ) -> Vec<f64> {
            let items = bytes.as_chunks::<N>().0.iter();
            if swap {
                items.map(|item| read(std::array::from_fn(|at| item[N - 1 - at]))).collect()
            } else {
                items.map(|&item| read(item)).collect()
            }
        }
        let swap = self.big_endian;
        match (self.class, self.size) {
            (Class::Float, 2) => each(bytes, swap, |b| half(u16::from_le_bytes(b))),
            (Class::Float, 4) => each(bytes, swap, |b| f32::from_le_bytes(b).into()),
            (Class::Float, 8) => each(bytes, swap, f64::from_le_bytes),
            (Class::Float, _) => each(bytes, swap, |b| extended(u128::from_le_bytes(b))),
            (Class::Signed, 1) => each(bytes, swap, |b| i8::from_le_bytes(b).into()),
            (Class::Signed, 2) => each(bytes, swap, |b| i16::from_le_bytes(b).into()),
            (Class::Signed, 4) => each(bytes, swap, |b| i32::from_le_bytes(b).into()),
            (Class::Signed, _) => each(bytes, swap, |b| i64::from_le_bytes(b) as f64),
            (Class::Unsigned, 1) => each(bytes, swap, |b| u8::from_le_bytes(b).into()),
            (Class::Unsigned, 2) => each(bytes, swap, |b| u16::from_le_bytes(b).into()),
            (Class::Unsigned, 4) => each(bytes, swap, |b| u32::from_le_bytes(b).into()),
            (Class::Unsigned, _) => each(bytes, swap, |b| u64::from_le_bytes(b) as f64),
        }
    }
}

/// An IEEE 754 binary16 number.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// NumPy's `longdouble` as x86 stores it: 80 bits and padding. Other processors use all 128 bits
/// under the same name; their numbers mostly lack x86's explicit leading bit, and read as NaN.
fn extended(bits: u128) -> f64 {
    let (significand, exponent) = (bits as u64, (bits >> 64) as i32 & 0x7fff);
    let size = match exponent {
        0 if significand == 0 => 0.0,
        0x7fff if significand == 1 << 63 => f64::INFINITY,
        _ if exponent == 0x7fff || significand >> 63 == 0 => f64::NAN,
        _ => {
            let power = exponent - 16383;
            significand as f64
                * 2_f64.powi(-63)
                * 2_f64.powi(power / 2)
                * 2_f64.powi(power - power / 2)
        }
    };
    if bits >> 79 & 1 == 1 { -size } else { size }
}
