//! A real Prometheus scrapes the daemon, with the settings and the alerts that the manual gives.

use sayso_testkit::*;

const MANUAL: &str = include_str!("../../../../docs/operating.md");
const MODEL: &str = r#"anthropic/odd"name\"#;

fn start_prometheus(world: &World, port: &Port) -> Running {
    let blocks = Vec::from_iter(MANUAL.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()));
    let scrape = blocks[0].replace("/etc/prometheus/sayso-token", "token");
    let scrape = scrape.replace(r#""node1.lan:7297", "node2.lan:7297""#, &format!("\"{}\"", world.address()));
    assert!(!scrape.contains(".lan"), "{scrape}");
    let often = "global: {scrape_interval: 2s, evaluation_interval: 1s}\nrule_files: [rules.yml]";
    world.write("../out/prometheus.yml", format!("{often}\n{scrape}"));
    world.write("../out/rules.yml", blocks[1].replace("4 * 3600", "0"));
    world.write("../out/token", world.as_caller("prometheus", "monitor").token());
    let program = std::env::var_os("SAYSO_TEST_PROMETHEUS").expect("scripts/tools.sh sets SAYSO_TEST_PROMETHEUS");
    Cli::new(world.command(program))
        .args([format!("--web.listen-address={}", port.address)])
        .in_folder(world.out())
        .spawn()
}

#[test]
fn prometheus_reads_every_metric_that_the_manual_names_and_raises_its_alert() {
    let settings = format!("[models.'{MODEL}']\nprice = {{input = 1, output = 2}}");
    let world = World::builder([calls_shell("true"), says("done")]).settings(&settings).start();
    world.new_session(json!({"model": MODEL})).prompt("go").approve_all();
    world.prompt("go").wait_for_request();
    let port = Port::reserve();
    let _prometheus = start_prometheus(&world, &port);
    let ask = |path: &str| {
        let reply = Client::at(port.address).call("GET", &format!("/api/v1/{path}")).try_send();
        reply.map_or(Value::Null, |reply| reply.json["data"].clone())
    };

    wait_until("the alert", || ask("alerts")["alerts"][0]["labels"]["alertname"] == "SaysoRequestUnanswered");
    assert!(ask("label/model/values").as_array().unwrap().contains(&MODEL.into()));
    let mut read = Vec::from_iter(ask("metadata").as_object().unwrap().keys().cloned());
    let mut named = Vec::from_iter(MANUAL.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()));
    named.retain(|name| name.starts_with("sayso_"));
    read.sort();
    named.sort_unstable();
    assert_eq!(read, named);
}
