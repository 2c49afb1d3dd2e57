//! How the shell would quote a variable at the end of an unfinished script.

#[derive(Default)]
pub struct Quoting {
    /// Innermost last.
    open: Vec<Open>,
    /// Here-documents that begin on the next line.
    announced: Vec<Open>,
    is_mid_word: bool,
}

enum Open {
    /// Commands, up to this character.
    Code(char),
    Double,
    Single,
    Comment,
    Document {
        end: String,
        is_quoted: bool,
    },
}

impl Quoting {
    /// What gives the variable's value here, whole and as text.
    pub fn expansion(&mut self, name: &str) -> Result<String, String> {
        self.is_mid_word = true;
        match self.open.last() {
            Some(Open::Document { end, is_quoted: true }) => {
                Err(format!("no value can go into a quoted here-document; write <<{end}"))
            }
            Some(Open::Double | Open::Document { .. }) => Ok(format!("${{{name}}}")),
            Some(Open::Single) => Ok(format!("'\"${name}\"'")),
            _ => Ok(format!("\"${name}\"")),
        }
    }

    /// Take in the next stretch of the script.
    pub fn pass(&mut self, mut code: &str) {
        while let Some(c) = code.chars().next() {
            code = &code[c.len_utf8()..];
            if c == '\n' {
                self.open.pop_if(|open| matches!(open, Open::Comment));
                if matches!(self.open.last(), None | Some(Open::Code(_))) {
                    self.open.extend(self.announced.drain(..).rev());
                }
                let line = code.split_once('\n').map(|(line, _)| line.trim_start_matches('\t'));
                self.open.pop_if(
                    |open| matches!(open, Open::Document { end, .. } if Some(end.as_str()) == line),
                );
            }
            match (self.open.last(), c) {
                (Some(Open::Single), '\'') | (Some(Open::Double), '"') => drop(self.open.pop()),
                (
                    Some(Open::Single | Open::Comment | Open::Document { is_quoted: true, .. }),
                    _,
                ) => {}
                (Some(Open::Code(closing)), _) if c == *closing => drop(self.open.pop()),
                (_, '\\') => code = code.strip_prefix(|_| true).unwrap_or(code),
                (_, '`') => self.open.push(Open::Code('`')),
                (_, '$') if code.starts_with('(') => {
                    code = &code[1..];
                    self.open.push(Open::Code(')'));
                }
                (Some(Open::Double | Open::Document { .. }), _) => {}
                (_, '(') => self.open.push(Open::Code(')')),
                (_, '"') => self.open.push(Open::Double),
                (_, '\'') => self.open.push(Open::Single),
                (_, '#') if !self.is_mid_word => self.open.push(Open::Comment),
                (_, '<') if code.starts_with("<<") => code = &code[2..],
                (_, '<') => self.announced.extend(code.strip_prefix('<').and_then(document)),
                _ => {}
            }
            self.is_mid_word = !c.is_whitespace();
        }
    }
}

/// The here-document that `code` names after `<<`. A number there is a shift.
fn document(code: &str) -> Option<Open> {
    const QUOTES: [char; 3] = ['\'', '"', '\\'];
    let code = code.trim_start_matches('-').trim_start();
    let word = code.split(|c: char| c.is_whitespace() || ";&|<>()".contains(c)).next()?;
    let end = word.replace(QUOTES, "");
    end.starts_with(|c: char| !c.is_ascii_digit() && c != '$')
        .then(|| Open::Document { end, is_quoted: word.contains(QUOTES) })
}
