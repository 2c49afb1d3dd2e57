//! Commands that are typed in order to edit a file, told from their words alone.

use shell::{Args, Command, Sink};
use text::listed;

/// (programs that edit in place when told to, their options that take a value)
const IN_PLACE_EDITORS: &[(&str, &str)] =
    &[("sed gsed", "e f expression file"), ("perl", "e I M"), ("ruby", "e I r"), ("yq", "")];
const SOURCE_ENDINGS: &str =
    "py rs js jsx ts tsx mjs cjs go rb java kt php c cc cpp h cs ex exs swift scala pl pm";

/// How a command edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit<'a> {
    /// It changes this file, named as in the command.
    File(&'a str),
    /// It changes files that it does not spell out, as `patch` does.
    Unnamed,
    /// It goes back to what git has.
    Revert,
}

/// As `sed -i` does.
pub(crate) fn edits_in_place(command: &Command) -> bool {
    let editor = IN_PLACE_EDITORS.iter().find(|(programs, _)| listed(programs, command.program()));
    editor.is_some_and(|(_, valued)| Args::parse(command.args(), valued).has("i in-place inplace"))
}

/// The edit that `command` is there to make. A log or a build's output is written, but no edit.
pub fn intended_edit(command: &Command) -> Option<Edit<'_>> {
    let program = command.program();
    let last_operand = || command.args().last().map(|file| Edit::File(file));
    if let Sink::File(file) = &command.stdout
        && listed("cat echo printf", program)
        && !file.starts_with("/dev")
    {
        return file.strip_prefix(&command.cwd).unwrap_or(file).to_str().map(Edit::File);
    }
    match program {
        "mv" | "cp" => last_operand(),
        "tee" if command.input.is_some() => last_operand(),
        "patch" | "apply_patch" | "applypatch" => Some(Edit::Unnamed),
        "git" => match command.args().first()?.as_str() {
            "apply" => Some(Edit::Unnamed),
            "checkout" | "restore" | "stash" => Some(Edit::Revert),
            _ => None,
        },
        _ if edits_in_place(command) => last_operand(),
        _ if command.interpreter()?.has_inline_code() => edit_by_code(command),
        _ => None,
    }
}

/// Inline code edits if it writes source, or replaces text and writes the result.
fn edit_by_code(command: &Command) -> Option<Edit<'_>> {
    let code = command.args().iter().map(String::as_str).chain(command.input.as_deref());
    let has =
        |calls: &str| code.clone().any(|code| calls.split(' ').any(|call| code.contains(call)));
    let replaces =
        has(".replace( .replaceAll( .sub( .gsub(") && has(".write( write_text( writeFileSync(");
    if command.code_writes.is_empty() {
        return (replaces && !has("stdout.write( stderr.write(")).then_some(Edit::Unnamed);
    }
    command.code_writes.iter().find(|file| replaces || is_source(file)).map(|file| Edit::File(file))
}

pub fn is_source(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, ending)| listed(SOURCE_ENDINGS, ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_told_from_other_writes() {
        for (text, edit) in [
            ("sed -i s/a/b/ a.py", Some(Edit::File("a.py"))),
            ("echo x > a.py", Some(Edit::File("a.py"))),
            (r#"python3 -c "open('a.py', 'w').write('x')""#, Some(Edit::File("a.py"))),
            (r#"python3 -c "open('a.csv', 'w').write('x')""#, None),
            ("git restore a.py", Some(Edit::Revert)),
            ("git apply fix.diff", Some(Edit::Unnamed)),
            ("ruby -Ilib -rminitest/autorun a_test.rb", None),
            ("pytest > run.log", None),
        ] {
            let script = shell::read_with(text, "/project".as_ref(), &|_| None);
            assert_eq!(intended_edit(&script.commands[0]), edit, "{text}");
        }
    }
}
