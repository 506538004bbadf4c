//! Reads a PostgreSQL URL. Nothing that this module prints or returns as an error holds the password.

use std::fmt;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::fault::cause_of;
use super::tls::Tls;

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const DEFAULT_PORT: u16 = 5432;
const UNESCAPED: &str = "an `@` in its user name or password must be written as %40";

/// Shown as `user@host:port/database`.
#[derive(Clone)]
pub struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err("it does not begin with postgres://".to_owned());
        }
        // A stray `@` would make part of the password a host's name, which errors show and DNS is asked for.
        let (credentials, rest) = url.split_at(url.find('@').map_or(0, |at| at + 1));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let is_in_query = credentials.split(['?', '&']).skip(1).any(|option| option.starts_with("password="));
        if is_in_query || rest.contains('@') || !credentials.is_empty() && place.contains(['&', '=']) {
            return Err(UNESCAPED.to_owned());
        }
        let mut tls = Tls::default();
        let others: Vec<&str> = query.split('&').filter(|option| !option.is_empty() && !tls.take(option)).collect();
        let mut config: Config =
            format!("{credentials}{place}?{}", others.join("&")).parse().map_err(|fault| cause_of(&fault))?;
        if config.get_hosts().is_empty() {
            return Err("it names no host; for a unix socket, add ?host=/var/run/postgresql".to_owned());
        }
        let patience = config.get_connect_timeout().copied().unwrap_or(CONNECT_PATIENCE);
        let name = config.get_application_name().unwrap_or("sayso").to_owned();
        let (mode, tls) = tls.connector()?;
        config.ssl_mode(mode).connect_timeout(patience).application_name(name);
        // Of several hosts, the primary is the one.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        Ok(Self { config, tls })
    }

    /// How long it may take to try every host.
    pub(super) fn patience(&self) -> Duration {
        let each = self.config.get_connect_timeout().copied().unwrap_or(CONNECT_PATIENCE);
        each.saturating_mul(self.config.get_hosts().len() as u32)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (config, ports) = (&self.config, self.config.get_ports());
        let hosts = config.get_hosts().iter().enumerate().map(|(nth, host)| {
            let port = ports.get(nth).or(ports.first()).unwrap_or(&DEFAULT_PORT);
            match host {
                Host::Tcp(name) if name.contains(':') => format!("[{name}]:{port}"),
                Host::Tcp(name) => format!("{name}:{port}"),
                Host::Unix(folder) => format!("{}:{port}", folder.display()),
            }
        });
        let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
        let database = config.get_dbname().or(config.get_user()).unwrap_or_default();
        write!(f, "{user}{}/{database}", hosts.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    fn shown(url: &str) -> String {
        Address::parse(url).map_or_else(|fault| format!("refused: {fault}"), |address| address.to_string())
    }

    #[test]
    fn an_address_is_shown_without_its_password() {
        for (url, expected) in [
            ("postgres://ada:hunter2@db/work", "ada@db:5432/work"),
            ("postgresql://ada:hunter2%40%2F@db:6000?sslmode=require\n", "ada@db:6000/ada"),
            ("postgres://ada:hunter2/?#@one,two:6000/work", "ada@one:5432,two:6000/work"),
            ("postgres://[::1]/work?user=ada&password=hunter2", "ada@[::1]:5432/work"),
            ("postgres:///work?host=/run/postgresql", "/run/postgresql:5432/work"),
        ] {
            assert_eq!(shown(url), expected);
        }
    }

    #[test]
    fn a_wrong_url_is_refused_with_its_cause_and_without_its_password() {
        for (url, cause) in [
            ("mysql://ada:hunter2@db/work", "postgres://"),
            ("host=db password=hunter2", "postgres://"),
            ("postgres://ada:x@hunter2@db/work", "%40"),
            ("postgres://db:5432/work?user=ada@corp&password=hunter2", "%40"),
            ("postgres://db/work?user=ada&password=x@hunter2", "%40"),
            ("postgres://ada:hunter2/work", "port"),
            ("postgres://ada:hunter2@/work", "no host"),
            ("postgres://ada:hunter2@db/work?colour=red", "colour"),
            ("postgres://ada:hunter2@db/work?sslmode=yes", "verify-full"),
            ("postgres://ada:hunter2@db/work?sslmode=verify-ca&sslrootcert=/no/such.pem", "/no/such.pem"),
            ("postgres://ada:hunter2@db/work?sslmode=require&sslrootcert=system", "verify-full"),
            ("postgres://ada:hunter2@db/work?sslcert=/my.pem", "sslkey"),
        ] {
            let shown = shown(url);
            assert!(shown.starts_with("refused") && shown.contains(cause) && !shown.contains("hunter2"), "{shown}");
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_password_arrives_whole_if_escaped_and_is_never_shown_even_if_not(
            parts in vec(select(&["@", ":", "/", "?", "#", "%", "=", ",", "[", " ", "é", "hunter2"]), 0..4),
            form in select(&[
                "postgres://ada:PW@db/work?sslmode=disable", "postgres://db:1/work?sslmode=disable&password=PW",
            ]),
        ) {
            let password = format!("hunter2{}hunter2", parts.concat());
            let escaped: String = password.bytes().map(|byte| format!("%{byte:02X}")).collect();
            let address = Address::parse(&form.replace("PW", &escaped)).unwrap();
            prop_assert_eq!(address.config.get_password(), Some(password.as_bytes()));
            let shown = shown(&form.replace("PW", &password));
            prop_assert!(!shown.contains("hunter2"), "{}", shown);
        }
    }
}
