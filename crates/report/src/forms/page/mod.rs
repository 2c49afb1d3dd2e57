//! The report as one HTML file. It has no script, and its policy lets it load nothing.

mod diffs;
mod glance;
mod scale;
mod timeline;
mod view;

use anyhow::Result;
use minijinja::{Environment, HtmlEscape, UndefinedBehavior, Value, escape_formatter};

use self::view::View;
use super::clock::Clock;
use super::words::{self, Span};
use crate::model::Report;

/// In bytes. At least half of it is kept for diffs.
const LARGEST: usize = 4_500_000;
const MOST_ENTRIES: usize = 200;
/// The ending turns escaping on.
const TEMPLATE: &str = "page.html";

pub fn page(report: &Report, clock: &Clock) -> Result<String> {
    let templates = templates()?;
    let template = templates.get_template(TEMPLATE)?;
    let mut view = View { report, clock, most: MOST_ENTRIES, room_for_diffs: 0 };
    let mut without_diffs = template.render(view.context())?;
    while without_diffs.len() > LARGEST / 2 && view.most > 1 {
        view.most /= 2;
        without_diffs = template.render(view.context())?;
    }
    view.room_for_diffs = LARGEST.saturating_sub(without_diffs.len());
    Ok(template.render(view.context())?)
}

fn templates() -> Result<Environment<'static>> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_keep_trailing_newline(true);
    // A browser obeys a character that reverses text, as a terminal does.
    templates.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            escape_formatter(output, state, &Value::from(text::printable(text)))
        }
        _ => escape_formatter(output, state, value),
    });
    templates.add_filter("prose", prose);
    templates.add_filter("anchor", |id: &str| {
        format!("work-{}", text::file_name(&id.replace(' ', "-")))
    });
    templates.add_global("style", Value::from_safe_string(include_str!("page.css").into()));
    templates.add_template(TEMPLATE, include_str!("page.html"))?;
    Ok(templates)
}

/// A message, with what it has in backticks set as code.
fn prose(message: &str) -> Value {
    let message = text::printable(message);
    let parts = words::split_at_code(&message).into_iter().map(|part| match part {
        Span::Words(words) => HtmlEscape(words).to_string(),
        Span::Code(code) => format!("<code>{}</code>", HtmlEscape(code)),
    });
    Value::from_safe_string(parts.collect())
}
