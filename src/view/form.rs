//! Markers for the kinds of operand, which are the `F` of [`View`](crate::View) and
//! [`Array`](crate::Array). Most code uses aliases such as [`MatRef`](crate::MatRef) instead.

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// A kind of operand.
pub trait Form: sealed::Sealed + Copy + Send + Sync + 'static {
    /// The number of indices that an element has.
    const RANK: usize;
}

/// A form that has rows and columns.
pub trait Rectangular: Form {}

/// A form that is one matrix, in any storage.
pub trait Single: Rectangular {}

/// A form that holds one triangle.
pub trait Triangular: Rectangular {}

/// A form whose triangles can be viewed.
pub trait HasTriangles: Rectangular {
    /// The form of such a view.
    type Triangle: Triangular;
}

/// A form that stores every element.
pub trait Dense: Form {
    /// Its size in each dimension.
    type Shape: Shape<Form = Self>;
}

/// A length, `(rows, cols)`, or `(rows, cols, count)`.
pub trait Shape: sealed::Sealed + Copy + std::fmt::Debug {
    /// What has this shape.
    type Form: Dense<Shape = Self>;
    /// An `isize` for each dimension, counted in elements.
    type Strides: Copy + std::fmt::Debug;

    #[doc(hidden)]
    fn lens(self) -> [usize; 3];
    #[doc(hidden)]
    fn steps(strides: Self::Strides) -> [isize; 3];
    #[doc(hidden)]
    fn strides(steps: [isize; 3]) -> Self::Strides;
}

macro_rules! forms {
    ($($(#[$doc:meta])* $name:ident[$rank:literal]: $($class:ident $({ $item:item })?),*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}
        impl sealed::Sealed for $name {}
        impl Form for $name {
            const RANK: usize = $rank;
        }
        $(impl $class for $name { $($item)? })*
    )*};
}

forms! {
    /// A vector.
    Vector[1]: Dense { type Shape = usize; };
    /// A dense matrix.
    Matrix[2]: Dense { type Shape = (usize, usize); }, Rectangular, Single, HasTriangles { type Triangle = Triangle; };
    /// Dense matrices of one shape.
    Batch[3]: Dense { type Shape = (usize, usize, usize); }, Rectangular, HasTriangles { type Triangle = TriangleBatch; };
    /// Some diagonals of a matrix.
    Banded[2]: Rectangular, Single, HasTriangles { type Triangle = BandedTriangle; };
    /// One triangle of a dense matrix.
    Triangle[2]: Rectangular, Single, Triangular;
    /// One triangle of each matrix in a batch.
    TriangleBatch[3]: Rectangular, Triangular;
    /// One triangle of a banded matrix.
    BandedTriangle[2]: Rectangular, Single, Triangular;
    /// A triangle stored with no gaps.
    Packed[2]: Rectangular, Single, Triangular;
}

impl sealed::Sealed for usize {}
impl Shape for usize {
    type Form = Vector;
    type Strides = isize;

    #[inline]
    fn lens(self) -> [usize; 3] {
        [self, 1, 1]
    }

    #[inline]
    fn steps(stride: isize) -> [isize; 3] {
        [stride, 0, 0]
    }

    fn strides([down, ..]: [isize; 3]) -> isize {
        down
    }
}

impl sealed::Sealed for (usize, usize) {}
impl Shape for (usize, usize) {
    type Form = Matrix;
    type Strides = (isize, isize);

    #[inline]
    fn lens(self) -> [usize; 3] {
        [self.0, self.1, 1]
    }

    #[inline]
    fn steps(strides: Self::Strides) -> [isize; 3] {
        [strides.0, strides.1, 0]
    }

    fn strides([down, across, _]: [isize; 3]) -> Self::Strides {
        (down, across)
    }
}

impl sealed::Sealed for (usize, usize, usize) {}
impl Shape for (usize, usize, usize) {
    type Form = Batch;
    type Strides = (isize, isize, isize);

    #[inline]
    fn lens(self) -> [usize; 3] {
        self.into()
    }

    #[inline]
    fn steps(strides: Self::Strides) -> [isize; 3] {
        strides.into()
    }

    fn strides(steps: [isize; 3]) -> Self::Strides {
        steps.into()
    }
}
