//! Whether a script of the project's that is not shell may change files, by a reading of its code.

use std::path::{Path, PathBuf};

use text::listed;
use toolchain::Folder;

use crate::detect::step::{bare, mentions};
use crate::detect::tree::Call;

const ENDINGS: &str = "js mjs cjs ts mts cts py rb php pl go exs";
/// Bounds the work on a script that imports much of its project.
const MOST_FILES: usize = 30;
/// How these languages write, move and remove files. Blanks are left out, and quotes are double.
const WRITING: &str = "writeFile appendFile writeTextFile createWriteStream outputFile writeJson \
    outputJson copyFile cpSync renameSync rmSync unlinkSync fs.rm( fs.rename( Bun.write( \
    Deno.remove .write_text( .write_bytes( .unlink( os.remove( os.rename( os.replace( \
    shutil.copy shutil.move shutil.rmtree inplace=True File.write IO.write File.delete \
    File.rename FileUtils.rm FileUtils.mv FileUtils.cp file_put_contents( WriteFile( os.Create(";
const WRITING_MODES: &str = r#""w" "wb" "wt" "w+" "a" "ab" "r+" ">" ">>""#;
/// A script that knows one of the first kind only reports without it. One that knows one of the
/// second kind only reports with it.
const FIXING: &str = "--fix --write --update";
const REPORTING: &str = "--check --dry-run --verify --diff";
const TEMPORARY: &str = "tmpdir mkdtemp tempfile mktmpdir tempdir makeTempDir sys_get_temp_dir";

/// The file that the call runs, or one that it imports, if that may change the project's files.
pub fn writer_run_by(call: &Call, folder: &Folder) -> Option<String> {
    let script = script_run_by(call, folder)?;
    let is_test = mentions(&script.to_string_lossy(), "test tests spec");
    let code = code_of(folder, &script);
    let is_given = |option: &str| call.words.iter().any(|word| bare(word) == option);
    if FIXING.split(' ').any(|option| reads_option(&code, option) && !is_given(option))
        || REPORTING.split(' ').any(is_given)
    {
        return None;
    }
    let mut files = vec![script];
    for next in 0..MOST_FILES {
        let file = files.get(next)?.clone();
        let code = code_of(folder, &file);
        if writes(&code) {
            return Some(file.to_string_lossy().into_owned());
        }
        // What a test imports is the code under test, which may write when it is in real use.
        if !is_test {
            let imported = imports(folder, &file).into_iter().filter(|new| !files.contains(new));
            files.extend(imported.collect::<Vec<_>>());
        }
    }
    None
}

fn script_run_by(call: &Call, folder: &Folder) -> Option<PathBuf> {
    let words: Vec<_> = call.words.iter().map(|word| bare(word)).collect();
    let program = call.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let interpreters = "node tsx ts-node jiti zx bun deno python ruby php perl go elixir mix";
    if listed(interpreters, program) {
        return words[1..].iter().find_map(|name| source_file(folder, name.into()));
    }
    if words[0].contains('/') {
        return Some(shell::normalize(words[0].as_ref()));
    }
    // Of `python -m tools.style`, only the module is left.
    let module = source_file(folder, words[0].replace('.', "/").into())?;
    module.extension().is_some_and(|ending| ending == "py").then_some(module)
}

/// The file that `name` stands for, with or without its ending, or as a package.
fn source_file(folder: &Folder, name: PathBuf) -> Option<PathBuf> {
    let stems = [name.clone(), name.join("index"), name.join("__main__"), name.join("main")];
    let guesses =
        stems.iter().flat_map(|stem| ENDINGS.split(' ').map(|end| stem.with_extension(end)));
    let is_source = |file: &PathBuf| folder.path().join(file).is_file();
    [name.clone()].into_iter().chain(guesses).find(is_source).map(|file| shell::normalize(&file))
}

/// Its lines but for comments, without blanks and with double quotes only.
fn code_of(folder: &Folder, file: &Path) -> Vec<String> {
    let text = folder.read(&file.to_string_lossy());
    let lines = text.lines().map(|line| line.replace([' ', '\t'], "").replace('\'', "\""));
    lines.filter(|line| !line.starts_with(['#', '*']) && !line.starts_with("//")).collect()
}

/// As opposed to handing it to another program.
fn reads_option(code: &[String], option: &str) -> bool {
    let is_about_arguments = |line: &&String| {
        ["argv", "ARGV", "args.", "argument", "option", ".on("].iter().any(|s| line.contains(s))
    };
    code.iter().filter(is_about_arguments).any(|line| line.contains(&format!("\"{option}\"")))
}

fn writes(code: &[String]) -> bool {
    let has_any = |line: &String, signs: &str| signs.split(' ').any(|sign| line.contains(sign));
    let is_writing = |line: &String| {
        let opens = line.contains("open(") && has_any(line, WRITING_MODES);
        let starts_fixer = has_any(line, "exec spawn run( call( system") && has_any(line, FIXING);
        opens || starts_fixer || has_any(line, WRITING)
    };
    code.iter().any(is_writing) && !code.iter().any(|line| has_any(line, TEMPORARY))
}

/// The files beside it that it imports: `"./util.js"`, `require_relative "util"`, `import util`.
fn imports(folder: &Folder, file: &Path) -> Vec<PathBuf> {
    let beside = file.parent().unwrap_or(file);
    let text = folder.read(&file.to_string_lossy());
    let imported = |line: &str| {
        let quoted = line.split(['"', '\'']).nth(1).map(str::to_owned);
        let module = || Some(line.split_whitespace().nth(1)?.trim_matches('.').replace('.', "/"));
        source_file(folder, beside.join(quoted.or_else(module)?))
    };
    let lines = text.lines().filter(|line| mentions(line, "import from require"));
    lines.filter_map(imported).collect()
}
