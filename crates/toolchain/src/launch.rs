//! Starting a tool in the version that the project has installed.

use text::listed;

use crate::ecosystem::Ecosystem;
use crate::folder::Folder;
use crate::{node, python};

/// The shell text that starts `program` in `folder`. It is a plain name, or a script of Python's.
pub fn launcher(folder: &Folder, ecosystem: Ecosystem, program: &str) -> String {
    match ecosystem {
        Ecosystem::Python if program.ends_with(".py") => {
            format!("{} {program}", python::launcher(folder, "python"))
        }
        Ecosystem::Python => python::launcher(folder, program),
        Ecosystem::Node if !listed("node bun", program) => {
            format!("{} {program}", node::manager(folder).exec)
        }
        Ecosystem::Ruby if folder.nearest("Gemfile").is_some() => format!("bundle exec {program}"),
        Ecosystem::Php if program == "artisan" => "php artisan".to_owned(),
        Ecosystem::Php if let Some(home) = folder.nearest("composer.json") => {
            let package = home.json("composer.json");
            let bin = package["config"]["bin-dir"].as_str().unwrap_or("vendor/bin");
            let path =
                format!("{}{}/{program}", folder.way_up_to(&home), bin.trim_end_matches('/'));
            text::quote(&path).into_owned()
        }
        Ecosystem::Jvm if let Some(home) = folder.nearest(&format!("{program}w")) => {
            let way_up = folder.way_up_to(&home);
            format!("{}{program}w", if way_up.is_empty() { "./" } else { &way_up })
        }
        _ => program.to_owned(),
    }
}
