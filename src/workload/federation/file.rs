//! A user's CSV file: a label column, perhaps a client column, and numbers in all the others.

use std::collections::BTreeMap;

use super::Dataset;
use crate::base::error::{Result, excerpt};
use crate::base::limits;
use crate::scenario::{Federated, Trace};
use crate::workload::table::{Column, Row, Table, refusal};

const FEWEST_ROWS: usize = 5;

pub(super) fn read(file: &Trace, given: &Federated) -> Result<Dataset> {
    let refuse = |message: String| refusal(file, None, message);
    let lacks = |column: &str, key| {
        refuse(format!(
            "no header row has a `{}` column beside others. Add one, or name yours in `{key}`.",
            excerpt(column)
        ))
    };
    let (label_name, client_name) = (&*given.label_column, given.client_column.as_deref());
    let is_header =
        |table: &Table<'_>| table.has(&[label_name]) && table.named_columns().count() > 1;
    let table = Table::find(file, is_header).ok_or_else(|| lacks(label_name, "label_column"))?;
    let [label, client] = table.columns([&[label_name], &[client_name.unwrap_or("client")]])?;
    if let Some(name) = client_name
        && client.is_none()
    {
        return Err(lacks(name, "client_column"));
    }
    let features: Vec<Column> =
        table.named_columns().filter(|column| ![label, client].contains(&Some(*column))).collect();
    if !(1..=limits::FEATURES as usize).contains(&features.len()) {
        return Err(refuse(format!(
            "this has {} columns of features. Give 1 to {}.",
            features.len(),
            limits::FEATURES
        )));
    }

    let mut data =
        Dataset { name: file.name.clone(), features: features.len(), ..Dataset::default() };
    let (mut labels, mut clients) = (BTreeMap::new(), BTreeMap::new());
    table.for_each_row(&mut |row| {
        if data.values.len() + features.len() > limits::DATA_CELLS as usize {
            return Err(row.error(format!(
                "the data passes the limit of {} numbers here. Use fewer rows.",
                limits::DATA_CELLS
            )));
        }
        for column in &features {
            data.values.push(row.real(*column)?);
        }
        data.labels.extend(
            label.map(|column| number_of(row, column, &mut labels, limits::LABELS)).transpose()?,
        );
        data.clients.extend(
            client
                .map(|column| number_of(row, column, &mut clients, limits::CLIENTS))
                .transpose()?,
        );
        Ok(())
    })?;
    if data.labels.len() < FEWEST_ROWS || labels.len() < 2 {
        return Err(refuse(format!(
            "there is too little to learn. Give at least {FEWEST_ROWS} rows and 2 labels."
        )));
    }
    data.label_count = labels.len();
    // A file's rows can be in any order, so each label and each client gives its own fifth.
    let mut rows: Vec<u32> = (0..data.labels.len() as u32).collect();
    rows.sort_by_key(|row| (data.labels[*row as usize], data.clients.get(*row as usize)));
    data.hold_out(rows);
    standardise(&mut data);
    Ok(data)
}

/// Numbers a column's values in the order that they first appear.
fn number_of(
    row: &Row<'_>,
    column: Column,
    known: &mut BTreeMap<String, u32>,
    most: u32,
) -> Result<u32> {
    row.filled(column, |text| {
        let next = known.len() as u32;
        // A spreadsheet may write one number as both `0` and `0.0`. Long ids keep every digit.
        let value = match text.parse::<f64>() {
            Ok(number) if text.contains('.') => (number + 0.0).to_string(),
            _ => text.to_owned(),
        };
        let number = *known.entry(value).or_insert(next);
        (number < most)
            .then_some(number)
            .ok_or_else(|| format!("there are over {most} different values. Use fewer."))
    })
}

/// Gives each feature a mean of 0 and a variance of 1 over the training rows, unless it is constant.
fn standardise(data: &mut Dataset) {
    let count = data.training_rows().count() as f64;
    for feature in 0..data.features {
        let values = data.training_rows().map(|row| f64::from(data.row(row).0[feature]));
        let mean = values.clone().sum::<f64>() / count;
        let variance = values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count;
        let scale = if variance > 0.0 { 1.0 / libm::sqrt(variance) } else { 0.0 };
        for value in data.values.iter_mut().skip(feature).step_by(data.features) {
            *value =
                ((f64::from(*value) - mean) * scale).clamp(f32::MIN.into(), f32::MAX.into()) as f32;
        }
    }
}
