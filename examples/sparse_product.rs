//! Multiplies a sparse matrix by a vector: each row is a segment, and each entry gathers its item of the vector.

use gpured::ops::Sum;
use gpured::{Offsets, Result, prelude::*};

/// A matrix in compressed sparse row form, on the host.
struct Rows {
    offsets: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Rows {
    /// A square matrix with rows as uneven as the links of a web: most are short, some empty, and a few very long.
    fn uneven(size: usize) -> Self {
        let mut rows = Self { offsets: vec![0], columns: Vec::new(), values: Vec::new() };
        for row in 0..size {
            for entry in 0..row % 9 + size / (row + 1) / 2 {
                rows.columns.push(((row * 7919 + entry * 2) % size) as u32);
                rows.values.push(((row + entry) % 13) as f64 - 5.5);
            }
            rows.offsets.push(rows.values.len() as u32);
        }
        rows
    }

    fn multiply(&self, x: &[f64]) -> Vec<f64> {
        let term = |entry: u32| self.values[entry as usize] * x[self.columns[entry as usize] as usize];
        self.offsets.windows(2).map(|row| (row[0]..row[1]).map(term).sum()).collect()
    }
}

/// The same matrix on a device.
struct Matrix {
    /// Checked once, so that no product checks them again.
    offsets: Offsets,
    columns: Buffer<u32>,
    values: Buffer<f64>,
}

impl Matrix {
    fn upload(device: &Device, rows: &Rows) -> Result<Self> {
        let offsets = Offsets::new(&device.upload(&rows.offsets)?)?;
        Ok(Self { offsets, columns: device.upload(&rows.columns)?, values: device.upload(&rows.values)? })
    }

    /// A column outside `x` is caught, as any index into a table is.
    fn multiply(&self, x: &Buffer<f64>) -> Result<Buffer<f64>> {
        let x = x.table();
        let terms = self.values.zip(&self.columns).map(lambda!(|(value, column)| value * x[column as usize]));
        Sum.reduce(terms.segments(&self.offsets))
    }
}

fn run(size: usize) -> Result<()> {
    let device = Device::auto()?;
    let rows = Rows::uneven(size);
    let x: Vec<f64> = (0..size).map(|i| (i % 10) as f64).collect();

    let matrix = Matrix::upload(&device, &rows)?;
    let twice = matrix.multiply(&matrix.multiply(&device.upload(&x)?)?)?.to_vec()?;
    println!("{size} rows with {} entries on {device}: A A x starts with {:?}", rows.values.len(), &twice[..3]);

    // Every term is a multiple of 1/4, so the sums are exact in any order.
    assert_eq!(twice, rows.multiply(&rows.multiply(&x)));
    Ok(())
}

fn main() -> Result<()> {
    run(1_000_000)
}

#[test]
fn matches_the_plain_product() -> Result<()> {
    run(700)
}
