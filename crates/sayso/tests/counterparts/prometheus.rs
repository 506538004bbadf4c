//! Prometheus's own `promtool` reads the metrics, and the alerts that the manual suggests.

use sayso_testkit::*;

fn promtool(world: &World, args: &[&str]) -> Cli {
    let program = std::env::var_os("SAYSO_TEST_PROMTOOL").expect("scripts/tools.sh sets SAYSO_TEST_PROMTOOL");
    Cli::new(world.command(program)).args(args)
}

#[test]
fn promtool_finds_no_fault_in_the_metrics_and_the_manual_names_each() {
    let settings = "[models.'anthropic/odd\"name\\']\nprice = {input = 1, output = 2}";
    let world = World::builder([calls_shell("true"), says("done")]).settings(settings).start();
    world.new_session(json!({"model": "anthropic/odd\"name\\"})).prompt("go").approve_all();
    let metrics = world.get("/metrics").text;
    assert!(metrics.contains(r#"model="anthropic/odd\"name\\""#), "{metrics}");
    promtool(&world, &["check", "metrics"]).stdin(metrics.clone()).run().ok();
    promtool(&world, &["check", "metrics"]).stdin(metrics.replace("\\\"", "\"")).run().expect(1);

    let manual = include_str!("../../../../docs/operating.md");
    let served = Vec::from_iter(metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()));
    let mut named = Vec::from_iter(manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()));
    named.retain(|name| name.starts_with("sayso_"));
    assert_eq!(served, named);

    let blocks = Vec::from_iter(manual.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()));
    world.write("token", "");
    world.write("prometheus.yml", blocks[0].replace("/etc/prometheus/sayso-token", "token"));
    world.write("rules.yml", blocks[1]);
    promtool(&world, &["check", "config", "prometheus.yml"]).run().ok();
    promtool(&world, &["check", "rules", "rules.yml"]).run().ok();
}
