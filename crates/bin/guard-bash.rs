use hook::{Binary, OnFault};

fn main() -> std::process::ExitCode {
    let about = "stops a shell command that would destroy something";
    Binary { name: "guard-bash", about, on_fault: OnFault::Block }
        .run(|hook| Ok(tracking::stand_in(hook, guard::on_command(hook)?)))
}
