//! Text that knows which of its bytes are secret.

use std::ops::Range;

/// Stands for a value that is not known.
pub const SOME_VALUE: &str = "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
/// A third of a value, up to this many bytes, tells which key it is and gives nothing away.
const HARMLESS_START: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub bytes: Vec<u8>,
    is_secret: Vec<bool>,
}

#[derive(Clone, Debug)]
pub struct Lines {
    pub lines: Vec<Line>,
    pub extent: Extent,
}

/// How the lines relate to what is really printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// They are all of it, in order.
    Whole,
    /// They stand among others.
    Part,
    /// They are examples of an environment, which may also hold any secret that a search names.
    Environment,
    /// They are examples of a secret file, in which any setting but a plain one may be a secret.
    Settings,
    /// Nothing is known of its form, so any search may match it.
    Opaque,
}

impl Line {
    pub fn plain(text: &str) -> Self {
        Self { bytes: text.into(), is_secret: vec![false; text.len()] }
    }

    pub fn with_secret(text: &str, value: Range<usize>) -> Self {
        let mut line = Self::plain(text);
        let start = value.start + (value.len() / 3).min(HARMLESS_START);
        line.is_secret[start..value.end].fill(true);
        line
    }

    /// `NAME=value`, for a secret whose value is not known.
    pub fn variable(name: &str) -> Self {
        let text = format!("{name}={SOME_VALUE}");
        Self::with_secret(&text, name.len() + 1..text.len())
    }

    pub fn reveals(&self) -> bool {
        self.is_secret.contains(&true)
    }

    /// The range may reach past the end.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let end = range.end.min(self.bytes.len());
        let range = range.start.min(end)..end;
        Self { bytes: self.bytes[range.clone()].into(), is_secret: self.is_secret[range].into() }
    }

    pub fn push(&mut self, more: &Self) {
        self.bytes.extend(&more.bytes);
        self.is_secret.extend(&more.is_secret);
    }

    pub fn split(&self, is_separator: impl Fn(u8) -> bool) -> Vec<Self> {
        let mut start = 0;
        let field = |bytes: &[u8]| {
            let range = start..start + bytes.len();
            start = range.end + 1;
            self.slice(range)
        };
        self.bytes.split(|&byte| is_separator(byte)).map(field).collect()
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let join = |mut line: Self, part: Self| {
            line.push(&Self::plain(separator));
            line.push(&part);
            line
        };
        parts.into_iter().reduce(join).unwrap_or_default()
    }
}

impl Lines {
    /// A secret of which nothing is known.
    pub fn opaque() -> Self {
        let line = Line::with_secret(SOME_VALUE, 0..SOME_VALUE.len());
        Self { lines: vec![line], extent: Extent::Opaque }
    }

    pub fn none() -> Self {
        Self { lines: Vec::new(), extent: Extent::Whole }
    }

    pub fn reveals(&self) -> bool {
        self.lines.iter().any(Line::reveals)
    }

    /// After a program that changes them in a way that we cannot follow.
    pub fn scrambled(&self) -> Self {
        if self.reveals() { Self::opaque() } else { Self::none() }
    }

    /// The same lines, where their numbers are no longer known.
    pub fn among_others(self) -> Self {
        if self.extent == Extent::Whole { Self { extent: Extent::Part, ..self } } else { self }
    }

    /// The same lines, as real ones and no mere examples.
    pub fn known(self) -> Self {
        Self { extent: Extent::Part, ..self }
    }

    /// Whether a line gives the variable `name` a secret value.
    pub fn sets_secret(&self, name: &str) -> bool {
        let start = format!("{name}=");
        self.lines.iter().filter(|line| line.reveals()).any(|line| {
            line.bytes.strip_prefix(b"export ").unwrap_or(&line.bytes).starts_with(start.as_bytes())
        })
    }

    pub fn each(&self, change: impl Fn(&Line) -> Line) -> Self {
        Self { lines: self.lines.iter().map(change).collect(), extent: self.extent }
    }
}
