"""Ordinary programs, run as the model's commands. Unless a case says otherwise, its phase may write only `src/**`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from projects import JAVA_SOURCES, JEST, MAVEN, PNPM, UV, package
from rig.checks import require, require_text, wait_until
from rig.machine import Process
from rig.wire import call, shell
from user import Sample, Step, User, succeeds


@dataclass(frozen=True)
class Case:
    name: str
    sample: Sample
    play: Callable[[User], None]


PROGRAMS: list[Case] = []


def program(sample: Sample) -> Callable[[Callable[[User], None]], None]:
    return lambda play: PROGRAMS.append(Case(play.__name__.replace("_", "-"), sample, play))


PLAIN = Sample("plain", {"src/notes.txt": "Notes\n"})
GRADLE = Sample(
    "gradle",
    JAVA_SOURCES
    | {
        ".gitignore": ".gradle/\nbuild/\n",
        "settings.gradle": "rootProject.name = 'shop'\n",
        "build.gradle": """plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
test { testLogging.events 'passed' }
""",
    },
    # The real wrapper unpacks the distribution into ~/.gradle, from an archive that is gone afterwards.
    """
    installed=$(dirname $(dirname $(realpath $(command -v gradle))))
    jar -0cMf ../gradle-bin.zip -C $(dirname $installed) $(basename $installed)
    gradle --no-daemon wrapper --gradle-distribution-url file://$(realpath ../gradle-bin.zip)
    ./gradlew --no-daemon test
    """,
)
MCP = Sample("uvx", PLAIN.files, "uvx --python /usr/bin/python3 mcp-server-time --help")
WEB = Sample(
    "web",
    {
        ".gitignore": "node_modules/\n",
        ".husky/pre-commit": "npx lint-staged\n",
        "package.json": package(
            "site",
            type="module",
            scripts={"prepare": "husky"},
            devDependencies={"husky": "9.1.7", "lint-staged": "15.5.2", "prettier": "3.6.2", "vite": "7.1.9"},
            **{"lint-staged": {"*.js": "prettier --write"}},
        ),
        "index.html": '<script type="module" src="/src/main.js"></script>\n',
        "src/main.js": 'document.title = "first title";\n',
    },
    "npm install",
)
LFS = Sample("lfs", PLAIN.files | {"assets/logo.bin": "first logo\n"}, "git lfs install; git lfs track '*.bin'")


@program(JEST.sample)
def npm_install(user: User) -> None:
    user.run_phase([succeeds("npm install left-pad@1.3.0")], write=["node_modules/**", "package*.json"])
    require_text("package-lock.json", user.sh("cat package-lock.json"), "left-pad")
    require_text("the new package", user.sh("""node -p 'require("left-pad")(7, 3, 0)'"""), "007")


@program(JEST.sample)
def npm_ci(user: User) -> None:
    user.sh("rm -r node_modules")
    user.run_phase([succeeds("npm ci --offline"), succeeds("npm test")], write=["src/**", "node_modules/**"])
    user.sh("npm test")


@program(PNPM.sample)
def pnpm_add(user: User) -> None:
    scope = ["node_modules/**", "packages/cart/**", "pnpm-lock.yaml"]
    user.run_phase([succeeds("pnpm add --filter cart ms@2.1.3")], write=scope)
    require_text("the new package", user.sh("""cd packages/cart; node -p 'require("ms")("1s")'"""), "1000")
    # The user's own pnpm still accepts node_modules, which names the store that it came from.
    user.sh("pnpm remove --filter cart ms")


@program(UV.sample)
def uv_run(user: User) -> None:
    user.sh(UV.install)
    user.run_phase([Step(shell("uv run pytest"), "1 passed")])


@program(GRADLE)
def gradlew(user: User) -> None:
    user.run_phase([Step(shell("./gradlew test --rerun"), "multiplies PASSED")])


@program(MAVEN.sample)
def maven_fork(user: User) -> None:
    user.run_phase([Step(shell("mvn --batch-mode test -DforkCount=1"), "Tests run: 1, Failures: 0, Errors: 0")])


@program(PLAIN)
def java_temp_file(user: User) -> None:
    source = """class Temp {
    public static void main(String[] arguments) throws Exception {
        java.nio.file.Files.writeString(java.io.File.createTempFile("shop", ".txt").toPath(), "text");
    }
}
"""
    user.write({"Temp.java": source})
    user.run_phase([succeeds("java Temp.java")])


@program(PLAIN)
def multiprocessing_pool(user: User) -> None:
    user.write({"squares.py": "import multiprocessing\nprint(multiprocessing.Pool(2).map(abs, [-1, -2, -3]))\n"})
    user.run_phase([Step(shell("python3 squares.py"), "[1, 2, 3]")])


@program(PLAIN)
def pseudo_terminal(user: User) -> None:
    user.write({"terminal.py": "import pty\npty.spawn(['sh', '-c', 'test -t 0 && echo on a terminal > /dev/tty'])\n"})
    user.run_phase([Step(shell("python3 terminal.py"), "on a terminal")])


def start_server(user: User, line: str, ready: str) -> None:
    server = Process(user, line.split())
    wait_until("the server is ready", lambda: ready in server.printed() or server.child.poll() is not None)
    require_text(line, server.printed(), ready)


@program(PLAIN)
def postgresql(user: User) -> None:
    user.sh("initdb --no-sync --auth trust ../database")
    line = "postgres -D ../database -c listen_addresses=127.0.0.1 -c unix_socket_directories="
    start_server(user, line, "ready to accept connections")
    user.run_phase([Step(shell("psql -h localhost -d postgres -Atc 'select 6 * 7000'"), "42000")])


@program(PLAIN)
def redis(user: User) -> None:
    start_server(user, "redis-server --bind 127.0.0.1 --dir ..", "Ready to accept connections")
    user.run_phase([Step(shell("redis-cli set greeting hello"), "OK")])
    require_text("Redis", user.sh("redis-cli get greeting"), "hello")


@program(MCP)
def uvx_mcp_server(user: User) -> None:
    user.run("mcp add time --network none -- uvx --offline --python /usr/bin/python3 mcp-server-time")
    ask = Step(call("mcp__time__get_current_time", timezone="Asia/Tokyo"), "+09:00")
    user.run_phase([ask, succeeds("true")])


@program(WEB)
def vite_reload(user: User) -> None:
    # Vite serves a module from memory until its watcher sees the file change.
    served = """for attempt in $(seq 300); do
    curl -s http://127.0.0.1:5173/src/main.js | grep -q "$1" && exit
    sleep 0.1
done
exit 1
"""
    user.write({"served.sh": served})
    user.run_phase(
        [
            Step(call("shell", command="node_modules/.bin/vite --host 127.0.0.1 --strictPort", background=True)),
            succeeds("sh served.sh 'first title'"),
            Step(call("read", path="src/main.js"), "first title"),
            Step(call("edit", path="src/main.js", old="first title", new="second title"), "Edited"),
            succeeds("sh served.sh 'second title'"),
        ]
    )


@program(LFS)
def lfs_status(user: User) -> None:
    # With the same size, Git must run the file through LFS to see that it differs.
    user.write({"assets/logo.bin": "other logo\n"})
    user.run_phase([Step(shell("git status --short"), "M assets/logo.bin")])


@program(LFS)
def lfs_commit(user: User) -> None:
    steps = [succeeds("echo second logo > assets/logo.bin"), succeeds("git commit -am 'Change the logo'")]
    user.run_phase(steps, write=["assets/**"], git=True)
    require_text("the commit", user.sh("git show HEAD:assets/logo.bin"), "oid sha256:")
    require_text("a checkout", user.sh("rm assets/logo.bin; git checkout assets; cat assets/logo.bin"), "second logo")


UNTIDY = succeeds("echo 'export const  a=1' > src/new.js")
COMMIT_IT = succeeds("git add src && git commit -m 'Add a constant'")


@program(WEB)
def lint_staged(user: User) -> None:
    user.run_phase([UNTIDY, COMMIT_IT], git=True)
    require_text("the commit", user.sh("git show HEAD:src/new.js"), "export const a = 1;")
    left = user.sh("git status --short; git stash list")
    require(not left, f"the commit left this behind:\n{left}")


@program(WEB)
def husky_in_a_clone(user: User) -> None:
    user.sh("git clone -q . ../clone")
    user.project = user.folder / "clone"
    printed = user.run_phase([succeeds("npm ci --offline"), UNTIDY, COMMIT_IT], write=["**"], git=True)
    advice = re.search(r"hooks.*`([^`]*(?:husky|prepare)[^`]*)`", printed)
    require(advice, f"the user was not told which command installs the hooks:\n{printed[-3000:]}")
    assert advice
    user.sh(advice[1].removeprefix("!"))
    user.sh("echo 'export const  b=2' > src/mine.js; git add src; git commit -m 'Add another'")
    require_text("a commit after that advice", user.sh("git show HEAD:src/mine.js"), "export const b = 2;")
