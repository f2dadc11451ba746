//! The 30 bytes that point formats 6 to 10 begin with, from their nine layers.
//!
//! The `laz` crate has such a decoder, but it calls itself for each switch among GPS times and
//! hides its layers from any check, so a crafted file overflows the stack. This one takes its place.

use std::io::{self, Cursor, Read};

use laz::DecompressionSelection;
use laz::decoders::ArithmeticDecoder;
use laz::record::LayeredFieldDecompressor;

use super::channel::{Channel, Layer, Layers, Point};

pub(super) const LAYERS: usize = 9;
/// The bit of a point's first symbol that says it is from another scanner channel than the last.
const OTHER_CHANNEL: u32 = 1 << 6;

pub(super) struct Point14 {
    version: u16,
    points_left: u32,
    sizes: [u32; LAYERS],
    layers: Option<Layers>,
    /// Each scanner channel has statistics of its own, from its first point on.
    channels: [Option<Box<Channel>>; 4],
    current: usize,
}

impl Point14 {
    /// For a chunk that states so many points.
    pub fn new(version: u16, points: u32) -> Self {
        let (sizes, channels) = Default::default();
        Self {
            version,
            points_left: points.saturating_sub(1),
            sizes,
            layers: None,
            channels,
            current: 0,
        }
    }
}

impl<R: Read> LayeredFieldDecompressor<R> for Point14 {
    fn size_of_field(&self) -> usize {
        size_of::<Point>()
    }

    fn set_selection(&mut self, _: DecompressionSelection) {}

    fn init_first_point(
        &mut self,
        source: &mut R,
        record: &mut [u8],
        context: &mut usize,
    ) -> io::Result<()> {
        source.read_exact(record)?;
        let point: Point = bytemuck::pod_read_unaligned(record);
        (self.current, *context) = (point.channel(), point.channel());
        self.channels[self.current] = Some(Channel::new(point));
        Ok(())
    }

    fn read_layers_sizes(&mut self, source: &mut R) -> io::Result<()> {
        source.read_exact(bytemuck::bytes_of_mut(&mut self.sizes))
    }

    fn read_layers(&mut self, source: &mut R) -> io::Result<()> {
        let mut layers: [Option<Layer>; LAYERS] = Default::default();
        // A field that never changes has no bytes.
        for (layer, &size) in layers.iter_mut().zip(&self.sizes).filter(|(_, size)| **size > 0) {
            let mut bytes = vec![0; size as usize];
            source.read_exact(&mut bytes)?;
            layer.insert(ArithmeticDecoder::new(Cursor::new(bytes))).read_init_bytes()?;
        }
        self.layers = Some(Layers::new(layers));
        Ok(())
    }

    fn decompress_field_with(&mut self, record: &mut [u8], context: &mut usize) -> io::Result<()> {
        let (Some(layers), Some(channel)) = (&mut self.layers, &mut self.channels[self.current])
        else {
            return Err(io::Error::other("a chunk has no first point"));
        };
        let changes = channel.changes(layers)?;
        let switches = changes & OTHER_CHANNEL != 0;
        let last = channel.last;
        if switches {
            self.current = (self.current + channel.distance_to_next(layers)?) % 4;
        }
        // Version 3 tells the other fields the channel only at a switch. That is a slip, but files have it.
        if switches || self.version > 3 {
            *context = self.current;
        }
        let channel = self.channels[self.current]
            .get_or_insert_with(|| Channel::new(last.in_channel(self.current)));
        channel.advance(changes, layers)?;
        record.copy_from_slice(bytemuck::bytes_of(&channel.last));

        self.points_left = self.points_left.wrapping_sub(1);
        if self.points_left == 0 && !layers.are_used_up() {
            return Err(io::Error::other("a layer is longer than its points"));
        }
        Ok(())
    }
}
