use super::{File, detected, found, workflow};

const CI: &str = ".github/workflows/ci.yml";

fn of_job(job: &str, others: &[File]) -> Vec<String> {
    let text = workflow(job);
    found(&[&[(CI, &*text)], others].concat())
}

fn of_command(run: &str) -> Vec<String> {
    of_job(&format!("steps:\n- run: {}", serde_json::Value::from(run)), &[])
}

#[test]
fn ci_comes_before_tasks_and_guesses_and_says_where() {
    let text = workflow("steps:\n- run: go mod download\n- run: go test -v -race ./...");
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let makefile = ("Makefile", "test:\n\tgo test ./...\n");
    let checks = detected(&[(CI, &saved_on_windows), ("go.mod", ""), makefile]).checks;
    let [check] = &checks[..] else { panic!("{checks:?}") };
    assert_eq!(check.check.run, "go test -race ./...");
    assert_eq!(check.origin, ".github/workflows/ci.yml, job main");
}

#[test]
fn commands_lose_what_only_serves_ci() {
    let cases = [
        ("dotnet test --no-build --logger trx -c Release", "test: dotnet test -c Release"),
        ("mvn -B clean install site", "test: mvn -B verify -fae"),
        ("gradle build publish --scan", "test: gradle build --continue"),
        ("mix coveralls.github", "test: mix test"),
        ("go test -coverprofile c.out $(go list ./... | grep -v x)", "test: go test ./..."),
        ("rspec --seed ${{ github.run_id }} | tee log", "test: rspec"),
        (
            "cargo +nightly fmt --all\ngit diff --exit-code",
            "format: cargo +nightly fmt --check --all",
        ),
        (
            "find . -name '*.c' | xargs clang-format-21 -i",
            "format: clang-format --Werror --dry-run {files}",
        ),
    ];
    for (run, check) in cases {
        assert_eq!(of_command(run), [check]);
    }
}

#[test]
fn other_work_is_left_out() {
    let commands = [
        "pip install pytest",
        "cargo test --target wasm32-wasip1",
        "GOARCH=386 go test ./...",
        "go test -bench . ./...",
        "mvn package -DskipTests",
        "docker run --rm image pytest",
        "flake8 --exit-zero",
        "flake8 || true",
        "cd .. && pytest",
    ];
    for run in commands {
        assert_eq!(of_command(run), [""; 0], "{run}");
    }
    let rspec = "steps:\n- run: rspec";
    for setting in ["runs-on: windows-latest", "continue-on-error: true", "if: false"] {
        assert_eq!(of_job(&format!("{setting}\n{rspec}"), &[]), [""; 0], "{setting}");
    }
    for (from, to) in [("[push]", "{push: {tags: [v*]}}"), ("[push]", "schedule"), ("main", "fuzz")]
    {
        assert_eq!(found(&[(CI, &workflow(rspec).replace(from, to))]), [""; 0], "{to}");
    }
}

#[test]
fn calls_of_one_tool_are_kept_apart_only_where_they_check_different_things() {
    let runs = |code: &str| {
        let job = format!("steps:\n- run: {code}");
        let checks = of_job(&job, &[("pkg/a/x", ""), ("examples/x", ""), ("integration/x", "")]);
        checks.iter().map(|check| check.split_once(": ").unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(runs("go test ./pkg/a; go test ./...; go test -race ./..."), ["go test ./..."]);
    assert_eq!(runs("go test .; go test ./pkg/a"), ["go test .", "go test ./pkg/a"]);
    assert_eq!(
        runs("rspec pkg; rspec examples; rspec integration"),
        ["rspec pkg", "rspec integration (tasks only)"]
    );
}

#[test]
fn a_matrix_gives_each_check_once() {
    let job = "strategy:\n  matrix:\n    os: [windows-latest, ubuntu-latest]\n    dir: [a, b]\n    \
               include: [{dir: a, lint: true}]\nruns-on: ${{ matrix.os }}\n\
               env: {TOOL: mix, MIX_ENV: test, FORCE_COLOR: 1}\n\
               defaults: {run: {working-directory: '${{ matrix.dir }}'}}\nsteps:\n\
               - run: $TOOL test\n- {run: mix credo, if: matrix.lint}";
    assert_eq!(
        of_job(job, &[("a/x", ""), ("b/x", "")]),
        [
            "a-test: MIX_ENV=test mix test",
            "a-lint: MIX_ENV=test mix credo",
            "b-test: MIX_ENV=test mix test"
        ]
    );
}

#[test]
fn called_workflows_and_actions_are_read() {
    let called = "on: {workflow_call: {inputs: {flags: {default: -short}}}}\njobs:\n  t:\n    \
                  steps:\n    - {uses: ./act, with: {flags: '${{ inputs.flags }}'}}\n    \
                  - {uses: golangci/golangci-lint-action@v8, with: {args: --timeout=5m --fix}}";
    let action = "runs:\n  steps:\n  - run: go test ${{ inputs.flags }} ./...\n  - uses: ./act";
    let files = [(".github/workflows/called.yml", called), ("act/action.yml", action)];
    assert_eq!(
        of_job("uses: ./.github/workflows/called.yml", &files),
        ["test: go test -short ./...", "lint: golangci-lint run --timeout=5m"]
    );
}

#[test]
fn a_suite_that_ci_gives_a_service_is_off_and_no_guess_brings_it_back() {
    let jobs = [
        "services: {db: {image: postgres}}\nsteps:\n- run: mix test",
        "steps:\n- run: docker compose up -d\n- run: mix test",
        "steps:\n- run: sudo systemctl start mysql\n- run: mix test",
        "steps:\n- uses: a/setup-postgres@v1\n- run: mix test",
        "steps:\n- run: docker compose run --rm app mix test",
        "env: {URL: 'postgres://db/app'}\nsteps:\n- run: mix test",
        "steps:\n- {run: mix test, env: {API_KEY: '${{ secrets.KEY }}'}}",
        "env: {DATABASE_URL: '${{ secrets.DB }}'}\nsteps:\n- run: mix test",
    ];
    for job in jobs {
        assert_eq!(of_job(job, &[("mix.exs", "")]), ["test: mix test (off)"], "{job}");
    }
    let with_a_choice = "strategy: {matrix: {db: [mysql, sqlite]}}\nsteps:\n\
                         - {run: sudo service mysql start, if: matrix.db == 'mysql'}\n\
                         - {run: mix test, env: {DB: '${{ matrix.db }}'}}";
    assert_eq!(of_job(with_a_choice, &[]), ["test: DB=sqlite mix test"]);
}

#[test]
fn gitlab_jobs_are_put_together() {
    let main = "include: [{local: /ci/*.yml}, {template: X.yml}]\nvariables: {DIR: api}\n\
                .quiet: &quiet {allow_failure: true}\n\
                unit: {extends: .go, script: [!reference [.go, script], go vet ./...]}\n\
                style: {<<: *quiet, script: staticcheck ./...}\n\
                ship: {script: golangci-lint run, environment: production}\n\
                db: {services: ['postgres:16'], script: [rspec]}";
    let shared = ".go: {before_script: [cd $DIR], script: [go test ./...], extends: .go}";
    assert_eq!(
        found(&[(".gitlab-ci.yml", main), ("ci/go.yml", shared), ("api/go.mod", "")]),
        ["test: rspec (off)", "api-test: go test ./...", "api-lint: go vet ./..."]
    );
}

#[test]
fn a_strangers_text_stays_text() {
    assert_eq!(
        of_command("rspec '$(touch x); y' \"$UNSET\" --tag $HOME/x"),
        ["test: rspec '$(touch x); y' ''"]
    );
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    bomb.extend((1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)));
    let circle = workflow(&format!(
        "strategy: {{matrix: {{a: &a [1, 2, 3, 4, 5, 6, 7], b: *a}}}}\nuses: ./{CI}"
    ));
    for text in
        [&*bomb, &*circle, "{{{", "on: push\njobs: [1]", "on: push\njobs: {a: {steps: [[], 2]}}"]
    {
        let files = [(CI, text), (".gitlab-ci.yml", text), ("mix.exs", "")];
        assert_eq!(found(&files), ["test: mix test"]);
    }
}

#[test]
fn a_suite_that_ci_starts_a_server_for_is_off() {
    for start in ["node server.js &", "nohup ./serve >/dev/null &"] {
        let job = format!("steps:\n- run: {start}\n- run: rspec");
        assert_eq!(of_job(&job, &[]), ["test: rspec (off)"], "{start}");
    }
    assert_eq!(of_command("Xvfb :99 &\nrspec"), ["test: rspec"]);
    assert_eq!(of_command("rubocop &\nrspec\nwait"), ["test: rspec", "lint: rubocop"]);
}

#[test]
fn a_tool_is_started_under_the_name_that_the_project_installs() {
    let job = "steps:\n- run: vendor/bin/psalm.phar";
    assert_eq!(of_job(job, &[("composer.json", "{}")]), ["types: vendor/bin/psalm.phar"]);

    let lock = "[[package]]\nname = 'mypy'\n[[package]]\nname = 'prek'\n\
                [[package]]\nname = 'plugin'\ndependencies = [{name = 'mypy'}]";
    let files = [
        ("pyproject.toml", "[dependency-groups]\ndev = ['prek']\ntyping = ['plugin']"),
        ("uv.lock", lock),
        (".pre-commit-config.yaml", "repos: [{hooks: [{id: flake8}]}]"),
    ];
    assert_eq!(
        of_job("steps:\n- run: prek run -a\n- run: mypy src", &files),
        [
            "lint: uv run --frozen prek run flake8 --files {files} (off)",
            "types: uv run --frozen --group typing mypy src"
        ]
    );
}

#[test]
fn a_job_that_completes_the_name_of_a_tox_environment_is_not_credited_with_the_others() {
    let ini = "[tox]\nenvlist = py3{11,12}, lint\n[testenv]\ncommands = pytest\n\
               [testenv:lint]\ncommands = flake8";
    let text = workflow("steps:\n- run: tox -e py${{ steps.python.outputs.version }}");
    let checks = detected(&[(CI, &text), ("tox.ini", ini)]).checks;
    let origins: Vec<_> = checks.iter().map(|check| &check.origin).collect();
    assert_eq!(origins, [".github/workflows/ci.yml, job main", "tox.ini"]);
}

#[test]
fn a_name_does_not_repeat_itself() {
    let tox = ("tox.ini", "[testenv:types]\ncommands =\n mypy api\n mypy src");
    assert_eq!(
        of_job("steps:\n- run: tox -e types", &[tox, ("api/a.py", ""), ("src/a.py", "")]),
        ["types: mypy api", "types-src: mypy src"]
    );
}
