//! The engine on real folders, with bash in the place of a call.

use std::process::Command;

use sayso_core::api::Problem;
use sayso_core::operation::snapshot::{AsOf, Revert};
use sayso_core::protocol::CallRef;

use super::calls::{Extent, after, before};
use super::limits::{CHANGE_DAYS, DAY_SECONDS};
use super::node::{Kind, hash_of};
use super::site::Site;
use super::store::journal::State;
use super::store::marks::Role;
use super::swap::{self, Swap};
use super::{Snapshots, revert, upload};
use crate::tools::scratch::Scratch;

const GIT: &str = "git -c user.name=a -c user.email=a@example.com -c init.defaultBranch=main";
const EXACT_TREE: &str = "find . -path ./.git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} \\; | sort";

struct Bench {
    scratch: Scratch,
    snapshots: Snapshots,
}

impl Bench {
    fn after(script: &str) -> Self {
        let bench = Self { scratch: Scratch::new(), snapshots: Snapshots::default() };
        bench.bash(&format!("rm -r .git; {script}"));
        bench
    }

    #[track_caller]
    fn bash(&self, script: &str) -> String {
        let mut bash = Command::new("bash");
        bash.env("HOME", self.scratch.path("../out")).env("LC_ALL", "C").current_dir(self.scratch.path("."));
        let ran = bash.args(["-ec", script]).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        ran.stdout.escape_ascii().to_string().replace("\\n", "\n")
    }

    fn site(&self) -> Site<'_> {
        Site::new(&self.snapshots, &self.scratch.state, &self.scratch.place)
    }

    /// The first letter of a call's id is its session's.
    fn open(&self, id: &str, extent: &Extent) -> Result<bool, Problem> {
        self.snapshots.running().insert(id.into());
        Ok(before(&self.site(), &CallRef { session_id: id[..1].into(), tool_call_id: id.into() }, extent)?)
    }

    fn close(&self, id: &str) {
        after(&self.site(), &id.into()).unwrap();
        self.snapshots.running().remove(&id.into());
    }

    fn call(&self, id: &str, script: &str) {
        self.open(id, &Extent::Anything).unwrap();
        self.bash(script);
        self.close(id);
    }

    fn write(&self, id: &str, path: &str, content: &str) {
        self.open(id, &Extent::Files(vec![path.to_owned()])).unwrap();
        self.scratch.write(path, content);
        self.close(id);
    }

    fn revert(&self, id: &str, changes: &[&str], force: bool, dry_run: bool) -> Result<Vec<String>, Problem> {
        let (place, changes) = (self.scratch.place.clone(), changes.iter().map(|id| (*id).into()).collect());
        let request = Revert { place, session_id: id[..1].into(), change_id: id.into(), changes, force, dry_run };
        let site = self.site();
        Ok(site.with(|store| revert::revert(&site, store, &request))?)
    }

    #[track_caller]
    fn undo(&self, id: &str, changes: &[&str]) -> Vec<String> {
        self.revert(id, changes, false, false).unwrap()
    }

    #[track_caller]
    fn refusal(&self, changes: &[&str]) -> (String, String) {
        let tree = self.bash(EXACT_TREE);
        let problem = self.revert("a-refused", changes, false, false).unwrap_err();
        assert_eq!(self.bash(EXACT_TREE), tree);
        (problem.code, problem.message)
    }

    fn seen(&self) -> String {
        let site = self.site();
        let all = site.with(|store| site.look(store).and_then(|tree| store.list(&tree))).unwrap();
        let files = all.iter().filter(|(_, node)| node.has_content());
        let mut lines: Vec<_> = files.map(|(path, _)| format!("{}\n", path.escape_ascii())).collect();
        lines.sort();
        lines.concat()
    }

    fn holds(&self, content: &str) -> bool {
        self.site().with(|store| store.object(&hash_of(content.as_bytes()))).is_ok()
    }

    fn restart(&mut self) {
        self.snapshots = Snapshots::default();
    }
}

fn conflict(path: &str) -> (String, String) {
    ("conflict".to_owned(), format!("someone else has changed `{path}` too"))
}

#[test]
fn undo_gives_back_the_exact_tree_and_can_be_undone() {
    let bench = Bench::after(
        r"mkdir -p src/deep src/empty to-file; echo a > src/deep/a; echo b > 'src/é b'; echo c > src/$'\xff\n'
          head -c 3000000 /dev/urandom > src/large; ln -s ../nowhere src/link; chmod 750 src/deep; chmod 400 src/deep/a
          echo x > to-folder; echo y > to-file/y; echo z > script",
    );
    let first = bench.bash(EXACT_TREE);
    bench.call("a1", "rm -rf src; mkdir -p new/er; echo n > new/er/file; chmod +x script; chmod 555 new/er");
    bench.call("a2", "rm -r to-file to-folder; echo f > to-file; mkdir to-folder; echo g > to-folder/g");
    let second = bench.bash(EXACT_TREE);

    assert_eq!(bench.revert("a-undo", &["a2", "a1"], false, true).unwrap().len(), 11);
    assert_eq!(bench.bash(EXACT_TREE), second);
    let paths = bench.undo("a-undo", &["a2", "a1", "a-never-started"]);
    assert_eq!(bench.bash(EXACT_TREE), first);
    assert_eq!(bench.undo("a-undo", &["a2", "a1"]), paths);
    bench.undo("a-redo", &["a-undo"]);
    assert_eq!(bench.bash(EXACT_TREE), second);
    bench.undo("a-all", &["a1", "a2", "a-undo", "a-redo"]);
    assert_eq!(bench.bash(EXACT_TREE), first);
}

#[test]
fn a_persons_edit_is_kept_or_named() {
    let bench = Bench::after("for f in since between other; do echo 0 > $f; done");
    bench.call("a1", "echo 1 > since; mkdir made; echo 1 > made/ours");
    bench.call("a2", "echo 1 > between");
    bench.bash("echo mine >> between; echo mine > other; echo mine > made/mine");
    bench.call("a3", "echo 2 >> between");
    assert_eq!(bench.refusal(&["a2", "a3"]), conflict("between"));
    bench.bash("echo mine > since");
    assert_eq!(bench.refusal(&["a1"]), conflict("since"));

    bench.revert("a-forced", &["a1", "a2", "a3"], true, false).unwrap();
    assert_eq!(bench.bash("cat since between other; ls made"), "0\n0\nmine\nmine\n");
    bench.undo("a-regret", &["a-forced"]);
    assert_eq!(bench.bash("cat since between"), "mine\n1\nmine\n2\n");
}

#[test]
fn calls_that_overlap_are_told_apart_where_they_can_be() {
    let bench = Bench::after("echo 0 > shared");
    bench.open("a-long", &Extent::Anything).unwrap();
    bench.call("a-short", "echo 1 > shared");
    bench.write("b-write", "theirs", "b");
    bench.bash("echo 2 > shared");
    bench.close("a-long");
    assert_eq!(bench.refusal(&["a-long"]), conflict("shared"));
    assert_eq!(bench.undo("a-undo", &["a-short", "a-long"]), ["shared"]);
    assert_eq!(bench.bash("cat shared theirs"), "0\nb");
}

#[test]
fn a_changed_ignore_rule_never_costs_a_file() {
    let bench = Bench::after("printf '.env\\nbuild\\n' > .gitignore; echo key > .env; mkdir build; echo o > build/o");
    let first = bench.bash(EXACT_TREE);
    bench.call("a1", "rm .gitignore");
    assert_eq!(bench.undo("a-undo", &["a1"]), [".gitignore"]);
    assert_eq!(bench.bash(EXACT_TREE), first);
}

#[test]
fn a_file_tool_is_undone_even_in_an_ignored_folder() {
    let bench = Bench::after("printf '.env\\nbuild\\n' > .gitignore; echo key > .env");
    let first = bench.bash(EXACT_TREE);
    bench.write("a1", ".env", "lost");
    bench.write("a2", "build/new/file", "x");
    assert!(!bench.open("a3", &Extent::Files(vec!["../out/file".into(), ".git/config".into()])).unwrap());
    assert_eq!(bench.undo("a-undo", &["a1", "a2", "a3"]), [".env", "build/new/file"]);
    assert_eq!(bench.bash(EXACT_TREE), first);
}

#[test]
fn the_walk_sees_what_git_sees() {
    for (init, index) in [("", "2"), ("", "4"), ("--object-format=sha256", "3")] {
        let bench = Bench::after(&format!(
            r"{GIT} init -q {init}; mkdir -p build/kept sub/logs many; printf '*.log\n!keep.log\n/build/\n' > .gitignore
              printf 'logs/\n!*.log\n' > sub/.gitignore; echo private > .git/info/exclude; mkfifo pipe; ln -s ../out link
              touch a.log keep.log forced.log private build/o build/kept/k build/kept/o sub/s.log sub/logs/l ../out/secret
              for n in $(seq 30); do mkdir many/$n; touch many/$n/{{1..20}}; done
              git add -f forced.log build/kept/k many; git add -N keep.log; git update-index --index-version {index}"
        ));
        assert_eq!(bench.seen(), bench.bash("git ls-files --cached --others --exclude-standard | sort"));
    }
}

#[test]
fn a_tracked_file_with_an_ignored_name_is_undone_where_dot_git_is_a_link() {
    let bench = Bench::after(&format!(
        "{GIT} init -q; echo '*.log' > .gitignore; echo 1 > a.log; git add -f a.log; mv .git ../out/git; ln -s ../out/git .git"
    ));
    bench.call("a1", "echo 2 > a.log");
    assert_eq!(bench.undo("a-undo", &["a1"]), ["a.log"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_noticed() {
    let mut bench = Bench::after("echo 0 > f; touch -d 2020-01-01 f");
    for round in 1..10 {
        bench.call(&format!("a{round}"), &format!("echo {round} > f; touch -d 2020-01-01 f"));
        assert!(bench.holds(&format!("{round}\n")));
        bench.restart();
    }
}

#[test]
fn a_settled_file_is_not_read_again_even_after_a_restart() {
    let mut bench = Bench::after("echo settled > f");
    // Only a look that reads the file would put its content back.
    let is_read = |bench: &Bench| {
        bench.site().with(|store| store.run("DELETE FROM objects WHERE hash = ?", [hash_of(b"settled\n")])).unwrap();
        assert_eq!(bench.seen(), "f\n");
        bench.holds("settled\n")
    };
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while is_read(&bench) {
        assert!(std::time::Instant::now() < deadline, "the stat cache never came to trust the file");
    }
    bench.restart();
    assert!(!is_read(&bench));
    bench.bash("touch f");
    assert!(is_read(&bench));
}

#[test]
fn a_call_whose_executor_died_is_closed_at_the_next_look() {
    let mut bench = Bench::after("echo 0 > f");
    bench.open("a1", &Extent::Anything).unwrap();
    bench.bash("echo 1 > f");
    bench.restart();
    bench.write("a2", "later", "x");
    assert_eq!(bench.undo("a-undo", &["a1"]), ["f"]);
    assert_eq!(bench.bash("cat f later"), "0\nx");
}

#[test]
fn a_revert_that_was_cut_off_is_finished_by_its_repeat() {
    let mut bench = Bench::after("for f in done due edited; do echo 0 > $f; done");
    bench.call("a1", "for f in done due edited; do echo 1 > $f; done");
    let begin = |store: &mut super::store::Store| {
        let mut edits = store.change(&"a1".into())?.unwrap().edits;
        edits.iter_mut().for_each(|edit| std::mem::swap(&mut edit.before, &mut edit.after));
        store.open_change(&"a".into(), &"a-undo".into(), State::Reverting, None, &edits)
    };
    bench.site().with(begin).unwrap();
    bench.bash("echo 0 > done; echo half > .sayso-restoring; echo mine > edited");
    bench.restart();
    bench.undo("a-undo", &["a1"]);
    assert_eq!(bench.bash("ls -A; cat done due edited"), "done\ndue\nedited\n0\n0\nmine\n");
}

#[test]
fn a_revert_that_fails_half_way_is_rolled_back() {
    let bench = Bench::after("echo 0 > a; echo lost > z");
    bench.call("a1", "echo 1 > a; echo new > m; rm z");
    bench.site().with(|store| store.run("DELETE FROM objects WHERE hash = ?", [hash_of(b"lost\n")])).unwrap();
    bench.refusal(&["a1"]);
}

#[test]
fn a_link_in_a_folders_place_is_never_written_through() {
    let bench = Bench::after("mkdir d; echo 0 > d/f");
    bench.call("a1", "rm d/f");
    bench.bash("rmdir d; ln -s ../out d");
    assert_eq!(bench.refusal(&["a1"]), conflict("d"));
    bench.revert("a-forced", &["a1"], true, false).unwrap();
    assert_eq!(bench.bash("ls ../out; cat d/f"), "0\n");
}

#[test]
fn what_is_too_large_is_said_to_be() {
    let bench = Bench::after("truncate -s 3G huge; echo 0 > f");
    bench.call("a1", "mv huge moved; echo 1 > f");
    let problem = bench.revert("a-undo", &["a1"], false, false).unwrap_err();
    assert_eq!(problem.message, "there is no copy of `huge`, `moved`: too large or unreadable");
    bench.revert("a-undo", &["a1"], true, false).unwrap();
    assert_eq!(bench.bash("ls; cat f"), "f\nmoved\n0\n");

    bench.bash("truncate -s 1500M one two three");
    assert_eq!(bench.open("a2", &Extent::Anything).unwrap_err().code, "too_large");
    assert_eq!(bench.revert("a-again", &["a2"], false, false).unwrap_err().code, "no_checkpoints");
}

#[test]
fn a_copy_holds_the_files_without_the_later_changes() {
    let bench =
        Bench::after("mkdir d; echo 0 > d/f; ln -s d link; mkdir -p ../copy/.git; touch ../copy/{stale,.git/HEAD}");
    let first = bench.bash(EXACT_TREE);
    bench.call("a1", "rm -r d; echo 1 > d; echo 1 > new");
    revert::materialize(&bench.site(), &AsOf::Without(vec!["a1".into()]), &bench.scratch.path("../copy")).unwrap();
    assert_eq!(bench.bash(&format!("cat d; cd ../copy; ls .git; {EXACT_TREE}")), format!("1\nHEAD\n{first}"));
}

#[test]
fn old_records_and_forgotten_sessions_free_their_content() {
    let bench = Bench::after("echo start > f");
    ["one", "two", "three"].iter().for_each(|word| bench.call(&format!("a-{word}"), &format!("echo {word} > f")));
    ["four", "five"].iter().for_each(|word| bench.call(&format!("b-{word}"), &format!("echo {word} > f")));
    let site = bench.site();
    site.handle.forget(&"a".into()).unwrap();
    assert_eq!(["start\n", "two\n", "three\n", "four\n"].map(|word| bench.holds(word)), [false, false, true, true]);

    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().cast_signed();
    site.with(|store| store.sweep(now + (CHANGE_DAYS + 1) * DAY_SECONDS)).unwrap();
    assert_eq!(["three\n", "four\n", "five\n"].map(|word| bench.holds(word)), [true, false, true]);
    assert_eq!(bench.refusal(&["b-five"]).0, "no_checkpoints");
    let start = site.with(|store| store.find(&store.marked(&"b".into(), Role::Start)?.unwrap(), b"f")).unwrap();
    assert_eq!((start.kind, start.hash), (Kind::File, hash_of(b"three\n")));

    site.handle.forget(&"b".into()).unwrap();
    assert!(!site.handle.exists());
}

#[test]
fn a_packed_folder_unpacks_as_it_was_less_what_may_not_travel() {
    let bench = Bench::after(
        r"long=$(printf 'n%.0s' {1..150}); mkdir -p empty $long; echo a > $long/$'\xff'; ln -s ./$long//x link
          echo b > run; chmod 751 run; echo target > .gitignore",
    );
    let first = bench.bash(EXACT_TREE);
    bench.bash("mkdir .git target; touch .git/HEAD target/o; ln -s ../out outward");
    let mut bytes = Vec::new();
    let packed = super::archive::pack(&bench.scratch.path("."), &mut bytes).unwrap();
    assert_eq!((packed.file_count, packed.left_out), (4, vec!["outward".to_owned()]));
    super::archive::unpack(bytes.as_slice(), &bench.scratch.path("../copy")).unwrap();
    assert_eq!(bench.bash(&format!("cd ../copy; {EXACT_TREE}")), first);
}

#[test]
fn a_call_that_ran_while_the_store_could_not_be_written_is_not_skipped_by_an_undo() {
    let bench = Bench::after("mkdir -p ../state/executor; touch ../state/executor/snapshots");
    bench.open("a1", &Extent::Anything).unwrap_err();
    bench.bash("echo changed > file; rm ../state/executor/snapshots");
    assert_eq!(bench.refusal(&["a1"]).0, "no_checkpoints");
}

#[test]
fn an_upload_that_a_crash_cuts_short_at_any_move_is_finished_at_the_next_start() {
    for moves_made in 0..=4 {
        let mut bench = Bench::after("echo old > both; echo old > gone");
        let staging = upload::staging(&bench.scratch.state, &"transfer".into());
        let new = staging.join(swap::NEW).display().to_string();
        bench.bash(&format!("mkdir -p {new}; cd {new}; echo new > both; echo new > came"));
        let swap = Swap::note(&bench.site(), "a".into(), &staging, &[], false).unwrap();
        swap.moves()[..moves_made].iter().for_each(|(from, to)| std::fs::rename(from, to).unwrap());
        bench.restart();

        upload::finish_swaps(&bench.snapshots, &bench.scratch.state);
        assert_eq!(bench.bash("grep . *"), "both:new\ncame:new\n");
        let site = bench.site();
        let (start, now) = site.with(|store| Ok((store.marked(&"a".into(), Role::Start)?, site.look(store)?))).unwrap();
        assert_eq!(start, Some(now));
        assert!(!staging.exists());
    }
}
