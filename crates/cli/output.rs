//! All that `tenter` prints goes through here: no raw control characters, colour on a terminal
//! only, and a closed pipe neither panics nor cuts the work short.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use text::printable;
use unicode_width::UnicodeWidthStr;

pub struct Output {
    pub json: bool,
    /// Printed as warnings when the command has ended.
    pub notices: state::Notices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Plain,
    Warning,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        let colour = match self {
            Self::Good => AnsiColor::Green,
            Self::Plain => return Style::new().bold(),
            Self::Warning => AnsiColor::Yellow,
            Self::Bad => AnsiColor::Red,
        };
        colour.on_default().bold()
    }
}

/// With `--json` only `data` prints, and without it only the others, so a command can simply call
/// both.
impl Output {
    pub fn data(&self, value: &impl Serialize) {
        if self.json
            && let Ok(json) = serde_json::to_string_pretty(value)
        {
            // JSON itself escapes only the controls below a space.
            let escape = |c: char| {
                if c > '~' && c.is_control() {
                    format!("\\u{:04x}", u32::from(c))
                } else {
                    c.into()
                }
            };
            let json = if json.is_ascii() && !json.contains('\x7f') {
                json
            } else {
                json.chars().map(escape).collect()
            };
            self.raw(&format!("{json}\n"));
        }
    }

    /// One line or many.
    pub fn line(&self, text: impl AsRef<str>) {
        if !self.json {
            self.raw(&format!("{}\n", printable(text.as_ref().trim_end_matches('\n'))));
        }
    }

    /// A coloured label, then the text.
    pub fn labelled(&self, tone: Tone, label: &str, text: impl AsRef<str>) {
        if !self.json {
            labelled(anstream::stdout(), tone, label, text.as_ref());
        }
    }

    /// Columns as wide as their widest cell; put free text in the last.
    pub fn table<const N: usize>(&self, rows: &[[String; N]]) {
        let widths: [_; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].width()).max().unwrap_or(0)
        });
        let pad = |(column, cell): (usize, &String)| match widths[column] {
            width if column + 1 < N => format!("{cell}{}  ", " ".repeat(width - cell.width())),
            _ => cell.clone(),
        };
        if !rows.is_empty() {
            self.line(
                rows.iter()
                    .flat_map(|row| row.iter().enumerate().map(pad).chain(["\n".into()]))
                    .collect::<String>(),
            );
        }
    }

    /// Text of our own making, as it is.
    pub fn raw(&self, text: &str) {
        let _ = io::stdout().write_all(text.as_bytes());
    }
}

/// On stderr: what goes with a report without being part of it.
pub fn aside(tone: Tone, label: &str, text: &str) {
    labelled(anstream::stderr(), tone, label, text);
}

pub fn warn(text: &str) {
    aside(Tone::Warning, "warning:", text);
}

pub fn error(text: &str) {
    aside(Tone::Bad, "error:", text);
}

/// Help, or a mistake in the command line. The latter quotes the arguments, so it too must be made
/// printable.
pub fn exit_with(error: &clap::Error) -> ! {
    if error.use_stderr()
        && std::env::args_os().any(|word| word.to_string_lossy().contains(char::is_control))
    {
        let _ = io::stderr().write_all(printable(&error.to_string()).as_bytes());
        std::process::exit(error.exit_code());
    }
    error.exit()
}

fn labelled(mut stream: impl Write, tone: Tone, label: &str, text: &str) {
    let style = tone.style();
    let space = if text.is_empty() { "" } else { " " };
    let line = format!("{style}{}{style:#}{space}{}\n", printable(label), printable(text));
    let _ = stream.write_all(line.as_bytes());
}
