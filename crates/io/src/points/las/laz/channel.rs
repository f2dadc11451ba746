//! What the points of one scanner channel predict of its next one, as the LAZ format defines it.

use std::io::{self, Cursor};

use bytemuck::{Pod, Zeroable};
use laz::decoders::ArithmeticDecoder;
use laz::decompressors::{IntegerDecompressor, IntegerDecompressorBuilder};
use laz::models::{ArithmeticModel, ArithmeticModelBuilder};

use super::times::Times;

/// The bits of a point's first symbol. The lowest two say how its return number moves.
const NEW_RETURN_COUNT: u32 = 1 << 2;
const NEW_ANGLE: u32 = 1 << 3;
const NEW_TIME: u32 = 1 << 4;
const NEW_SOURCE: u32 = 1 << 5;

/// Which of six groups of x and y steps a point belongs to, by its count of returns and its own.
const RETURN_GROUPS: [&[u8; 16]; 16] = [
    b"0123453445555555",
    b"1013333333333333",
    b"2124444444433333",
    b"3345444444444444",
    b"4344544444444444",
    b"5344454444444444",
    b"3344445444444444",
    b"4344444544444444",
    b"4344444454444444",
    b"5344444445444444",
    b"5344444444544444",
    b"5334444444455444",
    b"5334444444455544",
    b"5334444444445554",
    b"5334444444444555",
    b"5334444444444455",
];

/// As it lies in a record.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Point {
    x: i32,
    y: i32,
    z: i32,
    intensity: u16,
    /// The return's number, and above it the count of returns.
    returns: u8,
    /// Four flags of the class, two bits of channel, and two flags of the scan.
    flags: u8,
    class: u8,
    user_data: u8,
    angle: i16,
    source: u16,
    time: i64,
}

impl Point {
    pub fn channel(self) -> usize {
        usize::from(self.flags >> 4 & 3)
    }

    pub fn in_channel(self, channel: usize) -> Self {
        Self { flags: self.flags & 0xcf | (channel as u8) << 4, ..self }
    }
}

pub(super) type Layer = ArithmeticDecoder<Cursor<Vec<u8>>>;

/// The layers of a chunk, in their order.
pub(super) struct Layers([Option<Layer>; 9]);

impl Layers {
    pub fn new(layers: [Option<Layer>; 9]) -> Self {
        Self(layers)
    }

    /// That of the changes, the returns, x and y.
    fn first(&mut self) -> io::Result<&mut Layer> {
        self.0[0].as_mut().ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }

    /// A decoder that has gone astray seldom ends where its layer does.
    pub fn are_used_up(&self) -> bool {
        const SLACK: u64 = 8;
        let mut sources = self.0.iter().flatten().map(|layer| layer.get_ref());
        sources.all(|bytes| bytes.position() + SLACK >= bytes.get_ref().len() as u64)
    }
}

/// A model of `SYMBOLS` symbols for each context, made when it is first needed.
struct Models<const SYMBOLS: u32>(Vec<Option<ArithmeticModel>>);

impl<const SYMBOLS: u32> Models<SYMBOLS> {
    fn new(contexts: usize) -> Self {
        Self((0..contexts).map(|_| None).collect())
    }

    #[inline]
    fn decode(&mut self, context: u8, layer: &mut Layer) -> io::Result<u8> {
        let build = || ArithmeticModelBuilder::new(SYMBOLS).build();
        Ok(layer.decode_symbol(self.0[usize::from(context)].get_or_insert_with(build))? as u8)
    }
}

/// Five recent steps in order. A new one displaces the greatest and the least by turns.
#[derive(Clone, Copy, Default)]
struct Median {
    sorted: [i32; 5],
    drops_least: bool,
}

impl Median {
    #[inline]
    fn add(&mut self, new: i32) {
        let [a, b, c, d, e] = self.sorted;
        let [p, q, r, s] = if self.drops_least { [b, c, d, e] } else { [a, b, c, d] };
        self.sorted =
            [p.min(new), p.max(q.min(new)), q.max(r.min(new)), r.max(s.min(new)), s.max(new)];
        self.drops_least = if self.drops_least { new > c } else { new >= c };
    }
}

pub(super) struct Channel {
    pub last: Point,
    had_new_time: bool,
    recent_steps: [[Median; 2]; 12],
    recent_z: [i32; 8],
    recent_intensities: [u16; 8],
    changes: Models<128>,
    next_channel: Models<3>,
    return_counts: Models<16>,
    return_numbers: Models<16>,
    return_jumps: Models<13>,
    classes: Models<256>,
    flags: Models<64>,
    user_data: Models<256>,
    x: IntegerDecompressor,
    y: IntegerDecompressor,
    z: IntegerDecompressor,
    intensities: IntegerDecompressor,
    angles: IntegerDecompressor,
    sources: IntegerDecompressor,
    times: Times,
}

impl Channel {
    pub fn new(first: Point) -> Box<Self> {
        let integers = |bits, contexts| {
            IntegerDecompressorBuilder::new().bits(bits).contexts(contexts).build_initialized()
        };
        Box::new(Self {
            last: first,
            had_new_time: false,
            recent_steps: Default::default(),
            recent_z: [first.z; 8],
            recent_intensities: [first.intensity; 8],
            changes: Models::new(8),
            next_channel: Models::new(1),
            return_counts: Models::new(16),
            return_numbers: Models::new(16),
            return_jumps: Models::new(1),
            classes: Models::new(64),
            flags: Models::new(64),
            user_data: Models::new(64),
            x: integers(32, 2),
            y: integers(32, 22),
            z: integers(32, 20),
            intensities: integers(16, 4),
            angles: integers(16, 2),
            sources: integers(16, 1),
            times: Times::new(first.time),
        })
    }

    /// The next point's first symbol, which is coded in the channel of the point before it.
    #[inline]
    pub fn changes(&mut self, layers: &mut Layers) -> io::Result<u32> {
        let (number, count) = (self.last.returns & 15, self.last.returns >> 4);
        let context =
            u8::from(number == 1) + 2 * u8::from(number >= count) + 4 * u8::from(self.had_new_time);
        Ok(self.changes.decode(context, layers.first()?)?.into())
    }

    pub fn distance_to_next(&mut self, layers: &mut Layers) -> io::Result<usize> {
        Ok(1 + usize::from(self.next_channel.decode(0, layers.first()?)?))
    }

    /// Decodes the next point into `last`.
    #[inline]
    pub fn advance(&mut self, changes: u32, layers: &mut Layers) -> io::Result<()> {
        self.had_new_time = changes & NEW_TIME != 0;
        let (number, count) = self.returns(changes, layers.first()?)?;
        let new_time = usize::from(self.had_new_time);
        // Large steps along one axis foretell large ones along the next.
        let context = |bits: u32, most: u32| u32::from(count == 1) + (bits.min(most) & !1);

        let group = usize::from(RETURN_GROUPS[usize::from(count)][usize::from(number)] - b'0');
        let [x_steps, y_steps] = &mut self.recent_steps[2 * group + new_time];
        let dx = self.x.decompress(layers.first()?, x_steps.sorted[2], context(0, 0))?;
        let dy = self.y.decompress(layers.first()?, y_steps.sorted[2], context(self.x.k(), 20))?;
        x_steps.add(dx);
        y_steps.add(dy);
        let point = &mut self.last;
        (point.x, point.y) = (point.x.wrapping_add(dx), point.y.wrapping_add(dy));

        let [_, z, classes, flags, intensities, angles, user_data, sources, times] = &mut layers.0;
        let place = 2 * u8::from(number == 1) + u8::from(number >= count);
        if let Some(layer) = z {
            let recent = &mut self.recent_z[usize::from(count.abs_diff(number).min(7))];
            *recent =
                self.z.decompress(layer, *recent, context((self.x.k() + self.y.k()) / 2, 18))?;
            point.z = *recent;
        }
        if let Some(layer) = classes {
            point.class =
                self.classes.decode(2 * (point.class & 31) + u8::from(place == 3), layer)?;
        }
        if let Some(layer) = flags {
            // They are coded without the channel's two bits.
            let six = self.flags.decode(point.flags >> 6 << 4 | point.flags & 15, layer)?;
            point.flags = six >> 4 << 6 | point.flags & 0x30 | six & 15;
        }
        if let Some(layer) = intensities {
            let recent = &mut self.recent_intensities[2 * usize::from(place) + new_time];
            *recent = self.intensities.decompress(layer, (*recent).into(), place.into())? as u16;
            point.intensity = *recent;
        }
        if let Some(layer) = angles.as_mut().filter(|_| changes & NEW_ANGLE != 0) {
            point.angle =
                self.angles.decompress(layer, point.angle.into(), new_time as u32)? as i16;
        }
        if let Some(layer) = user_data {
            point.user_data = self.user_data.decode(point.user_data / 4, layer)?;
        }
        if let Some(layer) = sources.as_mut().filter(|_| changes & NEW_SOURCE != 0) {
            point.source = self.sources.decompress(layer, point.source.into(), 0)? as u16;
        }
        if let Some(layer) = times.as_mut().filter(|_| self.had_new_time) {
            point.time = self.times.next(layer)?;
        }
        Ok(())
    }

    /// The return's number and the count of returns.
    #[inline]
    fn returns(&mut self, changes: u32, layer: &mut Layer) -> io::Result<(u8, u8)> {
        let (earlier, mut count) = (self.last.returns & 15, self.last.returns >> 4);
        if changes & NEW_RETURN_COUNT != 0 {
            count = self.return_counts.decode(count, layer)?;
        }
        let number = match changes & 3 {
            0 => earlier,
            1 => earlier + 1,
            2 => earlier + 15,
            _ if self.had_new_time => self.return_numbers.decode(earlier, layer)?,
            _ => earlier + 2 + self.return_jumps.decode(0, layer)?,
        } % 16;
        self.last.returns = count << 4 | number;
        Ok((number, count))
    }
}
