//! The GPS times of one scanner channel, in a chunk of layers.
//!
//! Up to four sequences of times are followed at once. A time is coded, as the bits of its f64, by
//! how its difference from the sequence's last one relates to the difference before.

use std::io::{self, Read};

use laz::decoders::ArithmeticDecoder;
use laz::decompressors::{IntegerDecompressor, IntegerDecompressorBuilder};
use laz::models::{ArithmeticModel, ArithmeticModelBuilder};

/// Symbols up to this are factors of the usual difference. The next ten are the factors -1 to -10.
const GREATEST_FACTOR: u32 = 500;
/// The symbol that starts a sequence. The three after it switch to another one.
const NEW_SEQUENCE: u32 = 511;
/// The same for a sequence that has no usual difference yet.
const NEW_AFTER_NO_DIFFERENCE: u32 = 1;

#[derive(Clone, Copy, Default)]
struct Sequence {
    bits: i64,
    usual_difference: i32,
    /// How many differences have been far from the usual one.
    outliers: u8,
}

pub(super) struct Times {
    sequences: [Sequence; 4],
    current: usize,
    newest: usize,
    symbols: ArithmeticModel,
    symbols_after_no_difference: ArithmeticModel,
    differences: IntegerDecompressor,
}

impl Times {
    pub fn new(first: i64) -> Self {
        let mut sequences = [Sequence::default(); 4];
        sequences[0].bits = first;
        Self {
            sequences,
            current: 0,
            newest: 0,
            symbols: ArithmeticModelBuilder::new(NEW_SEQUENCE + 4).build(),
            symbols_after_no_difference: ArithmeticModelBuilder::new(NEW_AFTER_NO_DIFFERENCE + 4)
                .build(),
            differences: IntegerDecompressorBuilder::new().bits(32).contexts(9).build_initialized(),
        }
    }

    /// The bits of the next time that differs from the one before.
    pub fn next(&mut self, layer: &mut ArithmeticDecoder<impl Read>) -> io::Result<i64> {
        // An encoder switches once at most. There are no more than four sequences to go through.
        for _ in 0..self.sequences.len() {
            let (model, new_sequence) = match self.sequences[self.current].usual_difference {
                0 => (&mut self.symbols_after_no_difference, NEW_AFTER_NO_DIFFERENCE),
                _ => (&mut self.symbols, NEW_SEQUENCE),
            };
            let symbol = layer.decode_symbol(model)?;
            match symbol.checked_sub(new_sequence) {
                None => return self.advance(symbol, layer),
                Some(0) => return self.start_sequence(layer),
                Some(distance) => self.current = (self.current + distance as usize) % 4,
            }
        }
        Err(io::Error::other("the compressed GPS times never end"))
    }

    fn advance(
        &mut self,
        symbol: u32,
        layer: &mut ArithmeticDecoder<impl Read>,
    ) -> io::Result<i64> {
        let sequence = &mut self.sequences[self.current];
        let is_first = sequence.usual_difference == 0;
        let factor = if symbol <= GREATEST_FACTOR {
            symbol as i32
        } else {
            GREATEST_FACTOR as i32 - symbol as i32
        };
        let (context, is_outlier) = match factor {
            _ if is_first => (0, false),
            1 => (1, false),
            2..10 => (2, false),
            10..500 => (3, false),
            500 => (4, true),
            -9..0 => (5, false),
            0 => (7, true),
            _ => (6, true),
        };
        let expected = factor.wrapping_mul(sequence.usual_difference);
        let difference = self.differences.decompress(layer, expected, context)?;
        sequence.bits = sequence.bits.wrapping_add(difference.into());
        sequence.outliers = if factor == 1 { 0 } else { sequence.outliers + u8::from(is_outlier) };
        if is_first || sequence.outliers > 3 {
            (sequence.usual_difference, sequence.outliers) = (difference, 0);
        }
        Ok(sequence.bits)
    }

    fn start_sequence(&mut self, layer: &mut ArithmeticDecoder<impl Read>) -> io::Result<i64> {
        let expected = (self.sequences[self.current].bits >> 32) as i32;
        let high = self.differences.decompress(layer, expected, 8)?;
        let bits = i64::from(high) << 32 | i64::from(layer.read_int()?);
        self.newest = (self.newest + 1) % 4;
        self.current = self.newest;
        self.sequences[self.current] = Sequence { bits, ..Sequence::default() };
        Ok(bits)
    }
}
