//! What a caller can say about a file that the file does not say itself.

/// The mark between the whole and the fractional part of a number in a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// `1234.5` or `1,234.5`
    Point,
    /// `1234,5` or `1.234,5`
    Comma,
}

/// Options for reading. By default everything is taken from the file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) delimiter: Option<u8>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) array: Option<String>,
    pub(crate) volume: Option<u64>,
    pub(crate) label: Option<i64>,
}

impl ReadOptions {
    /// Names every column of a text, raw or NumPy file. Three are `x`, `y` and `z`; `_` skips one.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// What separates the columns of a text file. A space stands for any run of spaces and tabs.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// The decimal mark of a text file. The other mark may then group thousands.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// The array of an `.npz` file that holds the points or the volume.
    pub fn array(mut self, name: impl Into<String>) -> Self {
        self.array = Some(name.into());
        self
    }

    /// The volume of a NIfTI series to read, counted from 0.
    pub fn volume(mut self, index: u64) -> Self {
        self.volume = Some(index);
        self
    }

    /// Reads a volume as 1 where it holds this label and 0 elsewhere. Labels are compared as the
    /// file stores them, so those that f32 cannot tell apart stay apart.
    pub fn label(mut self, label: i64) -> Self {
        self.label = Some(label);
        self
    }
}

/// How the body of a PLY or PCD point file is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Little-endian records.
    Binary,
    /// Text, for PLY and PCD.
    Ascii,
    /// LZF, for PCD.
    Compressed,
}

/// Options for writing. By default coordinates are written exactly or not at all.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub(crate) narrow: bool,
    pub(crate) scale: Option<f64>,
    pub(crate) encoding: Option<Encoding>,
    pub(crate) fields: Option<Vec<String>>,
}

impl WriteOptions {
    /// Rounds coordinates: to f32, or in LAS to the input's steps or else the finest that fit.
    pub fn narrow(mut self, narrow: bool) -> Self {
        self.narrow = narrow;
        self
    }

    /// Rounds the coordinates of a LAS or LAZ file to steps of this size.
    pub fn scale(mut self, scale: f64) -> Self {
        self.scale = Some(scale);
        self
    }

    /// How a PLY or PCD point file is stored. The default is binary, but ASCII for a PCD file of
    /// f64 coordinates, which Open3D's usual reader would take for zeros in binary.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = Some(encoding);
        self
    }

    /// Writes only these attributes after x, y and z, in this order where the format has none.
    pub fn fields(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.fields = Some(names.into_iter().map(Into::into).collect());
        self
    }
}
