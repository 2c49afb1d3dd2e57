//! The combinations of a CI job's matrix.

use serde_json::{Map, Value};

use crate::detect::step::{entries, items};

/// Further combinations only repeat the commands of these.
const MOST: usize = 48;

type Combination = Map<String, Value>;

/// One object for each run of the job, by GitHub's rules for `include` and `exclude`.
pub fn combinations(matrix: &Value) -> Vec<Value> {
    let axes = entries(matrix).filter(|(name, _)| !text::listed("include exclude", name));
    let axes: Vec<_> = axes.collect();
    let mut all = vec![Combination::new()];
    // The first value of each axis comes early, however many there are.
    for (name, values) in &axes {
        let with = |value: &Value, old: &Combination| {
            let mut new = old.clone();
            new.insert(name.to_string(), value.clone());
            new
        };
        let longer = items(values).iter().flat_map(|value| all.iter().map(|old| with(value, old)));
        all = longer.take(MOST).collect();
    }
    let is_excluded = |combination: &Combination| {
        let agrees = |(name, value): (&String, &Value)| combination.get(name) == Some(value);
        items(&matrix["exclude"]).iter().any(|rule| rule.is_object() && entries(rule).all(agrees))
    };
    all.retain(|combination| !combination.is_empty() && !is_excluded(combination));
    let original = all.len();
    for addition in items(&matrix["include"]).iter().filter_map(Value::as_object).take(MOST) {
        let mut was_added = false;
        for combination in &mut all[..original] {
            let keeps =
                |name: &String| addition.get(name).is_none_or(|to| combination[name] == *to);
            if axes.iter().all(|(name, _)| keeps(name)) {
                combination.extend(addition.clone());
                was_added = true;
            }
        }
        if !was_added {
            all.push(addition.clone());
        }
    }
    if all.is_empty() {
        // A matrix that an earlier job makes is an expression, and stays one.
        return vec![matrix.clone()];
    }
    all.into_iter().map(Value::Object).collect()
}
