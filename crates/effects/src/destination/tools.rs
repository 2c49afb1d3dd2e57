//! How each tool is told where to go.

use shell::{Args, Command};
use text::listed;

use crate::patterns;

/// Lists of names are space-separated.
pub struct Tool {
    programs: &'static str,
    /// Options whose value names the destination.
    pub options: &'static str,
    /// Its other options that take a value.
    valued: &'static str,
    /// Variables whose value names the destination.
    pub variables: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A client whose first operand is a database or its URL.
    Database,
    /// A client whose operands are commands for the server.
    Store,
    /// Its first operand is a host.
    Login,
    Containers,
    Cluster,
    /// A provider's tool. A test account there still holds what no undo brings back.
    Cloud,
    /// It hands the settings of an environment to another program.
    Launcher,
    /// Any other program. It finds its database in the usual variables.
    Application,
}

const fn tool(
    kind: Kind,
    programs: &'static str,
    options: &'static str,
    valued: &'static str,
    variables: &'static str,
) -> Tool {
    Tool { programs, options, valued, variables, kind }
}

use Kind::{Application, Cloud, Cluster, Containers, Database, Launcher, Login, Store};

/// (kind, programs, options that name the destination, other valued options, variables)
#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    tool(Database, "psql pgcli dropdb createdb usql", "h host d dbname",
        "c command f file o output L log-file U username p port v set variable P pset F R T \
         template O owner E encoding maintenance-db", "PGHOST PGDATABASE PGSERVICE"),
    tool(Store, "pg_restore", "h host d dbname", "U username p port f file t table n schema j",
        "PGHOST PGDATABASE PGSERVICE"),
    tool(Database, "mysql mariadb mycli", "h host D database login-path",
        "e execute u user P port S socket tee", "MYSQL_HOST"),
    tool(Store, "mysqladmin", "h host login-path", "u user P port S socket", "MYSQL_HOST"),
    tool(Database, "mongo mongosh", "host", "eval u username p password port f file \
        authenticationDatabase", ""),
    tool(Store, "mongorestore mongoimport", "h host uri d db", "u p port c collection", ""),
    tool(Store, "redis-cli valkey-cli", "h u", "p n a user pass pattern", ""),
    tool(Store, "sqlcmd", "S d", "Q q U P i o", ""),
    tool(Store, "clickhouse clickhouse-client cockroach snowsql", "h host d database url",
        "q query e execute u user port", ""),
    tool(Login, "ssh cqlsh", "", "b c D E e F I i J L l m O o p Q R S W w u", ""),
    tool(Login, "ansible ansible-playbook", "i inventory l limit", "a m u e", ""),
    tool(Containers, "docker podman nerdctl docker-compose podman-compose",
        "context H host project-name",
        "c p f file name e env env-file v volume mount publish u user w workdir network t time \
         profile label filter driver platform", "DOCKER_HOST DOCKER_CONTEXT COMPOSE_PROJECT_NAME"),
    tool(Cluster, "kubectl oc helm helmfile flux", "context kube-context n namespace kubeconfig \
        cluster", "f filename values l selector o output c container set image", "KUBECONFIG"),
    tool(Cluster, "kind k3d minikube", "name n p profile", "config image", ""),
    tool(Cloud, "aws gcloud gsutil az s3cmd mc rclone terraform tofu pulumi cdk serverless sls \
        heroku fly flyctl vercel netlify wrangler firebase supabase doctl eb nomad vault turso bq",
        "profile project g resource-group subscription a app remote stack stage env environment \
         cluster service name chdir var-file db-instance-identifier function-name db-url \
         auto-scaling-group-name bucket table-name", "endpoint-url region exclude include command",
        "AWS_PROFILE CLOUDSDK_CORE_PROJECT TF_WORKSPACE HEROKU_APP FLY_APP VAULT_ADDR"),
    tool(Launcher, "dotenv dotenvx env-cmd doppler infisical railway op", "e f c config env \
        environment env-file", "", ""),
    tool(Application, "rails rake", "e environment", "", "RAILS_ENV RACK_ENV"),
    tool(Application, "mix", "", "", "MIX_ENV"),
    tool(Application, "artisan console", "env", "", "APP_ENV"),
    tool(Application, "manage.py django-admin", "settings database", "", "DJANGO_SETTINGS_MODULE"),
    tool(Application, "sequelize sequelize-cli knex", "env url connection", "", "NODE_ENV"),
    tool(Application, "prisma", "url shadow-database-url", "from-url to-url", ""),
    // Their `--env` and `--mode` choose how the code is built, and no database.
    tool(Application, "jest vitest npm pnpm yarn bun npx cypress", "env-file", "", ""),
];

const ANY_OTHER: Tool = tool(
    Application,
    "",
    "url database-url db-url dsn database db host env environment stage env-file envfile",
    "",
    "",
);

impl Tool {
    pub fn of(command: &Command) -> &'static Self {
        let program = patterns::tool(command).0;
        TOOLS.iter().find(|tool| listed(tool.programs, program)).unwrap_or(&ANY_OTHER)
    }

    /// What follows `--` is another program's.
    pub fn args<'a>(&self, command: &'a Command) -> Args<'a> {
        let mut words = command.args();
        if self.kind != Application {
            words = words.split(|word| word == "--").next().unwrap_or_default();
        }
        let valued = format!("{} {}", self.options, self.valued);
        let is_mysql = self.variables == "MYSQL_HOST";
        let mut args = Args::default();
        // In `-pSECRET`, MySQL's password is no row of options.
        for piece in words.split(|word| is_mysql && word.starts_with("-p")) {
            let more = Args::parse(piece, &valued);
            args.options.extend(more.options);
            args.operands.extend(more.operands);
        }
        args
    }
}
