//! Copies and conversions between places and storage schemes, bit for bit.

use ferroblas::form::{self, Dense, Single};
use ferroblas::{Blas, IntoView, Result};
use ferroblas_testkit::Matrix;

use super::{Routine, batch_count, check_copies};
use crate::harness::Meaning::{General, Triangular};
use crate::harness::{
    Case, Kind, Lent, Operand, Scheme, Shape, Shaped, Sizes, Stored, Tested, run,
};

const BAND: Kind = Kind(Scheme::Banded, General);
const TRIANGLE: Kind = Kind(Scheme::Dense, Triangular);
const BAND_TRIANGLE: Kind = Kind(Scheme::Banded, Triangular);
const PACKED: Kind = Kind(Scheme::Packed, Triangular);

const MATRIX: Sizes = Sizes::up_to([140, 140, 1]);
const SQUARE: Sizes = MATRIX.tying(&[0, 1]);

pub fn routines<T: Tested>() -> Vec<Routine> {
    vec![
        copy::<T, form::Matrix>("copy_matrix", MATRIX, Kind::DENSE),
        copy::<T, form::Batch>("copy_batch", MATRIX.batched(), Kind::DENSE),
        copy::<T, form::Banded>("copy_band", MATRIX, BAND),
        copy::<T, form::Triangle>("copy_triangle", MATRIX, TRIANGLE),
        copy::<T, form::TriangleBatch>("copy_triangles", SQUARE.batched(), TRIANGLE),
        copy::<T, form::BandedTriangle>("copy_band_triangle", SQUARE, BAND_TRIANGLE),
        copy::<T, form::Packed>("copy_packed", SQUARE, PACKED),
        convert::<T>("to_vec", MATRIX.batched(), Kind::DENSE, |_, a| {
            IntoView::<T, form::Batch>::into_view(a).to_vec()
        }),
        convert::<T>("upload_vector", Sizes::VECTOR, Kind::DENSE, upload::<T, form::Vector>),
        convert::<T>("upload_matrix", MATRIX, Kind::DENSE, upload::<T, form::Matrix>),
        convert::<T>("upload_batch", MATRIX.batched(), Kind::DENSE, upload::<T, form::Batch>),
        convert::<T>("upload_triangle", MATRIX, TRIANGLE, upload_single::<T, form::Triangle>),
        convert::<T>(
            "upload_band_triangle",
            SQUARE,
            BAND_TRIANGLE,
            upload_single::<T, form::BandedTriangle>,
        ),
        convert::<T>("upload_packed", SQUARE, PACKED, upload_single::<T, form::Packed>),
        convert::<T>("to_banded", MATRIX, BAND, |blas, a| {
            blas.to_dense(&blas.to_banded(a)?)?.to_vec()
        }),
        convert::<T>("to_packed", SQUARE, TRIANGLE, |blas, a| {
            blas.to_dense(&blas.to_packed(a)?)?.to_vec()
        }),
        convert::<T>("to_dense_band", MATRIX, BAND, to_dense::<T, form::Banded>),
        convert::<T>("to_dense_triangle", MATRIX, TRIANGLE, to_dense::<T, form::Triangle>),
        convert::<T>("to_dense_packed", SQUARE, PACKED, to_dense::<T, form::Packed>),
    ]
    .into_iter()
    .map(|routine| routine.times(0.5))
    .collect()
}

pub fn copy<T: Stored, F: Shaped>(name: &'static str, sizes: Sizes, kind: Kind) -> Routine {
    Routine::new(name, sizes, move |case| {
        let shape = source(case, sizes, kind);
        let x = Operand::<T>::input(case, shape)?;
        // The copy has a unit diagonal only in some of the cases in which the source has.
        let y = Shape { name: "y", may_be_unit: case.seed % 2 == 0, ..shape.unread_if(true) };
        let mut y = Operand::output(case, y)?;
        run([&x], [&mut y], &|[x], [y]| case.blas().copy::<T, F>(x, y))?;
        check_copies(&y.after, &x.before)
    })
}

/// A routine that turns an operand into its dense column-major elements.
fn convert<T: Tested>(
    name: &'static str,
    sizes: Sizes,
    kind: Kind,
    call: fn(&Blas, &Lent<'_, T>) -> Result<Vec<T>>,
) -> Routine {
    Routine::new(name, sizes, move |case| {
        let shape = source(case, sizes, kind);
        let x = Operand::<T>::input(case, shape)?;
        let Elements(dense) =
            run::<T, T, _, _, _>([&x], [], &|[x], []| call(case.blas(), x).map(Elements))?;
        let len = shape.size.0 * shape.size.1;
        assert_eq!(dense.len(), len * x.before.len());
        let matrix = |index| Matrix::from_columns(shape.size, &dense[index * len..][..len]);
        check_copies(&(0..x.before.len()).map(matrix).collect::<Vec<_>>(), &x.before)
    })
}

/// Too many to print.
struct Elements<T>(Vec<T>);

impl<T: Stored> std::fmt::Debug for Elements<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use std::hash::{DefaultHasher, Hasher};
        let mut hasher = DefaultHasher::new();
        hasher.write(bytemuck::cast_slice(&self.0));
        write!(f, "elements with hash {:x}", hasher.finish())
    }
}

fn source(case: &Case, sizes: Sizes, kind: Kind) -> Shape {
    let shape = Shape::new("x", (case.dims[0], case.dims[1]), kind);
    Shape { may_be_unit: true, ..shape.batch(batch_count(case, sizes)) }
}

fn upload<T: Tested, F: Shaped + Dense>(blas: &Blas, a: &Lent<'_, T>) -> Result<Vec<T>> {
    blas.upload::<T, F>(a)?.to_vec()
}

fn upload_single<T: Tested, F: Shaped + Single>(blas: &Blas, a: &Lent<'_, T>) -> Result<Vec<T>> {
    blas.to_dense(&blas.upload::<T, F>(a)?.try_clone()?)?.to_vec()
}

fn to_dense<T: Tested, F: Shaped + Single>(blas: &Blas, a: &Lent<'_, T>) -> Result<Vec<T>> {
    blas.to_dense::<T, F>(a)?.to_vec()
}
