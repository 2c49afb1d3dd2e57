use hook::{Binary, OnFault};

fn main() -> std::process::ExitCode {
    let about = "keeps the file tools from secrets, and from the hooks' settings and evidence";
    Binary { name: "guard-files", about, on_fault: OnFault::Block }
        .run(|hook| Ok(tracking::stand_in(hook, guard::on_file(hook)?)))
}
