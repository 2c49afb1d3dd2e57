//! The blocks of a text: which of them are its writer's own, and what heading each stands under.

/// Stands for the heading of an item whose box is not ticked.
const OPEN_BOX: &str = "todo";

pub struct Paragraph {
    /// With no bullet.
    pub text: String,
    pub heading: String,
}

/// A list item and a table's row are each a paragraph.
pub fn paragraphs(text: &str) -> Vec<Paragraph> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut section = "";
    let mut lead_in = None;
    let mut is_open = false;
    let mut in_list = false;
    for line in own_lines(text.trim_start_matches('\u{feff}')) {
        let item = list_item(line);
        if line.is_empty() {
            is_open = false;
            continue;
        }
        if is_open
            && line.starts_with(char::is_lowercase)
            && let Some(last) = paragraphs.last_mut()
        {
            last.text.extend(["\n", line]);
        } else {
            let is_listed = item.is_some() || line.starts_with('|');
            if in_list && !is_listed {
                section = "";
                lead_in = None;
            }
            in_list = is_listed;
            let text = item.unwrap_or(line);
            let heading = if is_listed { lead_in.unwrap_or(section) } else { section };
            let heading = if text.starts_with("[ ]") { OPEN_BOX } else { heading };
            let text = text.trim_start_matches("[x]").trim_start_matches(['#', ' ']);
            let heading = if line.starts_with('#') { "" } else { heading };
            paragraphs.push(Paragraph { text: text.into(), heading: heading.into() });
        }
        is_open = !line.starts_with('#');
        if line.starts_with('#') {
            section = line;
            lead_in = None;
        } else if !in_list {
            lead_in = introduces_a_list(line).then_some(line);
        }
    }
    paragraphs
}

fn introduces_a_list(line: &str) -> bool {
    let is_bold = line.starts_with("**") && line.ends_with("**");
    is_bold || line.trim_end_matches('*').ends_with([':', '：'])
}

/// Each line trimmed, and empty where it is code, a quotation or a log.
fn own_lines(text: &str) -> Vec<&str> {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let margin = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min();
    let mut closing: Option<String> = None;
    let mut in_list = false;
    let mut lines = Vec::new();
    for raw in text.lines() {
        let line = raw.trim();
        if let Some(end) = &closing {
            if line.starts_with(end) || line.ends_with(end) {
                closing = None;
            }
            lines.push("");
            continue;
        }
        closing = closing_of(line, text);
        let is_indented = raw.starts_with('\t') || indent(raw) >= margin.unwrap_or(0) + 4;
        if !line.is_empty() {
            in_list = list_item(line).is_some() || in_list && is_indented;
        }
        let is_foreign = closing.is_some() || is_indented && !in_list || is_pasted(line);
        lines.push(if is_foreign { "" } else { line });
    }
    lines
}

/// What ends the block that this line opens: a fence, or a tag around pasted text.
fn closing_of(line: &str, text: &str) -> Option<String> {
    const PASTED: [&str; 8] = ["log", "output", "stdout", "stderr", "past", "file", "quote", "err"];
    let line = list_item(line).unwrap_or(line);
    for fence in ["```", "~~~", "\"\"\""] {
        if line.strip_prefix(fence).is_some_and(|rest| !rest.contains(fence)) {
            return Some(fence.into());
        }
    }
    let tag = line.strip_prefix('<')?.split([' ', '>']).next()?;
    let end = format!("</{tag}>");
    let is_block = PASTED.iter().any(|kind| tag.contains(kind)) && !line.contains(&end);
    (is_block && text.contains(&end)).then_some(end)
}

/// A quotation, a shell's prompt, a comment, a table's rule, or a line of a log.
fn is_pasted(line: &str) -> bool {
    const STARTS: [&str; 9] = [">", "$ ", "//", "/*", "|--", "| --", "E  ", "npm ERR", "npm WARN"];
    const LEVELS: &str = "INFO WARN ERROR DEBUG TRACE FATAL";
    let first = line.split(' ').next().unwrap_or_default();
    let has_level =
        text::listed(LEVELS, first.trim_matches(['[', ']', ':'])) || first == "[WARNING]";
    // A time, or a file with its line.
    let has_place = first.is_ascii()
        && first.split(':').skip(1).any(|part| part.starts_with(|c: char| c.is_ascii_digit()));
    let has_date = first.len() >= 10
        && first.trim_start_matches('[').bytes().take(10).all(|b| b.is_ascii_digit() || b == b'-');
    STARTS.iter().any(|start| line.starts_with(start)) || has_level || has_place || has_date
}

/// The line less its bullet or number, if it has one.
fn list_item(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullets: &[&str] = if numbered.len() < line.len() {
        &[". ", ") ", "、"]
    } else {
        &["- ", "* ", "+ ", "• "]
    };
    bullets.iter().find_map(|bullet| numbered.strip_prefix(bullet)).map(str::trim_start)
}
