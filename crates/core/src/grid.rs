//! The regular grid that voxelize and sample share.

use crate::{DType, Error, MAX_COUNT, Result, View, check_count};

/// The most coordinates that a point can have.
pub const MAX_DIMENSIONS: usize = 8;

/// A range that ends within this fraction of a cell from a face is taken to end on it.
const FACE_TOLERANCE: f64 = 0.001;

/// One number for all axes or clouds, or one for each.
#[derive(Clone, Debug, PartialEq)]
pub struct PerAxis<T = f64>(Vec<T>);

impl From<f64> for PerAxis {
    fn from(value: f64) -> Self {
        Self(vec![value])
    }
}

impl From<usize> for PerAxis<usize> {
    fn from(value: usize) -> Self {
        Self(vec![value])
    }
}

impl<T, const AXES: usize> From<[T; AXES]> for PerAxis<T> {
    fn from(values: [T; AXES]) -> Self {
        Self(values.into())
    }
}

impl<T: Clone> From<&[T]> for PerAxis<T> {
    fn from(values: &[T]) -> Self {
        Self(values.to_vec())
    }
}

impl<T> From<Vec<T>> for PerAxis<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values)
    }
}

impl PerAxis<usize> {
    pub(crate) fn greatest(&self) -> Option<usize> {
        self.0.iter().copied().max()
    }
}

impl<T: Copy + std::fmt::Debug> PerAxis<T> {
    /// The values of all `axes`, which the message calls `unit`s.
    pub(crate) fn expand(&self, name: &str, axes: usize, unit: &str) -> Result<Vec<T>> {
        match self.0[..] {
            [value] => Ok(vec![value; axes]),
            _ if self.0.len() == axes => Ok(self.0.clone()),
            _ => Err(Error::invalid(
                name,
                format_args!("{:?}", self.0),
                format_args!("it must have one value, or one for each {unit} ({axes})"),
            )),
        }
    }
}

#[derive(Clone, Debug)]
enum Cells {
    Size(PerAxis),
    Counts(PerAxis<usize>),
}

/// A regular grid. On each axis a point's cell is `floor((p - origin) / size)`, in the points' type.
#[derive(Clone, Debug)]
pub struct Grid {
    cells: Cells,
    origin: Option<PerAxis>,
    range: Option<(PerAxis, PerAxis)>,
    dimensions: Option<usize>,
}

impl Grid {
    /// An unbounded grid with a cell corner at 0.
    pub fn new(cell_size: impl Into<PerAxis>) -> Self {
        let cells = Cells::Size(cell_size.into());
        Self { cells, origin: None, range: None, dimensions: None }
    }

    /// The box from `min` to `max`, cut into `cell_counts` cells.
    pub fn from_counts(
        min: impl Into<PerAxis>,
        max: impl Into<PerAxis>,
        cell_counts: impl Into<PerAxis<usize>>,
    ) -> Self {
        let cells = Cells::Counts(cell_counts.into());
        Self { cells, origin: None, range: None, dimensions: None }.range(min, max)
    }

    /// Puts the low corner of cell 0 here. A grid has an origin or a range, not both.
    pub fn origin(mut self, origin: impl Into<PerAxis>) -> Self {
        self.origin = Some(origin.into());
        self
    }

    /// Starts the grid at `min` and leaves out the points beyond it and beyond `max`.
    pub fn range(mut self, min: impl Into<PerAxis>, max: impl Into<PerAxis>) -> Self {
        self.range = Some((min.into(), max.into()));
        self
    }

    /// How many leading columns are coordinates, 1 to 8. The default is 3, or all if fewer.
    pub fn dimensions(mut self, dimensions: usize) -> Self {
        self.dimensions = Some(dimensions);
        self
    }

    pub(crate) fn layout(&self, points: &View<'_>) -> Result<GridLayout> {
        points.expect("points", &[DType::F32, DType::F64], &["N", "F"])?;
        let dtype = points.dtype();
        let axes = checked_dimensions("points", points, self.dimensions, MAX_DIMENSIONS)?;
        let finite = |name: &str, values: &PerAxis| -> Result<Vec<f64>> {
            let values = values.expand(name, axes, "axis")?;
            match values.iter().position(|&value| !dtype.round(value).is_finite()) {
                Some(axis) => Err(Error::invalid_at(
                    name,
                    &[axis],
                    format_args!("{:?}", values[axis]),
                    format_args!("it must be finite as an {dtype}"),
                )),
                None => Ok(values),
            }
        };
        let (origin, max) = match (&self.origin, &self.range) {
            (Some(origin), Some(_)) => {
                let rule = "a grid with a range starts at the range's min, so it takes no origin";
                return Err(Error::invalid("origin", format_args!("{:?}", origin.0), rule));
            }
            (Some(origin), None) => (finite("origin", origin)?, None),
            (None, Some((min, max))) => {
                (finite("range min", min)?, Some(finite("range max", max)?))
            }
            (None, None) => (vec![0.0; axes], None),
        };
        if let Some(max) = &max
            && let Some(axis) = (0..axes).find(|&axis| origin[axis] > max[axis])
        {
            return Err(Error::invalid_at(
                "range min",
                &[axis],
                format_args!("{:?}", origin[axis]),
                format_args!("it must not be more than range max[{axis}], {:?}", max[axis]),
            ));
        }
        let size = self.checked_size(dtype, &origin, max.as_deref())?;
        let range = max.map(|max| CellRange::new(dtype, &origin, &max, &size)).transpose()?;
        let rounded =
            |values: Vec<f64>| values.into_iter().map(|value| dtype.round(value)).collect();
        Ok(GridLayout { dtype, origin: rounded(origin), size: rounded(size), range })
    }

    fn checked_size(&self, dtype: DType, min: &[f64], max: Option<&[f64]>) -> Result<Vec<f64>> {
        let size = match &self.cells {
            Cells::Size(size) => size.expand("cell_size", min.len(), "axis")?,
            Cells::Counts(counts) => {
                let max = max.expect("cell counts come with a range");
                let counts = counts.expand("cell_counts", min.len(), "axis")?;
                if let Some(axis) = counts.iter().position(|n| !(1..=MAX_COUNT).contains(n)) {
                    let rule = format!("it must be from 1 to {MAX_COUNT}");
                    return Err(Error::invalid_at("cell_counts", &[axis], counts[axis], rule));
                }
                (0..min.len()).map(|axis| (max[axis] - min[axis]) / counts[axis] as f64).collect()
            }
        };
        let usable = |size: f64| size > 0.0 && size.is_finite();
        match size.iter().position(|&size| !usable(dtype.round(size))) {
            Some(axis) => Err(Error::invalid_at(
                "cell_size",
                &[axis],
                format_args!("{:?}", size[axis]),
                format_args!("it must be positive and finite as an {dtype}"),
            )),
            None => Ok(size),
        }
    }
}

/// How many columns of the array `name` are coordinates: those `wanted`, or else 3 or all if fewer.
pub(crate) fn checked_dimensions(
    name: &str,
    points: &View<'_>,
    wanted: Option<usize>,
    most: usize,
) -> Result<usize> {
    let columns = check_count("columns", points.shape()[1] as u128)?;
    if columns == 0 {
        return Err(points.wrong_shape(name, "[N, F] with at least one column"));
    }
    let (axes, most) = (wanted.unwrap_or(columns.min(3)), columns.min(most));
    if !(1..=most).contains(&axes) {
        let rule = format!("it must be from 1 to {most} for {name} with {columns} columns");
        return Err(Error::invalid("dimensions", axes, rule));
    }
    Ok(axes)
}

/// The bounds of a ranged grid. A point is kept if `0 <= cell < cells` and `p <= upper` on each axis.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct CellRange {
    pub cells: Vec<i32>,
    /// Infinite where the range ends on a cell face. Exact in the points' type.
    pub upper: Vec<f64>,
}

impl CellRange {
    fn new(dtype: DType, min: &[f64], max: &[f64], size: &[f64]) -> Result<Self> {
        let mut range = Self { cells: Vec::new(), upper: Vec::new() };
        for axis in 0..min.len() {
            let exact = (max[axis] - min[axis]) / size[axis];
            let cells = (exact - FACE_TOLERANCE).ceil().max(1.0);
            if cells > MAX_COUNT as f64 {
                let works = workable_size(max[axis] / 2.0 - min[axis] / 2.0);
                return Err(Error::invalid_at(
                    "cell_size",
                    &[axis],
                    format_args!("{:?}", size[axis]),
                    format_args!(
                        "the range may have at most {MAX_COUNT} cells on an axis; \
                         a size of {works} would work"
                    ),
                ));
            }
            let ends_on_face = (exact - cells).abs() <= FACE_TOLERANCE;
            range.cells.push(cells as i32);
            range.upper.push(if ends_on_face { f64::INFINITY } else { dtype.round(max[axis]) });
        }
        Ok(range)
    }
}

/// A checked grid. Its numbers are exact in the points' type.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct GridLayout {
    dtype: DType,
    origin: Vec<f64>,
    size: Vec<f64>,
    range: Option<CellRange>,
}

impl GridLayout {
    pub fn dimensions(&self) -> usize {
        self.size.len()
    }

    pub fn origin(&self) -> &[f64] {
        &self.origin
    }

    pub fn size(&self) -> &[f64] {
        &self.size
    }

    pub fn range(&self) -> Option<&CellRange> {
        self.range.as_ref()
    }

    /// The error for the first point of an unbounded grid, and its first axis, whose cell is no i32.
    ///
    /// `largest` is the greatest magnitude on that axis among the points that are not left out.
    /// Only its binary exponent is used, so a backend may cut its mantissa.
    pub fn cell_overflow(&self, point: usize, axis: usize, value: f64, largest: f64) -> Error {
        const EXPONENT: u64 = 0x7ff << 52;
        let half_bound = f64::from_bits(largest.to_bits() & EXPONENT);
        let works = workable_size(half_bound + self.origin[axis].abs() / 2.0);
        Error::invalid_at(
            "points",
            &[point, axis],
            self.dtype.show(value),
            format_args!(
                "its cell on axis {axis} must fit a 32-bit integer, and at size {} it does not; \
                 a size of {works} would work",
                self.dtype.show(self.size[axis])
            ),
        )
    }
}

/// The least power of ten that cuts twice `half_extent` into fewer cells than an i32 counts.
fn workable_size(half_extent: f64) -> String {
    // Formatting is exact everywhere, where `log10` may differ between platforms.
    let least = format!("{:e}", (half_extent / 1e9).max(f64::MIN_POSITIVE));
    let exponent = least.rsplit('e').next().and_then(|digits| digits.parse::<i32>().ok());
    format!("1e{}", exponent.map_or(f64::MAX_10_EXP, |exponent| exponent + 1))
}
