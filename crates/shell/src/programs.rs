//! Programs whose output, or whose effect on files, later commands depend on.

use std::path::Path;

use text::listed;

use crate::args::Args;
use crate::files::{Entry, join, normalize};
use crate::gap::{Origin, is_known};
use crate::inline;
use crate::machine::{Machine, Outcome};
use crate::script::{Access, Command, Place};
use crate::words::{file_name, with_escapes};

pub fn program(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    if let Some(output) = known_output(machine, command) {
        return Some(Outcome::printing(output));
    }
    machine.files.may_be_incomplete = true;
    inline::inline_code(machine, command);
    if command.place != Place::Here {
        return None;
    }
    let args = |valued| Args::parse(command.args(), valued);
    let path = |word: &str| join(&command.cwd, word);
    match command.program() {
        "mkdir" => {
            for folder in args("m mode").operands.iter().map(|word| normalize(&path(word))) {
                folder
                    .ancestors()
                    .take(16)
                    .for_each(|folder| machine.files.set(folder, Entry::Folder));
            }
            return Some(Outcome::status(Some(true)));
        }
        "rm" => {
            args("").operands.iter().for_each(|word| machine.files.set(&path(word), Entry::Missing))
        }
        "tee" => {
            let (args, input) = (args(""), command.input.as_deref()?);
            let access = if args.has("a append") { Access::Append } else { Access::Truncate };
            args.operands.iter().for_each(|word| machine.contents().write(word, access, input));
            return Some(Outcome::printing(input));
        }
        "cp" | "mv" => copy(machine, command),
        "psql" if let Some(file) = args("f file").value("f file") => {
            machine.listing.script.commands[command.id].input =
                Some(machine.contents().content(file).into())
        }
        "curl" | "wget" => download(machine, command),
        "git" => {
            let args = args("b branch depth");
            let folder = match args.operands[..] {
                ["clone", _, folder] | ["worktree", "add", folder, ..] | ["init", folder] => folder,
                ["clone", url] => file_name(url).trim_end_matches(".git"),
                _ => return None,
            };
            machine.files.set(&path(folder), Entry::Folder);
        }
        _ => {}
    }
    None
}

fn copy(machine: &mut Machine, command: &Command) {
    let args = Args::parse(command.args(), "");
    let Some((to, sources)) = args.operands.split_last() else {
        return;
    };
    let to = join(&command.cwd, to);
    let into_folder = machine.files.entry(&to) == Entry::Folder;
    for source in sources {
        let from = join(&command.cwd, source);
        let entry = match machine.files.entry(&from) {
            Entry::File(_) => Entry::File(Some(machine.contents().content(source).into())),
            entry => entry,
        };
        if entry != Entry::Missing {
            machine
                .files
                .set(&if into_folder { to.join(file_name(source)) } else { to.clone() }, entry);
        }
        if command.program() == "mv" {
            machine.files.set(&from, Entry::Missing);
        }
    }
}

fn download(machine: &mut Machine, command: &Command) {
    for path in command.downloads_to() {
        let content = machine.listing.gap(file_name(&path), Origin::Output(command.id));
        machine.contents().write(&path, Access::Truncate, &content);
    }
}

fn known_output(machine: &mut Machine, command: &Command) -> Option<String> {
    let words = command.args();
    let only_known = || match Args::parse(words, "").operands[..] {
        [word] if is_known(word) => Some(word),
        _ => None,
    };
    let line = match command.program() {
        "echo" => {
            let is_flag = |word: &&String| {
                word.len() > 1
                    && word
                        .strip_prefix('-')
                        .is_some_and(|letters| letters.chars().all(|c| "neE".contains(c)))
            };
            let (flags, words) = words.split_at(words.iter().take_while(is_flag).count());
            let text = if flags.concat().contains('e') {
                with_escapes(&words.join(" "))
            } else {
                words.join(" ")
            };
            return Some(if flags.concat().contains('n') { text } else { text + "\n" });
        }
        "printf" => return printf(Args::leading(words, "").1),
        "cat" if words.iter().all(|word| word == "-") => {
            return command.input.as_deref().map(str::to_owned);
        }
        "pwd" => command.cwd.to_string_lossy().into_owned(),
        "dirname" => match only_known()?.trim_end_matches('/').rsplit_once('/') {
            Some((folder, _)) => (if folder.is_empty() { "/" } else { folder }).to_owned(),
            None => ".".to_owned(),
        },
        "basename" => file_name(only_known()?).to_owned(),
        "realpath" | "readlink" => {
            let path = command.cwd.join(only_known()?);
            path.canonicalize().unwrap_or_else(|_| normalize(&path)).to_string_lossy().into_owned()
        }
        "whoami" => machine.lookup("USER", command)?.concat(),
        "date" | "seq" | "nproc" | "uuidgen" | "id" | "hostname" | "uname" => {
            machine.listing.gap(format!("$({})", command.program()), Origin::Number)
        }
        "mktemp" => mktemp(machine, command),
        "git" if words == ["rev-parse", "--show-toplevel"] && command.place == Place::Here => {
            command
                .cwd
                .ancestors()
                .find(|folder| folder.join(".git").exists())?
                .to_string_lossy()
                .into_owned()
        }
        _ => return None,
    };
    Some(line + "\n")
}

fn mktemp(machine: &mut Machine, command: &Command) -> String {
    let args = Args::parse(command.args(), "p suffix");
    let in_temp = args.operands.is_empty() || args.has("t tmpdir");
    let folder = args.value("p tmpdir").unwrap_or(if in_temp { "/tmp" } else { "" });
    let stem = args.operands.first().map_or("tmp.", |template| template.trim_end_matches('X'));
    let path = Path::new(folder).join(format!("{stem}XXXXXX{}", command.id));
    let entry = if args.has("d directory") { Entry::Folder } else { Entry::File(Some("".into())) };
    machine.files.set(&command.cwd.join(&path), entry);
    path.to_string_lossy().into_owned()
}

impl Command {
    /// The files that `curl` or `wget` saves its download in, as written.
    pub fn downloads_to(&self) -> Vec<String> {
        let is_curl = self.program() == "curl";
        let args = Args::parse(
            self.args(),
            if is_curl {
                "o output X H d u A e F T w m"
            } else {
                "O output-document P directory-prefix o"
            },
        );
        let named: Vec<&str> =
            args.values(if is_curl { "o output" } else { "O output-document" }).collect();
        if !named.is_empty() || (is_curl && !args.has("O remote-name")) {
            return named
                .into_iter()
                .filter(|path| !listed("- /dev/stdout", path))
                .map(str::to_owned)
                .collect();
        }
        let folder = Path::new(args.value("P directory-prefix").unwrap_or_default());
        let urls = args
            .operands
            .iter()
            .filter(|word| word.contains('/'))
            .filter_map(|url| url.split('?').next());
        urls.map(|url| folder.join(file_name(url)).to_string_lossy().into_owned()).collect()
    }
}

/// Understands `%s` and `%%`; any other format's output is unknown.
fn printf(words: &[String]) -> Option<String> {
    let (format, mut values) = words.split_first()?;
    let format = with_escapes(format);
    let pieces: Vec<&str> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.replace("%%", "").contains('%'))
        || format.len() * values.len() > crate::limits::TEXT
    {
        return None;
    }
    let mut output = String::new();
    loop {
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                output.extend(values.split_off_first().map(String::as_str));
            }
            output.push_str(&piece.replace("%%", "%"));
        }
        if values.is_empty() || pieces.len() == 1 {
            return Some(output);
        }
    }
}
