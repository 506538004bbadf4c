//! What package managers need beyond the network. Only their downloads become writable: never the folders of
//! installed programs or of settings, which act later, outside the sandbox. A session that is not trusted gets
//! caches of its own.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use sayso_core::protocol::Place;

use super::layout::{Layout, View};
use super::secrets::REGISTRY_SETTINGS;

type Env = BTreeMap<String, String>;

struct Cache {
    /// Its folders are made if this is installed.
    program: &'static str,
    /// Under the home folder, where `%` is the platform's folder for caches.
    base: &'static str,
    /// Moves the base. Only a cache whose folders have names of their own may have one.
    variable: Option<&'static str>,
    folders: &'static [&'static str],
    files: &'static [&'static str],
    /// These hold programs, so each command gets empty ones.
    scratch: &'static [&'static str],
}

const fn whole(program: &'static str, base: &'static str) -> Cache {
    Cache { program, base, variable: None, folders: &[""], files: &[], scratch: &[] }
}

const CACHES: [Cache; 13] = [
    Cache {
        variable: Some("CARGO_HOME"),
        folders: &["registry/index", "registry/cache", "registry/src", "git/db", "git/checkouts"],
        files: &[".package-cache", ".package-cache-mutate"],
        ..whole("cargo", ".cargo")
    },
    Cache {
        variable: Some("npm_config_cache"),
        folders: &["_cacache", "_logs"],
        scratch: &["_npx"],
        ..whole("npm", ".npm")
    },
    Cache { variable: Some("GOPATH"), folders: &["pkg/mod", "pkg/sumdb"], ..whole("go", "go") },
    Cache { folders: &["cache", "index", "metadata"], ..whole("yarn", ".yarn/berry") },
    Cache { folders: &["cache", "artifacts"], ..whole("poetry", "%/pypoetry") },
    whole("yarn", "%/yarn"),
    whole("pnpm", ".local/share/pnpm/store"),
    whole("bun", ".bun/install/cache"),
    whole("python3", "%/pip"),
    whole("uv", ".cache/uv"),
    whole("mvn", ".m2/repository"),
    whole("dotnet", ".nuget/packages"),
    whole("composer", "%/composer"),
];

/// Tools that cannot so much as build without writing to a cache, and their variables.
const BUILD_CACHES: [(&str, &str); 3] =
    [("GOCACHE", "go-build"), ("CCACHE_DIR", "ccache"), ("ZIG_GLOBAL_CACHE_DIR", "zig")];

/// The variables that move what package managers download. Pip, uv, poetry and Composer go by `XDG_CACHE_HOME`.
const DOWNLOADS: [(&str, &str); 9] = [
    ("XDG_CACHE_HOME", "cache"),
    ("CARGO_HOME", "cargo"),
    ("npm_config_cache", "npm"),
    ("PNPM_HOME", "pnpm"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("NUGET_PACKAGES", "nuget"),
];

/// Opens the user's caches and registry settings. It goes by `env`, so it is only for a trusted session.
pub fn open(place: &Place, env: &Env, has_mounts: bool, layout: &mut Layout) {
    let home = Path::new(&place.workspace.user_home);
    for cache in CACHES.iter().filter(|cache| is_installed(cache.program, env)) {
        let base = cache.base(home, env);
        if layout.view(&base) == &View::Hidden {
            continue;
        }
        let mut offer = |name: &str, view: View, make: fn(&Path)| {
            if let Some(real) = layout.follow(&base.join(name)).filter(|real| layout.view(real) == &View::ReadOnly) {
                make(&real);
                layout.set(real, view);
            }
        };
        let make_folder = |path: &Path| drop(fs::create_dir_all(path));
        let make_file = |path: &Path| drop(OpenOptions::new().write(true).create_new(true).open(path));
        cache.folders.iter().for_each(|name| offer(name, View::Writable, make_folder));
        cache.files.iter().for_each(|name| offer(name, View::Writable, make_file));
        cache.scratch.iter().filter(|_| has_mounts).for_each(|name| offer(name, View::Scratch, make_folder));
    }
    let hidden_by_choice = |name: &&&str| place.sandbox.hidden.iter().any(|path| path.ends_with(**name));
    let settings = REGISTRY_SETTINGS.iter().filter(|name| !hidden_by_choice(name)).map(|name| home.join(name));
    for path in settings {
        if let Some(real) = layout.follow(&path) {
            layout.set(real, View::ReadOnly);
        }
    }
}

/// Has package managers download to the temporary folder. They make their folders there themselves, in the sandbox.
pub fn make_private(env: &mut Env, temporary: &Path, layout: &Layout) {
    let caches = temporary.join(".caches");
    move_into(&caches, &DOWNLOADS, env, layout);
    env.entry("MAVEN_OPTS".to_owned()).or_insert(format!("-Dmaven.repo.local={}", caches.join("maven").display()));
    // Else Go makes its downloads read-only, and the folder cannot be removed.
    env.entry("GOFLAGS".to_owned()).or_insert("-modcacherw".to_owned());
}

/// Points each variable into `folder`, unless the session's own value can be written.
fn move_into(folder: &Path, caches: &[(&str, &str)], env: &mut Env, layout: &Layout) {
    for &(variable, name) in caches {
        if env.get(variable).is_none_or(|path| layout.view(Path::new(path)) != &View::Writable) {
            env.insert(variable.to_owned(), folder.join(name).display().to_string());
        }
    }
}

/// Moves the build caches to the temporary folder.
pub fn redirect(env: &mut Env, temporary: &Path, layout: &Layout) {
    move_into(temporary, &BUILD_CACHES, env, layout);
    // Version managers such as fnm put links to their programs under `/run`, which is covered.
    if let Some(path) = env.get_mut("PATH") {
        let real = |folder: &str| fs::canonicalize(folder).ok()?.into_os_string().into_string().ok();
        let reachable = |folder: &str| folder.starts_with("/run/").then(|| real(folder)).flatten();
        let folders: Vec<_> = path.split(':').map(|folder| reachable(folder).unwrap_or(folder.to_owned())).collect();
        *path = folders.join(":");
    }
}

impl Cache {
    fn base(&self, home: &Path, env: &Env) -> PathBuf {
        let named = |variable: &str| {
            let path = env.get(variable).or_else(|| env.get(&variable.to_uppercase()));
            path.map(PathBuf::from).filter(|path| path.is_absolute())
        };
        let platform = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        self.variable.and_then(named).unwrap_or_else(|| home.join(self.base.replace('%', platform)))
    }
}

fn is_installed(program: &str, env: &Env) -> bool {
    env.get("PATH").is_some_and(|path| path.split(':').any(|folder| Path::new(folder).join(program).is_file()))
}
