# shellcheck shell=bash
# Installs other people's programs for the counterpart tests and the linters, and puts them on PATH.
# Source it from the repository's root. It needs python3 and micromamba, and does nothing twice.

if [[ ! -f scripts/tools.sh ]]; then
  echo "error: source scripts/tools.sh from the repository's root" >&2
  return 1
fi

tools=${SAYSO_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/sayso-test-tools}
conda_packages=(llama.cpp=9222='cpu_*' nginx=1.31.1 ripgrep=15.2.0 shellcheck=0.11.0)
npm_packages=(@modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/sdk@1.32.3)
agent_packages=(@agentclientprotocol/claude-agent-acp@0.101.0 @agentclientprotocol/codex-acp@2.13.0 opencode-ai@1.19.5)
acpx_packages=(acpx@0.19.1 @agentclientprotocol/sdk@2.12.1)
receiver_packages=(http-ece==1.2.1 standardwebhooks==1.1.0 zxing-cpp==3.1.1)

# once NAME RECIPE: runs install_NAME into an empty folder, unless that has finished before with the same recipe.
once() {
  local folder=$tools/$1 recipe
  recipe=$2$(declare -f "install_$1")
  # Checkouts share the folder, and two installs at once would wreck it.
  {
    flock 9
    if [[ ! -f $folder/.recipe || $(<"$folder/.recipe") != "$recipe" ]]; then
      echo "installing $folder" >&2
      rm -rf "$folder"
      "install_$1" "$folder"
      printf %s "$recipe" >"$folder/.recipe"
    fi
  } 9>"$folder.lock"
}

install_python() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --requirement scripts/requirements.txt
}

# Only the wanted programs go on PATH: the environment's own bin folder would shadow curl, openssl and more.
install_conda() {
  if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is missing" >&2
    echo "hint: install it, to get ${conda_packages[*]} from conda-forge" >&2
    return 1
  fi
  mkdir -p "$1/bin"
  micromamba create --yes --quiet --prefix "$1/env" --channel conda-forge "${conda_packages[@]}"
  ln -s "$1"/env/{bin/llama-server,bin/rg,bin/shellcheck,sbin/nginx} "$1/bin"
}

install_npm() {
  npm install --silent --ignore-scripts --no-audit --prefix "$1" "${npm_packages[@]}"
}

install_node24() {
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge nodejs=24.16.0
}

# Opencode's install script would put its program in place.
install_agents() {
  PATH=$tools/node24/bin:$PATH npm install --silent --ignore-scripts --no-audit --prefix "$1" "${agent_packages[@]}"
  mkdir "$1/bin"
  ln -s "$tools/node24/bin/node" "$1"/node_modules/.bin/{claude-agent-acp,codex-acp} "$1/bin"
  ln -s "$1/node_modules/opencode-linux-$("$1/bin/node" -p process.arch)/bin/opencode" "$1/bin"
}

# The SDK is here for the protocol's schema.
install_acpx() {
  PATH=$tools/node24/bin:$PATH npm install --silent --ignore-scripts --no-audit --prefix "$1" "${acpx_packages[@]}"
  ln -s "$tools/node24/bin/node" "$1"
}

install_prometheus() {
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge prometheus=2.34.0
}

# The libraries take what else they need from the Python above.
install_receivers() {
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge ntfy=2.21.0
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$1/python" "${receiver_packages[@]}"
}

# It has an environment of its own, so that its needs never meet the SDKs'.
install_schemathesis() {
  python3 -m venv "$1/env"
  "$1/env/bin/pip" install --quiet --disable-pip-version-check --requirement scripts/schemathesis.txt
  ln -s env/bin/schemathesis "$1"
}

install_gh() {
  micromamba create --yes --quiet --prefix "$1/env" --channel conda-forge gh=2.102.0
  ln -s env/bin/gh "$1"
}

install_model() {
  mkdir -p "$1"
  "$tools/python/bin/python" scripts/make_gguf.py "$1/smollm.gguf"
}

# The sandbox tests want these where users have them, so they come from the system's own packages.
install_system_packages() {
  local missing=() pair as_root=()
  for pair in node:nodejs npm:npm bwrap:bubblewrap curl:curl ip:iproute2 openssl:openssl systemd-analyze:systemd tmux:tmux; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "error: these packages are missing: ${missing[*]}" >&2
    echo "hint: install them with your package manager" >&2
    return 1
  fi
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

mkdir -p "$tools"
install_system_packages
once python "$(<scripts/requirements.txt)"
once conda "${conda_packages[*]}"
once npm "${npm_packages[*]}"
once node24 ""
once agents "${agent_packages[*]}"
once acpx "${acpx_packages[*]}"
once prometheus ""
once receivers "${receiver_packages[*]}"
once schemathesis "$(<scripts/schemathesis.txt)"
once gh ""
once model "$(<scripts/make_gguf.py)"

export PATH=$tools/python/bin:$tools/conda/bin:$tools/npm/node_modules/.bin:$PATH
export SAYSO_TEST_ACPX=$tools/acpx SAYSO_TEST_PROMETHEUS=$tools/prometheus/bin/prometheus
export SAYSO_TEST_RECEIVERS=$tools/receivers
export PATH=$tools/schemathesis:$tools/gh:$PATH
export SAYSO_TEST_GGUF=$tools/model/smollm.gguf
# Only the tests of outside agents get this folder, since its Node would shadow the system's.
export SAYSO_TEST_AGENTS=$tools/agents/bin
