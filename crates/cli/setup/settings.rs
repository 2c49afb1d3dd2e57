//! Adding our hooks to a settings file and taking them out, with every other byte left as the user wrote it.

use std::path::Path;

use anyhow::{Context, Result};
use clients::claude::wiring;
use clients::claude::wiring::{MARK, Wired};
use config::toml_file::FileError;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use crate::Usage;

const BOM: char = '\u{feff}';

pub fn parse(path: &Path, text: &str) -> Result<Value> {
    wiring::parse(text).map_err(|error| {
        FileError::new(path, error.line(), format!("not valid JSON: {error}")).into()
    })
}

/// Our hooks that are there are brought up to date, and keep any timeout that the user gave them.
pub fn with(path: &Path, text: &str, ours: &Value) -> Result<String> {
    let current = parse(path, text)?;
    if let Some(mistake) = super::mistakes::of(&current).iter().find(|mistake| mistake.stops_ours) {
        return Err(Usage(format!(
            "{}: {}. Claude Code would ignore our hooks too, so fix that first",
            path.display(),
            mistake.fix
        ))
        .into());
    }
    let (wanted, present) = (wiring::hooks(ours), wiring::ours(&current));
    let same =
        |a: &Wired, b: &Wired| (a.event, a.matcher, a.binary()) == (b.event, b.matcher, b.binary());
    edit(text, |root| {
        for (key, value) in ours["env"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| current["env"].get(key).is_none())
        {
            root.object_value_or_set("env").append(key, input(value));
        }
        retain_marked(root, &Value::Null, |found, node| {
            let Some(wanted) = wanted.iter().find(|wanted| same(wanted, &found)) else {
                return false;
            };
            let mut entry = wanted.entry.clone();
            if let Some(timeout) = found.entry.get("timeout") {
                entry["timeout"] = timeout.clone();
            }
            if entry != *found.entry {
                node.clone().replace_with(input(&entry));
            }
            true
        });
        let missing: Vec<_> = wanted
            .iter()
            .filter(|wanted| !present.iter().any(|found| same(wanted, found)))
            .collect();
        for hooks in missing.chunk_by(|a, b| (a.event, a.matcher) == (b.event, b.matcher)) {
            let entries: Vec<_> = hooks.iter().map(|hook| hook.entry).collect();
            let group = match hooks[0].matcher {
                "" => json!({"hooks": entries}),
                matcher => json!({"matcher": matcher, "hooks": entries}),
            };
            root.object_value_or_set("hooks")
                .array_value_or_set(hooks[0].event)
                .append(input(&group));
        }
    })
}

/// `original` is the file's value before we first wrote to it, or null: what it had is not ours to take.
pub fn without(text: &str, ours: &Value, original: &Value) -> Result<String> {
    edit(text, |root| {
        retain_marked(root, original, |_, _| false);
        let Some(env) = root.object_value("env") else {
            return;
        };
        for (key, value) in ours["env"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| original["env"].get(key).is_none())
        {
            if let Some(variable) =
                env.get(key).filter(|variable| variable.to_serde_value().as_ref() == Some(value))
            {
                variable.remove();
                drop_if_empty(root, "env", original);
            }
        }
    })
}

fn edit(text: &str, change: impl FnOnce(&CstObject)) -> Result<String> {
    let (bom, json) = text.split_at(text.len() - text.trim_start_matches(BOM).len());
    let document = CstRootNode::parse(
        if json.trim().is_empty() { "{}\n" } else { json },
        &Default::default(),
    )?;
    change(&document.object_value().context("the settings are not a JSON object")?);
    Ok(format!("{bom}{document}"))
}

/// Remove the hooks with our mark that `keep` declines, and whatever that leaves empty.
fn retain_marked(root: &CstObject, original: &Value, keep: impl Fn(Wired, &CstObject) -> bool) {
    let objects = |array: Option<CstArray>| {
        array.into_iter().flat_map(|array| array.elements()).filter_map(|node| node.as_object())
    };
    let Some(events) = root.object_value("hooks") else {
        return;
    };
    let mut removed_any = false;
    for event in events.properties().iter().filter_map(|event| event.decoded_name()) {
        for group in objects(events.array_value(&event)) {
            let matcher = group
                .get("matcher")
                .and_then(|matcher| matcher.to_serde_value())
                .unwrap_or_default();
            for node in objects(group.array_value("hooks")) {
                let entry = node.to_serde_value().unwrap_or_default();
                let hook = Wired {
                    event: &event,
                    matcher: matcher.as_str().unwrap_or_default(),
                    entry: &entry,
                };
                if !hook.command().ends_with(MARK) || keep(hook, &node) {
                    continue;
                }
                node.remove();
                removed_any = true;
                if objects(group.array_value("hooks")).next().is_none() {
                    group.clone().remove();
                    drop_if_empty(&events, &event, &original["hooks"]);
                }
            }
        }
    }
    if removed_any {
        drop_if_empty(root, "hooks", original);
    }
}

fn drop_if_empty(object: &CstObject, key: &str, original: &Value) {
    let is_empty = |value: Value| value == json!([]) || value == json!({});
    if let Some(property) =
        object.get(key).filter(|property| property.to_serde_value().is_some_and(is_empty))
        && original.get(key).is_none()
    {
        property.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
