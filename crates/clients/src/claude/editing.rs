//! Adding our hooks to a settings file and taking them out, with every other byte left as the user
//! wrote it.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::wiring::{self, Wired};

const BOM: char = '\u{feff}';

/// Our hooks that are there are brought up to date, and keep any timeout that the user gave them.
///
/// `overridden` is the settings of lower precedence, or null. Of two equal commands the client runs
/// only the one in this file, so that gets no less time than the other has.
pub fn with(text: &str, ours: &Value, overridden: &Value) -> Result<String> {
    let wired = with_hooks(text, ours)?;
    let overridden = wiring::ours(overridden);
    edit(&wired, |root| {
        retain_marked(root, &Value::Null, |found, node| {
            let twin = overridden.iter().find(|other| other.is_same_hook(&found));
            if let Some(twin) = twin.filter(|twin| twin.timeout() > found.timeout())
                && let Some(timeout) = node.get("timeout")
            {
                timeout.set_value(input(&twin.entry["timeout"]));
            }
            true
        });
    })
}

fn with_hooks(text: &str, ours: &Value) -> Result<String> {
    let current = wiring::parse(text)?;
    let wanted = wiring::hooks(ours);
    let present = wiring::ours(&current);
    let mut missing = wanted.clone();
    missing.retain(|wanted| !present.iter().any(|found| wanted.is_same_hook(found)));
    edit(text, |root| {
        if current.get("hooks").is_none() {
            for (key, value) in headings_beyond(ours, &current) {
                root.ensure_multiline();
                root.append(key, input(value));
            }
        }
        for (name, value) in variables_beyond(ours, &current) {
            root.ensure_multiline();
            let env = root.object_value_or_set("env");
            env.ensure_multiline();
            env.append(name, input(value));
        }
        retain_marked(root, &Value::Null, |found, node| {
            let Some(wanted) = wanted.iter().find(|wanted| wanted.is_same_hook(&found)) else {
                return false;
            };
            refresh(node, found.entry, wanted.entry);
            true
        });
        append(root, &missing);
    })
}

/// `original` is the file's value before we first wrote to it, or null. What it had is not ours to
/// take.
pub fn without(text: &str, ours: &Value, original: &Value) -> Result<String> {
    edit(text, |root| {
        retain_marked(root, original, |_, _| false);
        if root.get("hooks").is_none() {
            let headings = headings_beyond(ours, original).filter_map(|(key, _)| root.get(key));
            headings.for_each(|heading| heading.remove());
        }
        let Some(env) = root.object_value("env") else {
            return;
        };
        for (name, value) in variables_beyond(ours, original) {
            if let Some(variable) = env.get(name)
                && variable.to_serde_value().as_ref() == Some(value)
            {
                variable.remove();
                drop_if_empty(root, "env", original);
            }
        }
    })
}

/// What `ours` says of the file as a whole and `theirs` does not, such as its format's version.
fn headings_beyond<'a>(
    ours: &'a Value,
    theirs: &Value,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let fields = ours.as_object().into_iter().flatten();
    fields.filter(|(key, value)| !value.is_object() && theirs.get(key.as_str()).is_none())
}

/// The variables that `ours` sets and `theirs` does not.
fn variables_beyond<'a>(
    ours: &'a Value,
    theirs: &Value,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let variables = ours["env"].as_object().into_iter().flatten();
    variables.filter(|(name, _)| theirs["env"].get(name.as_str()).is_none())
}

fn refresh(node: &CstObject, found: &Value, wanted: &Value) {
    let mut entry = wanted.clone();
    if let Some(timeout) = found.get("timeout") {
        entry["timeout"] = timeout.clone();
    }
    if entry != *found {
        node.clone().replace_with(input(&entry));
    }
}

fn append(root: &CstObject, hooks: &[Wired]) {
    for group in hooks.chunk_by(|a, b| a.event == b.event && a.matcher == b.matcher) {
        let Wired { event, matcher, .. } = group[0];
        let entries: Vec<_> = group.iter().map(|hook| hook.entry).collect();
        let group = if matcher.is_empty() {
            json!({"hooks": entries})
        } else {
            json!({"matcher": matcher, "hooks": entries})
        };
        // What held little on one line is spread out, as a formatter would.
        root.ensure_multiline();
        let events = root.object_value_or_set("hooks");
        events.ensure_multiline();
        let groups = events.array_value_or_set(event);
        groups.ensure_multiline();
        groups.append(input(&group));
    }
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
                    position: (0, 0),
                };
                if !hook.is_marked() || keep(hook, &node) {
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
