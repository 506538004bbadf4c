//! A shell in a tmux server of its own, 80 by 24, in which a test types as a person would.

use std::fs;

use sayso_testkit::*;

/// Has all that it needs of the world, which a test may thus go on to change.
pub struct Tmux {
    tmux: Box<dyn Fn() -> std::process::Command>,
    root: std::path::PathBuf,
}

impl Tmux {
    pub fn shell(world: &World) -> Self {
        let (model, root) = (world.command("tmux"), world.root().to_owned());
        let variables: Vec<_> =
            model.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
        let (socket, folder) = (root.join("tmux"), world.ws());
        let tmux = move || {
            let mut command = std::process::Command::new("tmux");
            command
                .env_clear()
                .envs(variables.clone())
                .current_dir(&folder)
                .args(["-f", "/dev/null", "-S"])
                .arg(&socket);
            command
        };
        let tmux = Self { tmux: Box::new(tmux), root };
        let programs = sayso_binary().parent().unwrap().display().to_string();
        let shell = format!("PATH='{programs}':$PATH PS1='shell$ ' exec bash --norc");
        tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", &format!("export PS1; {shell}")]);
        tmux.expect("shell$");
        tmux
    }

    /// Runs this command line, and waits for the UI.
    pub fn start(world: &World, line: &str) -> Self {
        let tmux = Self::shell(world);
        tmux.say(line);
        tmux.expect("F3 inbox");
        tmux
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        Cli::new((self.tmux)()).args(args).run().ok()
    }

    /// Keys by tmux's names, such as `C-j` and `Enter`.
    pub fn press(&self, keys: &str) {
        self.run(&[&["send-keys"], keys.split(' ').collect::<Vec<_>>().as_slice()].concat());
    }

    pub fn write(&self, text: &str) {
        self.run(&["send-keys", "-l", text]);
    }

    pub fn say(&self, text: &str) {
        self.write(text);
        self.press("Enter");
    }

    pub fn paste(&self, text: &str) {
        let file = self.root.join("clipboard");
        fs::write(&file, text).unwrap();
        self.run(&["load-buffer", file.to_str().unwrap(), ";", "paste-buffer", "-p"]);
    }

    pub fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn expect(&self, words: &str) -> String {
        self.wait(words, |screen| screen.contains(words))
    }

    #[track_caller]
    pub fn expect_gone(&self, words: &str) -> String {
        self.wait(&format!("the end of {words}"), |screen| !screen.contains(words))
    }

    #[track_caller]
    fn wait(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        wait_for(what, || Some(self.screen()).filter(|screen| holds(screen)))
    }

    /// The program that the shell runs.
    pub fn program(&self) -> u32 {
        let shell = self.run(&["display-message", "-p", "#{pane_pid}"]);
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", shell.trim())).unwrap();
        children.trim().parse().unwrap()
    }

    /// The shell has its own screen, its cursor, its mouse and its line discipline back.
    #[track_caller]
    pub fn assert_restored(&self) {
        let modes = || self.run(&["display-message", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"]);
        wait_until("the terminal's modes", || modes().trim() == "0 0 1");
        wait_until("the shell", || self.screen().trim_end().ends_with("shell$"));
        self.say("echo modes: $(stty -a | grep -owE -- '-?(icanon|echo|isig|icrnl)')");
        self.expect("modes: icrnl isig icanon echo");
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        if let Ok(screen) = (self.tmux)().args(["capture-pane", "-p"]).output()
            && std::thread::panicking()
        {
            eprintln!("{}", String::from_utf8_lossy(&screen.stdout));
        }
        let _ = (self.tmux)().arg("kill-server").output();
    }
}
