//! The facts of a report, through `tenter report --json`.

mod branches;
mod choosing;
mod nights;
mod secrets;
mod sessions;
mod tasks;

use serde_json::{Value, json};

/// One field of each item of a list, or several as a row.
fn column(list: &Value, fields: &str) -> Value {
    let row = |item: &Value| match &fields.split(' ').collect::<Vec<_>>()[..] {
        [field] => item[field].clone(),
        fields => fields.iter().map(|field| item[field].clone()).collect(),
    };
    list.as_array().unwrap().iter().map(row).collect()
}

fn files(work: &Value) -> Value {
    column(&work["files"], "path added removed")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn none() -> Value {
    json!([])
}
