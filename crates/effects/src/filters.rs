//! Whether a program in sed's or awk's language is sure to open no file and to run no command.

use shell::is_known;

/// Addresses, punctuation, and the commands and flags that take no argument.
const PLAIN_SED: &str = " \t\n;{}!,$~+0123456789=dDgGhHIlnNpPqQx";

pub fn sed_only_prints(code: &str) -> bool {
    let mut rest = code.chars();
    while let Some(letter) = rest.next() {
        let is_plain = match letter {
            '/' => skip_past('/', &mut rest),
            's' | 'y' => rest.next().is_some_and(|delimiter| {
                skip_past(delimiter, &mut rest) && skip_past(delimiter, &mut rest)
            }),
            // These take the rest of the line as text. After `s`, an `i` is a flag instead.
            'a' | 'c' | 'i' if rest.as_str().starts_with('\\') => {
                skip_past('\n', &mut rest);
                true
            }
            letter => PLAIN_SED.contains(letter),
        };
        if !is_plain {
            return false;
        }
    }
    is_known(code)
}

/// Whether `delimiter` was found.
fn skip_past(delimiter: char, rest: &mut std::str::Chars) -> bool {
    while let Some(letter) = rest.next() {
        if letter == delimiter {
            return true;
        }
        if letter == '\\' {
            rest.next();
        }
    }
    false
}

/// Output is redirected only after a `print`, so a `>` before the first one is a comparison.
pub fn awk_only_prints(code: &str) -> bool {
    let printing = code.find("print").map_or("", |at| &code[at..]);
    is_known(code)
        && !["system", "getline", "@"].iter().any(|word| code.contains(word))
        && !printing.replace("||", "").contains(['>', '|'])
}
