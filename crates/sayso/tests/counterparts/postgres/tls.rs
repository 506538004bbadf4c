//! Each `sslmode` against a server that takes nothing but TLS.

use super::*;

const CERTIFICATES: &str = r#"
    new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1.key" -out "$1.crt" -subj "/CN=$1" "${@:2}"; }
    leaf=(-CA root.crt -CAkey root.key -addext basicConstraints=CA:FALSE)
    new root; new stranger
    new signed "${leaf[@]}" -addext subjectAltName=DNS:localhost
    new sayso "${leaf[@]}"
    new lone -addext subjectAltName=IP:127.0.0.1
"#;

/// The server has the certificate of this name, and lets in those whom `access` describes.
fn serving(certificate: &str, access: &str) -> (World, Postgres) {
    let (world, postgres) = (World::builder([says("done")]).on_postgres(false).without_daemon(), Postgres::stopped());
    let data = postgres.data().display().to_string();
    world.bash(&format!(
        "{CERTIFICATES}
         cp {certificate}.crt {data}/server.crt; cp {certificate}.key {data}/server.key; cp root.crt {data}
         printf 'local all all trust\\nhostssl all all all {access}\\n' > {data}/pg_hba.conf
         chown -R --reference {data} {data}"
    ));
    postgres.configure("ssl = on\nssl_ca_file = 'root.crt'");
    postgres.start();
    (world, postgres)
}

fn url(world: &World, postgres: &Postgres, host: &str, options: &str) -> String {
    format!("{}?{}", postgres.url().replace("127.0.0.1", host), options.replace('~', &world.ws().to_string_lossy()))
}

#[track_caller]
fn assert_connects(world: &mut World, postgres: &Postgres, host: &str, options: &str) {
    world.set_env("SAYSO_DATABASE_URL", url(world, postgres, host, options));
    world.start_daemon_with(&["--no-executor"]);
    world.post("/tokens", json!({})).ok();
    let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'sayso'";
    assert_eq!(postgres.sql(encrypted), "t", "{options}");
    world.terminate_daemon();
}

#[test]
fn each_mode_checks_what_libpq_would() {
    let (mut world, postgres) = serving("signed", "scram-sha-256");
    for (host, options) in [
        ("127.0.0.1", ""),
        ("127.0.0.1", "sslmode=require&channel_binding=require"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=~/root.crt"),
        ("localhost", "sslmode=verify-full&sslrootcert=~/root.crt"),
    ] {
        assert_connects(&mut world, &postgres, host, options);
    }
    for (host, options, words) in [
        ("127.0.0.1", "sslmode=disable", "no encryption"),
        ("127.0.0.1", "sslmode=require&sslrootcert=~/stranger.crt", "invalid peer certificate"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=~/stranger.crt", "invalid peer certificate"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=~/root.crt", "not valid for name"),
        ("localhost", "sslmode=verify-full", "invalid peer certificate"),
        ("localhost", "sslrootcert=system", "invalid peer certificate"),
    ] {
        assert_start_is_refused(&world, &url(&world, &postgres, host, options), 1, words);
    }

    world.set_env("SSL_CERT_FILE", world.ws().join("root.crt"));
    assert_connects(&mut world, &postgres, "localhost", "sslrootcert=system");
    world.remove_env("SSL_CERT_FILE");
    world.write(world.user_home().join(".postgresql/root.crt"), world.read("root.crt"));
    assert_connects(&mut world, &postgres, "localhost", "sslmode=verify-full");
}

#[test]
fn a_self_signed_server_is_its_own_root_and_can_ask_for_a_certificate() {
    let (mut world, postgres) = serving("lone", "cert");
    let options = "sslmode=verify-full&sslrootcert=~/lone.crt";
    assert_start_is_refused(&world, &url(&world, &postgres, "127.0.0.1", options), 1, "client certificate");
    assert_connects(&mut world, &postgres, "127.0.0.1", &format!("{options}&sslcert=~/sayso.crt&sslkey=~/sayso.key"));
}
