//! Several daemons on one PostgreSQL, behind the nginx of docs/deploy.md. It needs both programs on `PATH`.

use std::ops::Deref;
use std::path::PathBuf;
use std::{fs, thread};

use crate::{Cli, Client, Port, Postgres, Running, Signal, World, WorldBuilder, wait_for, wait_until};

const ADMIN_TOKEN: &str = "the-admin-token-of-this-test";
const GUIDE: &str = include_str!("../../../docs/deploy.md");

/// Derefs to an admin's [`Client`] of the proxy. Its nodes have no executor of their own.
pub struct Cluster {
    nodes: Vec<Node>,
    executors: Vec<Running>,
    nginx: Option<Running>,
    proxy: Port,
    client: Client,
    pub postgres: Postgres,
    /// Gives the model, the folders and the environment, and runs no daemon.
    pub world: World,
}

struct Node {
    port: Port,
    process: Option<Running>,
    earlier_logs: String,
}

impl Cluster {
    #[track_caller]
    pub fn start(world: WorldBuilder, nodes: usize) -> Self {
        let mut cluster = Self::prepare(world, nodes);
        (0..nodes).for_each(|node| cluster.start_node(node));
        cluster
    }

    /// PostgreSQL and nginx run, and no node yet.
    #[track_caller]
    pub fn prepare(world: WorldBuilder, nodes: usize) -> Self {
        Self::prepare_on(Postgres::launch(), world, nodes)
    }

    /// With commits that wait for the disk, as a benchmark needs.
    #[track_caller]
    pub fn start_durable(world: WorldBuilder, nodes: usize) -> Self {
        let postgres = Postgres::stopped();
        postgres.configure("fsync = on\nshared_buffers = 128MB");
        postgres.start();
        let mut cluster = Self::prepare_on(postgres, world, nodes);
        (0..nodes).for_each(|node| cluster.start_node(node));
        cluster
    }

    #[track_caller]
    fn prepare_on(postgres: Postgres, world: WorldBuilder, nodes: usize) -> Self {
        let proxy = Port::reserve();
        let node = |_| Node { port: Port::reserve(), process: None, earlier_logs: String::new() };
        let mut cluster = Self {
            nodes: (0..nodes).map(node).collect(),
            executors: Vec::new(),
            nginx: None,
            client: Client::at(proxy.address).with_token(ADMIN_TOKEN),
            proxy,
            postgres,
            world: world.without_daemon(),
        };
        cluster.start_nginx();
        cluster
    }

    /// An admin's client of one node.
    pub fn node(&self, node: usize) -> Client {
        Client::at(self.nodes[node].port.address).with_token(ADMIN_TOKEN)
    }

    #[track_caller]
    pub fn start_node(&mut self, node: usize) {
        self.start_node_with(node, |serve| serve.args(["--no-executor"]));
    }

    /// Waits until it is ready.
    #[track_caller]
    pub fn start_node_with(&mut self, node: usize, adjust: impl FnOnce(Cli) -> Cli) {
        self.kill(node);
        let (home, client) = (self.home(node), self.node(node));
        fs::create_dir_all(&home).unwrap();
        fs::copy(self.world.home().join("config.toml"), home.join("config.toml")).unwrap();
        let serve = self.world.cli(&["serve", "--listen", &client.address().to_string()]).env("SAYSO_HOME", home);
        let serve = serve.env("SAYSO_DATABASE_URL", self.postgres.url()).env("SAYSO_ADMIN_TOKEN", ADMIN_TOKEN);
        let process = self.nodes[node].process.insert(adjust(serve).spawn());
        wait_until("a node to be ready", || {
            assert!(!process.has_exited(), "the node has ended");
            client.is_ready()
        });
    }

    /// The node's `SAYSO_HOME`.
    pub fn home(&self, node: usize) -> PathBuf {
        self.world.root().join(format!("node-{node}"))
    }

    /// `kill -9`.
    pub fn kill(&mut self, node: usize) {
        let Node { process, earlier_logs, .. } = &mut self.nodes[node];
        earlier_logs.extend(process.take().map(|process| process.stderr() + "(killed)\n"));
    }

    /// SIGTERM, after which it must exit with 0.
    #[track_caller]
    pub fn terminate(&mut self, node: usize) {
        self.signal(node, Signal::TERM);
        let Node { process, earlier_logs, .. } = &mut self.nodes[node];
        earlier_logs.extend(process.take().map(|process| process.wait().expect(0).stderr));
    }

    #[track_caller]
    pub fn signal(&self, node: usize, signal: Signal) {
        self.nodes[node].process.as_ref().expect("the node does not run").signal(signal);
    }

    #[track_caller]
    pub fn pid(&self, node: usize) -> u32 {
        self.nodes[node].process.as_ref().expect("the node does not run").pid()
    }

    pub fn log(&self, node: usize) -> String {
        let Node { process, earlier_logs, .. } = &self.nodes[node];
        earlier_logs.clone() + &process.as_ref().map(Running::stderr).unwrap_or_default()
    }

    /// Attaches an executor through the proxy.
    #[track_caller]
    pub fn lend(&mut self, name: &str) {
        self.lend_through(name, &[self.url()]);
    }

    /// Attaches an executor that tries these in order.
    #[track_caller]
    pub fn lend_through(&mut self, name: &str, urls: &[String]) {
        let cli = self.world.executor_cli(name, &self.executor_token());
        self.executors.push(cli.args(urls.iter().flat_map(|url| ["--url", url])).spawn());
        self.wait_for_executor(name, "online");
    }

    /// The executor that was lent last. It runs until it is dropped.
    pub fn take_executor(&mut self) -> Running {
        self.executors.pop().expect("no executor has been lent")
    }

    /// Waits until the executor is attached to a node other than `except`, by the database's word, and gives that node.
    #[track_caller]
    pub fn wait_for_holder(&self, executor: &str, except: Option<usize>) -> usize {
        let query = format!(
            "SELECT url FROM holders JOIN nodes ON id = node
             WHERE executor = '{executor}' AND presence IS NOT NULL AND alive_until > now()"
        );
        wait_for(&format!("a node to take {executor}"), || {
            let url = self.postgres.sql(&query);
            (0..self.nodes.len()).find(|node| self.node(*node).url() == url && Some(*node) != except)
        })
    }

    fn start_nginx(&mut self) {
        let folder = self.world.root().join("nginx");
        self.world.write(folder.join("nginx.conf"), self.nginx_settings());
        let nginx = Cli::new(self.world.command("nginx")).args(["-e", "stderr", "-c", "nginx.conf", "-p"]);
        let nginx = self.nginx.insert(nginx.args([folder]).spawn());
        wait_until("nginx to listen", || {
            assert!(!nginx.has_exited(), "{}", nginx.stderr());
            self.client.call("GET", "/healthz").try_send().is_ok()
        });
    }

    /// The guide's own, with this cluster's addresses and without TLS.
    fn nginx_settings(&self) -> String {
        let example = GUIDE.split("```nginx\n").nth(1).and_then(|rest| rest.split("```").next());
        let mut nodes = self.nodes.iter().map(|node| node.port.address);
        let adapt = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["server", address, ..] if address != "{" => Some(line.replace(address, &nodes.next()?.to_string())),
            ["listen", ..] => Some(format!("listen {};", self.proxy.address)),
            [name, ..] if name.starts_with("ssl_") => None,
            _ => Some(line.to_owned()),
        };
        let site: Vec<String> = example.expect("the guide has no nginx settings").lines().filter_map(adapt).collect();
        let folders =
            ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"].map(|kind| format!("{kind}_temp_path temp;"));
        format!(
            "daemon off; master_process off; pid nginx.pid; user root; error_log stderr crit;
             events {{ worker_connections 1000; }}
             http {{ access_log off; {}\n{}\n}}",
            folders.join(" "),
            site.join("\n")
        )
    }
}

impl Client {
    pub fn is_ready(&self) -> bool {
        self.call("GET", "/readyz").try_send().is_ok_and(|reply| reply.status == 200)
    }
}

impl Deref for Cluster {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if thread::panicking() {
            (0..self.nodes.len()).for_each(|node| eprintln!("--- node {node}\n{}", self.log(node)));
            self.executors.iter().for_each(|executor| eprintln!("--- executor\n{}", executor.stderr()));
        }
    }
}
