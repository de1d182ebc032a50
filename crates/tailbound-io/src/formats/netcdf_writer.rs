//! Draws as the NetCDF 4 file that `arviz.from_netcdf` reads.

use hdf5_writer::{AttributeBuilder, DatasetBuilder, Error, Hdf5Builder, WriteOptions};

/// The name of a series without its index, and the index: `x` and `3` for `x[3]`.
fn split(name: &str) -> (&str, Option<&str>) {
    match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some((base, index)) if !index.contains(']') => (base, Some(index)),
        _ => (name, None),
    }
}

/// Encodes one group, `posterior`. Consecutive series such as `x[1]` and `x[2]` become one array,
/// whose coordinate holds their indices.
pub(crate) fn encode(
    series: &[(&str, &[f64])],
    chains: usize,
    draws: usize,
) -> Result<Vec<u8>, Error> {
    let path = |name: &str| format!("posterior/{}", name.replace('/', "\u{2215}"));
    let scale = |dataset: DatasetBuilder, name: &str| {
        (dataset.attribute(AttributeBuilder::fixed_string("CLASS", "DIMENSION_SCALE")))
            .attribute(AttributeBuilder::fixed_string("NAME", name))
    };
    let mut file = Hdf5Builder::new();
    for (name, length) in [("chain", chains), ("draw", draws)] {
        let numbers: Vec<i64> = (0..length as i64).collect();
        file = file.dataset(scale(
            DatasetBuilder::typed_data(path(name), [length as u64], &numbers)?,
            name,
        ));
    }
    for elements in series.chunk_by(|a, b| split(a.0).0 == split(b.0).0) {
        let name = split(elements[0].0).0;
        let (mut shape, mut axes) =
            (vec![chains as u64, draws as u64], vec![path("chain"), path("draw")]);
        if let Some(indices) =
            elements.iter().map(|(name, _)| split(name).1).collect::<Option<Vec<_>>>()
        {
            let (axis, length) = (format!("{name}_dim_0"), indices.len() as u64);
            let coordinate =
                match indices.iter().map(|index| index.parse()).collect::<Result<Vec<i64>, _>>() {
                    Ok(numbers) => DatasetBuilder::typed_data(path(&axis), [length], &numbers)?,
                    Err(_) => DatasetBuilder::vlen_string_data(path(&axis), [length], &indices)?,
                };
            file = file.dataset(scale(coordinate, &axis));
            shape.push(length);
            axes.push(path(&axis));
        }
        let values: Vec<f64> = (0..chains * draws)
            .flat_map(|row| elements.iter().map(move |(_, values)| values[row]))
            .collect();
        let axes = AttributeBuilder::vlen_object_references(
            "DIMENSION_LIST",
            axes.into_iter().map(|axis| vec![axis]).collect(),
        );
        // A variable may not share its name with a dimension.
        let name =
            if matches!(name, "chain" | "draw") { format!("{name}_") } else { name.to_owned() };
        file =
            file.dataset(DatasetBuilder::typed_data(path(&name), shape, &values)?.attribute(axes));
    }
    file.into_plan()?.encode(WriteOptions::default())
}
