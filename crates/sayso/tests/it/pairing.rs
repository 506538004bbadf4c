//! A code signs one device in, with no more rights than whoever made it, and for no longer.

use std::thread;

use sayso_testkit::*;

use crate::notifications::number_from;

fn code_from(pairer: &Client, wish: Value) -> String {
    text(&pairer.post("/pairings", wish).expect(201)["code"]).to_owned()
}

fn redeem(world: &World, code: &str) -> Response {
    world.without_token().post("/pair", json!({"code": code, "name": "phone"}))
}

/// A device's client, and the path of its token.
pub fn device_of(world: &World, pairer: &Client, wish: Value) -> (Client, String) {
    let token = redeem(world, &code_from(pairer, wish)).expect(201);
    (world.with_token(text(&token["token"])), format!("/tokens/{}", text(&token["token_id"])))
}

#[test]
fn a_code_outlives_the_daemon_is_stored_nowhere_and_works_once() {
    let mut world = World::builder([]).settings("[server]\npublic_url = 'https://box.example.net/sayso'").start();
    let pairing = world.post("/pairings", json!({"next": "#/sessions/a b"})).expect(201);
    let code = text(&pairing["code"]);
    assert_eq!(pairing["url"], format!("https://box.example.net/sayso/ui/#pair={code}&next=%2Fsessions%2Fa+b"));
    let holders =
        world.command("grep").args(["-rlF", "-e", code, "-e", &code.replace('-', "")]).arg(world.home()).output();
    assert_eq!(holders.unwrap().status.code(), Some(1));

    world.kill_and_restart_daemon();
    let typed = code.to_lowercase().replace('-', " ").replace('0', "o").replace('1', "l");
    let mut replies: Vec<Response> = thread::scope(|scope| {
        let racers: Vec<_> = (0..8).map(|_| scope.spawn(|| redeem(&world, &typed))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    replies.sort_by_key(|reply| reply.status);
    assert_eq!(replies.iter().map(|reply| reply.status).collect::<Vec<_>>(), [&[201][..], &[401; 7]].concat());
    let caller = world.with_token(text(&replies[0].json["token"])).get("/whoami").ok();
    assert_eq!((&caller["owner"], &caller["role"]), (&json!("local"), &json!("admin")));
    let [listed] = &world.list("/tokens", "tokens")[..] else { panic!("not one token") };
    assert_eq!((&listed["paired"], &listed["name"]), (&json!(true), &json!("phone")));
}

#[test]
fn an_expired_code_is_refused() {
    let mut world = World::with_model([]);
    let code = code_from(&world, json!({}));
    world.terminate_daemon();
    number_from(&world, "UPDATE pairings SET expires_at = expires_at - 600000 RETURNING expires_at");
    world.start_daemon();
    assert_eq!(redeem(&world, &code).expect(401)["error"]["code"], "bad_code");
}

#[test]
fn a_device_gets_at_most_its_pairers_role() {
    let world = World::with_model([]);
    let roles = ["admin", "member", "approver", "viewer"];
    for own in roles {
        let pairer = world.as_caller("ada", own);
        for wished in roles {
            let is_allowed = own == "admin" || wished == own || wished == "viewer";
            pairer.post("/pairings", json!({"role": wished})).expect(if is_allowed { 201 } else { 403 });
        }
        let caller = device_of(&world, &pairer, json!({})).0.get("/whoami").ok();
        assert_eq!((&caller["owner"], &caller["role"]), (&json!("ada"), &json!(own)));
    }
    for wish in [json!({"role": "executor"}), json!({"name": "a\nb"}), json!({"next": "https://example.net"})] {
        world.post("/pairings", wish).expect(422);
    }
    world.without_token().post("/pair", json!({"code": "0".repeat(5000)})).expect(413);
}

#[test]
fn devices_end_with_the_token_that_they_go_back_to() {
    let world = World::with_model([]);
    let made = world.post("/tokens", json!({"owner": "ada", "expires_at": "2999-01-01T00:00:00Z"})).ok();
    let member = world.with_token(text(&made["token"]));
    let (laptop, laptops_token) = device_of(&world, &member, json!({}));
    let (phone, _) = device_of(&world, &laptop, json!({"role": "viewer"}));
    assert_eq!(phone.get("/whoami").ok()["expires_at"], made["expires_at"]);
    let unused = code_from(&laptop, json!({}));
    laptop.delete(&laptops_token).ok();
    redeem(&world, &unused).expect(401);

    let mut feed = phone.stream("/events");
    world.delete(&format!("/tokens/{}", text(&made["token_id"]))).ok();
    feed.read_to_end();
    phone.get("/whoami").expect(401);
}

#[test]
fn replacing_the_local_token_ends_its_devices_and_codes() {
    let mut world = World::with_model([]);
    let (laptop, _) = device_of(&world, &world, json!({}));
    let (phone, _) = device_of(&world, &laptop, json!({}));
    let (members, _) = device_of(&world, &world.as_caller("local", "member"), json!({}));
    let codes = [code_from(&world, json!({})), code_from(&laptop, json!({}))];
    world.restart_daemon();
    laptop.get("/whoami").ok();

    std::fs::remove_file(world.home().join("token")).unwrap();
    world.restart_daemon();
    assert_eq!([&laptop, &phone, &members].map(|device| device.get("/whoami").status), [401, 401, 200]);
    assert_eq!(codes.map(|code| redeem(&world, &code).status), [401; 2]);

    let (next, _) = device_of(&world, &world, json!({}));
    world.restart_daemon();
    next.get("/whoami").ok();
}

#[test]
fn another_home_on_the_same_database_replaces_no_local_token() {
    let mut world = World::with_model([]);
    let (phone, _) = device_of(&world, &world, json!({}));
    world.terminate_daemon();
    world.bash("rm ../state/token ../state/id");
    world.start_daemon_with(&["--no-executor"]);
    phone.get("/whoami").ok();
}

#[test]
fn replacing_the_admin_token_ends_its_devices_and_leaving_it_out_does_not() {
    let mut world = World::builder([]).env("SAYSO_ADMIN_TOKEN", "first").start();
    let admin = world.with_token("first");
    let [(admins, _), (locals, _)] = [&admin, &*world].map(|pairer| device_of(&world, pairer, json!({})));
    let code = code_from(&admin, json!({}));
    world.restart_daemon();
    world.remove_env("SAYSO_ADMIN_TOKEN");
    world.restart_daemon();
    admins.get("/whoami").ok();

    world.set_env("SAYSO_ADMIN_TOKEN", "second");
    world.restart_daemon();
    assert_eq!([&admins, &locals].map(|device| device.get("/whoami").status), [401, 200]);
    redeem(&world, &code).expect(401);
}

#[test]
fn a_member_manages_their_own_devices_and_any_device_signs_itself_out() {
    let world = World::with_model([]);
    let (ours, theirs) = (world.as_caller("ours", "member"), world.as_caller("theirs", "member"));
    let (_, admins) = device_of(&world, &world.as_caller("ours", "admin"), json!({}));
    let [(first, first_token), (_, second_token)] =
        [(); 2].map(|()| device_of(&world, &ours, json!({"role": "viewer"})));
    assert_eq!([&ours, &theirs].map(|member| member.list("/tokens", "tokens").len()), [2, 0]);
    theirs.delete(&second_token).expect(404);
    ours.delete(&admins).expect(404);
    first.delete(&second_token).expect(403);
    first.delete(&first_token).ok();
    ours.delete(&second_token).ok();
    assert!(ours.list("/tokens", "tokens").is_empty());
}

#[test]
fn wrong_codes_are_cut_off_and_right_ones_are_not_counted() {
    let world = World::with_model([]);
    for _ in 0..21 {
        device_of(&world, &world, json!({}));
    }
    let code = code_from(&world, json!({}));
    let statuses: Vec<u16> = (0..21).map(|_| redeem(&world, "wrong").status).collect();
    assert_eq!(statuses, [&[401; 20][..], &[429]].concat());
    redeem(&world, &code).expect(429);
}

#[test]
fn open_hands_the_browser_a_link_that_signs_it_in() {
    let world =
        World::builder([calls_shell("ls")]).settings("[server]\npublic_url = 'https://box.example.net'").start();
    let id = world.prompt("go").wait_for_request()["interaction_id"].clone();
    world.write("../out/browser", "printf %s \"$1\" > opened");
    world.cli(&["open", &text(&id)[..8]]).env("BROWSER", "bash ../out/browser").run().ok();
    let opened = world.read("opened");
    let (code, next) = opened.strip_prefix(&format!("{}/ui/#pair=", world.url())).unwrap().split_once('&').unwrap();
    assert_eq!(next, format!("next=%2Finteractions%2F{}", text(&id)));
    redeem(&world, code).expect(201);

    let ran = world.cli(&["open"]).env("BROWSER", "false").run();
    assert!(ran.stderr.contains("open that link yourself") && ran.ok().starts_with(&world.url()));
}

#[test]
fn pair_draws_a_code_only_if_a_phone_could_follow_it() {
    let world = World::with_model([]);
    let told = world.cli(&["pair"]).run().ok();
    assert!(told.contains("public_url") && told.contains("0.0.0.0:") && !told.contains('█'), "{told}");
    assert_eq!(world.cli(&["pair", "--json"]).run().json()["reachable"], false);

    world.write_settings("[server]\npublic_url = 'https://box.example.net/'");
    let told = world.cli(&["pair", "--role", "approver", "--name", "mine"]).run().ok();
    assert!(told.contains('█'), "{told}");
    let code = told.split_once("https://box.example.net/ui/#pair=").unwrap().1.lines().next().unwrap();
    let token = redeem(&world, code).expect(201);
    assert_eq!((&token["role"], &token["name"]), (&json!("approver"), &json!("mine")));
}
