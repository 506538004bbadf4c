//! What a project tells the model: `AGENTS.md` and skills.

use std::path::Path;

use sayso_testkit::*;

use crate::mcp::warnings;

fn write_skill(world: &World, shelf: impl AsRef<Path>, name: &str, description: &str) {
    let skill = format!("---\nname: {name}\ndescription: {description}\n---\nHow to do {name}.\n");
    world.write(shelf.as_ref().join(name).join("SKILL.md"), skill);
}

fn names(client: &Client, query: &str) -> Vec<String> {
    let listed = client.get(&format!("/skills?{query}")).ok();
    listed["skills"].as_array().unwrap().iter().map(|skill| text(&skill["name"]).to_owned()).collect()
}

fn all_told(world: &World) -> String {
    world.model.last_request().body.to_string()
}

#[test]
fn instructions_come_from_the_top_down_and_nested_ones_when_they_are_reached() {
    let reads = |path| calls("read_file", json!({"path": path}));
    let world = World::with_model([reads("deep/er/a"), reads("deep/er/a"), says("done")]);
    world.write(world.home().join("AGENTS.md"), "rule of mine");
    world.write("../AGENTS.md", "unused: above the repository");
    world.write("AGENTS.md", "rule of the top");
    world.write("CLAUDE.md", "unused: beside AGENTS.md");
    world.write("part/CLAUDE.md", "\u{feff}rule of the part\r\n");
    world.write("part/deep/AGENTS.md", format!("rule of the deep: {MODEL_KEY}"));
    world.write("part/other/AGENTS.md", "unused: never reached");
    world.write("part/deep/er/a", "a");
    world.new_session(json!({"repo_path": world.ws().join("part")})).prompt("go").wait_for_answer();

    let told = all_told(&world);
    let rules: Vec<&str> = told.split("rule of ").skip(1).map(|rest| &rest[..7]).collect();
    assert_eq!((&rules[0][..4], &rules[1..]), ("mine", &["the top", "the par", "the dee"][..]));
    assert!(!told.contains(MODEL_KEY));
    assert!(!told.contains("unused:") && !world.model.requests()[0].body.to_string().contains("the deep"));
}

#[test]
fn instructions_that_are_too_long_or_lead_elsewhere_are_named() {
    let world = World::with_model([says("done")]);
    world.write("../out/notes.md", "not for the model");
    world.write(".env", "not for the model");
    world.write("docs/rules.md", "linked rules");
    for (make, told, warned) in [
        ("ln -s docs/rules.md AGENTS.md", "linked rules", ""),
        ("ln -s ../out/notes.md AGENTS.md", "", "AGENTS.md is left out: it is a link that leads out of the project"),
        ("ln -s .env AGENTS.md", "", "not Markdown or text"),
        ("mkfifo AGENTS.md", "", "not a regular file"),
        ("seq 40000 > AGENTS.md", "The file goes on", "AGENTS.md is too long"),
    ] {
        world.bash(&format!("rm -f AGENTS.md; {make}"));
        let session = world.new_session(json!({}));
        session.prompt("go").wait_for_answer();
        assert!(all_told(&world).contains(told) && !all_told(&world).contains("not for the model"), "{make}");
        assert!(warnings(&session).contains(warned), "{make}: {}", warnings(&session));
    }
}

#[test]
fn a_skill_is_listed_then_loaded_and_a_broken_one_is_named_with_its_line() {
    let loads = |file: Option<&str>| calls("skill", json!({"name": "release", "file": file}));
    let world = World::with_model([
        loads(None).calls("skill", json!({"name": "nope"})),
        loads(Some("notes/steps.md")),
        loads(Some("../../../.env")),
        loads(Some("link.md")),
        says("done"),
    ]);
    write_skill(&world, ".agents/skills", "release", "Cuts a release.");
    write_skill(&world, ".claude/skills", "release", "Outranked.");
    write_skill(&world, ".claude/skills", "broken", "[a, b]");
    world.write(".agents/skills/release/notes/steps.md", "Tag it.");
    world.write(".env", "not for the model");
    world.bash("ln -s ../../../.env .agents/skills/release/link.md");
    let turn = world.prompt("go");
    turn.wait_for_answer();

    let first = world.model.requests()[0].system();
    assert!(
        first.contains("Cuts a release.") && !first.contains("Outranked") && !first.contains("How to do"),
        "{first}"
    );
    let results = world.model.last_request().tool_results();
    assert!(results[0].starts_with("How to do release.") && results[0].contains("notes/steps.md"), "{results:?}");
    assert!(results[1].contains("The skills here: release."), "{results:?}");
    assert_eq!(results[2], "Tag it.");
    assert!(results[3..].iter().all(|result| result.contains("outside the skill's folder")), "{results:?}");
    assert!(warnings(&turn.session).starts_with(".claude/skills/broken/SKILL.md:3: bad YAML"));
}

#[test]
fn what_is_personal_is_not_for_members() {
    let world = World::with_model([calls("skill", json!({"name": "mine"})), says("done")]);
    write_skill(&world, world.user_home().join(".claude/skills"), "mine", "A personal skill.");
    world.write(world.home().join("AGENTS.md"), "A personal rule.");
    world.prompt("go").wait_for_answer();
    assert!(["How to do mine.", "A personal rule."].iter().all(|text| all_told(&world).contains(text)));

    let member = world.as_caller("ada", "member");
    let session = member.create_session(json!({}));
    session.prompt("go").wait_for_answer();
    assert!(!["How to do mine.", "A personal"].iter().any(|text| all_told(&world).contains(text)));
    assert!(names(&member, &format!("session_id={}", session.id)).is_empty());
    member.get(&format!("/skills?repo_path={}", world.user_home().display())).expect(403);
    member.get(&format!("/skills?session_id={}", world.session().id)).expect(404);
}

#[test]
fn whoever_has_listed_skills_is_told_when_they_change() {
    let world = World::with_model([]);
    let member = world.as_caller("ada", "member");
    let (mut feed, mut others_feed) = (world.stream("/events"), member.stream("/events"));
    let query = format!("repo_path={}", world.ws().display());
    assert!(names(&world, &query).is_empty());

    write_skill(&world, "../out", "new", "New.");
    world.bash("mkdir -p .sayso/skills; mv ../out/new .sayso/skills");
    assert_eq!(feed.wait_for("skills_changed")["workspace_path"], json!(world.ws()));
    assert_eq!(names(&world, &query), ["new"]);
    world.bash("rm -r .sayso");
    feed.wait_for("skills_changed");
    assert!(names(&world, &query).is_empty());

    member.create_session(json!({}));
    assert!(others_feed.read_through("session_changed").iter().all(|item| item["type"] != "skills_changed"));
}
