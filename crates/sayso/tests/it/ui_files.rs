//! The web UI's files are served to anyone, guarded by headers, and found under any path prefix.

use sayso_testkit::*;

fn world_serving(script: &str) -> World {
    let mut world = World::builder([says("ok")]).without_daemon();
    world.write("../out/dist/index.html", "<!doctype html>");
    world.write("../out/dist/assets/app.js", script);
    world.write("../out/beside", "not for the web");
    world.set_env("SAYSO_WEB_DIST", world.out().join("dist"));
    world.start_daemon();
    world
}

#[test]
fn the_root_leads_to_a_guarded_page_by_a_relative_address() {
    let world = world_serving("");
    let anyone = world.without_token();
    for path in ["/", "/ui"] {
        let reply = anyone.get(path);
        assert_eq!((reply.status, reply.headers.get("location")), (307, Some("ui/")));
    }
    let page = anyone.get("/ui/");
    assert_eq!((&*page.text, page.headers.get("content-type")), ("<!doctype html>", Some("text/html; charset=utf-8")));
    let policy = page.headers.get("content-security-policy").unwrap();
    assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
    assert!(!policy.contains("unsafe"), "{policy}");
    for path in ["/ui/missing.js", "/ui/../beside", "/ui/%2e%2e/beside", "/ui/assets/"] {
        anyone.get(path).expect(404);
    }
    anyone.post("/ui/", json!({})).expect(405);
}

#[test]
fn a_file_is_compressed_if_that_is_wanted_and_not_sent_twice() {
    let script = "console.log(1);\n".repeat(100);
    let world = world_serving(&script);
    let get = |name, value: &str| world.call("GET", "/ui/assets/app.js").header(name, value).send();
    let packed = get("accept-encoding", "br, gzip;q=0.5");
    assert_eq!(packed.headers.get("content-encoding"), Some("gzip"));
    world.write("app.js.gz", &packed.bytes);
    assert_eq!(world.bash("gzip -dc app.js.gz"), script);
    assert_eq!(get("accept-encoding", "gzip;q=0").text, script);

    let etag = packed.headers.get("etag").unwrap();
    assert_eq!(get("if-none-match", etag).status, 304);
    world.write("../out/dist/assets/app.js", "changed");
    assert_eq!(get("if-none-match", etag).text, "changed");
}
